package record

import (
	"fmt"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/fixed"
	"github.com/partita-etl/partita/schema"
)

type fixedLayout struct {
	fields []Field
	cells  []fixed.Cell
	width  int
}

// Fixed lays fields out in their order, each with a width, and filled as in a file.
func Fixed(fields []Field) Layout {
	l := &fixedLayout{fields: fields}
	for _, f := range fields {
		l.cells, l.width = append(l.cells, fixed.CellOf(f.Field)), l.width+f.Spelling.Width
	}
	return l
}

func (l *fixedLayout) template() template {
	t := template{spelled: true}
	for i, c := range l.cells {
		rule := new(fixed.Target).Rule(l.fields[i].Field)
		t.place(cell{field: i, null: string(c.Append(nil, []byte(c.Null), false)), escape: func(dst, value []byte) ([]byte, *schema.Problem) {
			return c.Append(dst, value, c.ZeroFilled), rule(value)
		}})
	}
	return t
}

func (l *fixedLayout) newReader() reader { return copying(l.read) }

func (l *fixedLayout) read(record []byte, into *fieldTexts) *schema.Problem {
	if n := utf8.RuneCount(record); n != l.width {
		return &schema.Problem{Reason: fixed.WrongLength, Cause: fmt.Sprintf("has %d characters, but should have %d", n, l.width)}
	}
	for i := range l.cells {
		var value []byte
		if value, record = l.cells[i].Take(record); string(value) != l.cells[i].Null || len(value) == 0 && !l.fields[i].Type.Nullable {
			into.set(i, value)
		}
	}
	return nil
}
