package expressions

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/tests/harness"
)

const oneStageJob = `
environment "test" {}
schema "row" {
  n = int64
  s = string
  d = nullable(date)
}
job "main" {
  source "file" "rows" {
    path      = "in.csv"
    schema    = schema.row
    on_reject = "fail"
  }
  stage "transformer" "computed" {
    input = source.rows
    %s
    select = ["value"]
  }
  target "file" "out" {
    input  = stage.computed
    header = false
    path   = "out.csv"
  }
}`

func computing(expression string) string {
	return fmt.Sprintf(oneStageJob, fmt.Sprintf("columns { value = %q }", expression))
}

func diagnose(t *testing.T, project string) string {
	module, options := harness.Load(t, harness.Source(project))
	diags, err := plan.Validate(module, options)
	harness.Must(t, err)
	return harness.Describe(diags)
}

func checkRefused(t *testing.T, expression, because string) {
	t.Helper()
	if said := diagnose(t, computing(expression)); !strings.Contains(said, because) {
		t.Errorf("%s: want a diagnostic with %q, got %q", expression, because, said)
	}
}

func TestMistakesAreRefusedWhenPlanning(t *testing.T) {
	for expression, because := range map[string]string{
		"s matches '(a'":                              "missing closing )",
		"regex_replace(s, '(a)', '$2')":               "no group 2",
		"regex_extract(s, 'a', 1)":                    "no group 1",
		"format(d, 'yyyy-MM-dd')":                     "no tags",
		"format(d, '%hh')":                            "a date has no time tags",
		"format(d, s)":                                "must be a constant",
		"date(s, '%yyyy-%mm')":                        "needs a year",
		"to_digits(d, '%yyyy-%mm')":                   "fixed number of digits",
		"round(n, 2, 'bankers')":                      "half_even",
		"start_of(d, 'hour')":                         "a date has no hour",
		"start_of(d, 'fortnight')":                    "quarter",
		"next_weekday(d, 'Thur')":                     "not a day of the week",
		"to_bytes(s, 'klingon')":                      "ibm037",
		"year('soon')":                                "is not a date",
		"hour(d)":                                     "time or timestamp",
		"least(n, 1, s)":                              "no type in common",
		"least(n)":                                    "wrong number of arguments",
		"coalesce(n, s)":                              "no type in common",
		"is_valid(s)":                                 "is_valid(date(x))",
		"sqrt(-1)":                                    "has no result",
		"try(int8('x')) ?? int8('y')":                 "is not a number",
		"zero_pad(n, 39)":                             "from 1 to 38",
		"repeat('ab', 9000000000000000)":              "too long",
		"seconds_between(timestamp(d), start_time())": "two of one type",
	} {
		checkRefused(t, expression, because)
	}
}

func TestBadArgumentsRejectTheRow(t *testing.T) {
	const most, least = "9223372036854775807", "-9223372036854775808"
	for reason, cases := range map[string][][3]string{
		"overflow": {
			{"add_days('2026-01-31', x)", "int64", most}, {"add_days('2026-01-31 10:00:00', x)", "int64", "213503982"}, {"add_years('2026-01-31', x)", "int64", least},
			{"add_months('2026-01-31', x)", "int64", most}, {"add_seconds('23:59:59', x)", "int64", "1"}, {"timestamp_from_epoch(x)", "int64", most},
			{"nth_weekday('2026-01-31', 'Mon', x)", "int64", least}, {"bit_and(x, uint64(1))", "int64", "-1"}, {"bit_compress(x)", "string", strings.Repeat("1", 65)},
		},
		"invalid_argument": {
			{"chr(x)", "int64", "55296"}, {"chr(x)", "int64", "4294967361"}, {"'a' matches x", "string", "("}, {"regex_replace('a', 'a', x)", "string", "$1"},
			{"regex_extract('a', x, 1)", "string", "a"}, {"pad_left('a', 3, x)", "string", `""`}, {"shift_left(1, x)", "int64", "64"}, {"test_bit(1, x)", "int64", "0"},
			{"nth_weekday('2026-01-31', 'Mon', x)", "int64", "0"}, {"ldexp(1, x)", "float64", "0.5"}, {"regex_replace('b', 'a', x)", "string", "$1"},
		},
		"conversion_failed": {
			{"make_date(x, 1, 1)", "int64", "4294969322"}, {"make_time(x, 0, 0)", "int64", "24"}, {"from_base64(x)", "string", "QW5"}, {"bit_compress(x)", "string", "012"},
			{"decimal_to_date(x)", "int64", "-20120818"}, {"decimal_to_date(x)", "int64", "120120818"}, {"date(x, '%eee %yyyy-%mm-%dd')", "string", "Tue 2008-08-18"},
		},
		"precision_loss":   {{"decimal_to_date(x)", "decimal(9, 2)", "201208.18"}, {"add_seconds('10:00:00', x)", "float64", "1e-7"}},
		"invalid_encoding": {{"to_bytes(x, 'latin-1')", "string", "Łódź"}, {"from_bytes(x, 'windows-1252')", "binary", "81"}},
		"too_long":         {{"upper(repeat('ɐ', x))", "int64", "6000000"}, {"to_bytes(space(x))", "int64", "9000000"}, {"to_hex(space(x))", "int64", "9000000"}},
	} {
		for _, c := range cases {
			expect(t, c[0], c[1], []string{c[2]}, []string{"rejected: " + reason})
		}
	}
}

func TestThreeValuedLogic(t *testing.T) {
	const types = "nullable(bool);nullable(bool)"
	rows := []string{"t,t", "t,f", "t,", "f,t", "f,f", "f,", ",t", ",f", ","}
	for expression, want := range map[string]string{
		"x and y":   "true false null false false false null false null",
		"x or y":    "true true true true false null true null null",
		"not x":     "false false false true true true null null null",
		"x == y":    "true false null false true null null null null",
		"x ?? y":    "true true true false false false true false null",
		"x ? 1 : 2": "1 1 1 2 2 2 2 2 2",
	} {
		expect(t, expression, types, rows, strings.Fields(want))
	}
}

func TestUntakenBranchesRejectNothing(t *testing.T) {
	const fails = "rejected: division_by_zero"
	rows := []string{"0,0", "1,0", ",0", "1,1"}
	for expression, want := range map[string][]string{
		"x == 1 ? div(1, y) : 7":                             {"7", fails, "7", "1"},
		"x == 1 ? 7 : div(1, y)":                             {fails, "7", fails, "7"},
		"x == 1 and div(1, y) > 0":                           {"false", fails, fails, "true"},
		"x == 1 or div(1, y) > 0":                            {fails, "true", fails, "true"},
		"x ?? div(1, y)":                                     {"0", "1", fails, "1"},
		"coalesce(x, y, div(1, y))":                          {"0", "1", "0", "1"},
		"x != nil ? (x == 1 ? space(div(1, y)) : 'a') : 'b'": {"a", fails, "b", " "},
		"try(div(1, y))":                                     {"null", "null", "null", "1"},
		"div(1, x) + (try(div(1, y)) ?? 5)":                  {fails, "6", "null", "2"},
		"is_valid(div(1, y) + x)":                            {"false", "false", "false", "true"},
		"is_valid(div(x, y)) ? div(x, y) : -1":               {"-1", "-1", "-1", "1"},
		"(x == 1 ? nil : nil) ?? 7":                          {"7", "7", "7", "7"},
	} {
		expect(t, expression, "nullable(int64);int64", rows, want)
	}
}

func allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestHugeValuesAreNotBuilt(t *testing.T) {
	const rows, modest = 50, 100 << 20
	for _, huge := range []string{
		"repeat('a', x)", "space(x)", "pad_left('a', x)", "pad_right('a', x, 'b')", "set_field('a', ',', x, '')",
		"replace(space(1000), ' ', space(div(x, 1000)))", "regex_replace(space(div(x, 1000)), ' +', repeat('$0', 1000))",
	} {
		for _, c := range []struct{ expression, size, want string }{
			{huge, "17000000", "rejected: too_long"},
			{"x < 100 ? " + huge + " : 'small'", "16000000", "small"},
		} {
			spent := allocated(func() {
				expect(t, c.expression, "int64", slices.Repeat([]string{c.size}, rows), slices.Repeat([]string{c.want}, rows))
			})
			if spent > modest {
				t.Errorf("%s allocated %d MiB", c.expression, spent>>20)
			}
		}
	}
	expect(t, "length(space(x))", "int64", []string{"16777215", "16777216"}, []string{"16777215", "rejected: too_long"})
}

func project(t *testing.T, expression, line string, rows int) (dir string) {
	dir = t.TempDir()
	harness.Write(t, dir, "main.hcl", computing(expression))
	harness.Write(t, dir, "in.csv", "n,s,d\n"+strings.Repeat(line+"\n", rows))
	return dir
}

func TestManyLargeValuesStopAtTheMemoryLimit(t *testing.T) {
	dir := project(t, "try(length(space(n)))", "1000000,a,", 1000)
	p := harness.Plan(t, dir, "main", harness.Setting{Partitions: 1})
	var err error
	spent := allocated(func() { _, err = apply.Run(t.Context(), p, apply.Options{Dir: dir, Memory: 16 << 20}) })
	if _, exceeded := errors.AsType[*memory.ExceededError](err); !exceeded || spent > 200<<20 {
		t.Errorf("allocated %d MiB, and ended with: %v", spent>>20, err)
	}
}

func TestRunFactsAreFixedWhenTheRunStarts(t *testing.T) {
	const facts = "concat_ws(';', job_name(), environment_name(), stage_name(), string(make_timestamp(start_date(), start_time())), string(start_timestamp()))"
	if said := diagnose(t, computing(facts)); said != "" {
		t.Errorf("planning said: %s", said)
	}
	dir := project(t, facts, "1,a,", 200)
	p := harness.Plan(t, dir, "main", harness.Setting{Partitions: 7})
	before := time.Now().Truncate(time.Microsecond)
	_, err := apply.Run(t.Context(), p, apply.Options{Dir: dir, Tuning: harness.Settings[3].Tuning})
	harness.Must(t, err)
	lines := slices.Compact(strings.Split(strings.TrimSpace(harness.Read(t, dir, "out.csv")), "\n"))
	got := strings.Split(lines[0], ";")
	started, err := time.Parse(time.DateTime, got[4])
	harness.Must(t, err)
	if len(lines) != 1 || !slices.Equal(got[:3], []string{"main", "test", "stage.computed"}) || got[3] != got[4] || started.Before(before) || started.After(time.Now()) {
		t.Errorf("got %q for a run that began just after %s", lines, before)
	}
}

func TestRunFactsCannotStartAVariable(t *testing.T) {
	const stage = `variable "v" {
	  initial = "start_date()"
	  value   = "v"
	}
	columns { value = "v" }`
	if said := diagnose(t, fmt.Sprintf(oneStageJob, stage)); !strings.Contains(said, "must be known when planning") {
		t.Errorf("planning said: %q", said)
	}
}
