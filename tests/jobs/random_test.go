package jobs

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/tests/harness"
)

var randomJobs = flag.Int("random-jobs", 600, "how many random jobs to try")

// Every link has the columns of this schema, so any stage can follow any other.
const randomPrelude = `
schema "row" {
  id = int64
  k  = nullable(int64)
  s  = nullable(string)
  n  = nullable(int64)
}
job "main" {
  source "file" "s0" {
    path      = "in.csv"
    schema    = schema.row
    on_reject = "fail"
  }
`

// In a template, A and B are earlier links, KEY is a column, and P and S may become a partitioner and a sort.
var randomStages = []struct{ kind, body, output string }{
	{"filter", `input = A;P;S;where = "id % 7 > 0"`, ""},
	{"transformer", `input = A;P;S;columns { KEY = "id % 3 == 0 ? KEY : nil" }`, ""},
	{"transformer", `input = A;P;S;reject "odd" { when = "id % 2 == 1" }`, ".rejects"},
	{"transformer", `input = A;P;S;columns { n = "row_number()" }`, ""},
	{"transformer", `input = A;P;S;loop "i" { while = "i <= id % 3" };columns { n = "i" }`, ""},
	{"transformer", `input = A;P;S;keys = ["KEY"];variable "v" {;initial = "0";value = "v * 2 % 1000 + id";};columns { n = "v" }`, ""},
	{"transformer", `input = A;P;S;variable "v" {;initial = "0";value = "v + id";};columns { n = "last_in_group() ? -v : v" }`, ""},
	{"transformer", `input = A;P;S;keys = ["KEY"];columns { n = "sum(id) + first(id)" }`, ""},
	{"sort", `input = A;P;keys = [desc("KEY")]`, ""},
	{"sort", `input = A;P;keys = ["k", caseless("s")];unique = true`, ""},
	{"remove_duplicates", `input = A;P;S;keys = ["KEY"];keep = "last"`, ""},
	{"remove_duplicates", `input = A;P;S;keys = ["KEY"]`, ".duplicates"},
	{"aggregator", `input = A;P;S;keys = ["k", "s"];columns {;id = "last(id)";n = "count()";}`, ""},
	{"aggregator", `input = A;P;S;keys = ["k"];method = "sort";columns {;id = "first(id)";s = "max(s)";n = "sum(n)";}`, ""},
	{"funnel", `inputs = [A, B];P;S`, ""},
	{"funnel", `inputs = [A, B];P;S;method = "sort";keys = ["KEY"]`, ""},
	{"join", `inputs = [A, B];P;S;keys = ["KEY"];kind = "semi"`, ""},
	{"join", `inputs = [A, Z];P;S;keys = ["k"];kind = "left";method = "sort"`, ""},
	{"join", `inputs = [A, Z];P;keys = ["k"];kind = "full"`, "+"},
	{"lookup", `input = A;P;S;reference "r" {;input = Z;P;keys = ["k"];on_miss = "drop";on_multiple = "last";}`, "+"},
	{"lookup", `input = A;P;S;reference "r" {;input = Z;keys = ["k"];on_miss = "continue";on_multiple = "all";}`, "+"},
	{"head", `input = A;P;S;rows = 12;skip = 3;every = 2`, ""},
	{"tail", `input = A;P;S;rows = 20`, ""},
	{"sample", `input = A;P;S;percent = 70`, ""},
	{"peek", `input = A;P;S`, ""},
	{"assert", `input = A;P;not_null = ["id"];total "t" {;value = "count() >= 0";against = B;equals = "count() >= 0";}`, ""},
	{"switch", `input = A;P;S;selector = "k";discard = [5];output "o" { values = [1] }`, ".rejects"},
	{"copy", `input = A;P;S;rename = { k = "n", n = "k" }`, ""},
	{"modify", `input = A;P;S;column "k" { null_if = [1] }`, ""},
	{"surrogate_key", `input = A;P;S;column = "z";reference = B;after = "max(id)"`, "+"},
	{"column_generator", `input = A;P;S;column "z" {;type = int64;limit = 3;}`, "+"},
	{"unpivot", `input = A;P;S;column "n" { from = ["n", "id"] };column "id" { from = ["id", "n"] };nulls = "drop";index_column = "z"`, "+"},
	{"pivot", `input = A;P;S;keys = ["KEY"];columns = ["id"];size = 3`, ".rejects"},
	{"change_capture", `before = A;after = B;P;S;keys = ["KEY"];on_duplicate = "pair"`, ""},
	{"merge", `master = U;P;S;keys = ["k"];update "z" {;input = Z;on_miss = "drop";}`, "+"},
}

func pickFrom[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomJob(r *rand.Rand) string {
	text, links := randomPrelude, []string{"source.s0"}
	add := func(kind, body string) string {
		name := fmt.Sprint("s", len(text))
		text += fmt.Sprintf("stage %q %q {\n%s\n}\n", kind, name, strings.ReplaceAll(body, ";", "\n"))
		return "stage." + name
	}
	for range 1 + r.IntN(5) {
		s, key := pickFrom(r, randomStages...), pickFrom(r, "k", "s")
		a, b := links[len(links)-1], pickFrom(r, links...)
		body := strings.NewReplacer("KEY", key, "A", a, "B", b).Replace(s.body)
		if strings.Contains(s.body, "Z") {
			body = strings.Replace(body, "Z", add("transformer", `input = `+b+`;where = "id % 5 == 0";columns { z = "id" };select = ["k", "z"]`), 1)
		}
		if strings.Contains(s.body, "U") {
			body = strings.Replace(body, "U", add("remove_duplicates", `input = `+a+`;keys = ["k"]`), 1)
		}
		for strings.Contains(body, ";P") {
			body = strings.Replace(body, ";P", pickFrom(r, "", "", ";partition = "+pickFrom(r, `hash("`+key+`")`, `hash("k")`, `range("k")`, `modulus("k")`, "single", "single", "round_robin", "random", "same", "entire")), 1)
		}
		body = strings.Replace(body, ";S", pickFrom(r, "", ";sort = "+pickFrom(r, `["`+key+`"]`, `[desc("`+key+`"), "n"]`, `["k", "s"]`, `["n"]`)), 1)
		link := add(s.kind, body) + strings.TrimPrefix(s.output, "+")
		if s.output == "+" {
			link = add("transformer", `input = `+link+`;columns {;id = "id ?? -1";n = "z";}`)
		}
		links = append(links, add("filter", `input = `+link+`;where = "true";select = ["id", "k", "s", "n"]`))
	}
	return text + fmt.Sprintf("target \"file\" \"out\" {\ninput = %s\npath = \"out.csv\"\n}\n}\n", links[len(links)-1])
}

// Whatever the planner accepts must write the same rows under every setting.
func TestRandomJobsHaveOneAnswer(t *testing.T) {
	dir, accepted := t.TempDir(), 0
	for seed := range uint64(*randomJobs) {
		r := rand.New(rand.NewPCG(seed, 0))
		source, input := randomJob(r), "id,k,s,n\n"
		for _, id := range r.Perm(r.IntN(60)) {
			input += fmt.Sprintf("%d,%s,%s,%s\n", id, pickFrom(r, "", "1", "2", "3", "-4", "5"), pickFrom(r, "", "a", "A", "b"), pickFrom(r, "", "1", "2"))
		}
		harness.Write(t, dir, "in.csv", input)
		module, options := harness.Load(t, harness.Source(source))
		var first []string
		for i, setting := range harness.Sweep() {
			options.Partitions, options.Unoptimized = setting.Partitions, setting.Unoptimized
			p, _, err := plan.Build(module, module.Jobs.All[0], options)
			if p == nil {
				break
			}
			if err == nil {
				_, err = apply.Run(t.Context(), p, apply.Options{Tuning: setting.Tuning, Dir: dir})
			}
			if err != nil {
				t.Fatalf("seed %d at %s: %v\n%s", seed, setting, err, source)
			}
			rows := strings.Split(harness.Read(t, dir, "out.csv"), "\n")
			if harness.Must(t, os.Remove(dir+"/out.csv")); !p.Stages[len(p.Stages)-1].Inputs[0].Sequenced { // no order is promised
				slices.Sort(rows)
			}
			if i == 0 {
				first, accepted = rows, accepted+1
			} else if !slices.Equal(first, rows) {
				t.Fatalf("seed %d: %s gives\n%v\nbut %s gives\n%v\n%s", seed, harness.Settings[0], first, setting, rows, source)
			}
		}
	}
	if accepted < *randomJobs/4 {
		t.Errorf("only %d of %d jobs were accepted", accepted, *randomJobs)
	}
}
