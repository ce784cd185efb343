package vector

import (
	"slices"

	"github.com/partita-etl/partita/schema"
)

// ID names a column throughout a job. A column keeps its ID through renames
// and loses it when rewritten, so no operator needs to know positions. Zero is no column.
type ID int32

// Column is a column as the engine knows it.
type Column struct {
	ID   ID
	Type schema.Type
}

// Batch is some rows. Its vectors belong to the operator that made them and
// last only until the call that received the batch returns. A receiver may add
// columns of its own, but changes none.
type Batch struct {
	Rows    int
	Vectors []*Vector // by ID
}

// NewBatch returns an empty batch for a job with IDs below ids, with vectors of its own for columns.
func NewBatch(ids int, columns []Column) *Batch {
	b := &Batch{Vectors: make([]*Vector, ids)}
	for _, c := range columns {
		b.Vectors[c.ID] = New(c.Type)
	}
	return b
}

// Gather returns the vectors of ids in dst's storage.
func (b *Batch) Gather(dst []*Vector, ids []ID) []*Vector {
	dst = dst[:0]
	for _, id := range ids {
		dst = append(dst, b.Vectors[id])
	}
	return dst
}

// Borrow gives b the rows of src in some columns, without copying them. Its other vectors stay.
func (b *Batch) Borrow(src *Batch, columns []Column) *Batch {
	b.Rows = src.Rows
	for _, c := range columns {
		b.Vectors[c.ID] = src.Vectors[c.ID]
	}
	return b
}

// Window shows a stretch of another batch's rows, without copying them.
type Window struct {
	batch   *Batch
	columns []Column
}

// NewWindow returns a window on some columns, for a job with IDs below ids.
func NewWindow(ids int, columns []Column) *Window { return &Window{NewBatch(ids, columns), columns} }

// Of returns the rows of src from low up to high. They last until the next call, and no longer than src.
func (w *Window) Of(src *Batch, low, high int) *Batch {
	w.batch.Rows = high - low
	for _, c := range w.columns {
		w.batch.Vectors[c.ID].Window(src.Vectors[c.ID], low, high)
	}
	return w.batch
}

// Table is a batch that owns the vectors of a fixed list of columns.
type Table struct {
	Batch
	Columns []Column

	taken Vector
}

// NewTable returns an empty table for a job with IDs below ids.
func NewTable(ids int, columns []Column) *Table {
	t := &Table{Batch: *NewBatch(ids, columns), Columns: columns}
	t.Clear()
	return t
}

// Clear removes all rows and keeps the storage.
func (t *Table) Clear() {
	t.Rows = 0
	for _, c := range t.Columns {
		t.Vectors[c.ID].Reset(0)
	}
}

// Take makes the table the given rows of src, and returns it as a batch that lasts as long as src.
func (t *Table) Take(src *Batch, rows []int32) *Batch {
	t.Rows = len(rows)
	for _, c := range t.Columns {
		t.Vectors[c.ID].Take(src.Vectors[c.ID], rows)
	}
	return &t.Batch
}

// Filter is Take for a selection, which is increasing: if that is every row, nothing is copied.
func (t *Table) Filter(src *Batch, selection []int32) *Batch {
	if len(selection) == src.Rows {
		return src
	}
	return t.Take(src, selection)
}

// Append adds a lasting copy of src's rows.
func (t *Table) Append(src *Batch) {
	t.Rows += src.Rows
	for _, c := range t.Columns {
		t.Vectors[c.ID].Append(src.Vectors[c.ID])
	}
}

// AppendRows adds a lasting copy of the given rows of src.
func (t *Table) AppendRows(src *Batch, rows []int32) {
	t.Rows += len(rows)
	for _, c := range t.Columns {
		t.taken.Take(src.Vectors[c.ID], rows)
		t.Vectors[c.ID].Append(&t.taken)
	}
}

// Used returns the bytes that the rows take up.
func (t *Table) Used() int {
	used := 0
	for _, c := range t.Columns {
		v := t.Vectors[c.ID]
		used += 8*(len(v.Words)+len(v.High)) + len(v.Nulls) + len(v.Data)
	}
	return used
}

// Size returns the bytes of storage that the table holds.
func (t *Table) Size() int {
	size := 0
	for _, c := range t.Columns {
		size += t.Vectors[c.ID].Size()
	}
	return size
}

// IDs returns the IDs of columns.
func IDs(columns []Column) []ID {
	ids := make([]ID, len(columns))
	for i, c := range columns {
		ids[i] = c.ID
	}
	return ids
}

// IndexOf returns where a column is among columns, or -1.
func IndexOf(columns []Column, id ID) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.ID == id })
}

// Having returns those of columns whose IDs are among ids.
func Having(columns []Column, ids []ID) []Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return !slices.Contains(ids, c.ID) })
}

// Without returns those of columns whose IDs are not among ids.
func Without(columns []Column, ids ...ID) []Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return slices.Contains(ids, c.ID) })
}

// Pick returns the column of each of ids, all of which are among columns.
func Pick(columns []Column, ids []ID) []Column {
	picked := make([]Column, len(ids))
	for i, id := range ids {
		picked[i] = columns[IndexOf(columns, id)]
	}
	return picked
}
