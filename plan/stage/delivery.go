package stage

import (
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/kafka"
	"github.com/partita-etl/partita/engine/queue"
	"github.com/partita-etl/partita/engine/rest"
	"github.com/partita-etl/partita/plan/command"
)

// Deliver is the mode of a target whose file is a spool, which the commit gives to another system.
const Deliver = "deliver"

// Delivery is what apply and the score need of such a target.
type Delivery struct {
	To      Recipient
	Promise Promise

	Act       string // a noun for what does the giving, as in "the program of target.sent"
	Failure   string // a sentence on what stands if that fails, where it is the job's first
	Guarantee string // a sentence on what a kill can do to it
}

// Promise is what a target guarantees, however a run is cut short and applied again.
type Promise uint8

// The promises, from the weakest.
const (
	AtLeastOnce     Promise = iota // a row may come twice
	IdempotentByKey                // a row may come twice, with a key by which the system takes it once
	Idempotent                     // all the rows may come twice, in the place of the first ones
	Atomic                         // all the rows come once, or none
)

func (p Promise) String() string {
	return [...]string{"at least once", "idempotent by key", "idempotent", "atomic"}[p]
}

// Promise returns a target's.
func (s *Stage) Promise() Promise {
	if s.Delivery != nil {
		return s.Delivery.Promise
	}
	return Atomic
}

// Recipient has one of its fields set. It is kept beside the rows as JSON, so it names its secrets and holds none.
type Recipient struct {
	Program *command.Call      `json:"program,omitempty"`
	Service *rest.Destination  `json:"service,omitempty"`
	Kafka   *kafka.Destination `json:"kafka,omitempty"`
	Queue   *queue.Destination `json:"queue,omitempty"`
	Table   *database.Endpoint `json:"table,omitempty"`
}

// deliver makes a target's File the spool of a delivery to a place.
func (s *Stage) deliver(place string, d *Delivery) {
	s.Delivery, s.File.Path.Value, s.File.Mode = d, place, Deliver
}
