package excel

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/schema"
)

// The size of Excel's grid.
const (
	maxRows    = 1 << 20
	maxColumns = 1 << 14
)

// Kind is what a cell holds.
type Kind uint8

// The kinds.
const (
	Empty Kind = iota
	Text
	Number
	Bool
	Moment // a date, a time or both
)

// Cell is a value as text, in the form that its kind has in Partita.
type Cell struct {
	Column  int // from 0
	Kind    Kind
	Text    []byte
	Problem *schema.Problem // if it has no value that can be used

	stored []byte // a number, with all its digits
}

// Row is the cells of one that are not empty, from left to right.
type Row struct {
	Number int64
	Cells  []Cell
}

// IsBlank reports whether the row shows nothing.
func (r *Row) IsBlank() bool {
	for i := range r.Cells {
		if r.Cells[i].shows() {
			return false
		}
	}
	return true
}

func (c *Cell) shows() bool { return c.Problem != nil || len(bytes.TrimSpace(c.Text)) > 0 }

var (
	errorCell  = &schema.Problem{Reason: "error_cell", Cause: "is an error that the sheet has in place of a value"}
	uncomputed = &schema.Problem{Reason: "uncalculated_formula", Cause: "is a formula with no stored result; open the workbook in Excel, and save it"}
)

// Sheet reads one, a row at a time.
type Sheet struct {
	Name string
	Row  Row // lasts until the next

	file *tabular.File
	*workbook
	*markup
	strings sharedStrings
	arena   []byte // of the row's texts
	value   []byte
	formula []byte
}

// OpenSheet starts on a sheet of a file, whose name may be empty if there is only one. Memory is charged to the site, if there is one.
func OpenSheet(f *tabular.File, name string, site *flow.Site) (*Sheet, error) {
	if err := f.Open(); err != nil {
		return nil, err
	}
	s := &Sheet{file: f, strings: sharedStrings{site: site}}
	if err := s.start(name); err != nil {
		s.Close()
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	return s, nil
}

func (s *Sheet) start(name string) (err error) {
	if s.workbook, err = openWorkbook(s.file); err != nil {
		return err
	}
	chosen, err := s.choose(name)
	if err != nil {
		return err
	}
	if s.Name = chosen.name; s.stringsPart != "" {
		if err := s.read(s.stringsPart, "sst", s.strings.read); err != nil {
			return err
		}
	}
	if s.markup, err = s.open(chosen.part, "worksheet"); err != nil {
		return fmt.Errorf("the sheet %q: %w", s.Name, err)
	}
	for s.child(1) && !s.is("sheetData") {
		if !s.is("dimension") {
			continue
		}
		_, corner, _ := bytes.Cut([]byte(s.attribute("ref")), []byte(":"))
		if column, row := placeOf(corner); column > maxColumns || row > maxRows {
			return fmt.Errorf("the sheet %q says that it reaches %.20s: %w", s.Name, corner, errOffGrid)
		}
	}
	return nil
}

// Close lets go of the file.
func (s *Sheet) Close() {
	s.strings.close()
	s.file.Close()
}

var errOffGrid = errors.New("a sheet has at most 1,048,576 rows and 16,384 columns")

const tooLarge = 1 << 40

// placeOf reads a reference such as AB12. Each part counts from 1, and is 0 if it is missing.
func placeOf(reference []byte) (column, row int64) {
	for ; len(reference) > 0 && reference[0]|0x20-'a' < 26; reference = reference[1:] {
		column = min(column*26+int64(reference[0]|0x20-'a')+1, tooLarge)
	}
	return column, max(countOf(reference), 0)
}

// countOf returns -1 for anything but digits.
func countOf(digits []byte) (n int64) {
	for _, d := range digits {
		if d-'0' > 9 {
			return -1
		}
		n = min(n*10+int64(d-'0'), tooLarge)
	}
	if len(digits) == 0 {
		return -1
	}
	return n
}

// ColumnName returns the letters of a column that counts from 0.
func ColumnName(column int) string {
	letter := string(rune('A' + column%26))
	if column < 26 {
		return letter
	}
	return ColumnName(column/26-1) + letter
}

// Next moves to the next row that is not blank. At the end it checks that the file was whole, and one file throughout.
func (s *Sheet) Next() (bool, error) {
	for s.child(2) {
		if !s.is("row") {
			continue
		}
		if s.readRow(); s.err == nil && !s.Row.IsBlank() {
			return true, nil
		}
	}
	if err := s.finish(); err != nil {
		return false, fmt.Errorf("%s: the sheet %q, row %d: %w", s.file.Name, s.Name, s.Row.Number, err)
	}
	return false, s.file.CheckUnchanged()
}

func (s *Sheet) readRow() {
	number := s.Row.Number + 1
	for name, value, ok := s.nextAttribute(); ok; name, value, ok = s.nextAttribute() {
		if string(name) == "r" {
			number = countOf(value)
			break
		}
	}
	if number > maxRows {
		s.fail(errOffGrid)
	} else if number <= s.Row.Number {
		s.fail(errors.New("the next row is out of order"))
		return
	}
	s.Row, s.arena = Row{number, s.Row.Cells[:0]}, s.arena[:0]
	for column := int64(0); s.child(3); {
		if s.is("c") {
			column = s.readCell(column)
		}
		if len(s.arena) > schema.MaxTextBytes/4 {
			s.fail(errors.New("the row has over 4 MiB of text, the limit"))
		}
	}
}

// readCell is given the column of the cell before, and returns its own, counting from 1.
func (s *Sheet) readCell(before int64) int64 {
	column, row, styled, kind := before+1, s.Row.Number, int64(0), "n"
	for name, value, ok := s.nextAttribute(); ok; name, value, ok = s.nextAttribute() {
		switch string(name) {
		case "r":
			column, row = placeOf(value)
		case "s":
			styled = countOf(value)
		case "t":
			kind = cellKinds[string(value)]
		}
	}
	switch {
	case column > maxColumns:
		s.fail(errOffGrid)
	case column <= before || row != s.Row.Number:
		s.fail(errors.New("a cell is out of order"))
	case kind == "" || styled < 0 || styled > 0 && styled >= int64(len(s.styles)):
		s.fail(fmt.Errorf("the cell in column %s has a type or a style that does not exist", ColumnName(int(column-1))))
	}
	kind, hasValue, hasFormula := s.readContent(kind)
	c, start := Cell{Column: int(column - 1)}, len(s.arena)
	switch {
	case s.err != nil:
		return column
	// Libraries that calculate nothing store a zero, and ask Excel to do so.
	case hasFormula && (!hasValue || s.uncomputed && (len(s.value) == 0 || string(s.value) == "0")):
		s.arena, c.Kind, c.Problem = append(s.arena, s.formula...), Text, uncomputed
	case !hasValue:
		return column
	case kind == "n" && int(styled) < len(s.styles):
		start = s.appendNumber(&c, s.styles[styled])
	case kind == "n":
		start = s.appendNumber(&c, 0)
	default:
		s.appendOther(&c, kind)
	}
	c.Text = s.arena[start:]
	s.Row.Cells = append(s.Row.Cells, c)
	return column
}

// readContent takes the value and the formula of a cell, and returns its type.
func (s *Sheet) readContent(kind string) (_ string, hasValue, hasFormula bool) {
	for s.value = s.value[:0]; s.child(4); {
		switch string(s.name) {
		case "v":
			s.value, hasValue = append(s.value[:0], s.content()...), true
		case "is":
			s.value, hasValue, kind = s.appendString(s.value[:0]), true, "inlineStr"
		case "f":
			s.formula, hasFormula = append(append(s.formula[:0], '='), s.content()...), true
		}
	}
	if kind != "str" && kind != "inlineStr" {
		s.value = bytes.TrimSpace(s.value)
		hasValue = len(s.value) > 0
	}
	return kind, hasValue, hasFormula
}

// cellKinds has the values of a cell's t, so that reading one allocates nothing.
var cellKinds = map[string]string{"n": "n", "s": "s", "str": "str", "inlineStr": "inlineStr", "b": "b", "e": "e", "d": "d"}

// appendNumber returns where its text starts.
func (s *Sheet) appendNumber(c *Cell, shown style) int {
	start := len(s.arena)
	switch {
	case !schema.IsNumeral(s.value):
		s.arena, c.Kind, c.Problem = append(s.arena, s.value...), Text, schema.NotNumber
	case shown != 0:
		c.Kind = Moment
		s.arena, c.Problem = s.appendMoment(s.arena, s.value, shown)
	default:
		s.arena = append(s.arena, s.value...)
		c.Kind, c.stored, start = Number, s.arena[start:], len(s.arena)
		s.arena = appendTyped(s.arena, s.value)
	}
	return start
}

func (s *Sheet) appendOther(c *Cell, kind string) {
	start := len(s.arena)
	switch c.Kind = Text; kind {
	case "s":
		var err error
		s.arena, err = s.strings.appendTo(s.arena, int(countOf(s.value)))
		s.fail(err)
	case "str":
		s.arena = appendUnmasked(s.arena, s.value)
	case "b":
		truth, problem := schema.Parse(schema.Of(schema.Bool), s.value)
		s.arena, c.Kind, c.Problem = schema.AppendText(s.arena, schema.Of(schema.Bool), truth), Bool, problem
	case "d":
		s.arena, c.Kind = append(s.arena, bytes.TrimSuffix(s.value, []byte("Z"))...), Moment
	case "e":
		s.arena, c.Problem = append(s.arena, s.value...), errorCell
	default:
		s.arena = append(s.arena, s.value...)
	}
	if !utf8.Valid(s.arena[start:]) {
		s.fail(errors.New("a cell's text is not UTF-8"))
	}
}
