package lsp

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/plan/stage"
)

func labels(items []item) (all []string) {
	for _, i := range items {
		all = append(all, i.Label)
	}
	return all
}

const lookup = `reference "who" {
      input = source.customers
      `

// In want, a minus marks what must be absent, and ... allows for more than is listed.
var completionCases = []struct{ name, text, want string }{
	{"an empty file", "‸", "environment parameter_set connection schema job sequence container function module"},
	{"in a job", inJob("‸"), "source stage target parameter connection batch schedule description values"},
	{"in a sequence", inSequence("‸"), "step on_error parameter connection batch schedule description values parallel"},
	{"in a loop", inSequence("step \"loop\" \"l\" {\n    ‸\n  }"), "step items from after ..."},
	{"in an environment", `environment "dev" { ‸ }`, "ledger cluster strict partitions promoted_from description"},
	{"in a ledger", "environment \"dev\" {}\nenvironment \"prod\" {\n  promoted_from = \"dev\"\n  ledger {\n    ‸\n  }\n}", "url password ..."},
	{"in an unused connection", inJob(`connection "own" { ‸ }`), "url password ..."},
	{"in a schema", "schema \"s\" {\n  ‸\n}", "column"},
	{"in a container", "container \"c\" {\n  ‸\n}", "input output stage parameter ..."},
	{"attributes", inStage("filter", "‸"), "where select -input -keys ..."},
	{"half an attribute", inStage("filter", "whe‸"), "where ..."},
	{"in a nested block", inStage("lookup", lookup+"‸\n    }"), "on_miss take -input -reference ..."},
	{"kinds", inJob(`stage "‸" "x" {}`), "transformer join -file ..."},
	{"half a kind", inJob(`target "fi‸`), "file database -join ..."},
	{"no label yet", inJob(`source ‸`), `"file" "kafka" ...`},
	{"kinds of step", inSequence(`step "‸`), "job mail -filter ..."},
	{"codes to waive", inStage("filter", `waive "‸" {}`), "implicit-sort -syntax ..."},
	{"choices", inStage("transformer", `on_reject = "‸"`), "fail drop"},
	{"choices with no quotes", inStage("transformer", `on_reject = ‸`), `"fail" "drop" ...`},
	{"flags", `environment "dev" { strict = ‸ }`, "true false ..."},
	{"types", "schema \"s\" {\n  a = nullable(de‸\n}", "decimal string -identifier ..."},
	{"a parameter's types", inJob(`parameter "p" { type = ‸ }`), "identifier date -columns ..."},
	{"partitioners", inStage("filter", `partition = ‸`), "hash modulus range round_robin random same entire single"},
	{"columns of a partitioner", inStage("filter", `partition = hash("id", "‸`), "id customer amount"},
	{"columns of a list", inStage("aggregator", `keys = [‸`), `"id" "customer" "amount" -"code" ...`},
	{"columns over lines", inStage("copy", "select = [\n      \"id\", # first\n      \"‸\",\n    ]"), "id customer amount"},
	{"columns in a list left open", inStage("copy", "select = [\n      ‸"), `"id" "amount" ...`},
	{"sort keys", inStage("sort", `keys = [desc(‸)]`), `"id" nulls_last ...`},
	{"the row's side of a map", inStage("lookup", lookup+"keys = { ‸ }\n    }"), "id customer amount"},
	{"the reference's side", inStage("lookup", lookup+"keys = { customer = \"‸\n    }"), "code region"},
	{"a row expression", inStage("filter", `where = "amount > 1 && upper(cu‸"`), "customer upper net param.day param.paths.landing -code ..."},
	{"an open string", inStage("transformer", `columns { x = "trim(‸`), "customer sum row_number ..."},
	{"columns above, not below", inStage("transformer", "columns {\n      above = \"1\"\n      x = \"‸\"\n      below = \"1\"\n    }"), "above -below -x ..."},
	{"variables", inStage("transformer", "variable \"v\" { value = \"id\" }\n    where = \"‸\""), "v id ..."},
	{"outside an aggregate", inStage("aggregator", "keys = [\"customer\"]\n    columns { x = \"‸\" }"), "customer sum -amount ..."},
	{"inside an aggregate", inStage("aggregator", "keys = [\"customer\"]\n    columns { x = \"1 + sum(abs(‸\" }"), "amount abs -sum ..."},
	{"a heredoc", inStage("filter", "where = <<-E\n      id > 0 &&\n      am‸\n    E"), "amount ..."},
	{"a heredoc with no end", inStage("filter", "where = <<-E\n      am‸"), "amount ..."},
	{"a literal", inStage("filter", `where = "customer == 'a‸"`), ""},
	{"a comment", inStage("filter", `# ‸`), ""},
	{"a comment after a value", inStage("filter", `partition = same // ‸`), ""},
	{"a path", inJob(`target "file" "t" { path = "o‸" }`), ""},
	{"parameters", inStage("filter", `where = "param.‸"`), "param.day param.paths.landing"},
	{"an interpolation", inJob(`target "file" "t" { path = "out/${param.paths.‸" }`), "param.paths.landing"},
	{"a module's functions", inStage("filter", `where = "module.std.‸"`), "-upper -net ..."},
	{"a function's arguments", "function \"f\" {\n  argument \"a\" { type = int64 }\n  returns = int64\n  value = \"‸\"\n}", "a abs -param.paths.landing ..."},
	{"schemas", inJob(`source "file" "s" { schema = schema.‸ }`), "schema.order schema.customer"},
	{"connections", inJob("connection \"own\" {}\n  source \"database\" \"s\" { connection = ‸ }"), "connection.own connection.warehouse"},
	{"containers", inStage("container", `container = ‸`), "module.std.latest ..."},
	{"a container's parameters", inStage("container", "container = module.std.latest\n    parameters = { ‸"), "keys order ..."},
	{"columns for a container", inStage("container", "container = module.std.latest\n    parameters = { keys = [\"‸\"] }"), "id customer amount"},
	{"links, but none from below", strings.Replace(sound, "input = source.orders", "input = ‸", 1) + `job "other" {}`,
		"source.orders source.orders.rejects source.customers source.customers.rejects target.regions.rejects"},
	{"links that are written later", inJob("stage \"funnel\" \"f\" { inputs = [source.orders, stage.‸\n  }\n  stage \"copy\" \"below\" { input = stage.f }\n" +
		"  stage \"filter\" \"later\" {\n    input = source.orders\n    where = \"id > 1\"\n  }"), "stage.later -stage.below -stage.f -source.orders ..."},
	{"links in a container", "container \"c\" {\n  input \"rows\" { schema = schema.order }\n  output \"main\" { input = ‸ }\n}", "input.rows"},
	{"columns in a container", "container \"c\" {\n  input \"rows\" { schema = schema.order }\n  stage \"filter\" \"f\" {\n    input = input.rows\n    where = \"‸\"\n  }\n}", "amount ..."},
	{"steps to wait for", inSequence(`step "command" "c" { after = [‸] }`), "step.fetch step.aside"},
	{"endings", inSequence(`step "command" "c" { after = [step.fetch.‸] }`), "step.fetch.ok step.fetch.warning step.fetch.failed step.fetch.done step.fetch.otherwise"},
	{"steps to read", inSequence("step \"command\" \"c\" {\n    after = [step.fetch]\n    when = \"step.‸\"\n  }"), "step.fetch"},
	{"a step's values", inSequence("step \"command\" \"c\" {\n    after = [step.fetch]\n    when = \"step.fetch.‸\"\n  }"), "step.fetch.status step.fetch.output ..."},
	{"a step's choices", inSequence(`step "loop" "l" { type = ‸ }`), "date -step.date -step.fetch ..."},
	{"jobs", sound + inSequence(`step "job" "j" { job = ‸ }`), "job.load"},
	{"a job's parameters", sound + inSequence("step \"job\" \"j\" {\n    job = job.load\n    parameters = { ‸ }\n  }"), "day"},
	{"a block left open", jobStart + "  stage \"filter\" \"f\" {\n    input = source.late\n    where = \"‸\n\n  source \"file\" \"late\" { schema = schema.customer }\n}\n", "region ..."},
	{"nothing closed", jobStart + "  stage \"sort\" \"f\" {\n    input = source.orders\n    keys = [\"‸", "id customer amount"},
	{"mistakes above", "}} = \"\nschema \"x\" {\n  a = (\n}\n" + inStage("sort", "where = \"open\n    sort = [1,\n    input = 2\n    keys = [\"‸\"]"), "id customer amount"},
	{"a mistake upstream", inJob("stage \"sort\" \"s\" {\n    input = source.orders\n    partition = hash(\"nope\")\n  }\n  stage \"copy\" \"c\" {\n    input = stage.s\n    select = [\"‸\"]\n  }"), "id customer amount"},
	{"CRLF", strings.ReplaceAll(inStage("sort", `keys = ["‸`), "\n", "\r\n"), "id customer amount"},
}

func TestCompletion(t *testing.T) {
	for _, c := range completionCases {
		t.Run(c.name, func(t *testing.T) {
			got, want := labels(start(t, "shared.hcl", shared).complete("main.hcl", c.text)), strings.Fields(c.want)
			if !strings.HasSuffix(c.want, "...") {
				equal(t, slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
				return
			}
			for _, name := range want[:len(want)-1] {
				if name, absent := strings.CutPrefix(name, "-"); slices.Contains(got, name) == absent || got == nil {
					t.Errorf("%s: wanted %t, in %v", name, !absent, got)
				}
			}
		})
	}
}

func TestCompletionReplacesWhatIsTyped(t *testing.T) {
	e := start(t, "shared.hcl", shared)
	for _, c := range []struct{ kind, before, label, after string }{
		{"filter", "whe‸", "where", "where = "},
		{"filter", `whe‸ = "true"`, "where", `where = "true"`},
		{"filter", `where = "'😀é' == 1-cu‸ + 1"`, "customer", `where = "'😀é' == 1-customer + 1"`},
		{"filter", `where = "param.paths.l‸"`, "param.paths.landing", `where = "param.paths.landing"`},
		{"filter", `waive "implicit-‸" {}`, "implicit-sort", `waive "implicit-sort" {}`},
		{"sort", `keys = [cu‸]`, `"customer"`, `keys = ["customer"]`},
		{"transformer", "var‸", "variable", "variable \"${1:NAME}\" {\n\t$0\n}"},
		{"transformer", "col‸", "columns", "columns {\n\t$0\n}"},
	} {
		text := inStage(c.kind, c.before)
		items := e.complete("main.hcl", text)
		if i := slices.Index(labels(items), c.label); i < 0 {
			t.Errorf("%s: no %s", c.before, c.label)
		} else {
			equal(t, inStage(c.kind, c.after), applied(text, items[i].TextEdit))
		}
	}
}

func TestCompletionSeesPastOtherFilesMistakes(t *testing.T) {
	e := start(t, "shared.hcl", shared)
	e.edit("shared.hcl", strings.Replace(shared, "  id       = int64\n", "  unsaved = date\n  half = decimal(\n", 1))
	equal(t, []string{"unsaved", "customer", "amount"}, labels(e.complete("main.hcl", inStage("copy", `select = ["‸"]`))))
}

func TestCompletionInTests(t *testing.T) {
	e := start(t, "shared.hcl", shared, "main.hcl", sound)
	equal(t, "test", labels(e.complete("a.test.hcl", "‸"))[0])
	equal(t, []string{"job.load"}, labels(e.complete("a.test.hcl", `test "one day" { job = ‸ }`)))
	equal(t, []string{"rows", "file", "text"}, labels(e.complete("a.test.hcl", "test \"one day\" {\n  given \"source.orders\" { ‸ }\n}")))
}

func TestEverySettingAndFunctionIsOffered(t *testing.T) {
	e := start(t, "shared.hcl", shared)
	offers := func(text string, spec any) {
		items := e.complete("main.hcl", text)
		for _, s := range lang.SettingsOf(reflect.TypeOf(spec).Elem()) {
			if !slices.ContainsFunc(items, func(i item) bool { return i.Label == s.Name && i.Documentation.Value != "" }) {
				t.Errorf("%T lacks %s, or its doc", spec, s.Name)
			}
		}
	}
	for _, kind := range stage.Kinds {
		offers(inJob(kind.Role+` "`+kind.Name+`" "x" { ‸ }`), kind.New())
	}
	for _, kind := range sequence.Kinds() {
		offers(inSequence(`step "`+kind.Name+`" "x" { ‸ }`), kind.New())
	}
	offered := labels(e.complete("main.hcl", inStage("filter", `where = "‸"`)))
	for _, f := range expr.Functions() {
		if slices.Contains(offered, f.Name) == f.Operator {
			t.Errorf("%s is offered: %t", f.Name, f.Operator)
		}
	}
}

// Each block that is offered is accepted as its snippet has it, and so on for the blocks inside it.
func TestEveryBlockIsDocumentedAndAccepted(t *testing.T) {
	e, seen := start(t), 0
	var enter func(text string)
	enter = func(text string) {
		for _, i := range e.complete("a.test.hcl", text) {
			if i.Documentation.Value == "" {
				t.Errorf("%s has no doc in %s", i.Label, text)
			}
			if !strings.Contains(i.TextEdit.NewText, "$0") {
				continue
			}
			inner := strings.NewReplacer("$0", caret, "${1:", "", "${2:", "", `}"`, `"`).Replace(applied(text, i.TextEdit))
			e.edit("a.test.hcl", inner)
			for _, d := range e.checked("a.test.hcl").Diagnostics {
				if d.Code == "syntax" || d.Code == "unknown-block" && !strings.Contains(d.Message, "KIND") {
					t.Errorf("%s: %s", inner, d.Message)
				}
			}
			seen++
			enter(inner)
		}
	}
	if enter(caret); seen < 30 {
		t.Errorf("only %d blocks were tried", seen)
	}
}
