package apply

import (
	"context"
	"slices"
	"strings"

	"github.com/partita-etl/partita/apply/commit"
	"github.com/partita-etl/partita/apply/conduct"
	"github.com/partita-etl/partita/apply/deliver"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/apply/publish"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sequence"
)

// sql commits a step's statements as a job's rows are committed.
func (p *performer) sql(ctx context.Context, task conduct.Task, spec *sequence.SQL) (*sequence.Outcome, error) {
	step, set := p.newStep(task), publish.NewSet(p.Vault, p.Watch)
	defer set.Close()
	if o, err := p.clearWay(ctx, task.Path, set, way{databases: []string{spec.Database.Identity()}}); o != nil || err != nil {
		return o, err
	}
	if !spec.Transacts() {
		return p.deliver(task, func(deliver.Parcel) (*sequence.Outcome, error) { return p.alone(ctx, spec) })
	}
	if !spec.Run.Set {
		o, err := p.alone(ctx, spec)
		if err == nil {
			err = p.checkOutput(task, o)
		}
		if err != nil {
			return nil, err
		}
		return o, p.keep(step, o)
	}
	if err := p.CheckApart(spec.Database); err != nil {
		return nil, err
	}
	session := database.NewSession(spec.Database, p.Vault)
	defer session.Close()
	conn, err := session.Begin(ctx)
	if err == nil {
		step.Outcome, err = runSQL(ctx, conn, spec)
	}
	if err == nil {
		err = p.checkOutput(task, step.Outcome)
	}
	if step.Wrote = writtenBySQL(spec); err == nil {
		err = (&commit.Commit{Run: p.Active, Step: step, Files: set, Sessions: []*database.Session{session}}).Make(ctx)
	}
	if err != nil {
		return nil, err
	}
	p.noteDone(step)
	return step.Outcome, nil
}

// alone runs a step that needs no receipt.
func (p *performer) alone(ctx context.Context, spec *sequence.SQL) (*sequence.Outcome, error) {
	conn, err := spec.Database.Open(ctx, p.Vault)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if spec.Transacts() {
		if _, err := conn.BeginRead(ctx, ""); err != nil {
			return nil, err
		}
	}
	return runSQL(ctx, conn, spec)
}

func runSQL(ctx context.Context, conn database.Conn, spec *sequence.SQL) (o *sequence.Outcome, err error) {
	o = &sequence.Outcome{Status: sequence.OK}
	if o.Written, err = database.Run(ctx, conn, spec.Statements...); err != nil || spec.Question == nil {
		return o, err
	}
	var output strings.Builder
	err = database.Each(ctx, conn, spec.Question, func(values [][]byte) error {
		if output.Len() <= deliver.MaxOutput {
			output.Write(values[0])
			output.WriteByte('\n')
		}
		return nil
	})
	o.Output = output.String()
	return o, err
}

func writtenBySQL(spec *sequence.SQL) []ledger.Written {
	return writtenByStatements(spec.Database, spec.Run.Statements)
}

// writtenByStatements takes a routine to have written any table.
func writtenByStatements(e database.Endpoint, statements []lang.Statement) (written []ledger.Written) {
	for _, s := range statements {
		places := plan.WrittenBy(e, []lang.Statement{s})
		if places == nil && len(s.Words) > 0 && slices.Contains([]string{"call", "do", "select", "refresh"}, s.Words[0]) {
			written = append(written, ledger.Written{Database: e.Identity()})
		}
		for _, place := range places {
			if place.Name != "" {
				written = append(written, ledger.Written{Database: e.Identity(), Table: place.Name, Appended: place.Shared && plan.Appends(statements)})
			}
		}
	}
	return written
}
