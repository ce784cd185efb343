package duckdb

import (
	"fmt"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var calendarRules = rules{
	"year": sql.Plain("year(@1)"), "quarter": sql.Plain("quarter(@1)"), "month": sql.Plain("month(@1)"), "day": sql.Plain("day(@1)"),
	"hour": sql.Plain("hour(@1)"), "minute": sql.Plain("minute(@1)"), "second": sql.Plain("second(@1)"),
	"microsecond":      sql.Plain("microsecond(@1) % 1000000"),
	"day_of_year":      sql.Plain("dayofyear(@1)"),
	"days_in_month":    sql.Plain("day(last_day(@1))"),
	"days_in_year":     sql.Plain("dayofyear(make_date(year(@1), 12, 31))"),
	"last_day":         sql.Plain("last_day(@1)"),
	"julian_day":       sql.Plain("julian(CAST(@1 AS DATE))"),
	"week_of_year":     sql.Plain("ceil(dayofyear(@1) / 7)"),
	"iso_week":         sql.Plain("week(@1)"),
	"iso_year":         sql.Plain("isoyear(@1)"),
	"make_timestamp":   sql.Plain("@1 + @2"),
	"midnight_seconds": sql.Plain("epoch_us(CAST(@1 AS TIME)) * 0.000001"),
	"epoch_seconds":    sql.Plain("epoch(date_trunc('second', @1))"),
	"days_between":     sql.Plain("CAST(@2 AS DATE) - CAST(@1 AS DATE)"),
	"seconds_between":  sql.Plain("(epoch_us(@2) - epoch_us(@1)) * 0.000001"),
	"months_between":   monthsBetween,
	"make_date":        makeDate,
	"make_time":        makeTime,
	"start_of": func(c *sql.Call) sql.Outcome {
		return sql.Outcome{Value: fmt.Sprintf("date_trunc(%s, %s)", quoted(c.Args[1].Known.Text), onSomeDay(c.Args[0]))}
	},
	"weekday": func(c *sql.Call) sql.Outcome {
		return sql.Outcome{Value: fmt.Sprintf("(dayofweek(%s) + %d) %% 7", c.Args[0], 7-sql.NamedWeekday(c))}
	},
	"next_weekday":     func(c *sql.Call) sql.Outcome { return nthWeekday(c, "1") },
	"previous_weekday": func(c *sql.Call) sql.Outcome { return nthWeekday(c, "-1") },
	"nth_weekday": func(c *sql.Call) sql.Outcome {
		out := nthWeekday(c, c.Args[2].SQL)
		out.Fault = sql.First(sql.Rejects(c.Fill("@3 = 0"), sql.NoResult), out.Fault)
		return out
	},

	"add_years": adding("years", 1e4), "add_months": adding("months", 12e4), "add_days": adding("days", 4e6),
	"add_hours": adding("hours", 1e8), "add_minutes": adding("minutes", 6e9),
	"add_seconds":                func(c *sql.Call) sql.Outcome { return secondsAfter(c, onSomeDay(c.Args[0]), c.Args[1]) },
	"time_from_midnight_seconds": func(c *sql.Call) sql.Outcome { return secondsAfter(c, unixEpoch, c.Args[0]) },
	"timestamp_from_epoch":       func(c *sql.Call) sql.Outcome { return secondsAfter(c, unixEpoch, c.Args[0]) },
	"date_from_julian_day": func(c *sql.Call) sql.Outcome {
		return moved(c, "DATE '2000-01-01'", "to_days("+heldTo(c.Args[0].SQL, 1e7)+" - 2451545)")
	},
}

const unixEpoch = "TIMESTAMP '1970-01-01'"

// onSomeDay puts a time on the first day of 1970, since DuckDB's times wrap at midnight.
func onSomeDay(x sql.Operand) string {
	if x.Type.Kind == schema.Time {
		return "(DATE '1970-01-01' + " + x.SQL + ")"
	}
	return x.SQL
}

// heldTo limits a count to one that is too far for our calendar, but not for DuckDB's.
func heldTo(count string, limit int64) string {
	return fmt.Sprintf("least(greatest(CAST(%s AS BIGINT), -%d), %[2]d)", count, limit)
}

func moved(c *sql.Call, from, interval string) sql.Outcome {
	to := c.Let(from + " + " + interval)
	outside := "NOT " + inSpan(to, c.Type.Kind)
	if c.Type.Kind == schema.Time {
		outside = "CAST(" + to + " AS DATE) <> DATE '1970-01-01'"
	}
	return sql.Outcome{Value: to, Fault: sql.Rejects(outside, sql.OutOfRange)}
}

func adding(unit string, limit int64) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		return moved(c, onSomeDay(c.Args[0]), "to_"+unit+"("+heldTo(c.Args[1].SQL, limit)+")")
	}
}

func secondsAfter(c *sql.Call, from string, seconds sql.Operand) sql.Outcome {
	exact := c.Convert(seconds, schema.DecimalOf(18, 6), nil)
	out := moved(c, from, "to_microseconds(CAST("+unitsText(exact.SQL)+" AS BIGINT))")
	out.Fault = sql.First(exact.Fault, out.Fault)
	return out
}

func monthsBetween(c *sql.Call) sql.Outcome {
	from, to := c.Fill("CAST(@1 AS DATE)"), c.Fill("CAST(@2 AS DATE)")
	months := c.Let(fmt.Sprintf("date_diff('month', %s, %s)", from, to))
	return sql.Outcome{Value: fmt.Sprintf("%s - if(sign(date_diff('day', %s, %s + to_months(%[1]s))) = sign(%[1]s), sign(%[1]s), 0)", months, to, from)}
}

func makeDate(c *sql.Call) sql.Outcome {
	date := c.Let(c.Fill("TRY_CAST('000' || @1 || '-' || @2 || '-' || @3 AS DATE)"))
	return sql.Outcome{Value: date, Fault: sql.Rejects(c.Fill("@1 NOT BETWEEN 1 AND 9999 OR ")+date+" IS NULL", sql.Unreadable)}
}

func makeTime(c *sql.Call) sql.Outcome {
	valid, value := "@1 BETWEEN 0 AND 23 AND @2 BETWEEN 0 AND 59 AND @3 BETWEEN 0 AND 59", "make_time(@1, @2, @3)"
	if len(c.Args) > 3 {
		valid, value = valid+" AND @4 BETWEEN 0 AND 999999", value+" + to_microseconds(@4)"
	}
	return sql.Outcome{Value: c.Fill(value), Fault: sql.Rejects(c.Fill("NOT ("+valid+")"), sql.Unreadable)}
}

func nthWeekday(c *sql.Call, n string) sql.Outcome {
	n = c.Let(heldTo(n, 1e6))
	// The nearest such day in the direction of n is 1 to 7 days away.
	nearest := fmt.Sprintf("((%d - dayofweek(%s)) * sign(%s) + 6) %% 7 + 1", sql.NamedWeekday(c), c.Args[0], n)
	return moved(c, c.Fill("CAST(@1 AS DATE)"), fmt.Sprintf("to_days(sign(%s) * (%s + 7 * (abs(%[1]s) - 1)))", n, nearest))
}
