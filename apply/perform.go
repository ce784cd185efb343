package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/partita-etl/partita/apply/conduct"
	"github.com/partita-etl/partita/apply/deliver"
	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/apply/intake"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/plan/sequence"
)

// performer runs a sequence's steps on this machine.
type performer struct {
	*runner
	courier *deliver.Courier
	report  *SequenceReport
	steps   map[sequence.Path]*StepReport
}

func newPerformer(r *runner, report *SequenceReport) *performer {
	return &performer{r, &deliver.Courier{Vault: r.Vault, Run: r.Run.Number}, report, map[sequence.Path]*StepReport{}}
}

// Perform implements conduct.Performer.
func (p *performer) Perform(ctx context.Context, task conduct.Task) (o *sequence.Outcome, err error) {
	defer func() { err = p.Vault.RedactError(err) }() // a handler may mail it
	switch spec := task.Spec.(type) {
	case *sequence.Job:
		return p.performJob(ctx, task, spec)
	case *sequence.Call:
		var report *SequenceReport
		if report, o, err = p.applySequence(ctx, spec.Plan, task.Invocation, task.Memory); report != nil {
			p.Log(task.Path, fmt.Sprintf("its batch is run %d", report.Run))
		}
		return o, err
	case *sequence.SQL:
		return p.sql(ctx, task, spec)
	case *sequence.Command:
		return p.deliver(task, func(parcel deliver.Parcel) (*sequence.Outcome, error) { return p.courier.Command(ctx, parcel, spec) })
	case *sequence.Mail:
		return p.deliver(task, func(parcel deliver.Parcel) (*sequence.Outcome, error) { return p.courier.Mail(ctx, parcel, spec) })
	case *sequence.HTTP:
		return p.deliver(task, func(parcel deliver.Parcel) (*sequence.Outcome, error) { return p.courier.Request(ctx, parcel, spec) })
	case *sequence.Wait:
		o, err = waitForFile(ctx, p.Vault, spec, func(text string) { p.Log(task.Path, text) })
	case *sequence.Set:
		o = &sequence.Outcome{Status: sequence.OK, Values: spec.Results}
		for name, value := range spec.Results {
			if value != nil && p.Vault.Redact(*value) != *value {
				return nil, fmt.Errorf("%s holds a secret, which would be stored for a later step to read", name)
			}
		}
	default:
		err = fmt.Errorf("%w: nothing performs a %s step", flow.ErrBug, task.Step.Kind)
	}
	if err == nil {
		err = p.checkOutput(task, o)
	}
	if err == nil {
		err = p.keep(p.newStep(task), o)
	}
	return o, err
}

// performJob leaves a job that has a batch to its own run, which then is its checkpoint.
func (p *performer) performJob(ctx context.Context, task conduct.Task, spec *sequence.Job) (o *sequence.Outcome, err error) {
	var report *Report
	if spec.Plan.Batch == nil {
		report, o, err = p.job(ctx, task, spec.Plan)
	} else if report, o, err = p.applyJob(ctx, spec.Plan, task.Invocation, task.Memory); err == nil {
		p.Log(task.Path, fmt.Sprintf("its batch is run %d", report.Run))
	}
	p.reportOf(task).Job = report
	return o, err
}

// keep makes an outcome a step's checkpoint.
func (p *performer) keep(step *ledger.Step, o *sequence.Outcome) error {
	step.State, step.Outcome, step.Ended = ledger.Done, o, time.Now().UTC()
	if err := p.Record(step); err != nil {
		return err
	}
	p.noteDone(step)
	return nil
}

// checkOutput drops an output that no step reads. One that is read must be whole, and fit to be stored.
func (p *performer) checkOutput(task conduct.Task, o *sequence.Outcome) (err error) {
	switch {
	case !task.Step.OutputRead:
	case len(o.Output) > deliver.MaxOutput:
		err = errors.New("its output is over 1 MiB, the most that a later step can read; write it to a file")
	case !utf8.ValidString(o.Output):
		err = errors.New("its output is not UTF-8 text, so a later step cannot read it")
	case p.Vault.Redact(o.Output) != o.Output:
		err = errors.New("its output holds a secret, which would be stored for a later step to read")
	default:
		o.Output = strings.TrimRight(o.Output, "\r\n")
		return nil
	}
	o.Output = ""
	return err
}

// deliver sends something through the outbox. Its id stays the same until it has been delivered.
func (p *performer) deliver(task conduct.Task, send func(deliver.Parcel) (*sequence.Outcome, error)) (o *sequence.Outcome, err error) {
	step, d := p.newStep(task), p.delivery(task)
	inDoubt := d.CutShort
	d.Tries, d.Started, d.CutShort = d.Tries+1, step.Started, true
	if err := p.RecordDelivery(d, nil); err != nil {
		return nil, err
	}
	var inputs []*ledger.Input
	if task.Step.Kind == "command" {
		inputs = p.inputs()
	}
	before := intake.GlanceAt(context.Background(), p.Vault, inputs)
	err = p.Watch.Do(durable.Action{Kind: durable.Deliver, Path: d.ID}, func() (err error) {
		o, err = send(deliver.Parcel{ID: d.ID, Path: task.Path, Log: func(text string) { p.Log(task.Path, text) }})
		return err
	})
	d.CutShort, d.Moved = inDoubt, append(d.Moved, before.Moved(intake.GlanceAt(context.Background(), p.Vault, inputs))...)
	if o != nil {
		err = cmp.Or(err, p.checkOutput(task, o))
	}
	if err != nil {
		return o, errors.Join(err, p.RecordDelivery(d, nil))
	}
	d.Delivered, step.State, step.Outcome, step.Ended = true, ledger.Done, o, time.Now().UTC()
	if spec, isSQL := task.Spec.(*sequence.SQL); isSQL {
		step.Wrote = writtenBySQL(spec)
	}
	if err := p.RecordDelivery(d, step); err != nil {
		return o, err
	}
	p.noteDone(step)
	return o, nil
}

func (p *performer) inputs() []*ledger.Input {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clip(p.batch.Inputs)
}

// delivery returns the step's record that is yet to be delivered, which it makes if need be.
func (p *performer) delivery(task conduct.Task) *ledger.Delivery {
	p.mu.Lock()
	defer p.mu.Unlock()
	earlier := 0
	for _, d := range p.batch.Outbox {
		if d.Path == task.Path {
			if earlier++; !d.Delivered {
				return d
			}
		}
	}
	d := &ledger.Delivery{ID: files.NameFor(p.Run.ID + " " + string(task.Path) + " " + strconv.Itoa(earlier)), Path: task.Path, Kind: task.Step.Kind}
	p.batch.Outbox = append(p.batch.Outbox, d)
	return d
}
