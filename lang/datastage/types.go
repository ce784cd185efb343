package datastage

import (
	"cmp"

	"github.com/partita-etl/partita/schema"
)

// odbcKinds has each SQL type by its code and by its names. DataStage's Float has 32 bits, and its Bit is a number.
var odbcKinds = map[string]schema.Kind{
	"1": schema.Char, "-8": schema.Char, "char": schema.Char, "nchar": schema.Char, "wchar": schema.Char,
	"12": schema.String, "-1": schema.String, "-9": schema.String, "-10": schema.String, "0": schema.String, "unknown": schema.String,
	"varchar": schema.String, "nvarchar": schema.String, "wvarchar": schema.String, "string": schema.String,
	"longvarchar": schema.String, "longnvarchar": schema.String, "wlongvarchar": schema.String,
	"2": schema.Decimal, "3": schema.Decimal, "numeric": schema.Decimal, "decimal": schema.Decimal,
	"-6": schema.Int8, "tinyint": schema.Int8, "5": schema.Int16, "smallint": schema.Int16, "-7": schema.Uint16, "bit": schema.Uint16, "boolean": schema.Uint16,
	"4": schema.Int32, "integer": schema.Int32, "-5": schema.Int64, "bigint": schema.Int64,
	"6": schema.Float32, "7": schema.Float32, "float": schema.Float32, "real": schema.Float32, "8": schema.Float64, "double": schema.Float64,
	"9": schema.Date, "91": schema.Date, "date": schema.Date, "10": schema.Time, "92": schema.Time, "time": schema.Time,
	"11": schema.Timestamp, "93": schema.Timestamp, "timestamp": schema.Timestamp,
	"-2": schema.Binary, "-3": schema.Binary, "-4": schema.Binary, "binary": schema.Binary, "varbinary": schema.Binary, "longvarbinary": schema.Binary,
}

// declaration is a column's type as an export states it.
type declaration struct {
	sqlType       string // in lower case
	length, scale int
	nullable      bool
	extended      bool // an integer is unsigned, and a time has microseconds
	nested        bool // it is a vector, or part of a subrecord
}

func (d declaration) column(name string) Column {
	t := schema.Type{Kind: odbcKinds[d.sqlType], Nullable: d.nullable}
	switch sized := d.length > 0 && d.length <= schema.MaxLength; {
	case d.nested:
		t.Kind = schema.Null
	case t.IsString() && sized:
		t.Length = d.length
	case t.IsString():
		t.Kind = schema.String
	case t.Kind == schema.Decimal && d.length <= 0:
		t = schema.DecimalOf(schema.MaxPrecision, min(cmp.Or(max(d.scale, 0), IntermediateScale), schema.MaxPrecision)).OrNull(d.nullable)
	case t.Kind == schema.Decimal:
		t = schema.DecimalOf(d.length, min(max(d.scale, 0), schema.MaxPrecision)).OrNull(d.nullable)
	case d.extended && t.Kind >= schema.Int8 && t.Kind <= schema.Int64:
		t.Kind += schema.Uint8 - schema.Int8
	}
	return Column{Name: name, Type: t, Microseconds: (t.Kind == schema.Time || t.Kind == schema.Timestamp) && (d.extended || d.scale > 0)}
}

// IntermediateScale is that of the decimals, of 38 digits, in which DataStage computes.
const IntermediateScale = 10

// parameterTypes has each by its code and by its names, as Key gives them. Any other is a string.
var parameterTypes = map[string]ParameterType{
	"1": Encrypted, "encrypted": Encrypted, "2": Integer, "int64": Integer, "int32": Integer, "integer": Integer,
	"3": Float, "float": Float, "sfloat": Float, "dfloat": Float, "double": Float, "4": Path, "path": Path, "pathname": Path,
	"6": Date, "date": Date, "7": Time, "time": Time, "13": Set, "parameterset": Set,
}
