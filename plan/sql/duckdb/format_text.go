package duckdb

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// writeFormatted spells a date, a time or a timestamp in a format.
func writeFormatted(x sql.Operand, format string) string {
	var pieces []string
	for _, t := range tagsOf(format) {
		piece := asText(t.of(x.SQL))
		switch {
		case t.part == "":
			piece = quoted(t.text)
		case t.names != nil:
			piece = "['" + strings.Join(t.written, "', '") + "'][" + t.of(x.SQL) + "]"
		case t.part == "micros":
			piece = fmt.Sprintf("left(lpad(%s, 6, '0'), %d)", piece, t.most)
		case t.spaces:
			piece = fmt.Sprintf("lpad(%s, %d, ' ')", piece, t.most)
		case t.fewest > 1:
			piece = fmt.Sprintf("right('000' || %s, %d)", piece, t.most)
		}
		pieces = append(pieces, piece)
	}
	return strings.Join(pieces, " || ")
}

// readFormatted reads a value of the call's type from text in a format.
func readFormatted(c *sql.Call, text, format string) sql.Outcome {
	tags := tagsOf(format)
	tags[0].text = strings.TrimLeft(tags[0].text, " \t")
	tags[len(tags)-1].text = strings.TrimRight(tags[len(tags)-1].text, " \t")
	var pattern strings.Builder
	var groups []string
	for i, t := range tags {
		if pattern.WriteString(t.pattern(i == 0, tags[i+1:])); t.part != "" {
			groups = append(groups, t.part)
		}
	}
	parts := c.Let(captured(text, pattern.String(), groups...))
	read := map[string]string{}
	for _, t := range tags {
		read[t.part] = t.number(parts + "." + t.part)
	}
	value := c.Let(assembled(read, c.Type.Kind))
	// A part that is out of its range spills into another, so the value does not have it.
	sound := []string{inSpan(value, schema.Timestamp)}
	for i, t := range tags {
		if t.part != "" {
			sound = append(sound, t.of(value)+" = "+read[t.part], takesAllDigits(parts, t, tags[i+1:]))
		}
	}
	return sql.Outcome{Value: value, Fault: sql.Rejects("("+sql.All(sound...)+") IS NOT TRUE", unreadable)}
}

// assembled adds up the parts that were read.
func assembled(read map[string]string, kind schema.Kind) string {
	if read["dial"] != "" {
		read["hour"] = fmt.Sprintf("(%s %% 12 + %s * 12 - 12)", read["dial"], read["half"])
	}
	value := unixEpoch
	if kind != schema.Time {
		value = fmt.Sprintf("make_date(%s, 1, 1) + to_months(%s - 1) + to_days(%s - 1)", read["year"], cmp.Or(read["month"], "1"), cmp.Or(read["day"], read["yearday"]))
	}
	if kind != schema.Date {
		value += fmt.Sprintf(" + to_microseconds(CAST(%s * 3600 + %s * 60 + %s AS BIGINT) * 1000000 + %s)",
			read["hour"], read["minute"], cmp.Or(read["second"], "0"), cmp.Or(read["micros"], "0"))
	}
	return value
}

// takesAllDigits tests that a number did not leave a digit for which it had room to a next one that may start with a space.
func takesAllDigits(parts string, t tag, later []tag) string {
	if !t.spaces || len(later) == 0 || !later[0].spaces {
		return ""
	}
	return fmt.Sprintf("(strlen(%s.%s) = %d OR starts_with(%[1]s.%[4]s, ' '))", parts, t.part, t.most, later[0].part)
}

func (t tag) startsWithDigit() bool {
	return t.part != "" && t.names == nil && !t.spaces || strings.IndexAny(t.text, "0123456789") == 0
}

// pattern matches the tag, as a group unless it is a literal. At an end of the text, its spaces count as padding.
func (t tag) pattern(first bool, later []tag) string {
	var choices []string
	digits := func(most int) string {
		if len(later) > 0 && later[0].startsWithDigit() { // a number takes all the digits that it has room for
			return fmt.Sprintf(`\d{%d}`, most)
		}
		return fmt.Sprintf(`\d{%d,%d}`, t.fewest, most)
	}
	switch {
	case t.part == "":
		return inAnyCase(t.text)
	case t.names != nil:
		for i, name := range t.names {
			written := t.written[i]
			if first {
				written = strings.TrimLeft(written, " ")
			}
			if len(later) == 0 {
				written = strings.TrimRight(written, " ")
			}
			choices = append(choices, inAnyCase(written), inAnyCase(name), inAnyCase(name[:min(len(name), 3)]))
		}
	case t.spaces:
		for spaces := range t.most {
			choices = append(choices, strings.Repeat(" ", spaces)+digits(t.most-spaces))
		}
	default:
		choices = append(choices, digits(t.most))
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

// number returns the part that a tag's group spells, or null if nothing matched.
func (t tag) number(group string) string {
	switch {
	case t.names != nil:
		var starts []string
		for _, name := range t.names {
			starts = append(starts, strings.ToLower(name[:min(len(name), 3)]))
		}
		return fmt.Sprintf("list_position(['%s'], lower(left(trim(%s), 3)))", strings.Join(starts, "', '"), group)
	case t.part == "micros":
		group = "rpad(" + group + ", 6, '0')"
	case t.firstYear > 0:
		return fmt.Sprintf("(%d + (TRY_CAST(%s AS INTEGER) + 10000 - %[1]d) %% 100)", t.firstYear, group)
	}
	return "TRY_CAST(" + group + " AS INTEGER)"
}
