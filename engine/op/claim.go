package op

import (
	"cmp"
	"fmt"
	"sort"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Claim checks that rows come in an order, and fails the job at the first that does not.
// It hands a unit's last group on to the next unit, so that groups are whole without a sort.
type Claim struct {
	Ordering                // a Group above the number of keys keeps no group whole
	Claimed  []schema.Field // the leading keys, which are checked; the rows are sorted by the others within each group
	Origin   vector.ID
}

// Open implements flow.Operator.
func (c *Claim) Open(*flow.Site) (flow.Instance, error) { return &claim{Claim: c}, nil }

type claim struct {
	flow.State
	*Claim
	tail flow.Relay[claimTail]
}

// claimTail is the rows so far that are not yet emitted.
type claimTail struct {
	rows     *vector.Table
	overflow *stableSort // all but the last few, if they are too many
}

func (*claim) Gathers() {}

func (c *claim) Consumer(lane *flow.Lane) flow.Consumer {
	columns := lane.Node.Inputs[0].Columns
	return &claimChecker{
		claim: c, lane: lane, gauge: lane.NewGauge(), claimed: c.Keys[:len(c.Claimed)],
		rows: lane.NewTable(columns), spare: lane.NewTable(columns), window: lane.NewWindow(columns), out: lane.NewTable(lane.Node.Outputs[0].Columns),
	}
}

type claimChecker struct {
	*claim
	lane             *flow.Lane
	gauge            memory.Gauge
	claimed          []keys.Order
	rows, spare, out *vector.Table
	window           *vector.Window
	sorter           keys.Sorter
}

func (c *claimChecker) Push(_ int, b *vector.Batch) error {
	c.rows.Append(b)
	if err := c.gauge.Set(c.rows.Size() + c.spare.Size() + c.sorter.Size()); err != nil || spill.Weigh(c.rows) <= c.lane.Share() {
		return err
	}
	return c.advance(false)
}

func (c *claimChecker) EndUnit() error { return c.advance(true) }

// advance waits for the unit's turn, and emits the groups that have ended.
func (c *claimChecker) advance(unitEnds bool) error {
	rows := &c.rows.Batch
	defer c.rows.Clear()
	var disorder error
	for row := 1; row < rows.Rows && disorder == nil; row++ {
		disorder = c.check(rows, row-1, rows, row)
	}
	baton, err := c.tail.Take(c.lane)
	if err != nil {
		return err
	}
	if baton.rows == nil {
		baton.rows = c.lane.NewTable(c.rows.Columns)
	}
	tail, overflow := baton.rows, baton.overflow
	if tail.Rows > 0 && rows.Rows > 0 {
		disorder = cmp.Or(c.check(&tail.Batch, tail.Rows-1, rows, 0), disorder)
	}
	if disorder != nil {
		return disorder
	}
	cut := c.lastGroup(tail, unitEnds)
	if cut >= 0 {
		c.spare.Append(c.window.Of(rows, cut, rows.Rows))
		*baton, c.spare = claimTail{rows: c.spare}, tail
	} else if err := c.lengthen(baton); err != nil {
		return err
	}
	if unitEnds {
		c.tail.Pass(c.lane)
	}
	if cut < 0 {
		return nil
	}
	defer tail.Clear()
	if tail.Append(c.window.Of(rows, 0, cut)); overflow == nil {
		return c.emit(&tail.Batch)
	}
	if err := overflow.add(&tail.Batch); err != nil {
		return err
	}
	return overflow.drain(func(b *vector.Batch) error { return c.lane.Pass(0, b) })
}

// lengthen adds the unit's rows to the tail, whose group they go on.
func (c *claimChecker) lengthen(tail *claimTail) error {
	if tail.rows.Append(&c.rows.Batch); c.rows.Rows == 0 || spill.Weigh(tail.rows) <= c.lane.Share() {
		return nil
	}
	if tail.overflow == nil {
		tail.overflow = newStableSort(c.lane.Site, c.rows.Columns, c.Keys)
	}
	if err := tail.overflow.add(c.window.Of(&tail.rows.Batch, 0, tail.rows.Rows-1)); err != nil {
		return err
	}
	tail.rows.Clear()
	tail.rows.Append(c.window.Of(&c.rows.Batch, c.rows.Rows-1, c.rows.Rows))
	return nil
}

// lastGroup returns where the unit's rows that must wait for the next unit start, or -1 if the tail must too.
func (c *claimChecker) lastGroup(tail *vector.Table, unitEnds bool) int {
	rows := &c.rows.Batch
	switch last := rows.Rows - 1; {
	case unitEnds && c.lane.InputEnds():
		return rows.Rows
	case last < 0:
		return -1
	case c.Group > len(c.claimed):
		return last
	case tail.Rows > 0 && keys.CompareAcross(c.Keys[:c.Group], &tail.Batch, tail.Rows-1, rows, last) == 0:
		return -1
	default:
		return sort.Search(last, func(row int) bool { return keys.CompareRows(c.Keys[:c.Group], rows, row, last) == 0 })
	}
}

func (c *claimChecker) emit(rows *vector.Batch) error {
	if len(c.Keys) == len(c.claimed) {
		return c.lane.InBatches(rows.Rows, func(low, high int) error { return c.lane.Pass(0, c.window.Of(rows, low, high)) })
	}
	order := c.sorter.Sort(rows, c.Keys)
	return c.lane.InBatches(len(order), func(low, high int) error { return c.lane.Pass(0, c.out.Take(rows, order[low:high])) })
}

// check fails if row j of b belongs before row i of a, which it follows.
func (c *claimChecker) check(a *vector.Batch, i int, b *vector.Batch, j int) error {
	if keys.CompareAcross(c.claimed, a, i, b, j) <= 0 {
		return nil
	}
	columns := keys.Columns(c.claimed)
	r := &flow.Rejection{Reason: "out_of_order", Detail: fmt.Sprintf("the rows are not in the order that the job claims: %s comes after %s",
		appendKey(nil, c.Claimed, columns, b, j), appendKey(nil, c.Claimed, columns, a, i))}
	r.File, r.Line = c.lane.LocateRow(b.Vectors[c.Origin], j)
	return r
}

// appendKey appends a row's key as messages show it.
func appendKey(dst []byte, fields []schema.Field, columns []vector.ID, b *vector.Batch, row int) []byte {
	for i, field := range fields {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = text.AppendValue(append(append(dst, field.Name...), " = "...), field.Type, b.Vectors[columns[i]].Peek(row))
	}
	return dst
}
