package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/plan/stage"
)

// The checks that apply makes of a run's counts, so that a broken feed does not wipe a good target.

func (j *job) addGuards() {
	feeds := map[*link.Link][]*stage.Stage{} // the sources of a link's rows that must not be empty
	for i, s := range j.plan.Stages {
		translated := j.script.Stages[i]
		if j.rejectViews(s) != nil && s.Rejects != nil {
			j.limitRejects(s, translated)
		}
		var sources []*stage.Stage
		if s.Source != nil && !s.Source.AllowEmpty {
			sources = append(sources, s)
		}
		for _, in := range s.Inputs {
			for _, source := range feeds[in.From] {
				if !in.From.Rejects && !slices.Contains(sources, source) {
					sources = append(sources, source)
				}
			}
		}
		for _, output := range s.Outputs {
			feeds[output] = sources
		}
		if s.File != nil && s.File.Mode == stage.Overwrite {
			j.guardTarget(s, translated, sources)
		}
	}
}

// rejectViews returns those of the rows that a stage may reject without failing the job.
func (j *job) rejectViews(s *stage.Stage) (views []string) {
	for _, rejects := range s.AllRejects {
		if view := j.script.View(rejects.Link); view != "" && rejects.Possible {
			views = append(views, view)
		}
	}
	return views
}

func rowsOf(views ...string) string {
	counts := make([]string, len(views))
	for i, view := range views {
		counts[i] = "(SELECT count(*) FROM " + view + ")"
	}
	return strings.Join(counts, " + ")
}

// offered returns how many rows a stage had the chance to reject.
func (j *job) offered(s *stage.Stage) string {
	if s.Source != nil {
		return rowsOf(append(j.rejectViews(s), j.script.View(s.Outputs[0]))...)
	}
	return rowsOf(j.script.View(s.Inputs[0].From))
}

func (j *job) limitRejects(s *stage.Stage, translated *sql.Stage) {
	if condition := s.TooManyRejectsSQL("rejected_rows", "all_rows"); condition != "" {
		counts := j.script.Selected("range(1)", []sql.Named{{Value: rowsOf(j.rejectViews(s)...), Name: "rejected_rows"}, {Value: j.offered(s), Name: "all_rows"}})
		cause := fmt.Sprintf("it rejected too many rows: %s; max_rejects sets this limit", s.RejectLimit())
		translated.Checks = append(translated.Checks, sql.Check{Cause: cause, Table: j.script.Restricted(counts, condition)})
	}
}

// guardTarget adds a view of the causes for which a target that has rows must not be left with none.
func (j *job) guardTarget(s *stage.Stage, translated *sql.Stage, sources []*stage.Stage) {
	var causes []string
	add := func(condition, cause string) {
		causes = append(causes, j.script.Selected(j.script.Restricted("range(1)", condition), []sql.Named{{Value: j.script.Text(cause).SQL, Name: "cause"}}))
	}
	for _, source := range sources {
		add(j.offered(source)+" = 0", source.Address()+" has no rows, so the file's would be replaced with nothing; if that is meant, write allow_empty = true on the source")
	}
	if views := j.rejectViews(s); views != nil && s.Rejects.Limit.Percent == nil {
		add(rowsOf(views...)+" > 0", `it rejected every row, so the file's would be replaced with nothing; only max_rejects = "100%" allows that`)
	}
	if causes != nil {
		j.guards[s] = j.script.NewView(s.Address() + "_guard")
		translated.Tables = append(translated.Tables, sql.Table{Name: j.guards[s], Query: j.script.Stacked(causes)})
	}
}
