package flow

import (
	"github.com/partita-etl/partita/engine/vector"
)

// Operator says what a node does. It does not change while running.
type Operator interface {
	// Open returns the node's state for one run: a Receiver, a Producer or both, and optionally a Finisher or a Closer.
	Open(*Site) (Instance, error)
}

// Instance is an operator's state, shared by the workers.
type Instance interface{ instance() }

// State is embedded by every Instance.
type State struct{}

func (State) instance() {}

// Receiver is an instance with inputs.
type Receiver interface {
	// Consumer returns one worker's private state. It is never called by two goroutines at once.
	Consumer(*Lane) Consumer
}

// Consumer takes one worker's batches, none of them empty.
type Consumer interface {
	Push(input int, b *vector.Batch) error
}

// UnitEnder is a Consumer that acts at the end of each unit, even an empty one.
type UnitEnder interface {
	EndUnit() error
}

// UnitFollower is a UnitEnder with slow work that can wait until the unit has ended everywhere, so that it holds up no later unit.
type UnitFollower interface {
	AfterUnit() error
}

// Finisher is an instance that acts once all of its input has come.
type Finisher interface {
	Finish() error
}

// Producer is the instance at the root of a phase.
type Producer interface {
	// Produce is called by each worker. It takes units in increasing order and runs each with Lane.RunUnit.
	Produce(*Lane) error
}

// Deferrer is an instance that streams, unless a table that it uses has spilled. Then its consumers
// keep a phase's rows, and the phase's units are run again from there, so that nothing downstream can tell.
type Deferrer interface {
	// Rounds returns how often the units must be run again; 0 if it streams. Only the last round emits.
	Rounds() int
	// BeginRound is called before each, counting from 0.
	BeginRound(round int) error
	// Replay takes up the rows that it kept of the lane's unit.
	Replay(*Lane) error
	// EndRounds is called after the last.
	EndRounds() error
}

// Gatherer is an instance that streams, yet gathers rows within a unit, and so needs a share of the working space.
type Gatherer interface {
	Gathers()
}

// Closer is an instance that acts once nothing needs it, even after a failure.
type Closer interface {
	Close()
}
