// Package reader tests the delimited source through whole jobs.
package reader

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/tests/harness"
)

const copyJob = `
schema "row" {
  %s
}
job "main" {
  source "file" "rows" {
    path        = "in.csv"
    schema      = schema.row
    max_rejects = "100%%"
    allow_empty = true
    %s
  }
  target "file" "good" {
    input  = source.rows
    header = false
    path   = "good.csv"
  }
  target "file" "bad" {
    input  = source.rows.rejects
    select = ["source_line", "reject_reason", "record"]
    header = false
    path   = "bad.csv"
  }
}`

const idAndText = "id = int32\ntext = nullable(string)"

type reader struct {
	dir  string
	plan *plan.Plan
}

func newReader(t testing.TB, columns string, settings ...string) reader {
	dir := t.TempDir()
	harness.Write(t, dir, "main.hcl", fmt.Sprintf(copyJob, columns, strings.Join(settings, "\n")))
	return reader{dir, harness.Plan(t, dir, "main", harness.Setting{Partitions: 3})}
}

// read returns the good rows and then the rejects, or the error.
func (r reader) read(t testing.TB, input string, chunkBytes int) string {
	harness.Write(t, r.dir, "in.csv", input)
	var good, bad bytes.Buffer
	outputs := map[*flow.Node]io.Writer{}
	for _, s := range r.plan.Stages {
		if s.File != nil {
			outputs[s.File.Node] = map[string]io.Writer{"good.csv": &good, "bad.csv": &bad}[s.File.Path.Value]
		}
	}
	_, err := flow.Run(t.Context(), r.plan.Graph, flow.Options{
		Tuning:     flow.Tuning{Workers: 3, ChunkBytes: chunkBytes, BatchRows: chunkBytes % 4},
		Partitions: r.plan.Partitions, Dir: r.dir, Budget: memory.NewBudget(0), Outputs: outputs,
	})
	if err != nil {
		return err.Error()
	}
	return good.String() + bad.String()
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

var cases = []struct{ name, columns, input, want string }{
	{"plain", idAndText, "id,text\n1,a\n2,b\n3,c\n", "1,a\n2,b\n3,c\n"},
	{"CRLF", idAndText, "id,text\r\n1,a\r\n2,\r\n3,\"c\"\r\n", "1,a\n2,\n3,c\n"},
	{"doubled CR", idAndText, "id,text\r\r\n1,a\r\r\n2,\"b\"\r\r\n", "1,a\n2,b\n"},
	{"CR alone", idAndText, "id,text\r1,a\r2,b", "1,a\n2,b\n"},
	{"no final newline", idAndText, "id,text\n1,a\n2," + strings.Repeat("x", 200), "1,a\n2," + strings.Repeat("x", 200) + "\n"},
	{"byte order mark", idAndText, "\ufeff\"id\",text\n1,é\n", "1,é\n"},
	{"UTF-16", idAndText, utf16("id\ttext\r\n1\tŁódź\r\n"), "1,Łódź\n"},
	{"header only", idAndText, "id,text", ""},
	{"title, other columns and semicolons", idAndText, "Report;;\n\nNote; Text ;ID\nx;a,b;1\n", "1,\"a,b\"\n"},
	{"a space after each comma", idAndText, "id, text\n1, a\n2, \"b,\nc\"\n3, \n4,  d\n", "1,a\n2,\"b,\nc\"\n3,\n4, d\n"},
	{"spaces in the header alone", idAndText, "id, text\n1,a\n2, b\n", "1,a\n2, b\n"},
	{"null and empty", idAndText, "id,text\n1,\n2,\"\"\n\"3\", \n", "1,\n2,\"\"\n3, \n"},
	{"required string", "id = int32\ntext = string", "id,text\n1,\n2,\"\"\n", "1,\"\"\n2,\"\"\n"},
	{
		"rows inside quotes", idAndText, "id,text\n1,\"a\n2,b\n3,\"\"c\"\"\n\"\nx,\"\n\"\n4,\"\"\"\"\n",
		"1,\"a\n2,b\n3,\"\"c\"\"\n\"\n4,\"\"\"\"\n6,conversion_failed,\"x,\"\"\n\"\"\"\n",
	},
	{"quotes inside bare fields", idAndText, "id,text\n1,5\" pipe\n2,\"b\nc\"\n3,7\" pipe\n", "1,\"5\"\" pipe\"\n2,\"b\nc\"\n3,\"7\"\" pipe\"\n"},
	{"text after a quote", idAndText, "id,text\n1,\"a\"b\n2,\"c\"\rd\n3,e\n", "3,e\n2,malformed_quotes,\"1,\"\"a\"\"b\"\n3,malformed_quotes,\"2,\"\"c\"\"\rd\"\n"},
	{"field counts", idAndText, "id,text\n1\n2,b,c\n3,d\n", "3,d\n2,wrong_field_count,1\n3,wrong_field_count,\"2,b,c\"\n"},
	{"empty rows", idAndText, "id,text\n\n1,a\n,\n \r\n\"\",\"\"\n,b\n\x1a", "1,a\n7,null_in_required,\",b\"\n"},
	{"a quote alone is not an empty row", idAndText, "id,text\n\"\"\"\"\n", "2,wrong_field_count,\"\"\"\"\"\"\"\"\"\"\n"},
	{"empty rows that are rows", "text = nullable(string)", "text\na\n\nb\n", "a\n\nb\n"},
	{"not UTF-8", idAndText, "id,text\n1,Pe\xf1a\n2,Peña\n", "2,Peña\n2,invalid_encoding,\"1,Pe\xf1a\"\n"},
	{"lengths count characters", "text = string(4)", "text\nŁódź\nŁódź!\n", "Łódź\n3,too_long,Łódź!\n"},
	{"declared scale", "n = decimal(24, 6)", "n\n5\n5.123456\n5.1234567\n", "5.000000\n5.123456\n4,precision_loss,5.1234567\n"},
	{"unclosed quote", idAndText, "id,text\n1,a\n2,\"b\n3,c\n", "source.rows: in.csv line 3: a quote is never closed, so the rows after it cannot be told apart"},
	{"runaway quote", idAndText, "id,text\n1,\"a\n2,b\n3,\"c\"\n", "source.rows: in.csv line 2: a quote is not closed properly, so the rows after it cannot be told apart"},
	{"no bytes", idAndText, "", "source.rows: in.csv: the file is empty, but it should have a header"},
	{"repeated heading", idAndText, "id,text,id\n", "source.rows: in.csv: line 1: the header has the column id twice, as fields 1 and 3"},
	{"rows above the header", idAndText, "1,a\nid,text\n2,b\n", "source.rows: in.csv: line 2: this looks like the header, but the lines above it look like rows; remove them, or set `skip_lines`"},
}

// Every chunk size up to the file's own puts a boundary at every byte offset.
func TestAChunkBoundaryAtEveryOffset(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newReader(t, c.columns)
			for chunkBytes := range len(c.input) + 2 {
				if got := r.read(t, c.input, chunkBytes); got != c.want {
					t.Fatalf("in chunks of %d:\n got %q\nwant %q", chunkBytes, got, c.want)
				}
			}
		})
	}
}

func FuzzChunksDoNotMatter(f *testing.F) {
	for _, c := range cases {
		f.Add(c.input, uint8(7))
	}
	r := newReader(f, idAndText)
	f.Fuzz(func(t *testing.T, input string, chunkBytes uint8) {
		if got, want := r.read(t, input, int(chunkBytes)), r.read(t, input, 0); got != want || strings.Contains(got, flow.ErrBug.Error()) {
			t.Fatalf("\n got %q\nwant %q", got, want)
		}
	})
}

func TestRecordSizeLimit(t *testing.T) {
	r := newReader(t, idAndText)
	long := "1," + strings.Repeat("x", 1<<24-3) + "\n"
	if got := r.read(t, "id,text\n"+long+"2,b\n", 0); got != long+"2,b\n" {
		t.Errorf("the longest record was not read: %.100s", got)
	}
	for _, tooLong := range []string{"1" + long, "1,\"" + strings.Repeat("2,b\n", 5<<20)} {
		if got := r.read(t, "id,text\n0,a\n"+tooLong, 0); !strings.Contains(got, "line 3: the record is over 16 MiB") {
			t.Errorf("got %.100s", got)
		}
	}
}

// csv-spectrum is a public suite of CSV files, each with its rows as JSON.
func TestCSVSpectrum(t *testing.T) {
	const corpus = "../../../shared/corpus/csv-spectrum"
	files, err := filepath.Glob(corpus + "/csvs/*.csv")
	if harness.Must(t, err); len(files) == 0 {
		t.Skip("the corpus is not beside the project")
	}
	for _, file := range files {
		answer, err := os.ReadFile(corpus + "/json/" + strings.TrimSuffix(filepath.Base(file), "csv") + "json")
		harness.Must(t, err)
		var rows []map[string]string
		harness.Must(t, json.Unmarshal(answer, &rows))
		for column := range rows[0] {
			want := ""
			for _, row := range rows {
				if value := row[column]; value == "" || strings.ContainsAny(value, ",\"\r\n") {
					want += `"` + strings.ReplaceAll(value, `"`, `""`) + "\"\n"
				} else {
					want += value + "\n"
				}
			}
			if got := newReader(t, column+" = string").read(t, harness.Read(t, "", file), 5); got != want {
				t.Errorf("%s, %s: got %q, want %q", file, column, got, want)
			}
		}
	}
}
