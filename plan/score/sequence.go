package score

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/plan/sequence"
)

// Sequence is a sequence's plan, for people and for JSON.
type Sequence struct {
	Sequence    string      `json:"sequence"`
	Environment string      `json:"environment,omitempty"`
	Parallel    int         `json:"parallel"`
	Parameters  []Parameter `json:"parameters"`
	Batch       *string     `json:"batch,omitempty"`
	Steps       []Step      `json:"steps"`
	OnError     []Step      `json:"on_error,omitempty"`
}

// Step is a step, with those inside it.
type Step struct {
	Name     string   `json:"name"`
	Kind     string   `json:"kind"`
	Detail   string   `json:"detail"`
	After    []string `json:"after,omitempty"`
	AfterAny []string `json:"after_any,omitempty"`
	When     string   `json:"when,omitempty"`
	Policies []string `json:"policies,omitempty"`
	Writes   []string `json:"writes,omitempty"`
	Commit   string   `json:"commit,omitempty"`
	Steps    []Step   `json:"steps,omitempty"`
}

// OfSequence describes a sequence's plan.
func OfSequence(p *sequence.Plan) *Sequence {
	vault := &secret.Vault{}
	p.Hide(vault)
	return &Sequence{
		p.Definition.Name, p.Options.Environment.Name, p.Parallel, ParametersOf(p.Parameters), BatchOf(p.Batch), stepsOf(p.Flow, vault), stepsOf(p.OnError, vault),
	}
}

func stepsOf(f *sequence.Flow, vault *secret.Vault) (steps []Step) {
	for _, s := range f.Steps {
		common := s.Spec.Settings()
		step := Step{Name: s.Name, Kind: s.Kind, Detail: vault.Redact(s.Spec.Describe()), When: common.When.Text, Policies: policiesOf(s)}
		for _, t := range s.Triggers {
			step.After = append(step.After, t.String())
		}
		if s.Any {
			step.After, step.AfterAny = nil, step.After
		}
		const outbox = "It goes through the outbox: after a crash it may be repeated, with the same delivery id."
		switch spec := s.Spec.(type) {
		case *sequence.Loop:
			step.Steps = stepsOf(s.Inner, vault)
		case *sequence.Call:
			spec.Plan.Hide(vault)
			step.Steps = stepsOf(spec.Plan.Flow, vault)
		case *sequence.Job:
			step.Commit = commitOf(spec.Plan)
		case *sequence.Command, *sequence.Mail, *sequence.HTTP:
			step.Commit = outbox
		case *sequence.SQL:
			if !spec.Transacts() {
				step.Commit = outbox
			} else if spec.Run.Set {
				step.Commit = "One transaction holds its changes and the run's receipt."
			}
		}
		for _, place := range common.Writes {
			if step.Steps == nil && !slices.Contains(step.Writes, place.Shown) {
				step.Writes = append(step.Writes, place.Shown)
			}
		}
		steps = append(steps, step)
	}
	return steps
}

func policiesOf(s *sequence.Step) (policies []string) {
	c := s.Spec.Settings()
	if c.Timeout.Value > 0 {
		policies = append(policies, "times out after "+c.Timeout.Value.String())
	}
	if c.Retries.Value > 0 {
		policies = append(policies, fmt.Sprintf("up to %d tries for temporary faults", c.Retries.Value+1))
	}
	if _, ends := s.Spec.(*sequence.Terminate); !ends && !s.Checkpointed() {
		policies = append(policies, "runs again on a resume")
	}
	if c.AllowFailure.Value {
		policies = append(policies, "may fail")
	}
	return policies
}
