package parquet

import (
	"cmp"
	"context"
	"sort"
	"sync"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
)

const (
	maxGroupBytes = 64 << 20
	// fewRows in a segment are copied to the one before, as its vectors would outweigh them.
	fewRows = 64
)

// writing puts the workers' rows in order and cuts them into row groups, at rows that do not depend on
// the units. Whichever worker is free encodes a full group while the others go on.
type writing struct {
	flow.State
	*Target
	site *flow.Site
	out  *output

	groupRows, groupBytes int
	heldBytes             int // of a unit that a worker keeps before it waits its turn
	maxEncoding           int

	mu          sync.Mutex
	moved       sync.Cond
	firstSerial int
	next        int                // unit
	waiting     map[int][]*segment // units that ended before their turn
	open        *group
	full        []*group
	written     int // groups
	encoding    int // workers
	idle        int
	spare       []*segment
	encoders    []*groupEncoder
	err         error
}

func newWriting(t *Target, site *flow.Site, out *output) *writing {
	w := &writing{
		Target: t, site: site, out: out, open: &group{}, waiting: map[int][]*segment{},
		groupRows: groupRows(site), groupBytes: maxGroupBytes, heldBytes: maxGroupBytes, maxEncoding: site.Workers,
	}
	w.moved.L = &w.mu
	if limit := int(site.Budget.Limit()); limit > 0 {
		limit /= countTargets(site)
		w.groupBytes = max(min(maxGroupBytes, limit/32), 1)
		w.heldBytes = min(maxGroupBytes, limit/32/site.Workers)
		w.maxEncoding = max(limit/8/w.groupBytes, 1)
	}
	return w
}

func countTargets(site *flow.Site) (n int) {
	for node := range site.Outputs {
		if _, ok := node.Operator.(*Target); ok {
			n++
		}
	}
	return n
}

// cut adds the rows that come next to the open group, which it closes whenever it is full.
func (w *writing) cut(s *segment) error {
	low := 0
	if n := len(w.open.parts); n > 0 && s.rows < fewRows {
		if last := w.open.parts[n-1]; last.groups == 1 && last.rows < segmentRows {
			for i := range s.columns {
				last.columns[i].Append(&s.columns[i])
			}
			last.rows += s.rows
			if err := cmp.Or(last.gauge.Set(last.size()), w.recycle(s)); err != nil {
				return err
			}
			// The part is added again, longer.
			s, low, last.groups = last.segment, last.low, 0
			w.open.parts, w.open.rows, w.open.bytes = w.open.parts[:n-1], w.open.rows-(last.high-low), w.open.bytes-s.bytes(low, last.high)
		}
	}
	for low < s.rows {
		g := w.open
		rows := min(s.rows-low, w.groupRows-g.rows)
		if g.bytes+s.bytes(low, low+rows) >= w.groupBytes {
			rows = sort.Search(rows, func(n int) bool { return g.bytes+s.bytes(low, low+n) >= w.groupBytes })
		}
		g.parts, g.rows, g.bytes = append(g.parts, part{s, low, low + rows}), g.rows+rows, g.bytes+s.bytes(low, low+rows)
		if low, s.groups = low+rows, s.groups+1; g.rows == w.groupRows || g.bytes >= w.groupBytes {
			w.full, w.open = append(w.full, g), &group{number: g.number + 1}
		}
	}
	return nil
}

// recycle keeps a segment's storage for later rows, unless most of it went unused.
func (w *writing) recycle(s *segment) error {
	if s.size() > 4*s.bytes(0, s.rows)+256*len(s.columns) {
		return s.gauge.Set(0)
	}
	w.spare = append(w.spare, s)
	return nil
}

func pop[T any](stack *[]*T) *T {
	n := len(*stack)
	if n == 0 {
		return nil
	}
	top := (*stack)[n-1]
	(*stack)[n-1], *stack = nil, (*stack)[:n-1]
	return top
}

// unlocked lets go of the lock while f works.
func (w *writing) unlocked(f func() error) {
	w.mu.Unlock()
	err := flow.Guarded(f)
	w.mu.Lock()
	w.err = cmp.Or(w.err, err)
}

// encodeNext encodes the first full group, and writes it in its turn.
func (w *writing) encodeNext() {
	g, encoder := w.full[0], pop(&w.encoders)
	w.full[0], w.full, w.encoding = nil, w.full[1:], w.encoding+1
	if encoder == nil {
		encoder = newGroupEncoder(w.out.columns, w.Compression, w.site.Memory)
	}
	w.moved.Broadcast()
	w.unlocked(func() error { return encoder.encode(g) })
	for _, p := range g.parts {
		if p.groups--; p.groups == 0 {
			w.err = cmp.Or(w.err, w.recycle(p.segment))
		}
	}
	for w.err == nil && w.written != g.number {
		w.moved.Wait()
	}
	if w.err == nil {
		w.unlocked(func() error { return w.out.add(&encoder.described, encoder.pages) })
		w.site.Tally.Written += int64(g.rows)
	}
	w.written, w.encoding, w.encoders = w.written+1, w.encoding-1, append(w.encoders, encoder)
	w.moved.Broadcast()
}

// workUntil encodes full groups, or else waits, until ready is true.
func (w *writing) workUntil(ctx context.Context, ready func() bool) error {
	if !ready() {
		defer context.AfterFunc(ctx, func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.moved.Broadcast()
		})()
	}
	for w.err == nil && !ready() {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case len(w.full) > 0 && w.encoding < w.maxEncoding:
			w.encodeNext()
		default:
			w.idle++
			w.moved.Wait()
			w.idle--
		}
	}
	return w.err
}

// put takes the next rows of the lane's unit, which may be its last.
func (w *writing) put(lane *flow.Lane, segments []*segment, last bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	unit := lane.Unit()
	if first := unit.Serial - unit.Index; first != w.firstSerial {
		w.firstSerial, w.next = first, 0
	}
	if err := w.workUntil(lane.Context(), func() bool { return w.next == unit.Index || last && len(w.waiting) < 2*w.site.Workers }); err != nil {
		return err
	}
	w.waiting[unit.Index] = segments
	for ready, ok := w.waiting[w.next]; ok; ready, ok = w.waiting[w.next] {
		delete(w.waiting, w.next)
		for _, s := range ready {
			w.err = cmp.Or(w.err, w.cut(s))
		}
		w.next += int(vector.Bit(last))
		w.moved.Broadcast()
	}
	// In a long unit, only the groups that no other worker is free for are encoded here.
	return w.workUntil(lane.Context(), func() bool { return last || len(w.full) <= min(w.idle, w.maxEncoding-w.encoding) })
}

func (w *writing) Finish() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open.rows > 0 {
		w.full = append(w.full, w.open)
	}
	for len(w.full) > 0 && w.err == nil {
		w.encodeNext()
	}
	if w.err != nil {
		return w.err
	}
	return w.out.footer.writeTo(w.out)
}
