package delimited

import (
	"context"
	"errors"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// EachRow reads a file that is no job's source, by the same rules as one that is. A bad row is an error.
func EachRow(ctx context.Context, root, path string, fields []schema.Field, f func([]schema.Value) error) error {
	const origin, file, line, record, firstField = 1, 2, 3, 4, 5
	source := &Source{Header: true, Source: &tabular.Source{Path: path, File: file, Line: line, Record: record, Rejects: reject.Policy{Fail: true, Origin: origin}}}
	reader, caller := &flow.Node{Operator: source}, &flow.Node{Operator: &rowCaller{f: f}}
	rows := &flow.Port{Node: reader, Readers: []flow.Reader{{Node: caller}}}
	for i, field := range fields {
		id := vector.ID(firstField + i)
		source.Fields, rows.Columns = append(source.Fields, tabular.Field{Field: field, ID: id, Position: i}), append(rows.Columns, vector.Column{ID: id, Type: field.Type})
	}
	reader.Outputs, caller.Inputs = []*flow.Port{rows, {Node: reader}}, []*flow.Port{rows}
	graph := &flow.Graph{Nodes: []*flow.Node{reader, caller}, Phases: []flow.Phase{{Root: reader}}, IDs: firstField + len(fields)}
	_, err := flow.Run(ctx, graph, flow.Options{Partitions: 1, Dir: root, Budget: memory.NewBudget(0)})
	if inStage, ok := errors.AsType[*flow.StageError](err); ok {
		return inStage.Err
	}
	return err
}

// rowCaller is for one worker.
type rowCaller struct {
	flow.State
	f    func([]schema.Value) error
	lane *flow.Lane
}

func (c *rowCaller) Open(*flow.Site) (flow.Instance, error) { return c, nil }

func (c *rowCaller) Consumer(lane *flow.Lane) flow.Consumer {
	c.lane = lane
	return c
}

func (c *rowCaller) Push(_ int, b *vector.Batch) error {
	c.lane.Tally.Written += int64(b.Rows)
	for row := range b.Rows {
		var values []schema.Value
		for _, column := range c.lane.Node.Inputs[0].Columns {
			values = append(values, b.Vectors[column.ID].Value(row))
		}
		if err := c.f(values); err != nil {
			return err
		}
	}
	return nil
}
