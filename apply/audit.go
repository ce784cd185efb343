package apply

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/partita-etl/partita/apply/intake"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
)

// audit is a step of an earlier run, which is being repeated.
type audit struct {
	ledger *ledger.Ledger
	step   *ledger.Step
	inputs []*ledger.Input
}

// Replay runs the jobs that a run committed once more, with their parameters, saved inputs and stored keys.
// Each target becomes a file under a folder. No real one is touched, and nothing is recorded.
func Replay(ctx context.Context, from *ledger.Ledger, run *ledger.Run, m *lang.Module, planning plan.Options, options Options, out string) (reports []*Report, _ error) {
	steps, err := from.Steps(run.Number)
	if err != nil {
		return nil, err
	}
	inputs, err := from.Inputs(run.Number)
	if err != nil {
		return nil, err
	}
	options.Ledger = &database.Endpoint{URL: database.InMemory}
	for _, step := range steps {
		if step.Job == nil || step.State != ledger.Done {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(inputs), func(in *ledger.Input) bool { return in.Path != step.Path })
		options.audit = &audit{from, step, own}
		report, err := replayStep(ctx, m, WithOriginal(planning, step.Job.Parameters), options, filepath.Join(out, url.PathEscape(string(step.Path))))
		if err != nil {
			return reports, fmt.Errorf("%s: %w", step.Job.Name, err)
		}
		changes, err := (&intake.Batch{Inputs: own}).Changes(ctx, from.Vault)
		if err != nil {
			return reports, err
		} else if len(changes) > 0 {
			report.Notices = append(report.Notices, fmt.Sprintf("These inputs were not saved, and are not as they were:\n%s", intake.Describe(changes)))
		}
		report.Run, reports = run.Number, append(reports, report)
	}
	if reports == nil {
		return nil, fmt.Errorf("run %d committed no job", run.Number)
	}
	return reports, nil
}

func replayStep(ctx context.Context, m *lang.Module, planning plan.Options, options Options, out string) (*Report, error) {
	job, found := m.Jobs.Find(strings.TrimPrefix(options.audit.step.Job.Name, "job."))
	if !found {
		return nil, errors.New("the project no longer has it")
	}
	p, err := Replanned(&plan.Header{Module: m, Definition: job}, planning, plan.Build)
	if err != nil {
		return nil, err
	}
	planning.Bound = map[string]string{}
	for _, s := range p.Stages {
		if s.Role == "target" {
			planning.Bound[s.Address()] = filepath.Join(out, url.PathEscape(strings.TrimPrefix(s.Address(), "target."))+s.Extension())
		}
	}
	if p, err = Replanned(&p.Header, planning, plan.Build); err != nil {
		return nil, err
	}
	return Run(ctx, p, options)
}
