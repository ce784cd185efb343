package record

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// template is a record's fixed text, with cells for its fields.
type template struct {
	cells   []cell
	end     string
	spelled bool // numbers have their columns' marks
}

// cell is the place of one field.
type cell struct {
	field         int
	lead          string // before it, null or not
	before, after string // around a value
	null          string
	escape        escaper // nil where a value's text can stand as it is
}

// escaper appends a value's text as a record holds it.
type escaper func(dst, value []byte) ([]byte, *schema.Problem)

func (t *template) write(fixed string) { t.end += fixed }

func (t *template) place(c cell) {
	c.lead, t.end = t.end, ""
	t.cells = append(t.cells, c)
}

// isFree reports whether a field's text can hold any character.
func (f *Field) isFree() bool { return f.Type.IsString() || f.Format != nil }

// Writer makes one worker's records.
type Writer interface {
	// Start takes a batch, and returns the bytes that it holds for it.
	Start(*vector.Batch) (held int)
	// Append appends a row's record, or else says why it has none.
	Append(dst []byte, row int) ([]byte, *Unwritable)
}

// Unwritable is the value for which a row has no record.
type Unwritable struct {
	Field   *Field // nil if it is the whole record
	Value   []byte
	Problem *schema.Problem
}

// NewWriter returns one for the fields of a layout.
func NewWriter(layout Writable, fields []Field) Writer { return newPacker(fields, layout.template()) }

// Export adds a column that holds a record of others. Its outputs are the rows and the rejects.
type Export struct {
	Fields    []Field
	Layout    Writable
	NewWriter func() Writer // in place of a layout
	Column    vector.ID
	Rejects   reject.Policy
}

// Open implements flow.Operator.
func (e *Export) Open(*flow.Site) (flow.Instance, error) {
	return &exporting{Export: e}, nil
}

type exporting struct {
	flow.State
	*Export
}

func (e *exporting) Consumer(lane *flow.Lane) flow.Consumer {
	c := &exporter{Export: e.Export, sieve: newSieve(lane, e.Rejects), gauge: lane.NewGauge(), out: vector.Vector{Class: vector.Text}}
	if e.Layout != nil {
		c.writer = NewWriter(e.Layout, e.Fields)
	} else {
		c.writer = e.NewWriter()
	}
	return c
}

type exporter struct {
	*Export
	*sieve
	writer  Writer
	gauge   memory.Gauge
	records []byte
	out     vector.Vector
}

func (e *exporter) Push(_ int, b *vector.Batch) error {
	size := e.writer.Start(b)
	e.start(b)
	e.out.Words, e.records = vector.Resize(e.out.Words, b.Rows), e.records[:0]
	for row := range b.Rows {
		start := len(e.records)
		if records, bad := e.writer.Append(e.records, row); bad == nil {
			e.records = records
		} else {
			e.refuseValue(row, bad.Field, bad.Value, bad.Problem)
		}
		e.out.Words[row] = int64(vector.SpanOf(start, len(e.records)-start))
		if err := e.gauge.Set(size + cap(e.records)); err != nil {
			return err
		}
	}
	e.records = vector.Extend(e.records, vector.Slack)[:len(e.records)]
	e.out.Data, b.Vectors[e.Column] = e.records, &e.out
	return e.emit(b)
}

// packer fills a template from the rows of a batch.
type packer struct {
	template
	fields     []Field
	formatters []text.Formatter
	texts      []vector.Vector
}

func newPacker(fields []Field, t template) *packer {
	p := &packer{template: t, fields: fields}
	for _, f := range fields {
		if !t.spelled {
			f.Spelling = schema.Spelling{}
		}
		p.formatters, p.texts = append(p.formatters, text.FormatterOf(f.Field)), append(p.texts, vector.Vector{Class: vector.Text})
	}
	return p
}

func (p *packer) Start(b *vector.Batch) (held int) {
	for i, f := range p.fields {
		p.formatters[i].Text(&p.texts[i], b.Vectors[f.ID])
		held += p.texts[i].Size()
	}
	return held
}

func (p *packer) Append(dst []byte, row int) ([]byte, *Unwritable) {
	var problem *schema.Problem
	limit := len(dst) + schema.MaxTextBytes - len(p.end)
	for i := range p.cells {
		c := &p.cells[i]
		values := &p.texts[c.field]
		switch dst = append(dst, c.lead...); {
		case values.IsNull(row):
			dst = append(dst, c.null...)
		case c.escape == nil:
			dst = append(append(append(dst, c.before...), values.Text(row)...), c.after...)
		default:
			dst, problem = c.escape(append(dst, c.before...), values.Text(row))
			dst = append(dst, c.after...)
		}
		if len(dst) > limit {
			problem = recordTooLong
		}
		if problem != nil {
			return nil, &Unwritable{&p.fields[c.field], values.Text(row), problem}
		}
	}
	return append(dst, p.end...), nil
}

var recordTooLong = &schema.Problem{Reason: schema.TooLong.Reason, Cause: "makes the record longer than the 16 MiB that a string can hold"}
