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
	cells []cell
	end   string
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

// Export adds a column that holds a record of others. Its outputs are the rows and the rejects.
type Export struct {
	Fields  []Field
	Layout  Writable
	Column  vector.ID
	Rejects reject.Policy
}

// Open implements flow.Operator.
func (e *Export) Open(*flow.Site) (flow.Instance, error) {
	return &exporting{Export: e, template: e.Layout.template()}, nil
}

type exporting struct {
	flow.State
	*Export
	template
}

func (e *exporting) Consumer(lane *flow.Lane) flow.Consumer {
	c := &exporter{exporting: e, sieve: newSieve(lane, e.Rejects), gauge: lane.NewGauge(), out: vector.Vector{Class: vector.Text}}
	for _, f := range e.Fields {
		c.formatters, c.texts = append(c.formatters, text.Formatter{Type: f.Type, Format: f.Format}), append(c.texts, vector.Vector{Class: vector.Text})
	}
	return c
}

type exporter struct {
	*exporting
	*sieve
	gauge      memory.Gauge
	formatters []text.Formatter
	texts      []vector.Vector
	records    []byte
	out        vector.Vector
}

func (e *exporter) Push(_ int, b *vector.Batch) error {
	size := 0
	for i, f := range e.Fields {
		e.formatters[i].Text(&e.texts[i], b.Vectors[f.ID])
		size += e.texts[i].Size()
	}
	e.start(b)
	e.out.Words, e.records = vector.Resize(e.out.Words, b.Rows), e.records[:0]
	for row := range b.Rows {
		start := len(e.records)
		if !e.appendRecord(row) {
			e.records = e.records[:start]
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

// appendRecord reports whether the row could be written; if not, it has been refused.
func (e *exporter) appendRecord(row int) bool {
	dst, limit := e.records, len(e.records)+schema.MaxTextBytes-len(e.end)
	for i := range e.cells {
		c := &e.cells[i]
		values := &e.texts[c.field]
		var problem *schema.Problem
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
			e.refuseValue(row, &e.Fields[c.field], values.Text(row), problem)
			return false
		}
	}
	dst = append(dst, e.end...)
	e.records = dst
	return true
}

var recordTooLong = &schema.Problem{Reason: schema.TooLong.Reason, Cause: "makes the record longer than the 16 MiB that a string can hold"}
