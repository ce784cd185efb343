package delimited

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/schema"
)

// layout is how one file's records are laid out.
type layout struct {
	*dialect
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

var byteOrderMark = []byte("\xef\xbb\xbf")

// layoutOf reads the start of a file, or all of it. The schema names the
// columns, so the line that has them settles the delimiter and any title above.
func (s *Source) layoutOf(head tabular.Head) (*layout, error) {
	if bytes.Count(head.Text[:min(len(head.Text), 8)], []byte{0}) >= 3 && !strings.Contains(s.Delimiter+s.Ending, "\x00") {
		return nil, errors.New("it starts with zero bytes, as binary files and UTF-16 without a byte order mark do; if it is text, set `encoding`")
	}
	if !s.Header {
		l := &layout{dialect: s.dialect(cmp.Or(s.Delimiter, ","), head.Ending), width: s.Width, firstLine: head.Above + 1}
		for _, f := range s.Fields {
			l.positions = append(l.positions, f.Position)
		}
		if s.Final {
			l.width++
		}
		return l, nil
	}
	if len(head.Text) == 0 && head.All {
		return nil, errors.New("the file is empty, but it should have a header")
	}
	if head.All && !bytes.HasSuffix(head.Text, []byte(head.Ending)) {
		head.Text = append(slices.Clip(head.Text), head.Ending...)
	}
	var best headerMatch
	for _, delimiter := range s.delimiters(head.Ending) {
		match := s.findHeader(s.dialect(delimiter, head.Ending), head)
		if match.layout != nil && match.err == nil {
			return match.layout, nil
		}
		if match.found > best.found || best.err == nil {
			best = match
		}
	}
	switch {
	case !head.All && (best.err == nil || best.cutShort):
		return nil, tabular.ErrNeedMore
	case best.err == nil && !best.cutShort || len(bytes.TrimSpace(head.Text)) == 0:
		return nil, errors.New("the file starts with empty lines, but it should have a header")
	case best.err == nil:
		return nil, fmt.Errorf("line %d: a quote in the header is never closed", head.Above+1)
	}
	return nil, best.err
}

// delimiters returns those that a header may have.
func (s *Source) delimiters(ending string) []string {
	if s.Delimiter != "" {
		return []string{s.Delimiter}
	}
	return slices.DeleteFunc(strings.Split(usualDelimiters, ""), func(delimiter string) bool { return strings.Contains(ending, delimiter) })
}

type headerMatch struct {
	layout   *layout
	found    int // wanted columns that the line has
	err      error
	cutShort bool // the search ran out of text
}

// findHeader returns the first line that names every wanted column, or else the one that names most.
func (s *Source) findHeader(d *dialect, head tabular.Head) (best headerMatch) {
	widestTitle, start := 0, 0
	lineAfter := func(records int) int64 { return head.Above + int64(d.linesIn(head.Text[:start], records)) + 1 }
	for titles := range maxTitleLines {
		ends, whole, _ := d.splitRecord(head.Text, start, nil)
		if len(ends) > schema.MaxColumns {
			return headerMatch{found: len(s.Fields), err: fmt.Errorf("line %d has over %d columns, the limit; check `record_ending`", lineAfter(titles), schema.MaxColumns)}
		}
		if !whole {
			best.cutShort = true
			break
		}
		line, lineStart := lineAfter(titles), start
		names := d.fieldTexts(head.Text, start, ends)
		if start = int(ends[len(ends)-1]) + 1; s.Final && names[len(names)-1] != "" {
			names = append(names, "")
		}
		filled := len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" }))
		positions, found, err := s.matchNames(names)
		// A line above that is as full as this one may be data, which must not be passed over.
		if err == nil && filled > widestTitle {
			d.spaced = isSpaced(*d, head.Text, lineStart) && isSpaced(*d, head.Text, start)
			return headerMatch{layout: &layout{d, len(names), positions, int64(start), lineAfter(titles + 1), titles}}
		}
		if err == nil {
			err = errors.New("this looks like the header, but the lines above it look like rows; remove them, or set `skip_lines`")
		}
		if filled > 0 && (best.err == nil || found > best.found) {
			best = headerMatch{found: found, err: fmt.Errorf("line %d: %w", line, err)}
		}
		widestTitle = max(widestTitle, filled)
	}
	return best
}

// isSpaced reports whether a record has a space after its delimiters, as people type them. One before a quote may lack it.
func isSpaced(d dialect, text []byte, start int) bool {
	d.spaced = true
	ends, whole, _ := d.splitRecord(text, start, nil)
	if !whole || len(d.separator) > 1 || d.delimiter == ' ' {
		return false
	}
	spaces := 0
	for _, end := range ends[:len(ends)-1] {
		if text[end+1] == ' ' {
			spaces++
		} else if !d.opens(text[end+1:]) {
			return false
		}
	}
	return spaces > 0
}

func (d *dialect) fieldTexts(record []byte, start int, ends []uint32) []string {
	texts := make([]string, len(ends))
	for i, end := range ends {
		mark := d.separator
		if i == len(ends)-1 {
			mark = d.ending
		}
		field := bytes.TrimSpace(record[start : int(end)+1-len(mark)])
		quoted := len(field) >= 2 && d.opens(field) && field[len(field)-1] == d.quote
		if quoted {
			field = field[1 : len(field)-1]
		}
		field = d.appendUnescaped(nil, field, quoted)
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
	if header := strings.Join(names, ", "); len(missing) > 0 && !utf8.ValidString(header) {
		err = fmt.Errorf("the header %s is not UTF-8; set `encoding` or `compression` on the source", text.AppendShown(nil, []byte(header)))
	} else if len(missing) > 0 {
		err = fmt.Errorf("the header %s lacks %s; give a column its `header`, or set `delimiter` or `header = false` on the source",
			text.AppendShown(nil, []byte(header)), strings.Join(missing, ", "))
	}
	return positions, len(s.Fields) - len(missing), err
}
