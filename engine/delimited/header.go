package delimited

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
)

// layout is how one file's records are laid out.
type layout struct {
	dialect
	width     int   // fields in a record
	positions []int // of each wanted field
	start     int64 // offset of the first record
	firstLine int64
	titles    int // records above the header
}

const (
	usualDelimiters = ",;\t|"
	maxTitleLines   = 20
)

var (
	byteOrderMark = []byte("\xef\xbb\xbf")
	errNeedMore   = errors.New("the header is longer than what was read")
)

// newlineOf returns the byte that ends records: a carriage return only where there is no line feed at all.
func newlineOf(head []byte) byte {
	if bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(bytes.TrimRight(head, "\r"), '\r') >= 0 {
		return '\r'
	}
	return '\n'
}

// layoutOf reads the start of a file, or all of it. The schema names the
// columns, so the line that has them settles the delimiter and any title above.
func (s *Source) layoutOf(head []byte, all bool) (*layout, error) {
	start := len(head) - len(bytes.TrimPrefix(head, byteOrderMark))
	newline := newlineOf(head)
	if !s.Header {
		l := &layout{dialect: dialect{delimiter: cmp.Or(s.Delimiter, ','), newline: newline}, width: s.Width, start: int64(start), firstLine: 1}
		for _, f := range s.Fields {
			l.positions = append(l.positions, f.Position)
		}
		return l, nil
	}
	if start == len(head) {
		return nil, errors.New("the file is empty, but it should have a header")
	}
	if all && head[len(head)-1] != newline {
		head = append(slices.Clip(head), newline)
	}
	delimiters := []byte(usualDelimiters)
	if s.Delimiter != 0 {
		delimiters = []byte{s.Delimiter}
	}
	var best headerMatch
	for _, delimiter := range delimiters {
		match := s.findHeader(dialect{delimiter: delimiter, newline: newline}, head, start)
		if match.layout != nil && match.err == nil {
			return match.layout, nil
		}
		if match.found > best.found || best.err == nil {
			best = match
		}
	}
	switch {
	case !all && (best.err == nil || best.cutShort):
		return nil, errNeedMore
	case best.err == nil:
		return nil, errors.New("line 1: a quote in the header is never closed")
	}
	return nil, best.err
}

type headerMatch struct {
	layout   *layout
	found    int // wanted columns that the line has
	err      error
	cutShort bool // the search ran out of text
}

// findHeader returns the first line that names every wanted column, or else the one that names most.
func (s *Source) findHeader(d dialect, head []byte, start int) (best headerMatch) {
	widestTitle := 0
	for titles := range maxTitleLines {
		ends, whole, _ := splitRecord(d, head, start, nil)
		if !whole {
			best.cutShort = true
			break
		}
		line := int64(bytes.Count(head[:start], []byte{d.newline})) + 1
		names := fieldTexts(head, start, ends)
		lineStart := start
		start = int(ends[len(ends)-1]) + 1
		filled := len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" }))
		positions, found, err := s.matchNames(names)
		// A line above that is as full as this one may be data, which must not be passed over.
		if err == nil && filled > widestTitle {
			d.spaced = isSpaced(d, head, lineStart) && isSpaced(d, head, start)
			firstLine := int64(bytes.Count(head[:start], []byte{d.newline})) + 1
			return headerMatch{layout: &layout{d, len(names), positions, int64(start), firstLine, titles}}
		}
		if err == nil {
			err = errors.New("this looks like the header, but the lines above it look like rows; remove them")
		}
		if filled > 0 && (best.err == nil || found > best.found) {
			best = headerMatch{found: found, err: fmt.Errorf("line %d: %w", line, err)}
		}
		widestTitle = max(widestTitle, filled)
	}
	return best
}

// isSpaced reports whether a record has a space after every delimiter, as people type them.
func isSpaced(d dialect, text []byte, start int) bool {
	d.spaced = true
	ends, whole, _ := splitRecord(d, text, start, nil)
	return whole && len(ends) > 1 && d.delimiter != ' ' && !slices.ContainsFunc(ends[:len(ends)-1], func(end uint32) bool { return text[end+1] != ' ' })
}

func fieldTexts(record []byte, start int, ends []uint32) []string {
	texts := make([]string, len(ends))
	for i, end := range ends {
		field := bytes.TrimSpace(record[start:end])
		if len(field) >= 2 && field[0] == quote && field[len(field)-1] == quote {
			field = appendUnescaped(nil, field[1:len(field)-1])
		}
		texts[i], start = string(field), int(end)+1
	}
	return texts
}

// matchNames finds the position of each wanted field.
func (s *Source) matchNames(names []string) (positions []int, found int, err error) {
	var missing []string
	for i, at := range tabular.MatchNames(s.Fields, names) {
		f := s.Fields[i]
		switch len(at) {
		case 0:
			missing = append(missing, f.Heading())
		case 1:
			positions = append(positions, at[0])
		default:
			err = fmt.Errorf("the header has the column %s twice, as fields %d and %d", f.Heading(), at[0]+1, at[1]+1)
		}
	}
	if len(missing) > 0 {
		err = fmt.Errorf("the header %s lacks %s; give a column its `header`, or set `delimiter` or `header = false` on the source",
			text.AppendShown(nil, []byte(strings.Join(names, ", "))), strings.Join(missing, ", "))
	}
	return positions, len(s.Fields) - len(missing), err
}
