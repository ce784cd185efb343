package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const smallSchema = `schema "sale" {
  id     = int64
  region = string
  amount = decimal(12, 2)
}
`

// smallJob returns a job of so many stages, its source and target included.
func smallJob(name string, stages int) string {
	var job strings.Builder
	fmt.Fprintf(&job, "job %q {\n  source \"file\" \"s0\" {\n    path      = \"sales.csv\"\n    schema    = schema.sale\n    on_reject = \"fail\"\n  }\n", name)
	kinds := [][2]string{
		{"transformer", `columns { amount = "decimal(round(amount * 1.01, 2), 12, 2)" }`},
		{"filter", `where = "amount >= 0 && upper(trim(region)) != 'TEST'"`},
		{"remove_duplicates", "partition = hash(\"id\")\n    sort = [\"id\"]\n    keys = [\"id\"]"},
	}
	input := "source.s0"
	for i := 1; i < stages-1; i++ {
		kind := kinds[(i-1)%len(kinds)]
		fmt.Fprintf(&job, "  stage %q \"s%d\" {\n    input = %s\n    %s\n  }\n", kind[0], i, input, kind[1])
		input = fmt.Sprint("stage.s", i)
	}
	fmt.Fprintf(&job, "  target \"file\" \"out\" {\n    input = %s\n    path  = \"partita/%s.csv\"\n  }\n}\n", input, name)
	return job.String()
}

// changeEveryJob gives a project a history: its last commit changes the schema that all the jobs use, and one job has changed since.
func changeEveryJob(project string) error {
	git := command{"git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"}
	err := os.RemoveAll(filepath.Join(project, ".git"))
	for _, id := range []string{"int32", "int64"} {
		err = errors.Join(err, write(project+"/schema.hcl", []byte(threeEnvironments+strings.Replace(smallSchema, "int64", id, 1))))
		for _, c := range []command{git.with("init"), git.with("add", "--all"), git.with("commit", "--message", id)} {
			_, failed := c.run(project)
			err = errors.Join(err, failed)
		}
	}
	return errors.Join(err, write(project+"/job0.hcl", []byte(smallJob("job0", 9))))
}

const threeEnvironments = `environment "dev" {}
environment "test" { promoted_from = "dev" }
environment "prod" { promoted_from = "test" }
`

const storing = `job "store" {
  source "file" "feed" {
    path      = "feed.csv"
    schema    = schema.sale
    on_reject = "fail"
  }
  target "dataset" "kept" {
    input = source.feed
    path  = "feed.ds"
  }
}
`

const smallTest = `test "job%d" {
  job = job.job%[1]d
  given "source.s0" { rows = "id,region,amount\n1,north,-1.00" }
  expect "target.out" { count = 0 }
}
`

func salesOf(rows int) (text []byte) {
	text = append(text, "id,region,amount\n"...)
	for i := range rows {
		text = fmt.Appendf(text, "%d,region %d,%d.50\n", i, i%97, i%100000)
	}
	return text
}

// layOut writes a project of so many jobs, each with a test, and a sequence that runs them all. It applies that, so that the ledger has them.
func (b *bench) layOut(project string, jobs, feedRows int) error {
	err := errors.Join(os.RemoveAll(project), write(project+"/sales.csv", salesOf(100)), write(project+"/feed.csv", salesOf(feedRows)), write(project+"/.gitignore", []byte("feed.*\n")))
	steps := "sequence \"all\" {\n"
	for i := range jobs {
		name := fmt.Sprint("job", i)
		steps += fmt.Sprintf("  step \"job\" %q { job = job.%[1]s }\n", name)
		err = errors.Join(err, write(project+"/"+name+".hcl", []byte(smallJob(name, 8))), write(project+"/"+name+".test.hcl", fmt.Appendf(nil, smallTest, i)))
	}
	err = errors.Join(err, write(project+"/all.hcl", []byte(steps+"}\n"+storing)), write(project+"/schema.hcl", []byte(smallSchema)))
	if _, failed := b.partita.with("fmt").run(project); err != nil || failed != nil {
		return errors.Join(err, failed)
	}
	return changeEveryJob(project)
}

// timedCommands are in an order in which each has what it needs.
var timedCommands = []string{
	"version", "validate", "fmt", "fix", "test", "plan job1", "plan all", "plan job1 --format html", "apply job1", "apply all", "apply store",
	"diff HEAD", "diff HEAD~1", "lineage job1.amount", "status", "promote job1 --to test --dry-run", "runs", "runs show all", "dsjob -ljobs .",
	"get", "connections", "infer feed.csv", "dataset check feed.ds", "compare feed.csv feed.ds --key id",
}

// commands times each in a tiny project and in a large one. A hidden folder is no part of the project around it.
func (b *bench) commands() error {
	tiny, large := filepath.Join(b.dir, ".tiny"), filepath.Join(b.dir, ".large")
	if err := errors.Join(b.layOut(tiny, 2, 100), b.layOut(large, 2000, 5_000_000)); err != nil {
		return err
	}
	heading("Command", "Tiny ms", "Large ms")
	for _, typed := range b.chosen(timedCommands) {
		t, err := b.takeTurns(b.dir, nil, b.partita.with("-C", tiny).with(strings.Fields(typed)...), b.partita.with("-C", large).with(strings.Fields(typed)...))
		if err != nil {
			return err
		}
		fmt.Printf("| `%s` | %.0f | %.0f |\n", typed, 1000*t[0].seconds, 1000*t[1].seconds)
	}
	return nil
}
