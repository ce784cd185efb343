package score

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/plan"
)

// Phase is operators that are fused: each worker pushes a batch through all of them.
type Phase struct {
	Number     int      `json:"number"`
	Partitions int      `json:"partitions"`
	Root       Operator `json:"root"`
}

// Operator is one step of a phase, and those that read it.
type Operator struct {
	Stage   string     `json:"stage"`
	Via     string     `json:"via,omitempty"` // the named output that its rows come by
	Action  string     `json:"action"`
	Detail  string     `json:"detail,omitempty"`
	Reason  string     `json:"reason,omitempty"`
	HeldFor int        `json:"held_for_phase,omitempty"`
	Next    []Operator `json:"next,omitempty"`
}

type phaseDescriber struct {
	*plan.Plan
	heldFor map[*flow.Node]int
	outputs map[*flow.Port]string
}

func phasesOf(p *plan.Plan) []Phase {
	d := phaseDescriber{Plan: p, heldFor: map[*flow.Node]int{}, outputs: map[*flow.Port]string{}}
	for _, s := range p.Stages {
		for _, output := range s.Outputs {
			if port := p.Ports[output]; port != nil && port.Node.Stage == s.Address() {
				d.outputs[port] = strings.TrimPrefix(strings.TrimPrefix(output.Address, s.Address()), ".")
			}
		}
	}
	for i, phase := range slices.Backward(p.Graph.Phases) {
		d.heldFor[phase.Root] = i + 1
		for _, node := range p.Graph.Downstream(phase) {
			for _, used := range node.Uses {
				d.heldFor[used] = i + 1
			}
		}
	}
	var phases []Phase
	for i, phase := range p.Graph.Phases {
		step := p.Steps[phase.Root]
		root := Operator{Stage: step.Stage, Action: step.Action, Detail: step.Detail, Next: d.readers(phase.Root, "")}
		if step.Holds {
			root.Action, root.Detail, _ = strings.Cut(step.Gives, " ")
		}
		described := Phase{Number: i + 1, Partitions: p.Graph.Partitions(phase, p.Partitions), Root: root}
		if step.Single {
			described.Partitions = 1
		}
		phases = append(phases, described)
	}
	return phases
}

func (d *phaseDescriber) readers(node *flow.Node, via string) (next []Operator) {
	for _, port := range node.Outputs {
		for _, reader := range port.Readers {
			step, via := d.Steps[reader.Node], cmp.Or(d.outputs[port], via)
			if step.Action == "" { // it only serves the next step
				next = append(next, d.readers(reader.Node, via)...)
				continue
			}
			o := Operator{Stage: step.Stage, Via: via, Action: step.Action, Detail: step.Detail, Reason: step.Reason}
			if step.Holds {
				o.HeldFor = d.heldFor[reader.Node]
			} else {
				o.Next = d.readers(reader.Node, "")
			}
			next = append(next, o)
		}
	}
	return next
}
