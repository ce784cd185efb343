// Package vector holds rows a column at a time. Every type is stored as one
// 64-bit word per row, so moving rows about is the same few loops for all of them.
package vector

import (
	"math"
	"strings"
	"unsafe"

	"github.com/partita-etl/partita/schema"
)

// Class is how a vector's words are read.
type Class uint8

// The classes.
const (
	Int   Class = iota // bools, integers, decimals, dates and times
	Float              // IEEE 754 bits
	Text               // a Span of Data
)

// ClassOf returns the class that stores t.
func ClassOf(t schema.Type) Class {
	switch {
	case t.IsFloat():
		return Float
	case t.IsString() || t.Kind == schema.Binary:
		return Text
	}
	return Int
}

// Vector is one column of a batch. The word of a null row is arbitrary,
// except that a Span always lies inside Data.
type Vector struct {
	Class Class
	Words []int64
	High  []int64 // the upper halves of 128-bit values; empty while all fit in 64 bits
	Nulls []bool  // empty while no row is null
	Data  []byte  // may belong to another vector; Slack readable bytes follow it

	owned []byte
}

// New returns an empty vector for values of type t.
func New(t schema.Type) *Vector { return &Vector{Class: ClassOf(t)} }

// Resize returns s with length n, and with arbitrary content.
func Resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/4)
	}
	return s[:n]
}

// Zeroed returns s with length n, and cleared.
func Zeroed[T any](s []T, n int) []T {
	s = Resize(s, n)
	clear(s)
	return s
}

// Reset makes v n narrow, non-null rows whose words are yet to be set, and reuses its storage.
func (v *Vector) Reset(n int) {
	v.Words = Resize(v.Words, n)
	v.High = v.High[:0]
	v.Nulls = v.Nulls[:0]
	if v.Class == Text {
		v.Data = v.owned[:0]
		v.Reserve(0)
	}
}

// Adopt empties v and gives it storage to grow into.
func (v *Vector) Adopt(words []int64, data []byte) {
	*v = Vector{Class: v.Class, Words: words[:0], Data: data[:0], owned: data}
}

// Len returns the number of rows.
func (v *Vector) Len() int { return len(v.Words) }

// Size returns the bytes of storage that v holds.
func (v *Vector) Size() int { return 8*(cap(v.Words)+cap(v.High)) + cap(v.Nulls) + cap(v.owned) }

// HasNulls reports whether any row may be null.
func (v *Vector) HasNulls() bool { return len(v.Nulls) > 0 }

// IsNull reports whether a row is null.
func (v *Vector) IsNull(row int) bool { return len(v.Nulls) > 0 && v.Nulls[row] }

// NullMarks returns a mark for every row, to be read or set.
func (v *Vector) NullMarks() []bool {
	if len(v.Nulls) == 0 {
		v.Nulls = Zeroed(v.Nulls, v.Len())
	}
	return v.Nulls
}

// AddNulls makes null each row that is null in other.
func (v *Vector) AddNulls(other *Vector) {
	if !other.HasNulls() {
		return
	}
	if !v.HasNulls() {
		v.Nulls = append(v.Nulls, other.Nulls...)
		return
	}
	marks, others := View[uint8](v.Nulls), View[uint8](other.Nulls)
	for i, null := range others {
		marks[i] |= null
	}
}

// IsWide reports whether values are held in 128 bits.
func (v *Vector) IsWide() bool { return len(v.High) > 0 }

// Widen gives every row an upper half.
func (v *Vector) Widen() {
	if v.IsWide() {
		return
	}
	v.High = Resize(v.High, v.Len())
	for i, w := range v.Words {
		v.High[i] = w >> 63
	}
}

// Int128 returns a row of an Int vector.
func (v *Vector) Int128(row int) schema.Int128 {
	if len(v.High) == 0 {
		return schema.Int128From(v.Words[row])
	}
	return schema.Int128{Hi: v.High[row], Lo: uint64(v.Words[row])}
}

// SetInt128 sets a row of an Int vector, widening it if need be.
func (v *Vector) SetInt128(row int, x schema.Int128) {
	if len(v.High) > 0 || !x.IsInt64() {
		v.Widen()
		v.High[row] = x.Hi
	}
	v.Words[row] = x.Int64()
}

// Floats returns the words of a Float vector.
func (v *Vector) Floats() []float64 { return View[float64](v.Words) }

// View reads a slice's memory as elements of another pointer-free type.
func View[To, From any](s []From) []To {
	var to To
	var from From
	n := uintptr(len(s)) * unsafe.Sizeof(from) / unsafe.Sizeof(to)
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// Bit returns 1 for true and 0 for false, without a branch.
func Bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// Value returns one row.
func (v *Vector) Value(row int) schema.Value {
	value := v.Peek(row)
	value.Text = strings.Clone(value.Text)
	return value
}

// Peek is Value without a copy of the text, which lasts only as long as v's data.
func (v *Vector) Peek(row int) schema.Value {
	switch {
	case v.IsNull(row):
		return schema.Value{Null: true}
	case v.Class == Float:
		return schema.Value{Float: v.Floats()[row]}
	case v.Class == Text:
		text := v.Text(row)
		return schema.Value{Text: unsafe.String(unsafe.SliceData(text), len(text))}
	}
	return schema.Value{Int: v.Int128(row)}
}

// Set replaces one row. A Text vector must own its data.
func (v *Vector) Set(row int, value schema.Value) {
	if value.Null || v.HasNulls() {
		v.NullMarks()[row] = value.Null
	}
	switch v.Class {
	case Float:
		v.Words[row] = int64(math.Float64bits(value.Float))
	case Text:
		v.SetString(row, value.Text)
	default:
		v.SetInt128(row, value.Int)
	}
}

// Fill makes v n rows of one value.
func (v *Vector) Fill(n int, value schema.Value) {
	v.Reset(n)
	if n == 0 {
		return
	}
	v.Set(0, value)
	repeatFirst(v.Words)
	repeatFirst(v.High)
	repeatFirst(v.Nulls)
}

func repeatFirst[T any](s []T) {
	for done := 1; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

// Window makes v a read-only view of src's rows from low up to high.
func (v *Vector) Window(src *Vector, low, high int) {
	*v = Vector{Class: src.Class, Words: src.Words[low:high], Data: src.Data}
	if src.IsWide() {
		v.High = src.High[low:high]
	}
	if src.HasNulls() {
		v.Nulls = src.Nulls[low:high]
	}
}

// Windows makes each of dst a Window of the vector at its place in src.
func Windows(dst, src []*Vector, low, high int) []*Vector {
	for i, v := range src {
		if dst[i] == nil {
			dst[i] = new(Vector)
		}
		dst[i].Window(v, low, high)
	}
	return dst
}

// Extend lengthens s by n elements, doubling its storage so that appends stay linear.
func Extend[T any](s []T, n int) []T {
	if len(s)+n > cap(s) {
		s = append(make([]T, 0, max(2*cap(s), len(s)+n)), s...)
	}
	return s[:len(s)+n]
}
