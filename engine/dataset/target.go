package dataset

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/engine/arrow"
	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Target makes a stripe of each batch. The node's output is a Writer.
type Target struct {
	*Layout
	Written []tabular.Field // one for each column
	Single  bool            // all rows are in one partition
}

// Open implements flow.Operator.
func (t *Target) Open(site *flow.Site) (flow.Instance, error) {
	return (&tabular.Writer{NewEncoder: t.newStriper}).Open(site)
}

func textTarget(fields []tabular.Field) *delimited.Target {
	return &delimited.Target{Fields: fields, Syntax: delimited.CSV}
}

func (t *Target) newStriper(lane *flow.Lane) tabular.Encoder {
	s := &striper{Target: t, lane: lane, rows: lane.NewBatch(nil), escaped: make([]vector.Vector, len(t.Written))}
	if t.Kind == Files {
		s.lines = textTarget(t.Written).NewEncoder(lane)
	} else {
		s.batches = arrow.NewEncoder(t.Fields())
	}
	return s
}

// striper puts each stripe after its entry in the list.
type striper struct {
	*Target
	lane    *flow.Lane
	lines   tabular.Encoder
	batches *arrow.Encoder

	rows    *vector.Batch
	columns []*vector.Vector
	escaped []vector.Vector
	value   []byte
}

var errHugeBatch = errors.New("a batch of its rows is over 2 GiB, the limit; select fewer or shorter columns")

func (s *striper) Prepare(b *vector.Batch) (size, held int, err error) {
	s.rows.Rows, s.columns = b.Rows, s.columns[:0]
	for i, f := range s.Written {
		v := b.Vectors[f.ID]
		if !f.Type.Nullable && slices.Contains(v.Nulls, true) { // no part could show it
			return 0, 0, fmt.Errorf("%w: the required column %s has a null", flow.ErrBug, f.Name)
		} else if f.Type.Required() == schema.Of(schema.String) {
			v = s.readable(v, &s.escaped[i])
		}
		if size += 17*b.Rows + 256; v.Class == vector.Text {
			size += v.TextBytes()
		}
		s.rows.Vectors[f.ID], s.columns = v, append(s.columns, v)
	}
	if s.lines != nil {
		size, held, err = s.lines.Prepare(s.rows)
	} else {
		held = max(size, s.batches.Size())
	}
	if size > maxStripeBytes {
		return 0, 0, errHugeBatch
	}
	return size, held, err
}

// readable returns strings as UTF-8, which a reject's record may not be.
func (s *striper) readable(v, escaped *vector.Vector) *vector.Vector {
	data := vector.BytesOf(v.Data)
	if !slices.ContainsFunc(v.Spans(), func(span vector.Span) bool { return !text.IsASCII(data.Slice(span)) }) {
		return v
	}
	escaped.Class = vector.Text
	escaped.Reset(v.Len())
	escaped.AddNulls(v)
	for row := range v.Len() {
		s.value = text.AppendReadable(s.value[:0], v.Text(row))
		escaped.SetText(row, s.value)
	}
	return escaped
}

func (s *striper) Append(dst []byte) []byte {
	var head int
	entry, start := len(dst), len(dst)+stripeBytes
	if dst = vector.Extend(dst, stripeBytes); s.lines != nil {
		dst = s.lines.Append(dst)
		head = len(dst) - start
	} else {
		dst, head = s.batches.Append(dst, s.columns)
	}
	made := stripe{Rows: int64(s.rows.Rows), Head: int64(head), Body: int64(len(dst) - start - head), Checksum: xxh3.Hash(dst[start : start+head])}
	if !s.Single {
		made.Part = int64(s.lane.Unit().Partition % s.lane.Partitions)
	}
	copy(dst[entry:], made.bytes())
	return dst
}
