package sql

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/partita-etl/partita/schema/lazy"
)

// Tag is a piece of a format: literal text, or one part of a date or time.
type Tag struct {
	Text         string // of a literal
	Part         string // one of tagLetters' words, or yearday
	Fewest, Most int    // digits of a number
	Spaces       bool   // they stand for a number's leading zeros
	FirstYear    int    // of a two-digit year's century
	Names        []string
	Written      []string // the names, as the format writes them
}

var (
	englishMonths   = strings.Fields("January February March April May June July August September October November December")
	englishWeekdays = strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday")

	tagLetters = map[byte]string{
		'y': "year", 'm': "month", 'd': "day", 'e': "weekday", 'E': "isoday", 'W': "week",
		'h': "hour", 'H': "dial", 'a': "half", 'n': "minute", 's': "second", 'S': "micros",
	}
	bareTag = lazy.Regexp(`^(\d{4}yy|ss?\.\d+|y+|m+|d+|e+|E|W+|h+|H+|aa|n+|s+|S+)`)
)

// TagsOf takes apart a format that the planner has accepted.
func TagsOf(format string) (tags []Tag) {
	for format != "" {
		text, rest, found := strings.Cut(format, "%")
		var words string
		switch {
		case text != "" || !found:
			tags, format = append(tags, Tag{Text: text}), format[len(text):]
			continue
		case rest[0] == '%':
			tags, format = append(tags, Tag{Text: "%"}), rest[1:]
			continue
		case rest[0] == '(':
			words, format, _ = strings.Cut(rest[1:], ")")
		default:
			words = bareTag().FindString(rest)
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
			tags = append(tags, Tag{Text: "."}, Tag{Part: "micros", Fewest: n, Most: n})
		}
	}
	return tags
}

func tagNamed(name string) Tag {
	t := Tag{Part: tagLetters[name[len(name)-1]], Fewest: len(name), Most: max(len(name), 2)}
	switch name {
	case "e", "E":
		t.Most = 1
	case "ddd":
		t.Part = "yearday"
	case "aa":
		t.Names = []string{"AM", "PM"}
	case "mmm", "mmmm":
		t.Names = englishMonths
	case "eee", "eeee":
		t.Names = englishWeekdays
	}
	if first, err := strconv.Atoi(strings.TrimSuffix(name, "yy")); err == nil {
		t.FirstYear, t.Fewest, t.Most = first, 2, 2
	}
	for _, written := range t.Names {
		if len(name) == 3 {
			written = written[:3]
		}
		t.Written = append(t.Written, written)
	}
	return t
}

func (t *Tag) set(option string) {
	t.Fewest, t.Spaces = 1, option == "s"
	width, _ := strconv.Atoi(option)
	for i, name := range t.Written {
		switch option {
		case "u":
			name = strings.ToUpper(name)
		case "w":
			name = strings.ToLower(name)
		case "t":
			name = strings.ToUpper(name[:1]) + strings.ToLower(name[1:])
		}
		t.Written[i] = strings.Repeat(" ", max(width-len(name), 0)) + name + strings.Repeat(" ", max(-width-len(name), 0))
	}
}

func (t Tag) startsWithDigit() bool {
	return t.Part != "" && t.Names == nil && !t.Spaces || strings.IndexAny(t.Text, "0123456789") == 0
}

// pattern matches the tag, as a group unless it is a literal. At an end of the text, its spaces count as padding.
func (t Tag) pattern(first bool, later []Tag) string {
	var choices []string
	digits := func(most int) string {
		if len(later) > 0 && later[0].startsWithDigit() { // a number takes all the digits that it has room for
			return fmt.Sprintf(`\d{%d}`, most)
		}
		return fmt.Sprintf(`\d{%d,%d}`, t.Fewest, most)
	}
	switch {
	case t.Part == "":
		return inAnyCase(t.Text)
	case t.Names != nil:
		for i, name := range t.Names {
			written := t.Written[i]
			if first {
				written = strings.TrimLeft(written, " ")
			}
			if len(later) == 0 {
				written = strings.TrimRight(written, " ")
			}
			choices = append(choices, inAnyCase(written), inAnyCase(name), inAnyCase(name[:min(len(name), 3)]))
		}
	case t.Spaces:
		for spaces := range t.Most {
			choices = append(choices, strings.Repeat(" ", spaces)+digits(t.Most-spaces))
		}
	default:
		choices = append(choices, digits(t.Most))
	}
	return "(" + strings.Join(slices.Compact(choices), "|") + ")"
}

// inAnyCase is stricter than (?i), which takes a Kelvin sign for a K.
func inAnyCase(text string) (pattern string) {
	for _, r := range text {
		cases := string(r)
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			if utf8.RuneLen(other) == utf8.RuneLen(r) {
				cases += string(other)
			}
		}
		if cases = regexp.QuoteMeta(cases); unicode.SimpleFold(r) != r {
			cases = "[" + cases + "]"
		}
		pattern += cases
	}
	return pattern
}

// FormatPattern returns the regular expression of a format that is read, with a group for each tag that is no literal.
// Blanks at its ends are left to the padding around it.
func FormatPattern(tags []Tag) string {
	tags = slices.Clone(tags)
	tags[0].Text = strings.TrimLeft(tags[0].Text, " \t")
	tags[len(tags)-1].Text = strings.TrimRight(tags[len(tags)-1].Text, " \t")
	var pattern strings.Builder
	for i, t := range tags {
		pattern.WriteString(t.pattern(i == 0, tags[i+1:]))
	}
	return pattern.String()
}

// Starts returns the first three letters of each name, in lower case.
func (t Tag) Starts() (starts []string) {
	for _, name := range t.Names {
		starts = append(starts, strings.ToLower(name[:min(len(name), 3)]))
	}
	return starts
}
