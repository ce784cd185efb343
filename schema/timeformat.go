package schema

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// TimeFormat spells dates and times with DataStage's % tags.
type TimeFormat struct {
	source string
	kind   Kind
	parts  []formatPart
}

type timeField uint8

const (
	literalField timeField = iota
	yearField
	monthField
	dayField
	yearDayField
	hourField
	halfDayHourField
	meridiemField
	minuteField
	secondField
	fractionField
	timeFields
)

type formatPart struct {
	field                timeField
	minDigits, maxDigits int
	text                 string // of a literal
	nameLength           int    // letters written of a month's name
	firstYear            uint32 // of the century that a two-digit year falls in
}

var formatTags = map[string]formatPart{
	"yyyy":   {field: yearField, minDigits: 4, maxDigits: 4},
	"mmmm":   {field: monthField, nameLength: 9},
	"mmm":    {field: monthField, nameLength: 3},
	"mm":     {field: monthField, minDigits: 2, maxDigits: 2},
	"m":      {field: monthField, minDigits: 1, maxDigits: 2},
	"ddd":    {field: yearDayField, minDigits: 3, maxDigits: 3},
	"dd":     {field: dayField, minDigits: 2, maxDigits: 2},
	"d":      {field: dayField, minDigits: 1, maxDigits: 2},
	"hh":     {field: hourField, minDigits: 2, maxDigits: 2},
	"h":      {field: hourField, minDigits: 1, maxDigits: 2},
	"HH":     {field: halfDayHourField, minDigits: 2, maxDigits: 2},
	"H":      {field: halfDayHourField, minDigits: 1, maxDigits: 2},
	"aa":     {field: meridiemField},
	"nn":     {field: minuteField, minDigits: 2, maxDigits: 2},
	"n":      {field: minuteField, minDigits: 1, maxDigits: 2},
	"ss":     {field: secondField, minDigits: 2, maxDigits: 2},
	"s":      {field: secondField, minDigits: 1, maxDigits: 2},
	"SSS":    {field: fractionField, minDigits: 3, maxDigits: 3},
	"SSSSSS": {field: fractionField, minDigits: 6, maxDigits: 6},
}

var formatToken = regexp.MustCompile(`%(?:(\d{4})yy|ss\.([1-6])|(y+|m+|d+|h+|H+|a+|n+|s+|S+|.?))|[^%]+`)

// NewTimeFormat reads a format for a date, time or timestamp. It refuses one that cannot give a whole value.
func NewTimeFormat(source string, kind Kind) (*TimeFormat, error) {
	if kind != Date && kind != Time && kind != Timestamp {
		return nil, fmt.Errorf("a format applies to a date, a time or a timestamp, not to %s", kind)
	}
	f := &TimeFormat{source: source, kind: kind}
	for _, match := range formatToken.FindAllStringSubmatch(source, -1) {
		token, century, decimals, tag := match[0], match[1], match[2], match[3]
		part, known := formatTags[tag]
		switch {
		case token[0] != '%' || tag == "%":
			f.parts = append(f.parts, formatPart{text: strings.TrimPrefix(token, "%")})
		case century != "":
			first, _ := strconv.Atoi(century)
			f.parts = append(f.parts, formatPart{field: yearField, minDigits: 2, maxDigits: 2, firstYear: uint32(first)})
		case decimals != "":
			n := int(decimals[0] - '0')
			f.parts = append(f.parts, formatTags["ss"], formatPart{text: "."}, formatPart{field: fractionField, minDigits: n, maxDigits: n})
		case tag == "yy":
			return nil, errors.New("%yy does not say its century; write %2000yy for 2000 to 2099, or %1950yy for 1950 to 2049")
		case !known:
			return nil, fmt.Errorf("%s is not a format tag; tags are like %%yyyy, %%mm, %%dd, %%hh, %%nn and %%ss", token)
		default:
			f.parts = append(f.parts, part)
		}
	}
	return f, f.checkSense()
}

func (f *TimeFormat) checkSense() error {
	var has [timeFields]bool
	for _, part := range f.parts {
		if has[part.field] && part.field != literalField {
			return errors.New("the format names one part twice; months are %mm and minutes are %nn")
		}
		has[part.field] = true
	}
	hasDate := has[yearField] || has[monthField] || has[dayField] || has[yearDayField]
	hasHour := has[hourField] || has[halfDayHourField]
	switch {
	case has[meridiemField] != has[halfDayHourField] || has[hourField] && has[halfDayHourField]:
		return errors.New("%aa goes with the 12-hour %HH, and the 24-hour %hh goes without it")
	case f.kind == Time && hasDate:
		return errors.New("a time has no date tags; minutes are %nn")
	case f.kind == Date && (hasHour || has[minuteField] || has[secondField] || has[fractionField]):
		return errors.New("a date has no time tags; use a timestamp")
	case f.kind != Time && (!has[yearField] || has[monthField] != has[dayField] || has[dayField] == has[yearDayField]):
		return errors.New("the format needs a year, with either a month and a day or %ddd")
	case f.kind != Date && (!hasHour || !has[minuteField]):
		return errors.New("the format needs hours (%hh) and minutes (%nn)")
	}
	return nil
}

func (f *TimeFormat) String() string { return f.source }

// Parse reads a value spelled in the format.
func (f *TimeFormat) Parse(text []byte) (int64, *Problem) {
	c := cursor{rest: bytes.TrimSpace(text)}
	var v [timeFields]uint32
	for _, part := range f.parts {
		v[part.field] = part.read(&c)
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
	year, month, day := v[yearField], v[monthField], v[dayField]
	if v[yearDayField] > 0 && IsDate(year, 1, 1) {
		if year, month, day = CivilOf(DateOf(year, 1, 1) + int64(v[yearDayField]) - 1); year != v[yearField] {
			return 0, NoSuchDate
		}
	}
	switch {
	case !IsDate(year, month, day):
		return 0, NoSuchDate
	case f.kind == Date:
		return DateOf(year, month, day), nil
	}
	return DateOf(year, month, day)*MicrosPerDay + clock, nil
}

func (p formatPart) read(c *cursor) uint32 {
	switch {
	case p.field == literalField:
		c.failed = !c.word(p.text) || c.failed
		return 0
	case p.field == meridiemField:
		if c.word("pm") {
			return 2
		}
		c.failed = !c.word("am") || c.failed
		return 1
	case p.field == fractionField:
		return c.fraction(p.minDigits, p.maxDigits)
	case p.nameLength > 0:
		return c.monthName()
	case p.firstYear > 0:
		return p.firstYear + (c.number(2, 2)+100-p.firstYear%100)%100
	}
	return c.number(p.minDigits, p.maxDigits)
}

// Append spells value in the format.
func (f *TimeFormat) Append(dst []byte, value int64) []byte {
	date, clock := SplitTimestamp(value)
	if f.kind == Date {
		date, clock = value, 0
	}
	var v [timeFields]uint32
	v[yearField], v[monthField], v[dayField] = CivilOf(date)
	v[yearDayField] = uint32(date-DateOf(v[yearField], 1, 1)) + 1
	seconds := uint32(clock / MicrosPerSecond)
	v[hourField], v[minuteField], v[secondField] = seconds/3600, seconds/60%60, seconds%60
	v[halfDayHourField] = (v[hourField]+11)%12 + 1
	for _, part := range f.parts {
		switch {
		case part.field == literalField:
			dst = append(dst, part.text...)
		case part.field == meridiemField:
			dst = append(dst, "AP"[v[hourField]/12%2], 'M')
		case part.field == fractionField:
			dst = appendPadded(dst, uint64(clock%MicrosPerSecond)/Pow10(6-part.maxDigits).Lo, part.maxDigits)
		case part.nameLength > 0:
			name := time.Month(v[monthField]).String()
			dst = append(dst, name[:min(len(name), part.nameLength)]...)
		default:
			dst = appendPadded(dst, uint64(v[part.field])%Pow10(part.maxDigits).Lo, part.minDigits)
		}
	}
	return dst
}
