package op

import (
	"errors"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
)

// Expect hands rows on, and fails the run at the first for which a bool column is not true.
type Expect struct {
	Condition vector.ID
	Message   []Phrase
	Origin    vector.ID // the column, if any, that says where a row was read
}

// Phrase is part of a message: some text, then the row's value of a column, unless its ID is 0.
type Phrase struct {
	Text   string
	Column vector.Column
}

// Open implements flow.Operator.
func (e *Expect) Open(*flow.Site) (flow.Instance, error) { return &expectation{Expect: e}, nil }

type expectation struct {
	flow.State
	*Expect
}

func (e *expectation) Consumer(lane *flow.Lane) flow.Consumer {
	return &expecter{Expect: e.Expect, lane: lane}
}

type expecter struct {
	*Expect
	lane  *flow.Lane
	truth []int64
}

func (e *expecter) Push(_ int, b *vector.Batch) error {
	e.truth = expr.Truth(e.truth, b.Vectors[e.Condition])
	if row := slices.Index(e.truth, 0); row >= 0 {
		return e.failure(b, row)
	}
	return e.lane.Pass(0, b)
}

func (e *expecter) failure(b *vector.Batch, row int) error {
	var message []byte
	if file, line := e.lane.LocateRow(b.Vectors[e.Origin], row); file != "" {
		message = fmt.Appendf(message, "%s line %d: ", file, line)
	}
	for _, p := range e.Message {
		if message = append(message, p.Text...); p.Column.ID != 0 {
			message = text.AppendValue(message, p.Column.Type, b.Vectors[p.Column.ID].Peek(row))
		}
	}
	return errors.New(string(message))
}
