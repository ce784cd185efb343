// Package dataset tests data sets, file sets and lookup file sets through whole jobs.
package dataset

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/samber/lo"

	"github.com/partita-etl/partita/tests/harness"
)

// sample is a type, Arrow's name for it, and values as a file shows them.
type sample struct {
	ours, arrows string
	values       []string
}

var samples = []sample{
	{"bool", "bool", []string{"true", "false"}},
	{"int8", "int8", []string{"-128", "127", "0"}},
	{"int16", "int16", []string{"-32768", "32767"}},
	{"int32", "int32", []string{"-2147483648", "2147483647"}},
	{"int64", "int64", []string{"-9223372036854775808", "9223372036854775807", "7"}},
	{"uint8", "uint8", []string{"0", "255"}},
	{"uint16", "uint16", []string{"1", "65535"}},
	{"uint32", "uint32", []string{"2", "4294967295"}},
	{"uint64", "uint64", []string{"3", "4", "5", "18446744073709551615", "9223372036854775808"}},
	{"float32", "float32", []string{"0.1", "-2.5"}},
	{"float64", "float64", []string{"0.1", "-1234.5678"}},
	{"decimal(5, 2)", "decimal(5, 2)", []string{"-999.99", "0.00", "1.50"}},
	{"decimal(38, 3)", "decimal(38, 3)", []string{"-1.000", "0.001", "2.500", "9223372036854775.808", "-" + strings.Repeat("9", 35) + ".999"}},
	{"string", "utf8", []string{`""`, " a ", "\ufeffmark", `"a,""b""` + "\r\nc\"", "Zoë 漢字", strings.Repeat("long", 40), " "}},
	{"string(3)", "utf8", []string{"abc", "é"}},
	{"char(3)", "utf8", []string{"ab ", "xyz"}},
	{"binary", "binary", []string{"00ff", "0a"}},
	{"date", "date32", []string{"0001-01-01", "1969-12-31", "9999-12-31"}},
	{"time", "time64[us]", []string{"00:00:00", "23:59:59.999999"}},
	{"timestamp", "timestamp[us]", []string{"0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"}},
	{"timestamptz", "timestamp[us, tz=UTC]", []string{"1969-12-31 23:59:59.000001+00", "2026-03-31 12:00:00+00"}},
}

const roundTrip = `
schema "row" {
%s}
job "write" {
  source "file" "rows" {
    path        = "in.csv"
    schema      = schema.row
    on_reject   = "fail"
  }
  target "%[2]s" "set" {
    input = source.rows
    path  = "work/set"
  }
}
job "read" {
  source "%[2]s" "set" { path = "work/set" }
  target "file" "back" {
    input = source.set
    path  = "back.csv"
  }
}`

// randomProject has rows of some types, each nullable or not. It returns them too, and the columns as Arrow names them.
func randomProject(t *testing.T, r *rand.Rand, kind string, types []sample, count int) (_ *harness.Project, rows [][]string, columns []string) {
	var fields string
	var header []string
	rows = make([][]string, count)
	for i, s := range types {
		name, nullable := fmt.Sprint("c", i), r.IntN(2) == 0
		if header, columns = append(header, name), append(columns, fmt.Sprint(name, " ", s.arrows, " ", nullable)); nullable {
			s.ours, s.values = "nullable("+s.ours+")", append(slices.Clone(s.values), "")
		}
		fields += name + " = " + s.ours + "\n"
		for row := range rows {
			rows[row] = append(rows[row], s.values[r.IntN(len(s.values))])
		}
	}
	text := strings.Join(header, ",") + "\n"
	for _, row := range rows {
		text += strings.Join(row, ",") + "\n"
	}
	return harness.NewProject(t, fmt.Sprintf(roundTrip, fields, kind), "in.csv", text), rows, columns
}

func apply(p *harness.Project, job string, setting harness.Setting) {
	p.Helper()
	_, err := harness.Apply(p.TB, p.Dir, job, setting)
	harness.Must(p.TB, err)
}

func TestRowsReadBackEqualAtOtherSettings(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for trial := range 60 {
		types := slices.Clone(samples)
		r.Shuffle(len(types), func(i, j int) { types[i], types[j] = types[j], types[i] })
		p, _, _ := randomProject(t, r, []string{"dataset", "file_set"}[trial%2], types[:[]int{1, 3, len(types)}[trial%3]], r.IntN(70))
		apply(p, "write", harness.Settings[r.IntN(len(harness.Settings))])
		apply(p, "read", harness.Settings[r.IntN(len(harness.Settings))])
		harness.Equal(t, p.Read("in.csv"), p.Read("back.csv"))
	}
}

// shown spells one of Arrow's values as a file would.
func shown(column arrow.Array, row int) string {
	if column.IsNull(row) {
		return ""
	}
	switch c := column.(type) {
	case *array.String:
		if v := c.Value(row); v == "" || strings.ContainsAny(v, ",\"\n") {
			return `"` + strings.ReplaceAll(v, `"`, `""`) + `"`
		}
	case *array.Binary:
		return hex.EncodeToString(c.Value(row))
	case *array.Decimal128:
		scale := int(c.DataType().(*arrow.Decimal128Type).Scale)
		digits, negative := strings.CutPrefix(c.Value(row).BigInt().String(), "-")
		digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits
		return lo.Ternary(negative, "-", "") + digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	case *array.Float32:
		return strconv.FormatFloat(float64(c.Value(row)), 'f', -1, 32)
	case *array.Time64:
		return c.Value(row).ToTime(arrow.Microsecond).Format("15:04:05.999999")
	case *array.Timestamp:
		zone := map[string]string{"UTC": "+00"}[c.DataType().(*arrow.TimestampType).TimeZone]
		return c.Value(row).ToTime(arrow.Microsecond).Format("2006-01-02 15:04:05.999999") + zone
	}
	return column.ValueStr(row)
}

func readWithArrow(t *testing.T, path string) (rows [][]string, columns []string) {
	file, err := os.Open(path)
	harness.Must(t, err)
	defer func() { harness.Must(t, file.Close()) }()
	reader, err := ipc.NewFileReader(file)
	harness.Must(t, err)
	for _, f := range reader.Schema().Fields() {
		columns = append(columns, fmt.Sprint(f.Name, " ", f.Type, " ", f.Nullable))
	}
	for i := range reader.NumRecords() {
		batch, err := reader.RecordBatch(i)
		harness.Must(t, err)
		for row := range int(batch.NumRows()) {
			var values []string
			for _, column := range batch.Columns() {
				values = append(values, shown(column, row))
			}
			rows = append(rows, values)
		}
	}
	return rows, columns
}

func partsOf(p *harness.Project, pattern string) []string {
	found, err := filepath.Glob(filepath.Join(p.Dir, "work", "set.parts", pattern))
	harness.Must(p.TB, err)
	return found
}

func TestArrowsOwnReaderOpensTheParts(t *testing.T) {
	p, want, wantColumns := randomProject(t, rand.New(rand.NewPCG(3, 4)), "dataset", slices.Concat(samples, samples, samples), 200)
	apply(p, "write", harness.Setting{Partitions: 3, Tuning: harness.Settings[8].Tuning})
	var got [][]string
	for _, path := range partsOf(p, "*.arrow") {
		rows, columns := readWithArrow(t, path)
		harness.Equal(t, wantColumns, columns)
		got = append(got, rows...)
	}
	slices.SortFunc(want, slices.Compare)
	slices.SortFunc(got, slices.Compare)
	harness.Equal(t, want, got)
	harness.Equal(t, 3, len(partsOf(p, "*.arrow")))
}
