package sequence

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
)

func jobKind() Kind {
	return Kind{
		Name: "job", New: func() Spec { return &Job{} },
		Doc: "Runs a job. It ends as `warning` if the job rejected rows. Its values are `written`, `rejected`, `user_status`, " +
			"and `rows[\"ADDRESS\"]` for each link and target.",
		Example: `step "job" "load" {
  job        = job.sample
  parameters = { day = param.day }
  retries    = 3
}`,
	}
}

// Calling is embedded by the steps that run a job or a sequence.
type Calling struct {
	Parameters lang.Arguments `hcl:"parameters" doc:"Its parameters' values. The parameter sets are those of the whole run, unless SET = \"NAME\" chooses a values block for this step, or \"SET.NAME\" gives a value."`
	Invocation lang.Text      `hcl:"invocation" doc:"A name for this instance, so that others can run beside it. By default it is the run's own."`
	Common
}

// Job is a step that runs one.
type Job struct {
	Job lang.JobRef `hcl:"job,required" doc:"As job.NAME."`
	Calling

	Plan *plan.Plan
}

// options returns those of the plan that a step runs.
func (c *Calling) options(d *deriving, called *lang.Job) plan.Options {
	options := d.Options
	options.Inputs, options.Complete = d.scope.Pass(called, &c.Parameters, d.step.Head, d.diags), d.known != nil
	return options
}

// adopt takes in what was found in planning a job or a sequence.
func (c *Calling) adopt(d *deriving, found diag.List, err error) {
	d.diags.Add(found.Noted(diag.Note{Message: "this step runs it", Range: d.step.Head}))
	if err != nil {
		d.err = err
	}
}

// inherit makes what a job or a sequence needs and writes the step's own.
func (c *Calling) inherit(d *deriving, h *plan.Header, writes []plan.Place) {
	for _, b := range h.Parameters {
		if strings.Contains(b.Name, ".") && !c.Parameters.Decide(b.Name) || b.UnsetEnv != "" {
			d.shared = append(d.shared, b)
		}
	}
	for _, place := range writes {
		if place.Unsure && c.Parameters.Set { // the same text is the same place only with the same arguments
			place.Name += strings.Join(strings.Fields(string(c.Parameters.At.SliceBytes(d.Module.Sources[c.Parameters.At.Filename]))), "")
		}
		c.Writes = append(c.Writes, place)
	}
	c.gives = []Value{writtenValue, rejectedValue, userStatusValue}
}

func (j *Job) derive(d *deriving) {
	if j.unsound = true; !j.Job.OK() {
		return
	}
	p, found, err := plan.Build(d.Module, j.Job.Job, j.options(d, j.Job.Job))
	if j.adopt(d, found, err); p == nil {
		return
	}
	j.Plan, j.Needs, j.unsound = p, p.Needs(), false
	j.inherit(d, &p.Header, slices.DeleteFunc(p.Writes(), func(place plan.Place) bool { return place.Kind == plan.InLedger }))
	for _, s := range p.Stages {
		addresses := []string{s.Address()}
		for _, output := range s.Outputs {
			addresses = append(addresses, output.Address)
		}
		for _, address := range slices.Compact(addresses) {
			j.gives = append(j.gives, countValue(rowsName(address), func(o *Outcome) int64 { return o.Rows[address] }))
		}
	}
}

// Describe implements Spec.
func (j *Job) Describe() string { return j.Job.Job.Name + j.describe(&j.Plan.Header) }

func (c *Calling) describe(h *plan.Header) (text string) {
	var given []string
	for _, b := range h.Parameters {
		if _, passed := h.Options.Passed[b.Name]; passed && !strings.Contains(b.Name, ".") {
			given = append(given, b.Name+" = "+b.Shown())
		}
	}
	if c.Invocation.Set {
		text = "." + c.Invocation.Value
	}
	if given != nil {
		text += ", with " + strings.Join(given, ", ")
	}
	return text
}
