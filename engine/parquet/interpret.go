package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

var (
	notFinite = &schema.Problem{Reason: schema.NotNumber.Reason, Cause: "is not a finite number"}
	notText   = &schema.Problem{Reason: schema.NotUTF8.Reason, Cause: "is not valid UTF-8; declare the column as binary"}
)

// interpreter turns stored words into values of a natural type.
type interpreter struct {
	storage
	natural schema.Type

	stored, values *vector.Vector
	converted      vector.Vector
	faults         []text.Fault // rows that have no natural value
	unfit          []bool       // the same, by row; empty if there are none
}

func (p *interpreter) fail(row int, problem *schema.Problem) {
	if len(p.unfit) == 0 {
		p.unfit = vector.Zeroed(p.unfit, p.stored.Len())
	}
	p.faults, p.unfit[row] = append(p.faults, text.Fault{Row: int32(row), Problem: problem}), true
}

// convert returns the words of a result that is not the stored vector itself.
func (p *interpreter) convert() []int64 {
	p.values, p.converted.Class = &p.converted, p.stored.Class
	p.converted.Reset(p.stored.Len())
	p.converted.AddNulls(p.stored)
	clear(p.converted.Words)
	return p.converted.Words
}

// interpret returns values that last as long as stored does.
func (p *interpreter) interpret(stored *vector.Vector, isASCII bool) *vector.Vector {
	stored.Class = vector.ClassOf(p.natural)
	p.stored, p.values, p.faults, p.unfit = stored, stored, p.faults[:0], p.unfit[:0]
	switch kind := p.natural.Kind; {
	case p.meaning.Kind == schema.Null:
		p.convert()
		p.converted.Fill(stored.Len(), schema.Value{Null: true})
	case p.isUUID && kind == schema.String:
		p.spellUUIDs()
	case kind == schema.String && !isASCII, kind == schema.Binary:
		p.checkTexts()
	case p.natural.IsFloat():
		p.readFloats()
	case p.physical == format.Int96:
		p.readJulian()
	case p.natural.IsTemporal():
		p.readTimes()
	case kind == schema.Decimal && p.isBytes():
		p.readDecimals()
	case p.meaning.Kind >= schema.Uint8 && p.meaning.Kind <= schema.Uint64:
		p.readUnsigned()
	}
	return p.values
}

func (p *interpreter) spellUUIDs() {
	for row := range p.convert() {
		if id := p.stored.Text(row); !p.stored.IsNull(row) {
			var buffer [36]byte
			spelled := hex.AppendEncode(buffer[:0], id[:4])
			for _, part := range [][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
				spelled = hex.AppendEncode(append(spelled, '-'), part)
			}
			p.converted.SetText(row, spelled)
		}
	}
}

func (p *interpreter) checkTexts() {
	isBinary := p.natural.Kind == schema.Binary
	for row, s := range p.stored.Spans() {
		if isBinary && s.Len() > schema.MaxBinaryBytes {
			p.fail(row, schema.TooLong)
		} else if !isBinary && !utf8.Valid(p.stored.Text(row)) {
			p.fail(row, notText)
		}
	}
}

func (p *interpreter) float(row int) float64 {
	switch w := p.stored.Words[row]; {
	case p.width == 8:
		return math.Float64frombits(uint64(w))
	case p.width == 4:
		return float64(math.Float32frombits(uint32(w)))
	case p.stored.IsNull(row):
		return 0
	}
	return halfFloat(binary.LittleEndian.Uint16(p.stored.Text(row)))
}

func halfFloat(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return math.Ldexp(sign*fraction, -24)
	case exponent < 31:
		return math.Ldexp(sign*(1024+fraction), exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

func (p *interpreter) readFloats() {
	floats := vector.View[float64](p.convert())
	for row := range floats {
		if f := p.float(row); math.Abs(f) <= math.MaxFloat64 {
			floats[row] = schema.PlainZero(f)
		} else {
			p.fail(row, notFinite)
		}
	}
}

// julian returns the days since 1970 and the nanoseconds of an INT96.
func (p *interpreter) julian(row int) (days, nanos int64) {
	const dayOf1970 = 2_440_588
	value := p.stored.Text(row)
	return int64(int32(binary.LittleEndian.Uint32(value[8:]))) - dayOf1970, int64(binary.LittleEndian.Uint64(value))
}

func (p *interpreter) readJulian() {
	first, last := p.natural.Span()
	words := p.convert()
	for row := range words {
		if p.stored.IsNull(row) {
			continue
		}
		days, nanos := p.julian(row)
		switch w := min(max(days, -1e7), 1e7)*schema.MicrosPerDay + nanos/1000; {
		case w < first || w > last:
			p.fail(row, schema.Overflow)
		case nanos%1000 != 0:
			p.fail(row, schema.LostDigits)
		default:
			words[row] = w
		}
	}
}

func (p *interpreter) readTimes() {
	first, last := p.natural.Span()
	words, factor := p.convert(), int64(1)
	if p.unit == time.Millisecond {
		first, last, factor = first/1000, last/1000, 1000
	}
	inNanos := p.unit == time.Nanosecond
	for row, w := range p.stored.Words {
		if inNanos {
			if p.isInfinite(w) {
				p.fail(row, schema.Overflow)
				continue
			}
			if w%1000 != 0 {
				p.fail(row, schema.LostDigits)
				continue
			}
			w /= 1000
		}
		if w < first || w > last {
			p.fail(row, schema.Overflow)
			continue
		}
		words[row] = w * factor
	}
}

func (p *interpreter) readUnsigned() {
	words := p.convert()
	for row, w := range p.stored.Words {
		switch {
		case p.width == 4:
			words[row] = int64(uint32(w))
		case w >= 0 && !p.converted.IsWide():
			words[row] = w
		default:
			p.converted.SetInt128(row, schema.Int128{Lo: uint64(w)})
		}
	}
}

func (p *interpreter) readDecimals() {
	low, high := p.natural.Range()
	for row := range p.convert() {
		if x, fits := bigEndian(p.stored.Text(row)); fits && (x.IsInt64() || x.Within(low, high)) {
			p.converted.SetInt128(row, x)
		} else {
			p.fail(row, schema.Overflow)
		}
	}
}

// bigEndian reads a two's complement number of any length.
func bigEndian(b []byte) (x schema.Int128, fits bool) {
	if len(b) == 16 {
		return schema.Int128{Hi: int64(binary.BigEndian.Uint64(b)), Lo: binary.BigEndian.Uint64(b[8:])}, true
	}
	if len(b) > 0 {
		x = schema.Int128From(int64(int8(b[0])) >> 8)
	}
	for _, c := range b {
		if x.Hi<<8>>8 != x.Hi {
			return x, false
		}
		x = schema.Int128{Hi: x.Hi<<8 | int64(x.Lo>>56), Lo: x.Lo<<8 | uint64(c)}
	}
	return x, true
}

// appendText appends a row of the last batch as the file has it, even if that is no value of ours.
func (p *interpreter) appendText(dst []byte, row int) []byte {
	const timestampLayout = "2006-01-02 15:04:05.999999999"
	w := p.stored.Words[row]
	switch kind := p.natural.Kind; {
	case len(p.unfit) == 0 || !p.unfit[row] || p.stored.Class == vector.Text:
		return schema.AppendText(dst, p.natural, p.values.Peek(row))
	case p.natural.IsFloat():
		return strconv.AppendFloat(dst, p.float(row), 'g', -1, 64)
	case kind == schema.Decimal:
		return appendHugeDecimal(dst, p.stored.Text(row), p.natural.Scale)
	case p.physical == format.Int96:
		days, nanos := p.julian(row)
		return time.Unix(days*24*60*60, nanos).UTC().AppendFormat(dst, timestampLayout)
	case p.isInfinite(w) && w < 0:
		return append(dst, "-infinity"...)
	case p.isInfinite(w):
		return append(dst, "infinity"...)
	case kind == schema.Date:
		return time.Unix(w*24*60*60, 0).UTC().AppendFormat(dst, time.DateOnly)
	}
	perSecond := int64(time.Second / p.unit)
	moment := time.Unix(w/perSecond, w%perSecond*int64(p.unit)).UTC()
	if p.natural.Kind != schema.Time {
		return moment.AppendFormat(dst, timestampLayout)
	}
	if w < 0 {
		dst, moment = append(dst, '-'), time.Unix(-(w/perSecond), -(w%perSecond)*int64(p.unit)).UTC()
	}
	if moment.Unix() < 10*60*60 {
		dst = append(dst, '0')
	}
	return moment.AppendFormat(strconv.AppendInt(dst, moment.Unix()/(60*60), 10), ":04:05.999999999")
}

// isInfinite knows the words that DuckDB writes for an endless date or timestamp.
func (p *interpreter) isInfinite(w int64) bool {
	return max(w, -w) == math.MaxInt64>>(64-8*p.width)
}

func appendHugeDecimal(dst, value []byte, scale int) []byte {
	const longest = 64 // bytes; more would be slow to turn into digits, and no help
	if len(value) > longest {
		return append(hex.AppendEncode(append(dst, "0x"...), value[:longest]), "..."...)
	}
	x := new(big.Int).SetBytes(value)
	if value[0] >= 0x80 {
		x.Sub(x, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
	}
	return append(dst, new(big.Rat).SetFrac(x, schema.Pow10(scale).Big()).FloatString(scale)...)
}
