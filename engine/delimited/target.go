package delimited

import (
	"bytes"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
)

// Target writes its input's records, in the order of their units, to the node's output.
type Target struct {
	Fields    []tabular.Field
	Delimiter byte
	Packing   tabular.Packing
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
	return (&tabular.Writer{Packing: t.Packing, NewEncoder: t.NewEncoder}).Open(site)
}

// NewEncoder returns what makes one worker's records.
func (t *Target) NewEncoder(*flow.Lane) tabular.Encoder {
	e := &encoder{Target: t, texts: make([]vector.Vector, len(t.Fields)), Joiner: Joiner{Delimiter: t.Delimiter}}
	for i, f := range t.Fields {
		e.texts[i].Class = vector.Text
		e.formatters = append(e.formatters, text.Formatter{Type: f.Type, Format: f.Format})
	}
	return e
}

type encoder struct {
	*Target
	Joiner
	formatters []text.Formatter
	texts      []vector.Vector
}

func (e *encoder) Prepare(b *vector.Batch) (size, held int, _ error) {
	for i, f := range e.Fields {
		v := &e.texts[i]
		e.formatters[i].Text(v, b.Vectors[f.ID])
		size += e.Add(v, e.mayNeedQuotes(f))
		held += v.Size()
	}
	return size, held, nil
}

func (e *encoder) mayNeedQuotes(f tabular.Field) bool {
	return vector.ClassOf(f.Type) == vector.Text || f.Format != nil || !strings.Contains(usualDelimiters, string(e.Target.Delimiter))
}
