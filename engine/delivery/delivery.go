// Package delivery is what the commit hands to a system that shares no transaction with it: rows to take, or word that its messages are consumed.
package delivery

import (
	"context"
	"errors"
	"os"

	"github.com/partita-etl/partita/engine/secret"
)

// Try is one try at giving a target's rows to their recipient. After a kill or a failure, the next apply makes another.
type Try struct {
	ID    string   // the same for every try, and for no other delivery
	Rows  *os.File // all that the target's operator wrote, from its start
	Vault *secret.Vault
	Log   func(text string)

	// Bookmark is the last that any try has kept. The recipient may have taken more than it says.
	Bookmark string
	// Keep records a bookmark in the ledger. From then on the job can only be finished.
	Keep func(bookmark string) error
}

type withdrawn struct{ error }

func (w withdrawn) Unwrap() error { return w.error }

// Withdrawn marks a failure after which the job may be run anew, since the recipient has taken nothing.
// Any other failure leaves the commit unfinished, and the same rows are tried again under the same ID.
func Withdrawn(err error) error {
	if err == nil {
		return nil
	}
	return withdrawn{err}
}

// IsWithdrawn reports whether an error has that mark.
func IsWithdrawn(err error) bool {
	_, marked := errors.AsType[withdrawn](err)
	return marked
}

// Debt is some messages that a job has consumed. The ledger keeps it as JSON from before the job is decided.
type Debt interface {
	// Acknowledge tells their broker so. After a kill or a failure, the next apply calls it again.
	Acknowledge(context.Context, *Acknowledging) error
}

// Acknowledging is one try at that.
type Acknowledging struct {
	Vault *secret.Vault
	Log   func(text string)
	// Keep records the debt in the ledger, as it now stands.
	Keep func() error
}
