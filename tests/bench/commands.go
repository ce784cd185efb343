package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/partita-etl/partita/tests/fleet/temporal"
)

// timedCommands are in an order in which each has what it needs.
var timedCommands = []string{
	"version", "init .started", "validate", "fmt", "test", "plan job1", "plan all", "plan --all", "plan job1 --format html",
	"apply job1", "apply all", "apply store", "verify job1", "diff HEAD", "diff HEAD~1", "plan --changed-since HEAD~1", "lineage job1.amount",
	"promote job1 --to test --dry-run", "rollback --env test", "apply job1 --env test", "status", "runs", "runs show all", "dsjob -ljobs .",
	"get", "connections", "export spark job1", "infer feed.csv", "dataset check feed.ds", "compare feed.csv feed.ds --key id",
	"apply job1 --cluster", "schedule", "fix",
}

// ready gives a command work to do in a project.
func (b *bench) ready(typed, project string, jobs int) (err error) {
	switch verb, _, _ := strings.Cut(typed, " "); verb {
	case "init":
		err = os.RemoveAll(filepath.Join(project, ".started"))
	case "rollback":
		err = os.RemoveAll(filepath.Join(project, "releases"))
		for _, job := range []string{"job1", "store"} {
			_, failed := b.partita.with("promote", job, "--to", "test").run(project)
			err = errors.Join(err, failed)
		}
	case "fix":
		for i := range jobs {
			name := fmt.Sprint("job", i)
			err = errors.Join(err, write(project+"/"+name+".hcl", []byte(strings.ReplaceAll(smallJob(name, 8), `partition = hash("id")`, ""))))
		}
	}
	return err
}

// commands times each in a tiny project and in a large one, and those of a cluster only if Temporal is there.
func (b *bench) commands() error {
	if _, err := (command{"go", "build", "-o", b.partita[0] + "-verify", "github.com/partita-etl/partita/cmd/partita-verify"}).run(""); err != nil {
		return err
	} else if os.Getenv(temporal.Variable) == "" {
		return b.timeCommands("")
	}
	return b.withWorkers(b.timeCommands)
}

func (b *bench) timeCommands(temporalAddress string) error {
	const few, many = 2, 2000
	tiny, large := filepath.Join(b.dir, ".tiny"), filepath.Join(b.dir, ".large") // a hidden folder is no part of the project around it
	environments := fmt.Sprintf(threeEnvironments, cmp.Or(temporalAddress, "127.0.0.1:7233"))
	if err := errors.Join(b.layOut(tiny, environments, few, 100), b.layOut(large, environments, many, 5_000_000)); err != nil {
		return err
	}
	heading("Command", "Tiny ms", "Large ms")
	for _, typed := range b.chosen(timedCommands) {
		if temporalAddress == "" && (typed == "schedule" || strings.HasSuffix(typed, "--cluster")) {
			continue
		}
		b.beforeEach = func() error { return errors.Join(b.ready(typed, tiny, few), b.ready(typed, large, many)) }
		t, err := b.takeTurns(b.dir, nil, b.partita.with("-C", tiny).with(strings.Fields(typed)...), b.partita.with("-C", large).with(strings.Fields(typed)...))
		if err != nil {
			return err
		}
		fmt.Printf("| `%s` | %.0f | %.0f |\n", typed, 1000*t[0].seconds, 1000*t[1].seconds)
	}
	return nil
}
