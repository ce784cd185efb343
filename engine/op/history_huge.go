package op

import (
	"math"

	"github.com/partita-etl/partita/engine/vector"
)

// hugeHistory walks the rows of one key, a window at a time. A window is the versions that
// later rows may still change, then a batch of the dimension's rows and a batch of the source's.
type hugeHistory struct {
	*historian
	group         *hugeGroup
	latest, spare *vector.Table
	decider       int // the last source row of the moment that was last asked about
}

// takeHuge walks the group twice, since each version takes values from its latest row.
func (h *historian) takeHuge(g *hugeGroup) error {
	if err := h.flush(false); err != nil {
		return err
	}
	walk := hugeHistory{historian: h, group: g, latest: h.lane.NewTable(h.rows.Columns), spare: h.lane.NewTable(h.rows.Columns)}
	if err := walk.eachWindow(walk.noteLatest); err != nil {
		return err
	}
	return walk.eachWindow(walk.emitWindow)
}

func (h *hugeHistory) noteLatest(t *timeline) error {
	if t.latest >= 0 {
		h.latest.Clear()
		h.latest.AppendRows(&h.rows.Batch, []int32{t.latest})
	}
	return nil
}

func (h *hugeHistory) emitWindow(t *timeline) error {
	latest := int32(-1)
	if h.latest.Rows > 0 {
		latest = int32(h.rows.Rows)
		h.rows.Append(&h.latest.Batch)
	}
	h.settle(h.versions[:t.next], latest)
	if err := h.giveKeys(); err != nil {
		return err
	}
	return h.emit(t.next)
}

// eachWindow calls f once a window's source rows are applied. The versions before the timeline's next are then final.
func (h *hugeHistory) eachWindow(f func(*timeline) error) error {
	defer h.clear()
	g, t, size := h.group, newTimeline(0), h.group.pages.BatchRows()
	h.decider = -1
	for versions, sources := 0, 0; versions < g.size(leftSide) || sources < g.size(rightSide); h.carry(&t) {
		if first := h.rows.Rows; len(h.versions) < size {
			if err := g.appendTo(h.rows, leftSide, versions, versions+size); err != nil {
				return err
			}
			if err := h.addVersions(&t, int32(first), int32(h.rows.Rows)); err != nil {
				return err
			}
			versions += h.rows.Rows - first
		}
		t.incomplete = versions < g.size(leftSide)
		applied, err := h.applyBatch(&t, sources, min(sources+size, g.size(rightSide)))
		if err != nil {
			return err
		}
		if sources += applied; sources == g.size(rightSide) {
			t.next = len(h.versions)
		}
		if err := f(&t); err != nil {
			return err
		}
	}
	return nil
}

// applyBatch adds the source rows from low up to high to the window, and returns how many it could apply.
func (h *hugeHistory) applyBatch(t *timeline, low, high int) (int, error) {
	if low == high {
		return 0, nil
	}
	start := int32(h.rows.Rows)
	if err := h.group.appendTo(h.rows, rightSide, low, high); err != nil {
		return 0, err
	}
	end := int32(h.rows.Rows)
	if err := h.findDecider(high-1, h.moment(h.From, end-1, math.MinInt64)); err != nil {
		return 0, err
	}
	if err := h.group.appendTo(h.rows, rightSide, h.decider, h.decider+1); err != nil {
		return 0, err
	}
	return h.applySources(t, start, end, end), nil
}

// findDecider moves the decider on to the last source row at the moment of this one.
func (h *hugeHistory) findDecider(row int, at int64) error {
	if h.decider >= row {
		return nil
	}
	for h.decider = row; h.decider+1 < h.group.size(rightSide); {
		h.spare.Clear()
		if err := h.group.appendTo(h.spare, rightSide, h.decider+1, h.decider+1+h.group.pages.BatchRows()); err != nil {
			return err
		}
		for i := range h.spare.Rows {
			if momentOf(h.spare.Vectors[h.From], int32(i), math.MinInt64) != at {
				return nil
			}
			h.decider++
		}
	}
	return nil
}

// carry starts the next window with the versions that are not final, and their rows.
func (h *hugeHistory) carry(t *timeline) {
	h.versions = append(h.versions[:0], h.versions[t.next:]...)
	h.sources, h.versionOf, h.picked = h.sources[:0], h.versionOf[:0], h.picked[:0]
	for i := range h.versions {
		v := &h.versions[i]
		for _, row := range [...]*int32{&v.original, &v.values, &v.latest} {
			if *row < 0 {
				continue
			}
			if n := len(h.picked); n == 0 || h.picked[n-1] != *row {
				h.picked = append(h.picked, *row)
			}
			*row = int32(len(h.picked) - 1)
		}
	}
	h.spare.Clear()
	h.spare.AppendRows(&h.rows.Batch, h.picked)
	h.rows, h.spare = h.spare, h.rows
	t.next, t.latest = 0, -1
}
