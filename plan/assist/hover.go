package assist

import "github.com/partita-etl/partita/lang/diag"

// Describe returns what is known of the name at an offset of a file, and where that is. For a stage's own name, it is the stage's links.
func (p *Project) Describe(name string, offset int) (known []diag.Option, at Span, _ error) {
	q := p.inquire(name, offset)
	if q.part == onLabel && q.label == 1 {
		return q.outputs(), q.unquoted(q.on.labels[1]), q.err
	}
	c, at := q.chosen()
	if c != nil && c.Detail+c.Doc != "" {
		known = append(known, c.Option)
	}
	return known, at, q.err
}

func (q *inquiry) outputs() (outputs []diag.Option) {
	a := q.ask(edit{within: q.on, text: "# " + diag.Cursor})
	asking := a.asking()
	for _, l := range a.links() {
		if l.From != nil && l.From == asking {
			outputs = append(outputs, linkOption(l))
		}
	}
	return outputs
}
