package migrate

import (
	"fmt"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sequence"
)

// check plans each job and sequence, which alone decides its status.
func (p *project) check(files lang.Files) error {
	m, err := lang.Load(files.FS())
	if err != nil {
		return err
	}
	options := plan.Options{Inputs: lang.Inputs{Environment: &lang.Environment{}, LookupEnv: lang.NoVariables}}.Shared()
	owners := map[string]*unit{}
	for _, u := range p.units {
		owners[u.File] = u
	}
	err = inParallel(len(p.units), func(i int) (err error) {
		u := p.units[i]
		var diags diag.List
		if job, found := m.Sequences.Find(u.name); found && u.Kind != datastage.Container {
			_, diags, err = sequence.Build(m, job, options)
		} else if job, found := m.Jobs.Find(u.name); found && u.Kind != datastage.Container {
			_, diags, err = plan.Build(m, job, options)
		} else {
			diags = m.Syntax[u.File]
		}
		u.take(diags, owners)
		return err
	})
	for _, u := range p.units {
		u.inherit(u, map[*unit]bool{})
	}
	return err
}

// take adds a plan's errors to the problems. Those in another job's file are that job's to report.
func (u *unit) take(diags diag.List, owners map[string]*unit) {
	for _, d := range diags {
		switch owner := owners[d.Range.Filename]; {
		case d.Warning || d.Code == diag.ImportGap && owner == u && len(u.Problems) > 0:
		case owner != nil && owner != u && (d.Code == diag.ImportGap || owner.Kind != datastage.Container):
			addOnce(&u.Problems, fmt.Sprintf("It uses %s, which does not plan.", owner.Name))
		default:
			addOnce(&u.Problems, fmt.Sprintf("%s:%d: %s (%s).", d.Range.Filename, d.Range.Start.Line, d.Message, d.Code))
		}
	}
	if u.Status = Converted; len(u.Problems) > 0 {
		u.Status = NeedsWork
	}
}

// inherit takes in what holds up, and what is needed by, all that another uses.
func (u *unit) inherit(from *unit, seen map[*unit]bool) {
	for _, used := range from.uses {
		if seen[used] {
			continue
		}
		seen[used] = true
		addOnce(&u.UnsupportedStages, used.UnsupportedStages...)
		addOnce(&u.MissingJobs, used.MissingJobs...)
		addOnce(&u.Secrets, used.Secrets...)
		if used.Kind == datastage.Container {
			addOnce(&u.Findings, used.Findings...)
			addOnce(&u.Assumptions, used.Assumptions...)
		}
		u.inherit(used, seen)
	}
}
