package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/schema/lazy"
)

// Margins is the lines of a text file that stand above and below its records.
type Margins struct {
	Skip           int // lines, above the title
	Title, Trailer Template
}

// Any reports whether there are margins.
func (m *Margins) Any() bool { return m.Above()+len(m.Trailer) > 0 }

// Above returns how many lines stand above the records, or above their header.
func (m *Margins) Above() int { return m.Skip + len(m.Title) }

// Template is some lines in which {rows} is the number of records, {rows:N} that in N digits, and {any} any text.
type Template []TemplateLine

// TemplateLine is one of them.
type TemplateLine struct {
	Text    string
	Pattern *regexp.Regexp // of the whole line, without trailing blanks. Each group is the number of records.
}

const (
	anyText        = "{any}"
	trailingBlanks = " \t\r\x1a"
)

var placeholder = lazy.Regexp(`\{(?:any|rows(?::([1-9]|1\d))?)\}`)

// NewTemplate reads lines that line feeds part.
func NewTemplate(source string) (t Template, _ error) {
	for line := range strings.SplitSeq(strings.TrimSuffix(source, "\n"), "\n") {
		trimmed := strings.TrimRight(line, trailingBlanks)
		if strings.Contains(placeholder().ReplaceAllString(line, ""), "{rows") {
			return nil, errors.New("a row count is written {rows}, or {rows:N} with N from 1 to 19")
		}
		literals, pattern := placeholder().Split(trimmed, -1), "(?s)^"
		for i, match := range placeholder().FindAllStringSubmatch(trimmed, -1) {
			switch pattern += regexp.QuoteMeta(literals[i]); {
			case match[0] == anyText:
				pattern += ".*?"
			case match[1] == "":
				pattern += " *([0-9]+)"
			default:
				pattern += "([ 0-9]{" + match[1] + "})"
			}
		}
		compiled, err := regexp.Compile(pattern + regexp.QuoteMeta(literals[len(literals)-1]) + "$")
		if err != nil {
			return nil, err
		}
		t = append(t, TemplateLine{line, compiled})
	}
	return t, nil
}

// CountsRows reports whether it has the number of records.
func (t Template) CountsRows() bool {
	return slices.ContainsFunc(t, func(line TemplateLine) bool { return line.Pattern.NumSubexp() > 0 })
}

// IsOpen reports whether it has {any}, and so cannot be written.
func (t Template) IsOpen() bool {
	return slices.ContainsFunc(t, func(line TemplateLine) bool { return strings.Contains(line.Text, anyText) })
}

// HasBlankLine reports whether a line is blank.
func (t Template) HasBlankLine() bool {
	return slices.ContainsFunc(t, func(line TemplateLine) bool { return strings.TrimRight(line.Text, trailingBlanks) == "" })
}

// Filled returns the lines, each with an ending.
func (t Template) Filled(rows int64, ending string) (lines []byte, err error) {
	for _, line := range t {
		filled := placeholder().ReplaceAllStringFunc(line.Text, func(match string) string {
			width, _ := strconv.Atoi(strings.Trim(match, "{rows:}"))
			digits := fmt.Sprintf("%0*d", width, rows)
			if width > 0 && len(digits) > width {
				err = fmt.Errorf("the trailer's %s cannot hold %d rows", match, rows)
			}
			return digits
		})
		lines = append(append(lines, filled...), ending...)
	}
	return lines, err
}

// match returns the counts in a file's line, or what it should be.
func (l TemplateLine) match(line []byte) (counts []int64, _ error) {
	line = bytes.TrimRight(line, trailingBlanks)
	groups := l.Pattern.FindSubmatch(line)
	for _, group := range groups[min(len(groups), 1):] {
		if count, err := strconv.ParseInt(string(bytes.TrimSpace(group)), 10, 64); err == nil {
			counts = append(counts, count)
		}
	}
	if len(counts) != len(groups)-1 {
		return nil, fmt.Errorf("should be %q, but is %s", l.Text, text.AppendShown(nil, line))
	}
	return counts, nil
}

// ErrNeedMore says that the start of a file, as far as it has been read, does not yet show its layout.
var ErrNeedMore = errors.New("more of the file is needed")

// passTop checks the lines above the records, and returns their size. all says that head is the whole file.
func (m *Margins) passTop(head []byte, all bool, ending string) (int, error) {
	rest := head
	for i := range m.Above() {
		line, after, ended := bytes.Cut(rest, []byte(ending))
		switch {
		case !ended && !all:
			return 0, ErrNeedMore
		case len(rest) == 0:
			return 0, fmt.Errorf("the file ends after %d of the %d lines that should stand above its rows", i, m.Above())
		case i >= m.Skip:
			if _, err := m.Title[i-m.Skip].match(line); err != nil {
				return 0, fmt.Errorf("line %d: the title %w", i+1, err)
			}
		}
		rest = after
	}
	return len(head) - len(rest), nil
}

// lastLines returns up to n last lines that are not blank, and where the first of them starts.
func lastLines(data []byte, ending string, n int) (lines [][]byte, start int) {
	start = len(data)
	for end := start; end >= 0 && len(lines) < n; end = start - len(ending) {
		if start = bytes.LastIndex(data[:end], []byte(ending)) + len(ending); start < len(ending) {
			start = 0
		}
		if line := data[start:end]; len(bytes.TrimRight(line, trailingBlanks+"\n")) > 0 {
			lines = append(lines, line)
		}
	}
	slices.Reverse(lines)
	return lines, start
}

// cutTrailer checks the end of a file, and returns what stands before its trailer, and the counts in that.
func (m *Margins) cutTrailer(end []byte, ending string) (records []byte, counts []int64, _ error) {
	lines, start := lastLines(end, ending, len(m.Trailer))
	if len(lines) < len(m.Trailer) {
		return nil, nil, errors.New("the trailer is missing, so the file may be cut short")
	}
	for i, line := range lines {
		found, err := m.Trailer[i].match(bytes.TrimRight(line, trailingBlanks+"\n"))
		if err != nil {
			return nil, nil, fmt.Errorf("the trailer %w; the file may be cut short", err)
		}
		counts = append(counts, found...)
	}
	return end[:start], counts, nil
}
