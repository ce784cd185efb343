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
	routed            []vector.ID   // for a Range: the row's columns that are sorted as the table's leading ones are
	answers           *spill.Sorter // for each position, the best first
}

func newInquiry(site *flow.Site, q question, t *spilledTable, index int) *inquiry {
	x := &inquiry{question: q, site: site, table: t, index: index, position: site.Spare(positionSpare), several: site.Spare(flagSpare)}
	if t.Range.Kind != 0 {
		// One column cannot hold two of a bound's values.
		if ids := append(slices.Clip(q.Keys), q.Range[0]); len(vector.Having(q.columns(t), ids)) == len(ids) {
			x.routed = ids
		}
	}
	x.asked = newHashSort(site, q.columns(t), q.Keys, keys.Hasher{Constant: site.ConstantHash}, keys.Ascending(x.routed...), x.position)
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

// askersOf returns a range that holds every row that a slice may have the answer for.
func (x *inquiry) askersOf(slice *vector.Table) spill.Range {
	t, rows, leading := x.table, &slice.Batch, x.table.leading()
	first, last := spill.Bound{Batch: rows, Keys: 1 + len(x.routed)}, spill.Bound{Batch: rows, Row: rows.Rows - 1, Keys: 1 + len(x.routed)}
	if x.routed == nil {
		return spill.Through(first, last)
	}
	lastColumns := leading
	switch t.Range.Kind {
	case RowBounds: // any that starts before the slice's end may reach into it
		first.Keys--
	case AsOf:
		if next, found := t.sorter.Beyond(last); found {
			last = next
		} else {
			last.Keys--
		}
	default:
		high, sameKey := rows.Vectors[t.Range.High], keys.Ascending(t.Keys...)
		for row := last.Row - 1; row >= 0 && keys.CompareRows(sameKey, rows, row, last.Row) == 0; row-- {
			if (keys.Order{NullsLast: true}).Compare(high, row, high, last.Row) > 0 {
				last.Row = row
			}
		}
		if lastColumns = append(slices.Clip(t.Keys), t.Range.High); high.IsNull(last.Row) {
			last.Keys--
		}
	}
	return spill.Through(x.asAsked(first, leading), x.asAsked(last, lastColumns))
}

// asAsked returns a bound on some of the table's columns as one on those of the rows.
func (x *inquiry) asAsked(bound spill.Bound, columns []vector.ID) spill.Bound {
	renamed := x.site.NewBatch(nil).Borrow(bound.Batch, []vector.Column{x.site.Spare(placeSpare)})
	for i, id := range columns {
		renamed.Vectors[x.routed[i]] = bound.Batch.Vectors[id]
	}
	bound.Batch = renamed
	return bound
}
