package stage

import "github.com/partita-etl/partita/plan/command"

// Deliver is the mode of a target whose file is a spool, which the commit gives to another system.
const Deliver = "deliver"

// Delivery is what apply and the score need of such a target.
type Delivery struct {
	To Recipient

	Act       string // a noun for what does the giving, as in "the program of target.sent"
	Failure   string // a sentence on what stands if that fails, where it is the job's first
	Guarantee string // a sentence on what a kill can do to it
}

// Recipient has one of its fields set. It is kept beside the rows as JSON, so it names its secrets and holds none.
type Recipient struct {
	Program *command.Call `json:"program,omitempty"`
}

// deliver makes a target's File the spool of a delivery to a place.
func (s *Stage) deliver(place string, d *Delivery) {
	s.Delivery, s.File.Path.Value, s.File.Mode = d, place, Deliver
}
