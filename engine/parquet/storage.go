package parquet

import (
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/partita-etl/partita/schema"
)

// storage is how a file holds a column's values, and what they mean.
type storage struct {
	physical format.Type
	width    int // of a value in bytes, or 0 for bools and byte arrays
	meaning  schema.Type
	unit     time.Duration // of a time or a timestamp
	isUUID   bool
	anyZone  bool // the file does not say whether a timestamp is in UTC
}

var physicalWidths = map[format.Type]int{format.Int32: 4, format.Int64: 8, format.Int96: 12, format.Float: 4, format.Double: 8}

// isBytes reports whether values are read as spans, not as numbers.
func (s storage) isBytes() bool { return s.physical == format.Int96 || s.physical >= format.ByteArray }

func (s storage) String() string {
	switch {
	case s.isUUID:
		return "UUID"
	case s.unit != 0:
		return fmt.Sprintf("%s (%s, in units of %s)", s.meaning, s.physical, s.unit)
	}
	return fmt.Sprintf("%s (%s)", s.meaning, s.physical)
}

// integers pairs each integer kind with its annotations.
var integers = []struct {
	kind      schema.Kind
	logical   format.IntType
	converted deprecated.ConvertedType
}{
	{schema.Int8, format.IntType{BitWidth: 8, IsSigned: true}, deprecated.Int8},
	{schema.Int16, format.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16},
	{schema.Int32, format.IntType{BitWidth: 32, IsSigned: true}, deprecated.Int32},
	{schema.Int64, format.IntType{BitWidth: 64, IsSigned: true}, deprecated.Int64},
	{schema.Uint8, format.IntType{BitWidth: 8}, deprecated.Uint8},
	{schema.Uint16, format.IntType{BitWidth: 16}, deprecated.Uint16},
	{schema.Uint32, format.IntType{BitWidth: 32}, deprecated.Uint32},
	{schema.Uint64, format.IntType{BitWidth: 64}, deprecated.Uint64},
}

func integerOf(bits int8) format.Type {
	if bits > 32 {
		return format.Int64
	}
	return format.Int32
}

var millis, micros = format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}

// elementOf returns how a field is written. It has the older annotation too, for older readers.
func elementOf(f schema.Field) format.SchemaElement {
	e := format.SchemaElement{Name: f.Heading(), RepetitionType: thrift.New(format.Required)}
	annotate := func(physical format.Type, logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
		e.Type, e.LogicalType.Value, e.ConvertedType = thrift.New(physical), logical, thrift.New(converted)
	}
	if f.Type.Nullable {
		e.RepetitionType.V = format.Optional
	}
	switch t := f.Type; t.Kind {
	case schema.Null:
		e.Type, e.LogicalType.Value, e.RepetitionType.V = thrift.New(format.Int32), &format.NullType{}, format.Optional
	case schema.Bool:
		e.Type.Set(format.Boolean)
	case schema.Float32:
		e.Type.Set(format.Float)
	case schema.Float64:
		e.Type.Set(format.Double)
	case schema.Binary:
		e.Type.Set(format.ByteArray)
	case schema.String, schema.Char:
		annotate(format.ByteArray, &format.StringType{}, deprecated.UTF8)
	case schema.Date:
		annotate(format.Int32, &format.DateType{}, deprecated.Date)
	case schema.Time:
		annotate(format.Int64, &format.TimeType{Unit: micros}, deprecated.TimeMicros)
	case schema.Timestamp, schema.TimestampTZ:
		annotate(format.Int64, &format.TimestampType{IsAdjustedToUTC: t.Kind == schema.TimestampTZ, Unit: micros}, deprecated.TimestampMicros)
	case schema.Decimal:
		e.Precision, e.Scale = thrift.New(int32(t.Precision)), thrift.New(int32(t.Scale))
		annotate(format.Int32, &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}, deprecated.Decimal)
		if t.Precision > 18 {
			e.Type.V, e.TypeLength = format.FixedLenByteArray, thrift.New[int32](16)
		} else if t.Precision > 9 {
			e.Type.V = format.Int64
		}
	default:
		for _, integer := range integers {
			if integer.kind == t.Kind {
				annotate(integerOf(integer.logical.BitWidth), &integer.logical, integer.converted)
			}
		}
	}
	return e
}

// annotationOf returns an element's logical type, or the one that its older annotation stands for.
func annotationOf(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &format.StringType{}
	case deprecated.Decimal:
		return &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: micros}
	}
	for _, integer := range integers {
		if integer.converted == e.ConvertedType.V {
			return &integer.logical
		}
	}
	return nil
}

var plainMeanings = map[format.Type]schema.Kind{
	format.Boolean: schema.Bool, format.Int32: schema.Int32, format.Int64: schema.Int64, format.Int96: schema.Timestamp,
	format.Float: schema.Float32, format.Double: schema.Float64, format.ByteArray: schema.Binary, format.FixedLenByteArray: schema.Binary,
}

// storageOf returns how a column that is not nested is stored.
func storageOf(e *format.SchemaElement) (storage, error) {
	kind, known := plainMeanings[e.Type.V]
	s := storage{physical: e.Type.V, width: physicalWidths[e.Type.V], meaning: schema.Of(kind)}
	if s.physical == format.FixedLenByteArray {
		s.width = int(e.TypeLength.V)
		known = s.width > 0 && s.width <= schema.MaxTextBytes
	}
	if !known || !e.Type.Valid || e.RepetitionType.V != format.Required && e.RepetitionType.V != format.Optional {
		return s, damage("its type is none of Parquet's")
	}
	s.anyZone = s.physical == format.Int96
	annotation := annotationOf(e)
	if !s.annotate(annotation) {
		return s, fmt.Errorf("its type, %s stored as %s, is not supported", annotation, s.physical)
	}
	s.anyZone = s.anyZone || s.meaning.Kind == schema.Timestamp && e.LogicalType.Value == nil
	return s, nil
}

// annotate gives s the meaning of a logical type, and reports whether its physical type can have that.
func (s *storage) annotate(annotation format.LogicalTypeValue) bool {
	switch a := annotation.(type) {
	case *format.NullType:
		s.meaning.Kind = schema.Null
	case *format.StringType, *format.EnumType, *format.JsonType:
		s.meaning.Kind = schema.String
		return s.physical >= format.ByteArray
	case *format.UUIDType:
		s.isUUID = true
		return s.width == 16
	case *format.Float16Type:
		s.meaning.Kind = schema.Float32
		return s.width == 2
	case *format.DateType:
		s.meaning.Kind = schema.Date
		return s.physical == format.Int32
	case *format.TimeType:
		return s.tick(schema.Time, a.Unit) && (s.physical == format.Int32 || s.physical == format.Int64)
	case *format.TimestampType:
		if a.IsAdjustedToUTC {
			return s.tick(schema.TimestampTZ, a.Unit) && s.physical == format.Int64
		}
		return s.tick(schema.Timestamp, a.Unit) && s.physical == format.Int64
	case *format.DecimalType:
		s.meaning = schema.Type{Kind: schema.Decimal, Precision: int(a.Precision), Scale: int(a.Scale)}
		return a.Scale >= 0 && a.Scale <= schema.MaxPrecision && (s.physical == format.Int32 || s.physical == format.Int64 || s.physical >= format.ByteArray)
	case *format.IntType:
		for _, integer := range integers {
			if integer.logical == *a {
				s.meaning.Kind = integer.kind
				return s.physical == integerOf(a.BitWidth)
			}
		}
		return false
	}
	return true
}

func (s *storage) tick(kind schema.Kind, unit format.TimeUnit) bool {
	if s.meaning.Kind = kind; unit.Value != nil {
		s.unit = unit.Value.Duration()
	}
	return s.unit != 0
}
