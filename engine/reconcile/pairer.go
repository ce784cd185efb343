package reconcile

import (
	"bytes"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
)

// copies is some equal rows of one side.
type copies struct {
	record []byte
	side   int
	count  int64
	origin int64 // of the last
}

// pairer is one worker's pass over the sorted records. It keeps three records, however many rows a key has.
//
// Equal rows cancel out. If a key is then left with just one row on each side, those are a pair; any others are missing or extra.
type pairer struct {
	*matcher
	lane   *flow.Lane
	found  *Findings
	lister *lister // if there is a listing
	err    error

	record []byte // that is being counted; nil between units
	place  int64
	run    [2]copies // of that record
	key    [2]copies // all the rows of its key
	left   [2]copies // the key's first that found no equal
	broken bool      // the key has too many of those to pair

	changed []int
}

func (m *matcher) newPairer(lane *flow.Lane) *pairer {
	p := &pairer{matcher: m, lane: lane, found: m.newFindings()}
	if m.listing != nil {
		p.lister = &lister{m.listing, lane, lane.NewTable(m.listing.columns)}
	}
	return p
}

func (p *pairer) take(rows *vector.Batch, order []int32) error {
	records, places, marks := rows.Vectors[p.ids.record], rows.Vectors[p.ids.place].Words, rows.Vectors[p.ids.mark].Words
	for _, row := range order {
		record, place := records.Text(int(row)), places[row]
		if p.record != nil && (place != p.place || !bytes.Equal(record, p.record)) {
			if p.endRun(); place != p.place || !bytes.HasPrefix(record, leading(p.record, p.Keys)) {
				p.endKey()
			}
		}
		run := &p.run[marks[row]&1]
		p.record, p.place, run.count, run.origin = record, place, run.count+1, max(run.origin, marks[row]>>1)
	}
	// The next piece takes this one's storage.
	p.record, p.left[A].record, p.left[B].record = bytes.Clone(p.record), bytes.Clone(p.left[A].record), bytes.Clone(p.left[B].record)
	return p.err
}

func (p *pairer) endUnit() error {
	if p.record != nil {
		p.endRun()
		p.endKey()
	}
	if p.record = nil; p.lister == nil || p.err != nil {
		return p.err
	}
	return p.lister.flush()
}

func (p *pairer) endRun() {
	equal := min(p.run[A].count, p.run[B].count)
	p.found.Equal += equal
	for side := range p.run {
		run, key := &p.run[side], &p.key[side]
		if key.count, key.origin = key.count+run.count, max(key.origin, run.origin); run.count > equal {
			p.leave(copies{p.record, side, run.count - equal, run.origin})
		}
		run.count, run.origin = 0, 0
	}
}

// leave takes rows that have no equal.
func (p *pairer) leave(c copies) {
	if p.broken = p.broken || c.count > 1 || p.left[c.side].count > 0; p.broken {
		p.unpaired(c)
	} else {
		p.left[c.side] = c
	}
}

func (p *pairer) endKey() {
	if p.left[A].count+p.left[B].count == 2 && !p.broken {
		p.pair(p.left[A], p.left[B])
		p.left = [2]copies{}
	}
	for side := range p.key {
		if p.left[side].count > 0 {
			p.unpaired(p.left[side])
			p.left[side] = copies{}
		}
		key := &p.key[side]
		if key.count > 1 {
			p.repeated(copies{leading(p.record, p.Keys), side, key.count, key.origin})
		}
		key.count, key.origin = 0, 0
	}
	p.broken = false
}

func (p *pairer) unpaired(c copies) {
	p.found.Sides[c.side].Unpaired += c.count
	p.report([...]Kind{A: Missing, B: Extra}[c.side], nil, c)
}

func (p *pairer) repeated(c copies) {
	side := &p.found.Sides[c.side]
	if side.RepeatedKeys, side.Surplus = side.RepeatedKeys+1, side.Surplus+c.count-1; p.Keyed {
		p.report(Duplicate, nil, c)
	}
}

func (p *pairer) pair(a, b copies) {
	p.changed = p.changed[:0]
	restOfA, restOfB := a.record, b.record
	for i := range p.Columns {
		var x, y []byte
		x, restOfA = cutValue(restOfA)
		y, restOfB = cutValue(restOfB)
		switch counts := &p.found.Columns[i]; {
		case bytes.Equal(x, y) && (x == nil) == (y == nil):
		case p.Columns[i].tolerates(x, y):
			counts.Tolerated++
		default:
			counts.Changed, counts.Alike, p.changed = counts.Changed+1, counts.Alike+vector.Bit(alike(x, y)), append(p.changed, i)
		}
	}
	if len(p.changed) == 0 {
		p.found.Tolerated++
		return
	}
	p.found.Changed++
	p.report(Changed, p.changed, a, b)
}

// tolerates leaves codes alone: unless the column is of numbers, one of the two must show that it is a number.
func (c *Column) tolerates(x, y []byte) bool {
	return c.Tolerance != nil && c.Rule != Text && (c.Rule == Number || isFractional(x) || isFractional(y)) && c.Tolerance.admits(x, y)
}

func (p *pairer) report(kind Kind, changed []int, rows ...copies) {
	d := difference{kind: kind, changed: changed, count: len(rows)}
	for i, c := range rows {
		_, c.origin = p.lane.Locate(flow.Origin(c.origin))
		d.rows[i] = c
	}
	if p.found.sample(p.Comparison, &d); p.lister != nil && p.err == nil {
		p.err = p.lister.add(&d)
	}
}
