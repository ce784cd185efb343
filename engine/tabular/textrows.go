package tabular

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// TextRows makes one worker's rows and rejects, once a format has found the text of each field.
type TextRows struct {
	source  *Source
	lane    *flow.Lane
	rejects *reject.Sink
	batch   *vector.Batch
	kept    *vector.Table
	parsers []text.Parser

	isEmpty   func(row int) bool
	refused   []bool
	anyGone   bool
	wantLines bool // something downstream reads the origin or the line
	selection []int32
}

// NewTextRows returns a worker's. A row that isEmpty is skipped where it would be rejected.
func (s *Source) NewTextRows(lane *flow.Lane, isEmpty func(row int) bool) *TextRows {
	t := &TextRows{
		source: s, lane: lane, isEmpty: isEmpty, rejects: reject.NewSink(s.Rejects, lane),
		batch: s.NewBatch(lane.Site), kept: lane.NewTable(lane.Node.Outputs[0].Columns),
	}
	t.wantLines = s.LineColumn != 0 || vector.IndexOf(t.kept.Columns, s.Rejects.Origin) >= 0
	for _, f := range s.Fields {
		t.parsers, t.batch.Vectors[f.ID] = append(t.parsers, text.Parser{Type: f.Type, Format: f.Format}), vector.New(f.Type)
	}
	return t
}

// Size returns the bytes that it holds.
func (t *TextRows) Size() (size int) {
	for _, f := range t.source.Fields {
		size += t.batch.Vectors[f.ID].Size()
	}
	return size
}

// Start begins a batch.
func (t *TextRows) Start(rows int) {
	t.batch.Rows, t.refused, t.anyGone = rows, vector.Zeroed(t.refused, rows), false
	t.lane.Tally.Read += int64(rows)
}

// Refuse rejects a row, unless it has been for another fault.
func (t *TextRows) Refuse(row int, reason string, describe func([]byte) []byte) {
	switch {
	case t.refused[row]:
	case t.isEmpty(row):
		t.lane.Tally.Skipped++
	default:
		t.rejects.Add(int32(row), reason, describe)
	}
	t.refused[row], t.anyGone = true, true
}

// AnyRefused reports whether the batch's place must have its records.
func (t *TextRows) AnyRefused() bool { return t.anyGone }

// NeedsLines reports whether it must have its lines.
func (t *TextRows) NeedsLines() bool { return t.anyGone || t.wantLines }

// RefuseValue is Refuse for the text of a field.
func (t *TextRows) RefuseValue(row, field int, value []byte, problem *schema.Problem) {
	t.Refuse(row, problem.Reason, func(dst []byte) []byte { return text.AppendRefusal(dst, &t.source.Fields[field].Field, value, problem) })
}

// Values returns a field's vector, for a format that has no text to parse.
func (t *TextRows) Values(field int) *vector.Vector {
	return t.batch.Vectors[t.source.Fields[field].ID]
}

// Place is where a batch's rows were read.
type Place struct {
	Name    string
	Origin  flow.Origin
	Lines   []int64
	Records *vector.Vector // as a reject shows them
}

// Emit parses the text of each field, and ends the batch.
func (t *TextRows) Emit(texts []vector.Vector, at Place) error {
	s, b := t.source, t.batch
	for i, f := range s.Fields {
		t.parsers[i].ParseColumn(b.Vectors[f.ID], &texts[i], func(row int, problem *schema.Problem) { t.RefuseValue(row, i, texts[i].Text(row), problem) })
	}
	return t.Pass(at)
}

// Pass ends a batch whose fields have been parsed.
func (t *TextRows) Pass(at Place) error {
	s, b := t.source, t.batch
	if s.FileColumn != 0 {
		b.Vectors[s.FileColumn].Fill(b.Rows, schema.Value{Text: at.Name})
	}
	if s.LineColumn != 0 {
		b.Vectors[s.LineColumn].Reset(b.Rows)
		copy(b.Vectors[s.LineColumn].Words, at.Lines)
	}
	origins := b.Vectors[s.Rejects.Origin]
	origins.Reset(b.Rows)
	for row, line := range at.Lines {
		origins.Words[row] = int64(at.Origin.At(line))
	}
	if !t.anyGone {
		return t.lane.Pass(0, b)
	}
	b.Vectors[s.File].Fill(b.Rows, schema.Value{Text: at.Name})
	b.Vectors[s.Line].Words, b.Vectors[s.Record] = at.Lines, at.Records
	if err := t.rejects.Flush(b); err != nil {
		return err
	}
	t.selection = vector.Select(t.selection, t.refused, false)
	return t.lane.Pass(0, t.kept.Take(b, t.selection))
}
