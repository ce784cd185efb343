package duckdb

import (
	"fmt"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// The spellings that need no format. DuckDB's strptime then knows the months' names and lengths.
const (
	datePattern  = `(\d{8}|\d{4}[-/. ]\d\d?[-/. ]\d\d?|(?:[A-Za-z]+[-/. ]\d\d?,?|\d\d?[-/. ][A-Za-z]+)[-/. ]\d{4})`
	dateLayouts  = `['%Y-%m-%d', '%Y%m%d', '%d-%b-%Y', '%d-%B-%Y', '%b-%d-%Y', '%B-%d-%Y']`
	clockPattern = `((?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?)(?: ([AaPp])[Mm])?`
	zonePattern  = `(?:[Zz]|[Uu][Tt][Cc]|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)`
)

// inSpan tests that a date, time or timestamp of DuckDB's is one of ours.
func inSpan(value string, kind schema.Kind) string {
	if kind == schema.Time {
		return value + " < TIME '24:00:00'"
	}
	return value + " BETWEEN TIMESTAMP '0001-01-01' AND TIMESTAMP '9999-12-31 23:59:59.999999'"
}

// readTemporal trusts DuckDB's cast only where the value is written back as it came.
func readTemporal(c *sql.Call, text string) sql.Outcome {
	kind := c.Type.Kind
	usual := sql.Operand{SQL: c.Let(tryCast(c, text, c.Type)), Type: c.Type}
	groups := captured(text, datePattern+"(?:[T ]"+clockPattern+")?", "date", "clock", "half")
	switch kind {
	case schema.Time:
		groups = captured(text, clockPattern, "clock", "half")
	case schema.TimestampTZ:
		groups = captured(text, datePattern+"(?:[T ]"+clockPattern+" ?)?"+zonePattern, "date", "clock", "half", "sign", "hours", "minutes")
	}
	parts := c.Let(sql.Where(fmt.Sprintf("(%s = %s AND %s) IS NOT TRUE", spelling(c, usual), text, inSpan(usual.SQL, kind)), groups))
	day, clock := unixEpoch, parts+".clock"
	if kind != schema.Time {
		day, clock = fmt.Sprintf("try_strptime(translate(%s.date, '/. ,', '---'), %s)", parts, dateLayouts), fmt.Sprintf("coalesce(nullif(%s, ''), '0:00')", clock)
	}
	local := c.Let(fmt.Sprintf("%s + to_microseconds(epoch_us(TRY_CAST(%s AS TIME)))", day, clock))
	value := fmt.Sprintf("%s + to_hours(CASE upper(%s.half) WHEN '' THEN 0 WHEN 'A' THEN hour(%[1]s) // 12 * -12 ELSE 12 - hour(%[1]s) // 12 * 12 END)", local, parts)
	if kind == schema.TimestampTZ {
		value += fmt.Sprintf(" - to_minutes(CAST(%s.sign || '1' AS INTEGER) * (CAST('0' || %[1]s.hours AS INTEGER) * 60 + CAST('0' || %[1]s.minutes AS INTEGER)))", parts)
	}
	value = c.Let(value)
	faults := []string{
		fmt.Sprintf("%s IS NOT NULL AND (%s IS NULL OR year(%[2]s) < 1 OR %[1]s.half <> '' AND hour(%[2]s) NOT BETWEEN 1 AND 12)", parts, local), sql.Unreadable,
		fmt.Sprintf("strlen(rtrim(split_part(%s.clock, '.', 2), '0')) > 6", parts), sql.DigitsLost,
	}
	switch kind {
	case schema.Date:
		faults = append(faults, fmt.Sprintf("%s <> CAST(%[1]s AS DATE)", value), sql.DigitsLost)
	case schema.TimestampTZ:
		faults = append(faults, "NOT "+inSpan(value, kind), sql.OutOfRange)
	}
	return sql.Outcome{Value: fmt.Sprintf("coalesce(%s, %s)", c.Cast(value, c.Type), usual), Fault: sql.Rejects(faults...)}
}
