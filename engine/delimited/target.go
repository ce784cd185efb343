package delimited

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
)

// CSV is the syntax that is written unless another is stated.
var CSV = Syntax{Delimiter: ",", Ending: "\n"}

// Target writes its input's records, in the order of their units, to the node's output.
type Target struct {
	Fields   []tabular.Field
	Syntax   // with a delimiter and an ending
	QuoteAll bool
	Packing  tabular.Packing
	Trailer  tabular.Template
}

// HeaderLine returns the line that names the fields.
func (t *Target) HeaderLine() (line []byte, _ error) {
	p := newSpeller(t.Syntax)
	for _, f := range t.Fields {
		heading := []byte(f.Heading())
		if t.Unquoted && t.Escape == 0 && p.clashes(heading) {
			return nil, fmt.Errorf("the heading %q %w", heading, holdsMarks)
		}
		line = append(p.appendField(line, heading, "", t.QuoteAll), t.Delimiter...)
	}
	return t.endRecord(line), nil
}

// Open implements flow.Operator.
func (t *Target) Open(site *flow.Site) (flow.Instance, error) { return t.Writer().Open(site) }

// Writer implements tabular.Writing.
func (t *Target) Writer() *tabular.Writer {
	trailer := func(rows int64) ([]byte, error) { return t.Trailer.Filled(rows, t.Ending) }
	return &tabular.Writer{Packing: t.Packing, NewEncoder: t.NewEncoder, Trailer: trailer}
}

// joins reports whether a Joiner can write its records.
func (t *Target) joins() bool {
	return t.Syntax == Syntax{Delimiter: t.Delimiter[:1], Ending: "\n"} && !t.QuoteAll &&
		!slices.ContainsFunc(t.Fields, func(f tabular.Field) bool { return f.Spelling.NullMarker() != "" })
}

// NewEncoder returns what makes one worker's records.
func (t *Target) NewEncoder(*flow.Lane) tabular.Encoder {
	e := &encoder{Target: t, texts: make([]vector.Vector, len(t.Fields)), joiner: Joiner{Delimiter: t.Delimiter[0]}}
	if !t.joins() {
		e.speller = newSpeller(t.Syntax)
	}
	for i, f := range t.Fields {
		e.texts[i].Class = vector.Text
		e.formatters = append(e.formatters, text.FormatterOf(f.Field))
	}
	return e
}

type encoder struct {
	*Target
	joiner     Joiner
	speller    *speller // where the joiner will not do
	formatters []text.Formatter
	texts      []vector.Vector
}

func (e *encoder) Prepare(b *vector.Batch) (size, held int, _ error) {
	for i := range e.Fields {
		f, v := &e.Fields[i], &e.texts[i]
		e.formatters[i].Text(v, b.Vectors[f.ID])
		if held += v.Size(); e.speller == nil {
			size += e.joiner.Add(v, e.mayClash(f.Field))
		} else {
			size += 2*v.TextBytes() + b.Rows*(2+len(e.Delimiter)+len(f.Spelling.NullMarker()))
		}
	}
	return size + b.Rows*(len(e.Ending)-1), held, nil
}

func (e *encoder) Append(dst []byte) []byte {
	if e.speller == nil {
		return e.joiner.Append(dst)
	}
	return e.appendRecords(dst)
}
