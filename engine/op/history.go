package op

import (
	"fmt"
	"math"
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// The change codes of a row of a dimension, as a change capture numbers them.
const (
	Unchanged = 0
	Inserted  = 1
	Deleted   = 2
	Edited    = 3
)

// History applies source rows (the right) to the versions of a dimension (the left). Each side of a key is sorted by From.
// Its outputs are the source rows, each with the key of its version, and every version as it now stands.
type History struct {
	TwoSided
	KeyFields    []schema.Field
	Type1, Type2 []vector.ID
	Surrogate    vector.ID // a version's key
	Highest      vector.ID // the greatest of those; the same in every row, and null for no versions
	MaxSurrogate int64
	From, To     vector.ID // a version's first moment and the one after its last; a source row's moment is its From. 0 without history
	OpenEnd      schema.Value
	Origin       vector.ID

	// The columns of a source row. Its key is null if it came too late: it contradicts a version that has been followed.
	RowKey vector.ID
	// The columns of a version.
	Kept, Overwritten                     []Rename // from the row that made it, and from the latest one
	NewKey, NewFrom, NewTo, Current, Code vector.ID
}

// Open implements flow.Operator.
func (h *History) Open(*flow.Site) (flow.Instance, error) { return &history{History: h}, nil }

type history struct {
	flow.State
	*History
	inserted flow.Relay[int64] // by the units so far
}

func (*history) Gathers() {}

func (h *history) Consumer(lane *flow.Lane) flow.Consumer {
	ports := lane.Node.Outputs
	columns := lane.Node.Inputs[0].Columns
	return newWholeGroups(lane, h.TwoSided, &historian{
		history: h, lane: lane, gauge: lane.NewGauge(), rows: lane.NewTable(columns), window: lane.NewWindow(columns),
		rowsOut: lane.NewTable(vector.Without(ports[0].Columns, h.RowKey)), versionsOut: lane.NewBatch(ports[1].Columns),
	})
}

// version is made of rows of the unit. -1 is no row.
type version struct {
	original int32 // in the dimension
	values   int32 // has its type 2 values
	latest   int32 // has its type 1 values
	from, to int64
	key      int64
	code     int64
}

const openEnd = math.MaxInt64

// historian holds a unit until its end, if that fits, when it learns how many keys the units before have taken.
type historian struct {
	*history
	lane   *flow.Lane
	gauge  memory.Gauge
	window *vector.Window
	rows   *vector.Table

	versions    []version
	sources     []int32
	versionOf   []int32 // by source; -1 if it came too late
	rowsOut     *vector.Table
	versionsOut *vector.Batch
	rowKeys     vector.Vector
	picked      []int32
}

func (h *historian) take(b *vector.Batch, starts []int32) error {
	shift := int32(h.rows.Rows) - starts[0]
	h.rows.Append(h.window.Of(b, int(starts[0]), int(starts[len(starts)-1])))
	for g, end := range starts[1:] {
		start, end := starts[g]+shift, end+shift
		if err := h.applyGroup(start, firstRight(h.rows.Vectors[h.Side].Words, start, end), end); err != nil {
			return err
		}
	}
	if err := h.gauge.Set(h.rows.Size() + 64*h.rows.Rows); err != nil || h.rows.Used() <= h.lane.Share() {
		return err
	}
	return h.flush(false)
}

func (h *historian) endUnit() error { return h.flush(true) }

// flush emits all that is held, once the unit has its turn.
func (h *historian) flush(unitEnds bool) error {
	defer h.clear()
	if err := h.giveKeys(); err != nil {
		return err
	}
	if unitEnds {
		h.inserted.Pass(h.lane)
	}
	return h.emit(len(h.versions))
}

// emit gives the source rows, and so many versions.
func (h *historian) emit(versions int) error {
	if err := h.lane.InBatches(len(h.sources), h.emitSources); err != nil {
		return err
	}
	return h.lane.InBatches(versions, h.emitVersions)
}

func (h *historian) clear() {
	h.rows.Clear()
	h.versions, h.sources, h.versionOf = h.versions[:0], h.sources[:0], h.versionOf[:0]
}

func (h *historian) moment(column vector.ID, row int32, otherwise int64) int64 {
	return momentOf(h.rows.Vectors[column], row, otherwise)
}

// momentOf takes a nil vector for a column that the stage does not have.
func momentOf(v *vector.Vector, row int32, otherwise int64) int64 {
	if v == nil || v.IsNull(int(row)) {
		return otherwise
	}
	return v.Words[row]
}

func (h *historian) end(row int32) int64 {
	to := h.moment(h.To, row, openEnd)
	if !h.OpenEnd.Null && to == h.OpenEnd.Int.Int64() {
		return openEnd
	}
	return to
}

func (h *historian) equal(columns []vector.ID, a, b int32) bool {
	return a == b || !slices.ContainsFunc(columns, func(id vector.ID) bool { return !keys.Equal(h.rows.Vectors[id], int(a), h.rows.Vectors[id], int(b)) })
}

// timeline is how far the rows of one key have been applied.
type timeline struct {
	ended      int64 // where its last version from the dimension ends
	next       int   // the first of its versions that may hold a later row
	latest     int32 // the last source row that was applied to a version that has not ended, or -1
	incomplete bool  // the dimension has further versions
}

func newTimeline(first int) timeline { return timeline{ended: math.MinInt64, next: first, latest: -1} }

func (h *historian) applyGroup(start, middle, end int32) error {
	first := len(h.versions)
	t := newTimeline(first)
	if err := h.addVersions(&t, start, middle); err != nil {
		return err
	}
	h.applySources(&t, middle, end, end-1)
	h.settle(h.versions[first:], t.latest)
	return nil
}

func (h *historian) addVersions(t *timeline, start, end int32) error {
	for row := start; row < end; row++ {
		v := version{original: row, values: row, latest: row, from: h.moment(h.From, row, math.MinInt64), to: h.end(row), key: h.rows.Vectors[h.Surrogate].Words[row]}
		if v.to < v.from || v.from < t.ended {
			fault := "two rows at once"
			if v.to < v.from {
				fault = "a row that ends before it starts"
			}
			r := &flow.Rejection{Reason: "overlapping_versions", Detail: fmt.Sprintf("the dimension has %s for %s", fault, appendKey(nil, h.KeyFields, h.Keys, &h.rows.Batch, int(row)))}
			r.File, r.Line = h.lane.LocateRow(h.rows.Vectors[h.Origin], int(row))
			return r
		}
		h.versions, t.ended = append(h.versions, v), v.to
	}
	return nil
}

// applySources returns how many rows it applied; the others need versions that are yet to be added.
// Of the rows of one moment, the last decides. final is the one that decides for the last of these.
func (h *historian) applySources(t *timeline, start, end, final int32) int {
	for row := start; row < end; row++ {
		// The versions follow each other, so only the first that ends after the moment can hold it.
		at, decider := h.moment(h.From, row, math.MinInt64), row
		for t.next < len(h.versions) && h.versions[t.next].to <= at {
			t.next++
		}
		if t.next == len(h.versions) && t.incomplete {
			return int(row - start)
		}
		if h.sources = append(h.sources, row); row+1 == end {
			decider = final
		} else if h.moment(h.From, row+1, math.MinInt64) == at {
			continue
		}
		index := h.apply(t.next, decider, at)
		for len(h.versionOf) < len(h.sources) {
			h.versionOf = append(h.versionOf, int32(index))
		}
		if index >= 0 && h.versions[index].to == openEnd {
			t.latest = decider
		}
	}
	return int(end - start)
}

// settle gives versions the type 1 values of the latest row, if there is one, and their codes.
func (h *historian) settle(versions []version, latest int32) {
	for i := range versions {
		v := &versions[i]
		if latest >= 0 {
			v.latest = latest
		}
		if v.original < 0 {
			v.code = Inserted
		} else if v.to != h.end(v.original) || !h.equal(h.Type2, v.values, v.original) || !h.equal(h.Type1, v.latest, v.original) {
			v.code = Edited
		}
	}
}

// apply returns the version that a source row belongs to, or -1. To apply a row again changes nothing.
func (h *historian) apply(index int, row int32, at int64) int {
	if index < len(h.versions) {
		switch v := &h.versions[index]; {
		case v.from > at:
			return -1
		case h.equal(h.Type2, v.values, row):
			return index
		case v.to != openEnd:
			return -1
		case v.from == at: // a correction; a version that lasts no time would say nothing
			v.values = row
			return index
		default:
			v.to = at
		}
	}
	h.versions = append(h.versions, version{original: -1, values: row, latest: row, from: at, to: openEnd})
	return len(h.versions) - 1
}

// giveKeys waits for the unit's turn.
func (h *historian) giveKeys() error {
	inserted, err := h.inserted.Take(h.lane)
	if err != nil {
		return err
	}
	for i := range h.versions {
		if v := &h.versions[i]; v.original < 0 && v.key == 0 {
			highest := max(h.moment(h.Highest, 0, 0), 0)
			if *inserted++; *inserted > h.MaxSurrogate-highest {
				return fmt.Errorf("the surrogate keys have run out at %d; give the column a wider type", h.MaxSurrogate)
			}
			v.key = highest + *inserted
		}
	}
	return nil
}

func (h *historian) emitSources(low, high int) error {
	out := h.rowsOut.Take(&h.rows.Batch, h.sources[low:high])
	h.rowKeys.Reset(out.Rows)
	for i, index := range h.versionOf[low:high] {
		if index < 0 {
			h.rowKeys.Set(i, schema.Value{Null: true})
		} else {
			h.rowKeys.Words[i] = h.versions[index].key
		}
	}
	out.Vectors[h.RowKey] = &h.rowKeys
	return h.lane.Pass(0, out)
}

func (h *historian) emitVersions(low, high int) error {
	versions, out := h.versions[low:high], h.versionsOut
	out.Rows = len(versions)
	take := func(renames []Rename, row func(*version) int32) {
		h.picked = h.picked[:0]
		for i := range versions {
			h.picked = append(h.picked, row(&versions[i]))
		}
		for _, r := range renames {
			if v := out.Vectors[r.To]; v != nil {
				v.Take(h.rows.Vectors[r.From], h.picked)
			}
		}
	}
	take(h.Kept, func(v *version) int32 { return v.values })
	take(h.Overwritten, func(v *version) int32 { return v.latest })
	set := func(column vector.ID, word func(*version) int64) {
		v := out.Vectors[column]
		if v == nil {
			return
		}
		v.Reset(len(versions))
		for i := range versions {
			if v.Words[i] = word(&versions[i]); column == h.NewTo && v.Words[i] == openEnd {
				v.Set(i, h.OpenEnd)
			} else if column == h.NewFrom && v.Words[i] == math.MinInt64 {
				v.Set(i, schema.Value{Null: true})
			}
		}
	}
	set(h.NewKey, func(v *version) int64 { return v.key })
	set(h.NewFrom, func(v *version) int64 { return v.from })
	set(h.NewTo, func(v *version) int64 { return v.to })
	set(h.Current, func(v *version) int64 { return vector.Bit(v.to == openEnd) })
	set(h.Code, func(v *version) int64 { return v.code })
	for _, v := range versions {
		h.lane.Tally.Copies += vector.Bit(v.original < 0)
		h.lane.Tally.Passed += vector.Bit(v.original >= 0)
	}
	return h.lane.Emit(1, out)
}
