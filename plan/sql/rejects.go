package sql

import (
	"slices"

	"github.com/partita-etl/partita/plan/link"
)

// A row's fate is null while it is in play. Otherwise it is the reason for which it is rejected, or one of these.
const (
	Filtered = "'#filtered'"
	Fatal    = "'#fatal'"
	ended    = "'#ended'" // it has left a loop
)

// InPlay returns the condition that a row's fate, if it can have one, is still open.
func InPlay(fate string) string {
	if fate == "" {
		return ""
	}
	return fate + " IS NULL"
}

// Refused returns the condition that a row's fate is to be rejected, or none if no row's is.
func Refused(fate string) string {
	if fate == "" {
		return ""
	}
	return fate + " NOT IN (" + Filtered + ", " + Fatal + ", " + ended + ")"
}

// Rejection is where a stage's refused rows go.
type Rejection struct {
	Link *link.Link
	Fail bool // the first fails the job
}

// DetailColumn says a reject's cause in words, for which there is no rule.
const DetailColumn = "reject_detail"

// WithoutDetail returns the columns of a link of rejects that the SQL can work out.
func WithoutDetail(l *link.Link) link.Columns {
	return slices.DeleteFunc(slices.Clone(l.Columns), func(c link.Column) bool { return c.Name == DetailColumn })
}

// Reject sends off the rows whose fate, a mark, is a reason.
func (r *Rows) Reject(to Rejection, fate string) {
	switch {
	case to.Fail:
		if r.stage.given == "" && !r.lenient[fate] {
			r.FailIf(Refused(fate), "a row is rejected, and nothing reads "+to.Link.Address)
		}
		return
	case fate == "":
		fate = Filtered
	}
	if r.Hold(); r.stage.given != "" {
		r.Give(to.Link, "")
		return
	}
	refused := r.Where(Refused(fate))
	detail, _ := to.Link.Columns.Find(DetailColumn)
	for name, value := range (Values{"reject_stage": r.Text(r.stage.Address).SQL, "reject_reason": fate, DetailColumn: "''"}) {
		c, _ := to.Link.Columns.Find(name)
		refused.columns[c.ID] = value
	}
	compared := WithoutDetail(to.Link)
	if to.Link.Read && r.oracle != nil && r.run.Given(to.Link) != "" {
		r.Unverified("the words of " + DetailColumn + " are taken from the engine")
		refused.Shape = to.Link.With(compared)
		if !to.Link.Sequenced {
			refused.position = ""
		}
		number, words := refused.Number(), r.given(to.Link, link.Columns{detail})
		refused = refused.Join("LEFT", words, number+" = "+words.Number())
		refused.columns[detail.ID], compared = words.column(detail.ID), to.Link.Columns
	} else if to.Link.Read {
		compared = to.Link.Columns
	}
	r.publish(to.Link, refused.asLink(to.Link, "", func(c link.Column) string { return refused.column(c.ID) }), compared)
}
