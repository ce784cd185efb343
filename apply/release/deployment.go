package release

import (
	"context"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/lang"
)

// Deployment is a project as one environment runs it: the releases' logic, with the working tree's environments and values.
type Deployment struct {
	*lang.Module
	Pins []Pin

	from map[string]Pin // by the address of a job or a sequence
}

// Open reads some releases from git, and checks each against its digest.
func Open(ctx context.Context, working *lang.Module, dir string, pins []Pin) (*Deployment, error) {
	versions, released := map[string]*lang.Module{}, make([][]*lang.Job, len(pins))
	for i, pin := range pins {
		if versions[pin.Commit] == nil {
			m, _, err := working.LoadCommit(ctx, lang.Folder(dir), pin.Commit)
			if versions[pin.Commit] = m; err != nil {
				return nil, fmt.Errorf("the release of %s: %w", pin.Name, err)
			}
		}
		if released[i] = unitsOf(pin.Name, versions[pin.Commit]); lang.Release(released[i]) != pin.Digest {
			return nil, fmt.Errorf("%s is pinned to the release %s, but at commit %.12s it is %s; promote it again", pin.Name, lang.ShortRelease(pin.Digest), pin.Commit, lang.ShortRelease(lang.Release(released[i])))
		}
	}
	return compose(working, pins, released), nil
}

func compose(working *lang.Module, pins []Pin, released [][]*lang.Job) *Deployment {
	d := &Deployment{Pins: pins, from: map[string]Pin{}}
	var running []*lang.Job
	for i, units := range slices.Backward(released) {
		for _, j := range units {
			if _, replaced := d.from[j.Address()]; !replaced {
				running, d.from[j.Address()] = append(running, j), pins[i]
			}
		}
	}
	d.Module = working.Running(running)
	return d
}

// inUse returns the pins that some job or sequence comes from.
func (d *Deployment) inUse() []Pin {
	used := map[Pin]bool{}
	for _, pin := range d.from {
		used[pin] = true
	}
	return slices.DeleteFunc(slices.Clone(d.Pins), func(pin Pin) bool {
		defer delete(used, pin)
		return !used[pin]
	})
}

// Of returns what an environment runs. One that is not promoted to runs the working tree, and has no pins.
func Of(ctx context.Context, working *lang.Module, dir string, e *lang.Environment) (*Deployment, error) {
	if !e.PromotedFrom.Set {
		return &Deployment{Module: working}, nil
	}
	pins, err := ReadPins(lang.Folder(dir), e.Name)
	if err != nil {
		return nil, err
	}
	return Open(ctx, working, dir, pins.Current)
}
