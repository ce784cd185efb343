package schema

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/schema/lazy"
)

type timeField uint8

const (
	literalField timeField = iota
	yearField
	monthField
	dayField
	yearDayField
	weekdayField    // from 1 for Sunday
	isoWeekdayField // from 1 for Monday
	weekField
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
	spaced               bool     // spaces stand for leading zeros
	firstYear            uint32   // of the century that a two-digit year falls in
	text, expected       string   // of a literal: as written, and without the blanks that Parse ignores
	names                []string // as read
	written              []string // the names as written
}

func digitsTag(field timeField, minDigits, maxDigits int) formatPart {
	return formatPart{field: field, minDigits: minDigits, maxDigits: maxDigits}
}

func namesTag(field timeField, names []string, letters int) formatPart {
	p := formatPart{field: field, names: names, written: names}
	p.respell(func(name string) string { return name[:min(len(name), letters)] })
	return p
}

func (p *formatPart) respell(change func(string) string) {
	p.written = slices.Clone(p.written)
	for i, name := range p.written {
		p.written[i] = change(name)
	}
}

var formatTags = map[string]formatPart{
	"yyyy":   digitsTag(yearField, 4, 4),
	"yy":     digitsTag(yearField, 2, 2),
	"mmmm":   namesTag(monthField, monthNames, len("September")),
	"mmm":    namesTag(monthField, monthNames, 3),
	"mm":     digitsTag(monthField, 2, 2),
	"m":      digitsTag(monthField, 1, 2),
	"ddd":    digitsTag(yearDayField, 3, 3),
	"dd":     digitsTag(dayField, 2, 2),
	"d":      digitsTag(dayField, 1, 2),
	"eeee":   namesTag(weekdayField, weekdayNames, len("Wednesday")),
	"eee":    namesTag(weekdayField, weekdayNames, 3),
	"e":      digitsTag(weekdayField, 1, 1),
	"E":      digitsTag(isoWeekdayField, 1, 1),
	"WW":     digitsTag(weekField, 2, 2),
	"W":      digitsTag(weekField, 1, 2),
	"hh":     digitsTag(hourField, 2, 2),
	"h":      digitsTag(hourField, 1, 2),
	"HH":     digitsTag(halfDayHourField, 2, 2),
	"H":      digitsTag(halfDayHourField, 1, 2),
	"aa":     namesTag(meridiemField, meridiemNames, 2),
	"nn":     digitsTag(minuteField, 2, 2),
	"n":      digitsTag(minuteField, 1, 2),
	"ss":     digitsTag(secondField, 2, 2),
	"s":      digitsTag(secondField, 1, 2),
	"SSS":    digitsTag(fractionField, 3, 3),
	"SSSSSS": digitsTag(fractionField, 6, 6),
}

var formatToken = lazy.Regexp(`(?s)%(?:\(([^)]*)\)|(\d{4}yy+|ss?\.\d+|y+|m+|d+|e+|E+|W+|h+|H+|a+|n+|s+|S+|.?))|[^%]+`)

func splitFormat(source string) ([]formatPart, error) {
	var parts []formatPart
	for _, match := range formatToken().FindAllStringSubmatch(source, -1) {
		if token := match[0]; token[0] != '%' || token == "%%" {
			text := strings.TrimPrefix(token, "%")
			parts = append(parts, formatPart{text: text, expected: text})
			continue
		}
		words := strings.Split(match[1]+match[2], ",")
		tagged, err := partsOfTag(words[0])
		if err != nil {
			return nil, fmt.Errorf("%s %w", match[0], err)
		}
		for _, option := range words[1:] {
			if !tagged[0].setOption(strings.TrimSpace(option)) {
				return nil, fmt.Errorf("%s has an option that does not apply; numbers take s or v, and names take u, w, t, -N or +N", match[0])
			}
		}
		parts = append(parts, tagged...)
	}
	if len(parts) > 0 {
		first, last := &parts[0], &parts[len(parts)-1]
		first.expected = strings.TrimLeft(first.expected, " \t")
		last.expected = strings.TrimRight(last.expected, " \t")
	}
	return parts, nil
}

func partsOfTag(tag string) ([]formatPart, error) {
	if part, known := formatTags[tag]; known {
		return []formatPart{part}, nil
	}
	if seconds, decimals, _ := strings.Cut(tag, "."); seconds == "s" || seconds == "ss" {
		n, err := strconv.ParseUint(decimals, 10, 8)
		switch {
		case err != nil || n > 6:
			return nil, errors.New("asks for a fraction that a second does not have; write from 0 to 6 digits, as in %ss.3")
		case n == 0:
			return []formatPart{formatTags[seconds]}, nil
		}
		return []formatPart{formatTags[seconds], {text: ".", expected: "."}, digitsTag(fractionField, int(n), int(n))}, nil
	}
	cutoff, isYear := strings.CutSuffix(tag, "yy")
	if first, err := strconv.ParseUint(cutoff, 10, 16); isYear && err == nil && len(cutoff) == 4 && first > 0 {
		part := formatTags["yy"]
		part.firstYear = uint32(first)
		return []formatPart{part}, nil
	}
	return nil, errors.New("is not a format tag; tags are like %yyyy, %mm, %dd, %hh, %nn and %ss")
}

// setOption applies one option of %(tag,option), and reports whether the tag has it.
func (p *formatPart) setOption(option string) bool {
	if p.names == nil {
		p.minDigits, p.spaced = 1, option == "s"
		return (option == "s" || option == "v") && p.field != yearField && p.field != fractionField
	}
	switch width, err := strconv.ParseInt(option, 10, 8); {
	case option == "u":
		p.respell(strings.ToUpper)
	case option == "w":
		p.respell(strings.ToLower)
	case option == "t":
		p.respell(func(name string) string { return strings.ToUpper(name[:1]) + strings.ToLower(name[1:]) })
	case err == nil && strings.ContainsAny(option, "+-"):
		p.spaced = true
		p.respell(func(name string) string { return fmt.Sprintf("%*s", width, name) })
	default:
		return false
	}
	return true
}

func (f *TimeFormat) hasAny(fields ...timeField) bool {
	return slices.ContainsFunc(f.parts, func(p formatPart) bool { return slices.Contains(fields, p.field) })
}

// checkSense refuses what can only be a mistake, whether the format reads or writes.
func (f *TimeFormat) checkSense() error {
	hasDate := f.hasAny(yearField, monthField, dayField, yearDayField, weekdayField, isoWeekdayField, weekField)
	hasHour := f.hasAny(hourField, halfDayHourField)
	hasTime := hasHour || f.hasAny(meridiemField, minuteField, secondField, fractionField)
	switch {
	case !hasDate && !hasTime:
		return errors.New("the format has no tags; each starts with %, as in %yyyy-%mm-%dd %hh:%nn:%ss")
	case f.hasAny(meridiemField) != f.hasAny(halfDayHourField) || f.hasAny(hourField) && f.hasAny(halfDayHourField):
		return errors.New("%aa goes with the 12-hour %HH, and the 24-hour %hh goes without it")
	case f.kind == Time && hasDate:
		return errors.New("a time has no date tags; minutes are %nn")
	case f.kind == Date && hasTime:
		return errors.New("a date has no time tags; use a timestamp")
	case hasDate && !hasHour && f.hasAny(minuteField):
		return errors.New("the format has minutes but no hour; months are %mm and minutes are %nn")
	}
	var previous timeField
	for _, p := range f.parts {
		if p.field == monthField && p.names == nil && (previous == hourField || previous == halfDayHourField) {
			return errors.New("the format has a month after the hour; months are %mm and minutes are %nn")
		}
		if p.text != ":" {
			previous = p.field
		}
	}
	return nil
}

// checkReadable refuses a format that does not give one whole value.
func (f *TimeFormat) checkReadable() error {
	var has [timeFields]bool
	for i, p := range f.parts {
		switch {
		case has[p.field] && p.field != literalField:
			return errors.New("the format names one part twice; months are %mm and minutes are %nn")
		case p.field == yearField && p.maxDigits == 2 && p.firstYear == 0:
			return errors.New("%yy does not say its century; write %2000yy for 2000 to 2099, or %1950yy for 1950 to 2049")
		case i > 0 && p.maxDigits > 0 && f.parts[i-1].varies():
			return errors.New("a number of varying width runs into the next; put a separator between them, or use %dd, %mm and the like")
		}
		has[p.field] = true
	}
	switch {
	case f.kind != Time && (!has[yearField] || has[monthField] != has[dayField] || has[dayField] == has[yearDayField]):
		return errors.New("the format needs a year, with either a month and a day or %ddd")
	case f.kind != Date && (!f.hasAny(hourField, halfDayHourField) || !has[minuteField]):
		return errors.New("the format needs hours (%hh) and minutes (%nn)")
	case has[fractionField] && !has[secondField]:
		return errors.New("the format has a fraction but no seconds; add %ss")
	}
	return nil
}

func (p *formatPart) varies() bool { return p.minDigits < p.maxDigits && !p.spaced }
