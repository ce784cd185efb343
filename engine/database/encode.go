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
	joiner  delimited.Joiner
	lines   []byte
	refused []*Refusal // by row
}

type columnEncoder struct {
	Column
	id    vector.ID
	isKey bool

	formatter, reformatter text.Formatter
	parser                 text.Parser
	texts, stored, again   vector.Vector
}

func newEncoder(t *Target, columns []Column) *encoder {
	e := &encoder{joiner: delimited.Joiner{Delimiter: ','}}
	for i, c := range columns {
		e.columns = append(e.columns, &columnEncoder{
			Column: c, id: t.Columns[i], isKey: slices.Contains(t.Keys, i),
			formatter: text.Formatter{Type: c.loaded}, parser: text.Parser{Type: c.Type}, reformatter: text.Formatter{Type: c.Type},
			texts: vector.Vector{Class: vector.Text}, stored: *vector.New(c.Type), again: vector.Vector{Class: vector.Text},
		})
	}
	return e
}

// encode calls f with each row's record, or with why it is refused.
func (e *encoder) encode(b *vector.Batch, f func(record []byte, why *Refusal)) {
	e.refused = vector.Zeroed(e.refused, b.Rows)
	for _, c := range e.columns {
		e.joiner.Add(c.text(b.Vectors[c.id], e.refused), c.loaded.IsString() || c.Type.IsString())
	}
	e.lines = e.joiner.Append(e.lines[:0])
	rest := e.lines
	for _, why := range e.refused {
		n := recordEnd(rest)
		f(rest[:n], why)
		rest = rest[n:]
	}
}

func (c *columnEncoder) text(values *vector.Vector, refused []*Refusal) *vector.Vector {
	texts := &c.texts
	c.formatter.Text(texts, values)
	refuse := func(row int, problem *schema.Problem) {
		if refused[row] == nil {
			detail := text.AppendRefusal(nil, &schema.Field{Name: c.Name, Type: c.Type}, c.texts.Text(row), problem)
			refused[row] = &Refusal{Reason: problem.Reason, Message: string(detail)}
		}
	}
	for row := 0; row < len(values.Nulls) && c.isKey; row++ {
		if values.Nulls[row] && refused[row] == nil {
			refused[row] = &Refusal{Reason: NullKey, Message: "column " + c.Name + ": a key cannot be null"}
		}
	}
	kind := c.loaded.Kind
	if !c.keepsAll() {
		for _, fault := range c.parser.Parse(&c.stored, texts) {
			refuse(int(fault.Row), fault.Problem)
		}
		c.checkZeros(refuse)
		texts, kind = &c.again, c.Type.Kind
		c.reformatter.Text(texts, &c.stored)
	}
	if kind == schema.Binary {
		for row := range texts.Words {
			if !texts.IsNull(row) {
				texts.SetString(row, binaryPrefix+string(texts.Text(row)))
			}
		}
	}
	return texts
}

// keepsAll reports whether no value needs a check.
func (c *columnEncoder) keepsAll() bool {
	return c.Type.Kind == schema.Null || c.zeros == 0 && (c.Type.Holds(c.loaded) || c.wide && c.loaded.IsExact() && c.loaded.Scale <= c.Type.Scale)
}

func (c *columnEncoder) checkZeros(refuse func(int, *schema.Problem)) {
	for row := 0; row < c.stored.Len() && c.zeros > 0; row++ {
		if value := c.stored.Int128(row).Big(); !c.stored.IsNull(row) && value.Rem(value, schema.Pow10(c.zeros).Big()).Sign() != 0 {
			refuse(row, wouldBeRounded)
		}
	}
}

var wouldBeRounded = &schema.Problem{Reason: schema.LostDigits.Reason, Cause: "has more digits than the table's column keeps"}
