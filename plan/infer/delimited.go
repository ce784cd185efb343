package infer

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/schema"
)

// headBytes is how much of a text shows its delimiter and its header.
const headBytes = 4 << 20

// likelyDelimiters are tried in this order.
var likelyDelimiters = []string{",", ";", "\t", "|", "\x01", "\x1f"}

// head returns the start of the text, and whether that is all of it.
func (i *inference) head() (text string, all bool, err error) {
	from, err := i.file.OpenText(i.packing)
	if err != nil {
		return "", false, err
	}
	head, err := io.ReadAll(io.LimitReader(from, headBytes))
	if err = cmp.Or(err, from.Close()); err == nil && bytes.Count(head[:min(len(head), 8)], []byte{0}) >= 3 {
		err = fmt.Errorf("%s is not text, or is UTF-16 without a byte order mark; state its format or its encoding with --set", i.file.Name)
	}
	return string(head), len(head) < headBytes, err
}

// syntax is enough of a file's to find its shape. The engine's reader has the last word.
type syntax struct{ delimiter, quote, escape, ending string }

// split returns the first records that show anything.
func (s syntax) split(text string, all bool) (rows [][]string) {
	var row []string
	var field strings.Builder
	if all {
		text += s.ending
	}
	for quoted := false; text != "" && len(rows) < headRows && len(row) <= schema.MaxColumns; {
		skip := func(mark string) (found bool) {
			text, found = strings.CutPrefix(text, mark)
			return found
		}
		switch {
		case s.escape != "" && len(text) > 1 && strings.Contains(s.escape+s.quote+s.delimiter+"\r\n", text[1:2]) && skip(s.escape), quoted && strings.HasPrefix(text, s.quote+s.quote) && skip(s.quote):
		case s.quote != "" && (quoted || field.Len() == 0 || field.String() == " ") && skip(s.quote):
			if quoted = !quoted; quoted {
				field.Reset()
				field.WriteByte(0) // so that trimming stops here
			} else {
				field.WriteByte(0)
			}
			continue
		case quoted:
		case skip(s.delimiter):
			row = append(row, fieldOf(&field))
			continue
		case skip(s.ending):
			if row = append(row, fieldOf(&field)); filled(row) > 0 {
				rows = append(rows, row)
			}
			row = nil
			continue
		}
		field.WriteByte(text[0])
		text = text[1:]
	}
	return rows
}

func fieldOf(field *strings.Builder) string {
	defer field.Reset()
	return strings.Trim(strings.TrimSpace(field.String()), "\x00")
}

// usualWidth returns the number of fields that most records have, and how many have it.
func usualWidth(rows [][]string) (width, count int) {
	counts := map[int]int{}
	for _, row := range rows {
		if counts[len(row)]++; counts[len(row)] > count || counts[len(row)] == count && len(row) > width {
			width, count = len(row), counts[len(row)]
		}
	}
	return width, count
}

// findDelimiter returns the one that splits most records alike, and then into most fields. It is empty if none splits them.
func (s syntax) findDelimiter(text string, all bool) (best string) {
	var bestWidth, bestCount int
	for _, s.delimiter = range likelyDelimiters {
		if !strings.Contains(text, s.delimiter) {
			continue
		}
		rows := s.split(text, all)
		width, count := usualWidth(rows)
		// In one column of 1,5 and 2,5 the comma splits all but the header.
		if width == 2 && s.delimiter == "," && len(rows[0]) == 1 && !slices.ContainsFunc(rows[1:], func(row []string) bool { return !commaNumber().MatchString(strings.Join(row, ",")) }) {
			continue
		}
		if width > 1 && (count > bestCount || count == bestCount && (width > bestWidth || width == bestWidth && best == ",")) {
			best, bestWidth, bestCount = s.delimiter, width, count
		}
	}
	return best
}

func (i *inference) delimited() error {
	text, all, err := i.head()
	if err != nil {
		return err
	}
	if i.verbatim && strings.TrimPrefix(text, "\ufeff") == "" {
		return errNothing
	}
	s := syntax{i.stated("delimiter"), strings.Replace(cmp.Or(i.stated("quote"), `"`), "none", "", 1), i.stated("escape"), i.stated("record_ending")}
	if s.ending == "" || s.ending == "\r\n" {
		s.ending = tabular.LineEnding([]byte(text))
	}
	text = i.belowMargin(text, s.ending)
	if s.delimiter == "" {
		if s.delimiter = s.findDelimiter(text, all); s.delimiter == "" && !i.verbatim && i.looksFixed(text, s.ending, all) {
			i.set("format", cty.StringVal("fixed"))
			return i.fixedWidth()
		}
		// One column needs a delimiter that none of its values has.
		unused := slices.IndexFunc(likelyDelimiters, func(d string) bool { return !strings.Contains(text, d) })
		s.delimiter = cmp.Or(s.delimiter, likelyDelimiters[max(unused, 0)])
		i.set("delimiter", cty.StringVal(s.delimiter))
	}
	rows := s.split(text, all)
	if len(rows) == 0 {
		return fmt.Errorf("%s starts with no whole record: it may be empty, have a quote that is never closed, or have a record over 4 MiB", i.file.Name)
	}
	width, _ := usualWidth(rows)
	if i.stated("final_delimiter") == "true" {
		width--
	}
	titles, hasHeader := i.findHeader(rows)
	if names := rows[titles]; i.stated("final_delimiter") == "true" && names[len(names)-1] == "" {
		rows[titles] = names[:len(names)-1]
	}
	if !hasHeader {
		i.addNumbered(width)
	} else if slices.ContainsFunc(rows[titles], func(name string) bool { return !utf8.ValidString(name) }) {
		return i.notUTF8()
	} else if i.addHeaded(rows[titles]); slices.Contains(rows[titles][:min(width, len(rows[titles]))], "") {
		i.note("Columns that have no name are left out.")
	}
	if len(i.Columns) == 0 {
		return nil
	}
	if err := i.typeTexts(); err != nil {
		return err
	}
	if last := len(i.Columns) - 1; i.stated("header") == "false" && !i.has("final_delimiter") && !i.partial && !i.verbatim && last > 0 && i.Columns[last].allNull {
		i.set("final_delimiter", cty.True)
		i.Columns = i.Columns[:last]
	}
	return nil
}

// margin returns how many lines the settings put above the header or the rows.
func (i *inference) margin() int64 {
	lines, _ := strconv.ParseInt(i.stated("skip_lines"), 10, 64) // the plan has checked it
	return lines + int64(len(slices.Collect(strings.Lines(i.stated("title")))))
}

// belowMargin drops them.
func (i *inference) belowMargin(text, ending string) string {
	for lines := i.margin(); lines > 0 && text != ""; lines-- {
		_, text, _ = strings.Cut(text, ending)
	}
	return text
}

// looksFixed reports whether a text that no delimiter splits has lines of one length, with blanks in the same places.
func (i *inference) looksFixed(text, ending string, all bool) bool {
	_, inner := tabular.CompressionOf(i.file.Name)
	if i.has("format") || strings.HasSuffix(strings.ToLower(filepath.Ext(inner)), "sv") {
		return false
	}
	lines := strings.SplitN(text, ending, headRows+1)
	if !all || len(lines) > headRows {
		lines = lines[:len(lines)-1]
	}
	var g gutters
	for _, line := range lines {
		g.add([]byte(line))
	}
	return g.lines > 1 && len(g.fields()) > 1 && (!g.ragged || strings.Contains(text, "  "))
}
