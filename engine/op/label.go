package op

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Mark is what a Label says of each row.
type Mark uint8

// The marks. All but the first three are partition numbers.
const (
	Position   Mark = iota // increases in the order that rows come
	RowInUnit              // from 0
	Place                  // a number that is spread evenly, and the same for equal keys
	Hash                   // by the keys' hash
	Modulus                // by the one key's remainder; a null goes to 0
	RoundRobin             // in turn
	Random                 // evenly, but in no pattern
	Same                   // the partition that the row is in
	Single                 // always 0
)

// Label adds a column that says where a row is, or which partition it goes to.
// A Sort on that column then moves the rows.
type Label struct {
	Mark   Mark
	Keys   []vector.ID
	Column vector.ID
}

// rowBits leaves room for a unit's rows below its serial number.
const rowBits = 35

// Open implements flow.Operator.
func (l *Label) Open(*flow.Site) (flow.Instance, error) { return &label{Label: l}, nil }

type label struct {
	flow.State
	*Label
}

func (l *label) Consumer(lane *flow.Lane) flow.Consumer {
	return &labeller{Label: l.Label, lane: lane, hasher: keys.Hasher{Constant: lane.ConstantHash}}
}

type labeller struct {
	*Label
	lane   *flow.Lane
	hasher keys.Hasher
	keys   []*vector.Vector
	out    vector.Vector
	rows   int64 // so far in the unit
}

func (l *labeller) EndUnit() error {
	l.rows = 0
	return nil
}

func (l *labeller) Push(_ int, b *vector.Batch) error {
	l.out.Reset(b.Rows)
	l.keys = b.Gather(l.keys, l.Keys)
	out, unit, partitions := l.out.Words, l.lane.Unit(), int64(l.lane.Partitions)
	position := int64(unit.Serial)<<rowBits + l.rows
	switch l.Mark {
	case Position:
		count(out, position)
	case RowInUnit:
		count(out, l.rows)
	case Place:
		for i, hash := range l.hasher.Hash(l.keys, b.Rows) {
			out[i] = keys.Place(hash)
		}
	case Hash:
		for i, hash := range l.hasher.Hash(l.keys, b.Rows) {
			out[i] = int64(keys.Bucket(hash, int(partitions)))
		}
	case Modulus:
		for i := range out {
			_, rem := l.keys[0].Peek(i).Int.QuoRem(schema.Int128From(partitions))
			out[i] = (rem.Int64() + partitions) % partitions
		}
	case RoundRobin:
		for i := range out {
			out[i] = (int64(unit.Index+i) + l.rows) % partitions
		}
	case Random:
		for i := range out {
			out[i] = int64(keys.Bucket(keys.Mix(uint64(position)+uint64(i)), int(partitions)))
		}
	case Same:
		l.out.Fill(b.Rows, schema.IntValue(int64(unit.Partition)))
	case Single:
		clear(out)
	}
	l.rows += int64(b.Rows)
	b.Vectors[l.Column] = &l.out
	return l.lane.Pass(0, b)
}

func count(words []int64, first int64) {
	for i := range words {
		words[i] = first + int64(i)
	}
}
