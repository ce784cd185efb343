// Package schema defines Partita's types, their exact values and their text
// forms. It is the vocabulary that the language, the planner and the engine share.
package schema

import (
	"fmt"
	"math"
)

// Kind is a type without its sizes or nullability.
type Kind uint8

// The kinds. Null is the type of the literal nil alone.
const (
	Null Kind = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Decimal
	String
	Char
	Binary
	Date
	Time
	Timestamp
	TimestampTZ
)

const (
	// MaxPrecision is the most digits that a decimal holds.
	MaxPrecision = 38
	// MaxTextBytes is the size of the largest string.
	MaxTextBytes = 1<<24 - 1
	// MaxBinaryBytes is the size of the largest binary value, whose text form is twice as long.
	MaxBinaryBytes = MaxTextBytes / 2
	// MaxLength is the largest n of a string(n) or char(n).
	MaxLength = 1 << 20
)

var kindNames = [...]string{
	"nil", "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
	"float32", "float64", "decimal", "string", "char", "binary", "date", "time", "timestamp", "timestamptz",
}

func (k Kind) String() string { return kindNames[k] }

// Kinds lists every kind that a column can have.
func Kinds() []Kind {
	kinds := make([]Kind, 0, len(kindNames))
	for k := Bool; k <= TimestampTZ; k++ {
		kinds = append(kinds, k)
	}
	return kinds
}

// Type is the type of a column or an expression.
type Type struct {
	Kind      Kind
	Precision int // decimal digits in all
	Scale     int // decimal digits after the point
	Length    int // characters in a string(n) or char(n); 0 is unbounded
	Nullable  bool
}

// Of returns the required type of a kind that has no sizes.
func Of(k Kind) Type { return Type{Kind: k} }

// DecimalOf returns decimal(precision, scale), with precision held to what a decimal can have.
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: min(max(precision, scale, 1), MaxPrecision), Scale: scale}
}

// OrNull returns t with its nullability set.
func (t Type) OrNull(nullable bool) Type {
	t.Nullable = nullable
	return t
}

// Required returns t without nulls.
func (t Type) Required() Type { return t.OrNull(false) }

// IsInteger reports whether t is a signed or unsigned integer.
func (t Type) IsInteger() bool { return t.Kind >= Int8 && t.Kind <= Uint64 }

// IsExact reports whether t is an integer or a decimal.
func (t Type) IsExact() bool { return t.IsInteger() || t.Kind == Decimal }

// IsFloat reports whether t is a binary floating-point number.
func (t Type) IsFloat() bool { return t.Kind == Float32 || t.Kind == Float64 }

// IsNumber reports whether arithmetic applies to t.
func (t Type) IsNumber() bool { return t.IsExact() || t.IsFloat() }

// IsString reports whether t is a string or a char.
func (t Type) IsString() bool { return t.Kind == String || t.Kind == Char }

// IsTemporal reports whether t is a date, a time or a timestamp.
func (t Type) IsTemporal() bool { return t.Kind >= Date }

// String returns the type as it is written in a schema.
func (t Type) String() string {
	name := t.Kind.String()
	switch {
	case t.Kind == Null:
		return name
	case t.Kind == Decimal:
		name = fmt.Sprintf("decimal(%d, %d)", t.Precision, t.Scale)
	case t.Length > 0:
		name = fmt.Sprintf("%s(%d)", name, t.Length)
	}
	if t.Nullable {
		return "nullable(" + name + ")"
	}
	return name
}

var integerRanges = [...]struct {
	low    int64
	high   uint64
	digits int
}{
	Int8:   {math.MinInt8, math.MaxInt8, 3},
	Int16:  {math.MinInt16, math.MaxInt16, 5},
	Int32:  {math.MinInt32, math.MaxInt32, 10},
	Int64:  {math.MinInt64, math.MaxInt64, 19},
	Uint8:  {0, math.MaxUint8, 3},
	Uint16: {0, math.MaxUint16, 5},
	Uint32: {0, math.MaxUint32, 10},
	Uint64: {0, math.MaxUint64, 20},
}

// Range returns the least and greatest unscaled value of an exact type.
func (t Type) Range() (low, high Int128) {
	if t.Kind == Decimal {
		high = Pow10(t.Precision).Sub(Int128From(1))
		return high.Neg(), high
	}
	r := integerRanges[t.Kind]
	return Int128From(r.low), Int128{Lo: r.high}
}

// WholeDigits returns how many digits an exact type can have before the point.
func (t Type) WholeDigits() int {
	if t.Kind == Decimal {
		return t.Precision - t.Scale
	}
	return integerRanges[t.Kind].digits
}

// Holds reports whether every value of other, nulls aside, is exactly a value of t.
func (t Type) Holds(other Type) bool {
	switch {
	case other.Kind == Null:
		return true
	case t.IsInteger() && other.IsExact():
		low, high := t.Range()
		otherLow, otherHigh := other.Range()
		return other.Scale == 0 && low.Cmp(otherLow) <= 0 && high.Cmp(otherHigh) >= 0
	case t.Kind == Decimal && other.IsExact():
		return t.Scale >= other.Scale && t.WholeDigits() >= other.WholeDigits()
	case t.IsString() && other.IsString():
		return t.Length == 0 || other.Length > 0 && other.Length <= t.Length
	case t.Kind == Float64:
		return other.IsFloat()
	}
	return t.Kind == other.Kind
}

// Common returns the type that values of a and b meet in, and whether there is one.
// Two decimals that need over 38 digits between them meet in a type that does not hold both.
func Common(a, b Type) (Type, bool) {
	var t Type
	switch {
	case a.Kind == Null:
		t = b
	case b.Kind == Null || a.Required() == b.Required():
		t = a
	case a.IsString() && b.IsString():
		t = Of(String)
		if a.Length > 0 && b.Length > 0 {
			t.Length = max(a.Length, b.Length)
		}
	case a.IsExact() && b.IsExact():
		t = commonExact(a, b)
	case a.IsNumber() && b.IsNumber():
		t = Of(Float64)
	default:
		return Type{}, false
	}
	return t.OrNull(a.Nullable || b.Nullable), true
}

func commonExact(a, b Type) Type {
	if a.IsInteger() && b.IsInteger() {
		for _, t := range []Type{a, b, Of(Int64)} {
			if t.Holds(a) && t.Holds(b) {
				return t
			}
		}
	}
	scale := max(a.Scale, b.Scale)
	return DecimalOf(max(a.WholeDigits(), b.WholeDigits())+scale, scale)
}

// Field is one column of a record layout.
type Field struct {
	Name     string
	Type     Type
	Header   string      // its name in a file's header, where that differs
	Format   *TimeFormat // how a date or time is spelled, where that is not the default
	Spelling Spelling
}

// Heading returns the field's name in a file's header.
func (f Field) Heading() string {
	if f.Header != "" {
		return f.Header
	}
	return f.Name
}
