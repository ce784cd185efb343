package delimited

import "github.com/partita-etl/partita/schema"

// AppendField appends a value that is not null as a field, in quotes if it needs them.
func AppendField(dst, value []byte, delimiter byte) []byte {
	if needsQuotes(value, delimiter) {
		return appendQuoted(dst, value)
	}
	return append(dst, value...)
}

// Splitter cuts up a record that is a column's value. A file's rules hold, except that line ends are plain text.
type Splitter struct {
	Delimiter byte

	text, unescaped []byte
	ends            []uint32
}

// neverInUTF8 stands for the end of the line.
const neverInUTF8 = 0xff

var badQuotes = &schema.Problem{Reason: MalformedQuotes, Cause: "has a quoted field that does not end at a delimiter; a quote inside one must be doubled"}

// Split takes the next record, and returns how many fields it has.
func (s *Splitter) Split(record []byte) (int, *schema.Problem) {
	s.text = append(append(s.text[:0], record...), neverInUTF8)
	var whole, malformed bool
	s.ends, whole, malformed = splitRecord(dialect{delimiter: s.Delimiter, newline: neverInUTF8}, s.text, 0, append(s.ends[:0], ^uint32(0)))
	if !whole || malformed {
		return 0, badQuotes
	}
	fields := len(s.ends) - 1
	// A file may have a carriage return after its last closing quote.
	if last := s.raw(fields - 1); len(last) > 0 && last[0] == quote && last[len(last)-1] != quote {
		return 0, badQuotes
	}
	return fields, nil
}

func (s *Splitter) raw(i int) []byte { return s.text[s.ends[i]+1 : s.ends[i+1]] }

// Field returns a field's text, which lasts until the next call, and whether it was in quotes.
func (s *Splitter) Field(i int) (text []byte, quoted bool) {
	field := s.raw(i)
	if len(field) == 0 || field[0] != quote {
		return field, false
	}
	s.unescaped = appendUnescaped(s.unescaped[:0], field[1:len(field)-1])
	return s.unescaped, true
}
