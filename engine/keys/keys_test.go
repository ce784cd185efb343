package keys

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

var generators = []struct {
	t     schema.Type
	value func(*rand.Rand) schema.Value
}{
	{schema.Of(schema.Int64), func(r *rand.Rand) schema.Value { return schema.IntValue(r.Int64N(5) - 2) }},
	{schema.Of(schema.Int64), func(r *rand.Rand) schema.Value {
		return schema.IntValue([]int64{math.MinInt64, math.MaxInt64, int64(r.Uint64()), r.Int64N(1000)}[r.IntN(4)])
	}},
	{schema.DecimalOf(38, 0), func(r *rand.Rand) schema.Value {
		return schema.Value{Int: schema.Int128{Hi: r.Int64N(4) - 2, Lo: r.Uint64N(4) << 62}}
	}},
	{schema.Of(schema.Float64), func(r *rand.Rand) schema.Value {
		return schema.Value{Float: schema.PlainZero(float64(r.IntN(9)-4) * math.Pow10(100*r.IntN(3)))}
	}},
	{schema.Of(schema.String), func(r *rand.Rand) schema.Value {
		return schema.Value{Text: strings.Repeat("prefix", r.IntN(4)) + strings.Repeat([]string{"\x00", "a", "\xff"}[r.IntN(3)], r.IntN(10))}
	}},
}

// randomRows returns a table, and its rows as plain values.
func randomRows(r *rand.Rand) (*vector.Table, [][]schema.Value) {
	rows := make([][]schema.Value, 1+r.IntN(1<<r.IntN(12)))
	table := vector.NewTable(5, nil)
	table.Rows = len(rows)
	for id := range vector.ID(1 + r.IntN(3)) {
		g, nullable := generators[r.IntN(len(generators))], r.IntN(2) == 0
		v := vector.New(g.t)
		v.Reset(len(rows))
		for i := range rows {
			value := g.value(r)
			value.Null = nullable && r.IntN(4) == 0 // its word stays arbitrary
			if v.Set(i, value); value.Null {
				value = schema.Value{Null: true}
			}
			rows[i] = append(rows[i], value)
		}
		table.Columns, table.Vectors[id] = append(table.Columns, vector.Column{ID: id, Type: g.t}), v
	}
	return table, rows
}

func compareValues(key Order, a, b schema.Value) int {
	c := cmp.Or(a.Int.Big().Cmp(b.Int.Big()), cmp.Compare(a.Float, b.Float), strings.Compare(a.Text, b.Text))
	switch {
	case a.Null != b.Null && a.Null == key.NullsLast:
		return 1
	case a.Null != b.Null:
		return -1
	case key.Descending:
		return -c
	}
	return c
}

func TestSortIsAStableSort(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var sorter Sorter
	for round := range 400 {
		table, rows := randomRows(r)
		var order []Order
		for _, c := range table.Columns {
			order = append(order, Order{Column: c.ID, Descending: r.IntN(2) == 0, NullsLast: r.IntN(2) == 0})
		}
		want := vector.Sequence(nil, 0, len(rows))
		slices.SortStableFunc(want, func(a, b int32) (c int) {
			for i := 0; c == 0 && i < len(order); i++ {
				c = compareValues(order[i], rows[a][i], rows[b][i])
			}
			return c
		})
		if got := sorter.Sort(&table.Batch, order); !slices.Equal(got, want) {
			t.Fatalf("round %d: %d rows of %v are out of the order %v", round, len(rows), table.Columns, order)
		}
	}
}

func TestIndexNumbersEachKeyOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for round := range 300 {
		table, rows := randomRows(r)
		index, probe := NewIndex(table.Columns), &Probe{Hasher: Hasher{Constant: len(rows) < 300 && round%2 == 0}}
		columns, half := table.Gather(nil, vector.IDs(table.Columns)), len(rows)/2
		want, seen := map[string]int32{}, map[int32]bool{}
		for low := 0; low < half; low += 7 {
			high := min(low+7, half)
			for i, number := range index.Add(probe, vector.Windows(make([]*vector.Vector, len(columns)), columns, low, high), high-low) {
				key := fmt.Sprintf("%#v", rows[low+i])
				if earlier, known := want[key]; known != seen[number] || known && earlier != number {
					t.Fatalf("round %d: %s got the number %d", round, key, number)
				}
				want[key], seen[number] = number, true
			}
		}
		for i, got := range index.Find(probe, columns, len(rows)) {
			if number, known := want[fmt.Sprintf("%#v", rows[i])]; known && got != number || !known && got != -1 {
				t.Fatalf("round %d: row %d was found as %d", round, i, got)
			}
		}
	}
}

func TestGoroutinesAgreeOnOneRowForEachKey(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for round := range 200 {
		table, rows := randomRows(r)
		hasher, columns := Hasher{Constant: len(rows) < 300 && round%2 == 0}, table.Gather(nil, vector.IDs(table.Columns))
		index, numbers := IndexOver(columns, len(rows)), make([]int32, len(rows))
		var entering sync.WaitGroup
		for low := 0; low < len(rows); low += 37 {
			entering.Go(func() { index.Enter(&Probe{Hasher: hasher}, low, numbers[low:min(low+37, len(rows))]) })
		}
		entering.Wait()
		for i, found := range index.Find(&Probe{Hasher: hasher}, columns, len(rows)) {
			if found != numbers[i] || fmt.Sprintf("%#v", rows[i]) != fmt.Sprintf("%#v", rows[found]) {
				t.Fatalf("round %d: row %d was numbered %d, and found as %d", round, i, numbers[i], found)
			}
		}
	}
}
