// Package oracle holds generated jobs against DuckDB.
package oracle

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/partita-etl/partita/apply/verify"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/tests/fleet"
	"github.com/partita-etl/partita/tests/harness"
)

// TestMain gives rapid's flags this test's defaults, so that every run tries the same jobs unless told otherwise.
func TestMain(m *testing.M) {
	fleet.BeCommand()
	for name, value := range map[string]string{"rapid.checks": "1000", "rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestGeneratedJobsMatchDuckDB(t *testing.T) {
	oracle, dir, covered := harness.Oracle(t), t.TempDir(), newCoverage()
	rapid.Check(t, func(rt *rapid.T) {
		j := jobs.Draw(rt, "job")
		if j.fault != nil {
			rt.Fatal(j.fault)
		}
		trials, err := j.trials()
		if err != nil {
			rt.Fatal(err)
		}
		for name, content := range j.files {
			harness.Write(t, dir, name, content)
			rt.Cleanup(func() { harness.Must(t, os.Remove(filepath.Join(dir, name))) })
		}
		found, err := oracle.Compare(t.Context(), dir, nil, trials...)
		if problem := harness.Disagreement(found, err, j.settings); problem != "" {
			rt.Fatal(problem)
		}
		covered.add(j, trials[0].Plan, found)
	})
	covered.check(t)
}

// trials plans the job, with its targets, under each of its settings.
func (j *job) trials() (trials []verify.Trial, err error) {
	if j.module, err = lang.Load(fstest.MapFS{"main.hcl": {Data: []byte(j.hcl())}}); err != nil {
		return nil, err
	}
	for i, setting := range j.settings {
		var options plan.Options
		trial := verify.Trial{Tuning: setting.Tuning}
		if i < len(j.settings)-1 {
			trial.Taps = &verify.Taps{}
			options.Watcher = &checkers{Taps: trial.Taps, funnels: j.funnels}
		}
		p, diags, err := j.build(setting, options)
		if err == nil && p == nil {
			err = fmt.Errorf("the planner took each stage, but not the job:\n%s", harness.Describe(diags))
		}
		if err != nil {
			return nil, fmt.Errorf("at %s: %w", setting, err)
		}
		trial.Plan = p
		trials = append(trials, trial)
	}
	return trials, nil
}
