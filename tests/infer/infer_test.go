// Package infer checks the schemas that infer prints, by pasting them into jobs.
package infer

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/partita-etl/partita/plan/infer"
	"github.com/partita-etl/partita/tests/harness"
)

func options(p *harness.Project, settings ...string) infer.Options {
	o := infer.Options{Dir: p.Dir, Settings: map[string]string{}}
	for _, pair := range settings {
		name, value, _ := strings.Cut(pair, "=")
		o.Settings[name] = value
	}
	return o
}

var (
	sourceComment = regexp.MustCompile(`(?ms)^# source .*?^# }\n`)
	commentMark   = regexp.MustCompile(`(?m)^# `)
)

// load pastes a result into a job that copies the file to out.csv, and fails at any reject.
func load(p *harness.Project, r *infer.Result) {
	p.Helper()
	harness.Equal(p.TB, string(hclwrite.Format([]byte(r.HCL))), r.HCL)
	source := commentMark.ReplaceAllString(sourceComment.FindString(r.HCL), "")
	p.Write("main.hcl", fmt.Sprintf("%s\njob \"load\" {\n%s\ntarget \"file\" \"out\" {\ninput = source.%s\npath = \"out.csv\"\n}\n}", r.HCL, source, r.Name))
	if _, err := p.Apply("load"); err != nil {
		p.Fatalf("%v\n%s", err, r.HCL)
	}
}

func inferred(p *harness.Project, file string, o infer.Options) *infer.Result {
	p.Helper()
	r, err := infer.File(p.Context(), file, o)
	harness.Must(p.TB, err)
	return r
}

func TestTypes(t *testing.T) {
	for values, want := range map[string]string{
		"1|-2":                          "int64",
		"1||3":                          "nullable(int64)",
		"1|12.50|0.125":                 "decimal(18, 3)",
		"1e-05|2.5":                     "decimal(18, 5)",
		"1.5e+300|2":                    "float64",
		"9223372036854775807":           "int64",
		"9223372036854775808":           "decimal(38, 0)",
		strings.Repeat("7", 39):         "string: No number type",
		"12|007":                        `string: "007"`,
		"+4712345678":                   `string: "+4712345678"`,
		"12E3":                          `string: "12E3"`,
		"12|1,234":                      `string: The comma in "1,234"`,
		"n/a|1|2.5":                     `string: "n/a" is not like them`,
		"2026-03-04|2026-03-05|TBD":     `string: "TBD"`,
		"TRUE|false":                    "bool",
		"Y|N":                           "string",
		"20260304":                      "int64",
		"2026-03-04|4 Mar 2026":         "date",
		"2026-03-04|2026-03-04 10:00":   "timestamp",
		"2026-03-04T10:00:00Z":          "timestamptz",
		"10:00|23:59:59":                "time",
		"04/03/2026|01/02/2026":         "string: day or the month first",
		"04/03/2026|13/03/2026":         "date %dd/%mm/%yyyy",
		"4.3.2026 9:05|3.13.2026 10:00": "timestamp %m.%d.%yyyy %h:%nn",
		"3/13/2026 9:05:00 PM":          "timestamp %m/%d/%yyyy %H:%nn:%ss %aa",
		"13/03/2026|03/13/2026":         "string",
		"|":                             "nullable(string): no values",
	} {
		p := harness.NewProject(t, "", "in.csv", "n;v\n1;"+strings.ReplaceAll(values, "|", "\n1;")+"\n")
		r := inferred(p, "in.csv", options(p))
		want, note, _ := strings.Cut(want, ": ")
		if c := r.Columns[1]; strings.TrimSpace(c.Type.String()+" "+c.Format) != want || !strings.Contains(c.Note, note) || (c.Note == "") != (note == "") {
			t.Errorf("%s: got %+v, want %s and the note %q", values, c, want, note)
		}
		load(p, r)
	}
}

func TestLayouts(t *testing.T) {
	for _, c := range []struct {
		file, content, settings, rows string
	}{
		{"in.csv", "Report\n\nOrder ID;unitPrice;2024\n1;1,5;x\n", "decimal_separator=,", "order_id,unit_price,column_2024\n1,1.5,x\n"},
		{"in.csv", "amount\n1,5\n2,25\n", "", "amount\n\"1,5\"\n\"2,25\"\n"},
		{"in.csv", "a,b\n\"1,234.50\",NA\n7,2\n", "thousands_separator=, null_marker=NA", "a,b\n1234.50,\n7.00,2\n"},
		{"in.csv", "a, b\r\n1, \"x\r\ny\"\r\n", "", "a,b\n1,\"x\r\ny\"\n"},
		{"in.csv", "a,A,a_,,b,b,in\n1,2,3,4,5,6,7\n", "", "a,a_2,a_3,column_in\n1,2,3,7\n"},
		{"in.csv", "\"${x}\",\"a\nb\"\n1,2\n", "", "x,a_b\n1,2\n"},
		{"in.csv", "n\n\xe9\n", "encoding=latin1", "n\né\n"},
		{"in.txt", "junk,,,\na::b\n'x::y'::z\\'\n", `skip_lines=1 delimiter=:: quote=' escape=\`, "a,b\nx::y,z'\n"},
		{"in.tbl", "1|a|\n2|b|\n", "", "column_1,column_2\n1,a\n2,b\n"},
		{"in.txt", "001 Ann     1.50\n002 Bob   100.00\n003 Ce\n", "", "column_1,column_2,column_3\n001,Ann,1.50\n002,Bob,100.00\n003,Ce,\n"},
		{"in.json", `{"A b":{"c/d":1.5},"l":[1],"n":"7"}` + "\n" + `{"A b":null,"l":2,"/":true}`, "", "a_b_c_d,l,n,column_4\n1.5,[1],7,\n,2,,true\n"},
	} {
		p := harness.NewProject(t, "", c.file, c.content)
		load(p, inferred(p, c.file, options(p, strings.Fields(c.settings)...)))
		harness.Equal(t, c.rows, p.Read("out.csv"))
	}
}

func TestStatedWidths(t *testing.T) {
	p := harness.NewProject(t, "", "in.dat", "12AB2026-03-04\n34CD2026-03-05\n")
	load(p, inferred(p, "in.dat", infer.Options{Dir: p.Dir, Widths: []int{2, 2, 10}}))
	harness.Equal(t, "column_1,column_2,column_3\n12,AB,2026-03-04\n34,CD,2026-03-05\n", p.Read("out.csv"))
}

func TestWhatCannotBeLoadedIsSaid(t *testing.T) {
	for _, c := range [][3]string{
		{"in.csv", "a,b\n1,2\n3\n4,5\n", "Rows that will be rejected: 1. The first is line 3"},
		{"in.jsonl", "{\"a\":1}\n\n{\"a\":\n", "Rows that will be rejected: 1. The first is line 3"},
		{"in.csv", "a,b\n1,\xe9\n", "--set encoding="},
		{"in.csv", "", "it may be empty"},
		{"in.json", "[{}]", "starts with a JSON array"},
		{"in.xls", "", "Save it as .xlsx"},
		{"in.cpy", "nonsense", "in.cpy: "},
	} {
		p := harness.NewProject(t, "", c[0], c[1])
		r, err := infer.File(t.Context(), c[0], options(p))
		if said := fmt.Sprint(r, err); !strings.Contains(said, c[2]) {
			t.Errorf("%q: got %s, want %s", c[1], said, c[2])
		}
	}
}

func TestTheWholeFileIsReadUnlessToldOtherwise(t *testing.T) {
	p := harness.NewProject(t, "", "in.csv", "n,v\n"+strings.Repeat("1,5\n", 100_000)+"1,5.123456\n")
	harness.Equal(t, "decimal(18, 6)", inferred(p, "in.csv", options(p)).Columns[1].Type.String())
	some := inferred(p, "in.csv", infer.Options{Dir: p.Dir, Rows: 10})
	harness.Equal(t, []string{"int64", "Only the first 10 rows were read, so later ones may be rejected."}, append([]string{some.Columns[1].Type.String()}, some.Notes...))
}

func TestAnOrchestrateSchemaReadsItsData(t *testing.T) {
	for record, data := range map[string]string{
		`record { delim='|', final_delim=end, quote=single } ( id: int32; day: nullable date { date_format='%dd.%mm.%yyyy', null_field='?' }; )`: "id|day\n'1'|04.03.2026\n2|?\n",
		`record { delim=none } ( id: int32 { width=3 }; day: nullable date { width=10, null_field='?' }; )`:                                      "  12026-03-04\n  2?         \n",
	} {
		p := harness.NewProject(t, "", "days.schema", record, "data/days.dat", data)
		load(p, inferred(p, "days.schema", options(p)))
		harness.Equal(t, "id,day\n1,2026-03-04\n2,\n", p.Read("out.csv"))
	}
}

func TestACopybookGivesItsSourcesColumns(t *testing.T) {
	const book = "01 HEAD.\n 05 KIND PIC X.\n01 DETAIL.\n 05 CODE PIC X.\n 05 AMOUNT PIC S9V99 COMP-3.\n"
	p := harness.NewProject(t, "", "book.cpy", book, "data/book.dat", "\xc1\x12\x3d")
	r := inferred(p, "book.cpy", options(p, "layout=DETAIL"))
	harness.Equal(t, "decimal(3, 2)", r.Columns[1].Type.String())
	load(p, r)
	harness.Equal(t, "code,amount\nA,-1.23\n", p.Read("out.csv"))
}

func TestASetGivesItsColumns(t *testing.T) {
	for kind, path := range map[string]string{"dataset": "rows.ds", "file_set": "rows.fs"} {
		job := harness.Copying("id = uint8\namount = nullable(decimal(5, 2))", `path = "in.csv"`, fmt.Sprintf("path = %q", path))
		p := harness.NewProject(t, strings.Replace(job, `"file" "out"`, fmt.Sprintf(`%q "out"`, kind), 1), "in.csv", "id,amount\n1,2.5\n")
		p.Succeeds("copy")
		r := inferred(p, path, options(p))
		harness.Equal(t, []string{kind, "uint8", "nullable(decimal(5, 2))"}, []string{r.Kind, r.Columns[0].Type.String(), r.Columns[1].Type.String()})
		load(p, r)
		harness.Equal(t, "id,amount\n1,2.50\n", p.Read("out.csv"))
	}
}
