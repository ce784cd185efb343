package spark

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// The spellings that need no format. A day is one group; a clock has hour, minute, second, fraction and half; a zone has sign, hours and minutes.
const (
	dayPattern   = `(\d{8}|\d{4}[-/. ]\d\d?[-/. ]\d\d?|(?:[A-Za-z]+[-/. ]\d\d?,?|\d\d?[-/. ][A-Za-z]+)[-/. ]\d{4})`
	clockPattern = `([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:\.(\d+))?)?(?: ([AaPp])[Mm])?`
	zonePattern  = `(?:[Zz]|[Uu][Tt][Cc]|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)`
	dayLayouts   = `[yyyy-M-d][yyyyMMdd][d-MMMM-yyyy][d-MMM-yyyy][MMMM-d-yyyy][MMM-d-yyyy]`
)

// groupsOf returns the groups of a padded pattern, which hold no bar, by their numbers from 1. All are empty where the text does not match.
func groupsOf(c *sql.Call, written, pattern string, count int) func(int) string {
	var all strings.Builder
	for group := range count {
		fmt.Fprintf(&all, "$%d|", group+1)
	}
	whole := quoted("^(?:" + anySpace + "*?" + pattern + anySpace + `*\z|(?s:.*))`)
	parts := c.Called("parts", c.Let(fmt.Sprintf("split(regexp_replace(%s, %s, '%s'), '[|]')", written, whole, &all)))
	return func(group int) string { return fmt.Sprintf("%s[%d]", parts, group-1) }
}

// orZero returns the number of some digits, of which there may be none.
func orZero(digits string) string { return "bigint('0' || " + digits + ")" }

// readTemporal trusts Spark's cast only where the value is written back as it came.
func readTemporal(c *sql.Call, written string) sql.Outcome {
	kind, pattern, groups, source := c.Type.Kind, dayPattern+"(?:[T ]"+clockPattern+")?", 6, written
	switch kind {
	case schema.Time:
		pattern, source = "()"+clockPattern, "'"+firstDay+" ' || "+written
	case schema.TimestampTZ:
		pattern, groups = dayPattern+"(?:[T ]"+clockPattern+" ?)?"+zonePattern, 9
	}
	// Only the years 1 to 9999 are written with a first character that is a digit, but for the year 0.
	usual := c.Called("usual", c.Let(sql.Where(source+" BETWEEN '0001' AND ':'", tryCast(source, c.Type))))
	odd := c.Called("odd", c.Let(sql.Where(spelling(sql.Operand{SQL: usual, Type: c.Type})+" "+sql.Differs+" "+written, written)))
	part := groupsOf(c, odd, pattern, groups)
	day, hour, half := sql.Where(part(2)+" <> ''", "0L"), orZero(part(2)), part(6)
	if kind != schema.Time { // each layout is optional, so an empty text would be 1970
		day = fmt.Sprintf("unix_micros(try_to_timestamp(translate(%s, '/. ,', '---'), '%s'))", sql.Where(part(1)+" <> ''", part(1)), dayLayouts)
	}
	day = c.Called("day", c.Let(day))
	minutes := sql.Choose(half+" = ''", hour, hour+" % 12 + if(upper("+half+") = 'P', 12, 0)") + " * 60 + " + orZero(part(3))
	if kind == schema.TimestampTZ {
		minutes += fmt.Sprintf(" - int(%s || '1') * (%s * 60 + %s)", part(7), orZero(part(8)), orZero(part(9)))
	}
	clock := c.Called("clock", c.Let(fmt.Sprintf("((%s) * 60 + %s) * 1000000 + int(rpad(%s, 6, '0'))", minutes, orZero(part(4)), part(5))))
	first, last := schema.Of(schema.Timestamp).Span()
	faults := []string{
		fmt.Sprintf("%s IS NULL OR %[1]s < %d OR %s <> '' AND %s NOT BETWEEN 1 AND 12", day, first, half, hour), sql.Unreadable,
		"length(rtrim('0', " + part(5) + ")) > 6", sql.DigitsLost,
	}
	switch kind {
	case schema.Date:
		faults = append(faults, clock+" <> 0", sql.DigitsLost)
	case schema.TimestampTZ:
		faults = append(faults, fmt.Sprintf("%s + %s NOT BETWEEN %d AND %d", day, clock, first, last), sql.OutOfRange)
	}
	return sql.Outcome{
		Value: sql.Choose(odd+" IS NULL", usual, cast("timestamp_micros("+day+" + "+clock+")", c.Type)), Typed: true,
		Fault: sql.Where(odd+" IS NOT NULL", sql.Rejects(faults...)),
	}
}
