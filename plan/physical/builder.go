// Package physical turns checked stages into the graph that the engine runs.
//
// It is also the optimizer. Since no result may depend on how rows are
// partitioned, it moves or sorts them only where something needs it, and notes
// each stated exchange or sort that it replaces.
package physical

import (
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// IDs numbers a job's columns.
type IDs struct{ last vector.ID }

// New returns an unused ID.
func (ids *IDs) New() vector.ID {
	ids.last++
	return ids.last
}

// Step is a node with what the score says of it.
type Step struct {
	*flow.Node
	Action, Detail string // what it does
	Reason         string // why, for one that holds or moves rows
	Gives          string // what it does in its own phase, if it holds rows
	Single         bool   // its own phase has one partition
	Aside          bool   // it only looks at the stage's rows, so its tally is not reported

	needs   [][]vector.ID // of each input, whatever happens downstream
	carries [][]carry     // of each input, if the output is needed
	uses    []use
}

// carry says that an output column comes from an input's.
type carry struct{ in, out vector.ID }

// use is a node's reading of another's held rows.
type use struct {
	table   *Step
	carries []carry
}

// Saving is a stated or inserted exchange or sort that does not run.
type Saving struct{ Stage, What, Why string }

// Builder adds the nodes of one stage after another.
type Builder struct {
	IDs        *IDs
	Optimize   bool    // off, every exchange and sort runs as the job states it
	Spread     *Spread // if the job is for a cluster
	Stage      string  // the one being added
	Partitions int     // if set, the most that it may run on

	steps   []*Step
	phases  []*phase
	savings []Saving
	offers  map[*flow.Port][]vector.Column // all that a port could give
}

// Plan is a job's graph with its explanation.
type Plan struct {
	Graph   *flow.Graph
	Steps   map[*flow.Node]*Step
	Savings []Saving
}

// Skip notes that something need not run.
func (b *Builder) Skip(what, why string) {
	if saving := (Saving{b.Stage, what, why}); !slices.Contains(b.savings, saving) {
		b.savings = append(b.savings, saving)
	}
}

func (b *Builder) hidden() vector.Column {
	return vector.Column{ID: b.IDs.New(), Type: schema.Of(schema.Int64)}
}

func (b *Builder) add(operator flow.Operator, action, detail string) *Step {
	step := &Step{Node: &flow.Node{Stage: b.Stage, Partitions: b.Partitions, Operator: operator}, Action: action, Detail: detail}
	b.steps = append(b.steps, step)
	return step
}

// read gives a step an input, of which it needs some columns and can pass on others.
func (b *Builder) read(step *Step, in Stream, needs []vector.ID, carries []carry) {
	in.port.Readers = append(in.port.Readers, flow.Reader{Node: step.Node, Input: len(step.Inputs)})
	step.Inputs = append(step.Inputs, in.port)
	step.needs, step.carries = append(step.needs, needs), append(step.carries, carries)
}

// through adds a step that reads one stream and can pass on all of its columns.
func (b *Builder) through(operator flow.Operator, action, detail string, in Stream, needs []vector.ID) *Step {
	step := b.add(operator, action, detail)
	b.read(step, in, needs, unchanged(b.offers[in.port]))
	return step
}

func unchanged(columns []vector.Column) []carry {
	carries := make([]carry, len(columns))
	for i, c := range columns {
		carries[i] = carry{c.ID, c.ID}
	}
	return carries
}

// output gives a step its next output, and returns like as a stream from there.
func (b *Builder) output(step *Step, like Stream, offers []vector.Column) Stream {
	if b.offers == nil {
		b.offers = map[*flow.Port][]vector.Column{}
	}
	like.port = &flow.Port{Node: step.Node}
	step.Outputs, b.offers[like.port] = append(step.Outputs, like.port), offers
	return like
}

// extended is output for rows that keep their columns and gain others.
func (b *Builder) extended(step *Step, in Stream, added ...vector.Column) Stream {
	return b.output(step, in, slices.Concat(b.offers[in.port], added))
}

// Finish settles which columns each port carries and the order of the phases.
func (b *Builder) Finish() *Plan {
	b.prune()
	plan := &Plan{Graph: &flow.Graph{Phases: b.schedule(), IDs: int(b.IDs.last) + 1}, Steps: map[*flow.Node]*Step{}, Savings: b.savings}
	for _, step := range b.steps {
		plan.Graph.Nodes, plan.Steps[step.Node] = append(plan.Graph.Nodes, step.Node), step
	}
	return plan
}

// prune leaves on each port only the columns that something downstream needs.
func (b *Builder) prune() {
	type idSet = map[vector.ID]bool
	wanted := map[*flow.Port]idSet{}
	for port := range b.offers {
		wanted[port] = idSet{}
	}
	for _, step := range slices.Backward(b.steps) {
		live := idSet{}
		for _, port := range step.Outputs {
			for _, c := range b.offers[port] {
				if wanted[port][c.ID] {
					port.Columns, live[c.ID], wanted[port][c.ID] = append(port.Columns, c), true, false
				}
			}
		}
		want := func(port *flow.Port, carries []carry) {
			for _, c := range carries {
				wanted[port][c.in] = wanted[port][c.in] || live[c.out]
			}
		}
		for i, port := range step.Inputs {
			want(port, step.carries[i])
			for _, id := range step.needs[i] {
				wanted[port][id] = true
			}
		}
		for _, u := range step.uses {
			want(u.table.Inputs[0], u.carries)
		}
	}
}
