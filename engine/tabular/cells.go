package tabular

import (
	"bytes"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// These are the steps of TextRows.Emit for the cells of delimited and fixed-width text, which have a spelling and may be blank.

// advised has what a file's reader says in place of problems that a setting would solve.
var advised = map[*schema.Problem]*schema.Problem{
	schema.NotUTF8: {Reason: schema.NotUTF8.Reason, Cause: "has bytes that are no character in the source's encoding, which is UTF-8 by default; set `encoding`, as in \"windows-1252\""},
	schema.CommaInNumber: {
		Reason: schema.CommaInNumber.Reason, Cause: "has a comma, which could mark decimals or thousands; set `decimal_separator` or `thousands_separator`",
	},
}

// MarkNulls makes null the cells that are a marker. With none, it is the empty ones, unless they are a required column's empty strings.
func MarkNulls(cells *vector.Vector, t schema.Type, marker string, anyEmpty bool) {
	cells.Nulls = cells.Nulls[:0]
	switch {
	case marker != "":
		for row, s := range cells.Spans() {
			if s.Len() == len(marker) && string(cells.Text(row)) == marker {
				cells.NullMarks()[row] = true
			}
		}
	case anyEmpty && (t.Nullable || vector.ClassOf(t) != vector.Text):
		nulls := cells.NullMarks()
		for row, s := range cells.Spans() {
			nulls[row] = s.Len() == 0
		}
	}
}

// Try parses a field's cells. It may be repeated.
func (t *TextRows) Try(field int, cells *vector.Vector) []text.Fault {
	f := &t.source.Fields[field]
	t.parsers[field].Marks = f.Spelling.Marks
	return t.parsers[field].Parse(t.batch.Vectors[f.ID], cells)
}

// Settle refuses the rows whose cells are no value, given Try's faults.
func (t *TextRows) Settle(field int, cells *vector.Vector, faults []text.Fault, checkUTF8 bool) {
	f := &t.source.Fields[field]
	values := t.batch.Vectors[f.ID]
	refuse := func(row int, problem *schema.Problem) {
		if better := advised[problem]; better != nil {
			problem = better
		}
		t.RefuseValue(row, field, cells.Text(row), problem)
	}
	if checkUTF8 && f.Type.Kind == schema.String {
		for row := range cells.Words {
			if !utf8.Valid(cells.Text(row)) {
				refuse(row, schema.NotUTF8)
			}
		}
	}
	for _, fault := range faults {
		if row := int(fault.Row); vector.ClassOf(f.Type) == vector.Text || len(bytes.TrimSpace(cells.Text(row))) > 0 {
			refuse(row, fault.Problem)
		} else {
			values.NullMarks()[row] = true
		}
	}
	t.parsers[field].Require(values, refuse)
}
