package fragment

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
)

// assembly is the graph that one process runs: copies of some of the job's nodes, and those that stand at its edges.
type assembly struct {
	*Layout
	options flow.Options
	graph   flow.Graph
	copies  map[*flow.Node]*flow.Node // by the job's node
	first   []*flow.Node              // roots that the job lacks
	last    []*flow.Node              // ends that it lacks
}

func (l *Layout) assemble(options flow.Options) *assembly {
	a := &assembly{Layout: l, options: options, graph: flow.Graph{IDs: l.Graph.IDs}, copies: map[*flow.Node]*flow.Node{}}
	a.options.Outputs, a.options.Attachments = map[*flow.Node]io.Writer{}, map[*flow.Node]flow.Attachment{}
	maps.Copy(a.options.Outputs, options.Outputs) // a stored table finds its file by the job's own node
	maps.Copy(a.options.Attachments, options.Attachments)
	return a
}

// copyOf returns a node's copy. Until they are connected, its inputs only tell their columns.
func (a *assembly) copyOf(node *flow.Node) *flow.Node {
	if a.copies[node] != nil {
		return a.copies[node]
	}
	own := &flow.Node{Stage: node.Stage, Operator: node.Operator, Inputs: node.Inputs, Partitions: node.Partitions, Holds: node.Holds}
	for _, port := range node.Outputs {
		addOutput(own, port.Columns)
	}
	for _, used := range node.Uses {
		own.Uses = append(own.Uses, a.copyOf(used))
	}
	a.copies[node], a.options.Outputs[own], a.options.Attachments[own] = own, a.options.Outputs[node], a.options.Attachments[node]
	return own
}

func addOutput(node *flow.Node, columns []vector.Column) *flow.Port {
	node.Outputs = append(node.Outputs, &flow.Port{Node: node, Columns: columns})
	return node.Outputs[len(node.Outputs)-1]
}

func connect(port *flow.Port, to *flow.Node, input int) {
	if reader := (flow.Reader{Node: to, Input: input}); !slices.Contains(port.Readers, reader) {
		port.Readers = append(port.Readers, reader)
	}
}

// addRoot adds a node that starts a phase.
func (a *assembly) addRoot(stage string, operator flow.Operator) *flow.Node {
	a.first = append(a.first, &flow.Node{Stage: stage, Operator: operator})
	return a.first[len(a.first)-1]
}

// addEnd adds a node that takes the rows of one of the job's ports.
func (a *assembly) addEnd(stage string, port *flow.Port, operator flow.Operator) *flow.Node {
	a.last = append(a.last, &flow.Node{Stage: stage, Operator: operator, Inputs: []*flow.Port{port}})
	return a.last[len(a.last)-1]
}

func (a *assembly) addPhase(like flow.Phase, root *flow.Node) {
	like.Root = root
	a.graph.Phases = append(a.graph.Phases, like)
}

// addCopy adds the phase in which a process gets its copy of a broadcast node's rows.
func (a *assembly) addCopy(held *flow.Node, x *exchange.Exchange, from func() []exchange.Parcel) {
	port := held.Inputs[0]
	root := a.addRoot(held.Stage, &replay{exchange: x, ports: []portID{a.idOf(port)}, supply: func(ctx context.Context, r *replaying) error {
		return r.playAll(ctx, from())
	}})
	connect(addOutput(root, port.Columns), a.copyOf(held), 0)
	a.addPhase(flow.Phase{}, root)
}

// run returns the counts of its own graph's nodes.
func (a *assembly) run(ctx context.Context) (map[*flow.Node]*flow.Counts, error) {
	a.graph.Nodes = a.first
	for _, node := range a.Graph.Nodes {
		if own := a.copies[node]; own != nil {
			a.graph.Nodes = append(a.graph.Nodes, own)
		}
	}
	a.graph.Nodes = append(a.graph.Nodes, a.last...)
	return flow.Run(ctx, &a.graph, a.options)
}

// countsOf returns what a run adds to the counts of the job's nodes, by their numbers.
// The rows of a broadcast node are counted once, where they are shipped, and those of a sort enter in one process and leave in another.
func (a *assembly) countsOf(all map[*flow.Node]*flow.Counts) map[int]*flow.Counts {
	counts := map[int]*flow.Counts{}
	for node, own := range a.copies {
		c := all[own]
		if IsBroadcast(node) {
			c = &flow.Counts{Profile: c.Profile}
		} else if isSort(node) {
			c.Read, c.Written = 0, 0
		}
		counts[a.numbers[node]] = c
	}
	return counts
}

// shipSorted returns the copy of a sort that takes its rows, and gives none.
func (a *assembly) shipSorted(node *flow.Node, to *packing, shape runShape) *flow.Node {
	own := a.copyOf(node)
	own.Operator, own.Outputs = &shipSorted{sortOf(node), to, a.numbers[node], shape}, nil
	return own
}
