package oracle

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/charmap"

	"github.com/partita-etl/partita/apply/verify"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/schema"
)

// checkers is a stage.Watcher that fails a run whose rows are not partitioned or ordered as the score says.
type checkers struct {
	*verify.Taps
	funnels []string // addresses
	inputs  []arrival
}

type arrival struct {
	*link.Input
	rows physical.Stream
}

// Input holds the planner to its word where the optimizer is off: otherwise the score says what was replaced.
func (c *checkers) Input(b *physical.Builder, in *link.Input, rows physical.Stream) {
	if !b.Optimize {
		check(b, rows, &checker{name: in.From.Address + " into " + in.Stage, Shape: in.Shape})
		c.inputs = append(c.inputs, arrival{in, rows})
	}
}

// Link checks the order of the whole link and, wherever an exchange really ran, that it still holds.
func (c *checkers) Link(b *physical.Builder, l *link.Link, rows physical.Stream) {
	c.Taps.Link(b, l, rows)
	if l.Sequenced && l.Sort != nil {
		check(b, b.InOrder(rows, link.Shape{Columns: l.Columns}, "check"), &checker{name: l.Address, Shape: link.Shape{Columns: l.Columns, Sort: l.Sort}, whole: true})
	}
	// A funnel moves no row, so what it claims must be true of each input. Its own rows are collected, to keep their order.
	for _, in := range c.inputs {
		if in.Stage == l.Address && slices.Contains(c.funnels, l.Address) {
			claim := link.Shape{Columns: in.Columns, Partitioning: link.Partitioning{Method: l.Partitioning.Method}}
			for _, key := range l.Partitioning.Keys {
				own, _ := in.Columns.Find(key.Name)
				claim.Partitioning.Keys = append(claim.Partitioning.Keys, own)
			}
			check(b, in.rows, &checker{name: in.From.Address + " through " + l.Address, Shape: claim})
		}
	}
	if rows.HasWhole(l.Partitioning.Keys) {
		check(b, rows, &checker{name: l.Address, Shape: link.Shape{Columns: l.Columns, Partitioning: l.Partitioning}})
	}
}

// check looks at as much of a claim as the link's columns show.
func check(b *physical.Builder, rows physical.Stream, c *checker) {
	if end := slices.IndexFunc(c.Sort, func(key link.Key) bool { return !slices.Contains(c.Columns.IDs(), key.Column) }); end >= 0 {
		c.Sort = c.Sort[:end]
	}
	if !keys.Subset(c.Partitioning.Keys.IDs(), c.Columns.IDs()) {
		c.Partitioning = link.Partitioning{}
	}
	var needs []tabular.Field
	for _, id := range append(c.Partitioning.Keys.IDs(), keys.Columns(c.Sort.Keys())...) {
		needs = append(needs, tabular.Field{ID: id})
	}
	if len(needs) > 0 || c.Partitioning.Method == lang.Single {
		b.Write(rows, c, needs, "check")
	}
}

// checker keeps the keys of all rows, and compares them without the engine's help.
type checker struct {
	flow.State
	link.Shape
	name  string
	whole bool // the sort holds across partitions

	site *flow.Site
	mu   sync.Mutex
	rows []seen
}

type seen struct {
	flow.Unit
	partitioned, sorted []schema.Value
}

func (c *checker) Open(site *flow.Site) (flow.Instance, error) {
	c.site = site
	return c, nil
}

type collector struct {
	*checker
	lane *flow.Lane
}

func (c *checker) Consumer(lane *flow.Lane) flow.Consumer { return collector{c, lane} }

func (c collector) Push(_ int, b *vector.Batch) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for row := range b.Rows {
		s := seen{Unit: c.lane.Unit()}
		for _, key := range c.Partitioning.Keys {
			s.partitioned = append(s.partitioned, b.Vectors[key.ID].Value(row))
		}
		for _, key := range c.Sort {
			s.sorted = append(s.sorted, b.Vectors[key.Column].Value(row))
		}
		c.rows = append(c.rows, s)
	}
	c.lane.Tally.Passed += int64(b.Rows)
	return nil
}

func (c *checker) Finish() error {
	slices.SortStableFunc(c.rows, func(a, b seen) int { return cmp.Compare(a.Serial, b.Serial) })
	if !c.isSorted() {
		return fmt.Errorf("%w: %s is not sorted by %s", flow.ErrBug, c.name, c.Sort)
	}
	if !c.isPartitioned() {
		return fmt.Errorf("%w: %s is not partitioned by %s", flow.ErrBug, c.name, c.Partitioning)
	}
	return nil
}

func (c *checker) isSorted() bool {
	latest := map[int]seen{}
	for _, row := range c.rows {
		if c.whole {
			row.Partition = 0
		}
		if before, follows := latest[row.Partition]; follows && compareRows(c.Sort, before.sorted, row.sorted) > 0 {
			return false
		}
		latest[row.Partition] = row
	}
	return true
}

func (c *checker) isPartitioned() bool {
	method, order := c.Partitioning.Method, link.Ascending(c.Partitioning.Keys)
	if !method.Keyed() && method != lang.Single {
		return true
	}
	slices.SortFunc(c.rows, func(a, b seen) int { return compareRows(order, a.partitioned, b.partitioned) })
	for i, row := range c.rows {
		before := c.rows[max(i-1, 0)]
		switch {
		case row.Partition != before.Partition && compareRows(order, before.partitioned, row.partitioned) == 0:
			return false
		case method == lang.Range && row.Partition < before.Partition:
			return false
		case method == lang.Modulus && int64(row.Partition) != new(big.Int).Mod(row.partitioned[0].Int.Big(), big.NewInt(int64(c.site.Partitions))).Int64():
			return false
		}
	}
	return true
}

func compareRows(order link.Order, a, b []schema.Value) int {
	for i, key := range order {
		if c := compareValues(key, a[i], b[i]); c != 0 {
			return c
		}
	}
	return 0
}

func compareValues(key link.Key, a, b schema.Value) int {
	if a.Null || b.Null {
		rank := map[bool]int{key.NullsLast: 1}
		return rank[a.Null] - rank[b.Null]
	}
	if key.Descending {
		a, b = b, a
	}
	return cmp.Or(a.Int.Big().Cmp(b.Int.Big()), cmp.Compare(a.Float, b.Float), slices.Compare(collated(key.Collation, a.Text), collated(key.Collation, b.Text)))
}

func collated(by keys.Collation, text string) (codes []rune) {
	if by == keys.Caseless {
		text = strings.ToLower(text)
	}
	if by != keys.EBCDIC {
		for _, b := range []byte(text) {
			codes = append(codes, rune(b))
		}
		return codes
	}
	for _, r := range text {
		if code, has := charmap.CodePage037.EncodeRune(r); has {
			codes = append(codes, rune(code))
		} else {
			codes = append(codes, 256+r)
		}
	}
	return codes
}
