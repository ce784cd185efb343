package expressions

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/tests/harness"
)

const recordJob = `
schema "input" {
  n = int64
%s}
schema "record" {
%s}
job "main" {
  source "file" "rows" {
    path      = "in.csv"
    schema    = schema.input
    header    = false
    on_reject = "fail"
  }
  stage %q "tried" {
    input = source.rows
    %s
  }
  target "file" "rows" {
    input = stage.tried
    path  = "rows.csv"
  }
  target "file" "rejects" {
    input = stage.tried.rejects
    path  = "rejects.csv"
  }
}`

// recordField is a field's type, its header and its format.
type recordField struct{ holds, header, format string }

// verifyRecords runs a stage both ways, on rows whose columns are f0, f1 and so on, or else doc. It returns the rejects.
func verifyRecords(t *testing.T, kind, settings string, fields []recordField, columns ...sampler) string {
	var input, record, lines strings.Builder
	for i, f := range fields {
		fmt.Fprintf(&input, "f%d = %s\n", i, f.holds)
		fmt.Fprintf(&record, "column \"f%d\" {\ntype = %s\n", i, f.holds)
		for name, value := range map[string]string{"header": f.header, "format": f.format} {
			if value != "" {
				fmt.Fprintf(&record, "%s = %q\n", name, value)
			}
		}
		record.WriteString("}\n")
	}
	if kind == "column_import" {
		input.Reset()
		input.WriteString("doc = nullable(string)\n")
	}
	r := newTrial(t, nil).r
	for n := range 100 * *ruleCalls {
		var row []*string
		for _, c := range columns {
			if row = append(row, nil); r.IntN(12) > 0 {
				row[len(row)-1] = new(schema.Format(c.Type, c.value(r)))
			}
		}
		fmt.Fprintf(&lines, "%d,%s\n", n, spell(row, `"`, ""))
	}
	dir := t.TempDir()
	harness.Write(t, dir, "main.hcl", fmt.Sprintf(recordJob, &input, &record, kind, settings))
	harness.Write(t, dir, "in.csv", lines.String())
	harness.Verify(t, harness.Oracle(t), dir, "main", harness.Setting{Partitions: 2})
	_, err := harness.Apply(t, dir, "main", harness.Setting{Partitions: 1})
	harness.Must(t, err)
	if rows := strings.Count(harness.Read(t, dir, "rows.csv"), "\n"); rows < 2**ruleCalls {
		t.Errorf("only %d rows were not rejected", rows)
	}
	return harness.Read(t, dir, "rejects.csv")
}

func TestRecordsAreWrittenAsRulesDo(t *testing.T) {
	columns := []sampler{
		awkwardTexts, from(schema.String, texts), exactsOf(schema.DecimalOf(38, 19)), exactsOf(schema.DecimalOf(2, 2)), exactsOf(schema.DecimalOf(19, 0)), exactsOf(schema.Of(schema.Int64)),
		from(schema.Bool, truths), from(schema.Date, dates), from(schema.Time, times), from(schema.Timestamp, timestamps),
		{Type: schema.Type{Kind: schema.Char, Length: 3}, draw: words.random}, everyByte, floatsOf(schema.Float64), floatsOf(schema.Float32), zonedSampler,
	}
	const exported = "column = \"doc\"\nschema = schema.record\n"
	for name, c := range map[string]struct {
		kind, settings string
		headers        []string
	}{
		"comma":     {"column_export", exported, nil},
		"point":     {"column_export", exported + `delimiter = "."`, nil},
		"quote":     {"column_export", exported + `delimiter = "'"`, nil},
		"json":      {"column_export", exported + `format = "json"`, []string{"it's \"\\\t<\u2028@1", "/a/0", "/a/1/~0~1", "/b/1", "/b/0", "/a/2", "//"}},
		"xml":       {"column_export", exported + "format = \"xml\"\nroot = \"é\"", []string{"a/b", "a/@c", "@d", "e", "e/@f", "a/g/h", "i/@j"}},
		"checksum":  {"checksum", `buffer = "text"`, nil},
		"datastage": {"checksum", "buffer = \"text\"\nencoding = \"datastage\"\nexclude = [\"f11\", \"f12\", \"f13\", \"f14\"]", nil},
	} {
		t.Run(name, func(t *testing.T) {
			fields := make([]recordField, len(columns))
			for i, column := range columns {
				if fields[i].holds = column.OrNull(true).String(); i < len(c.headers) {
					fields[i].header = c.headers[i]
				}
			}
			fields[7].format = `%dd,"%mmm<%yyyy`
			if rejects := verifyRecords(t, c.kind, c.settings, fields, columns...); strings.Contains(rejects, "invalid_character") != (name == "xml") {
				t.Errorf("the rejects are %.200q", rejects)
			}
		})
	}
}

// broken puts one of some pieces in, or takes a character out of, a third of a sampler's texts.
func broken(s sampler, pieces ...string) sampler {
	return sampler{Type: s.Type, draw: func(r *rand.Rand) string {
		text := []rune(s.draw(r))
		switch at := r.IntN(len(text) + 1); r.IntN(6) {
		case 0:
			return string(slices.Insert(text, at, []rune(pick(r, pieces...))...))
		case 1:
			return string(slices.Delete(text, at, min(at+1, len(text))))
		}
		return string(text)
	}}
}

func TestRecordsAreReadAsRulesDo(t *testing.T) {
	const (
		amounts    = `1|1|-0|0.10|1e2|12345678901234567890.12|1.005|1e999|" 7 "|""`
		jsonValues = `"a"|""|"null"|":"|"\u0000\ud83d\ude00\/\n"|"\"[{,\\"|"\ud800"|null|true|1.50|1E+2|[]|{}|[ 1.0 ,{"k" : "\u00e9"}]|[1,]|{"k":1,"\u006b":2}|NaN|01|-Infinity`
		xmlTexts   = "|a| é\r\n|&amp;&#13;|<![CDATA[<]]>|a<!-- -->b|<?p?>|<i/>|&e;|&#0;"
	)
	for name, c := range map[string]struct {
		settings string
		fields   []recordField
		records  sampler
		reasons  string
	}{
		"delimited": {
			`delimiter = "^"`,
			[]recordField{{holds: "nullable(string(3))"}, {holds: "char(2)"}, {holds: "decimal(22, 2)"}, {"nullable(date)", "", "%d^%m^%yyyy"}, {holds: "nullable(binary)"}},
			broken(joined("|\"\"|a|a\"b|\"^\"|\"\"\"\n\"| |éééé", "^", `|""|é|"a"`, "^", amounts, "^", "|\u00a0|\"\"|\"1^2^2026\"", "^", `|""| |0aFF`), `"`, "^", "\r", "\n", " ", "\x00"),
			"malformed_quotes wrong_field_count too_long precision_loss null_in_required conversion_failed",
		},
		"json": {
			`format = "json"`,
			[]recordField{{"decimal(22, 2)", "it's", ""}, {"nullable(string)", "/~1/*", ""}, {"nullable(string)", "/list/1", ""}, {"nullable(bool)", "/007/007", ""}, {"nullable(string)", "/", ""}},
			broken(joined("{|{| \n{", `"it's":|"\u0069t's" : `, amounts, `,"/":{"*":|,"/":{"x":`, jsonValues, "}", `||,"list":[0,[2]]|,"list":{"1":"é"}|,"list":[]|,"list":null|,"list":3`,
				`|||,"007":{"007":true}|,"007":[]|,"":-1.0e0`, "}|}|}|}\r\n|}|}|,}|}{}"), `"`, ",", ":", "[", "}", `\`, " ", "\t", "\f", "\x00", "\ufeff", "0", ".", "e", "-", "/**/"),
			"malformed_json wrong_shape overflow precision_loss null_in_required",
		},
		"json values": {
			`format = "json"`, []recordField{{"nullable(string)", "/0", ""}}, broken(joined(jsonValues), "[", " ", ","), "malformed_json wrong_shape",
		},
		"xml": {
			"format = \"xml\"\nroot = \"r\"",
			[]recordField{{"decimal(22, 2)", "a", ""}, {"nullable(string)", "a/@c", ""}, {"nullable(string)", "b/t", ""}, {"nullable(int8)", "@n", ""}},
			broken(joined(`||<?xml version="1.0" encoding="latin1"?>|<!DOCTYPE r> `, `<r xmlns:i="http://www.w3.org/2001/XMLSchema-instance"`, `|| n="1"| i:n=" "| xmlns:n="x"| n="1" i:n="2"`, "><a",
				`|| c=""| c='"&lt;'| i:nil="true"`, ">", "1| 2.50 |1|1.005|", "</a>", "||<x><a/></x>|text|<b/>", "<b><t>", xmlTexts, "</t></b></r>", "||| |<!---->|<r/>"), "<", ">", "&", "/", " ", "\x00", "i:"),
			"malformed_xml wrong_shape precision_loss null_in_required",
		},
	} {
		t.Run(name, func(t *testing.T) {
			rejects := verifyRecords(t, "column_import", "column = \"doc\"\nschema = schema.record\n"+c.settings, c.fields, c.records)
			for reason := range strings.FieldsSeq(c.reasons) {
				if !strings.Contains(rejects, reason) {
					t.Errorf("no record was rejected as %s", reason)
				}
			}
		})
	}
}
