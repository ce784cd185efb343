package excel

import (
	"bytes"
	"slices"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// block is a batch's worth of rows, as the text of each field.
type block struct {
	tabular.Place
	fields   []tabular.Field
	texts    []vector.Vector
	empty    []bool
	refusals []refusal

	record, scratch []byte
}

type refusal struct {
	row, field int
	problem    *schema.Problem
}

var notMoment = &schema.Problem{Reason: schema.NotDate.Reason, Cause: "is a plain number; give the cell a date or time format"}

func newBlock(fields []tabular.Field) *block {
	b := &block{fields: fields, texts: make([]vector.Vector, len(fields))}
	b.Records = &vector.Vector{Class: vector.Text}
	for i := range b.texts {
		b.texts[i].Class = vector.Text
	}
	return b
}

func (b *block) clear() {
	b.Lines, b.empty, b.refusals = b.Lines[:0], b.empty[:0], b.refusals[:0]
	b.Records.Reset(0)
	for i := range b.texts {
		b.texts[i].Reset(0)
	}
}

func (b *block) size() int {
	size := b.Records.Size() + cap(b.record) + 24*cap(b.refusals)
	for i := range b.texts {
		size += b.texts[i].Size()
	}
	return size
}

func (b *block) add(r *Row, columns []int) {
	row := len(b.Lines)
	b.Lines, b.empty, b.record = append(b.Lines, r.Number), append(b.empty, len(r.Cells) == 0), b.record[:0]
	for i, column := range columns {
		c := r.cell(column)
		if i > 0 {
			b.record = append(b.record, ',')
		}
		if c.Kind != Empty {
			b.record = delimited.AppendField(b.record, c.Text, ',')
		}
		f, v := &b.fields[i].Field, &b.texts[i]
		value, problem := b.textOf(c, f)
		if problem != nil {
			b.refusals = append(b.refusals, refusal{row, i, problem})
		}
		isNull := c.Kind == Empty && f.Type.Nullable
		if vector.ClassOf(f.Type) != vector.Text {
			isNull = len(bytes.TrimSpace(value)) == 0
		}
		v.Words, v.Nulls = append(v.Words, 0), append(v.Nulls, isNull)
		v.SetText(row, value)
	}
	b.Records.Words = append(b.Records.Words, 0)
	b.Records.SetText(row, b.record)
}

var noCell Cell

func (r *Row) cell(column int) *Cell {
	if column < len(r.Cells) && r.Cells[column].Column == column {
		return &r.Cells[column]
	}
	if i, found := slices.BinarySearchFunc(r.Cells, column, func(c Cell, column int) int { return c.Column - column }); found {
		return &r.Cells[i]
	}
	return &noCell
}

// textOf returns a cell in the usual text form of a field's type.
func (b *block) textOf(c *Cell, f *schema.Field) ([]byte, *schema.Problem) {
	switch {
	case c.Problem != nil:
		return c.Text, c.Problem
	case c.Kind == Number && f.Type.IsFloat():
		return c.stored, nil
	case f.Format != nil && c.Kind != Moment && c.shows():
		v, problem := f.Format.Parse(c.Text)
		if problem != nil {
			return c.Text, problem
		}
		b.scratch = schema.AppendText(b.scratch[:0], f.Type, schema.IntValue(v))
		return b.scratch, nil
	case c.Kind == Number && f.Type.IsTemporal() && len(c.Text) != len("yyyymmdd"):
		return c.Text, notMoment
	}
	return c.Text, nil
}

func (b *block) emit(rows *tabular.TextRows) error {
	rows.Start(len(b.Lines))
	for _, r := range b.refusals {
		rows.RefuseValue(r.row, r.field, b.texts[r.field].Text(r.row), r.problem)
	}
	return rows.Emit(b.texts, b.Place)
}
