package text

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

func testedTypes() []schema.Type {
	types := []schema.Type{{Kind: schema.Char, Length: 6}, {Kind: schema.String, Length: 6}, schema.DecimalOf(38, 38), schema.DecimalOf(38, 0)}
	for scale := range 21 {
		types = append(types, schema.DecimalOf(scale+2, scale), schema.DecimalOf(scale+17, scale))
	}
	for _, kind := range schema.Kinds() {
		if kind != schema.Decimal && kind != schema.Char {
			types = append(types, schema.Of(kind))
		}
	}
	return types
}

func randomText(r *rand.Rand, most int) (s string) {
	for range r.IntN(most + 1) {
		s += []string{"a", "b", "c", " ", "7", "é", "日", "😀"}[r.IntN(8)>>r.IntN(2)]
	}
	return s
}

// randomValue returns a value of t. Unless wide is set, it fits in 64 bits.
func randomValue(r *rand.Rand, t schema.Type, wide bool) schema.Value {
	date, clock := schema.MinDate+r.Int64N(schema.MaxDate-schema.MinDate+1), r.Int64N(schema.MicrosPerDay)
	clock -= clock % schema.Pow10(r.IntN(7)).Int64()
	switch {
	case t.IsExact():
		for {
			n := schema.Int128From(int64(r.Uint64()) >> r.IntN(64))
			if r.IntN(3) == 0 {
				n = schema.Pow10(r.IntN(19)).Sub(schema.Int128From(r.Int64N(2))).NegIf(r.IntN(2) == 0)
			} else if wide {
				n = schema.Int128{Hi: n.Int64() >> r.IntN(64), Lo: r.Uint64() >> r.IntN(64)}
			}
			if n.Within(t.Range()) {
				return schema.Value{Int: n}
			}
		}
	case t.IsFloat():
		return schema.Value{Float: float64(float32(r.NormFloat64() * math.Pow10(r.IntN(40)-20)))}
	case vector.ClassOf(t) == vector.Text:
		return schema.Value{Text: randomText(r, 8)}
	}
	return schema.IntValue(map[schema.Kind]int64{
		schema.Bool: date & 1, schema.Date: date, schema.Time: clock,
		schema.Timestamp: date*schema.MicrosPerDay + clock, schema.TimestampTZ: date*schema.MicrosPerDay + clock,
	}[t.Kind])
}

func mutated(r *rand.Rand, text []byte, anyByte bool) []byte {
	const likely = "0123456789000.--+e :T/"
	for range r.IntN(3) {
		c, at := likely[r.IntN(len(likely))], r.IntN(len(text)+1)
		if anyByte && r.IntN(5) == 0 {
			c = byte(r.Uint32())
		}
		switch kind := r.IntN(7); {
		case !anyByte || kind < 2 || at == len(text):
			for at < len(text) && !utf8.RuneStart(text[at]) {
				at++
			}
			text = slices.Insert(text, at, c)
		case kind < 5:
			text[at] = c
		case kind < 6:
			text = slices.Delete(text, at, at+1)
		default:
			text = text[:at]
		}
	}
	return text
}

const rows = 2000

func TestParserEqualsSchema(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, typ := range testedTypes() {
		parser, src, dst := Parser{Type: typ}, vector.New(schema.Of(schema.String)), vector.New(typ)
		for round := range 10 {
			src.Reset(rows)
			for row := range rows {
				src.SetText(row, mutated(r, schema.AppendText(nil, typ, randomValue(r, typ, round%5 == 1)), typ.Kind != schema.String))
				if round%2 == 1 && r.IntN(9) == 0 {
					src.NullMarks()[row] = true
				}
			}
			problems := make([]*schema.Problem, rows)
			for _, fault := range parser.Parse(dst, src) {
				problems[fault.Row] = fault.Problem
			}
			for row := range rows {
				want, problem := schema.Parse(typ, src.Text(row))
				if src.IsNull(row) {
					want, problem = schema.Value{Null: true}, nil
				}
				if problems[row] != problem || problem == nil && dst.Value(row) != want {
					t.Fatalf("%q as %s: got %+v and %v, want %+v and %v", src.Text(row), typ, dst.Value(row), problems[row], want, problem)
				}
			}
		}
	}
}

func TestFormatterEqualsSchema(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, typ := range testedTypes() {
		formatter, src, dst := Formatter{Type: typ}, vector.New(typ), vector.New(schema.Of(schema.String))
		for round := range 6 {
			src.Reset(rows)
			for row := range rows {
				if src.Set(row, randomValue(r, typ, round == 1)); round%2 == 1 && r.IntN(9) == 0 {
					if src.NullMarks()[row] = true; src.Class != vector.Text {
						src.Words[row] = int64(r.Uint64())
					}
				}
			}
			formatter.Text(dst, src)
			for row := range rows {
				if got, want := dst.Value(row), src.Value(row); got.Null != want.Null || got.Text != schema.Format(typ, want) {
					t.Fatalf("%s: got %+v, want %q", typ, got, schema.Format(typ, want))
				}
			}
		}
	}
}

func TestCharactersEqualRunes(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	v := vector.New(schema.Of(schema.String))
	v.Reset(rows)
	for row := range rows {
		v.SetString(row, randomText(r, 30))
	}
	for row := range rows {
		s := v.Text(row)
		runes := []rune(string(s))
		if Characters(s) != len(runes) || IsASCII(s) != (len(runes) == len(s)) {
			t.Fatalf("%q: got %d characters, ASCII: %t", s, Characters(s), IsASCII(s))
		}
		for n := -1; n <= len(s)+1; n++ {
			if want := len(string(runes[:min(max(n, 0), len(runes))])); Skip(s, int64(n)) != want {
				t.Fatalf("%q: %d characters end at %d, want %d", s, n, Skip(s, int64(n)), want)
			}
		}
	}
}
