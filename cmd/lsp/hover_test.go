package lsp

import (
	"os"
	"strings"
	"testing"
)

const arranged = `stage "remove_duplicates" "latest" {
    input     = source.orders
    partition = hash("customer")
    sort      = ["customer", desc("id")]
    keys      = ["customer"]
    select    = ["customer", "id"]
  }
  `

func TestHoverOnALink(t *testing.T) {
	const want = "```\nstage.latest: remove_duplicates stage\n```\n\n    customer = string\n    id       = int64\n\n" +
		"    partition: hash(\"customer\")\n    sort:      [\"customer\", desc(\"id\")]"
	e := start(t, "shared.hcl", shared)
	equal(t, want, e.hover(inJob(arranged+"target \"file\" \"t\" {\n    input = sta‸ge.latest\n    path = \"half\n  }")))
	own := e.hover(inJob(strings.Replace(arranged, `"latest"`, `"la‸test"`, 1)))
	if !strings.HasPrefix(own, want) || !strings.Contains(own, "stage.latest.duplicates") {
		t.Errorf("on the stage's own name: %s", own)
	}
}

func TestHover(t *testing.T) {
	e := start(t, "shared.hcl", shared)
	for text, want := range map[string]string{
		inStage("transformer", `on_re‸ject = "fail"`):                         "on_reject: \"fail\", \"drop\"\n```\n\nWhat a refused row does",
		inStage("transformer", `node_p‸ool = "a"`):                            "in the configuration file, if there is one",
		inStage("filter", `where = "up‸per(customer) == ''"`):                 "upper(s: string)",
		inStage("filter", `where = "1-amo‸unt > 0"`):                          "amount: decimal(12, 2)",
		inStage("transformer", "columns {\nnet = \"id\"\nx = \"n‸et\"\n}"):    "net: int64",
		inStage("transformer", "columns {\nnet = \"id\"\nx = \"n‸et(1)\"\n}"): "net(gross: decimal(12, 2)): decimal(20, 4)\n```\n\nLess the tax.",
		inStage("filter", `where = "param.paths.lan‸ding"`):                   "param.paths.landing: string\n```\n\nWhere feeds arrive.",
		inStage("lookup", lookup+"take = [\"reg‸ion\"]\n}"):                   "region: nullable(string)",
		inJob(`source "file" "s" { schema = schema.cus‸tomer }`):              "    code   = string\n    region = nullable(string)",
		inJob(`stage "copy" "c" { input = source.orders.rej‸ects }`):          "reject_reason",
		inJob(`stage "transfor‸mer" "t" {}`):                                  "Computes columns",
		inJob(`ba‸tch {}`):                                                    "the same work",
	} {
		if got := e.hover(text); !strings.Contains(got, want) || strings.Contains(got, "s3cret") {
			t.Errorf("%s\nlacks %q:\n%s", strings.TrimPrefix(text, jobStart), want, got)
		}
	}
	for _, body := range []string{`where = "no‸pe"`, `where = "'amo‸unt'"`, `# whe‸re`, `description = "amo‸unt"`} {
		equal(t, "", e.hover(inStage("filter", body)))
	}
}

func TestDefinition(t *testing.T) {
	const renamed = "stage \"copy\" \"a\" {\n    input = source.orders\n    rename = { who = \"customer\" }\n  }\n  " +
		"stage \"transformer\" \"b\" {\n    input = stage.a\n    columns { amount = \"amount * 2\" }\n  }\n  "
	e := start(t, "shared.hcl", shared)
	for text, want := range map[string]string{
		inJob(`stage "copy" "c" { input = source.cus‸tomers.rejects }`):                                     "main.hcl:7:16-27",
		"oops = [\n\n" + inJob(`stage "copy" "c" { input = source.cus‸tomers }`):                            "main.hcl:9:16-27",
		inJob(`source "file" "s" { schema = sch‸ema.customer }`):                                            "shared.hcl:8:7-17",
		inJob(`source "database" "s" { connection = connection.ware‸house }`):                               "shared.hcl:21:11-22",
		inStage("filter", `where = "param.d‸ay"`):                                                           "main.hcl:1:12-17",
		inJob(`target "file" "t" { path = "${param.paths.land‸ing}/a" }`):                                   "shared.hcl:14:12-21",
		inStage("filter", `where = "ne‸t(1)"`):                                                              "shared.hcl:23:9-14",
		inStage("transformer", "variable \"v\" { value = \"1\" }\n where = \"v‸\""):                         "main.hcl:15:13-16",
		inJob(renamed + "stage \"sort\" \"c\" {\n input = stage.b\n keys = [\"i‸d\"]\n}"):                   "shared.hcl:3:2-4",
		inJob(renamed + "stage \"sort\" \"c\" {\n input = stage.b\n keys = [\"wh‸o\"]\n}"):                  "main.hcl:15:15-18",
		inJob(renamed + "stage \"sort\" \"c\" {\n input = stage.b\n keys = [\"am‸ount\"]\n}"):               "main.hcl:19:14-20",
		inSequence(`step "command" "c" { after = [step.aside.fai‸led] }`):                                   "main.hcl:3:17-24",
		inSequence("step \"command\" \"c\" {\n after = [step.fetch]\n when = \"step.fe‸tch.code == 0\"\n}"): "main.hcl:2:17-24",
		sound + inSequence(`step "job" "j" { job = job.lo‸ad }`):                                            "main.hcl:0:4-10",
	} {
		at := e.define(text)
		if got := e.nameOf(at.URI) + ":" + brief(at.Range); got != want {
			t.Errorf("%s\nleads to %s, not %s", strings.TrimPrefix(text, jobStart), got, want)
		}
	}
	equal(t, "", e.define(inStage("filter", `where = "up‸per(customer)"`)).URI)
}

func TestDefinitionInTheStandardLibrary(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	e := start(t, "shared.hcl", shared)
	at := e.define(inStage("container", `container = module.std.lat‸est`))
	text, err := os.ReadFile(pathOf(at.URI))
	must(t, err)
	from, to := at.Range.IndexesIn(string(text))
	equal(t, `container "latest"`, string(text[from-len("container "):to]))

	e.close("main.hcl")
	e.edit(e.nameOf(at.URI), string(text))
	e.shows()
}
