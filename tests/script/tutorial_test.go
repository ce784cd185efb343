package script

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

// shell runs a command line as a user would type it, and returns all that it prints and whether it succeeded.
func shell(t *testing.T, dir, line string, variables ...string) (string, bool) {
	command := exec.CommandContext(t.Context(), "sh", "-c", line)
	command.Dir, command.Env = dir, append(append(os.Environ(), variables...), "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	out, err := command.CombinedOutput()
	return string(out), err == nil
}

var (
	fenced   = regexp.MustCompile("(?s)([^\n]*)\n\n```(\\w+)\n(.*?)```")
	fileNote = regexp.MustCompile("(Save this as|Add this to the job in) `(.+)`:$")
	failed   = regexp.MustCompile(`(?m)^error|[1-9] failed`)
)

// follow does what a page says. What it shows of an output is some of its lines in their order, in which ... is any text.
func follow(t *testing.T, page, dir string, variables ...string) (commands int) {
	for _, block := range fenced.FindAllStringSubmatch(harness.Read(t, "../..", page), -1) {
		if note := fileNote.FindStringSubmatch(block[1]); note != nil && note[1] == "Save this as" {
			harness.Write(t, dir, note[2], block[3])
		} else if note != nil {
			harness.Write(t, dir, note[2], strings.TrimSuffix(harness.Read(t, dir, note[2]), "}\n")+"\n"+block[3]+"}\n")
		} else if block[2] != "console" {
			continue
		}
		for _, typed := range strings.Split("\n"+block[3], "\n$ ")[1:] {
			line, shown, _ := strings.Cut(strings.TrimSpace(typed), "\n")
			if folder, moves := strings.CutPrefix(line, "cd "); moves {
				dir = filepath.Join(dir, folder)
				continue
			}
			pattern := strings.NewReplacer(`\.\.\.`, `.*`, "\n", `\n(?s:.*)^`).Replace(regexp.QuoteMeta(shown))
			out, succeeded := shell(t, dir, line, variables...)
			if commands++; succeeded == failed.MatchString(shown) || !regexp.MustCompile("(?m)^"+pattern).MatchString(out) {
				t.Fatalf("$ %s\n%s\nThe page says:\n%s", line, out, shown)
			}
		}
	}
	return commands
}

func TestTheTutorial(t *testing.T) {
	t.Parallel()
	harness.Equal(t, 17, follow(t, "docs/tutorial.md", t.TempDir()))
}

func TestTheWarehouseExample(t *testing.T) {
	t.Parallel()
	dev, prod, dir := harness.NewPostgres(t), harness.NewPostgres(t), t.TempDir()
	harness.Must(t, os.CopyFS(dir, os.DirFS("../../examples/warehouse")))
	follow(t, "examples/warehouse/README.md", dir, "DEV_DATABASE="+dev.URL, "PROD_DATABASE="+prod.URL, "WAREHOUSE_PASSWORD="+os.Getenv("PARTITA_TEST_PASSWORD"))
	for _, db := range []*harness.Database{dev, prod} {
		db.Has("select code, name, city, valid_from, valid_to from customers order by code, valid_from",
			"C001|Bäckerei Sonne|Köln|2026-03-01|2026-03-31", "C001|Bäckerei Sonne|Aachen|2026-03-31|NULL", "C002|Café zur Mühle|Bonn|2026-03-15|NULL",
			"C003|Blumen; Garten|Essen|2026-03-20|NULL", "C004|Radhaus Nord|Kiel|2026-03-31|NULL")
		db.Has("select day, channel, sale_id, city, amount from sales join customers using (customer_key) order by day, sale_id",
			"2026-03-30|till|1|Essen|49.90", "2026-03-30|till|2|Köln|-12.50", "2026-03-30|web|1001|Köln|120.00", "2026-03-30|web|1002|Bonn|36.50",
			"2026-03-31|till|4|Bonn|7.70", "2026-03-31|till|5|Aachen|1000.00", "2026-03-31|web|1005|Aachen|80.25", "2026-03-31|web|1006|Kiel|14.00")
	}
}
