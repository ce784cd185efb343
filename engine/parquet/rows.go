package parquet

import (
	"fmt"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// rowReader turns one worker's units into batches.
type rowReader struct {
	*tabular.Source
	lane     *flow.Lane
	gauge    memory.Gauge
	expander expander
	columns  []*columnReader
	rejects  *reject.Sink

	unit      unit // its from is the row that the columns have come to
	batch     *vector.Batch
	kept      *vector.Table
	wantLines bool // something downstream reads the origin

	refused       []bool
	anyGone       bool
	rows          []int32
	record, field []byte
}

func newRowReader(s *tabular.Source, lane *flow.Lane) *rowReader {
	good := lane.Node.Outputs[0].Columns
	r := &rowReader{Source: s, lane: lane, gauge: lane.NewGauge(), rejects: reject.NewSink(s.Rejects, lane), batch: s.NewBatch(lane.Site), kept: lane.NewTable(good)}
	r.wantLines = vector.IndexOf(good, s.Rejects.Origin) >= 0
	for _, f := range s.Fields {
		c := &columnReader{Field: f, chunk: chunkReader{pages: pageReader{account: lane.Memory, expander: &r.expander, ahead: readAhead}}}
		r.columns, r.batch.Vectors[f.ID] = append(r.columns, c), &c.values
	}
	return r
}

// failed says where reading failed, unless the cause is that the file changed.
func (r *rowReader) failed(c *columnReader, err error) error {
	if changed := r.unit.CheckUnchanged(); changed != nil {
		return changed
	}
	return fmt.Errorf("%s: row group %d, column %s: %w", r.unit.Name, r.unit.group+1, c.Heading(), err)
}

// seek brings every column to a unit's first row. Within a row group, they go on from where they are.
func (r *rowReader) seek(u unit) error {
	was := r.unit
	if r.unit = u; was.file != u.file || was.group != u.group {
		group, err := u.footer.group(u.group)
		if err != nil {
			return fmt.Errorf("%s: %w", u.Name, err)
		}
		for i, c := range r.columns {
			c.use(&u.bindings[i])
			if err := c.chunk.start(u.file, &group.Columns[u.bindings[i].leaf], group.NumRows); err != nil {
				return r.failed(c, err)
			}
		}
		if err := r.startWindows(); err != nil {
			return err
		}
		was.from = 0
	}
	for _, c := range r.columns {
		if err := c.chunk.skip(u.from - was.from); err != nil {
			return r.failed(c, err)
		}
	}
	return nil
}

func (r *rowReader) emitAll(u unit) error {
	if err := r.seek(u); err != nil {
		return err
	}
	for r.unit.from < u.to {
		if err := r.readBatch(); err != nil {
			return err
		}
		if err := r.emit(); err != nil {
			return err
		}
		r.unit.from += int64(r.batch.Rows)
	}
	size := r.kept.Size() + r.batch.Vectors[r.Record].Size()
	for _, c := range r.columns {
		size += c.size()
	}
	if err := r.gauge.Set(size); err != nil {
		return err
	}
	return u.done(u.to - u.from)
}

// readBatch reads no further than any column's page goes, so that text can stay in its page.
func (r *rowReader) readBatch() error {
	n := int(min(r.unit.to-r.unit.from, int64(r.lane.BatchRows)))
	for _, c := range r.columns {
		ready, err := c.chunk.ready()
		if err != nil {
			return r.failed(c, err)
		}
		n = min(n, ready)
	}
	r.lane.Tally.Read += int64(n)
	r.batch.Rows, r.refused, r.anyGone = n, vector.Zeroed(r.refused, n), false
	for _, c := range r.columns {
		if err := c.read(n, r.refuse); err != nil {
			return r.failed(c, err)
		}
	}
	return nil
}

// refuse rejects a row for its first fault.
func (r *rowReader) refuse(c *columnReader, row int, problem *schema.Problem) {
	if !r.refused[row] {
		r.refused[row], r.anyGone = true, true
		r.rejects.Add(int32(row), problem.Reason, func(dst []byte) []byte { return c.appendRefusal(dst, row, problem) })
	}
}

func (r *rowReader) emit() error {
	b, first := r.batch, r.unit.before+r.unit.from+1
	if r.wantLines || r.anyGone {
		origins := b.Vectors[r.Rejects.Origin]
		origins.Reset(b.Rows)
		for row := range origins.Words {
			origins.Words[row] = int64(r.unit.Origin) + first + int64(row)
		}
	}
	if !r.anyGone {
		return r.lane.Pass(0, b)
	}
	b.Vectors[r.File].Fill(b.Rows, schema.Value{Text: r.unit.Name})
	lines, records := b.Vectors[r.Line], b.Vectors[r.Record]
	lines.Reset(b.Rows)
	records.Reset(b.Rows)
	wantRecords := vector.IndexOf(r.lane.Node.Outputs[1].Columns, r.Record) >= 0
	r.rows = vector.Select(r.rows, r.refused, true)
	for _, row := range r.rows {
		if lines.Words[row] = first + int64(row); wantRecords {
			records.SetText(int(row), r.recordOf(int(row)))
		}
	}
	if err := r.rejects.Flush(b); err != nil {
		return err
	}
	r.rows = vector.Select(r.rows, r.refused, false)
	return r.lane.Pass(0, r.kept.Take(b, r.rows))
}

// recordOf returns a row as a line of comma-separated text.
func (r *rowReader) recordOf(row int) []byte {
	r.record = r.record[:0]
	for i, c := range r.columns {
		if i > 0 {
			r.record = append(r.record, ',')
		}
		if !c.interpreter.values.IsNull(row) && len(r.record) <= schema.MaxTextBytes {
			r.field = c.interpreter.appendText(r.field[:0], row)
			r.record = delimited.AppendField(r.record, r.field, ',')
		}
	}
	r.field = text.AppendReadable(r.field[:0], r.record)
	return r.field
}
