package assist

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/stage"
)

// Place is some of a file. The standard library's names start with lang.StdFolder.
type Place struct {
	Name string
	Text []byte // all of it
	Span
}

// Definition returns where the name at an offset of a file is defined, or nil.
func (p *Project) Definition(name string, offset int) (*Place, error) {
	q := p.inquire(name, offset)
	c, at := q.chosen()
	if step, ofAStep := strings.CutPrefix(at.in(q.text), "step."); ofAStep && q.part == onValue { // its endings and values have no place of their own
		step, _, _ = strings.Cut(step, ".")
		steps := q.members("step.")
		if i := slices.IndexFunc(steps, func(s choice) bool { return s.Name == "step."+step }); i >= 0 {
			c = &steps[i]
		}
	}
	switch {
	case c == nil:
		return nil, q.err
	case c.ColumnID != 0:
		return c.from.place(c.from.origin(c.Option)), q.err
	}
	return c.from.place(c.At), q.err
}

func (a *answer) place(at hcl.Range) *Place {
	p := &Place{at.Filename, a.module.Sources[at.Filename], Span{at.Start.Byte, at.End.Byte}}
	found := p.Text != nil
	if d := a.drafts[at.Filename]; d != nil {
		p.Text = d.original
		p.Span, found = d.inOriginal(p.Span)
	}
	if !found {
		return nil
	}
	return p
}

// origin returns where a column got its name and its values: in the first stage that hands it on, or else in the one that asks.
func (a *answer) origin(column diag.Option) hcl.Range {
	maker := a.asking()
	if i := slices.IndexFunc(a.stages, func(s *stage.Stage) bool { return gives(s, column) }); i >= 0 {
		maker = a.stages[i]
	}
	if maker == nil || maker.Spec == nil {
		return hcl.Range{}
	}
	for _, s := range lang.SchemasOf(maker.Spec) {
		if at, found := s.Declared(column.Name); found {
			return at
		}
	}
	return cmp.Or(namedIn(maker.Body, column.Name), maker.At)
}

func gives(s *stage.Stage, column diag.Option) bool {
	return slices.ContainsFunc(s.Outputs, func(l *link.Link) bool {
		c, found := l.Columns.Find(column.Name)
		return found && int(c.ID) == column.ColumnID
	})
}

// namedIn returns where a stage's body defines a name: as a derivation, a block's label, or a map's key.
func namedIn(body *hclsyntax.Body, name string) (first hcl.Range) {
	note := func(at hcl.Range) {
		if first.Filename == "" || at.Start.Byte < first.Start.Byte {
			first = at
		}
	}
	_ = hclsyntax.VisitAll(body, func(n hclsyntax.Node) hcl.Diagnostics {
		switch n := n.(type) {
		case *hclsyntax.Block:
			if derivation := n.Body.Attributes[name]; derivation != nil && len(n.Labels) == 0 {
				note(derivation.NameRange)
			} else if slices.Equal(n.Labels, []string{name}) {
				note(n.LabelRanges[0])
			}
		case *hclsyntax.ObjectConsKeyExpr:
			if key, _ := n.Value(nil); key.RawEquals(cty.StringVal(name)) {
				note(n.Range())
			}
		}
		return nil
	})
	return first
}
