package release

import (
	"context"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/remote"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/diff"
)

// pinsAt returns those that an environment had at a ref.
func pinsAt(ctx context.Context, dir, ref, environment string) (*Pins, error) {
	commit, err := remote.OpenCommit(ctx, dir, lang.Folder(dir), ref)
	if err != nil {
		return nil, err
	}
	defer commit.Close()
	return ReadPins(commit, environment)
}

// ChangedSince returns the jobs and sequences whose plans differ from those at a ref, in the order in which to run them.
func (d *Deployment) ChangedSince(ctx context.Context, ref string, options plan.Options) ([]*lang.Job, error) {
	before, _, err := d.LoadCommit(ctx, lang.Folder(options.Dir), ref)
	if err != nil {
		return nil, err
	}
	if d.Pins != nil {
		pins, err := pinsAt(ctx, options.Dir, ref, options.Environment.Name)
		if err != nil {
			return nil, err
		}
		was, err := Open(ctx, before, options.Dir, pins.Current)
		if err != nil {
			return nil, err
		}
		before = was.Module
	}
	return diff.ToRun(before, d.Module, options)
}

// ComparePins returns the promotions since a ref.
func ComparePins(ctx context.Context, working *lang.Module, dir, ref string) (changes []diff.Change, _ error) {
	for _, e := range working.Environments.All {
		if !e.PromotedFrom.Set {
			continue
		}
		before, err := pinsAt(ctx, dir, ref, e.Name)
		if err != nil {
			return nil, err
		}
		after, err := ReadPins(lang.Folder(dir), e.Name)
		if err != nil {
			return nil, err
		}
		note := func(verb string, pins, others []Pin) {
			for _, pin := range pins {
				if !slices.Contains(others, pin) {
					what := fmt.Sprintf("it %s the release %s of %s, from commit %.7s", verb, lang.ShortRelease(pin.Digest), pin.Name, pin.Commit)
					changes = append(changes, diff.Change{Class: diff.ChangesRows, Where: e.Name, What: what, At: e.Head})
				}
			}
		}
		note("drops", before.Current, after.Current)
		note("takes", after.Current, before.Current)
	}
	return changes, nil
}
