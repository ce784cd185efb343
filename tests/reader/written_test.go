package reader

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/tests/harness"
)

var rounds = flag.Int("layouts", 20, "how many random layouts to try")

// roundTrip writes rows in some layout, and reads them back. Its verbs are the columns, and the settings of both ends and of the target alone.
const roundTrip = `
schema "plain" {
  id = int32
  a  = nullable(string)
  n  = nullable(decimal(9, 2))
  b  = nullable(string)
}
schema "laid_out" {
  %s
}
job "write" {
  source "file" "rows" {
    path      = "in.csv"
    schema    = schema.plain
    on_reject = "fail"
  }
  target "file" "written" {
    input       = source.rows
    schema      = schema.laid_out
    max_rejects = "100%%"
    %s
    %s
  }
  target "file" "refused" {
    input  = target.written.rejects
    select = ["id"]
    header = false
    path   = "refused.csv"
  }
}
job "read" {
  source "file" "rows" {
    schema      = schema.laid_out
    allow_empty = true
    max_rejects = "100%%"
    %[2]s
  }
  target "file" "back" {
    input  = source.rows
    header = false
    path   = "back.csv"
  }
  target "file" "bad" {
    input  = source.rows.rejects
    header = false
    path   = "bad.csv"
  }
}`

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// setting returns one, or none for an empty value.
func (d dice) setting(name string, values ...string) string {
	if value := d.pick(values...); value != "" {
		return fmt.Sprintf("%s = %q\n", name, value)
	}
	return ""
}

func (d dice) text() (text string) {
	for range d.IntN(5) {
		text += d.pick("a", "N", "NULL", " ", ",", ";", "|", "~", "#", `"`, "'", `\`, "\n", "\r", "é", "¦", "Ł", "*")
	}
	return text
}

type randomLayout struct {
	project  *harness.Project
	path     string
	lossless bool // it keeps the empty string, and blanks at a value's edge
}

func (d dice) layout(t *testing.T) randomLayout {
	l := randomLayout{path: "file" + d.pick("", "", ".gz", ".zst")}
	null := d.setting("null_marker", "", "NULL", `\N`)
	both, own := fmt.Sprintf("path = %q\n", l.path)+null+d.setting("encoding", "", "", "utf-16", "utf-8-bom", "latin-1", "ibm037"), ""
	both += d.pick("", "", "decimal_separator = \",\"\nthousands_separator = \".\"\n", "thousands_separator = \",\"\n", "decimal_separator = \"none\"\n")
	margins := d.setting("title", "", "HDR") + d.setting("trailer", "", "TRL {rows}", "{rows:4}")
	columns := "id = int32\na = nullable(string)\nn = nullable(decimal(9, 2))\nb = nullable(string)"
	if d.IntN(3) == 0 {
		text := func(name string) string {
			return column(name, "nullable(string)", "width = 5", d.setting("align", "", "right"), d.setting("pad", "", "*"))
		}
		columns = column("id", "int32", "width = 3", d.setting("align", "", "left")) + text("a") + column("n", "nullable(decimal(9, 2))", "width = 9", d.setting("pad", "", "0")) + text("b")
		if strings.Contains(both, "thousands") {
			columns = strings.Replace(columns, `pad = "0"`, "", 1)
		}
		both += `format = "fixed"` + "\n" + d.pick(`record_ending = "none"`, margins+d.setting("record_ending", "", "\r\n", "#"))
	} else {
		quote := d.setting("quote", "", "'", "none")
		both += margins + quote + d.setting("delimiter", ",", ";", "||", "~|~", "¦") + d.setting("escape", "", `\`) + d.setting("record_ending", "", "", "\r\n", "#", "#|#")
		both += d.pick("", "final_delimiter = true\n") + d.pick("", "header = false\n")
		if l.lossless = null != "" || !strings.Contains(quote, "none"); !strings.Contains(quote, "none") {
			own = d.pick("", "", "quote_all = true")
		}
	}
	l.project = harness.NewProject(t, fmt.Sprintf(roundTrip, columns, both, own))
	t.Log(columns, both, own)
	return l
}

func quotedIfNeeded(value string) string {
	if value == "" || strings.ContainsAny(value, ",\"\r\n") {
		return `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	}
	return value
}

func (d dice) rows(lossless bool) (lines []string) {
	text := func() string {
		value := d.text()
		if !lossless {
			value = strings.Trim(value, " ")
		}
		if d.IntN(6) == 0 || value == "" && !lossless {
			return ""
		}
		return quotedIfNeeded(value)
	}
	for id := range 40 {
		lines = append(lines, fmt.Sprintf("%d,%s,%s,%s\n", id, text(), d.pick("", "0.00", "-0.05", "12.50", "-1234.56", "999.99", "1234567.89"), text()))
	}
	return lines
}

// Whatever a target does not reject reads back equal, and DuckDB agrees on both jobs, and on damaged text too.
func TestWhatIsWrittenReadsBack(t *testing.T) {
	oracle := harness.Oracle(t)
	for seed := range *rounds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			d := dice{rand.New(rand.NewPCG(uint64(seed), 7))}
			l := d.layout(t)
			p, rows := l.project, d.rows(l.lossless)
			p.Write("in.csv", "id,a,n,b\n"+strings.Join(rows, ""))
			p.Succeeds("write")
			written, refused := p.Read(l.path), strings.Fields(p.Read("refused.csv"))
			p.Partitions, p.Tuning = 7, harness.Settings[3].Tuning
			p.Succeeds("write")
			harness.Equal(t, written, p.Read(l.path))
			p.Succeeds("read")
			rows = slices.DeleteFunc(rows, func(row string) bool { return slices.Contains(refused, row[:strings.IndexByte(row, ',')]) })
			harness.Equal(t, strings.Join(rows, ""), p.Read("back.csv")+p.Read("bad.csv"))
			harness.Verify(t, oracle, p.Dir, "write", harness.Settings[2])
			harness.Verify(t, oracle, p.Dir, "read", harness.Settings[2])
			if at := len(written)/2 + d.IntN(len(written)/2+1); l.path == "file" && len(rows) > 10 {
				p.Write(l.path, written[:at]+d.text()+written[min(at+d.IntN(3), len(written)):])
				harness.Verify(t, oracle, p.Dir, "read", harness.Settings[2])
			}
		})
	}
}

const writeJob = `
schema "row" {
  id   = int32
  text = string
}
job "main" {
  source "file" "rows" {
    path      = "in.csv"
    schema    = schema.row
    on_reject = "fail"
  }
  target "file" "out" {
    input = source.rows
    %s
  }
}`

func unpacked(t *testing.T, p *harness.Project, name string) string {
	compression, _ := tabular.CompressionOf(name)
	content, err := compression.Decompress(strings.NewReader(p.Read(name)))
	harness.Must(t, err)
	plain, err := io.ReadAll(content)
	harness.Must(t, err)
	return string(plain)
}

func TestAppending(t *testing.T) {
	const twice = "id,text\r\n1,é\r\n1,é\r\n"
	for _, c := range []struct{ path, encoding, existing, want string }{
		{"out.csv.gz", "utf-8", "", twice},
		{"out.csv.zst", "utf-16", "", utf16(twice)},
		{"out.csv", "latin-1", "", strings.ReplaceAll(twice, "é", "\xe9")},
		{"out.csv.gz", "utf-16", gzipped(utf16("id,text\n0,a")), utf16("id,text\n0,a\r\n1,é\r\n1,é\r\n")},
		{"out.csv", "utf-8", utf16(twice), "!byte order mark"},
		{"out.csv.gz", "utf-8", gzipped("other,text\n"), "!its first line is not id,text"},
		{"out.csv.gz", "utf-8", gzipped(twice)[:35], "!cannot append"},
	} {
		settings := fmt.Sprintf("path = %q\nencoding = %q\nmode = \"append\"\nrecord_ending = \"\\r\\n\"", c.path, c.encoding)
		p := harness.NewProject(t, fmt.Sprintf(writeJob, settings), "in.csv", "id,text\n1,é\n", c.path, c.existing)
		if failure, fails := strings.CutPrefix(c.want, "!"); fails {
			p.Fails(failure, "main")
			continue
		}
		p.Succeeds("main")
		p.Succeeds("main")
		harness.Equal(t, c.want, unpacked(t, p, c.path))
	}
}

func TestCompressedBytesDoNotDependOnThePartitions(t *testing.T) {
	var input strings.Builder
	input.WriteString("id,text\n")
	for i := range 200_000 {
		fmt.Fprintf(&input, "%d,row %d\n", i, i*i)
	}
	for _, path := range []string{"out.csv.gz", "out.csv.zst"} {
		p := harness.NewProject(t, fmt.Sprintf(writeJob, fmt.Sprintf("path = %q", path)), "in.csv", input.String())
		p.Partitions = 1
		p.Succeeds("main")
		first := p.Read(path)
		p.Partitions, p.Workers, p.ChunkBytes = 5, 3, 70_000
		if p.Succeeds("main"); p.Read(path) != first || unpacked(t, p, path) != input.String() {
			t.Errorf("%s differs", path)
		}
	}
}

func TestAnEmptySourceDoesNotWipeACompressedTarget(t *testing.T) {
	p := harness.NewProject(t, fmt.Sprintf(writeJob, "path = \"out.csv.gz\"\n"+counted), "in.csv", "id,text\n")
	p.Succeeds("main")
	p.Succeeds("main")
	harness.Equal(t, "id,text\nTRL,0\n", unpacked(t, p, "out.csv.gz"))
	p.Write("out.csv.gz", gzipped("id,text\n1,a\nTRL,1\n"))
	p.Fails("allow_empty", "main")
}
