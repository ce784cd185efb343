package fragment

import (
	"slices"

	"github.com/partita-etl/partita/engine/cobol"
	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/fixed"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/jsonl"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/parquet"
	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/tabular"
)

// isPortable reports whether a node gives the same rows where each process has some of its units. One that is not listed stays with the lead.
func isPortable(node *flow.Node) bool {
	switch o := node.Operator.(type) {
	case *op.Label, *op.Union, *op.Expect, *op.Generate, *op.Unpivot, *op.Pivot, *op.Pair, *record.Export, *cobol.Export:
		return true
	case *op.Transform:
		return len(o.Carried) == 0 || len(o.Groups) > 0
	case *op.Edges:
		return len(o.Groups) > 0
	case *op.Aggregate:
		return o.Grouping != op.Anywhere || o.Half == op.First
	case *op.Join, *op.Lookup, *op.Broadcast:
		return !slices.ContainsFunc(node.Uses, func(used *flow.Node) bool { return !IsBroadcast(used) })
	case *record.Import:
		return o.Provider == nil // a retried task would make its calls again
	}
	return writerOf(node) != nil
}

// IsBroadcast reports whether each process that reads a node's rows has a copy of them.
func IsBroadcast(node *flow.Node) bool {
	if t, ok := node.Operator.(*op.Table); ok {
		return !t.Sliced && t.SaveTo == nil && t.LoadFrom == nil
	}
	_, ok := node.Operator.(*op.Scalar)
	return ok
}

func isSliced(node *flow.Node) bool {
	t, ok := node.Operator.(*op.Table)
	return ok && t.Sliced
}

func isSort(node *flow.Node) bool { return sortOf(node) != nil }

func sortOf(node *flow.Node) *op.Sort {
	sort, _ := node.Operator.(*op.Sort)
	return sort
}

// writerOf returns the writer of a file whose parts can be written apart and then joined, or nil.
func writerOf(node *flow.Node) *tabular.Writer {
	if writing, ok := node.Operator.(tabular.Writing); ok && writing.Writer().Regroup == nil {
		return writing.Writer()
	}
	return nil
}

func (l *Layout) isDivisible(root *flow.Node) bool {
	switch root.Operator.(type) {
	case *op.Series:
		return true
	case *delimited.Source, parquet.Source, *fixed.Source, *jsonl.Source, *cobol.Source:
		return slices.Contains(l.readFiles, root)
	}
	return false
}
