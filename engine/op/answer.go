package op

import (
	"slices"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/vector"
)

// answerer is one worker's part in an inquiry.
type answerer struct {
	*inquiry
	reader        *spill.Reader
	feeder        *spill.Feeder
	groups        keys.Groups
	started       uint8 // 1 if the last row was its key's first
	kept          []int32
	radix         keys.Sorter
	short         *vector.Table
	out           *vector.Table
	rows, matches []int32
	flags         []int64
}

func (x *inquiry) newAnswerer() *answerer {
	a := &answerer{
		inquiry: x, reader: x.asked.NewReader(), feeder: x.answers.NewFeeder(), groups: keys.Groups{Columns: x.table.Keys},
		short: x.site.NewTable(x.table.sorter.Columns()), out: x.site.NewTable(x.fetched(x.table)),
	}
	a.out.Vectors[x.position.ID], a.out.Vectors[x.several.ID] = new(vector.Vector), new(vector.Vector)
	return a
}

func (a *answerer) answer(slice *vector.Table) error {
	askers := a.askersOf(slice)
	if a.table.Range.Kind != 0 {
		a.short.Take(&slice.Batch, a.radix.Sort(&slice.Batch, []keys.Order{a.table.preference()}))
		slice = a.short
	} else if a.wanted != allMatches {
		if slice = a.shorten(slice); slice.Rows == 0 {
			return nil
		}
	}
	account, spec := a.site.Memory.Part(), *a.table.Table
	defer account.Close()
	spec.LastFirst = false // the slice is in the order of preference
	t := &table{Table: &spec, site: a.site, rows: slice, charge: account.Charge}
	if err := t.chain(); err != nil {
		return err
	}
	p := t.newProber(a.Match)
	return a.reader.Unsorted(askers, func(b *vector.Batch) error { return a.match(p, b) })
}

// shorten keeps the first two rows of each key, which tell all that is asked.
func (a *answerer) shorten(slice *vector.Table) *vector.Table {
	starts := a.groups.Starts(&slice.Batch)
	if slices.Contains(starts, 0) {
		a.table.repeats.Store(true)
	}
	a.kept = a.kept[:0]
	for row, start := range starts {
		if start|a.started == 1 {
			a.kept = append(a.kept, int32(row))
		}
		a.started = start
	}
	if len(a.kept) == slice.Rows {
		return slice
	}
	a.short.Take(&slice.Batch, a.kept)
	return a.short
}

func (a *answerer) match(p *prober, b *vector.Batch) error {
	every := a.wanted == allMatches && p.mayRepeat()
	for row, first := range p.find(b, a.wanted == bestMatch) {
		switch {
		case first < 0:
		case !every:
			a.rows, a.matches, a.flags = append(a.rows, int32(row)), append(a.matches, first), append(a.flags, vector.Bit(p.hasSeveral(row)))
		default:
			for _, match := range p.all(int32(row)) {
				if a.rows, a.matches, a.flags = append(a.rows, int32(row)), append(a.matches, match), append(a.flags, 0); len(a.rows) < a.site.BatchRows {
					continue
				}
				if err := a.flush(p, b); err != nil {
					return err
				}
			}
		}
	}
	return a.flush(p, b)
}

func (a *answerer) flush(p *prober, b *vector.Batch) error {
	out := a.out.Take(&p.rows.Batch, a.matches)
	out.Vectors[a.position.ID].Take(b.Vectors[a.position.ID], a.rows)
	out.Vectors[a.several.ID].Words = a.flags
	a.rows, a.matches, a.flags = a.rows[:0], a.matches[:0], a.flags[:0]
	return a.feeder.Add(out)
}
