package flow

import (
	"fmt"

	"github.com/partita-etl/partita/schema"
)

// Tally is what an operator says became of its rows. The runtime counts the
// rows on every port by itself, and the two accounts must agree.
type Tally struct {
	Read int64 // rows that came from outside the graph, or out of a used node

	Passed   int64 // handed on
	Written  int64 // to a target
	Merged   int64 // folded into another row
	Filtered int64 // left out as the job says
	Rejected int64
	Skipped  int64 // empty lines and titles of a file
	Matched  int64 // table rows that some row matched
	Unused   int64 // table rows that none did

	Copies int64 // rows emitted beyond one for each passed or rejected row

	Reasons     map[string]int64 // rejects by reason
	FirstReject *Rejection
	Status      *Status
	HighestKey  *schema.Int128 // that a stage has given out
	Shown       [][]*string    // rows for the run's report, with nil for null; only a site has any
}

// Status is a text that a stage leaves for whatever ran the job. That of the latest unit stands.
type Status struct {
	Serial int
	Text   string
}

// Rejection describes a refused row.
type Rejection struct {
	Serial         int // of its unit
	File           string
	Line           int64
	Reason, Detail string
}

func (r *Rejection) Error() string {
	text := fmt.Sprintf("%s [%s]", r.Detail, r.Reason)
	if r.File == "" {
		return text
	}
	return fmt.Sprintf("%s line %d: %s", r.File, r.Line, text)
}

// Advice implements fault.Adviser.
func (*Rejection) Advice() string {
	return "Mend the data or the schema. To set such rows aside and go on, give the stage's .rejects a target, and remove its on_reject."
}

// Add adds other's counts to t.
func (t *Tally) Add(other *Tally) {
	t.Read += other.Read
	t.Passed += other.Passed
	t.Written += other.Written
	t.Merged += other.Merged
	t.Filtered += other.Filtered
	t.Rejected += other.Rejected
	t.Skipped += other.Skipped
	t.Matched += other.Matched
	t.Unused += other.Unused
	t.Copies += other.Copies
	if other.Status != nil && (t.Status == nil || other.Status.Serial > t.Status.Serial) {
		t.Status = other.Status
	}
	if other.HighestKey != nil && (t.HighestKey == nil || other.HighestKey.Cmp(*t.HighestKey) > 0) {
		t.HighestKey = other.HighestKey
	}
	for reason, n := range other.Reasons {
		t.AddReason(reason, n)
	}
	if first := other.FirstReject; first != nil && (t.FirstReject == nil || first.Serial < t.FirstReject.Serial) {
		t.FirstReject = first
	}
}

// AddReason counts n rejects under a reason.
func (t *Tally) AddReason(reason string, n int64) {
	if t.Reasons == nil {
		t.Reasons = map[string]int64{}
	}
	t.Reasons[reason] += n
}

// Counts is a finished node's rows.
type Counts struct {
	Tally
	Received int64
	Emitted  []int64 // by port
	Profile  Profile
}

// Merge adds the counts of the same node in another process.
func (c *Counts) Merge(other *Counts) {
	c.Add(&other.Tally)
	c.Received, c.Shown = c.Received+other.Received, append(c.Shown, other.Shown...)
	for port, n := range other.Emitted {
		c.Emitted[port] += n
	}
	p, q := &c.Profile, other.Profile
	*p = Profile{p.Time + q.Time, max(p.PeakMemory, q.PeakMemory), p.SpilledBytes + q.SpilledBytes, max(p.Skew, q.Skew)}
}

// Balance checks that each row met exactly one fate, and that those fates made the rows that left.
func (c *Counts) Balance() error {
	entered := c.Received + c.Read
	if fates := c.Passed + c.Written + c.Merged + c.Filtered + c.Rejected + c.Skipped + c.Matched + c.Unused; fates != entered {
		return fmt.Errorf("%w: %d rows came in, but %d are accounted for", ErrBug, entered, fates)
	}
	var emitted int64
	for _, n := range c.Emitted {
		emitted += n
	}
	if due := c.Passed + c.Rejected + c.Copies; len(c.Emitted) > 0 && emitted != due {
		return fmt.Errorf("%w: %d rows were due to leave, but %d did", ErrBug, due, emitted)
	}
	return nil
}
