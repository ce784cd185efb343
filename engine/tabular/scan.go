package tabular

import (
	"context"
	"errors"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Alone returns a source of some fields that is no part of a job.
func Alone(path string, fields []schema.Field) *Source {
	const origin, file, line, record, firstField = 1, 2, 3, 4, 5
	s := &Source{Path: path, File: file, Line: line, Record: record}
	s.Rejects.Origin = origin
	for i, field := range fields {
		s.Fields = append(s.Fields, Field{Field: field, ID: vector.ID(firstField + i), Position: i})
	}
	return s
}

// Scan runs the reader of a source by itself, and calls take with the fields of each batch, in order.
func (s *Source) Scan(ctx context.Context, root string, operator flow.Operator, take func(rows int, fields []*vector.Vector) error) (*flow.Tally, error) {
	reader, caller := &flow.Node{Operator: operator}, &flow.Node{Operator: &batchCaller{take: take}}
	rows := &flow.Port{Node: reader, Readers: []flow.Reader{{Node: caller}}}
	for _, f := range s.Fields {
		rows.Columns = append(rows.Columns, vector.Column{ID: f.ID, Type: f.Type})
	}
	reader.Outputs, caller.Inputs = []*flow.Port{rows, {Node: reader}}, []*flow.Port{rows}
	graph := &flow.Graph{Nodes: []*flow.Node{reader, caller}, Phases: []flow.Phase{{Root: reader}}, IDs: s.ids()}
	options := flow.Options{Partitions: 1, Dir: root, Budget: memory.NewBudget(0)}
	counts, err := flow.Run(ctx, graph, options)
	if inStage, ok := errors.AsType[*flow.StageError](err); ok {
		return nil, inStage.Err
	} else if err != nil {
		return nil, err
	}
	return &counts[reader].Tally, nil
}

// batchCaller is for one worker.
type batchCaller struct {
	flow.State
	take   func(int, []*vector.Vector) error
	lane   *flow.Lane
	fields []*vector.Vector
}

func (c *batchCaller) Open(*flow.Site) (flow.Instance, error) { return c, nil }

func (c *batchCaller) Consumer(lane *flow.Lane) flow.Consumer {
	c.lane = lane
	return c
}

func (c *batchCaller) Push(_ int, b *vector.Batch) error {
	c.lane.Tally.Written += int64(b.Rows)
	c.fields = b.Gather(c.fields, vector.IDs(c.lane.Node.Inputs[0].Columns))
	return c.take(b.Rows, c.fields)
}
