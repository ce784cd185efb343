// Package deliver does what no transaction can hold: commands, mail and requests.
// Each carries its delivery's id, by which a receiver can tell a repeat from something new.
package deliver

import (
	"sync"

	"github.com/partita-etl/partita/engine/rest"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/sequence"
)

// Courier makes one run's deliveries. It is safe for concurrent use, and must be closed.
type Courier struct {
	Vault *secret.Vault // its root is the project's
	Run   int64

	mu      sync.Mutex
	guard   *warden // made for the first command
	clients rest.Clients
}

// Parcel is one delivery.
type Parcel struct {
	ID   string
	Path sequence.Path
	Log  func(text string)
}

// MaxOutput is the most that a step's output can be.
const MaxOutput = 1 << 20

// Close ends whatever the run's commands have left running.
func (c *Courier) Close() {
	if c.clients.Close(); c.guard != nil {
		c.guard.close()
	}
}

func (c *Courier) warden() (_ *warden, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.guard == nil {
		c.guard, err = newWarden()
	}
	return c.guard, err
}

// fill returns a template's text. escape is given what has been made so far, and a value that is to follow it.
func (c *Courier) fill(t lang.Template, escape func(before, value string) string) (text string, _ error) {
	for _, part := range t.Parts {
		value := part.Value
		if part.Secret {
			var err error
			if value, err = c.Vault.Read(secret.Ref(value)); err != nil {
				return "", err
			}
		}
		if !part.Literal && escape != nil {
			if value = escape(text, value); part.Secret {
				c.Vault.Hide(value)
			}
		}
		text += value
	}
	return text, nil
}
