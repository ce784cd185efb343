package sql

import (
	"strings"

	"github.com/partita-etl/partita/engine/op"
)

// Run defines the columns of some steps, and returns a mark with each row's fate, or none if no step can settle one.
// Every step is computed for every row; the first that settles a row's fate is the one that counts.
func (r *Rows) Run(steps []op.Step) (fate string) {
	var outcomes []string
	refuses := false
	for _, step := range steps {
		if step.Action == op.Hint {
			continue
		}
		value := r.Value(step.Expr)
		if step.Scope != 0 {
			value.Fault = Where(r.column(step.Scope), value.Fault)
		}
		refuses = refuses || value.Fault != "" || step.Action == op.Refuse
		switch outcomes = append(outcomes, value.Fault); step.Action {
		case op.Refuse:
			outcomes = append(outcomes, Where(value.SQL, r.Text(step.Label).SQL))
		case op.Keep:
			outcomes = append(outcomes, Where(value.SQL+" IS NOT TRUE", Filtered))
		case op.While:
			outcomes = append(outcomes, Where(value.SQL+" IS NOT TRUE", ended))
		default:
			r.Define(step.Column, r.Called(step.Label[strings.LastIndex(step.Label, " ")+1:], value.SQL))
		}
	}
	fate = r.Called("fate", r.Mark(First(outcomes...)))
	r.lenient[fate] = !refuses
	return fate
}

// Compute is Run for steps whose faults fail the job.
func (r *Rows) Compute(steps []op.Step, cause string) {
	r.FailIf(Refused(r.Run(steps)), cause)
}
