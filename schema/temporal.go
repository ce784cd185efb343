package schema

import (
	"bytes"
	"strings"
)

// cursor reads the parts of a date or time. After the first mismatch it stays failed.
type cursor struct {
	rest   []byte
	failed bool
	lost   bool // a second has digits past the sixth
}

func (c *cursor) number(minDigits, maxDigits int) uint32 {
	digits, _ := CutDigits(c.rest[:min(len(c.rest), maxDigits)])
	c.failed = c.failed || len(digits) < minDigits
	c.rest = c.rest[len(digits):]
	var v uint32
	for _, d := range digits {
		v = v*10 + uint32(d-'0')
	}
	return v
}

// skip passes one byte if it is among choices.
func (c *cursor) skip(choices string) bool {
	if len(c.rest) == 0 || strings.IndexByte(choices, c.rest[0]) < 0 {
		return false
	}
	c.rest = c.rest[1:]
	return true
}

func (c *cursor) expect(choices string) { c.failed = !c.skip(choices) || c.failed }

// word passes text in any case.
func (c *cursor) word(text string) bool {
	if len(c.rest) < len(text) || !strings.EqualFold(text, string(c.rest[:len(text)])) {
		return false
	}
	c.rest = c.rest[len(text):]
	return true
}

var (
	monthNames    = []string{"January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December"}
	weekdayNames  = []string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
	meridiemNames = []string{"AM", "PM"}
)

// name reads one of names, whole or in three letters, and returns its number from 1, or 0 for none.
func (c *cursor) name(names []string) uint32 {
	for i, name := range names {
		if c.word(name) || c.word(name[:min(len(name), 3)]) {
			return uint32(i + 1)
		}
	}
	return 0
}

// ParseWeekday reads a day's English name, whole or in three letters, as Weekday numbers it.
func ParseWeekday(text string) (weekday uint32, ok bool) {
	c := cursor{rest: []byte(text)}
	number := c.name(weekdayNames)
	return number - 1, number > 0 && len(c.rest) == 0
}

// date reads the spellings that cannot be misread: year first, or with the month named.
func (c *cursor) date() (int64, *Problem) {
	const separators = "-/. "
	var year, month, day uint32
	switch leading, _ := CutDigits(c.rest); len(leading) {
	case 8:
		year, month, day = c.number(4, 4), c.number(2, 2), c.number(2, 2)
	case 4:
		year = c.number(4, 4)
		c.expect(separators)
		month = c.number(1, 2)
		c.expect(separators)
		day = c.number(1, 2)
	case 0:
		month = c.name(monthNames)
		c.expect(separators)
		day = c.number(1, 2)
		c.skip(",")
		c.expect(separators)
		year = c.number(4, 4)
	default:
		day = c.number(1, 2)
		c.expect(separators)
		if month = c.name(monthNames); month == 0 && c.number(1, 2) > 0 && !c.failed {
			return 0, AmbiguousDate
		}
		c.expect(separators)
		year = c.number(4, 4)
	}
	if c.failed {
		return 0, NotDate
	}
	if !IsDate(year, month, day) {
		return 0, NoSuchDate
	}
	return DateOf(year, month, day), nil
}

func (c *cursor) clock() (int64, *Problem) {
	hour := c.number(1, 2)
	c.expect(":")
	minute := c.number(2, 2)
	var second, micros uint32
	if c.skip(":") {
		second = c.number(2, 2)
		if c.skip(".") {
			micros = c.fraction(1, 6)
			var finer []byte
			finer, c.rest = CutDigits(c.rest)
			c.lost = len(bytes.TrimLeft(finer, "0")) > 0
		}
	}
	if afternoon := c.word(" pm"); afternoon || c.word(" am") {
		hour = c.dayHour(hour, afternoon)
	}
	v, ok := clockOf(hour, minute, second, micros)
	if c.failed || !ok {
		return 0, NotTime
	}
	return v, nil
}

// fraction reads the digits after a second's point as microseconds.
func (c *cursor) fraction(minDigits, maxDigits int) uint32 {
	before := len(c.rest)
	v := c.number(minDigits, maxDigits)
	return v * uint32(Pow10(6-(before-len(c.rest))).Lo)
}

// dayHour turns an hour of the 12-hour clock into one of the 24-hour clock.
func (c *cursor) dayHour(hour uint32, afternoon bool) uint32 {
	c.failed = c.failed || hour-1 >= 12
	if afternoon {
		return hour%12 + 12
	}
	return hour % 12
}

func clockOf(hour, minute, second, micros uint32) (int64, bool) {
	return int64(hour*3600+minute*60+second)*MicrosPerSecond + int64(micros), hour < 24 && minute < 60 && second < 60
}

// zone reads an offset from UTC, if there is one.
func (c *cursor) zone() (micros int64, found bool) {
	c.skip(" ")
	if c.skip("Zz") || c.word("UTC") {
		return 0, true
	}
	west := c.skip("-")
	if !west && !c.skip("+") {
		return 0, false
	}
	hour := c.number(2, 2)
	var minute uint32
	if c.skip(":") || len(c.rest) > 0 {
		minute = c.number(2, 2)
	}
	micros, ok := clockOf(hour, minute, 0, 0)
	c.failed = c.failed || !ok
	if west {
		return -micros, true
	}
	return micros, true
}

func parseTemporal(kind Kind, text []byte) (int64, *Problem) {
	c := cursor{rest: text}
	if kind == Time {
		clock, problem := c.clock()
		switch {
		case problem != nil || len(c.rest) > 0:
			return 0, NotTime
		case c.lost:
			return 0, LostDigits
		}
		return clock, nil
	}
	malformed := NotTimestamp
	if kind == Date {
		malformed = NotDate
	}
	date, problem := c.date()
	var clock int64
	if problem == nil && c.skip("T ") {
		clock, problem = c.clock()
	}
	offset, zoned := c.zone()
	switch {
	case problem != nil && problem != NotDate && problem != NotTime:
		return 0, problem
	case problem != nil || c.failed || len(c.rest) > 0:
		return 0, malformed
	case zoned && kind != TimestampTZ:
		return 0, UnwantedZone
	case !zoned && kind == TimestampTZ:
		return 0, MissingZone
	case c.lost:
		return 0, LostDigits
	case kind == Date && clock != 0:
		return 0, LostTime
	case kind == Date:
		return date, nil
	}
	micros := date*MicrosPerDay + clock - offset
	if day, _ := SplitTimestamp(micros); day < MinDate || day > MaxDate {
		return 0, Overflow
	}
	return micros, nil
}

func appendTemporal(dst []byte, kind Kind, v int64) []byte {
	switch kind {
	case Date:
		year, month, day := CivilOf(v)
		return appendTriple(appendPadded(dst, uint64(year/100), 2), '-', year%100, month, day)
	case Time:
		seconds := uint32(v / MicrosPerSecond)
		dst = appendTriple(dst, ':', seconds/3600, seconds/60%60, seconds%60)
		if micros := v % MicrosPerSecond; micros > 0 {
			dst = bytes.TrimRight(appendPadded(append(dst, '.'), uint64(micros), 6), "0")
		}
		return dst
	}
	date, clock := SplitTimestamp(v)
	dst = appendTemporal(append(appendTemporal(dst, Date, date), ' '), Time, clock)
	if kind == TimestampTZ {
		dst = append(dst, "+00"...)
	}
	return dst
}

func appendTriple(dst []byte, separator byte, a, b, c uint32) []byte {
	return append(dst, byte('0'+a/10), byte('0'+a%10), separator, byte('0'+b/10), byte('0'+b%10), separator, byte('0'+c/10), byte('0'+c%10))
}
