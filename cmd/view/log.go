package view

import (
	"os"
	"strings"
	"sync"

	"github.com/partita-etl/partita/apply/ledger"
)

// Log prints a run's log as it grows. It is safe for concurrent use.
type Log struct {
	mu     sync.Mutex
	page   *page
	asJSON bool
}

// NewLog returns one that prints text, or a line of JSON for each entry.
func NewLog(out *os.File, asJSON bool) *Log { return &Log{page: newPage(out), asJSON: asJSON} }

// Print never fails: a run must not depend on who is watching.
func (l *Log) Print(e *ledger.Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.asJSON {
		l.page.Write(append(ledger.JSON(e), '\n'))
	} else {
		l.page.entry("", e)
	}
	_ = l.page.flush()
	l.page.Reset()
}

func (p *page) entry(indent string, e *ledger.Entry) {
	// A further line is set in, so that a step's text cannot pass for an entry.
	text := strings.ReplaceAll(strings.TrimSpace(string(e.Path)+"  "+e.Text), "\n", "\n"+indent+"          ")
	p.line("%s%s  %s", indent, p.paint(dim, e.At.Format("15:04:05")), text)
}
