package apply

import (
	"slices"
	"time"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/plan/stage"
)

// Report is what a run that succeeded did.
type Report struct {
	Job         string `json:"job"`
	Environment string `json:"environment,omitempty"`
	Standing
	Partitions int            `json:"partitions"`
	Seconds    float64        `json:"seconds"`
	PeakMemory int64          `json:"peak_memory_bytes"`
	Spilled    int64          `json:"spilled_bytes"`
	Rejected   int64          `json:"rejected"`
	UserStatus *string        `json:"user_status,omitempty"`
	Links      []LinkReport   `json:"links"`
	Stages     []StageReport  `json:"stages"`
	Targets    []TargetReport `json:"targets"`
	Peeks      []PeekReport   `json:"peeks,omitempty"`
	Profile    []StageProfile `json:"profile,omitempty"`
}

// LinkReport is the rows on one output of a stage.
type LinkReport struct {
	Name string   `json:"name"`
	Rows int64    `json:"rows"`
	To   []string `json:"to"` // empty if they were discarded
}

// StageReport is the fates of a stage's rows, other than being passed on.
type StageReport struct {
	Name     string           `json:"name"`
	Filtered int64            `json:"filtered"`
	Merged   int64            `json:"merged"`
	Skipped  int64            `json:"skipped"`
	Unused   int64            `json:"unmatched_table_rows"`
	Rejected int64            `json:"rejected"`
	Reasons  map[string]int64 `json:"reject_reasons,omitempty"`
}

// TargetReport is a published file or a loaded table.
type TargetReport struct {
	Name       string `json:"name"`
	Path       string `json:"path,omitempty"`
	Table      string `json:"table,omitempty"`
	Connection string `json:"connection,omitempty"`
	Mode       string `json:"mode"`
	Rows       int64  `json:"rows"`
}

// PeekReport is the rows that a peek stage shows.
type PeekReport struct {
	Name    string      `json:"name"`
	Columns []string    `json:"columns"`
	Rows    [][]*string `json:"rows"` // each value as a file would show it, or null
}

// outcome is a run's counts, by the job's own stages and links.
type outcome struct {
	*plan.Plan
	counts  map[*flow.Node]*flow.Counts
	tallies map[string]*flow.Tally // by address
}

func newOutcome(p *plan.Plan, counts map[*flow.Node]*flow.Counts) *outcome {
	o := &outcome{Plan: p, counts: counts, tallies: map[string]*flow.Tally{}}
	for _, s := range p.Stages {
		o.tallies[s.Address()] = &flow.Tally{}
	}
	for _, node := range p.Graph.Nodes {
		if !p.Steps[node].Aside {
			o.tallies[node.Stage].Add(&counts[node].Tally)
		}
	}
	return o
}

func (o *outcome) rows(l *link.Link) int64 {
	port := o.Ports[l]
	if port == nil {
		return 0
	}
	return o.counts[port.Node].Emitted[slices.Index(port.Node.Outputs, port)]
}

func (o *outcome) report(elapsed time.Duration, peakMemory int64) *Report {
	r := &Report{Job: o.Job, Environment: o.Environment, Partitions: o.Partitions, Seconds: elapsed.Seconds(), PeakMemory: peakMemory, Targets: []TargetReport{}}
	for _, counts := range o.counts {
		r.Spilled += counts.Profile.SpilledBytes
	}
	for _, s := range o.Stages {
		t := o.tallies[s.Address()]
		if r.Rejected += t.Rejected; t.Status != nil {
			r.UserStatus = &t.Status.Text
		}
		r.Stages = append(r.Stages, StageReport{s.Address(), t.Filtered, t.Merged, t.Skipped, t.Unused, t.Rejected, t.Reasons})
		r.Links = append(r.Links, o.links(s)...)
		if p := s.Peek; p != nil {
			r.Peeks = append(r.Peeks, PeekReport{s.Address(), p.Columns.Names(), append([][]*string{}, o.counts[p.Node].Shown...)})
		}
		if f := s.File; f != nil {
			r.Targets = append(r.Targets, TargetReport{Name: s.Address(), Path: f.Path.Value, Mode: f.Mode, Rows: t.Written})
		} else if table := s.Table; table != nil {
			r.Targets = append(r.Targets, TargetReport{Name: s.Address(), Table: table.Name.Value, Connection: table.Endpoint.Name, Mode: string(table.Mode), Rows: t.Written})
		}
	}
	return r
}

// forSequence returns what later steps, and the ledger, know of the job.
func (o *outcome) forSequence() *sequence.Outcome {
	sum := &sequence.Outcome{Status: sequence.OK, Rows: map[string]int64{}}
	for _, s := range o.Stages {
		t := o.tallies[s.Address()]
		if sum.Rejected += t.Rejected; t.Status != nil {
			sum.UserStatus = t.Status.Text
		}
		if s.Role == "target" {
			sum.Written, sum.Rows[s.Address()] = sum.Written+t.Written, t.Written
		}
		for _, l := range o.links(s) {
			sum.Rows[l.Name] = l.Rows
		}
	}
	if sum.Rejected > 0 {
		sum.Status = sequence.Warning
	}
	return sum
}

func (o *outcome) written() (all []ledger.Written) {
	for _, s := range o.Stages {
		if s.Role != "target" {
			continue
		}
		w := writtenBy(s)
		w.Rows = o.tallies[s.Address()].Written
		if w.Appended = w.Appended && w.Rows > 0; s.Table != nil {
			all = append(all, writtenByStatements(s.Table.Endpoint, s.Table.SQL)...)
		}
		all = append(all, w)
	}
	return all
}

// links returns the outputs that were read or had rows.
func (o *outcome) links(s *stage.Stage) (links []LinkReport) {
	for _, output := range s.Outputs {
		if l := (LinkReport{output.Address, o.rows(output), o.Readers(output)}); l.Rows > 0 && !s.ForEffect || len(l.To) > 0 {
			links = append(links, l)
		}
	}
	return links
}
