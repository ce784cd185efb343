package database

import (
	"errors"
	"io"
	"sync"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/vector"
)

// Target loads its input, in the order of its units, into the session's transaction.
// It learns of a refusal only after the row has passed, so its one output, the rejects, flows in a phase of its own.
type Target struct {
	Load
	Columns []vector.ID // of each field
	Rejects reject.Policy
}

// Loading is a target's attachment.
type Loading struct {
	flow.Attached
	Session *Session
	Spool   io.Writer // if set, it gets all that Replay needs
	Fates   Fates     // once the run has ended
}

// Open implements flow.Operator.
func (t *Target) Open(site *flow.Site) (flow.Instance, error) {
	x := &loading{Target: t, Loading: site.Attachments[site.Node].(*Loading), site: site, refusals: newRefusals(site, t.Rejects)}
	x.begin = sync.OnceValue(x.start)
	return x, nil
}

type loading struct {
	flow.State
	*Target
	*Loading
	site     *flow.Site
	refusals *refusals
	// begin waits for the first row, as the plan may have sources finish with the database first.
	begin  func() error
	loader *loader
	packer packer
	spool  spoolWriter

	turn   flow.Relay[struct{}] // guards the rest
	rows   int64
	blocks blocks
	// One block fills while the other is on its way.
	filling, sent Records
	sending       chan error
	found         []refusal // by the loader, in the block that was sent
}

// errEnough ends a load at a refusal that will fail the job.
var errEnough = errors.New("a row was refused")

func (x *loading) start() (err error) {
	if x.spool.out = x.Spool; x.HandedOver {
		x.loader, err = x.rehearse(x.site.RunContext(), x.Session)
		return err
	}
	conn, err := x.Session.Begin(x.site.RunContext())
	if err != nil {
		return err
	}
	x.loader, err = x.Load.begin(x.site.RunContext(), x.Session, func(number int64, why *Refusal) error {
		if x.found = append(x.found, refusal{number, why}); x.Rejects.Fail {
			return errEnough
		}
		if x.sending != nil {
			return nil
		}
		return x.noteFound()
	})
	if err == nil && x.Spool == nil { // a spool is text
		x.packer = conn.packer(x.loader.columns)
		x.filling.packed, x.sent.packed = x.packer != nil, x.packer != nil
	}
	return err
}

func (x *loading) noteFound() error {
	found := x.found
	x.found = found[:0]
	return x.refusals.add(found)
}

// hopeless reports whether the job will fail for a refusal, so that further rows need not be sent.
func (x *loading) hopeless() bool { return x.Rejects.Fail && x.refusals.count > 0 }

// take adds the next rows, some of which were refused.
func (x *loading) take(records Records, refused []refusal) error {
	for i := range refused {
		refused[i].number += x.rows
	}
	for i := 0; i < records.len() && !x.hopeless(); i++ {
		if x.filling.add(x.rows+records.numbers[i], records.record(i)); x.blocks.isFull(x.filling) {
			if err := x.send(); err != nil {
				return err
			}
		}
	}
	x.rows += int64(records.len() + len(refused))
	return x.refusals.add(refused)
}

func (x *loading) send() error {
	if err := x.wait(); err != nil || x.hopeless() || x.filling.len() == 0 {
		return err
	}
	x.filling, x.sent, x.sending = x.sent.emptied(), x.filling, make(chan error, 1)
	go func() {
		x.sending <- flow.Guarded(func() error { return x.loader.add(x.site.RunContext(), x.sent) })
	}()
	return x.spool.add(x.sent)
}

func (x *loading) wait() error {
	if x.sending == nil {
		return nil
	}
	err := <-x.sending
	if x.sending = nil; err != nil && !errors.Is(err, errEnough) {
		return err
	}
	return x.noteFound()
}

func (x *loading) Finish() error {
	for _, step := range []func() error{x.begin, x.send, x.wait, x.finishLoad, x.noteFound, x.refusals.finish} {
		if err := step(); err != nil {
			return err
		}
	}
	x.Fates = x.loader.Fates
	tally := &x.site.Tally
	tally.Merged, tally.Filtered = x.Fates.Superseded, x.Fates.Dropped
	tally.Written = x.rows - x.refusals.count - tally.Merged - tally.Filtered
	return x.spool.finish(spoolTrailer{x.Load, x.rows, x.Fates, x.loader.spooled})
}

func (x *loading) finishLoad() error {
	if x.hopeless() {
		return nil
	}
	if err := x.loader.finish(x.site.RunContext(), x.rows); !errors.Is(err, errEnough) {
		return err
	}
	return nil
}

func (x *loading) Produce(lane *flow.Lane) error {
	return lane.EachUnit(1, func(int) error { return lane.RunUnit(0, 0, func() error { return x.refusals.emit(lane) }) })
}

func (x *loading) Close() {
	if x.sending != nil { // the run's context has ended, so this is not long
		<-x.sending
	}
}

func (x *loading) Consumer(lane *flow.Lane) flow.Consumer {
	return &sender{loading: x, lane: lane, gauge: lane.NewGauge(), keep: x.refusals.newKeeper(lane)}
}

// sender holds a worker's part of a unit until its turn.
type sender struct {
	*loading
	lane    *flow.Lane
	gauge   memory.Gauge
	keep    func(*vector.Batch) error
	encoder *encoder
	records Records
	refused []refusal
}

func (s *sender) Push(_ int, b *vector.Batch) error {
	if err := s.begin(); err != nil {
		return err
	}
	if s.encoder == nil {
		s.encoder = newEncoder(s.Target, s.loader.columns, s.packer)
	}
	s.encoder.encode(b, func(record []byte, why *Refusal) {
		if number := int64(s.records.len() + len(s.refused)); why != nil {
			s.refused = append(s.refused, refusal{number, why})
		} else {
			s.records.add(number, record)
		}
	})
	if err := errors.Join(s.keep(b), s.gauge.Set(s.records.size()+cap(s.encoder.lines))); err != nil {
		return err
	}
	if len(s.records.text)+refusalBytes*len(s.refused) < min(blockBytes/2, s.lane.Share()) {
		return nil
	}
	return s.handOver()
}

func (s *sender) handOver() error {
	if _, err := s.turn.Take(s.lane); err != nil {
		return err
	}
	records, refused := s.records, s.refused
	s.records, s.refused = records.emptied(), refused[:0]
	return s.take(records, refused)
}

func (s *sender) EndUnit() error {
	if err := s.handOver(); err != nil {
		return err
	}
	s.turn.Pass(s.lane)
	return nil
}
