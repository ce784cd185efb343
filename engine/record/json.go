package record

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/partita-etl/partita/schema"
)

type jsonLayout struct {
	fields []Field
	root   *node
}

// JSON lays fields out in an object. A field's heading is its key or, if it starts with a slash, a JSON Pointer.
func JSON(fields []Field) (Layout, error) {
	root, err := treeOf(fields, jsonPath)
	if err != nil {
		return nil, err
	}
	return &jsonLayout{fields, root}, root.checkLeaves(fields, func(*node) bool { return false })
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
	dst, err := jsontext.AppendQuote(dst, value)
	if err != nil {
		return dst, schema.NotUTF8
	}
	return dst, nil
}

func (l *jsonLayout) newReader() reader { return &jsonReader{root: l.root} }

type jsonReader struct {
	root    *node
	source  bytes.Reader
	decoder jsontext.Decoder
	scratch []byte
}

const malformedJSON = "malformed_json"

func (r *jsonReader) read(record []byte, into *fieldTexts) *schema.Problem {
	err := readWellFormed(r.root, func(root *node) error { return r.document(record, root, into) })
	return problemOf(err, malformedJSON, "is not JSON: ", "jsontext: ")
}

func (r *jsonReader) document(record []byte, root *node, into *fieldTexts) error {
	r.source.Reset(record)
	r.decoder.Reset(&r.source)
	err := r.value(root, into)
	if err == nil && len(bytes.Trim(record[r.decoder.InputOffset():], " \t\r\n")) > 0 {
		err = errors.New("more text follows the value")
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("it is empty")
	}
	return err
}

// readWellFormed reads a record again, for no field, if its shape is wrong. Damage further on is then what it reports.
func readWellFormed(root *node, read func(root *node) error) error {
	err := read(root)
	if _, misshapen := errors.AsType[*schema.Problem](err); misshapen {
		return cmp.Or(read(nil), err)
	}
	return err
}

// problemOf describes a parser's error, unless that is a problem already.
func problemOf(err error, reason, lead, parsersPrefix string) *schema.Problem {
	if err == nil {
		return nil
	}
	if problem, ok := errors.AsType[*schema.Problem](err); ok {
		return problem
	}
	return &schema.Problem{Reason: reason, Cause: fmt.Sprintf("%s%.200s", lead, strings.TrimPrefix(err.Error(), parsersPrefix))}
}

// wrongShape is the reason for a well-formed record that is not built as the fields' paths say.
const wrongShape = "wrong_shape"

// value reads the next value, which stands at a node, or at none that is wanted.
func (r *jsonReader) value(n *node, into *fieldTexts) error {
	switch {
	case n == nil:
		return r.decoder.SkipValue()
	case n.field != none:
		return r.field(n.field, into)
	}
	token, err := r.decoder.ReadToken()
	switch kind := token.Kind(); {
	case err != nil || kind == 'n':
		return err
	case kind == '{':
		return r.members(n, into)
	case kind == '[' && slices.ContainsFunc(n.children, isIndex):
		return r.elements(n, into)
	}
	return &schema.Problem{Reason: wrongShape, Cause: fmt.Sprintf("has no object where the key %q should be", n.children[0].name)}
}

func isIndex(n *node) bool {
	return n.name == "0" || n.name != "" && n.name[0] != '0' && strings.Trim(n.name, "0123456789") == ""
}

// field takes a number as its digits, and an object or an array as its JSON.
func (r *jsonReader) field(index int, into *fieldTexts) error {
	value, err := r.decoder.ReadValue()
	switch {
	case err != nil || value.Kind() == 'n':
	case value.Kind() == '"':
		into.set(index, r.unquoted(value))
	default:
		into.set(index, value)
	}
	return err
}

// unquoted takes a string that the decoder has checked.
func (r *jsonReader) unquoted(value jsontext.Value) []byte {
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	r.scratch, _ = jsontext.AppendUnquote(r.scratch[:0], value)
	return r.scratch
}

func (r *jsonReader) members(n *node, into *fieldTexts) error {
	for r.decoder.PeekKind() != '}' {
		key, err := r.decoder.ReadValue()
		if err != nil {
			return err
		}
		if err := r.value(n.byName[string(r.unquoted(key))], into); err != nil {
			return err
		}
	}
	_, err := r.decoder.ReadToken()
	return err
}

func (r *jsonReader) elements(n *node, into *fieldTexts) error {
	for i := int64(0); r.decoder.PeekKind() != ']'; i++ {
		r.scratch = strconv.AppendInt(r.scratch[:0], i, 10)
		if err := r.value(n.byName[string(r.scratch)], into); err != nil {
			return err
		}
	}
	_, err := r.decoder.ReadToken()
	return err
}
