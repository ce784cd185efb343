package assist

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// Span is some bytes of a file.
type Span struct{ From, To int }

// holds counts both ends, as a cursor stands between bytes.
func (s Span) holds(offset int) bool { return s.From <= offset && offset <= s.To }

func (s Span) in(text []byte) string { return string(text[s.From:s.To]) }

// statement is an attribute, a block, or the start of one.
type statement struct {
	Span
	form   form
	name   Span
	labels []Span // with their quotes
	inner  Span   // an attribute's value, or a block's body
	body   []*statement
	indent int
}

type form uint8

const (
	unfinished form = iota
	attribute
	block
)

// deepestBlock is far past what the language has a use for.
const deepestBlock = 64

// outliner finds a file's statements. Unlike HCL's parser, it loses nothing after a mistake.
type outliner struct {
	text     []byte
	at       int
	comments []Span

	byIndent   bool // whatever is open ends at a line that is not indented under it
	unbalanced bool
}

// outline returns the file as a block, and its comments. Indentation counts only if the brackets do not pair.
func outline(text []byte) (file *statement, comments []Span) {
	for _, byIndent := range []bool{false, true} {
		o := &outliner{text: text, byIndent: byIndent, at: len(text) - len(bytes.TrimPrefix(text, []byte("\ufeff")))}
		file = &statement{form: block, indent: -1}
		if o.body(file, 0); !o.unbalanced || byIndent {
			comments = o.comments
			break
		}
	}
	return file, comments
}

func (o *outliner) sees(prefix string) bool { return bytes.HasPrefix(o.text[o.at:], []byte(prefix)) }

func (o *outliner) skipBlanks() {
	for o.sees(" ") || o.sees("\t") || o.sees("\r") {
		o.at++
	}
}

func (o *outliner) lineEnd() int { return o.find("\n") }

// find returns where a text next stands, or the end.
func (o *outliner) find(what string) int {
	if i := bytes.Index(o.text[o.at:], []byte(what)); i >= 0 {
		return o.at + i
	}
	return len(o.text)
}

func (o *outliner) skipComment() bool {
	from := o.at
	switch {
	case o.sees("#") || o.sees("//"):
		o.at = o.lineEnd()
		o.comments = append(o.comments, Span{from + 1, o.at})
	case o.sees("/*"):
		o.at += len("/*")
		end := o.find("*/")
		o.comments, o.at = append(o.comments, Span{from + 1, end}), min(end+len("*/"), len(o.text))
	}
	return o.at > from
}

func (o *outliner) skipSpace() {
	for o.skipBlanks(); o.sees("\n") || o.skipComment(); o.skipBlanks() {
		if o.sees("\n") {
			o.at++
		}
	}
}

// indent returns that of the line, and whether nothing else stands before this place on it.
func (o *outliner) indent() (int, bool) {
	before := bytes.TrimRight(o.text[:o.at], " \t")
	return o.at - len(before), len(before) == 0 || before[len(before)-1] == '\n'
}

func (o *outliner) endOfLineAbove() int { return bytes.LastIndexByte(o.text[:o.at], '\n') }

// leaves reports whether the line that starts here is outside what was opened at some indentation, and has a closer.
func (o *outliner) leaves(opened int, closer string) bool {
	indent, first := o.indent()
	return o.byIndent && first && (indent < opened || indent == opened && !o.sees(closer))
}

func (o *outliner) body(b *statement, depth int) {
	b.inner.From = o.at
	for {
		o.skipSpace()
		switch b.inner.To, b.To = o.at, o.at; {
		case o.at == len(o.text):
			o.unbalanced = o.unbalanced || depth > 0
			return
		case o.leaves(b.indent, "}"):
			b.inner.To, b.To = o.endOfLineAbove(), o.endOfLineAbove()
			return
		case o.sees("}"):
			if o.at++; depth > 0 {
				b.To = o.at
				return
			}
		default:
			b.body = append(b.body, o.statement(b, depth))
		}
	}
}

func (o *outliner) statement(within *statement, depth int) *statement {
	s := &statement{Span: Span{From: o.at}, indent: max(within.indent, 0)}
	if indent, first := o.indent(); first {
		s.indent = indent
	}
	s.name = o.name()
	if o.skipBlanks(); o.sees("=") {
		o.at++
		s.form, s.inner.From = attribute, o.at
		o.value(s.indent, len(o.text))
		s.inner.To, s.To = o.at, o.at
		return s
	}
	for label := o.label(); label.To > label.From; label = o.label() {
		s.labels = append(s.labels, label)
		o.skipBlanks()
	}
	if o.sees("{") && depth < deepestBlock {
		o.at++
		s.form = block
		o.body(s, depth+1)
		return s
	}
	for o.at < len(o.text) && !o.sees("\n") && !o.sees("}") {
		if !o.skipComment() {
			o.at++
		}
	}
	s.To = o.at
	return s
}

func inWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func inName(r rune) bool { return r == '-' || inWord(r) }

func (o *outliner) name() Span {
	from := o.at
	o.at = extend(o.text, Span{o.at, o.at}, inName).To
	return Span{from, o.at}
}

func (o *outliner) label() Span {
	from := o.at
	if !o.sees(`"`) {
		return o.name()
	}
	for o.at++; o.at < len(o.text) && !o.sees("\n"); o.at++ {
		if o.sees(`\"`) || o.sees(`\\`) {
			o.at++
		} else if o.sees(`"`) {
			o.at++
			break
		}
	}
	return Span{from, o.at}
}

// extend widens a span over the characters of some class on both sides.
func extend(text []byte, s Span, class func(rune) bool) Span {
	for r, size := utf8.DecodeLastRune(text[:s.From]); class(r); r, size = utf8.DecodeLastRune(text[:s.From]) {
		s.From -= size
	}
	for r, size := utf8.DecodeRune(text[s.To:]); class(r); r, size = utf8.DecodeRune(text[s.To:]) {
		s.To += size
	}
	return s
}
