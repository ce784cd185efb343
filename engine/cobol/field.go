package cobol

import (
	"bytes"
	"slices"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/copybook"
)

// Storage is what a copybook leaves open about its fields' bytes.
type Storage struct {
	CodePage           *CodePage
	LittleEndian       bool // of COMP and COMP-4
	NativeLittleEndian bool // of COMP-5 and IEEE floats
	IEEE               bool
	MicroFocusSigns    bool // in ASCII, a negative digit is written as p to y; both kinds are read
	KeepPadding        bool
	PaddedNumbers      bool // a zoned number may have spaces or low values around it
	PaddedArrays       bool // an array takes up its most room, whatever its count
}

// Field is a column to read or write.
type Field struct {
	copybook.Column
	ID    vector.ID
	Nulls [][]byte // the bytes that stand for null, or one byte that fills the field; the first is written
}

// The problems that a field's bytes can have.
var (
	notPacked     = &schema.Problem{Reason: schema.NotNumber.Reason, Cause: "is not a packed number"}
	notZoned      = &schema.Problem{Reason: schema.NotNumber.Reason, Cause: "is not a zoned number"}
	notEdited     = &schema.Problem{Reason: schema.NotNumber.Reason, Cause: "does not follow the picture"}
	notFinite     = &schema.Problem{Reason: schema.NotNumber.Reason, Cause: "is not a finite number"}
	notSigned     = &schema.Problem{Reason: schema.Overflow.Reason, Cause: "is negative, but the picture has no sign"}
	outOfPicture  = &schema.Problem{Reason: schema.Overflow.Reason, Cause: "has more digits than the picture"}
	readsAsNull   = &schema.Problem{Reason: schema.LostDigits.Reason, Cause: "would be written as the bytes that stand for null"}
	pastCount     = &schema.Problem{Reason: BadCount, Cause: "is in an element that the array's count leaves out"}
	notFieldSized = &schema.Problem{Reason: schema.TooLong.Reason, Cause: "does not have as many bytes as the field"}
)

// The reasons for which a whole record is refused.
const (
	WrongLength = "wrong_record_length"
	UnknownType = "unknown_record_type"
	BadCount    = "bad_array_count"
)

// codec converts between one field's bytes and its values.
type codec struct {
	Field
	*Storage
	size      int
	low, high schema.Int128 // of the stored digits
	little    bool
	signs     *signTable
	digits    []byte // working space
}

func newCodec(f Field, s *Storage) *codec {
	item := f.Item
	c := &codec{Field: f, Storage: s, size: item.Size, little: s.NativeLittleEndian}
	if item.Usage == copybook.Float && !s.IEEE {
		c.little = false
	} else if item.Usage == copybook.Binary {
		c.little = s.LittleEndian
	}
	if item.Usage == copybook.Zoned || item.Usage == copybook.Edited {
		c.signs = newSignTable(item, s.CodePage)
	}
	one := schema.Int128From(1)
	switch {
	case !item.FullRange:
		c.high = schema.Pow10(item.Digits).Sub(one)
		c.low = c.high.Neg()
	case item.Signed:
		c.high = schema.Int128{Lo: 1<<(8*c.size-1) - 1}
		c.low = c.high.Neg().Sub(one)
	default:
		c.high = schema.Int128{Lo: 1<<(8*c.size) - 1}
	}
	if !item.Signed {
		c.low = schema.Int128{}
	}
	return c
}

func (c *codec) isRaw() bool { return c.Type.Kind == schema.Binary }

func (c *codec) isNull(raw []byte) bool {
	return slices.ContainsFunc(c.Nulls, func(null []byte) bool {
		return raw[0] == null[0] && (len(null) == 1 && bytes.Count(raw, null) == len(raw) || bytes.Equal(raw, null))
	})
}

func (c *codec) checkRange(v schema.Int128) *schema.Problem {
	switch {
	case v.Within(c.low, c.high):
		return nil
	case v.Hi < 0 && !c.Item.Signed:
		return notSigned
	}
	return outOfPicture
}

// exact returns the unscaled value of an integer or a decimal. It is the definition that the batch kernels are shortcuts for.
func (c *codec) exact(raw []byte) (v schema.Int128, problem *schema.Problem) {
	switch c.Item.Usage {
	case copybook.Zoned:
		v, problem = c.readZoned(raw)
	case copybook.Edited:
		v, problem = c.readEdited(raw)
	case copybook.Packed, copybook.Unsigned:
		v, problem = c.readPacked(raw)
	default:
		v = c.readBinary(raw)
	}
	if problem == nil {
		problem = c.checkRange(v)
	}
	if problem == nil && c.Item.Scale < 0 {
		var fits bool
		if v, fits = v.Mul(schema.Pow10(-c.Item.Scale)); !fits || !v.Within(schema.DecimalOf(schema.MaxPrecision, 0).Range()) {
			problem = schema.Overflow
		}
	}
	return v, problem
}

// unpadded returns a text field's bytes less the spaces and low values that fill it.
func (c *codec) unpadded(raw []byte) []byte {
	for !c.KeepPadding && len(raw) > 0 {
		switch {
		case c.Item.Justified && c.CodePage.isBlank(raw[:1]):
			raw = raw[1:]
		case !c.Item.Justified && c.CodePage.isBlank(raw[len(raw)-1:]):
			raw = raw[:len(raw)-1]
		default:
			return raw
		}
	}
	return raw
}

// write fills a field with a row that is not null. An exact one has a scale of its own.
func (c *codec) write(field []byte, v *vector.Vector, row, scale int) (problem *schema.Problem) {
	switch {
	case v.Class == vector.Int:
		problem = c.writeExact(field, v.Int128(row), scale)
	case v.Class == vector.Float:
		problem = c.writeFloat(field, v.Floats()[row])
	case !c.isRaw():
		problem = c.writeText(field, v.Text(row))
	case copy(field, v.Text(row)) < len(field) || len(v.Text(row)) > len(field):
		problem = notFieldSized
	}
	if problem == nil && c.Nulls != nil && c.isNull(field) {
		return readsAsNull
	}
	return problem
}

func (c *codec) writeNull(field []byte) {
	if copy(field, c.Nulls[0]) == 1 {
		fill(field, field[0])
	}
}

func (c *codec) writeText(field, value []byte) *schema.Problem {
	n, problem := c.CodePage.encode(field, value)
	padding := field[n:]
	if c.Item.Justified {
		copy(field[len(padding):], field[:n])
		padding = field[:len(padding)]
	}
	fill(padding, c.CodePage.Space())
	return problem
}

func (c *codec) writeExact(field []byte, v schema.Int128, scale int) *schema.Problem {
	if scale < c.Item.Scale {
		var fits bool
		if v, fits = v.Mul(schema.Pow10(c.Item.Scale - scale)); !fits {
			return outOfPicture
		}
	}
	for scale > c.Item.Scale {
		places := min(scale-c.Item.Scale, schema.MaxPrecision)
		var lost schema.Int128
		if v, lost = v.QuoRem(schema.Pow10(places)); !lost.IsZero() {
			return schema.LostDigits
		}
		scale -= places
	}
	if problem := c.checkRange(v); problem != nil {
		return problem
	}
	switch c.Item.Usage {
	case copybook.Zoned:
		c.writeZoned(field, v)
	case copybook.Edited:
		c.writeEdited(field, v)
	case copybook.Packed, copybook.Unsigned:
		c.writePacked(field, v)
	default:
		c.writeBinary(field, v)
	}
	return nil
}

// wordDigits is how many decimal digits always fit in a word.
const wordDigits = 18

// numberOf returns the number that some digits, each from 0 to 9, spell. Past 38 digits it gives one that no picture holds.
func numberOf(digits []byte, negative bool) (v schema.Int128) {
	for len(digits) > 0 && digits[0] == 0 {
		digits = digits[1:]
	}
	if len(digits) > schema.MaxPrecision {
		return schema.Pow10(schema.MaxPrecision)
	}
	for group := range slices.Chunk(digits, wordDigits) {
		var w int64
		for _, d := range group {
			w = 10*w + int64(d)
		}
		v, _ = v.Mul(schema.Pow10(len(group)))
		v = v.Add(schema.Int128From(w))
	}
	return v.NegIf(negative)
}

// spell returns the last n digits of a number, each from 0 to 9.
func (c *codec) spell(v schema.Int128, n int) []byte {
	c.digits, v = vector.Resize(c.digits, n), v.Abs()
	for n > 0 {
		group := v
		if v = (schema.Int128{}); group.Hi != 0 || group.Lo >= 1e18 {
			v, group = group.QuoRem(schema.Pow10(wordDigits))
		}
		for w, end := group.Lo, max(n-wordDigits, 0); n > end; w /= 10 {
			n--
			c.digits[n] = byte(w % 10)
		}
	}
	return c.digits
}
