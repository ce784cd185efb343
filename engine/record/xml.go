package record

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/partita-etl/partita/schema"
)

type xmlLayout struct {
	fields []Field
	root   *node // with no name if any will do
}

// XML lays fields out in an element. A field's heading is its path from there, such as payee/name or amount/@currency.
// With no root, any element is read, and one called row is written.
func XML(fields []Field, root string) (Layout, error) {
	tree, err := treeOf(fields, xmlPath)
	if err != nil {
		return nil, err
	}
	if tree.name = root; root != "" && !isXMLName(root) {
		return nil, fmt.Errorf("the root, %q, is not an XML name with no prefix", root)
	}
	return &xmlLayout{fields, tree}, tree.checkLeaves(fields, (*node).isAttribute)
}

func xmlPath(heading string) ([]string, error) {
	path := strings.Split(heading, "/")
	for i, name := range path {
		if i == len(path)-1 {
			name = strings.TrimPrefix(name, "@")
		}
		if !isXMLName(name) {
			return nil, fmt.Errorf("%q is not an XML name with no prefix", name)
		}
	}
	return path, nil
}

func isXMLName(name string) bool {
	token, _ := xml.NewDecoder(strings.NewReader("<" + name + "/>")).RawToken()
	start, ok := token.(xml.StartElement)
	return ok && start.Name.Local == name && !strings.Contains(name, ":") && name != "xmlns"
}

func (n *node) isAttribute() bool { return strings.HasPrefix(n.name, "@") }

func (l *xmlLayout) template() (t template) {
	l.write(&t, l.root)
	return t
}

// write leaves out an attribute or a plain element whose value is null.
func (l *xmlLayout) write(t *template, n *node) {
	name := cmp.Or(n.name, "row")
	if len(n.children) == 0 {
		l.place(t, n, "<"+name+">", "</"+name+">")
		return
	}
	t.write("<" + name)
	for _, child := range n.children {
		if child.isAttribute() {
			l.place(t, child, " "+child.name[1:]+`="`, `"`)
		}
	}
	if t.write(">"); n.field != none {
		l.place(t, n, "", "")
	}
	for _, child := range n.children {
		if !child.isAttribute() {
			l.write(t, child)
		}
	}
	t.write("</" + name + ">")
}

func (l *xmlLayout) place(t *template, n *node, before, after string) {
	c := cell{field: n.field, before: before, after: after}
	if l.fields[n.field].isFree() {
		c.escape = escapeXML
	}
	t.place(c)
}

// xmlEscapes includes the white space that a parser would change.
var xmlEscapes = [256]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '"': "&quot;", '\t': "&#9;", '\n': "&#10;", '\r': "&#13;"}

var notInXML = &schema.Problem{Reason: "invalid_character", Cause: "has a character that XML cannot hold"}

// escapeXML refuses what encoding/xml would silently replace.
func escapeXML(dst, value []byte) ([]byte, *schema.Problem) {
	if !utf8.Valid(value) { // a rejected record may not be
		return dst, notInXML
	}
	for i, c := range value {
		switch {
		case xmlEscapes[c] != "":
			dst = append(dst, xmlEscapes[c]...)
		case c < ' ', c == 0xef && (bytes.HasPrefix(value[i:], []byte("\ufffe")) || bytes.HasPrefix(value[i:], []byte("\uffff"))):
			return dst, notInXML
		default:
			dst = append(dst, c)
		}
	}
	return dst, nil
}

func (l *xmlLayout) newReader() reader {
	return copying((&xmlReader{xmlLayout: l, seen: map[*node]bool{}}).read)
}

type xmlReader struct {
	*xmlLayout
	source  bytes.Reader
	decoder *xml.Decoder
	seen    map[*node]bool
	text    []byte
}

const (
	malformedXML   = "malformed_xml"
	schemaInstance = "http://www.w3.org/2001/XMLSchema-instance"
)

func (r *xmlReader) read(record []byte, into *fieldTexts) *schema.Problem {
	err := readWellFormed(r.root, func(root *node) error { return r.document(record, root, into) })
	return problemOf(err, malformedXML, "is not XML: ", "XML syntax error on ")
}

func (r *xmlReader) document(record []byte, root *node, into *fieldTexts) error {
	clear(r.seen)
	r.source.Reset(record)
	r.decoder = xml.NewDecoder(&r.source)
	// A column is UTF-8, whatever its document was when it was declared.
	r.decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	for roots := 0; ; {
		token, err := r.decoder.Token()
		switch token := token.(type) {
		case xml.CharData:
			if len(bytes.TrimSpace(token)) > 0 {
				return errors.New("it has text outside any element")
			}
		case xml.StartElement:
			if roots++; roots > 1 {
				return errors.New("it has a second root element")
			}
			if root != nil && root.name != "" && token.Name.Local != root.name {
				return &schema.Problem{Reason: WrongShape, Cause: fmt.Sprintf("has the root element %.80s, not %s", token.Name.Local, root.name)}
			}
			err = r.element(root, token, into)
		}
		switch {
		case errors.Is(err, io.EOF) && roots == 0:
			return errors.New("it has no element")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

// element reads to the end of an element, which stands at a node, or at none that is wanted.
func (r *xmlReader) element(n *node, start xml.StartElement, into *fieldTexts) error {
	if n == nil {
		return r.decoder.Skip()
	}
	if err := cmp.Or(r.enter(n), r.attributes(n, start.Attr, into)); err != nil {
		return err
	}
	for r.text = r.text[:0]; ; {
		token, err := r.decoder.Token()
		switch token := token.(type) {
		case xml.CharData:
			r.text = append(r.text, token...)
		case xml.StartElement:
			if n.field != none {
				return &schema.Problem{Reason: WrongShape, Cause: fmt.Sprintf("has an element inside %s, which should hold a value", n.name)}
			}
			err = r.element(n.byName[token.Name.Local], token, into)
		case xml.EndElement:
			if n.field != none && !slices.ContainsFunc(start.Attr, marksNil) {
				into.set(n.field, r.text)
			}
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func marksNil(a xml.Attr) bool {
	return a.Name == xml.Name{Space: schemaInstance, Local: "nil"} && (a.Value == "true" || a.Value == "1")
}

func (r *xmlReader) attributes(n *node, attributes []xml.Attr, into *fieldTexts) error {
	for _, a := range attributes {
		if child := n.byName["@"+a.Name.Local]; child != nil && a.Name.Space != "xmlns" {
			if err := r.enter(child); err != nil {
				return err
			}
			into.set(child.field, []byte(a.Value))
		}
	}
	return nil
}

// enter refuses a step that is taken twice, since to keep either would lose the other.
func (r *xmlReader) enter(n *node) error {
	if r.seen[n] {
		return &schema.Problem{Reason: WrongShape, Cause: "has more than one " + n.name}
	}
	r.seen[n] = true
	return nil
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
