// Package flow runs a graph of operators.
//
// A job runs as a series of phases. In each, one operator produces units of
// work (a chunk of a file, a partition, a range of sorted rows), and each worker
// pushes a whole unit through every operator that streams from there. An operator
// that needs all of its input holds it, and produces in a later phase. Nothing
// waits on a queue, so a stream that forks and rejoins cannot deadlock.
package flow

import (
	"cmp"

	"github.com/partita-etl/partita/engine/vector"
)

// Graph is a job, ready to run.
type Graph struct {
	Nodes  []*Node // each after those that it reads or uses
	Phases []Phase // in running order
	IDs    int     // every column's ID is below this
}

// Node is an operator in its place.
type Node struct {
	Stage      string // the address of the stage that it serves
	Operator   Operator
	Inputs     []*Port
	Outputs    []*Port
	Uses       []*Node // finished nodes whose state it reads
	Partitions int     // if set, it runs on no more than these
	Holds      bool    // it emits only in a phase of its own
}

// Port is one output of a node.
type Port struct {
	Node    *Node
	Columns []vector.Column // those that something downstream needs
	Readers []Reader
}

// Reader is one input of a node.
type Reader struct {
	Node  *Node
	Input int
}

// Phase is the part of a job that streams from one node.
type Phase struct {
	Root   *Node
	Serial bool // one worker takes every unit, in order

	// Where other processes have other parts of the job, its units' serial numbers are so many from the first.
	FirstSerial, Serials int
}

// MaxSerials is how many units a job can have.
const MaxSerials = 1 << 28

// Downstream returns the nodes that rows reach during the phase, each after its inputs.
func (g *Graph) Downstream(phase Phase) []*Node {
	return g.reached(phase.Root, func(*Node) bool { return false })
}

// reached returns the nodes that a root's rows stream to, when some keep them for later.
func (g *Graph) reached(root *Node, defers func(*Node) bool) []*Node {
	fed := map[*Node]bool{}
	feed := func(from *Node) {
		for _, port := range from.Outputs {
			for _, reader := range port.Readers {
				fed[reader.Node] = true
			}
		}
	}
	feed(root)
	var nodes []*Node
	for _, node := range g.Nodes {
		if fed[node] {
			if nodes = append(nodes, node); !node.Holds && !defers(node) {
				feed(node)
			}
		}
	}
	return nodes
}

// Partitions returns how many of a job's partitions a phase runs on.
func (g *Graph) Partitions(phase Phase, job int) int {
	if phase.Serial {
		return 1
	}
	for _, node := range append(g.Downstream(phase), phase.Root) {
		job = node.limit(job)
	}
	return job
}

func (n *Node) limit(partitions int) int { return min(cmp.Or(n.Partitions, partitions), partitions) }
