package ledger

import (
	"slices"

	"github.com/partita-etl/partita/engine/delivery"
	"github.com/partita-etl/partita/engine/kafka"
	"github.com/partita-etl/partita/engine/queue"
)

// Consumed is what a source has taken from a broker. Until that has been acknowledged, one of its last fields is set.
type Consumed struct {
	Source   string         `json:"source"`
	Place    string         `json:"place"`
	Offsets  *kafka.Offsets `json:"offsets,omitempty"`
	Messages *queue.Taken   `json:"messages,omitempty"`
}

// Owed returns what is yet to be acknowledged, or nil.
func (c *Consumed) Owed() delivery.Debt {
	switch {
	case c.Offsets != nil:
		return c.Offsets
	case c.Messages != nil:
		return c.Messages
	}
	return nil
}

// Moves reports whether the commit advances the stored keys of a name, or consumes from a place of that name.
func (i *Intent) Moves(name string) bool {
	return i.Keys[name] != "" || slices.ContainsFunc(i.Consumed, func(c *Consumed) bool { return c.Place == name })
}
