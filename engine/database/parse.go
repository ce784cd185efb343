package database

import (
	"github.com/segmentio/asm/utf8"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// chunkParser turns one worker's chunks into batches.
type chunkParser struct {
	*Source
	lane    *flow.Lane
	origin  flow.Origin
	gauge   memory.Gauge
	rejects *reject.Sink
	parsers []text.Parser
	batch   *vector.Batch
	kept    *vector.Table
	texts   vector.Vector
	refused []bool
	rows    []int32
	values  [][]byte
	line    []byte
}

func newChunkParser(s *Source, lane *flow.Lane, origin flow.Origin) *chunkParser {
	p := &chunkParser{
		Source: s, lane: lane, origin: origin, gauge: lane.NewGauge(), rejects: reject.NewSink(s.Rejects, lane),
		batch: s.NewBatch(lane.Site), kept: lane.NewTable(lane.Node.Outputs[0].Columns), texts: vector.Vector{Class: vector.Text},
	}
	for _, f := range s.Fields {
		p.parsers, p.batch.Vectors[f.ID] = append(p.parsers, text.Parser{Type: f.Type}), vector.New(f.Type)
	}
	return p
}

// record returns a row as a line, which lasts until the next call.
func (p *chunkParser) record(c *chunk, row int) []byte {
	p.values = c.row(p.values, row)
	p.line = appendRecord(p.line[:0], p.values)
	return p.line
}

// emit takes a chunk whose rows count from first. With 0, they have no numbers.
func (p *chunkParser) emit(c *chunk, first int) error {
	if err := p.gauge.Set(chunksAhead * (cap(c.text) + 8*cap(c.spans))); err != nil {
		return err
	}
	p.lane.Tally.Read += int64(c.rows())
	ascii := utf8.Validate(c.text).IsASCII()
	return p.lane.InBatches(c.rows(), func(low, high int) error {
		b, origins := p.batch, p.batch.Vectors[p.Rejects.Origin]
		b.Rows, p.refused = high-low, vector.Zeroed(p.refused, high-low)
		for i := range p.Fields {
			p.parse(i, c.spans[low*c.width+i:], c, ascii)
		}
		origins.Reset(b.Rows)
		for row := range origins.Words {
			origins.Words[row] = int64(p.origin) + int64(min(first, 1)*(first+low+row))
		}
		if p.rows = vector.Select(p.rows, p.refused, true); len(p.rows) > 0 {
			if err := p.flush(c, low); err != nil {
				return err
			}
		}
		p.rows = vector.Select(p.rows, p.refused, false)
		return p.lane.Pass(0, p.kept.Filter(b, p.rows))
	})
}

func (p *chunkParser) parse(field int, spans []vector.Span, c *chunk, ascii bool) {
	f, texts := &p.Fields[field], &p.texts
	texts.Words, texts.Nulls, texts.Data = vector.Resize(texts.Words, p.batch.Rows), texts.Nulls[:0], c.text
	for row := range texts.Words {
		if texts.Words[row] = int64(spans[row*c.width]); spans[row*c.width] == nullSpan {
			texts.Words[row], texts.NullMarks()[row] = 0, true
		}
	}
	refuse := func(row int, problem *schema.Problem) {
		if !p.refused[row] {
			p.refused[row] = true
			p.rejects.Add(int32(row), problem.Reason, func(dst []byte) []byte { return text.AppendRefusal(dst, &f.Field, texts.Text(row), problem) })
		}
	}
	for row := 0; row < texts.Len() && !ascii && f.Type.IsString(); row++ {
		if !utf8.Valid(texts.Text(row)) {
			refuse(row, notUTF8)
		}
	}
	values := p.batch.Vectors[f.ID]
	for _, fault := range p.parsers[field].Parse(values, texts) {
		refuse(int(fault.Row), fault.Problem)
	}
	if !f.Type.Nullable {
		for row, null := range values.Nulls {
			if null {
				refuse(row, schema.MissingValue)
			}
		}
		values.Nulls = values.Nulls[:0]
	}
}

var notUTF8 = &schema.Problem{Reason: schema.NotUTF8.Reason, Cause: "is not valid UTF-8"}

func (p *chunkParser) flush(c *chunk, low int) error {
	b := p.batch
	b.Vectors[p.File].Fill(b.Rows, schema.Value{Text: p.Path})
	lines, records := b.Vectors[p.Line], b.Vectors[p.Record]
	lines.Reset(b.Rows)
	records.Reset(b.Rows)
	for _, row := range p.rows {
		record := p.record(c, low+int(row))
		lines.Words[row] = b.Vectors[p.Rejects.Origin].Words[row] - int64(p.origin)
		records.SetText(int(row), record[:min(len(record), schema.MaxTextBytes)])
	}
	return p.rejects.Flush(b)
}
