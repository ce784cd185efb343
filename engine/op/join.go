package op

import (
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
func (j *Join) Open(site *flow.Site) (flow.Instance, error) {
	own := vector.Having(site.Node.Outputs[0].Columns, vector.IDs(site.Node.Inputs[0].Columns))
	wanted := anyMatch
	if j.Pairing == EveryMatch {
		wanted = allMatches
	}
	return newMatching(site, []question{{j.Match, wanted}}, func(lane *flow.Lane, probers []*prober) matcher {
		return &joiner{Join: j, lane: lane, prober: probers[0], out: lane.NewTable(own)}
	}), nil
}

type joiner struct {
	*Join
	lane        *flow.Lane
	prober      *prober
	out         *vector.Table
	left, right []int32
}

func (*joiner) defineKeys(*vector.Batch, int) {}

func (j *joiner) Push(_ int, b *vector.Batch) error {
	if j.Pairing == EveryMatch && j.prober.recall != nil {
		return j.multiplyRecalled(b)
	}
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

// multiplyRecalled is multiply for a spilled table, whose matches come a batch at a time in the order of b's rows.
func (j *joiner) multiplyRecalled(b *vector.Batch) error {
	p, tally := j.prober, &j.lane.Tally
	var next int32 // the first row that has met no fate
	skipTo := func(row int32) {
		for ; next < row; next++ {
			if !j.KeepUnmatched {
				tally.Filtered++
				continue
			}
			j.left, j.right = append(j.left, next), append(j.right, -1)
			tally.Passed++
		}
	}
	flush := func() error {
		defer func() { j.left, j.right = j.left[:0], j.right[:0] }()
		p.use(j.right)
		return j.lane.InBatches(len(j.left), func(low, high int) error {
			out := j.out.Take(b, j.left[low:high])
			p.take(out, j.right[low:high])
			return j.lane.Emit(0, out)
		})
	}
	err := p.recall.each(func(answers *vector.Batch, matches, rows []int32) error {
		p.rows.Take(answers, matches)
		for i, row := range rows {
			skipTo(row)
			tally.Passed += vector.Bit(row == next)
			tally.Copies += vector.Bit(row != next)
			j.left, j.right, next = append(j.left, row), append(j.right, int32(i)), row+1
		}
		return flush()
	})
	if err != nil {
		return err
	}
	skipTo(int32(b.Rows))
	return flush()
}
