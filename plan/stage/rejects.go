package stage

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// Rejects is where a stage's refused rows go.
type Rejects struct {
	Link     *link.Link
	Read     bool // something reads the link
	Dropped  bool
	Possible bool // some row could be refused
	Limit    lang.Limit

	policy reject.Policy
	stated bool // the stage has an on_reject
}

// giveRejects declares the output for refused rows, which have the shape of rows.
func (s *Stage) giveRejects(rows link.Shape, spec *Rejecting, possible bool) *Rejects {
	s.Rejects = s.giveRejectsAs("rejects", rows, spec, possible)
	return s.Rejects
}

// giveRejectsAs is giveRejects for an output of any name.
func (s *Stage) giveRejectsAs(name string, rows link.Shape, spec *Rejecting, possible bool) *Rejects {
	text := schema.Of(schema.String)
	added := link.Columns{s.newColumn("reject_stage", text), s.newColumn("reject_reason", text), s.newColumn("reject_detail", text)}
	r := &Rejects{Link: s.giveOptional(name, rows.With(rows.Columns.With(added...))), Possible: possible, Limit: spec.MaxRejects, stated: spec.OnReject.Set}
	r.Link.Rejects, r.Read, r.Dropped = true, s.job.Read[r.Link.Address], spec.OnReject.Value == "drop"
	r.policy = reject.Policy{Fail: !r.Read && !r.Dropped, Stage: added[0].ID, Reason: added[1].ID, Detail: added[2].ID}
	switch {
	case r.Read && spec.OnReject.OK():
		s.diags().Error(diag.InvalidValue, spec.OnReject.At, "on_reject says %q, but %s is read", spec.OnReject.Value, r.Link.Address).
			WithFix("Remove on_reject, or stop reading the rejects.")
	case r.policy.Fail && spec.MaxRejects.OK() && !spec.OnReject.Bad && (r.Limit.Rows > 0 || r.Limit.Percent != nil && r.Limit.Percent.Sign() > 0):
		s.diags().Error(diag.UnhandledRejects, spec.MaxRejects.At, "max_rejects allows rejects, but they have nowhere to go").
			WithFix(`Read %s with a target, or write on_reject = "drop".`, r.Link.Address)
	}
	s.AllRejects = append(s.AllRejects, r)
	return r
}

// checkMissPolicy reports a block that does not say what becomes of a row with no match.
func (s *Stage) checkMissPolicy(onMiss *lang.Choice, block lang.Block, choices string) {
	if !onMiss.Set {
		s.diags().Error(diag.UnhandledRejects, block.Head, "%q does not say what becomes of a row with no match", block.Name).WithFix("Write on_miss = %s.", choices)
	}
}

// checkRejectAction reports a setting that rejects rows to an output that nothing reads.
func (s *Stage) checkRejectAction(action *lang.Choice, rejects *Rejects) {
	if action.Value != "reject" {
		return
	}
	if rejects.Possible = true; !rejects.Read && !rejects.stated {
		s.diags().Error(diag.UnhandledRejects, action.At, "rows are rejected to %s, which nothing reads", rejects.Link.Address).
			WithFix("Read %s with a target, or choose another action.", rejects.Link.Address)
	}
}

// WarnUnread reports outputs whose rows would be thrown away unseen.
func (s *Stage) WarnUnread() {
	outputs := slices.DeleteFunc(slices.Clone(s.Outputs), func(l *link.Link) bool {
		return s.ForEffect || l.Optional
	})
	for _, output := range outputs {
		if main := output.Address == s.Address(); s.job.Read[output.Address] || main && slices.ContainsFunc(s.Outputs, s.isRead) || main && len(outputs) > 1 {
			continue
		}
		s.diags().Warn(diag.UnreadOutput, s.Head, "nothing reads %s, so its rows go nowhere", output.Address).
			WithFix("Give it to a stage or a target with input = %s, or remove it.", output.Address)
	}
}

func (s *Stage) isRead(l *link.Link) bool { return s.job.Read[l.Address] }

// A source with no max_rejects fails once its rejects pass both of these.
const (
	brokenFeedRows    = 100
	brokenFeedPercent = 10
)

// RejectLimit says when the stage's rejects fail the job, if they ever do.
func (s *Stage) RejectLimit() string {
	switch {
	case s.Rejects.Limit.Set:
		return "over " + s.Rejects.Limit.String()
	case s.Source != nil:
		return fmt.Sprintf("over %d and over %d%%, or all", brokenFeedRows, brokenFeedPercent)
	}
	return ""
}

// TooManyRejects reports whether so many rejects among so many rows fail the job.
func (s *Stage) TooManyRejects(rejected, rows int64) bool {
	limit := &s.Rejects.Limit
	// Only max_rejects = "100%" lets a source lose every row.
	if s.Source != nil && rejected > 0 && rejected == rows && limit.Percent == nil {
		return true
	}
	if limit.Set {
		return limit.ExceededBy(rejected, rows)
	}
	return s.Source != nil && rejected > brokenFeedRows && 100*rejected > brokenFeedPercent*rows
}

func (r *Rejects) translated() sql.Rejection {
	return sql.Rejection{Link: r.Link, Fail: r.policy.Fail}
}
