package op

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
)

// Table holds its input for joins and lookups to match against. All workers share the one copy.
type Table struct {
	Keys       []vector.ID
	NullsMatch bool
	LastFirst  bool // the rows of a key are met in reverse order of arrival
	Range      Range
}

// Open implements flow.Operator.
func (t *Table) Open(site *flow.Site) (flow.Instance, error) {
	return &table{Table: t, site: site, rows: site.NewTable(site.Node.Inputs[0].Columns)}, nil
}

// table chains the rows of each key. Rows are stored plus one, so that zero ends a chain.
type table struct {
	flow.State
	*Table
	site    *flow.Site
	loaders []*tableLoader
	probers []*prober

	rows      *vector.Table
	index     *keys.Index // nil where a key's distance from lowest is its number
	lowest    int64
	heads     []int32    // by key number
	next      []int32    // by row; nil where no key repeats
	intervals *intervals // if it has a Range
}

type tableLoader struct {
	lane      *flow.Lane
	arena     memory.Arena
	packer    vector.Packer
	selection []int32
	blocks    []unitBlock
}

type unitBlock struct {
	*vector.Block
	serial int
}

func (t *table) Consumer(lane *flow.Lane) flow.Consumer {
	l := &tableLoader{lane: lane, arena: memory.Arena{Account: lane.Budget.NewAccount()}}
	l.packer = vector.Packer{Columns: t.rows.Columns, Memory: &l.arena}
	t.loaders = append(t.loaders, l)
	return l
}

func (l *tableLoader) Push(_ int, b *vector.Batch) error {
	l.selection = vector.Sequence(l.selection, 0, b.Rows)
	block, err := l.packer.Pack(b, l.selection)
	l.blocks = append(l.blocks, unitBlock{block, l.lane.Unit().Serial})
	return err
}

func (t *table) Finish() error {
	var blocks []unitBlock
	for _, l := range t.loaders {
		blocks = append(blocks, l.blocks...)
		l.blocks = nil
		defer l.arena.Close()
	}
	slices.SortStableFunc(blocks, func(a, b unitBlock) int { return cmp.Compare(a.serial, b.serial) })
	for _, b := range blocks {
		t.rows.Rows += b.Rows
	}
	if t.rows.Rows > keys.MaxKeys {
		return fmt.Errorf("%d rows to match against, and %d is the most; make the smaller input the second", t.rows.Rows, keys.MaxKeys)
	}
	if err := flow.Parallel(t.site.Workers, len(t.rows.Columns), func(i int) error { return t.unpack(i, blocks) }); err != nil {
		return err
	}
	return t.chain()
}

func (t *table) unpack(column int, blocks []unitBlock) error {
	textBytes := 0
	for _, b := range blocks {
		textBytes += b.TextBytes(column)
	}
	if err := t.site.Memory.Charge(8*t.rows.Rows + textBytes); err != nil {
		return err
	}
	v := t.rows.Vectors[t.rows.Columns[column].ID]
	v.Adopt(memory.Large[int64](t.rows.Rows), memory.Large[byte](textBytes+vector.Slack))
	for _, b := range blocks {
		b.AppendColumn(v, column, 0, b.Rows)
	}
	return nil
}

// denseness is how many array slots a row may cost before a hash table is the better index.
const denseness = 8

// numberKeys returns the key number of each row, and how many numbers there are.
func (t *table) numberKeys(columns []*vector.Vector) ([]int32, int, error) {
	n := t.rows.Rows
	numbers := memory.Large[int32](n)
	if len(columns) == 1 && n > 0 && plainWords(columns[0]) && !t.site.ConstantHash {
		v := columns[0]
		t.lowest = slices.Min(v.Words)
		if span := uint64(slices.Max(v.Words) - t.lowest); span < uint64(min(denseness*n, keys.MaxKeys)) {
			for i, w := range v.Words {
				numbers[i] = int32(w - t.lowest)
			}
			return numbers, int(span) + 1, nil
		}
	}
	t.index = keys.NewIndex(vector.Pick(t.rows.Columns, t.Keys))
	t.index.Reserve(n)
	probe := keys.Probe{Hasher: keys.Hasher{Constant: t.site.ConstantHash}}
	windows := make([]*vector.Vector, len(columns))
	for low := 0; low < n; low += t.site.BatchRows {
		high := min(low+t.site.BatchRows, n)
		copy(numbers[low:], t.index.Add(&probe, vector.Windows(windows, columns, low, high), high-low))
	}
	return numbers, t.index.Len(), t.site.Memory.Charge(t.index.Size())
}

func (t *table) chain() error {
	numbers, count, err := t.numberKeys(t.rows.Gather(nil, t.Keys))
	if err != nil {
		return err
	}
	if err := t.site.Memory.Charge(4 * (count + len(numbers))); err != nil {
		return err
	}
	if t.Range.Kind != 0 {
		if err := t.site.Memory.Charge(4*count + 8*len(numbers)); err != nil {
			return err
		}
		t.intervals = newIntervals(t.Range, t.rows, numbers, count)
	}
	t.heads = memory.Large[int32](count)
	var repeats int32
	for i := range numbers {
		row := len(numbers) - 1 - i
		if t.LastFirst {
			row = i
		}
		head := &t.heads[numbers[row]]
		repeats |= *head
		numbers[row], *head = *head, int32(row)+1
	}
	if repeats != 0 {
		t.next = numbers
	}
	return nil
}

// after returns the next row with the same key, or -1.
func (t *table) after(row int32) int32 {
	if t.next == nil {
		return -1
	}
	return t.next[row] - 1
}

// matched returns a bit for each row: whether any worker found its key.
func (t *table) matched() bitmap {
	marks := newBitmap(t.rows.Rows)
	for _, p := range t.probers {
		for i, word := range p.found {
			marks[i] |= word
		}
	}
	if t.next == nil || t.intervals != nil {
		return marks
	}
	for _, head := range t.heads {
		if head > 0 && marks.has(head-1) {
			for row := t.after(head - 1); row >= 0; row = t.after(row) {
				marks.set(row)
			}
		}
	}
	return marks
}

func (t *table) Close() {
	if t.heads == nil {
		return
	}
	marks := t.matched()
	t.site.Tally.Matched = int64(marks.count())
	t.site.Tally.Unused = int64(t.rows.Rows) - t.site.Tally.Matched
}
