package infer

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/partita-etl/partita/plan/infer"
	"github.com/partita-etl/partita/tests/harness"
)

var headings = []string{"id", "Order ID", "order_id", "a/b", "é", "${x}", "not", "column", "file", `q"`, "%{y}", "Σ 1"}

// drawValue returns one of a kind, which may be the text of a number.
func drawValue(random *rand.Rand, kind int) string {
	at := time.Unix(random.Int64N(4e9), 0).UTC()
	kinds := []string{
		fmt.Sprint(random.Int64() >> random.IntN(64)),
		fmt.Sprint(random.Uint64()),
		fmt.Sprintf("%.*f", random.IntN(5), random.NormFloat64()*1e6),
		fmt.Sprintf("%ge%d", random.Float64(), random.IntN(80)-40),
		fmt.Sprintf("%04d", random.IntN(2000)),
		fmt.Sprintf("%d,%03d", random.IntN(99), random.IntN(999)),
		strconv.FormatBool(random.IntN(2) == 0),
		at.Format(time.DateOnly), at.Format(time.DateTime), at.Format(time.RFC3339), at.Format(time.TimeOnly),
		at.Format("02/01/2006"), at.Format("1/2/2006 3:04 PM"), at.Format("2 Jan 2006"),
		[]string{"x", " padded ", "a;b", "\"", "1e999", "NaN", "-", "."}[random.IntN(8)],
	}
	return kinds[kind%len(kinds)]
}

// drawTable has a header, and a first column that numbers the rows. Most columns are of one kind.
func drawTable(random *rand.Rand) (table [][]string) {
	names, rows := random.Perm(len(headings))[:2+random.IntN(6)], 2+random.IntN(20)
	table = make([][]string, 1+rows)
	for column, name := range names {
		table[0] = append(table[0], headings[name])
		kind, stray := random.IntN(1000), random.IntN(3)
		for row := 1; row <= rows; row++ {
			value := drawValue(random, kind)
			switch odds := random.IntN(10); {
			case column == 0:
				value = fmt.Sprint(row)
			case odds == 0 && stray == 0:
				value = drawValue(random, random.IntN(1000))
			case odds == 1 && stray == 1:
				value = []string{"", " "}[random.IntN(2)]
			}
			table[row] = append(table[row], value)
		}
	}
	return table
}

var writers = map[string]func(t *testing.T, random *rand.Rand, table [][]string, out *strings.Builder){
	"in.csv": func(t *testing.T, random *rand.Rand, table [][]string, out *strings.Builder) {
		w := csv.NewWriter(out)
		w.Comma, w.UseCRLF = rune(",;\t|"[random.IntN(4)]), random.IntN(2) == 0
		out.WriteString([]string{"", "\ufeff", "Title\n\n"}[random.IntN(3)])
		harness.Must(t, w.WriteAll(table))
	},
	"in.fwf": func(_ *testing.T, random *rand.Rand, table [][]string, out *strings.Builder) {
		cell := []string{"%-40s", "%40s"}[random.IntN(2)]
		for _, row := range table[1:] {
			for _, value := range row {
				fmt.Fprintf(out, cell, value)
			}
			out.WriteString("\n")
		}
	},
	"in.jsonl": func(t *testing.T, random *rand.Rand, table [][]string, out *strings.Builder) {
		for _, row := range table[1:] {
			outer, inner := map[string]any{}, map[string]any{}
			for column, value := range row {
				object := []map[string]any{outer, inner}[column%2]
				if json.Valid([]byte(value)) {
					object[table[0][column]] = json.RawMessage(value)
				} else if value != "" {
					object[table[0][column]] = value
				}
			}
			outer["inner"] = []any{nil, []int{1}, inner}[min(random.IntN(30), 2)]
			harness.Must(t, json.NewEncoder(out).Encode(outer))
		}
	},
	"in.xlsx": func(t *testing.T, _ *rand.Rand, table [][]string, out *strings.Builder) {
		f := excelize.NewFile()
		for n, row := range table {
			cells := make([]any, len(row))
			for column, value := range row {
				cells[column] = value
				if number, err := strconv.ParseFloat(value, 64); err == nil {
					cells[column] = number
				} else if at, err := time.Parse(time.DateOnly, value); err == nil {
					cells[column] = at
				}
			}
			harness.Must(t, f.SetSheetRow("Sheet1", fmt.Sprint("B", n+3), &cells))
		}
		harness.Must(t, f.Write(out))
	},
}

func TestTheSchemaLoadsItsFileWithNoReject(t *testing.T) {
	for name, write := range writers {
		t.Run(name, func(t *testing.T) {
			random, p := rand.New(rand.NewPCG(7, 8)), harness.NewProject(t, "")
			for range 40 {
				var file strings.Builder
				table := drawTable(random)
				write(t, random, table, &file)
				p.Write(name, file.String())
				r := inferred(p, name, options(p))
				load(p, r)
				if rows := strings.Count(p.Read("out.csv"), "\n"); rows != len(table) || name != "in.fwf" && name != "in.jsonl" && len(r.Columns) != len(table[0]) {
					t.Fatalf("%d lines came of %q\n%s", rows, table, r.HCL)
				}
			}
		})
	}
}

func TestParquetFromManyWriters(t *testing.T) {
	corpus, err := filepath.Abs("../../../shared/corpus/parquet-testing")
	harness.Must(t, err)
	files, err := filepath.Glob(corpus + "/*.parquet")
	if harness.Must(t, err); len(files) == 0 {
		t.Skip("the corpus is not beside the project")
	}
	p := harness.NewProject(t, "")
	for _, file := range files {
		switch r, err := infer.File(t.Context(), file, options(p)); {
		case err != nil && !strings.Contains(err.Error(), "it is nested"):
			t.Errorf("%s: %v", file, err)
		case err == nil && *r.Rows > 0 && !strings.Contains(r.HCL, "will be rejected"):
			load(p, r)
		}
	}
}

func FuzzTextGivesASchemaOrAClearError(f *testing.F) {
	f.Add(uint8(0), "Title\na;\"b\"\"\"\n1;2,5\n")
	f.Add(uint8(1), "1  ab\n22 c\n")
	f.Add(uint8(2), `{"a":{"b":[1]},"c":1e5}`)
	p := harness.NewProject(f, "")
	f.Fuzz(func(t *testing.T, format uint8, content string) {
		name := []string{"in.csv", "in.txt", "in.jsonl"}[format%3]
		harness.Write(t, p.Dir, name, content)
		if _, err := infer.File(t.Context(), name, options(p)); err != nil && !strings.Contains(err.Error(), name) {
			t.Fatal(err)
		}
	})
}
