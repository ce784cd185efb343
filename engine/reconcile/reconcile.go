// Package reconcile finds how two inputs' rows differ.
//
// Each row becomes one record of text. Both sides' records are sorted together, by the hash of their keys and then by
// their bytes, and one pass over that order pairs them. No answer rests on a hash, and only the sorter holds rows.
package reconcile

import (
	"context"
	"errors"
	"io"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// The sides.
const (
	A = iota
	B
)

// Comparison is what to compare, and how.
type Comparison struct {
	Sides   [2]*tabular.Standalone // nil for one that has no rows
	Columns []Column               // keys first
	Keys    int                    // how many columns pair rows
	Keyed   bool                   // they should be unique, so their duplicates are listed

	Trim, EmptyIsNull bool
	Samples           int       // of each kind
	Out               io.Writer // if set, it is given every difference, as comma-separated text
}

// Column is one that both sides have.
type Column struct {
	Name      string
	Fields    [2]int // its place among each side's
	Rule      Rule
	Tolerance *Tolerance
}

// Run compares the sides.
func (c *Comparison) Run(ctx context.Context, options flow.Options) (*Findings, error) {
	g := &flow.Graph{IDs: 1}
	for _, side := range c.Sides {
		if side != nil {
			g.IDs = max(g.IDs, side.IDs)
		}
	}
	m := &matcher{Comparison: c, ids: sortedIDs{newID(g), newID(g), newID(g)}, found: c.newFindings()}
	matching := &flow.Node{Operator: m, Holds: true}
	options.Attachments = map[*flow.Node]flow.Attachment{}
	var readers [2]*flow.Node
	for i, side := range c.Sides {
		if side != nil {
			readers[i], m.sides = c.addReader(g, i, matching), append(m.sides, i)
			options.Attachments[readers[i]] = side.Attachment
		}
	}
	g.Nodes, g.Phases = append(g.Nodes, matching), append(g.Phases, flow.Phase{Root: matching})
	if c.Out != nil {
		m.listing = c.newListing(g)
		writer, err := m.listing.addWriter(g, matching, c.Out)
		if options.Outputs = map[*flow.Node]io.Writer{writer: c.Out}; err != nil {
			return nil, err
		}
	}
	counts, err := flow.Run(ctx, g, options)
	if inStage, ok := errors.AsType[*flow.StageError](err); ok {
		return nil, inStage.Err
	} else if err != nil {
		return nil, err
	}
	return m.found, m.found.balance(counts[readers[A]], counts[readers[B]])
}

func newID(g *flow.Graph) vector.ID {
	g.IDs++
	return vector.ID(g.IDs - 1)
}

func connect(from, to *flow.Node, columns []vector.Column) {
	port := &flow.Port{Node: from, Columns: columns, Readers: []flow.Reader{{Node: to, Input: len(to.Inputs)}}}
	from.Outputs, to.Inputs = append(from.Outputs, port), append(to.Inputs, port)
}

func (c *Comparison) addReader(g *flow.Graph, side int, matching *flow.Node) *flow.Node {
	s := c.Sides[side]
	reader, columns := &flow.Node{Operator: s.Operator}, []vector.Column{{ID: s.Origin, Type: schema.Of(schema.Int64)}}
	for _, column := range c.Columns {
		f := s.Fields[column.Fields[side]]
		columns = append(columns, vector.Column{ID: f.ID, Type: f.Type})
	}
	connect(reader, matching, columns)
	reader.Outputs = append(reader.Outputs, &flow.Port{Node: reader}) // for rejects, the first of which fails
	g.Nodes, g.Phases = append(g.Nodes, reader), append(g.Phases, flow.Phase{Root: reader})
	return reader
}
