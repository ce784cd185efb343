package cobol

import (
	"encoding/binary"
	"io"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
)

// MaxBlockSize is that of the largest block whose prefix is not extended.
const MaxBlockSize = 32760

// Writer returns what writes the records that an export has made.
func (e *Export) Writer(packing tabular.Packing) *tabular.Writer {
	w := &tabular.Writer{Packing: packing, NewEncoder: func(*flow.Lane) tabular.Encoder { return &joiner{column: e.Column} }}
	if e.Records == Blocked {
		w.Regroup = func(out io.Writer) io.WriteCloser {
			return &blocker{out: out, size: e.BlockSize, splitter: splitter{Framing: &Framing{Records: RDW, Prefix: e.Prefix, Exclusive: e.Exclusive}}, block: make([]byte, blockPrefixBytes, e.BlockSize)}
		}
	}
	return w
}

type joiner struct {
	column  vector.ID
	records *vector.Vector
}

func (j *joiner) Prepare(b *vector.Batch) (size, held int, _ error) {
	j.records = b.Vectors[j.column]
	return j.records.TextBytes(), 0, nil
}

func (j *joiner) Append(dst []byte) []byte {
	for row := range j.records.Len() {
		dst = append(dst, j.records.Text(row)...)
	}
	return dst
}

// blocker fills each block with as many records as fit. It sees them in the file's order, so the blocks are the same at any partition count.
type blocker struct {
	out      io.Writer
	size     int
	splitter splitter
	block    []byte
}

// Write takes whole records.
func (b *blocker) Write(records []byte) (int, error) {
	b.splitter.split(records, true)
	for _, f := range b.splitter.frames {
		if len(b.block)+int(f.end-f.lead) > b.size {
			if err := b.Close(); err != nil {
				return 0, err
			}
		}
		b.block = append(b.block, records[f.lead:f.end]...)
	}
	return len(records), nil
}

// Close writes the block that has been started.
func (b *blocker) Close() error {
	if len(b.block) == blockPrefixBytes {
		return nil
	}
	binary.BigEndian.PutUint16(b.block, uint16(len(b.block)))
	_, err := b.out.Write(b.block)
	b.block = b.block[:blockPrefixBytes]
	return err
}
