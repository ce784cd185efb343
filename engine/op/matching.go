package op

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/vector"
)

// matcher is one worker of a Join or a Lookup.
type matcher interface {
	flow.Consumer
	// defineKeys adds to b the columns by which it is matched against a table. It has no other effect.
	defineKeys(b *vector.Batch, table int)
}

// matching is a Join or a Lookup in a run. It streams while its tables are in memory.
//
// Otherwise it keeps a phase's rows on a tape, and puts their keys to the first spilled table as an inquiry.
// The tape is played once for each such table, since the next one's keys may come from its answers.
// The last time, the rows go through the matcher as they would have at first.
type matching struct {
	flow.State
	site       *flow.Site
	questions  []question // one for each table
	newMatcher func(*flow.Lane, []*prober) matcher

	tape      *spill.Tape
	inquiries []*inquiry // one for each spilled table
	answered  int        // of those
	waiters   map[*flow.Lane]*waiter
}

func newMatching(site *flow.Site, questions []question, newMatcher func(*flow.Lane, []*prober) matcher) *matching {
	return &matching{site: site, questions: questions, newMatcher: newMatcher, waiters: map[*flow.Lane]*waiter{}}
}

func (m *matching) table(index int) *heldTable { return m.site.Used(index).(*heldTable) }

func (m *matching) Rounds() (rounds int) {
	for i := range m.questions {
		rounds += int(vector.Bit(m.table(i).spilled != nil))
	}
	return rounds
}

func (m *matching) Consumer(lane *flow.Lane) flow.Consumer {
	probers := make([]*prober, len(m.questions))
	for i, q := range m.questions {
		t := m.table(i).inMemory
		if spilled := m.table(i).spilled; spilled != nil {
			t = &table{Table: spilled.Table, site: m.site, rows: m.site.NewTable(q.fetched(spilled))}
		}
		probers[i] = t.newProber(q.Match)
	}
	matcher := m.newMatcher(lane, probers)
	if m.Rounds() == 0 {
		return matcher
	}
	if m.tape == nil {
		m.open()
	}
	w := &waiter{matching: m, lane: lane, matcher: matcher, probers: probers, rows: lane.NewTable(m.tape.Columns)}
	m.waiters[lane] = w
	w.join()
	return w
}

// open makes ready for a phase's rows.
func (m *matching) open() {
	m.tape, m.inquiries, m.answered = spill.NewTape(m.site, m.site.Node.Inputs[0].Columns, memory.Stored), nil, 0
	for i, q := range m.questions {
		if t := m.table(i).spilled; t != nil {
			m.inquiries = append(m.inquiries, newInquiry(m.site, q, t, i))
		}
	}
	for _, w := range m.waiters {
		w.join()
	}
}

func (m *matching) BeginRound(round int) error {
	m.tape.Finish()
	q := m.inquiries[round]
	if err := q.answer(); err != nil {
		return err
	}
	for _, w := range m.waiters {
		w.probers[q.index].recall = q.newRecall()
	}
	m.answered++
	return nil
}

func (m *matching) Replay(lane *flow.Lane) error {
	w := m.waiters[lane]
	return m.tape.EachOf(lane.Unit(), func(page spill.Page) error {
		if err := w.cursor.Load(w.rows, page); err != nil {
			return err
		}
		return w.advance(&w.rows.Batch, page.First)
	})
}

func (m *matching) EndRounds() error {
	m.tape.Close()
	for _, q := range m.inquiries {
		q.answers.Close()
	}
	for _, w := range m.waiters {
		for _, p := range w.probers {
			p.recall = nil
		}
	}
	for _, q := range m.inquiries {
		if q.wanted == allMatches { // each is marked already
			continue
		}
		if err := q.table.spreadMatches(); err != nil {
			return err
		}
	}
	m.open()
	return nil
}

// waiter is a matcher whose rows must wait for answers.
type waiter struct {
	*matching
	lane     *flow.Lane
	matcher  matcher
	probers  []*prober
	recorder *spill.Recorder
	cursor   *spill.Cursor
	askers   []*hashFeeder // by inquiry
	rows     *vector.Table
}

func (w *waiter) join() {
	w.recorder, w.cursor, w.askers = w.tape.NewRecorder(), w.tape.NewCursor(), nil
	for _, q := range w.inquiries {
		w.askers = append(w.askers, q.asked.newFeeder())
	}
}

func (w *waiter) Push(_ int, b *vector.Batch) error {
	first, err := w.recorder.Record(w.lane.Unit(), b)
	if err != nil {
		return err
	}
	return w.advance(b, first)
}

// advance takes a batch, whose positions count from first, as far as the answers so far allow.
func (w *waiter) advance(b *vector.Batch, first int) error {
	for _, q := range w.inquiries[:w.answered] {
		if err := w.probers[q.index].recollect(first, b.Rows); err != nil {
			return err
		}
	}
	if w.answered == len(w.inquiries) {
		return w.matcher.Push(0, b)
	}
	w.matcher.defineKeys(b, w.inquiries[w.answered].index)
	return w.askers[w.answered].add(b, first)
}
