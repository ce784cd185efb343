package verify

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/deliver"
	"github.com/partita-etl/partita/apply/intake"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/message"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/sql"
)

// Trial is one run of the engine.
type Trial struct {
	Plan   *plan.Plan
	Taps   *Taps // that watched the plan being built; with none, only its targets are compared
	Tuning flow.Tuning
	Memory int64
}

// Taps is a stage.Watcher that has each link written out.
type Taps struct{ writers []tap }

type tap struct {
	name string
	node *flow.Node
}

// Input implements stage.Watcher.
func (*Taps) Input(*physical.Builder, *link.Input, physical.Stream) {}

// Link implements stage.Watcher.
func (t *Taps) Link(b *physical.Builder, l *link.Link, rows physical.Stream) {
	columns, plain := l.Columns, sql.WithoutDetail(l)
	switch {
	case l.Sequenced: // a sort that the link claims is not made good here, but checked
		rows = b.InOrder(rows, link.Shape{Columns: columns}, "verify")
	case l.Rejects && l.Read: // the oracle finds each detail by its row's place
		rows = b.InOrder(rows, l.With(slices.Concat(plain, columns)), "verify")
	}
	if l.Rejects && !l.Read {
		columns = plain
	}
	target := &delimited.Target{Syntax: delimited.CSV, Fields: columns.InFile()}
	t.writers = append(t.writers, tap{l.Address, b.Write(rows, target, target.Fields, l.Address)})
}

// outcome is a trial's files, by the name of the link or the target, or else its failure.
type outcome struct {
	files   map[string]string
	failure error
}

func (o *Oracle) try(ctx context.Context, t Trial, dir string, started time.Time) (_ outcome, err error) {
	var writers []tap
	if t.Taps != nil {
		writers = slices.Clone(t.Taps.writers)
	}
	for _, s := range t.Plan.Stages {
		if s.File != nil {
			writers = append(writers, tap{s.Address(), s.File.Node})
		}
	}
	result, outputs := outcome{files: map[string]string{}}, map[*flow.Node]io.Writer{}
	var opened []*os.File
	defer func() {
		for _, f := range opened {
			err = errors.Join(err, f.Close())
		}
	}()
	for _, w := range writers {
		f, err := o.newFile()
		if err != nil {
			return outcome{}, err
		}
		opened, outputs[w.node], result.files[w.name] = append(opened, f), f, f.Name()
	}
	p, attachments := t.Plan, map[*flow.Node]flow.Attachment{}
	vault := &secret.Vault{Root: dir}
	sessions := apply.NewSessions(p, vault)
	defer sessions.Close()
	courier := &deliver.Courier{Vault: vault}
	defer courier.Close()
	for _, s := range p.Stages {
		switch e, uses := s.Endpoint(); {
		case uses:
			attachments[s.Source.Node] = &database.Reading{Session: sessions.Of(e)}
		case s.Program != nil:
			attachments[s.Source.Node] = courier.Source(ctx, deliver.Parcel{Log: func(string) {}}, s)
		case s.Call != nil:
			if attachments[s.Call.Node], err = courier.Calling(s.Call); err != nil {
				return outcome{}, &flow.StageError{Stage: s.Address(), Err: err}
			}
		case s.Source == nil:
		case s.Source.Listing != nil:
			if attachments[s.Source.Node], err = courier.Listed(ctx, s.Source); err != nil {
				return outcome{}, &flow.StageError{Stage: s.Address(), Err: err}
			}
		case s.Source.Messages != nil:
			inbox, err := s.Source.Messages.Open(ctx, &message.Visit{Vault: vault, Log: func(string) {}})
			if err != nil {
				return outcome{}, &flow.StageError{Stage: s.Address(), Err: vault.RedactError(err)}
			}
			defer inbox.Close()
			attachments[s.Source.Node] = &message.Reading{Inbox: inbox, Vault: vault}
		case s.Source.Set != nil:
			set, err := intake.OpenSet(dir, s.Source)
			if err != nil {
				return outcome{}, &flow.StageError{Stage: s.Address(), Err: err}
			}
			defer set.Close()
			attachments[s.Source.Node] = set.Attachment()
		}
	}
	_, result.failure = flow.Run(ctx, p.Graph, flow.Options{
		Job: p.Job, Environment: p.Environment, Started: started,
		Tuning: t.Tuning, Partitions: p.Partitions, Dir: dir, Budget: memory.NewBudget(t.Memory), Scratch: &scratch.Folder{Path: filepath.Join(o.scratch, "engine")}, Outputs: outputs, Attachments: attachments,
	})
	result.failure = vault.RedactError(result.failure)
	return result, context.Cause(ctx)
}

func (r outcome) hasBytes(name string) bool {
	info, err := os.Stat(r.files[name])
	return err == nil && info.Size() > 0
}

// given returns the file of a link, if the engine gave it rows.
func (r outcome) given(l *link.Link) string {
	if r.failure != nil || !r.hasBytes(l.Address) {
		return ""
	}
	return r.files[l.Address]
}
