package oracle

import (
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/apply/verdict"
	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/plan/sql/duckdb"
	"github.com/partita-etl/partita/plan/stage"
)

// A kind of stage needs no such test: it does not compile without a Translate method, and coverage fails unless it is generated.
func TestEveryFunctionHasARule(t *testing.T) {
	for _, f := range expr.Functions() {
		if !sql.HasRule(duckdb.Dialect{}, f.Name) {
			t.Errorf("%s has no rule in plan/sql/duckdb; where DuckDB cannot check it, its rule must call Unverified", f.Name)
		}
	}
	for _, f := range aggregate.Functions {
		if f.Difference[0] == "" && (duckdb.Dialect{}).Aggregate(f.Name) == nil {
			t.Errorf("the aggregate %s has no rule in plan/sql/duckdb", f.Name)
		}
	}
}

// coverage makes sure that agreeing meant something: that every kind of stage had rows to compare, and few jobs merely failed.
type coverage struct {
	jobs, failed, links, emptyLinks int
	rows                            int64
	kinds                           map[string]int
	refusals                        map[diag.Code]int
}

func newCoverage() *coverage {
	return &coverage{kinds: map[string]int{}, refusals: map[diag.Code]int{}}
}

func (c *coverage) add(j *job, p *plan.Plan, found *verdict.Verdict) {
	for _, code := range j.refusals {
		c.refusals[code]++
	}
	if c.jobs++; found.Failure != nil {
		c.failed++
	}
	for _, l := range found.Links {
		if c.links, c.rows = c.links+1, c.rows+l.OracleRows; l.OracleRows == 0 {
			c.emptyLinks++
		}
	}
	for _, s := range p.Stages {
		if slices.ContainsFunc(found.Links, func(l verdict.Link) bool {
			return l.OracleRows > 0 && (l.Name == s.Address() || strings.HasPrefix(l.Name, s.Address()+"."))
		}) {
			if c.kinds[s.Role+" "+s.Kind]++; s.Within != "" {
				c.kinds["stage container"]++
			}
		}
	}
}

// verifiedElsewhere is the kinds that tests/database, tests/mainframe, tests/messages, tests/rest and tests/jobs verify.
var verifiedElsewhere = []string{"database", "complex_flat_file", "dataset", "file_set", "lookup_file_set", "external", "kafka", "queue", "rest"}

// enoughJobs is how many it takes to be sure of meeting everything.
const enoughJobs = 1000

func (c *coverage) check(t *testing.T) {
	t.Logf("%d jobs, of which %d fail in both; %d links, of which %d are empty; %d rows\nstages with rows: %v\nrefused by the planner: %v",
		c.jobs, c.failed, c.links, c.emptyLinks, c.rows, c.kinds, c.refusals)
	if c.jobs < enoughJobs {
		return
	}
	for _, kind := range stage.Kinds {
		if c.kinds[kind.Role+" "+kind.Name] == 0 && !slices.Contains(verifiedElsewhere, kind.Name) {
			t.Errorf("no %s %q gave rows to compare; a kind needs a recipe, and a Translate that gives its outputs", kind.Role, kind.Name)
		}
	}
	for _, code := range []diag.Code{diag.WrongPartitioning, diag.UnsortedInput, diag.DuplicatedRows, diag.UnorderedState} {
		if c.refusals[code] == 0 {
			t.Errorf("no statement was refused as %s, so the planner was not put to that test", code)
		}
	}
	if c.failed > c.jobs/5 {
		t.Errorf("%d of %d jobs fail, which leaves too few to compare", c.failed, c.jobs)
	}
}
