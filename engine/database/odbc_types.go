package database

import (
	"cmp"
	"fmt"

	"github.com/partita-etl/partita/engine/odbc"
	"github.com/partita-etl/partita/schema"
)

var odbcKinds = map[odbc.Type]schema.Kind{
	odbc.Bit: schema.Bool, odbc.Tinyint: schema.Int8, odbc.Smallint: schema.Int16, odbc.Integer: schema.Int32, odbc.Bigint: schema.Int64,
	odbc.Real: schema.Float32, odbc.Float: schema.Float64, odbc.Double: schema.Float64, odbc.Numeric: schema.Decimal, odbc.Decimal: schema.Decimal,
	odbc.Char: schema.String, odbc.Varchar: schema.String, odbc.WChar: schema.String, odbc.WVarchar: schema.String,
	odbc.LongVarchar: schema.String, odbc.WLongVarchar: schema.String,
	odbc.Binary: schema.Binary, odbc.Varbinary: schema.Binary, odbc.LongVarbinary: schema.Binary, odbc.Blob: schema.Binary,
	odbc.Date: schema.Date, odbc.Time: schema.Time, odbc.Timestamp: schema.Timestamp,
}

var unsignedKinds = map[schema.Kind]schema.Kind{schema.Int8: schema.Uint8, schema.Int16: schema.Uint16, schema.Int32: schema.Uint32, schema.Int64: schema.Uint64}

// column says what one keeps. Drivers and databases round numbers and times, and cut spaces off text, with no error.
func (p *product) column(described odbc.Column) Column {
	kind := odbcKinds[described.Type]
	if unsigned, isInteger := unsignedKinds[kind]; isInteger && described.Unsigned {
		kind = unsigned
	}
	c := Column{Name: described.Name, Type: schema.Of(kind), described: odbc.Parameter{Type: described.Type, Size: described.Size, Digits: described.Digits}}
	switch {
	case kind == schema.Decimal && described.Size == 0:
		c.Type = schema.Type{}
	case kind == schema.Decimal:
		c.keepDecimal(described.Size, described.Digits)
	case kind == schema.String && described.Type != odbc.LongVarchar && described.Type != odbc.WLongVarchar:
		c.Type.Length = described.Size
	case described.Type == odbc.Binary && described.Size > 0:
		c.vets = holdsJustBytes(described.Size)
	case kind == schema.Binary && described.Type != odbc.LongVarbinary && described.Size > 0:
		c.vets = append(c.vets, holdsBytes(described.Size))
	case kind == schema.Time || kind == schema.Timestamp:
		c.keepClock(kind, described.Digits)
	}
	if p.refine != nil {
		p.refine(&c, described)
	}
	if p.endsAtZero {
		c.vets = append(c.vets, lacksBytes("\x00", "has a zero byte, at which the driver would end it"))
	}
	// Without savepoints, the database's own refusal would fail the job.
	c.required = !described.Nullable && p.traits().save == ""
	return c
}

// parameter returns the type in which a column's values are bound.
// A time goes as text, since ODBC's type for it has no fraction, and so does an instant, for which it has no type.
func (p *product) parameter(c Column) odbc.Parameter {
	const timestampSize = len("2000-01-01 00:00:00.000000")
	switch t, own := c.sent(), odbcKinds[c.described.Type]; {
	case t.Kind == schema.Bool:
		return odbc.Parameter{Type: odbc.Bit, Size: 1}
	case t.IsInteger() && t.Kind != schema.Uint64:
		return odbc.Parameter{Type: odbc.Bigint}
	case t.Kind == schema.Float32:
		return odbc.Parameter{Type: odbc.Real}
	case t.IsFloat():
		return odbc.Parameter{Type: odbc.Double}
	case t.Kind == schema.Binary && own != schema.Binary:
		return odbc.Parameter{Type: odbc.Varbinary}
	case p.untyped && t.Kind != schema.Binary:
	case own == t.Kind || own == schema.String && t.IsString() || c.described.Type == odbc.Clob || c.described.Type == odbc.DBClob:
		if t.Kind != schema.Time && (t.Kind != schema.Decimal || c.Type.Kind == schema.Decimal) {
			return c.described
		}
	case t.IsExact():
		return odbc.Parameter{Type: odbc.Decimal, Size: t.WholeDigits() + t.Scale, Digits: t.Scale}
	case t.Kind == schema.Date:
		return odbc.Parameter{Type: odbc.Date, Size: len("2000-01-01")}
	case t.Kind == schema.Timestamp:
		return odbc.Parameter{Type: odbc.Timestamp, Size: timestampSize, Digits: microDigits}
	case t.IsString():
		return odbc.Parameter{Type: cmp.Or(p.text, odbc.Varchar)}
	}
	return odbc.Parameter{Type: odbc.Varchar}
}

func respelled(kind schema.Kind) bool {
	return kind == schema.Bool || kind == schema.Binary || kind == schema.TimestampTZ
}

// odbcSpelling appends a value as a driver takes it.
func odbcSpelling(dst []byte, kind schema.Kind, value []byte) []byte {
	if kind == schema.TimestampTZ {
		return append(append(dst, value...), ":00"...)
	} else if respelled(kind) {
		value = bare(kind, value)
	}
	return append(dst, value...)
}

// typeNames is what a product calls the types of new columns. What it cannot hold exactly is kept as text.
type typeNames struct {
	byKind     map[schema.Kind]string
	decimal    string // with a place for precision and scale
	mostDigits int
	// char and varchar have a place for a length in characters, up to their limits.
	char, varchar               string
	longestChar, longestVarchar int
	text, keyText               string // for a string of no stated length
}

// widerKinds has, for a kind, the next that holds all its values.
var widerKinds = map[schema.Kind]schema.Kind{
	schema.Bool: schema.Int8, schema.Int8: schema.Int16, schema.Uint8: schema.Int16, schema.Int16: schema.Int32, schema.Uint16: schema.Int32,
	schema.Int32: schema.Int64, schema.Uint32: schema.Int64, schema.Float32: schema.Float64,
}

func (n *typeNames) of(t schema.Type, key bool) string {
	const longestOther = 48 // of the text of any value but a string or bytes
	wider, hasWider := widerKinds[t.Kind]
	switch {
	case n.byKind[t.Kind] != "":
		return n.byKind[t.Kind]
	case hasWider:
		return n.of(schema.Of(wider), key)
	case t.IsExact() && t.WholeDigits()+t.Scale <= n.mostDigits:
		return fmt.Sprintf(n.decimal, t.WholeDigits()+t.Scale, t.Scale)
	case !t.IsString() && t.Kind != schema.Binary:
		return fmt.Sprintf(n.varchar, longestOther)
	case t.Kind == schema.Char && t.Length <= n.longestChar:
		return fmt.Sprintf(n.char, t.Length)
	case t.Length > 0 && t.Length <= n.longestVarchar:
		return fmt.Sprintf(n.varchar, t.Length)
	case key:
		return cmp.Or(n.keyText, n.text)
	}
	return n.text
}
