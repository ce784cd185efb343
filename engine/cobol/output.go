package cobol

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// output turns one worker's records of one type into rows.
type output struct {
	*RecordType
	picker
	reader  *reader
	port    int
	walker  *walker
	columns []column
	parts   []part
	needed  []int // the parts that have columns
	most    int   // rows at a time, unless one record has more
	held    int

	batch       *vector.Batch
	kept        *vector.Table
	window      *vector.Window
	wantOrigins bool
	recordOf    []int32 // each row's
	selection   []int32
}

type column struct {
	*codec
	present *vector.Vector // the values of the rows that have its part
}

// part is where a batch's rows have some columns.
type part struct {
	extent int
	at     []int32 // of the rows that have it
	rows   []int32 // which those are
	index  []int32 // each row's place in at, or -1
}

func newOutput(r *reader, t *RecordType, port int) *output {
	lane, integer := r.lane, schema.Of(schema.Int64)
	given := lane.Node.Outputs[port].Columns
	o := &output{RecordType: t, picker: newPicker(t, &r.Storage), reader: r, port: port, walker: newWalker(t.Layout, &r.Storage), parts: make([]part, t.Layout.Parts),
		kept: lane.NewTable(given), window: lane.NewWindow(given), wantOrigins: vector.IndexOf(given, r.Rejects.Origin) >= 0}
	o.batch = lane.NewBatch([]vector.Column{{ID: r.Rejects.Origin, Type: integer}, {ID: t.Line, Type: integer}, {ID: t.File, Type: schema.Of(schema.String)}})
	for _, f := range t.Fields {
		o.columns, o.batch.Vectors[f.ID] = append(o.columns, column{newCodec(f, &r.Storage), vector.New(f.Type)}), vector.New(f.Type)
		if p := &o.parts[f.Part]; !f.Numbers {
			if p.extent == 0 {
				o.needed = append(o.needed, f.Part)
			}
			p.extent = max(p.extent, f.Offset+f.Item.Size)
		}
	}
	o.most = min(lane.BatchRows, max(batchBytes/o.rowBytes(), 1))
	return o
}

// rowBytes is the working space of one row: two vectors for each column, and its places.
func (o *output) rowBytes() int { return 20*len(o.columns) + 16*o.walker.width }

func (o *output) emit() error {
	for records := o.records; len(records) > 0; {
		if len(o.Layout.Steps) == 0 {
			records = o.placeFlat(records)
		} else {
			records = o.placeWalked(records)
		}
		o.held = max(o.held, len(o.recordOf)*o.rowBytes())
		if err := o.reader.charge(); err != nil {
			return err
		}
		o.readColumns()
		if err := o.pass(); err != nil {
			return err
		}
	}
	return nil
}

// placeFlat finds the rows of some records in which nothing moves, and returns the records that must wait.
func (o *output) placeFlat(records []int32) []int32 {
	r, p, n := o.reader, &o.parts[0], min(len(records), o.most)
	p.at, o.recordOf = p.at[:0], o.recordOf[:0]
	for _, record := range records[:n] {
		start := r.starts[record]
		if length := int(r.ends[record] - start); length == o.Layout.Size || o.fits(record, p.extent, o.Layout.Size) {
			p.at, o.recordOf = append(p.at, start), append(o.recordOf, record)
		}
	}
	p.rows = nil
	return records[n:]
}

// fits refuses a record that ends before a column does, or that has more than its layout accounts for.
func (o *output) fits(record int32, needed, size int) bool {
	r := o.reader
	stored := r.data[r.starts[record]:r.ends[record]]
	switch {
	case len(stored) < needed:
		r.refuse(record, &fault{WrongLength, fmt.Sprintf("the record has %d bytes, but its fields need at least %d", len(stored), needed)})
	case r.Records == Lines && len(stored) > r.Longest && bytes.IndexByte(stored, '\r') >= 0:
		r.refuse(record, &fault{WrongLength, "the line is too long, and has a CR inside it; lines must end with LF or CRLF"})
	case len(stored) > size && r.Records != Fixed && (len(stored) != r.Longest || r.Records == Lines) && !r.CodePage.isBlank(stored[size:]):
		r.refuse(record, &fault{WrongLength, fmt.Sprintf("the record has %d bytes, but the copybook accounts for only %d", len(r.stored(record)), size)})
	}
	return !r.refused[record]
}

// placeWalked is placeFlat for records that have counts or give several rows.
func (o *output) placeWalked(records []int32) []int32 {
	r, w := o.reader, o.walker
	w.places, o.recordOf = w.places[:0], o.recordOf[:0]
	for ; len(records) > 0 && len(o.recordOf) < o.most; records = records[1:] {
		record, before := records[0], len(w.places)
		start, end := int(r.starts[record]), int(r.ends[record])
		size, f := w.walk(r.data, start, end)
		switch {
		case f == cutShort:
			o.fits(record, end-start+1, size)
		case f != nil:
			r.refuse(record, f)
		default:
			o.fits(record, o.reach(w.places[before:])-start, size)
		}
		if r.refused[record] {
			w.places = w.places[:before]
		}
		for range (len(w.places) - before) / w.width {
			o.recordOf = append(o.recordOf, record)
		}
	}
	for _, n := range o.needed {
		p := &o.parts[n]
		p.at, p.rows, p.index = p.at[:0], p.rows[:0], vector.Resize(p.index, len(o.recordOf))
		for row := range p.index {
			if p.index[row] = -1; w.places[row*w.width+n] != absent {
				p.index[row], p.at, p.rows = int32(len(p.at)), append(p.at, w.places[row*w.width+n]), append(p.rows, int32(row))
			}
		}
	}
	return records
}

// reach returns where the last column of some rows ends.
func (o *output) reach(places []int32) (end int) {
	for row := range slices.Chunk(places, o.walker.width) {
		for _, n := range o.needed {
			end = max(end, int(row[n])+o.parts[n].extent)
		}
	}
	return end
}

func (o *output) readColumns() {
	r, rows := o.reader, len(o.recordOf)
	for _, c := range o.columns {
		v, p := o.batch.Vectors[c.ID], &o.parts[c.Part]
		refuse := func(i int32, problem *schema.Problem) {
			at := int(p.at[i]) + c.Offset
			if p.rows != nil {
				i = p.rows[i]
			}
			if record := o.recordOf[i]; !r.refused[record] {
				r.refuse(record, fieldFault(c.codec, at-int(r.starts[record]), r.data[at:][:c.size], problem))
			}
		}
		switch {
		case c.Numbers:
			o.number(v, o.Layout.Parts+slices.Index(o.Layout.Arrays, c.Item))
		case len(p.at) == rows:
			c.read(v, &r.sheet, p.at, refuse)
		default:
			c.read(c.present, &r.sheet, p.at, refuse)
			v.TakeOrNull(c.present, p.index)
		}
	}
	for _, c := range o.columns {
		c.settle(o.batch.Vectors[c.ID], &r.sheet)
	}
	if o.batch.Rows = rows; o.wantOrigins {
		o.count(o.batch.Vectors[r.Rejects.Origin], int64(r.chunk.Origin)+r.line)
	}
	if o.Line != 0 {
		o.count(o.batch.Vectors[o.Line], r.line)
	}
	if o.File != 0 {
		o.batch.Vectors[o.File].Fill(rows, schema.Value{Text: r.chunk.Name})
	}
}

// number gives each row's number in a normalized array.
func (o *output) number(v *vector.Vector, place int) {
	v.Reset(len(o.recordOf))
	for row := range v.Words {
		if v.Words[row] = int64(o.walker.places[row*o.walker.width+place]); v.Words[row] == absent {
			v.NullMarks()[row] = true
		}
	}
}

// count numbers the rows by their records.
func (o *output) count(v *vector.Vector, first int64) {
	v.Reset(len(o.recordOf))
	for row, record := range o.recordOf {
		v.Words[row] = first + int64(record)
	}
}

// pass emits the rows of the records that are not refused.
func (o *output) pass() error {
	r, b := o.reader, o.batch
	records := b.Rows
	if r.anyRefused || len(o.Layout.Arrays) > 0 {
		o.selection, records = o.selection[:0], 0
		for row, record := range o.recordOf {
			if !r.refused[record] {
				o.selection, records = append(o.selection, int32(row)), records+int(vector.Bit(row == 0 || o.recordOf[row-1] != record))
			}
		}
		b = o.kept.Filter(b, o.selection)
	}
	r.lane.Tally.Passed += int64(records)
	if r.lane.Tally.Copies += int64(b.Rows - records); b.Rows <= r.lane.BatchRows {
		return r.lane.Emit(o.port, b)
	}
	return r.lane.InBatches(b.Rows, func(low, high int) error { return r.lane.Emit(o.port, o.window.Of(b, low, high)) })
}
