package tabular

import (
	"fmt"
	"io"

	"golang.org/x/text/transform"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
)

// Encoder makes one worker's records.
type Encoder interface {
	// Prepare takes a batch. It returns the most bytes that its records can come to, and how many it holds meanwhile.
	Prepare(b *vector.Batch) (size, held int, err error)
	// Append appends those records.
	Append(dst []byte) []byte
}

// Writer writes its input's records, in the order of their units, to the node's output. What stands above them is a Frame's business.
type Writer struct {
	Packing    // settled by For. Records that are not text leave the encoding as it is.
	NewEncoder func(*flow.Lane) Encoder
	Trailer    func(rows int64) ([]byte, error) // optional
	Regroup    func(io.Writer) io.WriteCloser   // optional: it is given whole records, in the file's order
}

// Writing is an operator whose work is a Writer's.
type Writing interface{ Writer() *Writer }

// Writer implements Writing.
func (w *Writer) Writer() *Writer { return w }

// WriteTrailer ends a file whose records were written by writers that had none.
func (w *Writer) WriteTrailer(out io.Writer, rows int64) error {
	if w.Trailer == nil {
		return nil
	}
	trailer, err := w.Trailer(rows)
	if err != nil || len(trailer) == 0 {
		return err
	}
	return (&Frame{Packing: w.Packing}).write(out, string(trailer))
}

// Open implements flow.Operator.
func (w *Writer) Open(site *flow.Site) (flow.Instance, error) {
	o := &writing{Writer: w, site: site, out: site.Outputs[site.Node]}
	gauge := memory.Gauge{Account: site.Memory}
	if w.IsCompressed() {
		o.compressor = &compressor{out: o.out, compression: w.Compression, parallel: site.Workers}
		if err := gauge.Set(o.compressor.size()); err != nil {
			return nil, err
		}
		o.out = o.compressor
	}
	if w.Regroup != nil {
		o.regrouped = w.Regroup(o.out)
		o.out = o.regrouped
	}
	o.ordered = flow.NewOrderedWriter(o.out, site)
	return o, nil
}

type writing struct {
	flow.State
	*Writer
	site       *flow.Site
	out        io.Writer
	compressor *compressor
	regrouped  io.WriteCloser
	ordered    *flow.OrderedWriter
}

func (w *writing) Finish() error {
	if w.site.Tally.Written = w.ordered.Rows(); w.Trailer != nil {
		trailer, err := w.Trailer(w.ordered.Rows())
		if err == nil {
			trailer, err = w.encode(trailer)
		}
		if err == nil && len(trailer) > 0 {
			_, err = w.out.Write(trailer)
		}
		if err != nil {
			return err
		}
	}
	if w.regrouped != nil {
		if err := w.regrouped.Close(); err != nil {
			return err
		}
	}
	if w.compressor == nil {
		return nil
	}
	return w.compressor.flush()
}

func (p Packing) encode(plain []byte) ([]byte, error) {
	encoded, _, err := transform.Bytes(p.Encoding.NewEncoder(), plain)
	return encoded, p.lacks(err)
}

func (p Packing) lacks(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the text has a character that %s lacks", p.Encoding)
}

func (w *writing) Consumer(lane *flow.Lane) flow.Consumer {
	return &pieceWriter{writing: w, lane: lane, gauge: lane.NewGauge(), records: w.NewEncoder(lane), characters: w.Encoding.NewEncoder()}
}

// maxPieceBytes is how much of a unit a worker keeps before it waits its turn to write.
const maxPieceBytes = 16 << 20

type pieceWriter struct {
	*writing
	lane       *flow.Lane
	gauge      memory.Gauge
	records    Encoder
	characters transform.Transformer
	plain      []byte // a batch's records, where they are to be encoded
	piece      flow.Piece
}

func (p *pieceWriter) Push(_ int, b *vector.Batch) error {
	size, held, err := p.records.Prepare(b)
	if err != nil {
		return err
	}
	at := len(p.piece.Bytes)
	if err := p.gauge.Set(held + cap(p.plain) + max(at+size, cap(p.piece.Bytes))); err != nil {
		return err
	}
	if p.piece.Rows += b.Rows; p.Encoding.IsUTF8() {
		p.piece.Bytes = p.records.Append(p.piece.Bytes)
	} else {
		p.plain = p.records.Append(p.plain[:0])
		if p.piece.Bytes, _, err = transform.Append(p.characters, p.piece.Bytes, p.plain); err != nil {
			return p.lacks(err)
		}
	}
	if at+size < min(maxPieceBytes, p.lane.Share()) {
		return nil
	}
	return p.put(false)
}

func (p *pieceWriter) put(last bool) error {
	buffer, err := p.ordered.Put(p.lane, p.piece, last)
	p.piece = flow.Piece{Bytes: buffer}
	return err
}

func (p *pieceWriter) EndUnit() error { return p.put(true) }
