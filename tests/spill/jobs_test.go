package spill

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

const prelude = `
schema "a" {;id = int64;k = nullable(int64);s = nullable(string);x = nullable(int64);y = nullable(int64);wide = nullable(decimal(38, 2));f = float64;}
schema "b" {;bid = int64;k = nullable(int64);t = nullable(string);low = nullable(int64);high = nullable(int64);next = nullable(int64);}
schema "feed" {;k = int64;name = string;phone = nullable(string);at = timestamp;}
schema "dimension" {;sk = int64;k = int64;name = string;phone = nullable(string);since = timestamp;until = nullable(timestamp);}
`

// A job is one stage, whose main output and listed others are written. A semicolon stands for a line end.
type job struct {
	name, kind, body string
	outputs          []string
	multiplies       bool // its rows grow with the square of a key's
}

const everyFunction = `columns {;n = "count()";c = "count(x)";sum = "sum(wide)";fs = "sum(f)";mean = "avg(x)";lo = "min(s)";hi = "max(wide)";top = "max(y)";
span = "range(x)";ds = "count_distinct(s)";di = "count_distinct(id)";a = "first(s)";z = "last(x)";v = "variance(x)";sd = "stddev_pop(f)";}`

func reference(settings string) string {
	return `input = source.a;reference "r" {;input = source.b;take = ["bid", "t"];` + settings + `;}`
}

const versions = `input = source.feed;dimension = source.dimension;keys = ["k"];surrogate_key = "sk";type1 = ["name"];type2 = ["phone"];
effective_from = "since";effective_to = "until";as_of = "at"`

var jobs = []job{
	{name: "sort", kind: "sort", body: `input = source.a;keys = ["k", desc("s")]`},
	{name: "exchange", kind: "transformer", body: `input = source.a;partition = single;columns { p = "partition_number()" }`},
	{name: "numbers", kind: "transformer", body: `input = source.a;sort = ["k"];partition = hash("k");columns { n = "row_number()" }`},
	{name: "duplicates", kind: "remove_duplicates", body: `input = source.a;keys = ["k"];keep = "last"`, outputs: []string{"duplicates"}},
	{name: "rejoin", kind: "funnel", body: `inputs = [source.a, source.a]`},
	{name: "claim", kind: "sort", body: `input = source.ordered;keys = ["k", "x"];already_sorted = ["k"]`},
	{name: "tail", kind: "tail", body: `input = source.a;rows = ROWS`},
	{name: "head", kind: "head", body: `input = source.a;sort = ["k"];rows = ROWS`},
	{name: "totals", kind: "aggregator", body: `input = source.a;` + everyFunction},
	{name: "hashed", kind: "aggregator", body: `input = source.a;keys = ["k"];` + everyFunction},
	{name: "plain_totals", kind: "aggregator", body: `input = source.a;keys = ["k"];columns {;n = "count()";hi = "max(s)";z = "last(s)";}`},
	{name: "in_unit", kind: "aggregator", body: `input = source.a;partition = hash("k");keys = ["k"];columns {;n = "count_distinct(id + 0 * partition_number())";m = "min(s)";}`},
	{name: "adjacent", kind: "aggregator", body: `input = source.a;keys = ["k"];method = "sort";` + everyFunction},
	{name: "group_facts", kind: "transformer", body: `input = source.a;keys = ["k"];columns { share = "sum(id) - id" }`},
	{name: "pairs", kind: "change_capture", body: `before = source.a;after = source.ordered;keys = ["k"];on_duplicate = "pair"`},
	{name: "history", kind: "scd", body: versions, outputs: []string{"dimension", "changes", "rejects"}},
	{name: "huge_left", kind: "join", body: `inputs = [source.a, source.few];keys = ["k"];kind = "full"`},
	{name: "huge_right", kind: "join", body: `inputs = [source.few, source.a];keys = ["k"];kind = "full";null_keys = "match"`},
	{name: "huge_both", kind: "join", body: `inputs = [source.a, source.b];keys = ["k"]`, multiplies: true},
	{name: "semi", kind: "join", body: `inputs = [source.a, source.b];keys = ["k"];kind = "semi"`},
	{name: "anti", kind: "join", body: `inputs = [source.a, source.b];keys = { s = "t" };kind = "anti"`},
	{name: "last", kind: "lookup", body: reference(`keys = ["k"];on_miss = "continue";on_multiple = "last"`)},
	{name: "ambiguous", kind: "lookup", body: reference(`keys = ["k"];where = "x > 3";on_miss = "reject";on_multiple = "reject"`), outputs: []string{"rejects"}},
	{name: "as_of", kind: "lookup", body: reference(`at = "x";from = "low";on_miss = "drop";on_multiple = "last"`)},
	{name: "as_of_all", kind: "lookup", body: reference(`keys = ["k"];at = "x";from = "low";bounds = "(]";on_miss = "continue";on_multiple = "all"`), multiplies: true},
	{name: "bounds", kind: "lookup", body: reference(`keys = ["k"];at = "x";from = "low";to = "high";on_miss = "reject";on_multiple = "reject"`), outputs: []string{"rejects"}, multiplies: true},
	{name: "bounds_first", kind: "lookup", body: reference(`at = "x";from = "low";to = "high";bounds = "[]";on_miss = "continue";on_multiple = "first"`), multiplies: true},
	{name: "key_in_bounds", kind: "lookup", body: reference(`keys = ["k"];at = "k";from = "low";to = "high";on_miss = "continue";on_multiple = "last"`), multiplies: true},
	{name: "row_bounds", kind: "lookup", body: reference(`keys = ["k"];range_in = "input";at = "low";from = "x";to = "y";on_miss = "drop";on_multiple = "all"`), multiplies: true},
	{name: "chained", kind: "lookup", body: `input = source.a;reference "r" {;input = source.b;keys = ["k"];take = ["next"];on_miss = "continue";on_multiple = "first";}
		reference "s" {;input = source.b;keys = { next = "bid" };take = ["t"];on_miss = "reject";}`, outputs: []string{"rejects"}},
	{name: "merge", kind: "merge", body: `master = source.few;keys = ["k"];update "a" {;input = source.a;on_miss = "reject";}`, outputs: []string{"a_rejects"}},
}

func (j job) source(rows int) string {
	text := fmt.Sprintf("job %q {;stage %q \"it\" {;%s;};", j.name, j.kind, strings.ReplaceAll(j.body, "ROWS", fmt.Sprint(rows*3/4)))
	for _, source := range [][2]string{{"a", "a"}, {"ordered", "a"}, {"b", "b"}, {"few", "b"}, {"feed", "feed"}, {"dimension", "dimension"}} {
		if strings.Contains(j.body, "source."+source[0]) {
			text += fmt.Sprintf(`source "file" %[1]q {;path = "%[1]s.csv";schema = schema.%s;on_reject = "fail";};`, source[0], source[1])
		}
	}
	for _, output := range append([]string{""}, j.outputs...) {
		text += fmt.Sprintf(`target "file" "out%s" {;input = %s;path = "out/%[1]s.csv";};`, output, strings.TrimSuffix("stage.it."+output, "."))
	}
	return text + "};"
}

// drawer makes values of which about half are one key.
type drawer struct {
	*rand.Rand
	rows int
}

func (d drawer) orNull(value any) any {
	if d.IntN(12) == 0 {
		return ""
	}
	return value
}

func (d drawer) key() int {
	if d.IntN(2) == 0 {
		return d.rows / 4
	}
	return d.IntN(d.rows / 2)
}

func (d drawer) text() any { return d.orNull(fmt.Sprint(strings.Repeat("é", d.IntN(3)*9), d.key())) }

func (d drawer) a(id int, key any) string {
	x := d.IntN(d.rows / 2)
	return fmt.Sprintf("%d,%v,%v,%v,%v,%v,%d.5\n", id, key, d.text(), d.orNull(x), d.orNull(x+d.IntN(5)), d.orNull(fmt.Sprint(d.IntN(99), strings.Repeat("7", d.IntN(2)*24))), d.IntN(99))
}

func (d drawer) b(id int, key any) string {
	low := d.IntN(d.rows / 2)
	return fmt.Sprintf("%d,%v,%v,%v,%v,%v\n", id, key, d.text(), d.rare(low), d.rare(low+d.IntN(5)-1), d.orNull(d.IntN(2*d.rows)))
}

// rare is orNull for a bound, where a null matches very much.
func (d drawer) rare(value int) any {
	if d.IntN(d.rows) == 0 {
		return ""
	}
	return value
}

func moment(second int) string {
	return fmt.Sprintf("2026-01-%02d %02d:%02d:%02d", 1+second/86400, second/3600%24, second/60%60, second%60)
}

// versions has one key with very many, and gaps between some.
func (d drawer) versions(write func(string)) {
	number := 0
	for key := range d.rows / 3 {
		count := d.IntN(3)
		if key == d.rows/4 {
			count = d.rows / 3
		}
		for i := range count {
			until := moment(2*i + 2 - d.IntN(8)/7)
			if number++; i == count-1 && d.IntN(4) > 0 {
				until = ""
			}
			write(fmt.Sprintf("%d,%d,n%d,%v,%s,%s\n", number, key, d.IntN(2), d.orNull(d.IntN(2)), moment(2*i), until))
		}
	}
}

// newProject writes every job, and inputs of about so many rows.
func newProject(t *testing.T, seed uint64, rows int) string {
	const a, b = "id,k,s,x,y,wide,f\n", "bid,k,t,low,high,next\n"
	dir, d := t.TempDir(), drawer{rand.New(rand.NewPCG(seed, 0)), rows}
	file := func(name, header string, n int, row func(i int) string) {
		var text strings.Builder
		for i := range n {
			text.WriteString(row(i))
		}
		harness.Write(t, dir, name, header+text.String())
	}
	file("a.csv", a, rows, func(i int) string { return d.a(i, d.orNull(d.key())) })
	file("ordered.csv", a, rows, func(i int) string { return d.a(i, min(i, rows/4)+max(i-rows*3/4, 0)/3) })
	file("b.csv", b, rows, func(i int) string { return d.b(i, d.orNull(d.key())) })
	file("few.csv", b, rows/8, func(i int) string { return d.b(i, rows/4+i-rows/16) })
	file("feed.csv", "k,name,phone,at\n", rows, func(int) string {
		at := d.IntN(rows)
		if d.IntN(4) == 0 { // many rows of one moment, before or after the last version starts
			at = rows / 3 * (1 + 2*d.IntN(2))
		}
		return fmt.Sprintf("%d,n%d,%v,%s\n", d.key(), d.IntN(3), d.orNull(d.IntN(2)), moment(at))
	})
	var dimension []string
	d.versions(func(line string) { dimension = append(dimension, line) })
	file("dimension.csv", "sk,k,name,phone,since,until\n", len(dimension), func(i int) string { return dimension[i] })
	source := prelude
	for _, j := range jobs {
		source += j.source(rows)
	}
	harness.Write(t, dir, "main.hcl", strings.ReplaceAll(source, ";", "\n"))
	return dir
}
