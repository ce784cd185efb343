// Package copybook reads COBOL copybooks, and lays their records out as columns.
package copybook

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/partita-etl/partita/schema"
)

// The limits of a copybook. That on nesting is COBOL's own 49 levels.
const (
	MaxSourceBytes = 4 << 20
	MaxRecordBytes = schema.MaxLength
	MaxOccurs      = 100_000
	MaxDimensions  = 7
	MaxEntries     = 20_000
	MaxColumns     = 10_000
	MaxValues      = 10_000_000 // in the rows of one record
)

// Dialect is what the compiler's options decide. Its zero value is IBM's.
type Dialect struct {
	BinarySizes  BinarySizes
	FullBinary   bool // a binary item holds whatever its bytes do, as under TRUNC(BIN)
	DecimalPoint byte // of edited pictures; if 0, a full stop, and a picture that suggests a comma is refused
}

// BinarySizes is the sizes in bytes that a binary item can have.
type BinarySizes string

// The sizes, besides IBM's 2, 4 and 8.
const (
	FromOneByte BinarySizes = "1-2-4-8"
	FewestBytes BinarySizes = "1-8"
)

// Place is a word of the source. Lines and columns count from 1.
type Place struct{ Line, Column, Length int }

// Error is a mistake in a copybook, or in what is asked of it. Only the first kind has a place.
type Error struct {
	Place
	Message, Fix string
	TooLarge     bool
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

func (p Place) wrong(fix, format string, args ...any) *Error {
	return &Error{Place: p, Message: fmt.Sprintf(format, args...), Fix: fix}
}

func (p Place) tooLarge(fix, format string, args ...any) *Error {
	e := p.wrong(fix, format, args...)
	e.TooLarge = true
	return e
}

// Usage is how an elementary item is stored.
type Usage uint8

// The usages. A group's is Text.
const (
	Text     Usage = iota
	Zoned          // a digit to a byte
	Edited         // as it would be printed
	Packed         // COMP-3
	Unsigned       // COMP-6: packed, with no sign
	Binary         // COMP, COMP-4, COMP-X
	Native         // COMP-5: binary, in the machine's byte order
	Float          // COMP-1 and COMP-2
	Wide           // two bytes to a character
)

// Item is one entry of a copybook.
type Item struct {
	Place
	Name     string // as written; empty for FILLER
	Level    int
	Parent   *Item
	Children []*Item

	Usage Usage
	Picture
	SignLeading, SignSeparate bool
	BlankWhenZero, Justified  bool
	FullRange                 bool // its bytes limit its value, and not its picture
	Value                     *Literal

	Occurs    *Occurs
	Redefines *Item // the first item of the area that it shares

	Offset int // in its record, in the first element of each array, with every array at its longest
	Size   int // of one element

	clauses clauses
}

// Occurs makes an item an array.
type Occurs struct {
	Min, Max int
	Counter  *Item // of DEPENDING ON
}

// Literal is an item's VALUE.
type Literal struct {
	Text     string
	Bytes    bool // Text is the bytes themselves, in any encoding
	Repeated bool
}

// Copybook is the records that a copybook describes.
type Copybook struct {
	Records []*Item // those of level 01, which share one area

	named map[string][]*Item
}

// Parse reads a copybook in fixed or free form. Its error is an *Error.
func Parse(source []byte, dialect Dialect) (*Copybook, error) {
	start := Place{1, 1, 1}
	if len(source) > MaxSourceBytes {
		return nil, start.tooLarge("Keep only the file's records in it.", "the copybook is over 4 MiB")
	}
	source, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		return nil, start.wrong("Save it as UTF-8.", "the copybook cannot be decoded: %v", err)
	}
	lines := splitLines(string(source))
	var furthest *Error
	for _, form := range formsOf(lines) {
		entries, problem := parseEntries(form.words(lines))
		if problem == nil {
			return build(entries, dialect)
		}
		if furthest == nil || problem.Line > furthest.Line {
			furthest = problem
		}
	}
	return nil, furthest
}

// Record is the columns of a record of level 01, with its arrays flattened and the first definition of each area.
type Record struct {
	Name   string // as a column would be named; "record" if the copybook has no level 01
	Size   int    // in bytes, at most
	Fields []schema.Field
}

// Describe returns the records of a copybook in IBM's dialect.
func Describe(source []byte) (records []Record, _ error) {
	book, err := Parse(source, Dialect{})
	if err != nil {
		return nil, err
	}
	for _, item := range book.Records {
		layout, err := book.Lay(Choice{Take: []*Item{item}})
		if err != nil {
			return nil, err
		}
		record := Record{Name: ColumnName(item.Name), Size: layout.Size}
		if item.Name == "" {
			record.Name = "record"
		}
		for _, c := range layout.Columns {
			record.Fields = append(record.Fields, c.Field)
		}
		records = append(records, record)
	}
	return records, nil
}

// AsError returns the details of an error of this package.
func AsError(err error) *Error {
	e, _ := errors.AsType[*Error](err)
	return e
}

// Size returns that of the longest record.
func (c *Copybook) Size() (size int) {
	for _, record := range c.Records {
		size = max(size, record.Size)
	}
	return size
}

// ColumnName returns a COBOL name in lower case with underscores, and without the marks around a tag such as :PREFIX:.
func ColumnName(name string) string {
	name = strings.Map(func(r rune) rune {
		switch {
		case r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r > 0x7f:
			return r
		case r == ':' || r == '(' || r == ')':
			return -1
		}
		return '_'
	}, strings.ToLower(name))
	if name != "" && name[0] <= '9' {
		return "_" + name
	}
	return name
}

// Find returns the items that a name may mean. The names of groups around it may come first, as in company.address.
func (c *Copybook) Find(name string) (found []*Item) {
	path := strings.Split(name, ".")
	for _, item := range c.named[ColumnName(path[len(path)-1])] {
		groups := path[:len(path)-1]
		for group := range item.Parent.upward() {
			if len(groups) > 0 && ColumnName(group.Name) == ColumnName(groups[len(groups)-1]) {
				groups = groups[:len(groups)-1]
			}
		}
		if len(groups) == 0 {
			found = append(found, item)
		}
	}
	return found
}

// Names returns those of all the items, as columns would have them.
func (c *Copybook) Names() []string {
	names := make([]string, 0, len(c.named))
	for name := range c.named {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// upward yields an item and each group around it.
func (i *Item) upward() iter.Seq[*Item] {
	return func(yield func(*Item) bool) {
		for at := i; at != nil && yield(at); {
			at = at.Parent
		}
	}
}

// Within reports whether the item is a group, or lies inside it.
func (i *Item) Within(group *Item) bool {
	for at := range i.upward() {
		if at == group {
			return true
		}
	}
	return false
}

// Array returns the innermost array that the item is, or lies inside; nil if there is none.
func (i *Item) Array() *Item {
	for at := range i.upward() {
		if at.Occurs != nil {
			return at
		}
	}
	return nil
}

// Moves reports whether the item's offset depends on a subscript or a count.
func (i *Item) Moves() bool { return i.Array() != nil || i.Record().countedBefore(i.Offset) }

func (i *Item) countedBefore(offset int) bool {
	if i.Occurs != nil && i.Occurs.Counter != nil {
		return i.Offset < offset
	}
	return slices.ContainsFunc(i.Children, func(child *Item) bool { return child.countedBefore(offset) })
}

func (i *Item) String() string {
	if i.Name == "" {
		return "FILLER"
	}
	return i.Name
}

// Type returns that of the item's values.
func (i *Item) Type() schema.Type {
	digits, scale := i.Digits, i.Scale
	if i.FullRange {
		digits = [...]int{3, 5, 8, 10, 13, 15, 17, 20}[i.Size-1]
	}
	switch {
	case i.Usage == Wide:
		return schema.Of(schema.Binary)
	case i.Usage == Text:
		return schema.Type{Kind: schema.String, Length: i.Size}
	case i.Usage == Float:
		return schema.Of(schema.Float64)
	case scale > 0:
		return schema.DecimalOf(digits, scale)
	case digits-scale <= 9:
		return schema.Of(schema.Int32)
	case digits-scale <= 18, i.FullRange && scale == 0 && i.Signed:
		return schema.Of(schema.Int64)
	}
	return schema.DecimalOf(digits-scale, 0)
}
