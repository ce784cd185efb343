package apply

import (
	"fmt"
	"time"

	"github.com/partita-etl/partita/apply/conduct"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/plan/sequence"
)

// SequenceReport is what an apply of a sequence did.
type SequenceReport struct {
	Sequence    string `json:"sequence"`
	Environment string `json:"environment,omitempty"`
	Standing
	Seconds  float64       `json:"seconds"`
	Written  int64         `json:"written"`
	Rejected int64         `json:"rejected"`
	Steps    []*StepReport `json:"steps"` // in the order that their turns came
}

// StepReport is how a step ended.
type StepReport struct {
	Path     sequence.Path   `json:"step"`
	Kind     string          `json:"kind"`
	Status   sequence.Status `json:"status"`
	Earlier  bool            `json:"checkpoint,omitempty"` // it had ended so before this apply
	Seconds  float64         `json:"seconds"`
	Code     int             `json:"code"`
	Message  string          `json:"message,omitempty"`
	Written  int64           `json:"written"`
	Rejected int64           `json:"rejected"`
	Job      *Report         `json:"job,omitempty"`

	record *ledger.Step
}

func (p *performer) reportOf(task conduct.Task) *StepReport {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.steps[task.Path] == nil {
		report := &StepReport{Path: task.Path, Kind: task.Step.Kind, record: p.newStep(task)}
		p.steps[task.Path], p.report.Steps = report, append(p.report.Steps, report)
	}
	return p.steps[task.Path]
}

// Started implements conduct.Performer.
func (p *performer) Started(task conduct.Task) {
	p.Note(p.reportOf(task).record)
	p.Log(task.Path, "started: "+task.Step.Kind+" "+task.Spec.Describe())
}

// Ended implements conduct.Performer.
func (p *performer) Ended(task conduct.Task, e conduct.Ending) error {
	r := p.reportOf(task)
	r.Status, r.Earlier, r.Code, r.Written, r.Rejected = e.Status, e.Earlier, e.Code, e.Written, e.Rejected
	r.Message, r.Seconds = p.Vault.Redact(e.Message), time.Since(r.record.Started).Seconds()
	record := *r.record
	record.Outcome, record.Ended = e.Outcome, time.Now().UTC()
	switch {
	case e.Earlier:
		p.Log(task.Path, fmt.Sprintf("not run again: it had ended as %s", e.Status))
		return nil
	case e.Keep:
		p.Log(task.Path, "failed, as it is allowed to: "+e.Message)
		return p.keep(&record, e.Outcome)
	case e.Status == sequence.Skipped:
		record.State = ledger.Skipped
		p.Log(task.Path, "skipped")
	case e.Status == sequence.Failed:
		record.State = ledger.Undone
		p.Log(task.Path, "failed: "+e.Message)
	default:
		record.State = ledger.Ended
		p.Log(task.Path, fmt.Sprintf("%s, in %.2f s", e.Status, r.Seconds))
	}
	p.Note(&record) // a step that has its checkpoint keeps that
	return nil
}
