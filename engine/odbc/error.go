package odbc

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"
)

var errNoEnvironment = errors.New("the ODBC driver manager could not start")

// Diagnostic is one thing that a driver has to say about a call.
type Diagnostic struct {
	State   string // SQLSTATE
	Native  int    // the database's own code
	Message string
}

// Error is a call that failed.
type Error struct {
	Diagnostics []Diagnostic // the gravest first
	Row         int          // the first set of parameters that is known to have failed, from 1; 0 for none
}

func (e *Error) Error() string {
	var parts []string
	for _, d := range e.Diagnostics[:min(len(e.Diagnostics), 3)] {
		if part := fmt.Sprintf("%s (SQLSTATE %s)", strings.Join(strings.Fields(d.Message), " "), d.State); !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "; ")
}

// IsWarning reports whether it tells of no failure.
func (d Diagnostic) IsWarning() bool {
	return strings.HasPrefix(d.State, "01") || strings.HasPrefix(d.State, "00")
}

// tellsOfLoss reports a warning that a string or a fraction was cut.
func (d Diagnostic) tellsOfLoss() bool { return d.State == "01004" || d.State == "01S07" }

const mostDiagnostics, longestMessage = 64, 4096

// diagnostics returns those of the last call on a handle.
func (c *Conn) diagnostics(h handle) (found []Diagnostic) {
	state, message := c.text.buffer(5), c.text.buffer(longestMessage)
	for number := uintptr(1); number <= mostDiagnostics; number++ {
		var native int32
		var length int16
		if o := c.text.pick(c.getDiagRec).call(h.kind, h.id, number, uintptr(unsafe.Pointer(&state[0])), uintptr(unsafe.Pointer(&native)),
			uintptr(unsafe.Pointer(&message[0])), longestMessage, uintptr(unsafe.Pointer(&length))); o == noData || o.failed() {
			break
		}
		found = append(found, Diagnostic{c.text.terminated(state), int(native), strings.ToValidUTF8(c.text.terminated(message), "?")})
	}
	return found
}

func (c *Conn) failure(h handle) *Error {
	found := c.diagnostics(h)
	failures := slices.DeleteFunc(slices.Clone(found), Diagnostic.IsWarning)
	if len(failures) > 0 {
		found = failures
	} else if len(found) == 0 {
		found = []Diagnostic{{State: "HY000", Message: "the driver failed, and gave no reason"}}
	}
	return &Error{Diagnostics: found}
}

func (c *Conn) check(h handle, o outcome) error {
	if o.failed() {
		return c.failure(h)
	}
	return nil
}
