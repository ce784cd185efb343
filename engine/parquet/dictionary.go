package parquet

import (
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

const (
	// A dictionary pays if its values occur this often on average.
	minRepeats = 5
	// After this many values that are nearly all new, the rest are not tried.
	trialValues = 8192
	// Integers within this range of each other are numbered by a table, with no hashing.
	maxTableRange = 1 << 18
)

// dictionary numbers the distinct values of a column chunk.
type dictionary struct {
	values  *vector.Vector
	indexes []int32 // of each value of the chunk

	table  []int32 // by distance from the least value: its number plus one
	listed vector.Vector
	index  [2]*keys.Index // for words, and for text
	probe  keys.Probe
	window vector.Vector
}

func (d *dictionary) size() int {
	size := 4*(cap(d.indexes)+cap(d.table)) + d.listed.Size()
	for _, index := range d.index {
		if index != nil {
			size += index.Size()
		}
	}
	return size
}

// build numbers v's values, and reports whether that pays. If not, it stops early.
func (d *dictionary) build(v *vector.Vector) bool {
	const step = 2048
	if v.Len() < minRepeats {
		return false
	}
	d.indexes = vector.Resize(d.indexes, v.Len())
	number := d.byTable(v)
	if number == nil {
		number = d.byHash(v)
	}
	for low := 0; low < v.Len(); low += step {
		high := min(low+step, v.Len())
		number(low, high)
		if n := d.values.Len(); n > v.Len()/minRepeats || len(d.values.Data) > pageBytes || high == trialValues && n > high-high/16 {
			return false
		}
	}
	return true
}

// byTable returns nil unless v has integers that are close together.
func (d *dictionary) byTable(v *vector.Vector) func(low, high int) {
	if v.Class != vector.Int || v.IsWide() {
		return nil
	}
	least, most := extremes(v.Words, 0)
	if uint64(most-least) >= uint64(min(maxTableRange, 16*v.Len())) {
		return nil
	}
	d.table, d.values = vector.Zeroed(d.table, int(most-least)+1), &d.listed
	d.listed.Reset(0)
	return func(low, high int) {
		table, listed, indexes := d.table, d.listed.Words, d.indexes[low:high]
		for i, w := range v.Words[low:high] {
			if table[w-least] == 0 {
				listed = append(listed, w)
				table[w-least] = int32(len(listed))
			}
			indexes[i] = table[w-least] - 1
		}
		d.listed.Words = listed
	}
}

func (d *dictionary) byHash(v *vector.Vector) func(low, high int) {
	isText := vector.Bit(v.Class == vector.Text)
	if d.index[isText] == nil {
		d.index[isText] = keys.NewIndex([]vector.Column{{Type: schema.Of([]schema.Kind{schema.Int64, schema.Binary}[isText])}})
	}
	index, window := d.index[isText], []*vector.Vector{&d.window}
	index.Clear()
	d.values = index.Keys[0]
	return func(low, high int) {
		d.window.Window(v, low, high)
		copy(d.indexes[low:], index.Add(&d.probe, window, high-low))
	}
}
