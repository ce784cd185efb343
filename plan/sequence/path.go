package sequence

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/plan"
)

// Path names one running of a step, through the loops and sequences around it, as in days[2026-03-31]/load.
type Path string

// HandlerName stands in a path for an on_error block.
const HandlerName = "on_error"

// Step returns the path of a step inside the one of this path.
func (p Path) Step(name string) Path {
	if p == "" {
		return Path(name)
	}
	return p + "/" + Path(name)
}

var turnEscapes = strings.NewReplacer("%", "%25", "/", "%2F", "]", "%5D", "\x00", "%00")

// Turn returns the path of one turn of a loop.
func (p Path) Turn(value string) Path { return p + "[" + Path(turnEscapes.Replace(value)) + "]" }

func (p Path) parts() []string { return strings.Split(string(p), "/") }

// Trace returns the steps that a path leads through. It returns nothing if the sequence has no such step, or that is a handler's.
func (p *Plan) Trace(path Path) (steps []*Step) {
	flow := p.Flow
	for _, part := range path.parts() {
		name, _, _ := strings.Cut(part, "[")
		if flow == nil {
			return nil
		}
		var step *Step
		for _, s := range flow.Steps {
			if s.Name == name {
				step = s
			}
		}
		if step == nil {
			return nil
		}
		steps, flow = append(steps, step), step.Inner
		if call, ok := step.Spec.(*Call); ok {
			flow = call.Plan.Flow
		}
	}
	return steps
}

// Depends reports whether a step that ran later may have used what an earlier one made: it waits for it, or is in a later turn of its loop.
func (p *Plan) Depends(later, earlier Path) bool {
	a, b := p.Trace(later), p.Trace(earlier)
	for i := range min(len(a), len(b)) {
		if later.parts()[i] != earlier.parts()[i] {
			return a[i] == b[i] || a[i].ancestors[b[i]]
		}
	}
	return later == earlier
}

// Place returns the step's path in its own sequence, without the turns of loops.
func (s *Step) Place() string {
	if s.flow.loop != nil {
		return s.flow.loop.Place() + "/" + s.Name
	} else if s.flow.handles != nil {
		return HandlerName + "/" + s.Name
	}
	return s.Name
}

// AllSteps returns the sequence's own steps, with those of its loops and its handler.
func (p *Plan) AllSteps() []*Step {
	all := slices.Concat(p.Flow.Steps, p.OnError.Steps)
	for i := 0; i < len(all); i++ {
		if all[i].Inner != nil {
			all = append(all, all[i].Inner.Steps...)
		}
	}
	return all
}

// Jobs returns the plans of all that the sequence runs, however indirectly.
func (p *Plan) Jobs() (jobs []*plan.Plan) {
	for _, s := range p.AllSteps() {
		switch spec := s.Spec.(type) {
		case *Job:
			jobs = append(jobs, spec.Plan)
		case *Call:
			jobs = append(jobs, spec.Plan.Jobs()...)
		}
	}
	return jobs
}
