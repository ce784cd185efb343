package crash

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/partita-etl/partita/apply/durable"
)

// fault is what happens at one action.
type fault string

const (
	fails      fault = "fails"
	losesReply fault = "takes effect, but reports a failure"
	kill       fault = "is where the process dies"
	powerCut   fault = "is where the power fails"
	patchyCut  fault = "is where the power fails, and every other unsynced change has reached the disk"
)

var errInjected = errors.New("injected fault")

// disk stands between a run and the real files. It knows what has not been synced, and can take that back.
type disk struct {
	stash string       // for files that may have to come back
	skips durable.Kind // that it only pretends to do

	mu      sync.Mutex
	fault   fault
	at      int // the number of the action that has it
	actions []durable.Action
	dead    bool
	dirty   map[string]bool // files with unsynced bytes
	changes []change        // to folders, since each was last synced
	stashed int
}

type change struct {
	folder string
	undo   func()
}

// arm starts a run, whose action of a number has a fault. With 0, none has.
func (d *disk) arm(f fault, at int) { d.fault, d.at, d.actions, d.dead = f, at, nil, false }

// struck reports whether the run reached its fault.
func (d *disk) struck() bool { return d.at > 0 && len(d.actions) >= d.at }

// watch is a durable.Watcher. A dead process can do nothing more, not even clear up.
func (d *disk) watch(a durable.Action, do func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.dead {
		return errInjected
	}
	d.actions = append(d.actions, a)
	strikes := len(d.actions) == d.at
	if strikes && d.fault != losesReply {
		d.dead = d.fault != fails
		return errInjected
	} else if a.Kind == d.skips {
		return nil
	}
	if err := d.apply(a, do); err != nil || !strikes {
		return err
	}
	return errInjected
}

func (d *disk) apply(a durable.Action, do func() error) error {
	var restore func()
	switch a.Kind {
	case durable.Rename:
		restore = d.keep(a.To)
	case durable.Remove:
		restore = d.keep(a.Path)
	case durable.Deliver: // it may keep a bookmark, and nothing else goes on meanwhile
		d.mu.Unlock()
		defer d.mu.Lock()
	}
	if err := do(); err != nil {
		return err
	}
	changed := func(undo func()) { d.changes = append(d.changes, change{filepath.Dir(a.Path), undo}) }
	switch a.Kind {
	case durable.MakeFolder, durable.Create:
		changed(func() { _ = os.RemoveAll(a.Path) })
	case durable.Write:
		d.dirty[a.Path] = true
	case durable.Sync:
		delete(d.dirty, a.Path)
	case durable.Remove:
		changed(restore)
	case durable.Rename:
		d.dirty[a.To] = d.dirty[a.Path]
		changed(func() {
			_ = os.Rename(a.To, a.Path)
			restore()
		})
	case durable.SyncFolder:
		d.changes = slices.DeleteFunc(d.changes, func(c change) bool { return c.folder == a.Path })
	}
	return nil
}

// keep returns what puts a file back, if there is one.
func (d *disk) keep(path string) func() {
	d.stashed++
	kept := filepath.Join(d.stash, fmt.Sprint(d.stashed))
	_ = os.Link(path, kept)
	return func() { _ = os.Rename(kept, path) }
}

// losePower takes back what was not synced. A killed process's writes are still only in memory, so they go too.
func (d *disk) losePower(patchy bool) {
	for path, dirty := range d.dirty {
		if dirty {
			_ = os.Truncate(path, 0)
		}
	}
	for i, c := range slices.Backward(d.changes) {
		if !patchy || i%2 == 0 {
			c.undo()
		}
	}
	d.dirty, d.changes = map[string]bool{}, nil
}
