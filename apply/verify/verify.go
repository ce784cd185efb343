// Package verify runs a job in the engine and in DuckDB, and compares every link. It writes no target.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/verdict"
	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sql"
	dialect "github.com/partita-etl/partita/plan/sql/duckdb"
	"github.com/partita-etl/partita/plan/stage"
)

// Job verifies a job. The engine runs it twice: with every link written out, and then just as apply would,
// since looking at a link keeps its unused columns from being pruned. If script is set, the SQL goes there.
func Job(ctx context.Context, p *plan.Plan, options apply.Options, script io.Writer) (*verdict.Verdict, error) {
	taps := &Taps{}
	plain, err := Planned(p, nil)
	if err != nil {
		return nil, err
	}
	watched, err := Planned(p, taps)
	if err != nil {
		return nil, err
	}
	o, err := Open(ctx, Settings{Memory: options.Memory, Scratch: options.Scratch})
	if err != nil {
		return nil, err
	}
	defer o.Close()
	return o.Compare(ctx, options.Dir, script, Trial{watched, taps, options.Tuning, options.Memory}, Trial{plain, nil, options.Tuning, options.Memory})
}

// Planned returns a plan with a watcher, if any. Its tables, sets and deliveries become files, which a trial keeps to itself.
func Planned(p *plan.Plan, watcher stage.Watcher) (*plan.Plan, error) {
	options := p.Options
	options.Watcher, options.Bound = watcher, map[string]string{}
	maps.Copy(options.Bound, p.Options.Bound)
	for _, s := range p.Stages {
		if s.Table != nil || s.File != nil && (s.File.Set != nil || s.Delivery != nil) {
			options.Bound[s.Address()] = s.Address() + ".csv"
		}
	}
	return apply.Replanned(&p.Header, options, plan.Build)
}

// comparison is one job's trials, held against DuckDB stage by stage.
type comparison struct {
	*Oracle
	*verdict.Verdict
	outcomes []outcome
}

// Compare runs each trial of one job, and compares it with DuckDB. The first must have taps.
func (o *Oracle) Compare(ctx context.Context, dir string, script io.Writer, trials ...Trial) (_ *verdict.Verdict, err error) {
	if err := o.exec(ctx, "BEGIN"); err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, o.forget(ctx)) }()
	if err := o.copyStored(ctx, dir, trials); err != nil {
		return nil, err
	}
	started, p := time.Now(), trials[0].Plan
	c := &comparison{Oracle: o, Verdict: &verdict.Verdict{
		Job: p.Job, Environment: p.Environment, Partitions: p.Partitions, Links: []verdict.Link{}, Unverified: []verdict.Unverified{},
	}}
	for _, t := range trials {
		result, err := o.try(ctx, t, dir, started)
		if err != nil {
			return nil, err
		}
		c.outcomes = append(c.outcomes, result)
	}
	translated, err := p.Translate(dialect.Dialect{}, sql.Run{Started: started, Dir: dir, Readable: o.readable, Given: c.outcomes[0].given})
	if err == nil && script != nil {
		_, err = io.WriteString(script, translated.String())
	}
	if err == nil {
		err = c.stages(ctx, translated.Stages)
	}
	c.Seconds = time.Since(started).Seconds()
	return c.Verdict, err
}

func (c *comparison) stages(ctx context.Context, stages []*sql.Stage) error {
	failed := slices.IndexFunc(c.outcomes, func(r outcome) bool { return r.failure != nil })
	for _, s := range stages {
		for _, what := range s.Unverified {
			c.Unverified = append(c.Unverified, verdict.Unverified{Stage: s.Address, What: what})
		}
		cause, err := c.prepare(ctx, s)
		if err != nil {
			return &flow.StageError{Stage: s.Address, Err: err}
		}
		if cause != "" {
			c.mustFail(s.Address, cause)
			return nil
		}
		for i := 0; i < len(s.Outputs) && failed < 0; i++ {
			if err := c.output(ctx, s.Address, s.Outputs[i]); err != nil {
				return &flow.StageError{Stage: s.Address, Err: err}
			}
		}
	}
	if failed >= 0 {
		c.engineFailed(failed)
	}
	return nil
}

func (c *comparison) differ(d *verdict.Difference) { c.Difference = cmp.Or(c.Difference, d) }

// mustFail is called once DuckDB has found why the job fails.
func (c *comparison) mustFail(address, cause string) {
	for trial, r := range c.outcomes {
		if r.failure == nil {
			c.differ(&verdict.Difference{Stage: address, Cause: "the engine ran the job, but DuckDB says that it must fail: " + cause, Trial: trial})
		} else if errors.Is(r.failure, flow.ErrBug) {
			c.engineFailed(trial)
		}
	}
	if c.Difference == nil {
		c.Failure = &verdict.Failure{Engine: c.outcomes[0].failure.Error(), Oracle: cause}
	}
}

func (c *comparison) engineFailed(trial int) {
	d := &verdict.Difference{Cause: "the engine failed, for a cause that DuckDB does not find: " + c.outcomes[trial].failure.Error(), Trial: trial}
	if blamed, ok := errors.AsType[*flow.StageError](c.outcomes[trial].failure); ok {
		d.Stage = blamed.Stage
	}
	c.differ(d)
}

func (c *comparison) output(ctx context.Context, address string, output sql.Output) error {
	if c.outcomes[0].files[output.Name] == "" { // nothing reads it, so the engine does not make it
		return nil
	}
	// Most links of rejects are empty, which is quick to confirm.
	if !slices.ContainsFunc(c.outcomes, func(r outcome) bool { return r.hasBytes(output.Name) }) {
		if found, err := c.givesRow(ctx, output.AnyRow); !found {
			c.Links = append(c.Links, verdict.Link{Name: output.Name, Equal: true})
			return err
		}
	}
	path, err := c.write(ctx, output)
	if err != nil {
		return err
	}
	want, err := digestOf(path)
	if err != nil {
		return err
	}
	l := verdict.Link{Name: output.Name, EngineRows: want.rows, OracleRows: want.rows, Equal: true}
	for trial := 0; trial < len(c.outcomes) && l.Equal && err == nil; trial++ {
		file := c.outcomes[trial].files[output.Name]
		if file == "" {
			continue
		}
		if file, err = c.linesOf(ctx, output, file); err != nil {
			return err
		}
		var got digest
		got, err = digestOf(file)
		if l.EngineRows, l.Equal = got.rows, got.matches(want, output.Ordered); err == nil && !l.Equal && c.Difference == nil {
			c.Difference = &verdict.Difference{Stage: address, Link: output.Name, Columns: output.Columns, Trial: trial}
			err = explain(c.Difference, file, path)
		}
	}
	c.Links = append(c.Links, l)
	return err
}

// readable returns the path of a file's text in UTF-8, which is all that DuckDB can take apart.
func (o *Oracle) readable(sighted delimited.Sighting) (string, error) {
	file, err := tabular.Find(sighted.Name, sighted.Path)
	switch {
	case err != nil:
		return "", err
	case file.Size > dialect.MaxFileBytes:
		return "", fmt.Errorf("%s is over %s, the most that verify reads from one file; split it, and name the parts with a pattern", file.Name, humanize.IBytes(dialect.MaxFileBytes))
	case file.IsPlainText(sighted.Packing):
		return file.Path(), nil
	}
	return o.plain(file, sighted.Packing)
}
