package op

import (
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/vector"
)

// recall is one worker's reading of an inquiry's answers.
type recall struct {
	*inquiry
	reader        *spill.Reader
	first, count  int // the positions of the present batch
	byRow, byLow  keys.Groups
	latest        bool // the present answer is as late as its row's first
	matches, rows []int32
}

func (x *inquiry) newRecall() *recall {
	return &recall{
		inquiry: x, reader: x.answers.NewReader(),
		byRow: keys.Groups{Columns: []vector.ID{x.position.ID}}, byLow: keys.Groups{Columns: []vector.ID{x.table.Range.Low}},
	}
}

// each calls f with the present batch's matches, in order: some rows of answers, and the batch's row for each.
func (r *recall) each(f func(answers *vector.Batch, matches, rows []int32) error) error {
	r.byRow.Restart()
	return r.reader.Sorted(r.answers.Between(int64(r.first), int64(r.first+r.count)), func(answers *vector.Batch) error {
		if r.table.Range.Kind == AsOf {
			r.selectLatest(answers)
		} else {
			r.matches = vector.Sequence(r.matches, 0, answers.Rows)
		}
		positions := answers.Vectors[r.position.ID].Words
		r.rows = vector.Resize(r.rows, len(r.matches))
		for i, match := range r.matches {
			r.rows[i] = int32(positions[match] - int64(r.first))
		}
		return f(answers, r.matches, r.rows)
	})
}

func (r *recall) selectLatest(answers *vector.Batch) {
	r.matches = r.matches[:0]
	earlier := r.byLow.Starts(answers)
	for i, start := range r.byRow.Starts(answers) {
		if r.latest = start == 1 || r.latest && earlier[i] == 0; r.latest {
			r.matches = append(r.matches, int32(i))
		}
	}
}

// use notes that the table's rows in some answers were matched; -1 is none.
func (r *recall) use(answers *vector.Batch, rows []int32) {
	numbers := answers.Vectors[r.table.number].Words
	for _, row := range rows {
		if row >= 0 {
			r.table.matched.setShared(numbers[row])
		}
	}
}

// recollect readies p for the batch at some positions. Unless all matches are wanted, it fetches what find will say.
func (p *prober) recollect(first, count int) error {
	r := p.recall
	if r.first, r.count = first, count; r.wanted == allMatches {
		return nil
	}
	p.rows.Clear()
	p.firsts, p.several = vector.Resize(p.firsts, count), vector.Zeroed(p.several, count)
	for i := range p.firsts {
		p.firsts[i] = -1
	}
	return r.each(func(answers *vector.Batch, matches, rows []int32) error {
		flags, best := answers.Vectors[r.several.ID].Words, p.matches[:0]
		for i, row := range rows {
			if p.several[row] = p.firsts[row] >= 0 || flags[matches[i]] == 1; p.firsts[row] < 0 {
				p.firsts[row], best = int32(p.rows.Rows+len(best)), append(best, matches[i])
			}
		}
		p.matches = best
		p.rows.AppendRows(answers, best)
		return nil
	})
}
