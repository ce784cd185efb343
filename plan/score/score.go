// Package score describes a plan: what runs where, what is moved or sorted and
// why, and where each reject goes. The same inputs give the same score.
package score

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/stage"
)

// Score is a plan, for people and for JSON.
type Score struct {
	Job         string      `json:"job"`
	Environment string      `json:"environment,omitempty"`
	Partitions  int         `json:"partitions"`
	Parameters  []Parameter `json:"parameters"`
	Batch       *string     `json:"batch,omitempty"`
	Stages      []Stage     `json:"stages"`
	Phases      []Phase     `json:"phases"`
	Fragments   []Fragment  `json:"fragments,omitempty"`
	Replaced    []Replaced  `json:"replaced"`
	Rejects     []Rejects   `json:"rejects"`
	Waived      []Waived    `json:"waived,omitempty"`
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

// Waived is a warning that the author has accepted.
type Waived struct {
	Stage  string `json:"stage"`
	Code   string `json:"code"`
	Reason string `json:"reason"`
}

// Target is a file or a table that the job writes.
type Target struct {
	Stage      string `json:"stage"`
	Path       string `json:"path,omitempty"`
	Table      string `json:"table,omitempty"`
	Connection string `json:"connection,omitempty"`
	Mode       string `json:"mode"`
	Guarantee  string `json:"guarantee"`
	Collector  string `json:"collector,omitempty"`
}

// Of describes a plan.
func Of(p *plan.Plan) *Score {
	s := &Score{
		Job: p.Job, Environment: p.Environment, Partitions: p.Partitions, Phases: phasesOf(p), Fragments: fragmentsOf(p),
		Parameters: ParametersOf(p.Parameters), Batch: BatchOf(p.Batch), Replaced: []Replaced{}, Rejects: []Rejects{}, Targets: []Target{},
	}
	for _, saving := range p.Savings {
		s.Replaced = append(s.Replaced, Replaced(saving))
	}
	for _, planned := range p.Stages {
		s.Stages = append(s.Stages, stageOf(planned))
		for _, w := range planned.Waived {
			if waived := (Waived{planned.Address(), w.Name, w.Reason.Value}); !slices.Contains(s.Waived, waived) {
				s.Waived = append(s.Waived, waived)
			}
		}
		for _, r := range planned.AllRejects {
			if r.Possible || r.Read {
				s.Rejects = append(s.Rejects, rejectsOf(p, planned, r))
			}
		}
		if f := planned.File; f != nil {
			s.Targets = append(s.Targets, Target{Stage: planned.Address(), Path: f.Shown(), Mode: f.Mode, Guarantee: planned.Promise().String(), Collector: f.Collect})
		} else if t := planned.Table; t != nil {
			s.Targets = append(s.Targets, Target{Stage: planned.Address(), Table: t.Name.Value, Connection: t.Endpoint.Name, Mode: string(t.Mode), Guarantee: planned.Promise().String()})
		}
	}
	s.Commit = commitOf(p)
	return s
}

func commitOf(p *plan.Plan) string {
	files, databases, deliveries := 0, p.Databases(), p.Deliveries()
	var stored []string
	for _, s := range p.Stages {
		if s.File != nil && s.File.Store != nil {
			stored = append(stored, "The file of "+s.Address()+" "+s.File.Store.Publishing()+".")
		} else if s.File != nil && s.Delivery == nil {
			files++
		}
	}
	var how []string
	switch {
	case len(deliveries) > 0:
		how = append(how, deliveryOf(deliveries, len(databases))...)
	case len(databases) == 1:
		how = append(how, "One transaction on "+databases[0].Name+" holds the rows and the run's receipt, and its commit decides the job.")
	case len(databases) > 1:
		how = append(how, "Each database has one transaction with a receipt. The ledger decides the job, and then they commit in turn.")
	}
	if files == 1 {
		how = append(how, "The file is staged and synced, then published by one atomic rename.")
	} else if files > 1 {
		how = append(how, "All files are staged and synced, then each is published by an atomic rename.")
	}
	how = append(how, stored...)
	if slices.ContainsFunc(p.Stages, func(s *stage.Stage) bool { return s.File != nil && s.File.Set != nil }) {
		how = append(how, "A set's file is its descriptor, so a reader has all of the old parts or all of the new.")
	}
	for _, s := range p.Stages {
		if slices.Contains(p.Consumed(), s.Consumes()) {
			how = append(how, s.Source.Messages.Guarantee)
		}
	}
	if len(deliveries) == 0 {
		how = append(how, "A failed run changes nothing.")
	}
	if files+len(stored)+len(databases)+len(deliveries) > 1 {
		how = append(how, "They are not atomic together: a kill after the decision leaves some new and some old, until the next apply finishes it.")
	}
	return strings.Join(how, " ")
}

func deliveryOf(deliveries []*stage.Stage, databases int) []string {
	first := deliveries[0]
	how := []string{"The " + first.Delivery.Act + " of " + first.Address() + " starts only once all the rows are ready and checked, and its success decides the job.", first.Delivery.Failure}
	for _, s := range deliveries {
		if !slices.Contains(how, s.Delivery.Guarantee) {
			how = append(how, s.Delivery.Guarantee)
		}
	}
	if len(deliveries) > 1 {
		how = append(how, "The other deliveries come after the decision, and each apply tries one that has failed again.")
	}
	if databases > 0 {
		how = append(how, "Each database has one transaction with a receipt, which commits after the decision.")
	}
	return how
}

// ParametersOf describes some parameters.
func ParametersOf(bindings []*lang.Binding) []Parameter {
	parameters := []Parameter{}
	for _, b := range bindings {
		parameter := Parameter{Name: b.Name, Type: b.Type().String()}
		if b.Known() {
			parameter.Value, parameter.From = new(b.Shown()), b.From
		}
		parameters = append(parameters, parameter)
	}
	return parameters
}

// BatchOf returns a batch's key, or nil for no batch.
func BatchOf(b *lang.Batch) *string {
	if b == nil {
		return nil
	}
	return new(b.String())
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
