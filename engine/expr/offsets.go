package expr

import (
	"fmt"

	"github.com/partita-etl/partita/schema"
)

// span is the first and last word of a temporal type.
type span struct{ first, last int64 }

var dateSpan = spanOf(dateType)

func spanOf(t schema.Type) span {
	first, last := t.Span()
	return span{first, last}
}

// moved returns from plus count units, if that is within the span.
func (s span) moved(from, count, unit int64) (int64, *schema.Problem) {
	const beyondAnySpan = 1 << 60 // and a product below it cannot wrap
	to := from + count*unit
	if size := float64(count) * float64(unit); size > beyondAnySpan || size < -beyondAnySpan || to < s.first || to > s.last {
		return 0, schema.Overflow
	}
	return to, nil
}

func offsetFunctions() []*Function {
	moment := param("t", moments)
	between := func(class TypeClass) []Param { return []Param{param("from", class), param("to", class)} }
	return []*Function{
		{
			Name: "add_years", Params: []Param{someDay, param("years", integers)},
			Doc: "As `add_months`, in years.", Example: "add_years('2024-02-29', 1)", Gives: "2025-02-28",
			bind: bindMonths(12),
		},
		{
			Name: "add_months", Params: []Param{someDay, param("months", integers)},
			Doc: "So many months later: the same day, or the last of a shorter month.", Example: "add_months('2026-01-31', 1)", Gives: "2026-02-28",
			bind: bindMonths(1),
		},
		{
			Name: "add_days", Params: []Param{someDay, param("days", integers)},
			Doc: "So many days later. A result outside the years 1 to 9999 rejects the row.", Example: "add_days('2026-01-31', 1)", Gives: "2026-02-01",
			bind: func(e *Expr) error {
				if e.Args[0].Type.Kind == schema.Date {
					return bindOffset(1)(e)
				}
				return bindOffset(schema.MicrosPerDay)(e)
			},
		},
		{
			Name: "add_hours", Params: []Param{moment, param("hours", integers)},
			Doc: "So many hours later. A time that would pass midnight rejects the row.", Example: "add_hours('2026-01-31 23:30:00', 1)", Gives: "2026-02-01 00:30:00",
			bind: bindOffset(microsPerHour),
		},
		{
			Name: "add_minutes", Params: []Param{moment, param("minutes", integers)},
			Doc: "As `add_hours`, in minutes.", Example: "add_minutes('14:05:29', -10)", Gives: "13:55:29",
			bind: bindOffset(microsPerMinute),
		},
		{
			Name: "add_seconds", Params: []Param{moment, param("seconds", Numbers)},
			Doc: "As `add_hours`, in seconds, which may have a fraction.", Example: "add_seconds('14:05:29', 2.5)", Gives: "14:05:31.5",
			bind: func(e *Expr) error {
				e.Args[1] = widened(e.Args[1], secondsType)
				return bindOffset(1)(e)
			},
		},
		{
			Name: "months_between", Params: between(calendar),
			Doc:     "The whole months from one date to another: the most that `add_months` can add to `from` without passing `to`.",
			Example: "months_between('2026-01-31', '2026-02-28')", Gives: "1",
			bind: onDates(gives(int32Type, eachWord(func(r row) int64 { return monthsBetween(r.word(0), r.word(1)) }))),
		},
		{
			Name: "days_between", Params: between(calendar),
			Doc: "The days from one date to another; negative if `to` is earlier.", Example: "days_between('2024-02-27', '2024-03-01')", Gives: "3",
			bind: onDates(gives(int32Type, differenceKernel)),
		},
		{
			Name: "seconds_between", Params: between(moments),
			Doc: "The seconds from one time or timestamp to another, as a decimal.", Example: "seconds_between('22:30:52', '22:31:00.5')", Gives: "8.500000",
			bind: func(e *Expr) error {
				if from, to := e.Args[0].Type.Kind, e.Args[1].Type.Kind; from != to {
					return &ArgumentError{1, fmt.Sprintf("seconds_between needs two of one type, not %s and %s; convert one, as in %s(x)", from, to, from)}
				}
				return gives(secondsType, differenceKernel)(e)
			},
		},
	}
}

func differenceKernel(c *call) { subtractWords(c.out.Words, c.args[1].Words, c.args[0].Words) }

func bindOffset(unit int64) func(*Expr) error {
	return func(e *Expr) error {
		within := spanOf(e.Args[0].Type)
		return givesOrFails(e.Args[0].Type, func(c *call) {
			for i, from := range c.args[0].Words {
				var problem *schema.Problem
				if c.out.Words[i], problem = within.moved(from, c.args[1].Words[i], unit); problem != nil {
					c.fail(i, problem)
				}
			}
		})(e)
	}
}

func bindMonths(unit int64) func(*Expr) error {
	return func(e *Expr) error {
		if e.Args[0].Type.Kind == schema.Date {
			return givesOrFails(dateType, eachChecked(func(r row) (int64, *schema.Problem) { return addMonths(r.word(0), r.word(1), unit) }))(e)
		}
		return givesOrFails(timestampType, eachChecked(func(r row) (int64, *schema.Problem) {
			date, clock := schema.SplitTimestamp(r.word(0))
			date, problem := addMonths(date, r.word(1), unit)
			return date*schema.MicrosPerDay + clock, problem
		}))(e)
	}
}

// monthNumber counts months from January of year 0.
func monthNumber(date int64) (number int64, day uint32) {
	year, month, day := schema.CivilOf(date)
	return int64(year)*12 + int64(month) - 1, day
}

func addMonths(date, count, unit int64) (int64, *schema.Problem) {
	number, day := monthNumber(date)
	number, problem := span{12, 9999*12 + 11}.moved(number, count, unit)
	year, month := uint32(number/12), uint32(number%12+1)
	return schema.DateOf(year, month, min(day, schema.DaysInMonth(year, month))), problem
}

func monthsBetween(from, to int64) int64 {
	first, day := monthNumber(from)
	last, lastDay := monthNumber(to)
	switch day = min(day, daysInMonth(to)); {
	case last > first && day > lastDay:
		last--
	case last < first && day < lastDay:
		last++
	}
	return last - first
}
