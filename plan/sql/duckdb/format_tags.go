package duckdb

import (
	"regexp"
	"strconv"
	"strings"
)

// tag is a piece of a format: literal text, or one part of a date or time.
type tag struct {
	text         string // of a literal
	part         string // the key of tagParts
	fewest, most int    // digits of a number
	spaces       bool   // they stand for a number's leading zeros
	firstYear    int    // of a two-digit year's century
	names        []string
	written      []string // the names, as the format writes them
}

// tagParts has the number of each part of a timestamp.
var tagParts = map[string]string{
	"year": "year(@)", "month": "month(@)", "day": "day(@)", "yearday": "dayofyear(@)",
	"weekday": "(dayofweek(@) + 1)", "isoday": "isodow(@)", "week": "week(@)",
	"hour": "hour(@)", "dial": "((hour(@) + 11) % 12 + 1)", "half": "(hour(@) // 12 + 1)",
	"minute": "minute(@)", "second": "second(@)", "micros": "(microsecond(@) % 1000000)",
}

func (t tag) of(timestamp string) string { return strings.ReplaceAll(tagParts[t.part], "@", timestamp) }

var (
	englishMonths   = strings.Fields("January February March April May June July August September October November December")
	englishWeekdays = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")

	tagLetters = map[byte]string{
		'y': "year", 'm': "month", 'd': "day", 'e': "weekday", 'E': "isoday", 'W': "week",
		'h': "hour", 'H': "dial", 'a': "half", 'n': "minute", 's': "second", 'S': "micros",
	}
	bareTag = regexp.MustCompile(`^(\d{4}yy|ss?\.\d+|y+|m+|d+|e+|E|W+|h+|H+|aa|n+|s+|S+)`)
)

// tagsOf takes apart a format that the planner has accepted.
func tagsOf(format string) (tags []tag) {
	for format != "" {
		text, rest, found := strings.Cut(format, "%")
		var words string
		switch {
		case text != "" || !found:
			tags, format = append(tags, tag{text: text}), format[len(text):]
			continue
		case rest[0] == '%':
			tags, format = append(tags, tag{text: "%"}), rest[1:]
			continue
		case rest[0] == '(':
			words, format, _ = strings.Cut(rest[1:], ")")
		default:
			words = bareTag.FindString(rest)
			format = rest[len(words):]
		}
		options := strings.Split(words, ",")
		name, places, _ := strings.Cut(options[0], ".")
		t := tagNamed(name)
		for _, option := range options[1:] {
			t.set(strings.TrimSpace(option))
		}
		tags = append(tags, t)
		if n, _ := strconv.Atoi(places); n > 0 {
			tags = append(tags, tag{text: "."}, tag{part: "micros", fewest: n, most: n})
		}
	}
	return tags
}

func tagNamed(name string) tag {
	t := tag{part: tagLetters[name[len(name)-1]], fewest: len(name), most: max(len(name), 2)}
	switch name {
	case "e", "E":
		t.most = 1
	case "ddd":
		t.part = "yearday"
	case "aa":
		t.names = []string{"AM", "PM"}
	case "mmm", "mmmm":
		t.names = englishMonths
	case "eee", "eeee":
		t.names = englishWeekdays
	}
	if first, err := strconv.Atoi(strings.TrimSuffix(name, "yy")); err == nil {
		t.firstYear, t.fewest, t.most = first, 2, 2
	}
	for _, written := range t.names {
		if len(name) == 3 {
			written = written[:3]
		}
		t.written = append(t.written, written)
	}
	return t
}

func (t *tag) set(option string) {
	t.fewest, t.spaces = 1, option == "s"
	width, _ := strconv.Atoi(option)
	for i, name := range t.written {
		switch option {
		case "u":
			name = strings.ToUpper(name)
		case "w":
			name = strings.ToLower(name)
		case "t":
			name = strings.ToUpper(name[:1]) + strings.ToLower(name[1:])
		}
		t.written[i] = strings.Repeat(" ", max(width-len(name), 0)) + name + strings.Repeat(" ", max(-width-len(name), 0))
	}
}
