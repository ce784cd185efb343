package physical

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/plan/link"
)

// sequence is how the order of a link's rows, which settles ties, relates to the order in which they come.
type sequence uint8

const (
	asTheyCome sequence = iota
	byRank              // an exchange has mixed them; rank gives the order
	repeatable          // there is no order, but they come the same way in every run
	unordered
)

// Stream is rows on a port, and how they really flow.
type Stream struct {
	port   *flow.Port
	feeds  []*phase  // that push its rows, in order
	origin vector.ID // the column that says where a row was read, if any

	sequence sequence
	rank     []keys.Order
	sorted   []keys.Order // within each unit; across them too if they come in order
	sort     *op.Ordering // that cut the units, if it may still be told to keep groups whole

	exchanged link.Partitioning // set if each unit is one partition of it
	partition vector.ID         // the column with each row's partition at the latest exchange, if any
	limit     int               // on the partitions of that exchange
}

// Port returns where the rows flow.
func (s Stream) Port() *flow.Port { return s.port }

// HasWhole reports whether an exchange has put rows that are equal in some columns in one unit.
func (s Stream) HasWhole(columns link.Columns) bool { return s.exchanged.Gathers(columns) }

// recut returns the stream once its rows are in other units.
func (s Stream) recut() Stream {
	s.sort, s.exchanged = nil, link.Partitioning{}
	return s
}

// Shuffled returns the stream once its rows have no defined order.
func (s Stream) Shuffled() Stream {
	if s.sequence == asTheyCome {
		s.sequence = repeatable
	} else if s.sequence != repeatable {
		s.sequence = unordered
	}
	s.rank, s.sorted, s.sort = nil, nil, nil
	return s
}

// Repeats reports whether the rows come the same way in every run.
func (s Stream) Repeats() bool { return s.sequence == asTheyCome || s.sequence == repeatable }

// AsTheyCome returns the stream with the order in which its rows come as their own, which is how a file gets them.
func (s Stream) AsTheyCome() Stream {
	s.sequence, s.rank = asTheyCome, nil
	return s
}
