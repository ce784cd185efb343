package database

import (
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/partita-etl/partita/schema"
)

// The numbers of PostgreSQL's built-in types.
const (
	pgBool        = 16
	pgBytea       = 17
	pgInt8        = 20
	pgInt2        = 21
	pgInt4        = 23
	pgText        = 25
	pgFloat4      = 700
	pgFloat8      = 701
	pgMoney       = 790
	pgChar        = 1042
	pgVarchar     = 1043
	pgDate        = 1082
	pgTime        = 1083
	pgTimestamp   = 1114
	pgTimestampTZ = 1184
	pgNumeric     = 1700
)

// postgresTypes has, for each kind, a new column's type and a bound value's. A string has none, so that it can meet a uuid or an enum.
var postgresTypes = [...]struct {
	created string
	bound   uint32
}{
	schema.Bool: {"boolean", pgBool}, schema.Binary: {"bytea", pgBytea}, schema.String: {"text", 0},
	schema.Int8: {"smallint", pgInt2}, schema.Int16: {"smallint", pgInt2}, schema.Int32: {"integer", pgInt4}, schema.Int64: {"bigint", pgInt8},
	schema.Uint8: {"smallint", pgInt2}, schema.Uint16: {"integer", pgInt4}, schema.Uint32: {"bigint", pgInt8}, schema.Uint64: {"numeric(20, 0)", pgNumeric},
	schema.Float32: {"real", pgFloat4}, schema.Float64: {"double precision", pgFloat8}, schema.Decimal: {"numeric", pgNumeric},
	schema.Date: {"date", pgDate}, schema.Time: {"time", pgTime}, schema.Timestamp: {"timestamp", pgTimestamp}, schema.TimestampTZ: {"timestamptz", pgTimestampTZ},
}

func (*postgres) typeName(t schema.Type, _ bool) string {
	switch {
	case t.Kind == schema.Decimal:
		return fmt.Sprintf("numeric(%d, %d)", t.Precision, t.Scale)
	case t.Kind == schema.Char:
		return fmt.Sprintf("char(%d)", t.Length)
	case t.Length > 0:
		return fmt.Sprintf("varchar(%d)", t.Length)
	}
	return postgresTypes[t.Kind].created
}

var postgresKinds = map[uint32]schema.Kind{
	pgBool: schema.Bool, pgBytea: schema.Binary, pgInt2: schema.Int16, pgInt4: schema.Int32, pgInt8: schema.Int64,
	pgFloat4: schema.Float32, pgFloat8: schema.Float64, pgDate: schema.Date, pgTime: schema.Time, pgTimestamp: schema.Timestamp, pgTimestampTZ: schema.TimestampTZ,
}

// postgresColumn says what a column keeps. PostgreSQL itself rounds numbers and times, and cuts spaces off text, with no error.
func postgresColumn(field pgconn.FieldDescription) Column {
	const header = 4 // is added to the sizes of a number or a string
	c, sizes := Column{Name: field.Name, oid: field.DataTypeOID, Type: schema.Of(postgresKinds[field.DataTypeOID])}, int(field.TypeModifier)
	switch oid := field.DataTypeOID; {
	case oid == pgMoney:
		c.Type = schema.DecimalOf(19, 2)
	case sizes < 0:
	case oid == pgNumeric:
		c.keepDecimal((sizes-header)>>16, ((sizes-header)&0x7ff^0x400)-0x400)
	case oid == pgChar || oid == pgVarchar:
		c.Type = schema.Type{Kind: schema.String, Length: sizes - header}
	case c.Type.IsTemporal():
		c.keepClock(c.Type.Kind, sizes)
	}
	return c
}

// keepDecimal takes a scale that may be negative, and a precision that may be over our own limit.
func (c *Column) keepDecimal(precision, scale int) {
	c.Type, c.zeros = schema.DecimalOf(precision-min(scale, 0), min(max(scale, 0), schema.MaxPrecision)), max(-scale, 0)
	c.wide = precision > schema.MaxPrecision
}

const microDigits = 6
