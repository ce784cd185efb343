package assist

import (
	"bytes"

	"github.com/partita-etl/partita/schema/lazy"
)

// opening is a bracket, a string or a heredoc that has not been closed.
type opening struct {
	mark string // ( [ { ${ " or <<
	from int    // of what is inside
	name Span   // the function that is called, or the key of the map's present entry
}

var (
	closers       = map[string]string{"(": ")", "[": "]", "{": "}", "${": "}", `"`: `"`, "<<": `"`}
	heredocHeader = lazy.Regexp(`^<<-?([\pL_][\pL\pN_-]*)\r?\n`)
)

func (p opening) isText() bool { return p.mark == `"` || p.mark == "<<" }

// value passes over that of an attribute at some indentation, up to a limit, and returns what is open there.
func (o *outliner) value(indent, limit int) (open []opening) {
	entry := o.at // where a map's present key would start
	for o.at < limit {
		if len(open) == 0 && (o.sees("\n") || o.sees("}")) {
			return nil
		}
		inner := &opening{}
		if len(open) > 0 {
			inner = &open[len(open)-1]
		}
		switch {
		case inner.mark == `"`:
			open = o.inString(open)
		case o.skipComment():
		case o.sees("\n"):
			if o.skipSpace(); o.leaves(indent, closers[inner.mark]) {
				o.at = o.endOfLineAbove()
				return open
			}
			entry, inner.name = o.at, keptName(inner)
		case o.sees(","):
			o.at++
			entry, inner.name = o.at, keptName(inner)
		case inner.mark == "{" && inner.name.To == 0 && (o.sees("=") || o.sees(":")):
			inner.name = Span{max(entry, inner.from), o.at}
			o.at++
		default:
			open = o.inCode(open, indent, limit)
		}
	}
	o.unbalanced = o.unbalanced || len(open) > 0
	return open
}

// keptName returns an opening's name after a separator, which ends a map's entry but not a call.
func keptName(p *opening) Span {
	if p.mark == "{" {
		return Span{}
	}
	return p.name
}

func (o *outliner) inString(open []opening) []opening {
	switch {
	case o.sees("\n"):
		return open[:len(open)-1]
	case o.sees(`"`):
		open = open[:len(open)-1]
	case o.sees(`\"`) || o.sees(`\\`) || o.sees("$${") || o.sees("%%{"):
		o.at++
	case o.sees("${") || o.sees("%{"):
		o.at++
		open = append(open, opening{mark: "${", from: o.at + 1})
	}
	o.at++
	return open
}

func (o *outliner) inCode(open []opening, indent, limit int) []opening {
	switch mark := string(o.text[o.at : o.at+1]); mark {
	case "(":
		open = append(open, opening{mark, o.at + 1, extend(o.text[:o.at], Span{o.at, o.at}, inName)})
	case "[", "{", `"`:
		open = append(open, opening{mark: mark, from: o.at + 1})
	case ")", "]", "}":
		if len(open) > 0 {
			matches := closers[open[len(open)-1].mark] == mark
			if open = open[:len(open)-1]; !matches {
				o.unbalanced = true
				return open // it is for something further out
			}
		}
	case "<":
		if header := heredocHeader().FindSubmatch(o.text[o.at:]); header != nil {
			o.at += len(header[0])
			from := o.at
			if end := o.heredoc(header[1], indent); from <= limit && limit <= end {
				open = append(open, opening{mark: "<<", from: from})
			}
			return open
		}
	}
	o.at++
	return open
}

// heredoc passes over one's lines and its marker, and returns where its text ends. With no marker, it ends by indentation.
func (o *outliner) heredoc(marker []byte, indent int) (end int) {
	at, outdented := o.at, -1
	for line := range bytes.Lines(o.text[o.at:]) {
		content := bytes.TrimSpace(line)
		if bytes.Equal(content, marker) {
			o.at = at + bytes.Index(line, marker) + len(marker)
			return at - 1
		} else if outdented < 0 && len(content) > 0 && len(line)-len(bytes.TrimLeft(line, " \t")) <= indent {
			outdented = at - 1
		}
		at += len(line)
	}
	if o.at = at; outdented >= 0 {
		o.at = outdented
	}
	return o.at
}
