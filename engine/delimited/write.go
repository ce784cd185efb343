package delimited

import (
	"bytes"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// AmbiguousText is the reason for which a value is refused if it would not read back as it is.
const AmbiguousText = "ambiguous_text"

var (
	holdsMarks  = &schema.Problem{Reason: AmbiguousText, Cause: "holds the delimiter or a record's ending, and the target has no `quote` or `escape`"}
	readsAsNull = &schema.Problem{Reason: AmbiguousText, Cause: "is the null marker, and the target has no `quote`"}
)

// Clashes returns what a bare value must not hold, and what it must not end in, since the next mark would complete another.
func (s Syntax) Clashes() (within, atEnd []string) {
	within = []string{s.Delimiter, s.Ending}
	for _, mark := range within {
		for cut := 1; cut < len(mark); cut++ {
			if strings.HasPrefix(s.Delimiter, mark[cut:]) || strings.HasPrefix(s.Ending, mark[cut:]) {
				atEnd = append(atEnd, mark[:cut])
			}
		}
	}
	if !s.Unquoted || strings.ContainsAny(s.Ending, "\r\n") {
		within = append(within, "\r", "\n")
	}
	for _, mark := range []byte{s.QuoteMark(), s.Escape} {
		if mark != 0 {
			within = append(within, string(mark))
		}
	}
	return within, atEnd
}

// speller writes fields in any syntax.
type speller struct {
	Syntax
	quote                    byte
	within, atEnd, escapable []string
	suspect                  [256]bool // the bytes that any of those start with
}

func newSpeller(s Syntax) *speller {
	p := &speller{Syntax: s, quote: s.QuoteMark(), escapable: s.Escapable()}
	p.within, p.atEnd = s.Clashes()
	for _, mark := range slices.Concat(p.within, p.escapable) {
		p.suspect[mark[0]] = true
	}
	return p
}

func (p *speller) isPlain(value []byte) bool {
	for _, c := range value {
		if p.suspect[c] {
			return false
		}
	}
	return true
}

func (p *speller) clashes(value []byte) bool {
	return !p.isPlain(value) && (slices.ContainsFunc(p.within, func(mark string) bool { return bytes.Contains(value, []byte(mark)) }) ||
		slices.ContainsFunc(p.atEnd, func(mark string) bool { return bytes.HasSuffix(value, []byte(mark)) }))
}

// appendField appends a value that is not null, and that its rule has passed.
func (p *speller) appendField(dst, value []byte, null string, alwaysQuoted bool) []byte {
	switch {
	case p.Unquoted && (p.Escape == 0 || p.isPlain(value)):
	case p.Unquoted:
		for at, c := range value {
			if p.suspect[c] && slices.ContainsFunc(p.escapable, func(mark string) bool { return bytes.HasPrefix(value[at:], []byte(mark)) }) {
				dst = append(dst, p.Escape)
			}
			dst = append(dst, c)
		}
		return dst
	case alwaysQuoted || len(value) == 0 || string(value) == null || p.clashes(value):
		return p.appendQuoted(dst, value)
	}
	return append(dst, value...)
}

func (p *speller) appendQuoted(dst, value []byte) []byte {
	if p.Escape == 0 {
		return appendQuoted(dst, value, p.quote)
	}
	dst = append(dst, p.quote)
	for _, c := range value {
		if c == p.quote || c == p.Escape {
			dst = append(dst, p.Escape)
		}
		dst = append(dst, c)
	}
	return append(dst, p.quote)
}

// Rule returns what a field's text must pass to be written, or nil if any can be.
func (t *Target) Rule(f schema.Field) text.Rule {
	null := f.Spelling.NullMarker()
	if !t.Unquoted || null == "" && (t.Escape != 0 || !t.mayClash(f)) {
		return nil
	}
	p := newSpeller(t.Syntax)
	return func(value []byte) *schema.Problem {
		switch {
		case t.Escape == 0 && p.clashes(value):
			return holdsMarks
		case null != "" && string(value) == null && (t.Escape == 0 || p.isPlain(value)):
			return readsAsNull
		}
		return nil
	}
}

// mayClash reports whether a field's text may hold a mark.
func (t *Target) mayClash(f schema.Field) bool {
	return vector.ClassOf(f.Type) == vector.Text || f.Format != nil || f.Spelling.Marks != schema.Marks{} ||
		!strings.Contains(usualDelimiters, t.Delimiter) || strings.Trim(t.Ending, "\r\n") != ""
}

// appendRecords is Joiner.Append for any syntax.
func (e *encoder) appendRecords(dst []byte) []byte {
	for row := range e.texts[0].Len() {
		for i := range e.texts {
			if v, s := &e.texts[i], &e.Fields[i].Spelling; v.IsNull(row) {
				dst = append(dst, s.NullMarker()...)
			} else {
				dst = e.speller.appendField(dst, v.Text(row), s.NullMarker(), e.QuoteAll && !s.Bare)
			}
			dst = append(dst, e.Delimiter...)
		}
		dst = e.endRecord(dst)
	}
	return dst
}

// endRecord ends fields that each have a delimiter after them.
func (t *Target) endRecord(fields []byte) []byte {
	if !t.Final {
		fields = fields[:len(fields)-len(t.Delimiter)]
	}
	return append(fields, t.Ending...)
}
