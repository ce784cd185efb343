package stage

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
)

// origins is how a stage's columns come about, for lineage.
type origins struct {
	from     map[vector.ID][]vector.ID
	text     map[vector.ID]string
	steering []vector.ID // decide which rows there are, or their order
}

func (o *origins) note(made vector.ID, from ...vector.ID) {
	if o.from == nil {
		o.from, o.text = map[vector.ID][]vector.ID{}, map[vector.ID]string{}
	}
	o.from[made] = append(o.from[made], from...)
}

func (o *origins) noteExpr(made vector.ID, value *expr.Expr) {
	o.note(made, value.Columns()...)
	o.text[made] = value.Text
}

func (o *origins) steer(ids ...vector.ID) { o.steering = append(o.steering, ids...) }

// Origin is a column of one of a stage's inputs.
type Origin struct {
	Link   *link.Link
	Column string
}

// MadeFrom returns the input columns whose values go into one of the stage's, and its expression if it has one.
func (s *Stage) MadeFrom(c link.Column) ([]Origin, string) {
	return s.trace(c.Name, []vector.ID{c.ID}), s.origins.text[c.ID]
}

// Steering returns the input columns that decide which rows the stage gives, or in what order.
func (s *Stage) Steering() []Origin {
	ids := slices.Clone(s.origins.steering)
	for _, in := range s.Inputs {
		for _, key := range in.Sort {
			if in.Sorted != link.Kept {
				ids = append(ids, key.Column)
			}
		}
	}
	return s.trace("", ids)
}

// trace follows some IDs back to the inputs. Of several columns with one ID, it takes that of a name if there is one.
func (s *Stage) trace(name string, ids []vector.ID) (found []Origin) {
	for i := 0; i < len(ids); i++ {
		for _, in := range s.Inputs {
			same, named := in.Columns.Find(name)
			for _, c := range in.Columns {
				if o := (Origin{in.From, c.Name}); c.ID == ids[i] && (!named || same.ID != c.ID || c.Name == name) && !slices.Contains(found, o) {
					found = append(found, o)
				}
			}
		}
		for _, from := range s.origins.from[ids[i]] {
			if !slices.Contains(ids, from) {
				ids = append(ids, from)
			}
		}
	}
	return found
}

// Settings returns all that the stage's block says.
func (s *Stage) Settings() []lang.Written { return s.parameters.Written(s.Spec) }

// Mentions reports whether a source's query names a column.
func (s *Source) Mentions(column string) bool {
	column = strings.ToLower(column)
	return slices.ContainsFunc(s.Words, func(word string) bool { return word == column || strings.HasSuffix(word, "."+column) })
}
