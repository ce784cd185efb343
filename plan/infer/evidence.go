package infer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// spelling is what a format says of a value besides its text.
type spelling uint8

const (
	untyped  spelling = iota // text that may stand for anything
	asString                 // text that is no number or bool
	asNumber
	asMoment // in its usual form, whatever the column's format
)

// evidence is what a column's values have ruled out so far.
type evidence struct {
	marks schema.Marks
	plain []byte

	present int64 // rows with a value, even a blank one
	blanks  int64
	example string // the first that is not blank

	notBool, notCommaNumber bool
	numbers                 numbers
	commaExample            string
	markedNumbers           bool

	typed int64  // numerals, and the dates and times before any stray
	stray string // the first value that is neither

	started bool
	moments []moment // that every value fits
}

// moment is one way to read dates or times.
type moment struct {
	kind    schema.Kind
	pattern string // empty for the usual form
	format  *schema.TimeFormat
}

// allMoments has each order of day and month next to the other.
var allMoments = sync.OnceValue(func() []moment {
	all := []moment{{kind: schema.Date}, {kind: schema.Time}, {kind: schema.Timestamp}, {kind: schema.TimestampTZ}}
	for _, clock := range []string{"", " %h:%nn", " %h:%nn:%ss", " %H:%nn %aa", " %H:%nn:%ss %aa"} {
		for _, date := range []string{"%dd/%mm/%yyyy", "%mm/%dd/%yyyy", "%d/%m/%yyyy", "%m/%d/%yyyy"} {
			for _, separator := range []string{"/", ".", "-"} {
				m := moment{kind: schema.Timestamp, pattern: strings.ReplaceAll(date, "/", separator) + clock}
				if clock == "" {
					m.kind = schema.Date
				}
				m.format, _ = schema.NewTimeFormat(m.pattern, m.kind) // a test reads each
				all = append(all, m)
			}
		}
	}
	return all
})

func (m moment) isDayFirst() bool { return strings.HasPrefix(m.pattern, "%d") }

func (m moment) fits(value []byte, as spelling) bool {
	if m.format != nil && as != asMoment {
		_, problem := m.format.Parse(value)
		return problem == nil
	}
	_, problem := schema.Parse(schema.Of(m.kind), value)
	return problem == nil && (m.kind != schema.Date || bytes.IndexByte(value, ':') < 0)
}

var commaNumber = lazy.Regexp(`^-?[0-9][0-9.,' ]*$`)

func (e *evidence) add(value []byte, as spelling) {
	e.present++
	trimmed := bytes.TrimSpace(value)
	if len(trimmed) == 0 {
		e.blanks++
		return
	}
	if !e.started {
		e.started, e.moments, e.example = true, slices.Clone(allMoments()), shown(trimmed)
	}
	e.notBool = e.notBool || as == asString || !bytes.EqualFold(trimmed, []byte("true")) && !bytes.EqualFold(trimmed, []byte("false"))
	e.markedNumbers = e.markedNumbers || as == asNumber || as == untyped && schema.IsPaddedDecimal(value)
	isNumeral := e.numbers.add(e.unmarked(trimmed), as)
	if len(e.moments) > 0 {
		e.moments = slices.DeleteFunc(e.moments, func(m moment) bool { return isNumeral || !m.fits(value, as) })
	}
	if isNumeral && as != asString || len(e.moments) > 0 {
		e.typed++
	} else if e.stray == "" {
		e.stray = shown(trimmed)
	}
	if !e.notCommaNumber && !isNumeral {
		if e.notCommaNumber = !commaNumber().Match(trimmed); e.commaExample == "" && bytes.IndexByte(trimmed, ',') >= 0 {
			e.commaExample = shown(trimmed)
		}
	}
}

// unmarked returns a number without the separators that the source states, or nothing if it has others.
func (e *evidence) unmarked(value []byte) []byte {
	if e.marks == (schema.Marks{}) {
		return value
	}
	var ok bool
	if e.plain, ok = text.AppendUnmarked(e.plain[:0], value, e.marks, 0); !ok {
		return nil
	}
	return e.plain
}

func shown(value []byte) string { return string(text.AppendShown(nil, value)) }

// conclude gives a column the narrowest kind of type that takes every value among so many rows, and says what it would not guess.
func (e *evidence) conclude(c *Column, rows int64) {
	t := schema.Of(schema.String)
	switch c.hasNumbers = e.markedNumbers && e.stray == ""; {
	case !e.started:
		c.Note, c.allNull = "It has no values, so its type is unknown.", e.present == 0
	case !e.notBool:
		t = schema.Of(schema.Bool)
	case !e.numbers.ruledOut:
		t, c.Note = e.numbers.conclude()
	case len(e.moments) > 0:
		first := e.moments[0]
		if i := slices.IndexFunc(e.moments, func(m moment) bool { return m.isDayFirst() != first.isDayFirst() }); first.format != nil && i >= 0 {
			c.Note = fmt.Sprintf("%s may have the day or the month first. Make it a %s with the format %q or %q.", e.example, first.kind, first.pattern, e.moments[i].pattern)
		} else {
			t, c.Format = schema.Of(first.kind), first.pattern
		}
	case !e.notCommaNumber && e.commaExample != "":
		c.Note = fmt.Sprintf("The comma in %s may mark decimals or thousands. Infer again with --set decimal_separator=, or --set thousands_separator=,", e.commaExample)
	case 2*e.typed > e.present-e.blanks && e.stray != "":
		c.Note = fmt.Sprintf("Most values are numbers or dates, but %s is not like them.", e.stray)
	}
	c.Type = Type{t.OrNull(e.present < rows || e.blanks > 0 && !t.IsString() || !e.started)}
}
