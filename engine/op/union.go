package op

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Rename says that the column To has the values of From.
type Rename struct{ From, To vector.ID }

// Union hands on the rows of all its inputs. A column that an input does not supply is null.
type Union struct {
	Inputs [][]Rename
}

// Open implements flow.Operator.
func (u *Union) Open(*flow.Site) (flow.Instance, error) { return &union{Union: u}, nil }

type union struct {
	flow.State
	*Union
}

func (u *union) Consumer(lane *flow.Lane) flow.Consumer {
	return &uniter{Union: u.Union, lane: lane, out: lane.NewBatch(nil)}
}

type uniter struct {
	*Union
	lane  *flow.Lane
	out   *vector.Batch
	nulls [vector.Text + 1]vector.Vector // by class
}

func (u *uniter) Push(input int, b *vector.Batch) error {
	u.out.Rows = b.Rows
	columns := u.lane.Node.Outputs[0].Columns
	for _, c := range columns {
		u.out.Vectors[c.ID] = nil
	}
	for _, r := range u.Inputs[input] {
		u.out.Vectors[r.To] = b.Vectors[r.From]
	}
	for _, c := range columns {
		if class := vector.ClassOf(c.Type); u.out.Vectors[c.ID] == nil {
			nulls := &u.nulls[class]
			nulls.Class = class
			nulls.Fill(b.Rows, schema.Value{Null: true})
			u.out.Vectors[c.ID] = nulls
		}
	}
	return u.lane.Pass(0, u.out)
}
