package op

import (
	"sync"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
)

// Pairing is how many rows a Join gives for a row with matches.
type Pairing uint8

// The pairings.
const (
	EveryMatch Pairing = iota
	FirstMatch
	NoMatch
)

// Join matches its input against the Table that it uses, and keeps the input's order.
type Join struct {
	Match
	Pairing       Pairing
	KeepUnmatched bool
}

// Open implements flow.Operator.
func (j *Join) Open(*flow.Site) (flow.Instance, error) { return &join{Join: j}, nil }

type join struct {
	flow.State
	*Join
}

func (j *join) Consumer(lane *flow.Lane) flow.Consumer {
	own := vector.Having(lane.Node.Outputs[0].Columns, vector.IDs(lane.Node.Inputs[0].Columns))
	return &joiner{Join: j.Join, lane: lane, prober: newProber(lane, 0, j.Match), out: lane.NewTable(own)}
}

type joiner struct {
	*Join
	lane        *flow.Lane
	prober      *prober
	out         *vector.Table
	left, right []int32
}

func (j *joiner) Push(_ int, b *vector.Batch) error {
	firsts, tally := j.prober.find(b, false), &j.lane.Tally
	j.prober.use(firsts)
	keeps := [2]int64{vector.Bit(j.Pairing != NoMatch), vector.Bit(j.KeepUnmatched)}
	j.left, j.right = vector.Resize(j.left, b.Rows), vector.Resize(j.right, b.Rows)
	var kept, dropped int64
	for i, first := range firsts {
		j.left[kept], j.right[kept] = int32(i), first
		keep := keeps[uint32(first)>>31]
		kept, dropped = kept+keep, dropped+1-keep
	}
	tally.Passed += kept
	tally.Filtered += dropped
	left, right := j.left[:kept], j.right[:kept]
	if j.Pairing == EveryMatch && j.prober.mayRepeat() {
		return j.multiply(b, left)
	}
	out := j.out.Filter(b, left)
	j.prober.take(out, right)
	return j.lane.Emit(0, out)
}

// multiply emits each row once for every table row of its key, a batch at a time.
func (j *joiner) multiply(b *vector.Batch, rows []int32) error {
	left, right := make([]int32, 0, j.lane.BatchRows), make([]int32, 0, j.lane.BatchRows)
	flush := func() error {
		out := j.out.Take(b, left)
		j.prober.take(out, right)
		left, right = left[:0], right[:0]
		return j.lane.Emit(0, out)
	}
	for _, row := range rows {
		matches := j.prober.all(row)
		j.prober.use(matches)
		j.lane.Tally.Copies += int64(len(matches) - 1)
		for _, match := range matches {
			if left, right = append(left, row), append(right, match); len(left) == cap(left) {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	return flush()
}

// Unmatched produces the rows of the Table that it uses which no row matched, under the table's own IDs.
type Unmatched struct{}

// Open implements flow.Operator.
func (*Unmatched) Open(*flow.Site) (flow.Instance, error) { return &unmatched{}, nil }

type unmatched struct {
	flow.State
	once    sync.Once
	matched bitmap
}

func (u *unmatched) Produce(lane *flow.Lane) error {
	t := lane.Used(0).(*table)
	u.once.Do(func() { u.matched = t.matched() })
	out, size := lane.NewTable(lane.Node.Outputs[0].Columns), lane.BatchRows
	var rows []int32
	return lane.EachUnit((t.rows.Rows+size-1)/size, func(index int) error {
		rows = rows[:0]
		for row := int32(index * size); int(row) < min((index+1)*size, t.rows.Rows); row++ {
			if !u.matched.has(row) {
				rows = append(rows, row)
			}
		}
		lane.Tally.Read += int64(len(rows))
		return lane.RunUnit(index, index%lane.Partitions, func() error { return lane.Pass(0, out.Take(&t.rows.Batch, rows)) })
	})
}
