package database

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// COPY's binary form spares the server a third of a load. A record is a count of values, and each one's length and bytes, all big-endian.
const (
	packedStart = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	packedEnd   = "\xff\xff"
	epochDays   = 10957 // from 1970 to 2000
)

var bigEndian = binary.BigEndian

// packer returns nil unless every column has a type whose binary form we know, and is sent values of just that kind.
func (*postgres) packer(columns []Column) packer {
	packers := make([]valuePacker, len(columns))
	for i, c := range columns {
		if packers[i] = valuePackerOf(c.oid, c.sent()); packers[i] == nil {
			return nil
		}
	}
	return func(dst []byte, values []*vector.Vector, row int) []byte {
		dst = bigEndian.AppendUint16(dst, uint16(len(values)))
		for i, v := range values {
			if dst = bigEndian.AppendUint32(dst, math.MaxUint32); !v.IsNull(row) {
				start := len(dst)
				dst = packers[i](dst, v, row)
				bigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
			}
		}
		return dst
	}
}

// appendNumberedPacked appends a record with a bigint before its values.
func appendNumberedPacked(dst []byte, number int64, record []byte) []byte {
	dst = bigEndian.AppendUint32(bigEndian.AppendUint16(dst, bigEndian.Uint16(record)+1), 8)
	return append(bigEndian.AppendUint64(dst, uint64(number)), record[2:]...)
}

type valuePacker func(dst []byte, v *vector.Vector, row int) []byte

func valuePackerOf(oid uint32, t schema.Type) valuePacker {
	whole, kind := t.IsExact() && t.Scale == 0, postgresKinds[oid]
	switch {
	case oid == pgNumeric && t.IsExact():
		return func(dst []byte, v *vector.Vector, row int) []byte { return appendNumeric(dst, v.Int128(row), t.Scale) }
	case (oid == pgText || oid == pgVarchar || oid == pgChar) && t.IsString(), oid == pgBytea && t.Kind == kind:
		return func(dst []byte, v *vector.Vector, row int) []byte { return append(dst, v.Text(row)...) }
	case oid == pgInt2 && whole:
		return packWord(2, 0)
	case oid == pgInt4 && whole:
		return packWord(4, 0)
	case oid == pgInt8 && whole:
		return packWord(8, 0)
	case t.Kind != kind:
		return nil
	case kind == schema.Float32:
		return func(dst []byte, v *vector.Vector, row int) []byte {
			return bigEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats()[row])))
		}
	case kind == schema.Bool:
		return packWord(1, 0)
	case kind == schema.Date:
		return packWord(4, epochDays)
	case kind == schema.Timestamp || kind == schema.TimestampTZ:
		return packWord(8, epochDays*schema.MicrosPerDay)
	}
	return packWord(8, 0) // a float64 or a time
}

func packWord(size int, epoch int64) valuePacker {
	return func(dst []byte, v *vector.Vector, row int) []byte {
		return bigEndian.AppendUint64(dst, uint64(v.Words[row]-epoch)<<(64-8*size))[:len(dst)+size]
	}
}

// appendNumeric writes a count of digits in base 10,000, the first one's power, the sign, the scale, and the digits.
func appendNumeric(dst []byte, value schema.Int128, scale int) []byte {
	const base, minus = 10_000, 0x4000
	var digits [12]uint16
	size := value.Abs()
	high, low, n := uint64(size.Hi), size.Lo, 0
	// The last digit has the places that are left over, padded with zeros.
	for padding := schema.Pow10(-scale & 3).Lo; high|low != 0; n, padding = n+1, 1 {
		var digit uint64
		if divisor := base / padding; high == 0 {
			low, digit = low/divisor, low%divisor
		} else {
			low, digit = bits.Div64(high%divisor, low, divisor)
			high /= divisor
		}
		digits[n] = uint16(digit * padding)
	}
	for _, word := range [...]int{n, n - 1 - (scale+3)/4, int(value.Hi>>63) & minus, scale} {
		dst = bigEndian.AppendUint16(dst, uint16(word))
	}
	for n--; n >= 0; n-- {
		dst = bigEndian.AppendUint16(dst, digits[n])
	}
	return dst
}
