package assist

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/partita-etl/partita/lang/diag"
)

// Completion is something to write at the cursor.
type Completion struct {
	diag.Option
	Text   string // as it is written, with any quotes
	Starts bool   // a new statement, so that an equals sign, or labels and braces, are to follow
}

// Complete returns what may stand at an offset of a file, with the likeliest first, and what has been typed of it.
func (p *Project) Complete(name string, offset int) (completions []Completion, typed Span, _ error) {
	q := p.inquire(name, offset)
	choices, at := q.choices()
	for _, c := range choices {
		if c.Kind == diag.Attribute && q.hasAttribute(c.Name) {
			continue
		}
		completion := Completion{Option: c.Option, Text: c.Name}
		if c.quoted {
			completion.Text = strconv.Quote(c.Name)
		}
		completion.Starts = q.part == onName && (q.on == nil || q.on.form == unfinished && q.on.labels == nil)
		completions = append(completions, completion)
	}
	slices.SortStableFunc(completions, func(a, b Completion) int { return cmp.Compare(a.Kind, b.Kind) })
	return completions, Span{at.From, q.offset}, q.err
}

func (c *cursor) hasAttribute(name string) bool {
	return slices.ContainsFunc(c.within().body, func(s *statement) bool { return s != c.on && s.form == attribute && s.name.in(c.text) == name })
}
