package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/lineage"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/plan/stage"
)

// followDetail sees where reject_detail goes, which is empty on Spark. A stage that would work with it is refused.
// It returns a note if any target would have had its words.
func (j *job) followDetail() (notes []string) {
	var targets []string
	var details []lineage.Column
	for _, s := range j.plan.Stages {
		for _, rejects := range s.AllRejects {
			details = append(details, lineage.Column{Job: j.plan.Job, Link: rejects.Link.Address, Name: sql.DetailColumn})
		}
	}
	graph := lineage.New([]*plan.Plan{j.plan})
	for _, c := range graph.Reach(details) {
		s := j.plan.Stages[slices.IndexFunc(j.plan.Stages, func(s *stage.Stage) bool {
			return slices.ContainsFunc(lineage.LinksOf(s), func(l *link.Link) bool { return l.Address == c.Link })
		})]
		switch isCopy := slices.ContainsFunc(graph.Up(c), func(from lineage.Step) bool { return from.Name == graph.How(c) || graph.How(c) == "" }); {
		case slices.Contains(details, c):
		case c.Name == lineage.Rows || !isCopy:
			j.refuse(j.placeOf(s, sql.DetailColumn), "in %s, working with %s", s.Address(), sql.DetailColumn).WithFix("Only the engine has its words. Use reject_reason.")
			return nil
		case c.Link == s.Address() && s.File != nil:
			targets = append(targets, s.Address())
		}
	}
	if targets != nil {
		notes = append(notes, fmt.Sprintf("on Spark, %s leaves %s empty in %s", j.unit.Address(), sql.DetailColumn, strings.Join(targets, ", ")))
	}
	return notes
}
