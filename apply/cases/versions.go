package cases

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/diff"
)

// Compare runs two versions of a test's job on the test's rows, and returns how each target's rows differ, in the columns that both have.
func Compare(ctx context.Context, before, after *lang.Module, test *lang.Test, options plan.Options) (found []diff.Rows, _ error) {
	var written [2]map[string]apply.Table
	about := diff.Rows{Test: test.Name, Job: test.Job.Job.Name}
	for i, m := range []*lang.Module{before, after} {
		tables, failure, err := targetsOf(ctx, m, test, options.In(m))
		if err != nil {
			return nil, err
		} else if written[i] = tables; failure != "" {
			about.Failure = [...]string{"before", "now"}[i] + ", " + failure
			return []diff.Rows{about}, nil
		}
	}
	for _, target := range slices.Sorted(maps.Keys(written[1])) {
		was, is, rows := written[0][target], written[1][target], about
		rows.Target, rows.Columns = target, slices.DeleteFunc(slices.Clone(is.Columns), func(name string) bool { return was.Columns != nil && !slices.Contains(was.Columns, name) })
		earlier, later := narrowed(was, rows.Columns), narrowed(is, rows.Columns)
		for _, i := range beyond(earlier, later) {
			rows.Removed = append(rows.Removed, earlier[i])
		}
		for _, i := range beyond(later, earlier) {
			rows.Added = append(rows.Added, later[i])
		}
		rows.Same = len(later) - len(rows.Added)
		found = append(found, rows)
	}
	return found, nil
}

// targetsOf returns what a version writes, or else why it writes nothing.
func targetsOf(ctx context.Context, m *lang.Module, test *lang.Test, options plan.Options) (_ map[string]apply.Table, failure string, _ error) {
	t, err := newTrial(m, test, options)
	if err != nil {
		return nil, "", err
	}
	defer t.close()
	r, err := t.rehearsal()
	if _, refused := errors.AsType[*apply.Refused](err); refused {
		return nil, "the job cannot be run on these rows: " + err.Error(), nil
	} else if err != nil {
		return nil, "", err
	} else if t.failed() {
		return nil, "the job cannot be run on these rows: " + t.result.Diagnostics[0].Message, nil
	}
	for _, s := range r.written.Stages {
		if s.Role == "target" {
			r.template.Watched = append(r.template.Watched, s.Address())
		}
	}
	found, failed, err := r.run(ctx, 0)
	if failed != nil {
		return nil, "the job fails: " + t.withoutFolder(failed), err
	} else if err != nil {
		return nil, "", err
	}
	return found.Seen, "", nil
}
