package migrate

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema/lazy"
)

// Status says whether a job plans without error, given its parameters.
type Status string

// The statuses.
const (
	Converted Status = "converted"
	NeedsWork Status = "needs-work"
)

// Report is the assessment of a migration.
type Report struct {
	Jobs       []*Entry `json:"jobs"` // and sequences
	Containers []*Entry `json:"containers"`
	Notes      []string `json:"import_notes"` // that concern no one job
}

// Entry is what has become of a job, a sequence or a shared container.
type Entry struct {
	Name              string         `json:"name"` // DataStage's
	Kind              datastage.Kind `json:"kind"`
	Status            Status         `json:"status"`
	Problems          []string       `json:"problems"`
	UnsupportedStages []string       `json:"unsupported_stages"` // by type, with those of all that it uses or runs
	MissingJobs       []string       `json:"missing_jobs"`       // and containers; likewise
	Findings          []string       `json:"findings"`           // where it does not do as DataStage did
	Assumptions       []string       `json:"assumptions"`        // about DataStage, on which its rows depend
	Unresolved        []string       `json:"unresolved_projdef"`
	Values            []string       `json:"needs_values"` // the parameters that have none
	Secrets           []string       `json:"secrets"`      // the environment variables that hold its passwords
	Complexity        Complexity     `json:"complexity"`
	File              string         `json:"file"`
	Export            string         `json:"export"`
	Folder            string         `json:"folder"`
}

func newEntry(design *datastage.Job) *Entry {
	return &Entry{
		Name: design.Name, Kind: design.Kind, Export: design.Source, Folder: design.Folder, Complexity: complexityOf(design),
		Problems: []string{}, UnsupportedStages: []string{}, MissingJobs: []string{}, Findings: []string{}, Assumptions: []string{}, Unresolved: []string{}, Values: []string{}, Secrets: []string{},
	}
}

// Complexity is a job's size. Its score counts a stage as 1, a variable as a half and a derivation that is no mere copy as a fifth.
type Complexity struct {
	Level       string `json:"level"`
	Score       int    `json:"score"`
	Stages      int    `json:"stages"`
	Variables   int    `json:"variables"`
	Derivations int    `json:"derivations"`
}

var copied = lazy.Regexp(`^[\w$#.\s]*$`)

func complexityOf(design *datastage.Job) (c Complexity) {
	for _, s := range design.Stages {
		if s.Type == datastage.ContainerEdge {
			continue
		}
		c.Stages, c.Variables = c.Stages+1, c.Variables+len(s.Variables)+len(s.LoopVariables)
		for _, l := range s.Outputs {
			for _, column := range l.Columns {
				if !copied().MatchString(column.Derivation) {
					c.Derivations++
				}
			}
		}
	}
	const medium, high = 10, 25
	switch c.Score = c.Stages + c.Variables/2 + c.Derivations/5; {
	case c.Score >= high:
		c.Level = "high"
	case c.Score >= medium:
		c.Level = "medium"
	default:
		c.Level = "low"
	}
	return c
}

// Tally is how many of some jobs are converted.
type Tally struct{ Converted, Of int }

func (t Tally) String() string {
	return fmt.Sprintf("%d of %d (%d%%)", t.Converted, t.Of, 100*t.Converted/max(t.Of, 1))
}

// Tally counts the jobs that pass a test.
func (r *Report) Tally(counts func(*Entry) bool) (t Tally) {
	for _, e := range r.Jobs {
		if !counts(e) {
			continue
		}
		if t.Of++; e.Status == Converted {
			t.Converted++
		}
	}
	return t
}

// Covered reports whether a parallel job or a sequence uses only stages that we have, and nothing that the export lacks.
func (e *Entry) Covered() bool {
	return len(e.UnsupportedStages)+len(e.MissingJobs) == 0 && (e.Kind == datastage.Parallel || e.Kind == datastage.Sequence)
}

// Obstacle is a type of stage that we lack, or a job that the export does, and how many jobs it holds up.
type Obstacle struct {
	Name string
	Jobs int
}

// Obstacles returns them, the worst first.
func (r *Report) Obstacles(of func(*Entry) []string) (all []Obstacle) {
	places := map[string]int{}
	for _, e := range r.Jobs {
		for _, name := range of(e) {
			if _, seen := places[name]; !seen {
				places[name], all = len(all), append(all, Obstacle{Name: name})
			}
			all[places[name]].Jobs++
		}
	}
	slices.SortStableFunc(all, func(a, b Obstacle) int { return b.Jobs - a.Jobs })
	return all
}
