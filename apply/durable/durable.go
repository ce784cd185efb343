// Package durable names the actions on which a commit's safety rests, so that a test can fail or lose each in turn.
package durable

// Kind is a kind of action.
type Kind string

// The kinds. A Record and a Commit each happen whole and for good, or not at all. A Deliver, of rows or of an acknowledgement, may have Records inside it.
const (
	MakeFolder Kind = "make folder"
	Create     Kind = "create"
	Write      Kind = "write"
	Sync       Kind = "sync"
	SyncFolder Kind = "sync folder"
	Rename     Kind = "rename"
	Remove     Kind = "remove"
	Record     Kind = "record" // in the ledger
	Commit     Kind = "commit" // of a database
	Deliver    Kind = "deliver"
)

// Action is one action, on a file or on whatever Path names.
type Action struct {
	Kind     Kind
	Path, To string
}

// Watcher is called in an action's place, and calls do to make it happen. A nil one just does it.
type Watcher func(a Action, do func() error) error

// Do does an action.
func (w Watcher) Do(a Action, do func() error) error {
	if w == nil {
		return do()
	}
	return w(a, do)
}
