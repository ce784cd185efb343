package database

import (
	"slices"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// encoder makes one worker's records. It refuses the rows that a column would change without an error.
type encoder struct {
	columns []*columnEncoder
	packer  packer // nil where records are text
	joiner  delimited.Joiner
	values  []*vector.Vector
	lines   []byte
	refused []*Refusal // by row
}

// packer appends a row of some columns, each in the type that is sent for it, as a record in the dialect's own form.
type packer func(dst []byte, columns []*vector.Vector, row int) []byte

type columnEncoder struct {
	Column
	id    vector.ID
	isKey bool

	formatter, sentFormatter text.Formatter
	parser                   text.Parser
	texts, stored            vector.Vector
}

func newEncoder(t *Target, columns []Column, pack packer) *encoder {
	e := &encoder{packer: pack, joiner: delimited.Joiner{Delimiter: ','}}
	for i, c := range columns {
		e.columns = append(e.columns, &columnEncoder{
			Column: c, id: t.Columns[i], isKey: slices.Contains(t.Keys, i),
			formatter: text.Formatter{Type: c.loaded}, parser: text.Parser{Type: c.Type}, sentFormatter: text.Formatter{Type: c.sent()},
			texts: vector.Vector{Class: vector.Text}, stored: *vector.New(c.Type),
		})
	}
	return e
}

// encode calls f with each row's record, or with why it is refused.
func (e *encoder) encode(b *vector.Batch, f func(record []byte, why *Refusal)) {
	e.refused, e.values = vector.Zeroed(e.refused, b.Rows), e.values[:0]
	for _, c := range e.columns {
		e.values = append(e.values, c.vetted(c.fitted(b.Vectors[c.id], e.refused), e.refused))
	}
	if e.packer != nil {
		for row, why := range e.refused {
			e.lines = e.packer(e.lines[:0], e.values, row)
			f(e.lines, why)
		}
		return
	}
	for i, c := range e.columns {
		e.joiner.Add(c.text(e.values[i]), c.sent().IsString())
	}
	e.lines = e.joiner.Append(e.lines[:0])
	rest := e.lines
	for _, why := range e.refused {
		n := recordEnd(rest)
		f(rest[:n], why)
		rest = rest[n:]
	}
}

// fitted returns the values that are sent, and refuses those that do not fit.
func (c *columnEncoder) fitted(values *vector.Vector, refused []*Refusal) *vector.Vector {
	if c.isKey {
		c.refuseNulls(values, refused)
	}
	if c.keepsAll() {
		return values
	}
	refuse := func(row int, problem *schema.Problem) {
		if refused[row] == nil {
			refused[row] = c.refusal(c.texts.Text(row), problem)
		}
	}
	c.formatter.Text(&c.texts, values)
	for _, fault := range c.parser.Parse(&c.stored, &c.texts) {
		refuse(int(fault.Row), fault.Problem)
	}
	for row := 0; row < c.stored.Len() && c.zeros > 0; row++ {
		if _, rest := c.stored.Int128(row).QuoRem(schema.Pow10(c.zeros)); !c.stored.IsNull(row) && !rest.IsZero() {
			refuse(row, wouldBeRounded)
		}
	}
	return &c.stored
}

func (c *columnEncoder) refuseNulls(values *vector.Vector, refused []*Refusal) {
	for row, null := range values.Nulls {
		if null && refused[row] == nil {
			refused[row] = &Refusal{Reason: NullKey, Message: "column " + c.Name + ": a key cannot be null"}
		}
	}
	for row := 0; row < values.Len() && c.emptyIsNull && values.Class == vector.Text; row++ {
		if refused[row] == nil && len(values.Text(row)) == 0 {
			refused[row] = &Refusal{Reason: NullKey, Message: "column " + c.Name + ": a key cannot be empty, which is null in this database"}
		}
	}
}

var wouldBeRounded = &schema.Problem{Reason: schema.LostDigits.Reason, Cause: "has more digits than the table's column keeps"}

func (c *columnEncoder) text(values *vector.Vector) *vector.Vector {
	texts := &c.texts
	c.sentFormatter.Text(texts, values)
	for row := 0; row < texts.Len() && c.sent().Kind == schema.Binary; row++ {
		if !texts.IsNull(row) {
			texts.SetString(row, binaryPrefix+string(texts.Text(row)))
		}
	}
	return texts
}
