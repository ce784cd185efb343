package record

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	Reader
	json *jsonReader
}

// NewReader returns one that has met no keys.
func (j *JSONRows) NewReader() *RowReader {
	json := j.layout.newJSONReader()
	return &RowReader{Reader{json, newFieldTexts(j.layout.fields)}, json}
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
	for i, as := range other.json.met {
		r.json.met[i] |= as
	}
}

// Unmet returns the fields whose paths have a key that none of the objects in its place had.
func (r *RowReader) Unmet() []bool {
	unmet, met := make([]bool, len(r.json.fields)), r.json.met
	var walk func(n *node, missed bool)
	walk = func(n *node, missed bool) {
		if n.field != none {
			unmet[n.field] = missed
		}
		for _, child := range n.children {
			walk(child, missed || met[n.number]&asObject != 0 && met[child.number] == 0)
		}
	}
	walk(r.json.root, false)
	return unmet
}

// CheckKeys keeps a misspelt column from loading as nulls, once all the rows of a place have been read.
func (r *RowReader) CheckKeys(place string, mayBeAbsent []string) error {
	var keys, names []string
	for i, unmet := range r.Unmet() {
		if f := r.json.fields[i]; unmet && !slices.Contains(mayBeAbsent, f.Name) {
			keys, names = append(keys, strconv.Quote(f.Heading())), append(names, strconv.Quote(f.Name))
		}
	}
	if len(keys) == 0 {
		return nil
	}
	return fmt.Errorf("no row of %s has the key %s. Keys match exactly, so give a column its key as its `header`; or, if every row may lack it, write may_be_absent = [%s] in the source",
		place, strings.Join(keys, " or "), strings.Join(names, ", "))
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
	held, w.lines = w.Start(b), w.lines[:0]
	for row := range b.Rows {
		lines, bad := w.packer.Append(w.lines, row)
		if bad != nil {
			return 0, 0, fmt.Errorf("%s", text.AppendRefusal(nil, &bad.Field.Field, bad.Value, bad.Problem))
		}
		w.lines = lines
		w.lines = append(w.lines, '\n')
	}
	return len(w.lines), held + cap(w.lines) + cap(w.readable), nil
}

// Append appends them.
func (w *RowWriter) Append(dst []byte) []byte { return append(dst, w.lines...) }
