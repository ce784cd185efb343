package fixed

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Target writes its input's records, in the order of their units, to the node's output.
type Target struct {
	Fields  []tabular.Field // each with a width
	Ending  string          // may be empty
	Packing tabular.Packing
	Trailer tabular.Template
}

var (
	holdsEnding = &schema.Problem{Reason: delimited.AmbiguousText, Cause: "holds a line end or the record's ending"}
	meetsFill   = &schema.Problem{Reason: delimited.AmbiguousText, Cause: "has the column's `pad` at its edge, where reading would drop it"}
	readsAsNull = &schema.Problem{Reason: delimited.AmbiguousText, Cause: "would read back as the null marker"}
)

// Rule returns what a field's text must pass to be written.
func (t *Target) Rule(f schema.Field) text.Rule {
	c, ending := CellOf(f), []byte(t.Ending)
	tooWide := &schema.Problem{Reason: schema.TooLong.Reason, Cause: fmt.Sprintf("is wider than the column's %d characters", c.Width)}
	null, isFree := c.Append(nil, []byte(c.Null), false), f.Type.IsString() || f.Format != nil || len(bytes.Trim(ending, "\r\n")) > 0
	return func(value []byte) *schema.Problem {
		var cell [64]byte
		switch {
		case len(value) > c.Width && utf8.RuneCount(value) > c.Width:
			return tooWide
		case isFree && (bytes.IndexByte(value, '\n') >= 0 || bytes.IndexByte(value, '\r') >= 0 || len(ending) > 0 && bytes.Contains(value, ending)):
			return holdsEnding
		case c.Fill != ' ' && len(value) > 0 && (c.Right && value[0] == c.Fill || !c.Right && value[len(value)-1] == c.Fill):
			return meetsFill
		case c.Null != "" && bytes.Equal(c.Append(cell[:0], value, c.ZeroFilled), null):
			return readsAsNull
		}
		return nil
	}
}

// Append appends a cell with a value that fits.
func (c *Cell) Append(dst, value []byte, withZeros bool) []byte {
	fill, lacking := c.Fill, max(c.Width-utf8.RuneCount(value), 0)
	if withZeros {
		if fill = '0'; value[0] == '-' {
			dst, value = append(dst, '-'), value[1:]
		}
	}
	if !c.Right {
		dst, value = append(dst, value...), nil
	}
	dst = vector.Extend(dst, lacking)
	for i := len(dst) - lacking; i < len(dst); i++ {
		dst[i] = fill
	}
	return append(dst, value...)
}

// Open implements flow.Operator.
func (t *Target) Open(site *flow.Site) (flow.Instance, error) { return t.Writer().Open(site) }

// Writer implements tabular.Writing.
func (t *Target) Writer() *tabular.Writer {
	trailer := func(rows int64) ([]byte, error) { return t.Trailer.Filled(rows, t.Ending) }
	return &tabular.Writer{Packing: t.Packing, NewEncoder: t.newEncoder, Trailer: trailer}
}

type column struct {
	Cell
	id        vector.ID
	formatter text.Formatter
	texts     vector.Vector
	null      []byte // the whole cell
}

type encoder struct {
	columns []column
	ending  string
}

func (t *Target) newEncoder(*flow.Lane) tabular.Encoder {
	e := &encoder{ending: t.Ending}
	for _, f := range t.Fields {
		c := CellOf(f.Field)
		e.columns = append(e.columns, column{c, f.ID, text.FormatterOf(f.Field), vector.Vector{Class: vector.Text}, c.Append(nil, []byte(c.Null), false)})
	}
	return e
}

func (e *encoder) Prepare(b *vector.Batch) (size, held int, _ error) {
	for i := range e.columns {
		c := &e.columns[i]
		c.formatter.Text(&c.texts, b.Vectors[c.id])
		size, held = size+c.texts.TextBytes()+b.Rows*len(c.null), held+c.texts.Size()
	}
	return size + b.Rows*len(e.ending), held, nil
}

func (e *encoder) Append(dst []byte) []byte {
	for row := range e.columns[0].texts.Len() {
		for i := range e.columns {
			if c := &e.columns[i]; c.texts.IsNull(row) {
				dst = append(dst, c.null...)
			} else {
				dst = c.Append(dst, c.texts.Text(row), c.ZeroFilled)
			}
		}
		dst = append(dst, e.ending...)
	}
	return dst
}
