package expressions

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

const batchRows = 2048

// argumentTypes are those of the columns that the tests pass to every entry. A column's ID is its place here, from 1.
var argumentTypes = []schema.Type{
	schema.DecimalOf(12, 2), schema.Of(schema.Int64), schema.Of(schema.String), schema.Of(schema.Float64), schema.Of(schema.Date),
	schema.Of(schema.Timestamp), schema.Of(schema.Time), schema.Of(schema.Bool), schema.Of(schema.Binary),
	schema.Of(schema.Int8), schema.Of(schema.Uint64), schema.DecimalOf(38, 20), schema.Of(schema.Float32), schema.Of(schema.TimestampTZ),
	{Kind: schema.String, Length: 40},
}

var constants = map[string][]string{
	"places": {"1"}, "group": {"1"}, "digits": {"12"}, "precision": {"20"}, "scale": {"2"}, "length": {"50"},
	"mode": {"half_even", "floor"}, "unit": {"month", "hour"}, "weekday": {"Thu"}, "origin": {"Mon"}, "encoding": {"ibm037", "utf-8"},
	"format":  {"%yyyy%mm%dd", "%hh%nn%ss", "%eee %ddd %yyyy %WW %H:%nn %aa"},
	"pattern": {"([a-e]+)[0-9]"}, "key": {"secret"},
}

func candidates(p expr.Param, nullable bool) (args []*expr.Expr) {
	for _, text := range constants[p.Name] {
		t := schema.Of(schema.String)
		if !p.Takes.Includes(t) {
			t = schema.Of(schema.Int64)
		}
		value, _ := schema.Parse(t, []byte(text))
		args = append(args, expr.LiteralOf(t, value))
	}
	for i, t := range argumentTypes {
		if p.Takes.Includes(t) && constants[p.Name] == nil {
			args = append(args, expr.ColumnOf(vector.ID(i+1), t.OrNull(nullable)))
		}
	}
	return args
}

// calls returns every way to call an entry on the columns.
func calls(t testing.TB, f *expr.Function, nullable bool) (found []*expr.Expr) {
	var extend func(args []*expr.Expr)
	extend = func(args []*expr.Expr) {
		var types []string
		for _, arg := range args {
			types = append(types, arg.Type.String())
		}
		if e, err := f.Call(fmt.Sprint(f.Name, types), args...); err == nil {
			found = append(found, e)
		}
		if len(args) < len(f.Params) {
			for _, arg := range candidates(f.Params[len(args)], nullable) {
				if f.Catches {
					arg, _ = expr.Lookup("int8").Call("", arg)
				}
				if arg != nil {
					extend(append(slices.Clone(args), arg))
				}
			}
		}
	}
	if extend(nil); len(found) == 0 {
		t.Errorf("no call of %s could be made", f.Signature())
	}
	return found
}

func batchOf(rows int, fill func(t schema.Type, v *vector.Vector, row int)) *vector.Batch {
	b := &vector.Batch{Rows: rows, Vectors: []*vector.Vector{nil}}
	for _, t := range argumentTypes {
		v := vector.New(t)
		v.Reset(rows)
		for row := range rows {
			fill(t, v, row)
		}
		b.Vectors = append(b.Vectors, v)
	}
	return b
}

func everydayBatch() *vector.Batch {
	r := rand.New(rand.NewPCG(1, 1))
	samples := []string{"Ann Lee", " ab12, cd34, and a line of forty letters", "12345", "2026-01-31", "Peña is here, with more than 32 bytes", "1.5", "QW5u", "0101"}
	return batchOf(batchRows, func(t schema.Type, v *vector.Vector, row int) {
		switch {
		case v.Class == vector.Text:
			v.SetString(row, samples[r.IntN(len(samples))])
		case v.Class == vector.Float:
			v.Set(row, schema.Value{Float: float64(r.Float32())})
		case t.IsInteger():
			v.Words[row] = 1 + r.Int64N(12)
		case t.Kind == schema.Bool:
			v.Words[row] = r.Int64N(2)
		default:
			v.Words[row] = r.Int64N(30000)
		}
	})
}

// Package regexp returns the positions of each match's groups in a new slice.
var allocating = []string{"regex_extract", "regex_replace"}

func TestNoEntryAllocatesPerRow(t *testing.T) {
	b := everydayBatch()
	for _, f := range expr.Functions() {
		for _, e := range calls(t, f, false) {
			if slices.Contains(allocating, f.Name) || needsBigNumbers(e) {
				continue
			}
			evaluator := expr.NewEvaluator(e)
			if n := testing.AllocsPerRun(1, func() { evaluator.Evaluate(b) }); n > batchRows/100 {
				t.Errorf("%s allocates %.0f times for %d rows", e.Text, n, batchRows)
			}
		}
	}
}

// needsBigNumbers reports whether a division's dividend can pass 128 bits on these values.
func needsBigNumbers(e *expr.Expr) bool {
	return e.Function != nil && e.Function.Name == "/" && e.Args[1].Type.Precision == schema.MaxPrecision
}

// BenchmarkCatalogue times each entry on one batch, with the arguments that it rejects least.
func BenchmarkCatalogue(b *testing.B) {
	batch := everydayBatch()
	for _, f := range expr.Functions() {
		b.Run(f.Name, func(b *testing.B) {
			faults := func(e *expr.Expr) int {
				if e.Form == expr.Call && len(e.Args) == 1 && e.Type == e.Args[0].Type && e.Function.Family == "Conversion" {
					return math.MaxInt // it has nothing to do
				}
				_, faults := expr.NewEvaluator(e).Evaluate(batch)
				return len(faults)
			}
			evaluator := expr.NewEvaluator(slices.MinFunc(calls(b, f, false), func(x, y *expr.Expr) int { return faults(x) - faults(y) }))
			b.ReportAllocs()
			for b.Loop() {
				evaluator.Evaluate(batch)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/batchRows, "ns/row")
		})
	}
}

func setExtreme(r *rand.Rand, t schema.Type, v *vector.Vector, row int) {
	c, found := map[schema.Kind]column{
		schema.String: words, schema.Binary: raws, schema.Bool: truths, schema.Float64: floats, schema.Float32: angles,
		schema.Date: dates, schema.Time: times, schema.Timestamp: timestamps, schema.TimestampTZ: timestamps,
	}[t.Kind]
	if !found {
		low, high := limits(t)
		n, _ := schema.Int128FromBig([]*big.Int{low, high, big.NewInt(0), big.NewInt(r.Int64N(70)), big.NewInt(-int64(low.Sign() & 1))}[r.IntN(5)])
		v.SetInt128(row, n)
		return
	}
	text := c.random(r)
	if r.IntN(2) == 0 {
		text = c.edges[r.IntN(len(c.edges))]
	}
	if t.Kind == schema.TimestampTZ {
		text += "Z"
	}
	value, _ := schema.Parse(t, []byte(text))
	v.Set(row, value)
}

// setGarbage stores what a null or faulted row may hold: any word, or any bytes.
func setGarbage(r *rand.Rand, v *vector.Vector, row int) {
	if v.Class != vector.Text {
		v.Words[row] = []int64{math.MinInt64, math.MaxInt64, -1, int64(r.Uint64()), int64(r.Uint64()) >> 25, r.Int64N(9)}[r.IntN(6)]
		return
	}
	v.SetString(row, madeOf(12, "\x80", "\xff", "\xc3", "\xe2\x82", "\xf0\x9f", "a", "$", "1", "é", " ").random(r))
}

func isOfType(t schema.Type, v schema.Value) bool {
	back, problem := schema.Parse(t, []byte(schema.Format(t, v)))
	return problem == nil && back == v && (!t.IsString() || utf8.ValidString(v.Text))
}

// What the planner is told of a call must hold: its type, whether it can be null, and whether it can reject a row.
func TestEveryEntryKeepsItsPromises(t *testing.T) {
	for _, nullable := range []bool{false, true} {
		r := rand.New(rand.NewPCG(2, 2))
		b := batchOf(300, func(t schema.Type, v *vector.Vector, row int) {
			if setExtreme(r, t, v, row); nullable && r.IntN(4) == 0 {
				setGarbage(r, v, row)
				v.NullMarks()[row] = true
			}
		})
		for _, f := range expr.Functions() {
			for _, e := range calls(t, f, nullable) {
				checkPromises(t, f, e, b)
			}
		}
	}
}

func checkPromises(t *testing.T, f *expr.Function, e *expr.Expr, b *vector.Batch) {
	v, faults := expr.NewEvaluator(e).Evaluate(b)
	faulted := make([]bool, b.Rows)
	for _, fault := range faults {
		if faulted[fault.Row] = true; !e.MayFail() {
			t.Errorf("%s is said not to fail, but: %s", f.Name, fault.AppendDetail(nil))
			return
		}
	}
	for row := range b.Rows {
		if value := v.Value(row); !faulted[row] && (value.Null && !e.Type.Nullable || !value.Null && !isOfType(e.Type, value)) {
			t.Errorf("%s %s gives %+v, which is no %s", f.Name, e.Text, value, e.Type)
			return
		}
	}
}

func TestEveryEntrySurvivesGarbage(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	b := batchOf(200, func(_ schema.Type, v *vector.Vector, row int) { setGarbage(r, v, row) })
	for _, f := range expr.Functions() {
		for _, e := range calls(t, f, false) {
			evaluator := expr.NewEvaluator(e)
			evaluator.MemoryLimit = 1 << 16
			v, _ := evaluator.Evaluate(b)
			outside := func(s vector.Span) bool { return s.Offset() < 0 || s.Offset()+s.Len() > len(v.Data) }
			if v.Len() != b.Rows || v.Class == vector.Text && (slices.ContainsFunc(v.Spans(), outside) || cap(v.Data)-len(v.Data) < vector.Slack) {
				t.Errorf("%s gives a broken vector", e.Text)
			}
			if v, faults := evaluator.Evaluate(batchOf(0, nil)); v.Len() > 0 || len(faults) > 0 {
				t.Errorf("%s gives rows for none", e.Text)
			}
		}
	}
}

func TestNamesAreDistinctAndDocumented(t *testing.T) {
	for _, f := range expr.Functions() {
		if expr.Lookup(f.Name) != f || aggregate.Lookup(f.Name) != nil {
			t.Errorf("%s is defined twice", f.Name)
		}
		if f.Doc == "" || !strings.Contains(f.Example, f.Name) {
			t.Errorf("%s needs a doc line, and an example that uses it", f.Name)
		}
	}
}
