package spark

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

const (
	dayMicros   = "86400000000L"
	julianEpoch = "2440588"
)

func calendarRules() rules {
	all := rules{
		"microsecond":      sql.Plain("pmod(" + micros("@1") + ", 1000000)"),
		"day_of_year":      sql.Plain("dayofyear(@1)"),
		"days_in_month":    sql.Plain("day(last_day(@1))"),
		"days_in_year":     sql.Plain("dayofyear(make_date(year(@1), 12, 31))"),
		"julian_day":       sql.Plain(days("@1") + " + " + julianEpoch),
		"week_of_year":     sql.Plain("(dayofyear(@1) + 6) div 7"),
		"iso_week":         sql.Plain("weekofyear(@1)"),
		"iso_year":         sql.Plain("extract(YEAROFWEEK FROM @1)"),
		"make_timestamp":   sql.Plain(ofMicros(micros("@1") + " + " + micros("@2"))),
		"midnight_seconds": sql.Plain("pmod(" + micros("@1") + ", " + dayMicros + ") * 0.000001"),
		"epoch_seconds":    sql.Plain("unix_seconds(CAST(@1 AS TIMESTAMP))"),
		"days_between":     sql.Plain("datediff(@2, @1)"),
		"seconds_between":  sql.Plain("(" + micros("@2") + " - " + micros("@1") + ") * 0.000001"),
		"months_between":   monthsBetween,
		"make_date":        makeDate,
		"make_time":        makeTime,
		"start_of": func(c *sql.Call) sql.Outcome {
			return sql.Outcome{Value: fmt.Sprintf("date_trunc(%s, CAST(%s AS TIMESTAMP))", quoted(c.Args[1].Known.Text), c.Args[0])}
		},
		"weekday": func(c *sql.Call) sql.Outcome {
			return sql.Outcome{Value: fmt.Sprintf("pmod(dayofweek(%s) - %d, 7)", c.Args[0], sql.NamedWeekday(c)+1)}
		},
		"next_weekday":     func(c *sql.Call) sql.Outcome { return nthWeekday(c, "1") },
		"previous_weekday": func(c *sql.Call) sql.Outcome { return nthWeekday(c, "-1") },
		"nth_weekday": func(c *sql.Call) sql.Outcome {
			out := nthWeekday(c, heldTo(c.Args[2], 1e6))
			out.Fault = sql.First(sql.Rejects(c.Fill("@3 = 0"), sql.NoResult), out.Fault)
			return out
		},

		"add_years": addingMonths(12), "add_months": addingMonths(1),
		"add_days": adding(86400), "add_hours": adding(3600), "add_minutes": adding(60),
		"add_seconds":                func(c *sql.Call) sql.Outcome { return secondsAfter(c, micros(c.Args[0].SQL), c.Args[1]) },
		"time_from_midnight_seconds": func(c *sql.Call) sql.Outcome { return secondsAfter(c, "0", c.Args[0]) },
		"timestamp_from_epoch":       func(c *sql.Call) sql.Outcome { return secondsAfter(c, "0", c.Args[0]) },
		"date_from_julian_day":       func(c *sql.Call) sql.Outcome { return inSpan(c, heldTo(c.Args[0], 1e7)+" - "+julianEpoch) },
	}
	for name := range strings.FieldsSeq("year quarter month day hour minute second last_day") {
		all[name] = sql.Plain(name + "(@1)")
	}
	return all
}

// micros returns the microseconds from 1970 to a date, a time or a timestamp. The session's zone is UTC.
func micros(x string) string { return "unix_micros(CAST(" + x + " AS TIMESTAMP))" }

func ofMicros(count string) string { return "CAST(timestamp_micros(" + count + ") AS TIMESTAMP_NTZ)" }

func days(x string) string { return "unix_date(CAST(" + x + " AS DATE))" }

// ofUnits returns the date that is so many days from 1970, or the time or timestamp that is so many microseconds.
func ofUnits(count string, t schema.Type) string {
	if t.Kind == schema.Date {
		return "date_from_unix_date(int(" + count + "))"
	}
	return ofMicros(count)
}

// inSpan is ofUnits for the call's type, and rejects a count that it has no value for.
func inSpan(c *sql.Call, count string) sql.Outcome {
	count = c.Let(count)
	first, last := c.Type.Span()
	return sql.Outcome{Value: ofUnits(count, c.Type), Typed: true, Fault: sql.Rejects(fmt.Sprintf("%s NOT BETWEEN %d AND %d", count, first, last), sql.OutOfRange)}
}

// heldTo limits a count to one that is too far for our calendar, but not for a BIGINT of microseconds.
func heldTo(count sql.Operand, limit int64) string {
	return fmt.Sprintf("bigint(least(greatest(%s, -%d), %[2]d))", count, limit)
}

func adding(seconds int64) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		count := heldTo(c.Args[1], 4e11/seconds)
		if c.Type.Kind == schema.Date {
			return inSpan(c, days(c.Args[0].SQL)+" + "+count)
		}
		return inSpan(c, fmt.Sprintf("%s + %s * %d000000", micros(c.Args[0].SQL), count, seconds))
	}
}

func addingMonths(months int64) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		day := fmt.Sprintf("unix_date(add_months(%s, int(%s * %d)))", c.Args[0], heldTo(c.Args[1], 12e4/months), months)
		if c.Type.Kind == schema.Date {
			return inSpan(c, day)
		}
		return inSpan(c, fmt.Sprintf("%s * %s + pmod(%s, %[2]s)", day, dayMicros, micros(c.Args[0].SQL)))
	}
}

func secondsAfter(c *sql.Call, from string, seconds sql.Operand) sql.Outcome {
	exact := c.Convert(seconds, schema.DecimalOf(18, 6), nil)
	out := inSpan(c, from+" + bigint("+exact.SQL+" * 1000000)")
	out.Fault = sql.First(exact.Fault, out.Fault)
	return out
}

func monthsBetween(c *sql.Call) sql.Outcome {
	months := c.Let(c.Fill("(year(@2) - year(@1)) * 12 + month(@2) - month(@1)"))
	overshoots := fmt.Sprintf("sign(datediff(add_months(%s, %s), %s)) = sign(%[2]s)", c.Args[0], months, c.Args[1])
	return sql.Outcome{Value: months + " - " + sql.Choose(overshoots, "int(sign("+months+"))", "0")}
}

// dateOf returns the date of some parts, or null if our calendar has none.
func dateOf(year, month, day string) string {
	return sql.Where(year+" BETWEEN 1 AND 9999",
		fmt.Sprintf("CAST(try_make_timestamp_ntz(try_cast(%s AS INT), try_cast(%s AS INT), try_cast(%s AS INT), 0, 0, 0) AS DATE)", year, month, day))
}

func makeDate(c *sql.Call) sql.Outcome {
	date := c.Let(dateOf(c.Args[0].SQL, c.Args[1].SQL, c.Args[2].SQL))
	return sql.Outcome{Value: date, Typed: true, Fault: sql.Rejects(date+" IS NULL", sql.Unreadable)}
}

func makeTime(c *sql.Call) sql.Outcome {
	valid, count := "@1 BETWEEN 0 AND 23 AND @2 BETWEEN 0 AND 59 AND @3 BETWEEN 0 AND 59", "(@1 * 3600L + @2 * 60L + @3) * 1000000"
	if len(c.Args) > 3 {
		valid, count = valid+" AND @4 BETWEEN 0 AND 999999", count+" + @4"
	}
	return sql.Outcome{Value: ofMicros(c.Fill("bigint(" + count + ")")), Typed: true, Fault: sql.Rejects(c.Fill("NOT ("+valid+")"), sql.Unreadable)}
}

func nthWeekday(c *sql.Call, n string) sql.Outcome {
	n = c.Let(n)
	// The nearest such day in the direction of n is 1 to 7 days away.
	direction := "int(sign(" + n + "))"
	nearest := fmt.Sprintf("pmod((%d - dayofweek(%s)) * %s - 1, 7) + 1", sql.NamedWeekday(c)+1, c.Args[0], direction)
	return inSpan(c, fmt.Sprintf("%s + %s * (%s + 7 * (abs(%s) - 1))", days(c.Args[0].SQL), direction, nearest, n))
}
