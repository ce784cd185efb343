package cobol

import (
	"math"
	"math/bits"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// significant returns where a field has its nth byte, counting from the most significant.
func (c *codec) significant(n int) int {
	if c.little {
		return c.size - 1 - n
	}
	return n
}

func (c *codec) readBinary(raw []byte) (v schema.Int128) {
	if c.Item.Signed && raw[c.significant(0)] >= 0x80 {
		v = schema.Int128From(-1)
	}
	for n := range raw {
		v = schema.Int128{Hi: v.Hi<<8 | int64(v.Lo>>56), Lo: v.Lo<<8 | uint64(raw[c.significant(n)])}
	}
	return v
}

func (c *codec) writeBinary(field []byte, v schema.Int128) {
	for n := range field {
		field[c.significant(c.size-1-n)], v = byte(v.Lo), schema.Int128{Hi: v.Hi >> 8, Lo: v.Lo>>8 | uint64(v.Hi)<<56}
	}
}

// widen reads binary numbers of up to eight bytes, and adds to doubtful those that are out of range or over 18 digits.
func (c *codec) widen(values []int64, data vector.Bytes, at, doubtful []int32) []int32 {
	low, high := c.wordRange()
	offset, little, shift, mask := c.Offset, c.little, uint(64-8*c.size)%64, int64(-1)
	if !c.Item.Signed {
		mask = int64(uint64(math.MaxUint64) >> shift)
	}
	values = values[:len(at)]
	for i, start := range at {
		w := data.Word(int(start) + offset)
		if little {
			w <<= shift
		} else {
			w = bits.ReverseBytes64(w)
		}
		v := int64(w) >> shift & mask
		if values[i] = v; uint64(v-low) > uint64(high-low) {
			doubtful = append(doubtful, int32(i))
		}
	}
	return doubtful
}

// An IBM float has a sign bit, seven bits of a power of 16 plus this, and a fraction.
const hexBias = 64

func (c *codec) readFloat(raw []byte) (f float64, _ *schema.Problem) {
	stored := c.readBinary(raw)
	switch fractionBits := 8 * (c.size - 1); {
	case !c.IEEE:
		if f = math.Ldexp(float64(stored.Lo&(1<<fractionBits-1)), 4*(int(stored.Lo>>fractionBits&0x7f)-hexBias)-fractionBits); stored.Hi < 0 {
			f = -f
		}
	case c.size == 4:
		f = float64(math.Float32frombits(uint32(stored.Lo)))
	default:
		f = math.Float64frombits(stored.Lo)
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return 0, notFinite
	}
	return schema.PlainZero(f), nil
}

// writeFloat rounds to the nearest value that the field has, but not to zero or infinity.
func (c *codec) writeFloat(field []byte, f float64) *schema.Problem {
	stored := math.Float64bits(f)
	switch fractionBits := 8 * (c.size - 1); {
	case f == 0:
		stored = 0
	case !c.IEEE:
		_, twos := math.Frexp(f)
		power := (twos + 3) >> 2
		fraction := uint64(math.RoundToEven(math.Ldexp(math.Abs(f), fractionBits-4*power)))
		if fraction>>fractionBits != 0 {
			fraction, power = fraction>>4, power+1
		}
		if power < -hexBias || power >= hexBias {
			return schema.Overflow
		}
		stored = (stored>>63<<7|uint64(power+hexBias))<<fractionBits | fraction
	case c.size == 4:
		narrow := float32(f)
		if stored = uint64(math.Float32bits(narrow)); narrow == 0 || math.IsInf(float64(narrow), 0) {
			return schema.Overflow
		}
	}
	c.writeBinary(field, schema.Int128{Lo: stored})
	return nil
}
