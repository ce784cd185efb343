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
	return errors.Join(err, write(project+"/job7.hcl", []byte(smallJob("job7", 9))))
}

const threeEnvironments = `environment "dev" {}
environment "test" { promoted_from = "dev" }
environment "prod" { promoted_from = "test" }
`

func (b *bench) small() error {
	sales := "id,region,amount\n"
	for i := range 100 {
		sales += fmt.Sprintf("%d,north,%d.50\n", i, i)
	}
	// A hidden folder is no part of the project around it.
	one, many := filepath.Join(b.dir, ".one"), filepath.Join(b.dir, ".many")
	files := map[string]string{
		one + "/main.hcl": smallSchema + smallJob("long", 30) + smallJob("short", 5), one + "/sales.csv": sales, many + "/schema.hcl": smallSchema,
	}
	for i := range 2000 {
		files[fmt.Sprintf("%s/job%d.hcl", many, i)] = smallJob(fmt.Sprint("job", i), 8)
	}
	for path, content := range files {
		if err := write(path, []byte(content)); err != nil {
			return err
		}
	}
	if err := changeEveryJob(many); err != nil {
		return err
	}
	t, err := b.takeTurns(one, nil, b.partita.with("plan", "long"), b.apply("short"), b.partita.with("-C", many, "validate"),
		b.partita.with("-C", many, "diff", "HEAD"), b.partita.with("-C", many, "diff", "HEAD~1"), b.partita.with("-C", many, "lineage", "job7.amount"))
	if err != nil {
		return err
	}
	heading("Command", "ms")
	for i, name := range []string{"`plan` of 30 stages", "`apply` of 5 stages to 100 rows", "`validate` of 2,000 jobs of 8 stages",
		"`diff` of those, where one has changed", "`diff`, where all have", "`lineage` of a column among them"} {
		fmt.Printf("| %s | %.0f |\n", name, 1000*t[i].seconds)
	}
	return nil
}
