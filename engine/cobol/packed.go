package cobol

import (
	"math/bits"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/copybook"
)

// The sign nibbles. Machines take A, B and E too, but no compiler writes them, so they are likelier text in the wrong place.
const (
	plusNibble     = 0xc
	minusNibble    = 0xd
	unsignedNibble = 0xf
)

var nibbleSigns = [16]int64{plusNibble: 1, minusNibble: -1, unsignedNibble: 1}

func (c *codec) readPacked(raw []byte) (schema.Int128, *schema.Problem) {
	c.digits = c.digits[:0]
	for _, b := range raw {
		c.digits = append(c.digits, b>>4, b&15)
	}
	digits, sign := c.digits, int64(1)
	if c.Item.Usage == copybook.Packed {
		digits, sign = digits[:len(digits)-1], nibbleSigns[digits[len(digits)-1]]
	}
	for _, d := range digits {
		if d > 9 || sign == 0 {
			return schema.Int128{}, notPacked
		}
	}
	return numberOf(digits, sign < 0), nil
}

func (c *codec) writePacked(field []byte, v schema.Int128) {
	if magnitude := v.Abs(); magnitude.Hi == 0 && c.Item.Usage == copybook.Packed {
		field[len(field)-1] = byte(magnitude.Lo%10)<<4 | c.signNibble(v)
		for i, w := len(field)-2, magnitude.Lo/10; i >= 0; i, w = i-1, w/100 {
			pair := byte(w % 100)
			field[i] = pair + pair/10*6
		}
		return
	}
	var nibbles []byte
	if c.Item.Usage == copybook.Unsigned {
		nibbles = c.spell(v, 2*len(field))
	} else {
		c.digits = append(c.spell(v, 2*len(field)-1), c.signNibble(v))
		nibbles = c.digits
	}
	for i := range field {
		field[i] = nibbles[2*i]<<4 | nibbles[2*i+1]
	}
}

func (c *codec) signNibble(v schema.Int128) byte {
	switch {
	case v.Hi < 0:
		return minusNibble
	case c.Item.Signed:
		return plusNibble
	}
	return unsignedNibble
}

// overNine is not zero if a nibble is no digit.
func overNine(w uint64) uint64 { return w & (w<<1 | w<<2) & 0x8888888888888888 }

// fromNibbles returns the number that 16 digits spell. Each step takes from a pair of lanes what the upper one is overvalued by.
func fromNibbles(w uint64) uint64 {
	w -= (w >> 4 & 0x0f0f0f0f0f0f0f0f) * (1<<4 - 1e1)
	w -= (w >> 8 & 0x00ff00ff00ff00ff) * (1<<8 - 1e2)
	w -= (w >> 16 & 0x0000ffff0000ffff) * (1<<16 - 1e4)
	return w - (w>>32)*(1<<32-1e8)
}

// unpack reads packed numbers of up to 16 bytes, and adds to doubtful those that are wrong or over 18 digits.
func (c *codec) unpack(values []int64, records []byte, at, doubtful []int32) []int32 {
	data := vector.BytesOf(records)
	low, high := c.wordRange()
	offset, shift, span := c.Offset, uint(64-8*c.size)%64, uint64(high-low)
	values = values[:len(at)]
	if c.size <= 8 {
		for i := unpackSound(values, records, at, offset, c.size, low, high); i < len(at); i++ {
			w := bits.ReverseBytes64(data.Word(int(at[i])+offset)) >> shift
			sign := nibbleSigns[w&15]
			v := int64(fromNibbles(w>>4)) * sign
			if values[i] = v; overNine(w>>4) != 0 || sign == 0 || uint64(v-low) > span {
				doubtful = append(doubtful, int32(i))
			}
		}
		return doubtful
	}
	last := offset + c.size - 8
	for i, start := range at {
		upper, w := bits.ReverseBytes64(data.Word(int(start)+offset))>>shift, bits.ReverseBytes64(data.Word(int(start)+last))
		sign := nibbleSigns[w&15]
		v := int64(fromNibbles(upper)*1e15+fromNibbles(w>>4)) * sign
		if values[i] = v; overNine(w>>4)|overNine(upper)|upper>>12 != 0 || sign == 0 || uint64(v-low) > span {
			doubtful = append(doubtful, int32(i))
		}
	}
	return doubtful
}

// wordRange returns the picture's range, held to 18 digits.
func (c *codec) wordRange() (low, high int64) {
	high = 1e18 - 1
	if low = -high; c.low.IsInt64() {
		low = max(low, c.low.Int64())
	}
	if c.high.IsInt64() {
		high = min(high, c.high.Int64())
	}
	return low, high
}
