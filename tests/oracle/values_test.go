package oracle

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/partita-etl/partita/schema"
)

func (d dice) columnType() schema.Type {
	t := schema.Of(pick(d, schema.Int64, schema.Int64, schema.String, schema.String, schema.String, schema.Decimal, schema.Decimal, schema.Decimal,
		schema.Int32, schema.Date, schema.Float64, schema.Timestamp, pick(d, schema.Kinds()...), pick(d, schema.Kinds()...), pick(d, schema.Kinds()...)))
	return d.sized(t.Kind).OrNull(!d.oneIn(3))
}

// sized returns a type of a kind. Decimals of 18 and 19 digits stand on either side of the engine's word.
func (d dice) sized(kind schema.Kind) schema.Type {
	t := schema.Of(kind)
	switch {
	case kind == schema.Decimal:
		precision := pick(d, 12, 4, 18, 19, 38, 1+d.below(38))
		t = schema.DecimalOf(precision, min(pick(d, 2, 0, 4, d.below(precision+1)), precision))
	case kind == schema.Char, kind == schema.String && d.oneIn(5):
		t.Length = pick(d, 3, 1, 9)
	}
	return t
}

var textPieces = []string{
	"a", "b", "A", "ab", " ", "1", "0", "42", "-", ".", ",", `"`, "'", "é", "Ł", "ł", "ß", "日", "😀", "\t", "\n", "\r\n", "|", ";", "\\", "<&>", "%", "e\u0301",
	"abcdefgh", "abcdefghijklmnopqrstuvwxyz0123456789",
}

// common values make keys meet. Others are what a function would like to be given.
var (
	commonTexts = []string{"a", "b", "A", "", "ab"}
	usefulTexts = []string{"1", "-2.50", "1e2", "true", "2024-02-29", "10:30:00", "2024-02-29 10:30:00", "a,b,,c", "QW5u", "00ff", "0101", " a  b ", "[a-b]+", "(a)|(.)"}
)

var edges = map[schema.Kind][]string{
	schema.Bool:      {"false", "true"},
	schema.Binary:    {"00", "61", "ff", "c3a9", "0001", "6162636465666768ff"},
	schema.Float32:   {"0", "1", "2", "-1", "0.5", "0.1", "-2.5", "16777216", "3.4028235e38", "1e-45"},
	schema.Float64:   {"0", "1", "2", "-1", "0.5", "0.1", "-2.5", "1e16", "9007199254740993", "1.7976931348623157e308", "-1e308", "5e-324", "1e-7"},
	schema.Date:      {"2024-02-29", "2024-01-31", "1970-01-01", "1969-12-31", "0001-01-01", "9999-12-31", "1900-02-28", "2021-01-03"},
	schema.Time:      {"12:00:00", "00:00:00", "23:59:59.999999", "09:05:00.5"},
	schema.Timestamp: {"2024-02-29 12:00:00", "1970-01-01 00:00:00", "1969-12-31 23:59:59.5", "0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"},
}

var layouts = map[schema.Kind]string{schema.Date: time.DateOnly, schema.Time: "15:04:05.999999", schema.Timestamp: "2006-01-02 15:04:05.999999"}

// value returns the text of a value of a type.
func (d dice) value(t schema.Type) string {
	switch {
	case t.IsExact():
		return d.exact(t)
	case t.IsString():
		text := []rune(d.text())
		if t.Length > 0 {
			text = text[:min(len(text), t.Length)]
		}
		return string(text)
	case t.Kind == schema.TimestampTZ:
		return d.value(schema.Of(schema.Timestamp)) + "Z"
	case t.IsFloat() && d.oneIn(3):
		return strconv.FormatFloat(float64(d.skewed(-1e6, 1e6))/pick(d, 1000.0, 7, 1e12), 'g', -1, 32<<(t.Kind-schema.Float32))
	case t.IsTemporal() && d.oneIn(3):
		return time.Unix(int64(d.skewed(-3e9, 3e9)), 1000*int64(d.skewed(0, 999999))).UTC().Format(layouts[t.Kind])
	}
	return edges[t.Kind][d.skewed(0, len(edges[t.Kind])-1)]
}

func (d dice) text() (text string) {
	switch d.below(4) {
	case 0, 1:
		return pick(d, commonTexts...)
	case 2:
		return pick(d, usefulTexts...)
	}
	for range d.skewed(1, 6) {
		text += pick(d, textPieces...)
	}
	return text
}

func (d dice) exact(t schema.Type) string {
	lowest, highest := t.Range()
	low, high, unit := lowest.Big(), highest.Big(), schema.Pow10(t.Scale).Big()
	n := big.NewInt(int64(d.skewed(-2, 4)))
	switch d.below(8) {
	case 4: // halves, for rounding
		n.Mul(big.NewInt(int64(10*d.skewed(-30, 30)+5)), schema.Pow10(d.below(max(t.Scale, 1))).Big())
	case 5:
		n.SetInt64(int64(d.skewed(-1e6, 1e6)))
	case 6:
		n.Add(n, pick(d, high, low, new(big.Int).Lsh(big.NewInt(1), 63), new(big.Int).Lsh(big.NewInt(-1), 63)))
	case 7:
		n.Quo(high, big.NewInt(int64(pick(d, 1, -1)*d.skewed(2, 1e9))))
	default:
		n.Mul(n, unit)
	}
	if n.Cmp(low) < 0 {
		n = low
	} else if n.Cmp(high) > 0 {
		n = high
	}
	return new(big.Rat).SetFrac(n, unit).FloatString(t.Scale)
}

// oddTexts are other spellings, and what is no value at all.
var oddTexts = []string{
	"x", " ", " 1 ", "+01", "1.0", "1e2", "1.005", "1,5", "-0", "1e400", "NaN", "99999999999999999999999999999999999999999", "YES", "0F",
	"2023-02-29", "20240131", "2024/1/31", "31 Jan 2024", "31/01/2024", "2024-01-31T10:00:00", "2024-01-31 10:00:00+02:00", "24:00:00", "1:05 PM", "a\xffb",
}

// palette is the values of one column. Rows draw on it, evenly or with skew, so that keys repeat.
type palette struct {
	values      []string
	even        bool
	nulls, dirt int // once in so many, or never
}

func (d dice) palette(t schema.Type, rows int) (p palette) {
	for range pick(d, 3, 1, 6, 12, 1+rows/2, 1+rows/2) {
		p.values = append(p.values, d.value(t))
	}
	if p.even = d.oneIn(2); t.Nullable {
		p.nulls = pick(d, 8, 0, 8, 3, 8, 20, 3, 1)
	}
	if d.oneIn(8) {
		p.dirt = 6
	}
	return p
}

func (d dice) field(p palette, delimiter string) string {
	value := p.values[d.skewed(0, len(p.values)-1)]
	if p.even {
		value = pick(d, p.values...)
	}
	switch {
	case p.nulls > 0 && d.oneIn(p.nulls):
		return ""
	case p.dirt > 0 && d.oneIn(p.dirt):
		if value = pick(d, oddTexts...); d.oneIn(8) {
			return pick(d, "", `"a"b`, `a"b`, "1"+delimiter+"2")
		}
	}
	if value == "" || strings.ContainsAny(value, delimiter+"\"\r\n") || p.dirt > 0 && d.oneIn(4) {
		return fmt.Sprintf(`"%s"`, strings.ReplaceAll(value, `"`, `""`))
	}
	return value
}
