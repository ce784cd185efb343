package physical

import (
	"slices"

	"github.com/partita-etl/partita/engine/flow"
)

// phase is a phase and those that must end before it starts.
type phase struct {
	flow.Phase
	after []*phase
}

// startPhase makes a step the root of a phase that follows others.
func (b *Builder) startPhase(root *Step, after []*phase) []*phase {
	p := &phase{Phase: flow.Phase{Root: root.Node}, after: slices.Clone(after)}
	b.phases = append(b.phases, p)
	return []*phase{p}
}

// inOrder returns the phases and all that they follow, each after those that it follows.
func inOrder(phases []*phase) []*phase {
	var order []*phase
	seen := map[*phase]bool{}
	var visit func(*phase)
	visit = func(p *phase) {
		if seen[p] {
			return
		}
		seen[p] = true
		for _, earlier := range p.after {
			visit(earlier)
		}
		order = append(order, p)
	}
	for _, p := range phases {
		visit(p)
	}
	return order
}

// delay makes a stream flow only once some phases have ended. If they depend
// on it, because it forked and now rejoins, its rows wait in a buffer.
func (b *Builder) delay(in Stream, until []*phase, reason string) Stream {
	if slices.ContainsFunc(inOrder(until), func(p *phase) bool { return slices.Contains(in.feeds, p) }) {
		in = b.buffer(in, reason)
	}
	for _, p := range in.feeds {
		p.after = append(p.after, until...)
	}
	return in
}

func (b *Builder) schedule() []flow.Phase {
	var phases []flow.Phase
	for _, p := range inOrder(b.phases) {
		phases = append(phases, p.Phase)
	}
	return phases
}
