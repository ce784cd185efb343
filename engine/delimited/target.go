package delimited

import (
	"bytes"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
)

// Target writes its input's records, in the order of their units, to the node's output.
type Target struct {
	Fields    []tabular.Field
	Delimiter byte
}

// HeaderLine returns the line that names the fields.
func (t *Target) HeaderLine() []byte {
	var line []byte
	for _, f := range t.Fields {
		if heading := []byte(f.Heading()); needsQuotes(heading, t.Delimiter) {
			line = appendQuoted(line, heading)
		} else {
			line = append(line, heading...)
		}
		line = append(line, t.Delimiter)
	}
	line[len(line)-1] = '\n'
	return line
}

// needsQuotes is true of the empty string too, which a null would otherwise look like.
func needsQuotes(value []byte, delimiter byte) bool {
	return len(value) == 0 || slices.ContainsFunc(value, func(c byte) bool { return c == delimiter || c == quote || c == '\n' || c == '\r' })
}

func appendQuoted(dst, value []byte) []byte {
	dst = append(dst, quote)
	for i := bytes.IndexByte(value, quote); i >= 0; i = bytes.IndexByte(value, quote) {
		dst, value = append(append(dst, value[:i+1]...), quote), value[i+1:]
	}
	return append(append(dst, value...), quote)
}

// Open implements flow.Operator.
func (t *Target) Open(site *flow.Site) (flow.Instance, error) {
	return &writing{Target: t, site: site, out: flow.NewOrderedWriter(site.Outputs[site.Node], site)}, nil
}

type writing struct {
	flow.State
	*Target
	site *flow.Site
	out  *flow.OrderedWriter
}

func (w *writing) Finish() error {
	w.site.Tally.Written = w.out.Rows()
	return nil
}

func (w *writing) Consumer(lane *flow.Lane) flow.Consumer {
	e := &encoder{writing: w, lane: lane, gauge: lane.NewGauge(), texts: make([]vector.Vector, len(w.Fields)), joiner: Joiner{Delimiter: w.Delimiter}}
	for i, f := range w.Fields {
		e.texts[i].Class = vector.Text
		e.formatters = append(e.formatters, text.Formatter{Type: f.Type, Format: f.Format})
	}
	return e
}

// maxPieceBytes is how much of a unit a worker keeps before it waits its turn to write.
const maxPieceBytes = 16 << 20

type encoder struct {
	*writing
	lane       *flow.Lane
	gauge      memory.Gauge
	formatters []text.Formatter
	texts      []vector.Vector
	joiner     Joiner
	piece      flow.Piece
}

func (e *encoder) Push(_ int, b *vector.Batch) error {
	size, held := 0, 0
	for i, f := range e.Fields {
		v := &e.texts[i]
		e.formatters[i].Text(v, b.Vectors[f.ID])
		size += e.joiner.Add(v, e.mayNeedQuotes(f))
		held += v.Size()
	}
	at := len(e.piece.Bytes)
	if err := e.gauge.Set(held + max(at+size, cap(e.piece.Bytes))); err != nil {
		return err
	}
	e.piece = flow.Piece{Bytes: e.joiner.Append(e.piece.Bytes), Rows: e.piece.Rows + b.Rows}
	if at+size < min(maxPieceBytes, e.lane.Share()) {
		return nil
	}
	return e.put(false)
}

func (e *encoder) mayNeedQuotes(f tabular.Field) bool {
	return vector.ClassOf(f.Type) == vector.Text || f.Format != nil || !strings.Contains(usualDelimiters, string(e.Delimiter))
}

func (e *encoder) put(last bool) error {
	buffer, err := e.out.Put(e.lane, e.piece, last)
	e.piece = flow.Piece{Bytes: buffer}
	return err
}

func (e *encoder) EndUnit() error { return e.put(true) }
