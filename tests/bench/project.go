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
func changeEveryJob(project, environments string) error {
	git := command{"git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"}
	err := os.RemoveAll(filepath.Join(project, ".git"))
	for _, id := range []string{"int32", "int64"} {
		err = errors.Join(err, write(project+"/schema.hcl", []byte(environments+strings.Replace(smallSchema, "int64", id, 1))))
		for _, c := range []command{git.with("init"), git.with("add", "--all"), git.with("commit", "--message", id)} {
			_, failed := c.run(project)
			err = errors.Join(err, failed)
		}
	}
	return errors.Join(err, write(project+"/job0.hcl", []byte(smallJob("job0", 9))))
}

const threeEnvironments = `environment "dev" {
  cluster { address = %q }
}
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

// layOut writes a project of so many jobs, each with a test, and a sequence that runs them all.
func (b *bench) layOut(project, environments string, jobs, feedRows int) error {
	err := errors.Join(os.RemoveAll(project), write(project+"/sales.csv", salesOf(100)), write(project+"/feed.csv", salesOf(feedRows)), write(project+"/.gitignore", []byte("feed.*\n")))
	steps := "sequence \"all\" {\n  schedule { cron = \"30 4 1 1 *\" }\n"
	for i := range jobs {
		name := fmt.Sprint("job", i)
		steps += fmt.Sprintf("  step \"job\" %q { job = job.%[1]s }\n", name)
		err = errors.Join(err, write(project+"/"+name+".hcl", []byte(smallJob(name, 8))), write(project+"/"+name+".test.hcl", fmt.Appendf(nil, smallTest, i)))
	}
	err = errors.Join(err, write(project+"/all.hcl", []byte(steps+"}\n"+storing)), write(project+"/schema.hcl", []byte(smallSchema)))
	if _, failed := b.partita.with("fmt").run(project); err != nil || failed != nil {
		return errors.Join(err, failed)
	}
	return changeEveryJob(project, environments)
}
