package assist

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/lang/diag"
)

// cursor is a place in a file, and what stands around it.
type cursor struct {
	*mender
	offset int
	blocks []*statement // around it, from the file inwards
	on     *statement   // nil between statements
	part   part
	label  int       // which one
	open   []opening // in a value
}

// part is one of a statement.
type part uint8

const (
	nowhere part = iota
	onName
	onLabel
	onValue
)

func newCursor(text []byte, offset int) *cursor {
	c := &cursor{mender: newMender(text), offset: min(max(offset, 0), len(text))}
	for c.on = c.file; c.on != nil && c.on.form == block && (c.on == c.file || c.on.inner.holds(c.offset)); {
		body := c.on.body
		c.blocks, c.on = append(c.blocks, c.on), nil
		if i := slices.IndexFunc(body, func(s *statement) bool { return s.holds(c.offset) }); i >= 0 {
			c.on = body[i]
		}
	}
	switch {
	case slices.ContainsFunc(c.comments, func(s Span) bool { return s.holds(c.offset) }):
	case c.on == nil || c.on.name.holds(c.offset):
		c.part = onName
	case c.on.form == attribute && c.on.inner.holds(c.offset):
		c.part, c.open = onValue, (&outliner{text: text, at: c.on.inner.From}).value(0, c.offset)
	case c.on.form != attribute:
		if c.label = slices.IndexFunc(c.on.labels, func(s Span) bool { return c.unquoted(s).holds(c.offset) }); c.label >= 0 {
			c.part = onLabel
		} else if len(c.on.labels) == 0 && c.on.form == unfinished {
			c.part, c.label = onLabel, 0
		}
	}
	return c
}

func (c *cursor) unquoted(label Span) Span {
	if c.text[label.From] == '"' {
		if label.From++; label.To > label.From && c.text[label.To-1] == '"' {
			label.To--
		}
	}
	return label
}

func (c *cursor) within() *statement { return c.blocks[len(c.blocks)-1] }

// inText reports whether the cursor is in a string, and not in one's interpolation.
func (c *cursor) inText() bool { return len(c.open) > 0 && c.open[len(c.open)-1].isText() }

// word returns the name, with any dots, that the cursor touches. In a row expression, a dash is a minus.
func (c *cursor) word() Span {
	return extend(c.text, Span{c.offset, c.offset}, func(r rune) bool { return r == '.' || inWord(r) || r == '-' && !c.inText() })
}

// wholeText returns the content of the string that the cursor is in.
func (c *cursor) wholeText() Span {
	end := c.offset
	for end < len(c.text) && !strings.ContainsRune("\"\r\n", rune(c.text[end])) {
		end++
	}
	return Span{c.open[len(c.open)-1].from, end}
}

// nameQuestion asks what may start a statement.
func (c *cursor) nameQuestion() edit {
	return edit{c.within(), c.on, diag.Cursor + " {}\n" + diag.Cursor + " = 0"}
}

// labelQuestion asks what the first label may be, of a block that has some more.
func (c *cursor) labelQuestion(more int) edit {
	return edit{c.within(), c.on, c.on.name.in(c.text) + ` "` + diag.Cursor + `"` + strings.Repeat(" "+diag.Cursor, more) + " {}"}
}

// valueQuestion puts a word in the brackets that are open at the cursor, with nothing beside it.
func (c *cursor) valueQuestion(word string) edit {
	if c.inText() {
		word = c.inAggregate(word)
	}
	for _, p := range slices.Backward(c.open) {
		switch name := p.name.in(c.text); {
		case p.isText():
			word = `"` + word + `"`
		case p.mark == "{" && name == "":
			word = "{ " + word + ` = "" }`
		case p.mark == "{":
			word = "{ " + name + " = " + word + " }"
		default:
			word = name + p.mark + word + closers[p.mark]
		}
	}
	return edit{c.within(), c.on, c.on.name.in(c.text) + " = " + word}
}

// rowPrefix returns the calls that are open in a row expression at the cursor, and whether a literal is.
func (c *cursor) rowPrefix() (calls []string, inLiteral bool) {
	for at := c.open[len(c.open)-1].from; at < c.offset; at++ {
		switch b := c.text[at]; {
		case b == '\'':
			inLiteral = !inLiteral
		case inLiteral:
		case b == '(':
			calls = append(calls, extend(c.text[:at], Span{at, at}, inWord).in(c.text))
		case b == ')' && len(calls) > 0:
			calls = calls[:len(calls)-1]
		}
	}
	return calls, inLiteral
}

// inAggregate keeps the one kind of call whose argument has other names in reach.
func (c *cursor) inAggregate(word string) string {
	calls, _ := c.rowPrefix()
	if i := slices.IndexFunc(calls, func(name string) bool { return aggregate.Lookup(name) != nil }); i >= 0 {
		return calls[i] + "(" + word + ")"
	}
	return word
}
