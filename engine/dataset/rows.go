package dataset

import (
	"context"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/schema"
)

// EachRow calls f with the values of some of the set's own fields, for each row in order.
func (s *Snapshot) EachRow(ctx context.Context, fields []schema.Field, f func([]schema.Value) error) error {
	source := tabular.Alone(s.Name, fields)
	reader := s.Reader(source)
	_, err := source.Scan(ctx, "", attached{reader.Operator, reader.Attachment}, delimited.RowByRow(f))
	return err
}

// Reader returns one for a source that is alone, and has some of the set's own fields.
func (s *Snapshot) Reader(source *tabular.Source) *tabular.Standalone {
	if s.Kind == Files {
		return source.ReadBy(&delimited.Source{Source: source, Syntax: delimited.CSV, Header: true}, s.Attachment())
	}
	return source.ReadBy(Source{source}, s.Attachment())
}

// attached is an operator that brings its own attachment.
type attached struct {
	operator   flow.Operator
	attachment flow.Attachment
}

func (a attached) Open(site *flow.Site) (flow.Instance, error) {
	site.Attachments = map[*flow.Node]flow.Attachment{site.Node: a.attachment}
	return a.operator.Open(site)
}
