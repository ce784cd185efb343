// Package record takes apart and puts together the records that a text column holds: delimited, fixed-width, JSON or XML.
package record

import (
	"fmt"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Field is a value of a record, and the column that it goes to or comes from.
type Field struct {
	schema.Field
	ID vector.ID
}

// Writable is how some fields make a record.
type Writable interface {
	template() template
}

// Layout is how some fields make a record that can be read back.
type Layout interface {
	Writable
	newReader() reader
}

// reader is one worker's state.
type reader interface {
	// readAll sets the fields that each record has. A problem's cause completes a sentence about the record.
	readAll(records *vector.Vector, into *fieldTexts, refuse func(row int, problem *schema.Problem))
	size() int
}

// Reader finds the fields of one worker's records.
type Reader struct {
	reader reader
	found  fieldTexts
}

// NewReader returns one for the fields of a layout.
func NewReader(layout Layout, fields []Field) *Reader {
	return &Reader{layout.newReader(), newFieldTexts(fields)}
}

// Read returns the text of each field, which lasts as long as the records, and until the next call.
func (r *Reader) Read(records *vector.Vector, refuse func(row int, problem *schema.Problem)) []vector.Vector {
	r.found.reset(records.Len())
	r.reader.readAll(records, &r.found, refuse)
	return r.found.texts
}

// Size returns the bytes that it holds.
func (r *Reader) Size() int {
	size := r.reader.size()
	for i := range r.found.texts {
		size += r.found.texts[i].Size()
	}
	return size
}

// copying is a reader that takes one record at a time, and copies its fields.
type copying func(record []byte, into *fieldTexts) *schema.Problem

func (read copying) readAll(records *vector.Vector, into *fieldTexts, refuse func(int, *schema.Problem)) {
	for into.row = 0; into.row < records.Len(); into.row++ {
		if records.IsNull(into.row) {
			continue
		}
		if problem := read(records.Text(into.row), into); problem != nil {
			refuse(into.row, problem)
		}
	}
}

func (copying) size() int { return 0 }

// The reasons for which a whole record is refused.
const (
	MalformedJSON = "malformed_json"
	WrongShape    = "wrong_shape" // it is well formed, but not built as the fields' paths say
)

// node is a step on the path to some fields.
type node struct {
	name     string
	field    int // that stands here, or none
	number   int // among the nodes of a JSON layout
	children []*node
	byName   map[string]*node
}

const none = -1

// maxDepth is the most steps in a path.
const maxDepth = 100

// treeOf arranges fields by their paths, in the order in which each step is first named.
func treeOf(fields []Field, pathOf func(heading string) ([]string, error)) (*node, error) {
	root := &node{field: none}
	for i, f := range fields {
		path, err := pathOf(f.Heading())
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", f.Name, err)
		}
		if len(path) > maxDepth {
			return nil, fmt.Errorf("column %s: its path has more than %d steps", f.Name, maxDepth)
		}
		at := root
		for _, name := range path {
			at = at.ensure(name)
		}
		if at.field != none {
			return nil, fmt.Errorf("columns %s and %s have the same path", fields[at.field].Name, f.Name)
		}
		at.field = i
	}
	return root, nil
}

func (n *node) ensure(name string) *node {
	if n.byName[name] == nil {
		if n.byName == nil {
			n.byName = map[string]*node{}
		}
		n.byName[name] = &node{name: name, field: none}
		n.children = append(n.children, n.byName[name])
	}
	return n.byName[name]
}

// checkLeaves refuses a field that has another inside it, unless that may stand beside a value.
func (n *node) checkLeaves(fields []Field, besideValue func(*node) bool) error {
	for _, child := range n.children {
		if n.field != none && !besideValue(child) {
			return fmt.Errorf("column %s: another column's path leads through it", fields[n.field].Name)
		}
		if err := child.checkLeaves(fields, besideValue); err != nil {
			return err
		}
	}
	return nil
}
