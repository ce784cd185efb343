package delimited

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"
)

// Syntax is what marks fields and records. The zero one is that of CSV, with the delimiter left to the header.
// Neither of the delimiter and the ending holds the other, or the quote, or the escape.
type Syntax struct {
	Delimiter  string
	Ending     string // by default a text's own line ends
	Quote      byte   // by default "
	Unquoted   bool   // there is none
	Escape     byte   // if set, it makes a quote, a delimiter, a line end or itself plain text
	QuotedNull bool   // null may stand in quotes too
	Final      bool   // the last field has a delimiter too
}

// QuoteMark returns the quote, or 0 if there is none.
func (s Syntax) QuoteMark() byte {
	if s.Unquoted {
		return 0
	}
	return cmp.Or(s.Quote, '"')
}

// EndsLines reports whether an ending is a line feed or a carriage return, before which any carriage returns are dropped.
func EndsLines(ending string) bool { return ending == "\n" || ending == "\r" }

// Escapable returns what the escape makes plain, itself first, given the delimiter and the ending. Before anything else it is text.
func (s Syntax) Escapable() []string {
	if s.Escape == 0 {
		return nil
	}
	all := []string{string(s.Escape)}
	for _, marks := range []string{strings.Trim(string(s.QuoteMark()), "\x00"), s.Delimiter, s.Ending, "\r", "\n"} {
		if _, size := utf8.DecodeRuneInString(marks); size > 0 && !strings.Contains(strings.Join(all, ""), marks[:size]) {
			all = append(all, marks[:size])
		}
	}
	return all
}

// marks is the bytes that a scan looks for. The assembly depends on this layout.
type marks struct {
	delimiter, newline byte // the first of each
	quote              byte // 0 for none
}

// dialect is a syntax, settled for one text.
type dialect struct {
	marks
	separator, ending []byte
	escape            byte
	escapable         []string
	endsLines, final  bool
	quotedNull        bool
	spaced            bool // a space after a delimiter is part of it
}

func (s Syntax) dialect(delimiter, ending string) *dialect {
	s.Delimiter, s.Ending = delimiter, ending
	return &dialect{
		marks: marks{delimiter[0], ending[0], s.QuoteMark()}, quotedNull: s.QuotedNull, separator: []byte(delimiter), ending: []byte(ending),
		escape: s.Escape, escapable: s.Escapable(), endsLines: EndsLines(ending), final: s.Final,
	}
}

// scannable reports whether a scan can find its fields. It pads its text with zeros.
func (d *dialect) scannable() bool {
	siftable := len(d.separator) <= longestSifted && !bytes.ContainsAny(d.separator, "\r\n")
	return d.endsLines && (len(d.separator) == 1 || siftable) && d.delimiter != 0
}

// endsRecord reports whether the field whose end is at an offset is its record's last.
func (d *dialect) endsRecord(text []byte, end uint32) bool {
	return text[end] == d.ending[len(d.ending)-1] && (len(d.ending) == 1 || bytes.HasSuffix(text[:end+1], d.ending))
}

// linesIn returns how many lines some whole records take up. Where they end in no line end, each counts as one.
func (d *dialect) linesIn(text []byte, records int) int {
	if last := d.ending[len(d.ending)-1:]; d.endsLines || last[0] == '\n' {
		return bytes.Count(text, last)
	}
	return records
}

func (d *dialect) opens(field []byte) bool {
	return len(field) > 0 && field[0] == d.quote && d.quote != 0
}

// escapes reports whether text starts with an escape that has an effect.
func (d *dialect) escapes(text []byte) bool {
	if text[0] != d.escape {
		return false
	}
	for _, plain := range d.escapable {
		if bytes.HasPrefix(text[1:], []byte(plain)) {
			return true
		}
	}
	return false
}

// trimReturns drops the carriage returns that end a line, however many.
func (d *dialect) trimReturns(line []byte) []byte {
	if !d.endsLines {
		return line
	}
	trimmed := bytes.TrimRight(line, "\r")
	if d.escape != 0 && len(trimmed) < len(line) && (len(trimmed)-len(bytes.TrimRight(trimmed, string(d.escape))))%2 == 1 {
		return line[:len(trimmed)+1]
	}
	return trimmed
}
