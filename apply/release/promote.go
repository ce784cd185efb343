package release

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/diff"
	"github.com/partita-etl/partita/plan/sequence"
)

// Promotion is a change of an environment's pins, which has passed its gate.
type Promotion struct {
	Environment string `json:"environment"`
	File        string `json:"file"`
	Releases    []Pin  `json:"releases"`
	Changed     bool   `json:"changed"`
	Written     bool   `json:"written"`

	Diff    *diff.Diff        `json:"-"` // against what it runs now
	Sources map[string][]byte `json:"-"`
	pins    *Pins
}

// Promote works out the pins that give options.Environment what the one before it runs: some jobs and sequences or, with no names, all.
func Promote(ctx context.Context, working *lang.Module, options plan.Options, names []string) (*Promotion, error) {
	pins, err := ReadPins(lang.Folder(options.Dir), options.Environment.Name)
	if err != nil {
		return nil, err
	}
	earlier, _ := working.Environments.Find(options.Environment.PromotedFrom.Value)
	offered, err := committed(ctx, working, options.Dir, earlier)
	if err != nil {
		return nil, err
	}
	next, units := offered.Pins, offered.Runnables()
	if names != nil {
		next, units = slices.Clone(pins.Current), nil
	}
	for _, name := range names {
		var diags diag.List
		j := plan.FindJob(offered.Module, name, &diags)
		if j == nil {
			return nil, &apply.Refused{Diagnostics: diags}
		}
		// What a sequence runs may have had a release of its own since.
		for _, unit := range j.WithCalled() {
			if units = append(units, unit); unit != j && offered.from[unit.Address()] == offered.from[j.Address()] {
				continue
			}
			pin, err := pinAt(ctx, working, options.Dir, unit.Address(), offered.from[unit.Address()].Commit)
			if next = append(next, pin); err != nil {
				return nil, err
			}
		}
	}
	if !earlier.PromotedFrom.Set {
		if err := checkCommitted(working, units, names == nil); err != nil {
			return nil, err
		}
	}
	return move(ctx, working, options, pins, next)
}

// committed returns what an environment runs or, if that is the working tree, the last commit.
func committed(ctx context.Context, working *lang.Module, dir string, e *lang.Environment) (*Deployment, error) {
	if e.PromotedFrom.Set {
		d, err := Of(ctx, working, dir, e)
		if err == nil && len(d.Pins) == 0 {
			err = fmt.Errorf("nothing has been promoted to %s yet; run partita promote --from %s --to %[1]s", e.Name, e.PromotedFrom.Value)
		}
		return d, err
	}
	pin, err := pinAt(ctx, working, dir, Whole, "HEAD")
	if err != nil {
		return nil, err
	}
	return Open(ctx, working, dir, []Pin{pin})
}

func pinAt(ctx context.Context, working *lang.Module, dir, name, ref string) (Pin, error) {
	m, commit, err := working.LoadCommit(ctx, lang.Folder(dir), ref)
	if err != nil {
		return Pin{}, err
	} else if syntax := m.AllSyntax(); len(syntax) > 0 {
		return Pin{}, fmt.Errorf("%s has a syntax error, so a job may be missing from the release", syntax[0].Range.Filename)
	}
	return Pin{name, commit, lang.Release(unitsOf(name, m))}, nil
}

// checkCommitted makes sure that what is promoted is what its author sees.
func checkCommitted(working *lang.Module, units []*lang.Job, whole bool) error {
	const advice = "a release is taken from git, so commit it first"
	for _, j := range units {
		if own := working.Runnable(j.Address()); own == nil || own.Logic() != j.Logic() {
			return fmt.Errorf("%s is not as it is in the last commit; %s", j.Address(), advice)
		}
	}
	if whole && len(units) != len(working.Runnables()) {
		return errors.New("a job or a sequence is not in the last commit; " + advice)
	}
	return nil
}

// RollBack works out the pins that options.Environment had before its last promotion.
func RollBack(ctx context.Context, working *lang.Module, options plan.Options) (*Promotion, error) {
	pins, err := ReadPins(lang.Folder(options.Dir), options.Environment.Name)
	if err != nil {
		return nil, err
	} else if len(pins.Previous) == 0 {
		return nil, fmt.Errorf("%s has had no earlier release", options.Environment.Name)
	}
	return move(ctx, working, options, pins, pins.Previous)
}

// move checks that an environment can take some pins in place of its own.
func move(ctx context.Context, working *lang.Module, options plan.Options, pins *Pins, next []Pin) (*Promotion, error) {
	before, err := Open(ctx, working, options.Dir, pins.Current)
	if err != nil {
		return nil, err
	}
	after, err := Open(ctx, working, options.Dir, next)
	if err != nil {
		return nil, err
	}
	p := &Promotion{Environment: options.Environment.Name, File: File(options.Environment.Name), Releases: pins.Current, Sources: after.Sources}
	changed := slices.DeleteFunc(after.Runnables(), func(j *lang.Job) bool {
		was := before.Runnable(j.Address())
		return was != nil && was.Logic() == j.Logic()
	})
	if p.Changed = len(changed) > 0 || len(before.from) != len(after.from); p.Changed {
		p.Releases = after.inUse()
		p.pins = &Pins{pinsVersion, p.Releases, pins.Current}
	}
	diags, err := sequence.CheckAll(after.Module, options)
	if err != nil {
		return nil, err
	} else if diags.HasErrors() {
		return p, &apply.Refused{Diagnostics: diags}
	} else if err := Admit(ctx, working, options, changed); err != nil {
		return nil, err
	}
	p.Diff, _, err = diff.Compare(before.Module, after.Module, options, false)
	return p, err
}

// Write puts the pins in the project in dir, if they have changed.
func (p *Promotion) Write(dir string) error {
	if p.Written = p.Changed; !p.Changed {
		return nil
	}
	return p.pins.Write(dir, p.Environment)
}
