package record

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/partita-etl/partita/schema"
)

type jsonLayout struct {
	fields []Field
	root   *node
	nodes  []*node // by number, each after its parent
	isRow  bool    // a record may not be null
}

// JSON lays fields out in an object. A field's heading is its key or, if it starts with a slash, a JSON Pointer.
func JSON(fields []Field) (Layout, error) {
	l, err := newJSONLayout(fields)
	if err != nil {
		return nil, err
	}
	return l, nil
}

func newJSONLayout(fields []Field) (*jsonLayout, error) {
	root, err := treeOf(fields, jsonPath)
	if err != nil {
		return nil, err
	}
	l := &jsonLayout{fields: fields, root: root, nodes: []*node{root}}
	for i := 0; i < len(l.nodes); i++ {
		l.nodes[i].number, l.nodes = i, append(l.nodes, l.nodes[i].children...)
	}
	return l, root.checkLeaves(fields, func(*node) bool { return false })
}

func jsonPath(heading string) ([]string, error) {
	switch pointer := jsontext.Pointer(heading); {
	case !strings.HasPrefix(heading, "/"):
		return []string{heading}, nil
	case pointer.IsValid():
		return slices.Collect(pointer.Tokens()), nil
	}
	return nil, fmt.Errorf("%q is not a JSON Pointer, in which ~ is written ~0", heading)
}

func (l *jsonLayout) template() (t template) {
	l.write(&t, l.root)
	return t
}

func (l *jsonLayout) write(t *template, n *node) {
	if n.field != none {
		t.place(jsonCell(n.field, &l.fields[n.field]))
		return
	}
	opening, closing := "{", "}"
	if n.isArray() {
		opening, closing = "[", "]"
	}
	for _, child := range n.children {
		if t.write(opening); closing == "}" {
			key, _ := quoteJSON(nil, []byte(child.name))
			t.write(string(key) + ":")
		}
		l.write(t, child)
		opening = ","
	}
	t.write(closing)
}

// isArray reports whether the steps from a node are 0, 1, 2 and so on.
func (n *node) isArray() bool {
	for i, child := range n.children {
		if child.name != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

func jsonCell(index int, f *Field) cell {
	c := cell{field: index, null: "null"}
	switch {
	case f.isFree():
		c.escape = quoteJSON
	case !f.Type.IsNumber() && f.Type.Kind != schema.Bool:
		c.before, c.after = `"`, `"`
	}
	return c
}

func quoteJSON(dst, value []byte) ([]byte, *schema.Problem) {
	if isPlain(value) {
		return append(append(append(dst, '"'), value...), '"'), nil
	}
	dst, err := jsontext.AppendQuote(dst, value)
	if err != nil {
		return dst, schema.NotUTF8
	}
	return dst, nil
}

// isPlain reports whether text is ASCII that needs no escape.
func isPlain(text []byte) bool {
	var found uint64
	for ; len(text) >= 8; text = text[8:] {
		w := binary.LittleEndian.Uint64(text)
		found |= specialBytes(w) | w&topBits
	}
	return found == 0 && !slices.ContainsFunc(text, func(c byte) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' })
}
