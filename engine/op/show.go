package op

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Show leaves the text of its rows, which are few and in one unit, in its tally.
type Show struct{ Columns []vector.Column }

// Open implements flow.Operator.
func (s *Show) Open(site *flow.Site) (flow.Instance, error) { return &show{Show: s, site: site}, nil }

type show struct {
	flow.State
	*Show
	site *flow.Site
}

func (s *show) Consumer(*flow.Lane) flow.Consumer { return s }

func (s *show) Push(_ int, b *vector.Batch) error {
	tally, size := &s.site.Tally, 0
	for row := range b.Rows {
		texts := make([]*string, len(s.Columns))
		for i, c := range s.Columns {
			if value := b.Vectors[c.ID].Peek(row); !value.Null {
				texts[i] = new(schema.Format(c.Type, value))
				size += len(*texts[i])
			}
		}
		tally.Shown, tally.Passed = append(tally.Shown, texts), tally.Passed+1
	}
	return s.site.Memory.Charge(size)
}
