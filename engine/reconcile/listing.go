package reconcile

import (
	"io"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// The columns of a listing, before those that were compared.
const (
	rankColumn = iota // of its kind and its first line; it is not written
	kindColumn
	sideColumn
	lineColumn
	copiesColumn
	changedColumn
	firstValue
)

// listing is every difference, a row for each side that it has.
type listing struct {
	*Comparison
	fields  []tabular.Field
	columns []vector.Column
}

func (c *Comparison) newListing(g *flow.Graph) *listing {
	l, integer, text := &listing{Comparison: c}, schema.Of(schema.Int64), schema.Of(schema.String).OrNull(true)
	fields := []schema.Field{
		rankColumn: {Type: integer}, kindColumn: {Name: "difference", Type: text}, sideColumn: {Name: "difference_side", Type: text},
		lineColumn: {Name: "difference_line", Type: integer}, copiesColumn: {Name: "difference_copies", Type: integer}, changedColumn: {Name: "difference_columns", Type: text},
	}
	for _, column := range c.Columns {
		fields = append(fields, schema.Field{Name: column.Name, Type: text})
	}
	for _, f := range fields {
		id := newID(g)
		l.fields, l.columns = append(l.fields, tabular.Field{Field: f, ID: id}), append(l.columns, vector.Column{ID: id, Type: f.Type})
	}
	return l
}

// addWriter has a node's rows sorted and written, and writes the header.
func (l *listing) addWriter(g *flow.Graph, from *flow.Node, out io.Writer) (*flow.Node, error) {
	order := op.Ordering{Keys: keys.Ascending(l.columns[rankColumn].ID, l.columns[sideColumn].ID), Group: 2}
	target := &delimited.Target{Fields: l.fields[kindColumn:], Syntax: delimited.CSV}
	sorter, writer := &flow.Node{Operator: &op.Sort{Ordering: order}, Holds: true}, &flow.Node{Operator: target}
	connect(from, sorter, l.columns)
	connect(sorter, writer, l.columns)
	g.Nodes, g.Phases = append(g.Nodes, sorter, writer), append(g.Phases, flow.Phase{Root: sorter})
	header, err := target.HeaderLine()
	if err == nil {
		_, err = out.Write(header)
	}
	return writer, err
}

// lister is one worker's part of a listing.
type lister struct {
	*listing
	lane *flow.Lane
	rows *vector.Table
}

const kindShift = 48

func (l *lister) add(d *difference) error {
	var changed []byte
	for i, column := range d.changed {
		if i > 0 {
			changed = append(changed, ',')
		}
		changed = append(changed, l.Columns[column].Name...)
	}
	for _, c := range d.rows[:d.count] {
		l.rows.Rows++
		l.addNumber(rankColumn, int64(d.kind)<<kindShift|d.rows[0].origin)
		l.addText(kindColumn, []byte(d.kind.String()))
		l.addText(sideColumn, []byte(SideNames[c.side]))
		l.addNumber(lineColumn, c.origin)
		l.addNumber(copiesColumn, c.count)
		l.addText(changedColumn, changed)
		for i := range l.Columns {
			var value []byte
			if len(c.record) > 0 {
				value, c.record = cutValue(c.record)
			}
			l.addText(firstValue+i, value)
		}
	}
	if l.rows.Rows+len(d.rows) <= l.lane.BatchRows && spill.Weigh(l.rows) < l.lane.Share()/4 {
		return nil
	}
	return l.flush()
}

func (l *lister) addNumber(column int, n int64) {
	v := l.rows.Vectors[l.columns[column].ID]
	v.Words = append(v.Words, n)
}

// addText takes nil for null.
func (l *lister) addText(column int, value []byte) {
	v := l.rows.Vectors[l.columns[column].ID]
	v.SetText(v.Grow(1), value)
	v.Nulls = append(v.Nulls, value == nil)
}

func (l *lister) flush() error {
	defer l.rows.Clear()
	l.lane.Tally.Copies += int64(l.rows.Rows)
	return l.lane.Emit(0, &l.rows.Batch)
}
