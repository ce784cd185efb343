package physical

import (
	"errors"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
)

// Verify checks a graph from its operators alone, trusting nothing that the builder believed:
// that nothing runs before what it reads, and that each operator gets its rows grouped as it assumes.
func Verify(g *flow.Graph) error {
	v := verifier{first: map[*flow.Node]int{}, last: map[*flow.Node]int{}, parallel: map[*flow.Node]bool{}, shapes: map[*flow.Node]shape{}}
	roots := map[*flow.Node]int{}
	for i, phase := range g.Phases {
		roots[phase.Root] = i
		for _, node := range g.Downstream(phase) {
			if _, seen := v.first[node]; !seen {
				v.first[node] = i
			}
			v.last[node], v.parallel[node] = i, v.parallel[node] || !phase.Serial
		}
	}
	for _, node := range g.Nodes {
		if err := errors.Join(v.checkTiming(node, roots), v.checkGrouping(node)); err != nil {
			return fmt.Errorf("%w: the plan of %s is unsound: %w", flow.ErrBug, node.Stage, err)
		}
		v.shapes[node] = v.shapeOf(node)
	}
	return nil
}

type verifier struct {
	first, last map[*flow.Node]int // phases that give the node input
	parallel    map[*flow.Node]bool
	shapes      map[*flow.Node]shape // of its outputs
}

// shape is what is certain of a port's units.
type shape struct {
	sorted []keys.Order
	whole  bool // rows equal in all of groups are in one unit
	mixed  bool // units are cut by a hash or a partitioner, so their sequence is no order of the rows
	groups []vector.ID
	labels map[vector.ID]shape // for each partition number that rows carry, the groups that it keeps whole
}

func (v *verifier) checkTiming(node *flow.Node, roots map[*flow.Node]int) error {
	start, fed := v.first[node]
	own, isRoot := roots[node]
	switch {
	case len(node.Inputs) > 0 && !fed, !isRoot && (len(node.Inputs) == 0 || node.Holds && len(node.Outputs) > 0):
		return errors.New("no phase runs it")
	case isRoot && fed && own <= v.last[node]:
		return errors.New("it gives rows before it has them all")
	case !fed:
		start = own
	}
	if slices.ContainsFunc(node.Uses, func(used *flow.Node) bool { return v.last[used] >= start }) {
		return errors.New("it reads a table that is not complete")
	}
	return nil
}

func (v *verifier) checkGrouping(node *flow.Node) error {
	var groups []vector.ID
	adjacent := true
	switch o := node.Operator.(type) {
	case *op.Edges:
		if groups = o.Groups; len(groups) == 0 && !v.parallel[node] {
			return nil
		}
	case *op.Pair:
		groups = o.Keys
	case *op.Number:
		if v.shapes[node.Inputs[0].Node].mixed {
			return errors.New("it numbers rows that are not in their order")
		}
		return nil
	case *op.Pivot:
		groups = o.Keys
	case *op.History:
		groups = o.Keys
	case *op.Aggregate:
		if groups, adjacent = o.Keys, o.Grouping == op.Adjacent; o.Grouping == op.Anywhere {
			return nil
		}
	case *op.Transform:
		if groups = o.Groups; len(o.Carried) == 0 || len(groups) == 0 && !v.parallel[node] {
			return nil
		}
	default:
		return nil
	}
	in := v.shapes[node.Inputs[0].Node]
	if !in.whole || !keys.Subset(in.groups, groups) {
		return errors.New("a group can be split between workers")
	}
	if adjacent && !keys.Leads(in.sorted, groups) {
		return errors.New("a group's rows may not be adjacent")
	}
	return nil
}

func (v *verifier) shapeOf(node *flow.Node) shape {
	if len(node.Inputs) != 1 {
		return shape{}
	}
	in := v.shapes[node.Inputs[0].Node]
	switch o := node.Operator.(type) {
	case *op.Sort:
		if by, labelled := in.labels[o.Keys[0].Column]; o.Partitioned || labelled && by.whole && o.Group == 1 {
			return shape{sorted: o.Keys[1:], whole: by.whole, groups: by.groups, mixed: true}
		}
		return shape{sorted: o.Keys, whole: true, groups: keys.Columns(o.Keys[:o.Group])}
	case *op.Claim:
		return shape{sorted: o.Keys, whole: o.Group <= len(o.Keys), groups: keys.Columns(o.Keys[:min(o.Group, len(o.Keys))])}
	case *op.Edges:
		in.whole = in.whole && len(o.Groups) > 0
	case *op.Top:
		return shape{sorted: o.Keys, whole: true}
	case *op.Label:
		by := shape{whole: o.Mark == op.Hash || o.Mark == op.Place || o.Mark == op.Modulus || o.Mark == op.Single, groups: o.Keys}
		if o.Mark == op.Same {
			by = in
		}
		in.labels = map[vector.ID]shape{o.Column: by}
	case *op.Aggregate:
		if o.Grouping == op.Anywhere {
			return shape{mixed: len(o.Keys) > 0}
		}
		if o.Grouping == op.InUnit {
			in.sorted = nil
		}
	}
	return in
}
