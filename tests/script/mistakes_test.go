package script

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

// mistake is made in a new project. What is then said must have the cause, the place and the fix.
type mistake struct {
	old, written      string // in totals.hcl, if anything
	typed             string // by default, partita apply
	cause, place, fix string
}

var inTheSource = []mistake{
	{`"aggregator"`, `"aggregate"`, "", `no "aggregate" stage`, "totals.hcl:24:9", `"aggregator"`},
	{"int64", "integer", "", "no type integer", "totals.hcl:2:12", `"int32"`},
	{"region = string", `region = "string"`, "", "not a type", "totals.hcl:3:12", "without quotes"},
	{"region = string", "region = varchar(20)", "", "no type varchar", "totals.hcl:3:12", `"string"`},
	{"decimal(12, 2)", "decimal", "", "sizes of a decimal", "totals.hcl:4:12", "decimal(DIGITS, PLACES)"},
	{"input = source.sales", `input = "source.sales"`, "", "must name a stage's output", "totals.hcl:15:13", "without quotes"},
	{`["region"]`, "[region]", "", "is a string", "totals.hcl:27:18", `Write "region"`},
	{"count()", "count(*)", "", "unexpected *", "totals.hcl:30:22", "write count()"},
	{`"sum(amount)"`, "sum(amount)", "", "written in quotes", "totals.hcl:31:15", `Write "sum(amount)"`},
	{"sum(amount)", "amount", "", "can differ within a group", "totals.hcl:31:16", "max(amount)"},
	{"sum(amount)", "sum(region)", "", "cannot take string", "totals.hcl:31:20", "convert it"},
	{"amount < 0", "amount = 0", "", "unexpected =", "totals.hcl:17:40", "Compare with =="},
	{"amount < 0", "amount IS NULL", "", "unexpected IS", "totals.hcl:17:40", "x == nil"},
	{"amount < 0", "amont < 0", "", `no column "amont"`, "totals.hcl:17:33", `"amount"`},
	{"amount < 0", `region == "north"`, "", "error[syntax]", "totals.hcl:17:44", "single quotes"},
	{"upper(trim(region))", "region || 'x'", "", "must be bools", "totals.hcl:20:17", "joined with +"},
	{"upper(trim(region))", "If id > 1 Then region Else ''", "", "unexpected id", "totals.hcl:20:20", "CONDITION ? A : B"},
	{"columns {", "columns = {", "", `no attribute "columns"`, "totals.hcl:19:5", "no equals sign"},
	{`"fail"`, "'fail'", "", "1 error,", "totals.hcl:11:17", "Use double quotes"},
	{"${param.paths.landing}/", `C:\data\`, "", "1 error,", "totals.hcl:9:20", "forward slashes"},
	{"${param.paths.landing}", "${landing}", "", "landing has no value", "totals.hcl:9:20", "param.SET.NAME"},
	{`hash("region")`, `hash("id")`, "", "different partitions", "totals.hcl:26:17", `hash("region")`},
	{`job "totals" {`, "-- totals\njob \"totals\" {", "", "1 error,", "totals.hcl:7:1", "starts with #"},
	{`job "totals" {`, "connection \"w\" { url = \"postgres://u:pw@localhost/x\" }\njob \"totals\" {", "partita validate", "password or token", "totals.hcl:7:24", `secret("env:NAME")`},
}

var onTheCommandLine = []mistake{
	{"", "", "partita aply", "unknown command", "aply", "apply"},
	{"", "", "partita apply total", "no job", `"total"`, `"totals"`},
	{"", "", "partita apply totals.hcl", "is source", "totals.hcl", "Give the name"},
	{"", "", "partita apply --sett a=1", "unknown flag", "--sett", "--set?"},
	{"", "", "partita apply --partitions many", "takes a whole number", "--partitions", "For example"},
	{"", "", "partita apply --memory 512", `not "512"`, "--memory", "512MiB"},
	{"", "", "partita apply --env production", "no environment", "production", "dev, test, prod"},
	{"", "", "partita apply --env prod", "only what has been promoted", "prod", "partita promote --from test --to prod"},
	{"", "", "partita plan totals dev", `given "totals dev"`, "partita plan takes [NAME]", "For example"},
	{"", "", "partita diff", "given nothing", "partita diff takes", "For example"},
	{"", "", "partita diff main", "not in a git repository", "main", "git init"},
	{"", "", "partita promote", "no environment", "partita promote", "--to"},
	{"", "", "cd data && partita apply", "no job", "lies within the project", "-C"},
}

// confined is a user whom a file's mode binds.
var confined = func() string {
	if os.Getuid() == 0 {
		return "setpriv --bounding-set=-dac_override,-dac_read_search --inh-caps=-all "
	}
	return ""
}()

var inTheFiles = []mistake{
	{"", "", "rm data/sales.csv; partita apply", "no such file", "source.sales: cannot read data/sales.csv", "spelling and case"},
	{"${param.paths.landing}", "~", "", "no such file", "~/sales.csv", "~ is not expanded"},
	{"", "", "printf '1,north,2\n' >data/sales.csv; partita apply", "lacks id, region, amount", "data/sales.csv: line 1", "header = false"},
	{"", "", "echo 6,west,1,234.00 >>data/sales.csv; partita apply", "should have 3 fields, but has 4", "data/sales.csv line 7", ".rejects"},
	{"", "", `echo '6,west,$5' >>data/sales.csv; partita apply`, `"$5" is not a number`, "line 7: column amount", "Mend the data or the schema"},
	{"", "", `printf '6,K\366ln,1\n' >>data/sales.csv; partita apply`, "no character in the source's encoding", "line 7: column region", "windows-1252"},
	{"", "", "mkdir -m 555 out; " + confined + "partita apply", "permission denied", "out/dev/totals.csv", "Give this user access"},
	{"", "", "chmod 0 totals.hcl; " + confined + "partita plan", "permission denied", "totals.hcl", "Give this user access"},
	{"", "", "touch out; partita apply", "not a directory", "out/dev/totals.csv", "Move it"},
	{"", "", "cp totals.hcl copy.hcl; partita apply", "already defined", "copy.hcl:1", "Rename or remove"},
}

var jargon = regexp.MustCompile(`goroutine |panic|strconv|dial tcp|arg\(s\)|%!|<nil>|0x[0-9a-f]{6}|\.go:\d|\*\w+\.\w+|open /|rev-parse`)

func (m mistake) make(t *testing.T, variables ...string) {
	t.Run(m.cause, func(t *testing.T) {
		dir, typed := t.TempDir(), m.typed
		if out, ok := shell(t, dir, "partita init"); !ok {
			t.Fatal(out)
		}
		harness.Write(t, dir, "totals.hcl", strings.Replace(harness.Read(t, dir, "totals.hcl"), m.old, m.written, 1))
		if typed == "" {
			typed = "partita apply"
		}
		out, ok := shell(t, dir, typed, variables...)
		if ok || !strings.Contains(out, m.cause) || !strings.Contains(out, m.place) || !strings.Contains(out, m.fix) || jargon.MatchString(out) {
			t.Errorf("%q should fail with %q, %q and %q, and no jargon:\n%s", m.written+typed, m.cause, m.place, m.fix, out)
		}
	})
}

func TestANewcomersMistakes(t *testing.T) {
	t.Parallel()
	for _, kind := range [][]mistake{inTheSource, onTheCommandLine, inTheFiles} {
		for _, m := range kind {
			m.make(t)
		}
	}
}

func TestANewcomersMistakesWithADatabase(t *testing.T) {
	t.Parallel()
	db := harness.NewPostgres(t)
	db.Exec("create table narrow (region text)")
	into := func(url, table, cause, place, fix string) mistake {
		return mistake{`target "file" "review" {`, fmt.Sprintf(`connection "w" {
		  url      = %q
		  password = secret("env:NEWCOMER_PASSWORD")
		}
		target "database" "table" {
		  input      = stage.by_region
		  connection = connection.w
		  table      = %q
		  on_reject  = "fail"
		}
		target "file" "review" {`, url, table), "", cause, place, fix}
	}
	right := "NEWCOMER_PASSWORD=" + os.Getenv("PARTITA_TEST_PASSWORD")
	into(db.URL, "t", "has no value", "connection.w", "set the environment variable NEWCOMER_PASSWORD").make(t)
	into(db.URL, "t", "password authentication failed", "connection.w", "Check its url and its password").make(t, "NEWCOMER_PASSWORD=wrong")
	into(db.URL, "totls", "no table totls", "target.table", "create = true").make(t, right)
	into(db.URL, "narrow", "lacks sales, total", "target.table", "select").make(t, right)
	for _, scheme := range []string{"postgres", "mysql"} {
		into(scheme+"://etl@127.0.0.1:1/x", "t", "connection refused", "cannot connect to 127.0.0.1:1", "that the server is running").make(t, right)
	}
}

func TestTheLedgerIsKeptFromGit(t *testing.T) {
	t.Parallel()
	out, _ := shell(t, t.TempDir(), "partita init && rm .gitignore && partita apply >/dev/null && git init -q && git status --short && ls .partita")
	if strings.Contains(out, "?? .partita") || !strings.Contains(out, "?? out/") || !strings.Contains(out, "ledger.db") {
		t.Error(out)
	}
}
