package schema

import (
	"bytes"
	"fmt"
	"slices"
	"unicode"
)

// TimeFormat spells dates and times with DataStage's % tags.
type TimeFormat struct {
	source  string
	kind    Kind
	parts   []formatPart
	derived bool // it has a tag that takes more than year, month and day to work out

	leadingSpaces int // the most that a number at the start is padded with
}

const maxFormatBytes = 256

// NewTimeFormat reads a format for a date, time or timestamp. It refuses one that cannot give a whole value.
func NewTimeFormat(source string, kind Kind) (*TimeFormat, error) {
	f, err := NewOutputFormat(source, kind)
	if err != nil {
		return nil, err
	}
	return f, f.checkReadable()
}

// NewOutputFormat reads a format that serves only to write, and so may leave parts out.
func NewOutputFormat(source string, kind Kind) (*TimeFormat, error) {
	if kind != Date && kind != Time && kind != Timestamp {
		return nil, fmt.Errorf("a format applies to a date, a time or a timestamp, not to %s", kind)
	}
	if len(source) > maxFormatBytes {
		return nil, fmt.Errorf("the format is longer than %d bytes; shorten it", maxFormatBytes)
	}
	parts, err := splitFormat(source)
	if err != nil {
		return nil, err
	}
	f := &TimeFormat{source: source, kind: kind, parts: parts}
	f.derived = f.hasAny(yearDayField, weekdayField, isoWeekdayField, weekField)
	if i := slices.IndexFunc(parts, func(p formatPart) bool { return p.field != literalField || p.expected != "" }); i >= 0 && parts[i].spaced {
		f.leadingSpaces = max(parts[i].maxDigits-1, 0)
	}
	return f, f.checkSense()
}

// MayLose reports whether a format that can be read lacks the century, or some digits of a second.
func (f *TimeFormat) MayLose() bool {
	return slices.ContainsFunc(f.parts, func(p formatPart) bool { return p.firstYear > 0 }) ||
		f.kind != Date && !slices.ContainsFunc(f.parts, func(p formatPart) bool { return p.field == fractionField && p.maxDigits == 6 })
}

func (f *TimeFormat) String() string { return f.source }

// Digits returns the width of a format that is a fixed number of digits and nothing else, and otherwise 0.
func (f *TimeFormat) Digits() int {
	digits := 0
	for _, p := range f.parts {
		if p.maxDigits == 0 || p.minDigits < p.maxDigits {
			return 0
		}
		digits += p.maxDigits
	}
	return digits
}

type fieldValues [timeFields]uint32

func (v *fieldValues) derive(date int64) {
	v[yearDayField], v[weekdayField], v[isoWeekdayField] = YearDay(date), Weekday(date)+1, Weekday(date-1)+1
	_, v[weekField] = ISOWeek(date)
}

// Parse reads a value spelled in the format.
func (f *TimeFormat) Parse(text []byte) (int64, *Problem) {
	text = bytes.TrimRightFunc(text, unicode.IsSpace)
	start := len(text) - len(bytes.TrimLeftFunc(text, unicode.IsSpace))
	var c cursor
	var v fieldValues
	// Spaces in front are the first number's own, if the rest then fits.
	for kept := min(f.leadingSpaces, start); kept >= 0; kept-- {
		c = cursor{rest: text[start-kept:]}
		for i := range f.parts {
			v[f.parts[i].field] = f.parts[i].read(&c)
		}
		if !c.failed && len(c.rest) == 0 {
			break
		}
	}
	if v[meridiemField] > 0 {
		v[hourField] = c.dayHour(v[halfDayHourField], v[meridiemField] == 2)
	}
	clock, ok := clockOf(v[hourField], v[minuteField], v[secondField], v[fractionField])
	if c.failed || len(c.rest) > 0 || !ok {
		return 0, WrongFormat
	}
	if f.kind == Time {
		return clock, nil
	}
	date, problem := f.dateOf(&v)
	if problem != nil || f.kind == Date {
		return date, problem
	}
	return date*MicrosPerDay + clock, nil
}

func (f *TimeFormat) dateOf(v *fieldValues) (int64, *Problem) {
	year, month, day := v[yearField], v[monthField], v[dayField]
	if v[yearDayField] > 0 && IsDate(year, 1, 1) {
		year, month, day = CivilOf(DateOf(year, 1, 1) + int64(v[yearDayField]) - 1)
	}
	if year != v[yearField] || !IsDate(year, month, day) {
		return 0, NoSuchDate
	}
	date := DateOf(year, month, day)
	if f.derived {
		actual := *v
		actual.derive(date)
		for i := range f.parts {
			if field := f.parts[i].field; v[field] != actual[field] {
				return 0, WrongWeekday
			}
		}
	}
	return date, nil
}

func (p *formatPart) read(c *cursor) uint32 {
	switch {
	case p.field == literalField:
		c.failed = !c.word(p.expected) || c.failed
		return 0
	case p.field == fractionField:
		return c.fraction(p.minDigits, p.maxDigits)
	case p.names != nil:
		return p.readName(c)
	case p.firstYear > 0:
		return p.firstYear + (c.number(2, 2)+100-p.firstYear%100)%100
	}
	width := p.maxDigits
	for p.spaced && width > 1 && c.skip(" ") {
		width--
	}
	return c.number(p.minDigits, width)
}

func (p *formatPart) readName(c *cursor) uint32 {
	if p.spaced {
		for i, name := range p.written {
			if c.word(name) {
				return uint32(i + 1)
			}
		}
	}
	number := c.name(p.names)
	c.failed = c.failed || number == 0
	return number
}

// Append spells value in the format.
func (f *TimeFormat) Append(dst []byte, value int64) []byte {
	date, clock := SplitTimestamp(value)
	if f.kind == Date {
		date, clock = value, 0
	}
	var v fieldValues
	if v[yearField], v[monthField], v[dayField] = CivilOf(date); f.derived {
		v.derive(date)
	}
	seconds := uint32(clock / MicrosPerSecond)
	v[hourField], v[minuteField], v[secondField] = seconds/3600, seconds/60%60, seconds%60
	v[halfDayHourField], v[meridiemField] = (v[hourField]+11)%12+1, v[hourField]/12+1
	for i := range f.parts {
		switch p := &f.parts[i]; {
		case p.field == literalField:
			dst = append(dst, p.text...)
		case p.field == fractionField:
			dst = appendPadded(dst, uint64(clock%MicrosPerSecond)/Pow10(6-p.maxDigits).Lo, p.maxDigits)
		case p.names != nil:
			dst = append(dst, p.written[v[p.field]-1]...)
		default:
			dst = p.appendNumber(dst, v[p.field])
		}
	}
	return dst
}

func (p *formatPart) appendNumber(dst []byte, v uint32) []byte {
	digits := [4]byte{byte('0' + v/1000%10), byte('0' + v/100%10), byte('0' + v/10%10), byte('0' + v%10)}
	first := len(digits) - p.maxDigits
	for ; first < len(digits)-p.minDigits && digits[first] == '0'; first++ {
		if p.spaced {
			dst = append(dst, ' ')
		}
	}
	return append(dst, digits[first:]...)
}
