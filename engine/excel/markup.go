package excel

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"
)

// maxTokenBytes is the size of the longest tag or text. Excel's own limit for a cell is 32,767 characters.
const maxTokenBytes = 1 << 20

var (
	errCutShort = errors.New("its XML is cut short")
	errMarkup   = errors.New("its XML is malformed")
	errTooLong  = errors.New("a tag or a text is over 1 MiB, the limit")
)

// markup reads the XML of a workbook's part, a tag at a time. It stands in for encoding/xml, which allocates for
// every token, and holds one of any size. Names lose their prefixes. After an error it acts as if at the end.
type markup struct {
	source io.Reader
	buffer []byte
	rest   []byte // what is unread of the buffer
	err    error

	// The last tag. The slices last until the next.
	name, attributes []byte
	depth            int  // elements that are open, with this one if it opens
	opens, hollow    bool // hollow is <name/>, whose end comes next

	gathering bool
	text      []byte
}

func newMarkup(source io.Reader) *markup {
	return &markup{source: source, buffer: make([]byte, 64<<10)}
}

func (m *markup) fail(err error) bool {
	if m.err == nil {
		m.err = err
	}
	return false
}

func (m *markup) readMore() bool {
	if len(m.rest) > maxTokenBytes {
		return m.fail(errTooLong)
	}
	if len(m.rest) == len(m.buffer) {
		m.buffer = make([]byte, 2*len(m.buffer))
	}
	kept := copy(m.buffer, m.rest)
	n, err := io.ReadAtLeast(m.source, m.buffer[kept:], 1)
	if m.rest = m.buffer[:kept+n]; errors.Is(err, io.EOF) {
		err = errCutShort
	}
	return err == nil || m.fail(err)
}

// through returns what comes before a mark, and passes both.
func (m *markup) through(mark string) ([]byte, bool) {
	for {
		if i := bytes.Index(m.rest, []byte(mark)); i >= 0 {
			before := m.rest[:i]
			m.rest = m.rest[i+len(mark):]
			return before, true
		}
		if !m.readMore() {
			return nil, false
		}
	}
}

func (m *markup) startsWith(prefix string) bool {
	for len(m.rest) < len(prefix) && bytes.HasPrefix([]byte(prefix), m.rest) {
		if !m.readMore() {
			return false
		}
	}
	return len(m.rest) >= len(prefix) && string(m.rest[:len(prefix)]) == prefix
}

// next moves to the next tag.
func (m *markup) next() bool {
	if m.hollow {
		m.depth, m.opens, m.hollow = m.depth-1, false, false
		return m.err == nil
	}
	for m.err == nil {
		if len(m.rest) > 0 && m.rest[0] == '<' {
			m.rest = m.rest[1:]
		} else if text, _ := m.through("<"); m.gathering {
			m.text = m.appendUnescaped(m.text, text)
		}
		switch {
		case len(m.text) > maxTokenBytes:
			m.fail(errTooLong)
		case len(m.rest) == 0 && !m.readMore():
		case m.rest[0] == '?':
			m.through("?>")
		case m.rest[0] != '!':
			return m.tag()
		case m.startsWith("!--"):
			m.through("-->")
		case m.startsWith("![CDATA["):
			if text, ok := m.through("]]>"); ok && m.gathering {
				m.text = append(m.text, text[len("![CDATA["):]...)
			}
		default:
			m.fail(errors.New("its XML has a DTD, which no workbook may"))
		}
	}
	return false
}

func (m *markup) tag() bool {
	var quote byte
	for end := 0; end < len(m.rest) || m.readMore(); end++ {
		switch c := m.rest[end]; {
		case c > '>':
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '>':
			tag := m.rest[:end]
			m.rest = m.rest[end+1:]
			return m.enter(tag)
		}
	}
	return false
}

func (m *markup) enter(tag []byte) bool {
	if len(tag) == 0 || tag[0] == '/' && m.depth == 0 {
		return m.fail(errMarkup)
	}
	if m.opens = tag[0] != '/'; !m.opens {
		m.depth--
		return m.err == nil
	}
	if m.hollow = tag[len(tag)-1] == '/'; m.hollow {
		tag = tag[:len(tag)-1]
	}
	start, end := 0, 0
	for ; end < len(tag) && tag[end] > ' '; end++ {
		if tag[end] == ':' {
			start = end + 1
		}
	}
	m.name, m.attributes, m.depth = tag[start:end], tag[end:], m.depth+1
	return m.err == nil
}

// child moves to the start of the next element that is directly inside the one at a depth. It is false at that one's end.
func (m *markup) child(depth int) bool {
	for m.depth >= depth && m.next() {
		if m.opens && m.depth == depth+1 {
			return true
		}
	}
	return false
}

// each calls f at the start of every element of a name that is directly inside the present one.
func (m *markup) each(name string, f func()) {
	for depth := m.depth; m.child(depth); {
		if m.is(name) {
			f()
		}
	}
}

func (m *markup) is(name string) bool { return string(m.name) == name }

// nextAttribute takes one from the present tag. Its value still has its escapes.
func (m *markup) nextAttribute() (name, value []byte, ok bool) {
	rest, start, at := m.attributes, 0, 0
	for ; at < len(rest) && rest[at] != '='; at++ {
		if rest[at] == ':' || rest[at] <= ' ' && start == at {
			start = at + 1
		}
	}
	if at == len(rest) {
		return nil, nil, false
	}
	for name = rest[start:at]; len(name) > 0 && name[len(name)-1] <= ' '; {
		name = name[:len(name)-1]
	}
	for at++; at < len(rest) && rest[at] <= ' '; {
		at++
	}
	if at < len(rest) && (rest[at] == '"' || rest[at] == '\'') {
		if n := bytes.IndexByte(rest[at+1:], rest[at]); n >= 0 {
			m.attributes = rest[at+n+2:]
			return name, rest[at+1 : at+1+n], true
		}
	}
	return nil, nil, m.fail(errMarkup)
}

// attribute returns one of the present tag's, or nothing.
func (m *markup) attribute(wanted string) string {
	defer func(all []byte) { m.attributes = all }(m.attributes)
	for name, value, ok := m.nextAttribute(); ok; name, value, ok = m.nextAttribute() {
		if string(name) == wanted {
			return string(m.appendUnescaped(nil, value))
		}
	}
	return ""
}

func (m *markup) flag(name string) bool {
	value := m.attribute(name)
	return value == "1" || value == "true"
}

// content returns the text of the present element, which lasts until the next call, and moves to its end.
func (m *markup) content() []byte {
	m.text, m.gathering = m.text[:0], true
	for depth := m.depth; m.child(depth); {
		m.fail(errMarkup)
	}
	m.gathering = false
	return m.text
}

var entities = map[string]rune{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\''}

// appendUnescaped also makes each line end a line feed, as XML does.
func (m *markup) appendUnescaped(dst, text []byte) []byte {
	for {
		i := 0
		for i < len(text) && text[i] != '&' && text[i] != '\r' {
			i++
		}
		if dst = append(dst, text[:i]...); i == len(text) {
			return dst
		}
		if text[i] == '\r' {
			dst, text = append(dst, '\n'), bytes.TrimPrefix(text[i+1:], []byte("\n"))
			continue
		}
		name, rest, closed := bytes.Cut(text[i+1:], []byte(";"))
		r, known := entities[string(name)]
		if digits, isNumber := bytes.CutPrefix(name, []byte("#")); isNumber {
			base := 10
			if hex, isHex := bytes.CutPrefix(digits, []byte("x")); isHex {
				digits, base = hex, 16
			}
			n, err := strconv.ParseUint(string(digits), base, 21)
			r, known = rune(n), err == nil && utf8.ValidRune(rune(n))
		}
		if !closed || !known {
			m.fail(fmt.Errorf("%w: &%.20s; is no character", errMarkup, name))
			return dst
		}
		dst, text = utf8.AppendRune(dst, r), rest
	}
}

// appendString appends the text of an element that has it whole or in runs, without any phonetic guide.
func (m *markup) appendString(dst []byte) []byte {
	start := len(dst)
	add := func() {
		if dst = appendUnmasked(dst, m.content()); len(dst)-start > maxTokenBytes {
			m.fail(errTooLong)
		}
	}
	for depth := m.depth; m.child(depth); {
		if m.is("t") {
			add()
		} else if m.is("r") {
			m.each("t", add)
		}
	}
	return dst
}
