// Package jsonl checks JSON Lines files as wholes. engine/record checks the grammar, and tests/jobs the values.
package jsonl

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/partita-etl/partita/tests/harness"
)

const columns = "id = int64\nnote = nullable(string)"

func reading(t *testing.T, name, content string) *harness.Project {
	return harness.NewProject(t, harness.Copying(columns, fmt.Sprintf("path = %q", name), `path = "out.csv"`), name, content)
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	harness.Must(t, err)
	harness.Must(t, w.Close())
	return packed.String()
}

func TestEverySpellingGivesTheSameRows(t *testing.T) {
	const clean = "{\"id\":1,\"note\":\"a\"}\n{\"id\":2}\n"
	oracle := harness.Oracle(t)
	for name, content := range map[string]string{
		"clean.jsonl":   clean,
		"mark.jsonl":    "\ufeff" + clean,
		"windows.jsonl": strings.ReplaceAll(clean, "\n", "\r\n"),
		"twice.jsonl":   strings.ReplaceAll(clean, "\n", "\r\r\n"),
		"blank.jsonl":   "\n \t\n" + strings.ReplaceAll(clean, "\n", "\n\r\n"),
		"unended.jsonl": strings.TrimSpace(clean),
		"utf16.jsonl":   "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"in.NDJSON.gz":  gzipped(t, clean),
	} {
		t.Run(name, func(t *testing.T) {
			p := reading(t, name, content)
			for chunk := 1; chunk < len(clean); chunk += 7 {
				p.ChunkBytes = chunk
				p.Succeeds("copy")
				harness.Equal(t, "id,note\n1,a\n2,\nsource_line,reject_reason\n", p.Read("out.csv")+p.Read("rejects.csv"))
			}
			harness.Verify(t, oracle, p.Dir, "copy", harness.Settings[2])
		})
	}
}

func TestOtherLayoutsAreRefusedByName(t *testing.T) {
	for content, want := range map[string]string{
		`[{"id":1},{"id":2}]`:                            "starts with a JSON array",
		"\ufeff[\n{\"id\":1}\n]":                         "starts with a JSON array",
		"{\r\n  \"id\": 1\r\n}\r\n":                      "is pretty-printed JSON",
		"{\"id\": 1,\n \"note\": \"a\"}\n":               "is pretty-printed JSON",
		"{\"rows\": [\n{\"id\":1,\"note\":\"a\"}\n]}":    "is pretty-printed JSON",
		"{\x00\"\x00i\x00d\x00":                          "is not UTF-8 text",
		"{}\n{\"note\":\"" + strings.Repeat("x", 17<<20): "in.jsonl line 2: the record is over 16 MiB",
	} {
		reading(t, "in.jsonl", content).Fails(want, "copy")
	}
}

func TestARejectSaysWhatIsWrong(t *testing.T) {
	for line, want := range map[string]string{
		`{"id":1,"id":2}`:              `the key ""id"" is repeated`,
		`{"id":1,"note":"a`:            "it ends too soon",
		`{"id":007}`:                   "a number has a leading zero, at byte 7",
		`{'id':1}`:                     "a key in double quotes should come, at byte 2",
		"{\"id\":1,\"note\":\"\xe9\"}": "is not valid UTF-8",
		`{"id":1,"deep":` + strings.Repeat("[", 5<<20): "nested over 1000 deep",
	} {
		p := reading(t, "in.jsonl", "{\"id\":1,\"note\":null}\n"+line)
		if p.Succeeds("copy"); !strings.Contains(p.Read("details.csv"), want) || !strings.Contains(p.Read("rejects.csv"), "\n2,") {
			t.Errorf("%.40s: got %.300s, want %s on line 2", line, p.Read("details.csv"), want)
		}
	}
}

func TestRejectsWithBadBytesCanBeWritten(t *testing.T) {
	p := reading(t, "in.jsonl", "{\"id\":1,\"note\":null}\n\xe9\n")
	p.Edit(`["record", "reject_detail"]`, `["record"]`)
	p.Edit("details.csv", "details.jsonl")
	p.Succeeds("copy")
	harness.Equal(t, `{"record":"\\xe9"}`+"\n", p.Read("details.jsonl"))
	harness.Verify(t, harness.Oracle(t), p.Dir, "copy", harness.Settings[0])
}

func TestRowsAreAppended(t *testing.T) {
	p := reading(t, "in.jsonl", `{"id":2,"note":"b"}`)
	p.Edit(`"out.csv"`, "\"out.jsonl\"\nmode = \"append\"")
	p.Write("out.jsonl", `{"id":1}`)
	p.Succeeds("copy")
	harness.Equal(t, "{\"id\":1}\n{\"id\":2,\"note\":\"b\"}\n", p.Read("out.jsonl"))
}

func TestWhatIsWrittenReadsBackEqual(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	moment := func(layout string) func() string {
		return func() string { return time.UnixMicro(random.Int64N(2e17) - 6e16).UTC().Format(layout) }
	}
	text := func() string {
		var runes []rune
		for range random.IntN(20) {
			runes = append(runes, rune(random.IntN([]int{0x30, 0x80, 0x3000, 0x110000}[random.IntN(4)])))
		}
		return string(runes)
	}
	kinds := []struct {
		name  string
		value func() string
	}{
		{"int64", func() string { return strconv.FormatInt(int64(random.Uint64()), 10) }},
		{"uint64", func() string { return strconv.FormatUint(random.Uint64(), 10) }},
		{"decimal(38, 19)", func() string { return fmt.Sprintf("%d.%019d", int64(random.Uint64()), random.Int64()) }},
		{"float64", func() string { return fmt.Sprint(math.Ldexp(random.NormFloat64(), random.IntN(2000)-1000)) }},
		{"bool", func() string { return strconv.FormatBool(random.IntN(2) == 0) }},
		{"string", func() string { return `"` + strings.ReplaceAll(text(), `"`, `""`) + `"` }},
		{"binary", func() string { return `"` + hex.EncodeToString([]byte(text())) + `"` }},
		{"date", moment(time.DateOnly)},
		{"time", moment("15:04:05.999999")},
		{"timestamp", moment("2006-01-02 15:04:05.999999")},
		{"timestamptz", moment(time.RFC3339Nano)},
	}
	declared, rows := "", ""
	for i, kind := range kinds {
		declared += fmt.Sprintf("column \"c%d\" {\ntype = nullable(%s)\nheader = \"/g%d/k\\\"%[1]d\"\n}\n", i, kind.name, i%3)
	}
	for range 200 {
		values := make([]string, len(kinds))
		for i, kind := range kinds {
			if random.IntN(5) > 0 {
				values[i] = kind.value()
			}
		}
		rows += strings.Join(values, ",") + "\n"
	}
	const source = "path = \"in.csv\"\nheader = false"
	p, oracle := harness.NewProject(t, harness.Copying(declared, source, `path = "want.csv"`), "in.csv", rows), harness.Oracle(t)
	p.Succeeds("copy")
	harness.Equal(t, 1, strings.Count(p.Read("rejects.csv"), "\n"))
	for i, name := range []string{"out.jsonl", "out.jsonl.gz", "out.ndjson.zst"} {
		p.Tuning = harness.Settings[2+i].Tuning
		for _, job := range [][2]string{{source, fmt.Sprintf("path = %q\nschema = schema.row", name)}, {fmt.Sprintf("path = %q", name), `path = "got.csv"`}} {
			p.Write("main.hcl", harness.Copying(declared, job[0], job[1]))
			p.Succeeds("copy")
			harness.Verify(t, oracle, p.Dir, "copy", harness.Settings[1])
		}
		harness.Equal(t, p.Read("want.csv"), p.Read("got.csv"))
	}
}

func TestAManifestCountsRowsAndNotBlankLines(t *testing.T) {
	content := gzipped(t, "{\"id\":1,\"note\":null}\n\n{\"id\":2}\nbad\n")
	p := reading(t, "in.jsonl.gz", content)
	p.Edit(`"in.jsonl.gz"`, "\"in.jsonl.gz\"\nmanifest = \"list.csv\"\nsave = true")
	list := fmt.Sprintf("file,sha256,rows\nin.jsonl.gz,%x,", sha256.Sum256([]byte(content)))
	p.Write("list.csv", list+"4\n")
	p.Fails("list.csv", "copy")
	p.Write("list.csv", list+"3\n")
	p.Succeeds("copy")
	harness.Equal(t, "id,note\n1,\n2,\n", p.Read("out.csv"))
}
