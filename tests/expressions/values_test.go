// Package expressions checks row expressions against DuckDB, math/big and DataStage's documented examples.
package expressions

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// column makes values of one type: first its edges, then random ones.
type column struct {
	ours, theirs string // the type, here and in DuckDB
	edges        []string
	random       func(*rand.Rand) string
}

func oneOf(ours, theirs string, values ...string) column {
	return column{ours, theirs, values, func(r *rand.Rand) string { return values[r.IntN(len(values))] }}
}

func madeOf(most int, pieces ...string) column {
	return column{"string", "varchar", append([]string{""}, pieces...), func(r *rand.Rand) (s string) {
		for range r.IntN(most + 1) {
			s += pieces[r.IntN(len(pieces))]
		}
		return s
	}}
}

func between(low, high int64) column {
	text := func(n int64) string { return strconv.FormatInt(n, 10) }
	return column{"int64", "bigint", []string{text(low), text(high)}, func(r *rand.Rand) string { return text(low + r.Int64N(high-low+1)) }}
}

func temporal(kind, layout string, edges ...string) column {
	return column{kind, kind, edges, func(r *rand.Rand) string {
		first, years := 1, 9998
		if r.IntN(2) == 0 {
			first, years = 1968, 60
		}
		micros := r.IntN(2) * r.IntN(1e6)
		return time.Date(first+r.IntN(years), 1, 1+r.IntN(365), 0, 0, r.IntN(86400), micros*1000, time.UTC).Format(layout)
	}}
}

var (
	texts    = madeOf(24, "a", "b", "Z", "7", " ", " ", "\t", ",", ",", ".", `"`, "'", "é", "Ł", "ź", "日", "😀", "\n", "ab", "abcdefgh")
	ascii    = madeOf(40, "a", "z", "A", "Z", "@", "[", "`", "{", "0", "9", " ", ",")
	words    = madeOf(5, "a", "B", "é", "Ł", "日", "0", "9", "-")
	parts    = oneOf("string", "varchar", ",", " ", "a", "ab", "é", "日", "😀", ",,", "a,")
	sets     = madeOf(4, "a", "b", " ", ",", "é", "😀", ".")
	numerals = madeOf(5, "1", "0", "42", ".", "-", "+", "e", "x")
	raws     = column{"binary", "varchar", []string{"00", "ff", "c3"}, func(r *rand.Rand) string { return fmt.Sprintf("%016x", r.Uint64())[:2+2*r.IntN(8)] }}
	truths   = oneOf("bool", "boolean", "true", "false")

	counts = between(-2, 30)
	longs  = column{"int64", "bigint", []string{"0", "1", "-1", "9223372036854775807", "-9223372036854775808"},
		func(r *rand.Rand) string { return strconv.FormatInt(int64(r.Uint64())>>r.IntN(64), 10) }}
	amounts = column{"decimal(12, 3)", "decimal(12, 3)", []string{"0", "0.5", "-0.5", "2.5", "0.005", "-0.015", "999999999.999", "-999999999.999"},
		func(r *rand.Rand) string {
			return fmt.Sprintf("%d.%03d", (r.Int64N(2e8)-1e8)>>r.IntN(28), r.IntN(1000))
		}}
	floats = column{"float64", "double", []string{"0", "1", "-1", "0.5", "-2.5", "1000", "1e308", "-1e308", "1e-300"},
		func(r *rand.Rand) string { return fmt.Sprint(r.NormFloat64() * float64(int(1)<<r.IntN(8))) }}
	angles = column{"float64", "double", []string{"0", "1", "-1"}, floats.random}

	dates = temporal("date", time.DateOnly, "0001-01-01", "9999-12-31", "1970-01-01", "1969-12-31", "2024-02-29", "1900-02-28", "2000-02-29",
		"2021-01-03", "2024-12-30", "2026-01-31")
	times      = temporal("time", "15:04:05.999999", "00:00:00", "12:00:00", "23:59:59.999999")
	timestamps = temporal("timestamp", "2006-01-02 15:04:05.999999", "0001-01-01 00:00:00", "9999-12-31 23:59:59.999999", "1969-12-31 23:59:59.5",
		"1970-01-01 00:00:00", "2024-02-29 12:00:00")
)

// sample returns rows of the columns, in which nil is null. The same seed gives the same rows.
func sample(seed uint64, count int, columns []column) [][]*string {
	r := rand.New(rand.NewPCG(seed, 0))
	rows := make([][]*string, count)
	for i := range rows {
		for place, c := range columns {
			var value *string
			switch draw := r.IntN(20); {
			case place == 0 && i < len(c.edges):
				value = &c.edges[i]
			case draw >= 5:
				value = new(c.random(r))
			case draw >= 1:
				value = &c.edges[r.IntN(len(c.edges))]
			}
			rows[i] = append(rows[i], value)
		}
	}
	return rows
}

// spell joins a row's values with commas, each between marks.
func spell(row []*string, mark, null string) string {
	cells := make([]string, len(row))
	for i, value := range row {
		if cells[i] = null; value != nil {
			cells[i] = mark + strings.ReplaceAll(*value, mark, mark+mark) + mark
		}
	}
	return strings.Join(cells, ",")
}
