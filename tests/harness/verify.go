package harness

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/partita-etl/partita/apply/verdict"
	"github.com/partita-etl/partita/apply/verify"
)

// Oracle returns a DuckDB that lasts as long as the test.
func Oracle(t testing.TB) *verify.Oracle {
	t.Helper()
	o, err := verify.Open(t.Context(), verify.Settings{Threads: 1})
	Must(t, err)
	t.Cleanup(o.Close)
	return o
}

// Trial plans a job with each of its links written out.
func Trial(t testing.TB, dir, job string, setting Setting) verify.Trial {
	t.Helper()
	taps := &verify.Taps{}
	p, err := verify.Planned(Plan(t, dir, job, setting), taps)
	Must(t, err)
	return verify.Trial{Plan: p, Taps: taps, Tuning: setting.Tuning}
}

// Verify compares each link of a job with DuckDB's, under each setting, and ends the test if they differ.
// That the two agree on a failure is in the verdict.
func Verify(t testing.TB, o *verify.Oracle, dir, job string, settings ...Setting) *verdict.Verdict {
	t.Helper()
	var trials []verify.Trial
	for _, setting := range settings {
		trials = append(trials, Trial(t, dir, job, setting))
	}
	found, err := o.Compare(t.Context(), dir, nil, trials...)
	if problem := Disagreement(found, err, settings); problem != "" {
		t.Fatalf("job %s: %s", job, problem)
	}
	return found
}

// Disagreement describes an error or a difference from trials under some settings. It is empty if there is neither.
func Disagreement(found *verdict.Verdict, err error, settings []Setting) string {
	if failed, ok := errors.AsType[*verify.QueryError](err); ok {
		return fmt.Sprintf("%v\n%s", err, failed.Query)
	} else if err != nil {
		return err.Error()
	}
	d := found.Difference
	if d == nil {
		return ""
	}
	return fmt.Sprintf("%s differs at %s\n%s: %s\ncolumns: %s\nengine: %q\nDuckDB: %q", d.Stage, settings[d.Trial], d.Link, d.Cause, strings.Join(d.Columns, ","), d.Engine, d.Oracle)
}
