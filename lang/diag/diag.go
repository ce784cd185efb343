// Package diag holds diagnostics: what is wrong with the source, where, and how to fix it.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"
)

// Diagnostic is one mistake or doubt.
type Diagnostic struct {
	Code    Code
	Warning bool
	Message string
	Fix     string
	Range   hcl.Range // with no file name if it is not in the source
	Notes   []Note
	Options []Option // that may stand there
}

// Note is another place that a diagnostic concerns, such as the use of the container that has the mistake.
type Note struct {
	Message string
	Range   hcl.Range
}

// WithNote points to another place.
func (d *Diagnostic) WithNote(at hcl.Range, format string, args ...any) *Diagnostic {
	d.addNotes(Note{fmt.Sprintf(format, args...), at})
	return d
}

// addNotes skips places that are pointed to already. It never writes to a slice that a copy may share.
func (d *Diagnostic) addNotes(notes ...Note) {
	for _, note := range notes {
		if note.Range != d.Range && !slices.ContainsFunc(d.Notes, func(n Note) bool { return n.Range == note.Range }) {
			d.Notes = append(slices.Clip(d.Notes), note)
		}
	}
}

// WithFix says how to mend the mistake.
func (d *Diagnostic) WithFix(format string, args ...any) *Diagnostic {
	d.Fix = fmt.Sprintf(format, args...)
	return d
}

// Sentence gives a phrase a capital and a full stop.
func Sentence(phrase string) string { return strings.ToUpper(phrase[:1]) + phrase[1:] + "." }

// Suggest makes the fix the known name nearest to a wrong one or, if none is near, a list of them.
func (d *Diagnostic) Suggest(wrong string, known []string) *Diagnostic {
	const listed = 12
	if d.Options == nil {
		d.Options = Words(known...)
	}
	switch near := Nearest(wrong, known); {
	case near != "":
		return d.WithFix("Did you mean %q?", near)
	case len(known) > listed:
		return d.WithFix("Use one of: %s and %d more.", strings.Join(known[:listed], ", "), len(known)-listed)
	case len(known) > 0:
		return d.WithFix("Use one of: %s.", strings.Join(known, ", "))
	}
	return d
}

// Nearest returns the known name that a wrong one is a slip for, or "".
func Nearest(wrong string, known []string) string {
	// Distances are doubled, so that a different first letter can break a tie.
	best, bestDistance := "", 2*(min(len(wrong)/2, 2+len(wrong)/10)+1)
	for _, name := range known {
		a, b := strings.ToLower(wrong), strings.ToLower(name)
		distance := 2 * levenshtein.Distance(a, b, nil)
		if !strings.HasPrefix(b, a[:min(len(a), 1)]) {
			distance++
		}
		if distance < bestDistance {
			best, bestDistance = name, distance
		}
	}
	return best
}

// List collects diagnostics.
type List []*Diagnostic

// Error adds an error.
func (l *List) Error(code Code, at hcl.Range, format string, args ...any) *Diagnostic {
	d := &Diagnostic{Code: code, Range: at, Message: fmt.Sprintf(format, args...)}
	*l = append(*l, d)
	return d
}

// Warn adds a warning.
func (l *List) Warn(code Code, at hcl.Range, format string, args ...any) *Diagnostic {
	d := l.Error(code, at, format, args...)
	d.Warning = true
	return d
}

// Add adds other diagnostics.
func (l *List) Add(other List) { *l = append(*l, other...) }

// Noted returns copies of the diagnostics that also have some notes.
func (l *List) Noted(notes ...Note) List {
	noted := make(List, len(*l))
	for i, d := range *l {
		noted[i] = new(*d)
		noted[i].addNotes(notes...)
	}
	return noted
}

// AddHCL adds the HCL library's diagnostics under a code, and reports whether there were any.
func (l *List) AddHCL(code Code, others hcl.Diagnostics) bool {
	for _, other := range others {
		var at hcl.Range
		if other.Subject != nil {
			at = *other.Subject
		}
		l.Error(code, at, "%s", other.Summary).Fix = other.Detail
	}
	return len(others) > 0
}

// HasErrors reports whether any diagnostic is an error.
func (l *List) HasErrors() bool {
	return slices.ContainsFunc(*l, func(d *Diagnostic) bool { return !d.Warning })
}

// Settled returns the diagnostics in source order without repeats; if strict, all as errors.
func (l *List) Settled(strict bool) List {
	var settled List
	type identity struct {
		code         Code
		message, fix string
		at           hcl.Range
	}
	seen := map[identity]*Diagnostic{}
	for _, d := range *l {
		id := identity{d.Code, d.Message, d.Fix, d.Range}
		if first := seen[id]; first != nil {
			first.addNotes(d.Notes...)
			continue
		}
		own := *d
		own.Warning = own.Warning && !strict
		seen[id], settled = &own, append(settled, &own)
	}
	slices.SortStableFunc(settled, func(a, b *Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Range.Filename, b.Range.Filename), cmp.Compare(a.Range.Start.Byte, b.Range.Start.Byte))
	})
	return settled
}
