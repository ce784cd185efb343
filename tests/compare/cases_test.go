package compare

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/partita-etl/partita/apply/compare"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/reconcile"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/tests/harness"
)

type settings = map[string]string

func as(column string, rule reconcile.Rule) compare.Options {
	return compare.Options{Rules: map[string]reconcile.Rule{column: rule}}
}

func within(t *testing.T, column, limit string, keys ...string) compare.Options {
	tolerance, err := reconcile.ParseTolerance(limit)
	harness.Must(t, err)
	return compare.Options{Keys: keys, Tolerances: map[string]*reconcile.Tolerance{column: tolerance}}
}

// verdict is equal, different, or the error.
func verdict(t *testing.T, a, b compare.Input, options compare.Options) string {
	r, err := compare.Run(t.Context(), [2]compare.Input{a, b}, options)
	if err != nil {
		return err.Error()
	} else if r.Equal {
		return "equal"
	}
	return "different"
}

func TestOneValue(t *testing.T) {
	for _, c := range []struct {
		a, b, want string
		options    compare.Options
	}{
		{a: `" 000012.50"`, b: "12.50", want: "equal"},
		{a: " 000012.50", b: "12.5", want: "equal"},
		{a: "-000000.50", b: "-0.5", want: "equal"},
		{a: " 000007.", b: "7", want: "equal"},
		{a: "-0000.00", b: "0", want: "equal"},
		{a: " 000012.50", b: "12.51", want: "different"},
		{a: "-000012.50", b: "12.50", want: "different"},
		{a: " 000100.", b: "1", want: "different"},
		{a: " 000007.", b: "007", want: "different"},
		{a: " 000012.50", b: "12.50", want: "different", options: as("v", reconcile.Text)},
		{a: "007", b: "7", want: "different"},
		{a: "007", b: "7", want: "different", options: as("*", reconcile.Decimal)},
		{a: "007", b: "7", want: "equal", options: as("v", reconcile.Number)},
		{a: "001.1", b: "1.1", want: "different"},
		{a: "1.10", b: "1.1", want: "different"},
		{a: "1.25000000000000000E+01", b: "12.5", want: "equal", options: as("v", reconcile.Decimal)},
		{a: "12E3", b: "12000", want: "different", options: as("v", reconcile.Decimal)},
		{a: "9007199254740993", b: "9007199254740992", want: "different", options: as("v", reconcile.Number)},
		{a: "1e999", b: "2e999", want: "different", options: as("v", reconcile.Number)},
		{a: "n/a", b: "none", want: "different", options: as("v", reconcile.Number)},
		{a: `""`, b: "", want: "different"},
		{a: `""`, b: "", want: "equal", options: compare.Options{EmptyIsNull: true}},
		{a: "a  ", b: "a", want: "different"},
		{a: "a  ", b: "a", want: "equal", options: compare.Options{Trim: true}},
		{a: "A", b: "a", want: "different"},
		{a: "2026-03-01 10:00:00.000000", b: "2026-03-01 10:00:00", want: "equal", options: as("v", reconcile.Timestamp)},
		{a: "2026-03-01 10:00:00.0000001", b: "2026-03-01 10:00:00", want: "different", options: as("v", reconcile.Timestamp)},
		{a: "2026-03-01 10:00:00", b: "2026-03-01", want: "different", options: as("v", reconcile.Date)},
		{a: "1", b: "true", want: "equal", options: as("v", reconcile.Bool)},
		{a: "1.10", b: "1.11", want: "equal", options: within(t, "v", "0.01", "id")},
		{a: "1.10", b: "1.11", want: "equal", options: within(t, "v", "0.01")},
		{a: "1.10", b: "1.1100000000000000000001", want: "different", options: within(t, "v", "0.01", "id")},
		{a: "100000000000000000001", b: "100000000000000000003", want: "different", options: within(t, "v", "1", "id")},
		{a: "-100", b: "-99", want: "equal", options: within(t, "v", "1%", "id")},
		{a: "100", b: "98.99", want: "different", options: within(t, "v", "1%", "id")},
		{a: "", b: "0", want: "different", options: within(t, "v", "5", "id")},
		{a: "007", b: "7", want: "different", options: within(t, "*", "5", "id")},
		{a: "1.0", b: "2", want: "equal", options: within(t, "*", "5", "id")},
	} {
		c.options.Dir = t.TempDir()
		harness.Write(t, c.options.Dir, "a.csv", "id,v\n1,"+c.a+"\n")
		harness.Write(t, c.options.Dir, "b.csv", "id,v\n1,"+c.b+"\n")
		for _, names := range [][2]string{{"a.csv", "b.csv"}, {"b.csv", "a.csv"}} {
			if got := verdict(t, compare.Input{Name: names[0]}, compare.Input{Name: names[1]}, c.options); got != c.want {
				t.Errorf("%q and %q with %+v: got %s, want %s", c.a, c.b, c.options, got, c.want)
			}
		}
	}
}

func TestLayouts(t *testing.T) {
	const ours = "id,name,amount\n1,Ann,12.50\n2,Bo,\n"
	late := strings.Repeat("2,Bo,\n", 1500)
	for name, c := range map[string]struct {
		file, a, b, want string
		settings
		ignore []string
	}{
		"quoted, padded and reordered": {a: "\"AMOUNT\"|\"Id\"|\"name\"\r\n|\"2\"|\"Bo\"\r\n\" 000012.50\"|\"1\"|\"Ann\"", want: "equal"},
		"no header":                    {a: "2,Bo,\n1,Ann, 000012.50\n", want: "equal"},
		"named by a setting":           {a: "Bo,2,,\nAnn,1,12.50,\n", settings: settings{"columns": "name,id,amount", "header": "false", "final_delimiter": "true"}, want: "equal"},
		"a final delimiter":            {a: "id,name,amount,\n1,Ann,12.50,\n2,Bo,,\n", settings: settings{"final_delimiter": "true"}, want: "equal"},
		"padding after the first rows": {a: "id,name,amount\n" + late + "1,Ann, 0012.50\n", b: "id,name,amount\n1,Ann,12.50\n" + late, want: "equal"},
		"widths":                       {a: "1Ann12.50\n2Bo      \n", settings: settings{"widths": "1,3,5"}, want: "equal"},
		"a schema file":                {a: "1;Ann;0012.5\n2;Bo;\n", settings: settings{"schema_file": "row.schema"}, want: "equal"},
		"a copybook":                   {a: "\xf1\xc1\x95\x95\x01\x25\x0c", b: "id,name,amount\n1,Ann,12.5\n", settings: settings{"copybook": "row.cpy", "encoding": "ibm037"}, want: "equal"},
		"JSON":                         {file: "a.jsonl", a: `{"id":1,"name":"Ann","amount":12.5}` + "\n" + `{"name":"Bo","id":2}`, want: "equal"},
		"a late key of JSON":           {file: "a.jsonl", a: strings.Repeat(`{"id":1}`+"\n", 1500) + `{"id":1,"more":2}`, b: "id\n" + strings.Repeat("1\n", 1501), want: "different"},
		"a row twice":                  {a: ours + "2,Bo,\n", want: "different"},
		"a row of nulls":               {a: ours + ",,\n", want: "different"},
		"a null in one column":         {a: "id\n1\n\n", b: "id\n1\n", want: "different"},
		"values that run together":     {a: "x,y\n1a,b\n", b: "x,y\n1,ab\n", want: "different"},
		"another column":               {a: "id,name,amount,more\n1,Ann,12.50,\n2,Bo,,\n", want: "different"},
		"another, ignored":             {a: "id,name,amount,more\n1,Ann,12.50,x\n2,Bo,,\n", ignore: []string{"MORE"}, want: "equal"},
		"a column with no name":        {a: "id,name,amount,\n1,Ann,12.50,x\n2,Bo,,y\n", want: "different"},
		"names twice":                  {a: "id,x,x\n1,2,3\n", b: "id,x,x\n1,3,2\n", want: "different"},
		"a title":                      {a: "Report\n" + ours, want: "no column name in common"},
		"a title, skipped":             {a: "Report\n" + ours, settings: settings{"skip_lines": "1"}, want: "equal"},
		"a short row":                  {a: ours + "3,Cy\n", want: "line 4"},
		"bytes that are no text":       {a: ours + "3,\xff,1\n", want: "encoding"},
		"no bytes":                     {a: "", want: "different"},
		"no bytes, and only a header":  {a: "", b: "id,name\n", want: "equal"},
		"no JSON":                      {file: "a.jsonl", a: "", b: "id,name\n", want: "equal"},
		"empty objects":                {file: "a.jsonl", a: "{}\n", b: "id,name\n", want: "no columns"},
		"too few columns":              {a: "1,Ann\n", want: "has 2 columns and no header"},
		"only words":                   {a: "Ann,Lee\n", b: "first,last\nAnn,Lee\n", want: "header=false"},
		"words that may be a header":   {a: "Ann,Lee\nBo,Ek\n", b: "ANN,LEE\nBo,Ek\n", want: "may be data"},
		"words that are one":           {a: "First,Last\nBo,Ek\n", b: "FIRST,LAST\nBo,Ek\n", settings: settings{"header": "true"}, want: "equal"},
		"all ignored":                  {a: ours, ignore: []string{"id", "name", "amount"}, want: "no column left"},
		"a slip":                       {a: ours, ignore: []string{"amout"}, want: `Did you mean "amount"`},
	} {
		t.Run(name, func(t *testing.T) {
			if c.file == "" {
				c.file = "a.txt"
			}
			if c.b == "" {
				c.b = ours
			}
			p := harness.NewProject(t, "", c.file, c.a, "b.csv", c.b,
				"row.schema", "record {delim=';'} (id: int32; name: string; amount: nullable decimal[6,2] {null_field=''};)",
				"row.cpy", "01 ROW.\n 05 ID PIC 9.\n 05 NAME PIC X(3).\n 05 AMOUNT PIC S9(3)V99 COMP-3.\n")
			got := verdict(t, compare.Input{Name: c.file, Settings: c.settings}, compare.Input{Name: "b.csv"}, compare.Options{Dir: p.Dir, Ignore: c.ignore})
			if got != c.want && (c.want == "equal" || c.want == "different" || !strings.Contains(got, c.want)) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

const everyTarget = `
schema "row" {
  id     = int64
  code   = nullable(string)
  amount = nullable(decimal(30, 4))
  rate   = nullable(float64)
  paid   = nullable(bool)
  day    = nullable(date)
  at     = nullable(timestamp)
  raw    = nullable(binary)
}
job "write" {
  source "file" "in" {
    path      = "in.csv"
    schema    = schema.row
    on_reject = "fail"
  }
  target "database" "table" {
    input      = source.in
    connection = connection.db
    table      = "rows"
    create     = true
    on_reject  = "fail"
  }
  %s
}`

func TestWhatAJobWrites(t *testing.T) {
	const rows = "id,code,amount,rate,paid,day,at,raw\n1,007,12.5000,1e+21,true,2026-03-01,2026-03-01 10:00:00.5,00ff\n2,\"\",-99999999999999999999.0001,0.1,false,0001-01-01,2026-03-01 00:00:00,01\n3,,,,,,,\n"
	kinds := settings{"o.parquet": "file", "o.csv.gz": "file", "o.jsonl": "file", "o.ds": "dataset", "o.fs": "file_set"}
	targets := ""
	for path, kind := range kinds {
		targets += fmt.Sprintf("target %q %q {\ninput = source.in\npath = %q\n}\n", kind, strings.ReplaceAll(path, ".", "_"), path)
	}
	harness.EachDatabase(t, func(t *testing.T, db *harness.Database) {
		p := harness.NewProject(t, db.Connection("db")+fmt.Sprintf(everyTarget, targets), "in.csv", rows, "other.csv", strings.Replace(rows, "007", "7", 1))
		p.Succeeds("write")
		written := []compare.Input{{Name: "connection.db.rows", Database: &db.Endpoint}}
		for path := range kinds {
			written = append(written, compare.Input{Name: path})
		}
		options := compare.Options{Dir: p.Dir, Keys: []string{"id"}, Samples: 1}
		if !db.Postgres { // which has no types for these
			options.Rules = map[string]reconcile.Rule{"paid": reconcile.Bool}
		}
		for _, in := range written {
			for _, other := range []string{"o.parquet", "o.csv.gz"} {
				if r, err := compare.Run(t.Context(), [2]compare.Input{in, {Name: other}}, options); err != nil || !r.Equal || r.Same != 3 {
					t.Errorf("%s beside %s: %v, %+v", in.Name, other, err, r)
				}
			}
			harness.Equal(t, "different", verdict(t, in, compare.Input{Name: "other.csv"}, options))
		}
		p.Write("one.csv", "id,code\n1,007\n")
		query := compare.Input{Name: "connection.db", Database: &db.Endpoint, Settings: settings{"query": `select id, code from "rows" where id = 1;`}}
		harness.Equal(t, "equal", verdict(t, query, compare.Input{Name: "one.csv"}, compare.Options{Dir: p.Dir}))
	})
}

// FuzzNumerals checks that a respelling keeps a number's value, and gives it only one text.
func FuzzNumerals(f *testing.F) {
	for _, seed := range []string{" 000012.50", "-00.0", "1e-3", "-.5E+2", "7.", "x", "+0e0", " .5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		shortest, ok := schema.AppendShortest(nil, []byte(text))
		if !ok {
			harness.Equal(t, false, schema.IsPaddedDecimal([]byte(text)))
			return
		}
		want, _ := new(big.Rat).SetString(strings.TrimSpace(text))
		places, _ := want.FloatPrec()
		if harness.Equal(t, want.FloatString(places), string(shortest)); schema.IsPaddedDecimal([]byte(text)) {
			_, fraction, _ := strings.Cut(text, ".")
			harness.Equal(t, want.FloatString(len(fraction)), string(schema.AppendUnpadded(nil, []byte(text))))
		}
	})
}

// FuzzOneMoreRow checks that any file which can be read equals itself, and not itself with its last line again.
func FuzzOneMoreRow(f *testing.F) {
	f.Add("id;name\r\n1;\"a\"\"b\"\r\n", "2; 0001.50")
	f.Add("", "a,b")
	f.Fuzz(func(t *testing.T, start, line string) {
		if strings.ContainsAny(line, "\r\n\"") || !strings.ContainsAny(line, "123456789") || strings.Contains(start, "\r") && !strings.Contains(start, "\n") {
			return
		}
		text := start + "\n" + line + "\n"
		p := harness.NewProject(t, "", "a.txt", text, "b.txt", text+line+"\n")
		a, options := compare.Input{Name: "a.txt"}, compare.Options{Dir: p.Dir}
		if r, err := compare.Run(t.Context(), [2]compare.Input{a, a}, options); err == nil && r.Same != r.A.Rows || errors.Is(err, flow.ErrBug) {
			t.Errorf("it differs from itself: %+v, %v", r, err)
		}
		if verdict(t, a, compare.Input{Name: "b.txt"}, options) == "equal" {
			t.Error("a row more is no difference")
		}
	})
}
