package apply

import (
	"cmp"
	"fmt"

	"github.com/partita-etl/partita/apply/intake"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/stage"
)

// check keeps a broken feed from replacing a good target. wipes says whether a target with no rows would remove some.
func (o *outcome) check(inputs *intake.Intake, wipes func(*stage.Stage) bool) error {
	starvedBy := map[*link.Link]*stage.Stage{} // the empty source, if any, that feeds a link
	for _, s := range o.Stages {
		var err error
		if s.Source != nil {
			err = inputs.CheckRows(s, o.rowsIn(s))
		}
		if err = cmp.Or(err, o.checkRejects(s)); err != nil {
			return &flow.StageError{Stage: s.Address(), Err: err}
		}
		var empty *stage.Stage
		if s.Source != nil && !s.Source.AllowEmpty && o.rowsIn(s) == 0 {
			empty = s
		}
		for _, in := range s.Inputs {
			if starvedBy[in.From] != nil && !in.From.Rejects {
				empty = starvedBy[in.From]
			}
		}
		for _, output := range s.Outputs {
			starvedBy[output] = empty
		}
		tally := o.tallies[s.Address()]
		if s.Role != "target" || tally.Written > 0 || !wipes(s) {
			continue
		}
		place, _ := plan.PlaceOf(s, "")
		if empty != nil {
			return &flow.StageError{Stage: empty.Address(), Err: fmt.Errorf(
				"it has no rows, so the rows of %s would be replaced with nothing; if that is meant, write allow_empty = true on the source", place.Shown)}
		} else if tally.Rejected > 0 && s.Rejects.Limit.Percent == nil {
			return &flow.StageError{Stage: s.Address(), Err: fmt.Errorf(
				"it rejected every row, so the rows of %s would be replaced with nothing; only max_rejects = \"100%%\" allows that\nThe first: %s", place.Shown, tally.FirstReject.Error())}
		}
	}
	return nil
}

// rowsIn returns how many rows a stage had the chance to reject.
func (o *outcome) rowsIn(s *stage.Stage) int64 {
	if tally := o.tallies[s.Address()]; s.Source != nil {
		return tally.Read - tally.Skipped
	}
	return o.rows(s.Inputs[0].From)
}

func (o *outcome) checkRejects(s *stage.Stage) error {
	tally := o.tallies[s.Address()]
	if s.Rejects == nil || !s.TooManyRejects(tally.Rejected, o.rowsIn(s)) {
		return nil
	}
	verdict := "which is " + s.RejectLimit() + "; max_rejects sets this limit"
	if tally.Rejected == o.rowsIn(s) && s.Source != nil {
		verdict = `which is all of them; only max_rejects = "100%" allows that`
	}
	return fmt.Errorf("it rejected %d of %d rows, %s\nThe first: %s", tally.Rejected, o.rowsIn(s), verdict, tally.FirstReject.Error())
}
