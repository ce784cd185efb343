package tabular

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
)

// Standalone is a reader that a graph of its own can take. Its first bad row fails the run.
type Standalone struct {
	Operator   flow.Operator
	Attachment flow.Attachment // if it needs one
	Fields     []Field
	Origin     vector.ID
	IDs        int // all that it uses are below this
}

// ReadBy returns a source that is Alone with its reader.
func (s *Source) ReadBy(operator flow.Operator, attachment flow.Attachment) *Standalone {
	s.Rejects.Fail = true
	return &Standalone{operator, attachment, s.Fields, s.Rejects.Origin, s.ids()}
}

func (s *Source) ids() int {
	last := max(s.File, s.Line, s.Record, s.Rejects.Origin, s.Rejects.Stage, s.Rejects.Reason, s.Rejects.Detail)
	for _, f := range s.Fields {
		last = max(last, f.ID)
	}
	return int(last) + 1
}
