package sequence

import (
	"slices"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
)

func sequenceKind() Kind {
	return Kind{
		Name: "sequence", New: func() Spec { return &Call{} },
		Doc: "Runs another sequence, whose steps have their checkpoints in this run. Its values are the sums `written` and `rejected`, and the last `user_status`.",
		Example: `step "sequence" "rest" {
  sequence   = sequence.other
  parameters = { day = param.day }
}`,
	}
}

// Call is a step that runs a sequence.
type Call struct {
	Sequence lang.JobRef `hcl:"sequence,required" doc:"As sequence.NAME."`
	Calling

	Plan *Plan
}

func (c *Call) derive(d *deriving) {
	switch c.unsound = true; {
	case !c.Sequence.OK():
	case slices.Contains(d.callers, c.Sequence.Job):
		d.diags.Error(diag.Cycle, c.Sequence.At, "the sequence %s would run itself", c.Sequence.Job.Name).WithFix("To repeat steps, put them in a loop.")
	case len(d.callers) >= deepest || *d.counted > mostSteps:
		d.diags.Error(diag.TooLarge, d.callers[0].Head, "the sequences that it runs are over %d deep, or have over %d steps", deepest, mostSteps).WithFix("Repeat steps with a loop.")
	default:
		p, found, err := build(d.Module, c.Sequence.Job, c.options(d, c.Sequence.Job), d.callers, d.counted)
		if c.adopt(d, found, err); p != nil {
			c.Plan, c.Needs, c.unsound = p, p.Needs(), false
			c.inherit(d, &p.Header, p.Flow.writes())
		}
	}
}

// Describe implements Spec.
func (c *Call) Describe() string { return c.Sequence.Job.Name + c.describe(&c.Plan.Header) }
