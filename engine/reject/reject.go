// Package reject sends the rows that an operator refuses where the job says.
package reject

import (
	"cmp"
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Policy is what an operator does with rejects, which leave by its last output.
type Policy struct {
	Fail                  bool      // the first fails the run
	Stage, Reason, Detail vector.ID // the columns that a reject gains
	Origin                vector.ID // the column, if any, that says where a row was read
}

// Sink gathers the rejects of one batch.
type Sink struct {
	policy Policy
	lane   *flow.Lane
	port   int

	entries  []entry
	details  []byte
	rows     []int32
	original *vector.Table
	stage    vector.Vector
	reasons  vector.Vector
	texts    vector.Vector
}

type entry struct {
	row        int32
	reason     string
	start, end int // of its detail
	fatal      bool
}

// NewSink returns a lane's sink.
func NewSink(policy Policy, lane *flow.Lane) *Sink {
	s := &Sink{policy: policy, lane: lane, port: len(lane.Node.Outputs) - 1}
	s.original = lane.NewTable(vector.Without(lane.Node.Outputs[s.port].Columns, policy.Stage, policy.Reason, policy.Detail))
	s.stage.Class, s.reasons.Class, s.texts.Class = vector.Text, vector.Text, vector.Text
	return s
}

// Add refuses a row of the batch, once. describe appends why to its argument.
func (s *Sink) Add(row int32, reason string, describe func([]byte) []byte) {
	start := len(s.details)
	s.details = describe(s.details)
	s.entries = append(s.entries, entry{row, reason, start, len(s.details), s.policy.Fail})
}

// AddFatal is Add for a row that fails the run whatever the policy.
func (s *Sink) AddFatal(row int32, reason string, describe func([]byte) []byte) {
	s.Add(row, reason, describe)
	s.entries[len(s.entries)-1].fatal = true
}

// Flush emits the refused rows of b in their order, or fails.
func (s *Sink) Flush(b *vector.Batch) error {
	if len(s.entries) == 0 {
		return nil
	}
	entries, details, tally := s.entries, s.details, &s.lane.Tally
	s.entries, s.details = entries[:0], details[:0]
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.row, b.row) })
	if tally.FirstReject == nil {
		tally.FirstReject = s.rejection(b, entries[0], details)
	}
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.fatal }); i >= 0 {
		return s.rejection(b, entries[i], details)
	}
	tally.Rejected += int64(len(entries))
	s.rows = s.rows[:0]
	s.stage.Fill(len(entries), schema.Value{Text: s.lane.Node.Stage})
	s.reasons.Reset(len(entries))
	s.texts.Reset(len(entries))
	for i, e := range entries {
		s.rows = append(s.rows, e.row)
		tally.AddReason(e.reason, 1)
		s.reasons.SetString(i, e.reason)
		s.texts.SetText(i, details[e.start:e.end])
	}
	out := s.original.Take(b, s.rows)
	out.Vectors[s.policy.Stage], out.Vectors[s.policy.Reason], out.Vectors[s.policy.Detail] = &s.stage, &s.reasons, &s.texts
	return s.lane.Emit(s.port, out)
}

func (s *Sink) rejection(b *vector.Batch, e entry, details []byte) *flow.Rejection {
	r := &flow.Rejection{Serial: s.lane.Unit().Serial, Reason: e.reason, Detail: string(details[e.start:e.end])}
	r.File, r.Line = s.lane.LocateRow(b.Vectors[s.policy.Origin], int(e.row))
	return r
}
