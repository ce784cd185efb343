// Package score describes a plan: what runs where, what is moved or sorted and
// why, and where each reject goes. The same inputs give the same score.
package score

import (
	"strings"

	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/schema"
)

// Score is a plan, for people and for JSON.
type Score struct {
	Job         string      `json:"job"`
	Environment string      `json:"environment,omitempty"`
	Partitions  int         `json:"partitions"`
	Parameters  []Parameter `json:"parameters"`
	Stages      []Stage     `json:"stages"`
	Phases      []Phase     `json:"phases"`
	Replaced    []Replaced  `json:"replaced"`
	Rejects     []Rejects   `json:"rejects"`
	Targets     []Target    `json:"targets"`
	Commit      string      `json:"commit"`
}

// Parameter is a parameter that the job uses.
type Parameter struct {
	Name  string  `json:"name"`
	Type  string  `json:"type"`
	Value *string `json:"value"` // null while unknown
	From  string  `json:"from,omitempty"`
}

// Stage is a stage as it is written, with what the planner derived.
type Stage struct {
	Address string   `json:"address"`
	Kind    string   `json:"kind"`
	Inputs  []Input  `json:"inputs"`
	Outputs []Output `json:"outputs"`
}

// Input is how a stage takes a link.
type Input struct {
	Link        string      `json:"link"`
	Partition   string      `json:"partition"`
	Partitioned link.Origin `json:"partition_origin"`
	Sort        string      `json:"sort,omitempty"`
	Sorted      link.Origin `json:"sort_origin"`
}

// Output is a link.
type Output struct {
	Link      string   `json:"link"`
	Columns   []Column `json:"columns"`
	Partition string   `json:"partition"`
	Sort      string   `json:"sort,omitempty"`
}

// Column is a column of a link.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Replaced is an exchange or a sort that the optimizer does without.
type Replaced struct {
	Stage string `json:"stage"`
	What  string `json:"what"`
	Why   string `json:"why"`
}

// Rejects is where a stage's refused rows go.
type Rejects struct {
	Stage  string   `json:"stage"`
	Action string   `json:"action"` // link, drop or fail
	To     []string `json:"to,omitempty"`
	Limit  string   `json:"limit,omitempty"`
}

// Target is a file that the job writes.
type Target struct {
	Stage     string `json:"stage"`
	Path      string `json:"path"`
	Mode      string `json:"mode"`
	Collector string `json:"collector"`
}

// Of describes a plan.
func Of(p *plan.Plan) *Score {
	s := &Score{
		Job: p.Job, Environment: p.Environment, Partitions: p.Partitions, Phases: phasesOf(p),
		Parameters: []Parameter{}, Replaced: []Replaced{}, Rejects: []Rejects{}, Targets: []Target{},
	}
	for _, b := range p.Parameters {
		parameter := Parameter{Name: b.Name, Type: b.Type().String()}
		if b.Known() {
			parameter.Value, parameter.From = new(schema.Format(b.Type(), b.Value)), b.From
			// CI logs are shared, and the environment is where credentials come from.
			if b.Parameter.Secret() || strings.HasPrefix(b.From, "$") {
				parameter.Value = new("(hidden)")
			}
		}
		s.Parameters = append(s.Parameters, parameter)
	}
	for _, saving := range p.Savings {
		s.Replaced = append(s.Replaced, Replaced(saving))
	}
	for _, planned := range p.Stages {
		s.Stages = append(s.Stages, stageOf(planned))
		for _, r := range planned.AllRejects {
			if r.Possible || r.Read {
				s.Rejects = append(s.Rejects, rejectsOf(p, planned, r))
			}
		}
		if f := planned.File; f != nil {
			s.Targets = append(s.Targets, Target{planned.Address(), f.Path.Value, f.Mode, f.Collect})
		}
	}
	s.Commit = "Staged and synced, then published by one atomic rename. A failed run changes nothing."
	if len(s.Targets) > 1 {
		s.Commit = "All are staged and synced, then each is published by an atomic rename. A failed run changes none. " +
			"A kill between two renames leaves some new and some old."
	}
	return s
}

func sortOf(order link.Order) string {
	if order == nil {
		return ""
	}
	return order.String()
}

func stageOf(s *stage.Stage) Stage {
	described := Stage{Address: s.Address(), Kind: s.Kind, Inputs: []Input{}, Outputs: []Output{}}
	for _, in := range s.Inputs {
		described.Inputs = append(described.Inputs, Input{in.From.Address, in.Partitioning.String(), in.Partitioned, sortOf(in.Sort), in.Sorted})
	}
	for _, l := range s.Outputs {
		output := Output{Link: l.Address, Partition: l.Partitioning.String(), Sort: sortOf(l.Sort)}
		for _, c := range l.Columns {
			output.Columns = append(output.Columns, Column{c.Name, c.Type.String()})
		}
		described.Outputs = append(described.Outputs, output)
	}
	return described
}

func rejectsOf(p *plan.Plan, s *stage.Stage, of *stage.Rejects) Rejects {
	r := Rejects{Stage: strings.TrimSuffix(of.Link.Address, ".rejects"), Action: "fail"}
	switch {
	case of.Read:
		r.Action, r.To = "link", p.Readers(of.Link)
	case of.Dropped:
		r.Action = "drop"
	default:
		return r
	}
	if of == s.Rejects {
		r.Limit = s.RejectLimit()
	}
	return r
}
