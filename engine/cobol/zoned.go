package cobol

import (
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/copybook"
)

// signTable says what each byte means where a zoned number has its sign. The sign of a byte that cannot stand there is 0.
type signTable [256]struct{ digit, sign int8 }

// The signed digits in ASCII: as EBCDIC's come out when a file is converted as text, and as Micro Focus and GnuCOBOL write negative ones.
const (
	plusDigits       = "{ABCDEFGHI"
	minusDigits      = "}JKLMNOPQR"
	microFocusDigits = "pqrstuvwxy"
)

func newSignTable(item *copybook.Item, page *CodePage) *signTable {
	t := new(signTable)
	if item.SignSeparate {
		t[page.plain['+']].sign, t[page.plain['-']].sign = 1, -1
		return t
	}
	for d := range byte(10) {
		set := func(sign int8, bytes ...byte) {
			for _, b := range bytes {
				t[b].digit, t[b].sign = int8(d), sign
			}
		}
		switch set(1, page.plain['0']+d); {
		case !item.Signed:
		case page.EBCDIC:
			set(1, plusNibble<<4|d)
			set(-1, minusNibble<<4|d)
		default:
			set(1, plusDigits[d])
			set(-1, minusDigits[d], microFocusDigits[d])
		}
	}
	return t
}

// signPlace returns where the sign is, and where the plain digits start. An unsigned number's last digit stands for its sign.
func (c *codec) signPlace() (sign, plain int) {
	if c.Item.SignLeading {
		return 0, 1
	}
	return c.size - 1, 0
}

func (c *codec) readZoned(raw []byte) (schema.Int128, *schema.Problem) {
	for c.PaddedNumbers && len(raw) > 1 && c.CodePage.isBlank(raw[:1]) {
		raw = raw[1:]
	}
	// Padding after a fraction would leave the place of its point in doubt.
	for c.PaddedNumbers && c.Item.Scale == 0 && len(raw) > 1 && c.CodePage.isBlank(raw[len(raw)-1:]) {
		raw = raw[:len(raw)-1]
	}
	signAt, _ := c.signPlace()
	signAt = min(signAt, len(raw)-1)
	signed := c.signs[raw[signAt]]
	c.digits = c.digits[:0]
	for i, b := range raw {
		switch d := b - c.CodePage.plain['0']; {
		case signed.sign == 0 || i != signAt && d > 9:
			return schema.Int128{}, notZoned
		case i != signAt:
			c.digits = append(c.digits, d)
		case !c.Item.SignSeparate:
			c.digits = append(c.digits, byte(signed.digit))
		}
	}
	if len(c.digits) == 0 {
		return schema.Int128{}, notZoned
	}
	return numberOf(c.digits, signed.sign < 0), nil
}

func (c *codec) writeZoned(field []byte, v schema.Int128) {
	signAt, plain := c.signPlace()
	digits := field
	if c.Item.SignSeparate {
		digits, field[signAt] = field[plain:], c.CodePage.plain["+-"[vector.Bit(v.Hi < 0)]]
	}
	for i, d := range c.spell(v, c.Item.Digits) {
		digits[i] = c.CodePage.plain['0'] + d
	}
	if c.Item.Signed && !c.Item.SignSeparate {
		c.overpunch(&field[signAt], v)
	}
}

func (c *codec) overpunch(digit *byte, v schema.Int128) {
	switch d := *digit & 15; {
	case c.CodePage.EBCDIC:
		*digit = c.signNibble(v)<<4 | d
	case c.MicroFocusSigns && v.Hi < 0:
		*digit = microFocusDigits[d]
	case v.Hi < 0:
		*digit = minusDigits[d]
	case !c.MicroFocusSigns:
		*digit = plusDigits[d]
	}
}

// fromBytes returns the number that eight digits spell, the first in the lowest byte.
func fromBytes(w uint64) uint64 {
	w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}

// unzone reads zoned numbers of up to 18 digits, and adds the wrong ones to doubtful.
func (c *codec) unzone(values []int64, data vector.Bytes, at, doubtful []int32) []int32 {
	const each, sixes, zones = 0x0101010101010101, 0x0606060606060606, 0xf0f0f0f0f0f0f0f0
	signAt, plain := c.signPlace()
	count, plainWeight, signWeight := c.size-1, int64(1), int64(0)
	if !c.Item.SignSeparate && c.Item.SignLeading {
		signWeight = schema.Pow10(count).Int64()
	} else if !c.Item.SignSeparate {
		plainWeight, signWeight = 10, 1
	}
	zeros, head, signs := uint64(c.CodePage.plain['0'])*each, min(count, (count+7)%8+1), c.signs
	values = values[:len(at)]
	for i, start := range at {
		p := int(start) + c.Offset
		w := (data.Word(p+plain) ^ zeros) << uint(64-8*head)
		v, wrong := fromBytes(w), w|(w+sixes)
		for done := head; done < count; done += 8 {
			w = data.Word(p+plain+done) ^ zeros
			v, wrong = 1e8*v+fromBytes(w), wrong|w|(w+sixes)
		}
		signed := signs[data.Byte(p+signAt)]
		if values[i] = (int64(v)*plainWeight + int64(signed.digit)*signWeight) * int64(signed.sign); wrong&zones != 0 || signed.sign == 0 {
			doubtful = append(doubtful, int32(i))
		}
	}
	return doubtful
}
