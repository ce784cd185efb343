package duckdb

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// tagParts has the number of each part of a timestamp.
var tagParts = map[string]string{
	"year": "year(@)", "month": "month(@)", "day": "day(@)", "yearday": "dayofyear(@)",
	"weekday": "(dayofweek(@) + 1)", "isoday": "isodow(@)", "week": "week(@)",
	"hour": "hour(@)", "dial": "((hour(@) + 11) % 12 + 1)", "half": "(hour(@) // 12 + 1)",
	"minute": "minute(@)", "second": "second(@)", "micros": "(microsecond(@) % 1000000)",
}

func partOf(t sql.Tag, timestamp string) string {
	return strings.ReplaceAll(tagParts[t.Part], "@", timestamp)
}

// writeFormatted spells a date, a time or a timestamp in a format.
func writeFormatted(x sql.Operand, format string) string {
	var pieces []string
	for _, t := range sql.TagsOf(format) {
		piece := asText(partOf(t, x.SQL))
		switch {
		case t.Part == "":
			piece = quoted(t.Text)
		case t.Names != nil:
			piece = "['" + strings.Join(t.Written, "', '") + "'][" + partOf(t, x.SQL) + "]"
		case t.Part == "micros":
			piece = fmt.Sprintf("left(lpad(%s, 6, '0'), %d)", piece, t.Most)
		case t.Spaces:
			piece = fmt.Sprintf("lpad(%s, %d, ' ')", piece, t.Most)
		case t.Fewest > 1:
			piece = fmt.Sprintf("right('000' || %s, %d)", piece, t.Most)
		}
		pieces = append(pieces, piece)
	}
	return strings.Join(pieces, " || ")
}

// readFormatted reads a value of the call's type from text in a format.
func readFormatted(c *sql.Call, text, format string) sql.Outcome {
	tags := sql.TagsOf(format)
	var groups []string
	for _, t := range tags {
		if t.Part != "" {
			groups = append(groups, t.Part)
		}
	}
	parts := c.Let(captured(text, sql.FormatPattern(tags), groups...))
	read := map[string]string{}
	for _, t := range tags {
		read[t.Part] = numberOf(t, parts+"."+t.Part)
	}
	value := c.Let(assembled(read, c.Type.Kind))
	// A part that is out of its range spills into another, so the value does not have it.
	sound := []string{inSpan(value, schema.Timestamp)}
	for i, t := range tags {
		if t.Part != "" {
			sound = append(sound, partOf(t, value)+" = "+read[t.Part], takesAllDigits(parts, t, tags[i+1:]))
		}
	}
	return sql.Outcome{Value: value, Fault: sql.Rejects("("+sql.All(sound...)+") IS NOT TRUE", sql.Unreadable)}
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
func takesAllDigits(parts string, t sql.Tag, later []sql.Tag) string {
	if !t.Spaces || len(later) == 0 || !later[0].Spaces {
		return ""
	}
	return fmt.Sprintf("(strlen(%s.%s) = %d OR starts_with(%[1]s.%[4]s, ' '))", parts, t.Part, t.Most, later[0].Part)
}

// numberOf returns the part that a tag's group spells, or null if nothing matched.
func numberOf(t sql.Tag, group string) string {
	switch {
	case t.Names != nil:
		return fmt.Sprintf("list_position(['%s'], lower(left(trim(%s), 3)))", strings.Join(t.Starts(), "', '"), group)
	case t.Part == "micros":
		group = "rpad(" + group + ", 6, '0')"
	case t.FirstYear > 0:
		return fmt.Sprintf("(%d + (TRY_CAST(%s AS INTEGER) + 10000 - %[1]d) %% 100)", t.FirstYear, group)
	}
	return "TRY_CAST(" + group + " AS INTEGER)"
}
