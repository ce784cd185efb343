// Package fragment runs a job's graph in many processes. It knows nothing of how they are found or kept alive.
//
// Each phase is a fragment, whose tasks have a part of its root's rows each: a stretch of some files, or a range of a sort.
// A task takes them through the operators that need no other rows, and leaves what comes out in one parcel.
// One process, the lead, has the other operators, such as those that count rows or hold a transaction, and feeds them the parcels in order.
package fragment

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/jsonl"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/parquet"
)

// Layout is where a graph's operators run.
type Layout struct {
	Graph     *flow.Graph
	Fragments []*Fragment // one for each phase

	readFiles []*flow.Node
	numbers   map[*flow.Node]int
	inLead    map[*flow.Node]bool // writers that the lead gives rows in some phase, and so in all
}

// Fragment is the part of a phase that runs in tasks.
type Fragment struct {
	flow.Phase
	Spread bool         // it has tasks; otherwise the whole phase is the lead's
	Beside *Fragment    // if it fills a sliced table: the fragment whose tasks do that
	Nodes  []*flow.Node // that its tasks stream rows through, or write the records of
	Ends   []*flow.Node // that its tasks leave rows for
}

// Cut lays out a graph that was planned for a cluster. Some of its nodes read files that any process can open.
func Cut(g *flow.Graph, readFiles []*flow.Node) *Layout {
	l := &Layout{Graph: g, readFiles: readFiles, numbers: map[*flow.Node]int{}, inLead: map[*flow.Node]bool{}}
	for i, node := range g.Nodes {
		l.numbers[node] = i
	}
	for l.cutPhases() { // a writer that falls to the lead may have been given to an earlier phase's tasks
	}
	for _, f := range l.Fragments {
		for _, table := range usedBy(f.Nodes) {
			if isSliced(table) {
				l.rootedAt(table.Inputs[0].Node).Beside = f
			}
		}
	}
	return l
}

func (l *Layout) cutPhases() (again bool) {
	l.Fragments = nil
	serials := flow.MaxSerials / len(l.Graph.Phases)
	for i, phase := range l.Graph.Phases {
		phase.FirstSerial, phase.Serials = i*serials, serials
		f := &Fragment{Phase: phase, Spread: isSort(phase.Root) || l.isDivisible(phase.Root) && !phase.Serial}
		if l.Fragments = append(l.Fragments, f); f.Spread {
			l.extend(f, f.Root)
		}
		for _, node := range l.Graph.Downstream(phase) {
			if writerOf(node) != nil && !slices.Contains(f.Nodes, node) && !l.inLead[node] {
				l.inLead[node], again = true, true
			}
		}
	}
	return again
}

func (l *Layout) extend(f *Fragment, from *flow.Node) {
	for _, port := range from.Outputs {
		for _, reader := range port.Readers {
			switch node := reader.Node; {
			case isSliced(node):
				f.Nodes = append(f.Nodes, node)
			case slices.ContainsFunc(node.Uses, isSliced), !f.Serial && isPortable(node) && !l.inLead[node]:
				f.Nodes = append(f.Nodes, node)
				l.extend(f, node)
			default:
				f.Ends = append(f.Ends, node)
			}
		}
	}
}

func (l *Layout) rootedAt(root *flow.Node) *Fragment {
	return l.Fragments[slices.IndexFunc(l.Fragments, func(f *Fragment) bool { return f.Root == root })]
}

// InTasks reports whether the fragment's tasks do a node's work in its phase.
func (f *Fragment) InTasks(node *flow.Node) bool {
	return f.Spread && node == f.Root || slices.Contains(f.Nodes, node) || slices.Contains(f.Ends, node) && isSort(node)
}

// Describe says what each of a fragment's tasks has, if there are any.
func (l *Layout) Describe(f *Fragment) string {
	if f.Beside != nil {
		return fmt.Sprintf("those of phase %d, each with its own range", slices.Index(l.Fragments, f.Beside)+1)
	} else if !f.Spread {
		return ""
	}
	switch f.Root.Operator.(type) {
	case *op.Sort:
		return "each has a range of the exchanged rows"
	case *op.Series:
		return "each makes some of the rows"
	case *delimited.Source, parquet.Source:
		return "each has a stretch of the files"
	case *jsonl.Source:
		return "one has all the files"
	}
	return "each has some whole files"
}

// portID names a port in every process.
type portID struct{ Node, Output int }

func (l *Layout) idOf(port *flow.Port) portID {
	return portID{l.numbers[port.Node], slices.Index(port.Node.Outputs, port)}
}

// usedBy returns the nodes whose state some others read, each once.
func usedBy(nodes []*flow.Node) (used []*flow.Node) {
	for _, node := range nodes {
		for _, held := range node.Uses {
			if !slices.Contains(used, held) {
				used = append(used, held)
			}
		}
	}
	return used
}

// Shape returns a text that differs between two graphs whose processes would misread each other's parcels.
func (l *Layout) Shape() string {
	var shape strings.Builder
	for _, node := range l.Graph.Nodes {
		fmt.Fprintf(&shape, "%s %T;", node.Stage, node.Operator)
		for _, port := range node.Inputs {
			fmt.Fprint(&shape, l.idOf(port), port.Columns)
		}
	}
	return files.NameFor(shape.String())
}
