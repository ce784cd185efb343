package record

import (
	"fmt"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// JSONRows is JSON for records that are the rows of a file.
type JSONRows struct{ layout *jsonLayout }

// NewJSONRows lays fields out as JSON does.
func NewJSONRows(fields []Field) (*JSONRows, error) {
	l, err := newJSONLayout(fields)
	if err != nil {
		return nil, err
	}
	l.isRow = true
	return &JSONRows{l}, nil
}

// AreArrays reports whether the fields' paths allow a row to be an array.
func (j *JSONRows) AreArrays() bool { return j.layout.root.hasIndex() }

// RowReader is one worker's.
type RowReader struct {
	reader *jsonReader
	found  fieldTexts
}

// NewReader returns one that has met no keys.
func (j *JSONRows) NewReader() *RowReader {
	return &RowReader{j.layout.newJSONReader(), newFieldTexts(j.layout.fields)}
}

// Read returns the text of each field, which lasts as long as the records, and until the next call.
func (r *RowReader) Read(records *vector.Vector, refuse func(row int, problem *schema.Problem)) []vector.Vector {
	r.found.reset(records.Len())
	r.reader.readAll(records, &r.found, refuse)
	return r.found.texts
}

// Size returns the bytes that it holds.
func (r *RowReader) Size() int {
	size := r.reader.size()
	for i := range r.found.texts {
		size += r.found.texts[i].Size()
	}
	return size
}

// meeting is how a node has been found in records.
type meeting uint8

const (
	asValue meeting = 1 << iota // null included
	asObject
)

type met struct {
	node int
	as   meeting
}

// Merge adds the keys that another has met.
func (r *RowReader) Merge(other *RowReader) {
	for i, as := range other.reader.met {
		r.reader.met[i] |= as
	}
}

// Unmet returns the fields whose paths have a key that none of the objects in its place had.
func (r *RowReader) Unmet() []bool {
	unmet, met := make([]bool, len(r.reader.fields)), r.reader.met
	var walk func(n *node, missed bool)
	walk = func(n *node, missed bool) {
		if n.field != none {
			unmet[n.field] = missed
		}
		for _, child := range n.children {
			walk(child, missed || met[n.number]&asObject != 0 && met[child.number] == 0)
		}
	}
	walk(r.reader.root, false)
	return unmet
}

// RowWriter makes one worker's lines. It implements tabular.Encoder.
type RowWriter struct {
	*packer
	lines, readable []byte
}

// NewWriter returns one that writes a byte that is not UTF-8, as a reject's record may have, as \xNN.
func (j *JSONRows) NewWriter() *RowWriter {
	w := &RowWriter{packer: newPacker(j.layout.fields, j.layout.template())}
	for i, c := range w.cells {
		if c.escape != nil {
			w.cells[i].escape = w.quote
		}
	}
	return w
}

func (w *RowWriter) quote(dst, value []byte) ([]byte, *schema.Problem) {
	quoted, problem := quoteJSON(dst, value)
	if problem == nil {
		return quoted, nil
	}
	w.readable = text.AppendReadable(w.readable[:0], value)
	return quoteJSON(dst, w.readable)
}

// Prepare makes a batch's lines. A row that is too long to be read back is an error.
func (w *RowWriter) Prepare(b *vector.Batch) (size, held int, err error) {
	held, w.lines = w.format(b), w.lines[:0]
	for row := range b.Rows {
		lines, field, problem := w.appendRecord(w.lines, row)
		if problem != nil {
			return 0, 0, fmt.Errorf("%s", text.AppendRefusal(nil, &w.fields[field].Field, w.texts[field].Text(row), problem))
		}
		w.lines = lines
		w.lines = append(w.lines, '\n')
	}
	return len(w.lines), held + cap(w.lines) + cap(w.readable), nil
}

// Append appends them.
func (w *RowWriter) Append(dst []byte) []byte { return append(dst, w.lines...) }
