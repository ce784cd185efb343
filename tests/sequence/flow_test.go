//go:build unix

// Package sequence runs sequences and batches, and resumes them.
package sequence

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/tests/harness"
)

// note returns a command step that adds its path to the file ran. It ends with the code in the file NAME.code, if there is one.
func note(name string, settings ...string) string {
	return fmt.Sprintf("step \"command\" %q {\nshell = %q\n%s\n}\n", name,
		`echo "$PARTITA_STEP${WHAT:+=$WHAT}" >>ran; exit "$(cat `+name+`.code 2>/dev/null || echo 0)"`, strings.Join(settings, "\n"))
}

func sequenceOf(steps ...string) string {
	return "sequence \"main\" {\n" + strings.ReplaceAll(strings.Join(steps, "\n"), "${WHAT", "$${WHAT") + "\n}\n"
}

// ran returns the steps that have run since the last call, in order.
func ran(p *harness.Project) []string {
	text, _ := os.ReadFile(p.Dir + "/ran")
	p.Write("ran", "")
	return strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' })
}

func ranInAnyOrder(p *harness.Project) []string { return slices.Sorted(slices.Values(ran(p))) }

// appending is a job that adds the rows of a file to out.csv, and rejects those that are no numbers.
const appending = `
schema "row" { n = int64 }
job "append" {
  parameter "file" {
    type    = string
    default = "in.csv"
  }
  source "file" "rows" {
    path      = param.file
    schema    = schema.row
    header    = false
    on_reject = "drop"
  }
  stage "transformer" "last" {
    input       = source.rows
    user_status = "'last ' + string(n)"
  }
  target "file" "out" {
    input  = stage.last
    path   = "out.csv"
    header = false
    mode   = "append"
  }
}
`

func TestAHandledFailureStillFailsAndTheRestartSkipsWhatIsDone(t *testing.T) {
	p := harness.NewProject(t, appending+sequenceOf(
		`step "job" "a" { job = job.append }`, note("b", "after = [step.a]"), note("c", "after = [step.b]"),
		"on_error {", note("tell", `env = { WHAT = "${failure.step} ${failure.code} ${failure.message}" }`), "}",
	), "in.csv", "1\n2\n", "b.code", "3")
	for range 2 {
		p.Fails("step b failed", "main")
		harness.Equal(t, []string{"b", "on_error[b]/tell=b 3 sh ended with exit status 3"}, ran(p))
	}
	p.Write("b.code", "0")
	harness.Equal(t, true, p.Succeeds("main").Resumed)
	harness.Equal(t, []string{"b", "c"}, ran(p))
	harness.Equal(t, "1\n2\n", p.Read("out.csv"))
	// With no batch, the next apply is a new run.
	harness.Equal(t, false, p.Succeeds("main").Resumed)
	harness.Equal(t, "1\n2\n1\n2\n", p.Read("out.csv"))
}

func TestTriggers(t *testing.T) {
	project := sequenceOf(
		note("a", "warning_codes = [1]"), note("plain", "after = [step.a]"), note("ok", "after = [step.a.ok]"), note("warning", "after = [step.a.warning]"),
		note("failed", "after = [step.a.failed]"), note("done", "after = [step.a.done]"), note("both", "after = [step.plain, step.warning]"),
		note("either", "after_any = [step.ok, step.failed]"), note("seven", "after = [step.a.done]", `when = "step.a.status == 'failed' && step.a.code == 7"`),
		"on_error {", note("tell"), "}",
	)
	for code, want := range map[string][]string{
		"0": {"a", "done", "either", "ok", "plain"}, "1": {"a", "both", "done", "plain", "warning"},
		"2": {"a", "done", "either", "failed"}, "7": {"a", "done", "either", "failed", "seven"},
	} {
		p := harness.NewProject(t, project, "a.code", code)
		_, err := p.Apply("main")
		harness.Equal(t, want, ranInAnyOrder(p))
		harness.Equal(t, code > "1", err != nil)
	}
}

func TestOtherwiseIsForWhatNoOtherStepTakes(t *testing.T) {
	project := sequenceOf(
		note("rest", "after = [step.a.otherwise]"), note("a", "ok_codes = [0, 1, 2]", "allow_failure = true"), note("slow"), note("always", "after = [step.a.done]"),
		note("one", "after = [step.a]", `when = "step.a.code == 1"`), note("two", "after = [step.a, step.slow]", `when = "step.a.code == 2"`),
	)
	for code, want := range map[string]string{"0": "rest", "1": "one", "2": "two", "3": "rest"} {
		p := harness.NewProject(t, project, "a.code", code)
		p.Succeeds("main")
		harness.Equal(t, slices.Sorted(slices.Values([]string{"a", "always", "slow", want})), ranInAnyOrder(p))
	}
}

func TestValuesPassFromStepToStep(t *testing.T) {
	p := harness.NewProject(t, appending+`
function "doubled" {
  argument "n" { type = int64 }
  returns = int64
  value   = "2 * n"
}
`+sequenceOf(
		`parameter "day" { type = date }`,
		`step "command" "name" { run = ["printf", "%s\\n", "in $(x); .csv"] }`,
		`step "job" "load" {
		   after      = [step.name]
		   job        = job.append
		   parameters = { file = step.name.output }
		 }
		 step "set" "sums" {
		   after = [step.load.warning]
		   values {
		     twice = "doubled(step.load.rows['source.rows'])"
		     next  = "add_days(param.day, twice + step.load.rejected)"
		   }
		 }`,
		note("tell", "after = [step.sums]", `when = "step.sums.next > param.day && step.load.user_status startsWith 'last'"`,
			`env = { WHAT = "${step.sums.next} ${step.load.written} ${step.load.user_status} ${step.name.output}" }`),
	), "in $(x); .csv", "1\nx\n7\n")
	p.Succeeds("main", "day=2026-02-27")
	harness.Equal(t, []string{"tell=2026-03-04 2 last 7 in $(x); .csv"}, ran(p))
}

func TestLoops(t *testing.T) {
	for settings, want := range map[string]string{
		"from = 1\nto = 3": "[1]=1 [2]=2 [3]=3", "from = 10\nto = 1\nby = -4": "[10]=1 [6]=2 [2]=3", "from = 2\nto = 1": "",
		"type = date\nfrom = \"2024-02-28\"\nto = \"2024-03-01\"": "[2024-02-28]=1 [2024-02-29]=2 [2024-03-01]=3",
		`items = ["a/b", "c", "c"]`:                               "[a%2Fb]=1 [c]=2 [c][2]=3", `items = lines("")`: "", `items = lines(step.list.output)`: "[x]=1 [y]=2",
	} {
		p := harness.NewProject(t, sequenceOf(`step "command" "list" { shell = "echo x; echo y" }`,
			"step \"loop\" \"each\" {\nafter = [step.list]", settings, note("in", "env = { WHAT = step.each.turn }"), "}"))
		p.Succeeds("main")
		harness.Equal(t, want, strings.NewReplacer("each", "", "/in", "").Replace(strings.Join(ran(p), " ")))
	}
}

func TestALoopResumesAtTheTurnThatFailed(t *testing.T) {
	p := harness.NewProject(t, appending+`
sequence "one" {
  parameter "name" { type = string }
  step "job" "load" {
    job        = job.append
    parameters = { file = "${param.name}.csv" }
  }
}
`+sequenceOf(`step "loop" "files" {
	    items = ["a", "b", "c"]
	    step "sequence" "one" {
	      sequence   = sequence.one
	      parameters = { name = step.files.value }
	    }
	  }`, note("total", "after = [step.files]", "env = { WHAT = step.files.written }"), "on_error {", note("tell", "env = { WHAT = failure.step }"), "}",
	), "a.csv", "1\n", "c.csv", "3\n")
	p.Fails("step files[b]/one/load failed", "main")
	harness.Equal(t, []string{"on_error[files[b%5D%2Fone%2Fload]/tell=files[b]/one/load"}, ran(p))
	harness.Equal(t, "1\n", p.Read("out.csv"))
	p.Write("b.csv", "2\n")
	p.Succeeds("main")
	harness.Equal(t, "1\n2\n3\n", p.Read("out.csv"))
	harness.Equal(t, []string{"total=3"}, ran(p))
}

// Neither can end unless the other is running.
func TestIndependentStepsRunSideBySide(t *testing.T) {
	p := harness.NewProject(t, sequenceOf(`step "command" "speak" { shell = "echo hello >pipe" }`, `step "command" "listen" { shell = "cat pipe >heard" }`))
	harness.Must(t, syscall.Mkfifo(p.Dir+"/pipe", 0o600))
	p.Succeeds("main")
	harness.Equal(t, "hello\n", p.Read("heard"))
}

func TestAFailureHoldsUpOnlyWhatWaitsForIt(t *testing.T) {
	p := harness.NewProject(t, sequenceOf(note("a"), note("after_a", "after = [step.a]"), note("b", "after = [step.a.done]"), note("after_b", "after = [step.b]")), "a.code", "1")
	p.Fails("step a failed", "main")
	harness.Equal(t, []string{"a", "b", "after_b"}, ran(p))
	p.Write("a.code", "0")
	p.Succeeds("main")
	harness.Equal(t, []string{"a", "after_a"}, ran(p))
}

func TestAnAllowedFailureIsNotTriedAgainByAResume(t *testing.T) {
	p := harness.NewProject(t, sequenceOf(note("a", "allow_failure = true"), note("fresh", "after = [step.a.done]", "checkpoint = false"), note("b", "after = [step.fresh]")), "a.code", "1", "b.code", "1")
	p.Fails("step b failed", "main")
	p.Write("b.code", "0")
	p.Succeeds("main")
	harness.Equal(t, []string{"a", "fresh", "b", "fresh", "b"}, ran(p))
}

func TestOnlyTemporaryFaultsAreRetried(t *testing.T) {
	for code, tries := range map[string]int{"75": 3, "1": 1} {
		p := harness.NewProject(t, sequenceOf(note("a", "retries = 2", `retry_delay = "1ms"`)), "a.code", code)
		p.Fails("exit status "+code, "main")
		harness.Equal(t, tries, len(ran(p)))
	}
}

func TestTimeouts(t *testing.T) {
	for _, slow := range []string{
		"step \"command\" \"slow\" {\nshell = \"sleep 600\"", "step \"wait_for_file\" \"slow\" {\npath = \"never/*.csv\"",
		"step \"wait_for_file\" \"slow\" {\npath = \"main.hcl\"\nuntil = \"disappear\"", "step \"job\" \"slow\" {\njob = job.endless",
		"step \"loop\" \"slow\" {\nitems = [1]\nstep \"command\" \"in\" { shell = \"sleep 600\" }",
	} {
		p := harness.NewProject(t, `job "endless" {
		  source "row_generator" "rows" {
		    rows = 1000000000000
		    column "n" { type = int64 }
		  }
		  stage "aggregator" "sum" {
		    input = source.rows
		    columns { total = "max(n)" }
		  }
		  target "file" "out" {
		    input = stage.sum
		    path  = "out.csv"
		  }
		}
		`+sequenceOf(slow, `timeout = "20ms"`, "}", note("late", "after = [step.slow.failed]", "env = { WHAT = step.slow.code }")))
		p.Fails("step slow failed: it timed out after 20ms", "main")
		harness.Equal(t, []string{"late=124"}, ran(p))
	}
}

func TestWaitingForFiles(t *testing.T) {
	p := harness.NewProject(t, sequenceOf(`step "command" "send" { shell = "mkdir in; touch in/a.csv; rm busy" }
	  step "wait_for_file" "here" { path = "in/*.csv" }
	  step "wait_for_file" "free" {
	    path  = "busy"
	    until = "disappear"
	  }`, note("go", "after = [step.here, step.free]", "env = { WHAT = step.here.output }")), "busy", "")
	p.Succeeds("main")
	harness.Equal(t, []string{"go=in/a.csv"}, ran(p))
}

func TestTerminate(t *testing.T) {
	steps := func(status string) *harness.Project {
		return harness.NewProject(t, sequenceOf(note("first"), `step "wait_for_file" "other" { path = "released" }`, note("never", "after = [step.other]"),
			fmt.Sprintf("step \"terminate\" \"stop\" {\nafter = [step.first]\nstatus = %q\nmessage = \"closed\"\n}", status)))
	}
	p := steps("failed")
	p.Fails("closed", "main")
	harness.Equal(t, []string{"first"}, ran(p))
	// As ok it lets the waiting step end, which is released only once the terminate step has run.
	p = steps("ok")
	p.Options.Log = func(e *ledger.Entry) {
		if e.Path == "stop" && strings.HasPrefix(e.Text, "ok") {
			p.Write("released", "")
		}
	}
	p.Succeeds("main")
	harness.Equal(t, []string{"first"}, ran(p))
}

func TestAnOutputThatIsReadMustBeWhole(t *testing.T) {
	p := harness.NewProject(t, sequenceOf(`step "command" "long" { shell = "yes | head -c 1100000" }`, note("next", "after = [step.long]")))
	p.Succeeds("main")
	p.Edit("after = [step.long]", "after = [step.long]\nwhen = \"step.long.output != ''\"")
	p.Fails("over 1 MiB", "main")
}

func TestAValueThatComesLateIsCheckedThen(t *testing.T) {
	p := harness.NewProject(t, sequenceOf(`step "command" "last" { run = ["echo", "soon"] }`,
		"step \"loop\" \"each\" {\nafter = [step.last]\nfrom = 1\nto = step.last.output", note("in"), "}"))
	p.Fails(`step each failed: main.hcl:6: "soon" is not a number`, "main")
}
