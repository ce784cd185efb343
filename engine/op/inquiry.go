package op

import (
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// question is what an operator wants of a table for each row.
type question struct {
	Match
	wanted wanted
}

type wanted uint8

const (
	anyMatch  wanted = iota // and whether there are several
	bestMatch               // likewise
	allMatches
)

// fetched returns the columns of a table's rows that answer the question.
func (q question) fetched(t *spilledTable) []vector.Column {
	ids := []vector.ID{t.number}
	for _, r := range q.Take {
		ids = append(ids, r.From)
	}
	if t.Range.Kind == AsOf {
		ids = append(ids, t.Range.Low)
	}
	return vector.Having(t.sorter.Columns(), ids)
}

// columns returns those of a row that matching reads. They are stored as the table's are.
func (q question) columns(t *spilledTable) (columns []vector.Column) {
	add := func(id vector.ID, like schema.Type) {
		if id != 0 && vector.IndexOf(columns, id) < 0 {
			columns = append(columns, vector.Column{ID: id, Type: like})
		}
	}
	for i, key := range vector.Pick(t.columns, t.Keys) {
		add(q.Keys[i], key.Type)
	}
	for _, id := range q.Range {
		add(id, t.columns[vector.IndexOf(t.columns, t.Range.Low)].Type)
	}
	add(q.Only, schema.Of(schema.Bool))
	return columns
}

// inquiry matches a phase's rows against a spilled table. Their keys are sorted by hash, as the table is, so
// each slice of the table meets only those that it might match. The answers are sorted back into the rows' order.
type inquiry struct {
	question
	site              *flow.Site
	table             *spilledTable
	index             int // of the table, among those that the node uses
	position, several vector.Column
	asked             *hashSort
	answers           *spill.Sorter // for each position, the best first
}

func newInquiry(site *flow.Site, q question, t *spilledTable, index int) *inquiry {
	x := &inquiry{question: q, site: site, table: t, index: index, position: site.Spare(positionSpare), several: site.Spare(flagSpare)}
	x.asked = newHashSort(site, q.columns(t), q.Keys, keys.Hasher{Constant: site.ConstantHash}, nil, x.position)
	order := keys.Ascending(x.position.ID)
	if t.Range.Kind == AsOf { // each slice gives its own latest rows
		order = append(order, keys.Order{Column: t.Range.Low, Descending: true, NullsLast: true})
	}
	x.answers = spill.NewSorter(site, append(q.fetched(t), x.position, x.several), append(order, t.preference()))
	return x
}

func (x *inquiry) answer() error {
	err := x.asked.Finish(x.site.Workers)
	if err == nil && x.asked.Rows() > 0 {
		err = x.table.eachSlice(func() func(*vector.Table) error { return x.newAnswerer().answer })
	}
	if x.asked.Close(); err != nil {
		return err
	}
	return x.answers.Finish(x.site.Workers)
}

// answerer is one worker's part in an inquiry.
type answerer struct {
	*inquiry
	reader        *spill.Reader
	feeder        *spill.Feeder
	groups        keys.Groups
	started       uint8 // 1 if the last row was its key's first
	kept          []int32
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
	if a.wanted != allMatches && a.table.Range.Kind == 0 {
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
	p, places := t.newProber(a.Match), slice.Vectors[a.site.Spare(placeSpare).ID].Words
	return a.reader.Unsorted(a.asked.Between(places[0], places[slice.Rows-1]+1), func(b *vector.Batch) error { return a.match(p, b) })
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
