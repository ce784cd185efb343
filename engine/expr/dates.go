package expr

import "github.com/partita-etl/partita/schema"

var (
	calendar = kinds("date or timestamp", schema.Date, schema.Timestamp)
	someDay  = param("d", calendar)
)

// julianDayOf1970 is the astronomers' number for the day that dates count from.
const julianDayOf1970 = 2_440_588

// datePart is a function that gives a number for the date of its argument.
func datePart(name, doc, result string, part func(date int64) uint32) *Function {
	return &Function{
		Name: name, Params: []Param{someDay}, Doc: doc, Example: name + "('2008-08-18')", Gives: result,
		bind: onDates(gives(int32Type, mapWords(func(date int64) int64 { return int64(part(date)) }))),
	}
}

// onDates binds a function that sees only the date of a timestamp.
func onDates(bind func(*Expr) error) func(*Expr) error {
	return func(e *Expr) error {
		for i, arg := range e.Args {
			if arg.Type.Kind == schema.Timestamp {
				e.Args[i] = widened(arg, dateType)
			}
		}
		return bind(e)
	}
}

func yearOf(date int64) uint32 {
	year, _, _ := schema.CivilOf(date)
	return year
}

func monthOf(date int64) uint32 {
	_, month, _ := schema.CivilOf(date)
	return month
}

func dayOf(date int64) uint32 {
	_, _, day := schema.CivilOf(date)
	return day
}

func daysInMonth(date int64) uint32 {
	year, month, _ := schema.CivilOf(date)
	return schema.DaysInMonth(year, month)
}

func dateFunctions() []*Function {
	return []*Function{
		{
			Name: "make_date", Params: []Param{param("year", integers), param("month", integers), param("day", integers)},
			Doc: "The date of those parts. A day that the calendar lacks rejects the row.", Example: "make_date(2024, 2, 29)", Gives: "2024-02-29",
			bind: givesOrFails(dateType, eachChecked(func(r row) (int64, *schema.Problem) {
				year, month, day := r.word(0), r.word(1), r.word(2)
				if (year|month|day)>>32 != 0 || !schema.IsDate(uint32(year), uint32(month), uint32(day)) {
					return 0, schema.NoSuchDate
				}
				return schema.DateOf(uint32(year), uint32(month), uint32(day)), nil
			})),
		},
		datePart("year", "The year.", "2008", yearOf),
		datePart("quarter", "The quarter, from 1.", "3", func(date int64) uint32 { return (monthOf(date) + 2) / 3 }),
		datePart("month", "The month, from 1.", "8", monthOf),
		datePart("day", "The day of the month, from 1.", "18", dayOf),
		datePart("day_of_year", "The day of the year, from 1.", "231", schema.YearDay),
		datePart("days_in_month", "The length of its month.", "31", daysInMonth),
		datePart("days_in_year", "The length of its year.", "366", func(date int64) uint32 { return 337 + schema.DaysInMonth(yearOf(date), 2) }),
		datePart("julian_day", "The astronomers' day number, which is not yyyyddd.", "2454697", func(date int64) uint32 { return uint32(date + julianDayOf1970) }),
		{
			Name: "date_from_julian_day", Params: []Param{param("n", integers)},
			Doc: "The inverse of `julian_day`.", Example: "date_from_julian_day(2454614)", Gives: "2008-05-27",
			bind: givesOrFails(dateType, eachChecked(func(r row) (int64, *schema.Problem) { return dateSpan.moved(-julianDayOf1970, r.word(0), 1) })),
		},
		{
			Name: "last_day", Params: []Param{someDay},
			Doc: "The last date of its month.", Example: "last_day('2024-02-10')", Gives: "2024-02-29",
			bind: onDates(gives(dateType, mapWords(func(date int64) int64 { return date + int64(daysInMonth(date)-dayOf(date)) }))),
		},
		{
			Name: "start_of", Params: []Param{param("x", temporals), param("unit", texts).constant()},
			Doc:     "The start of its `year`, `quarter`, `month`, `week` (Monday), `day`, `hour`, `minute` or `second`, in the same type.",
			Example: "start_of('2008-08-18', 'quarter')", Gives: "2008-07-01",
			bind: bindStartOf,
		},
	}
}

var (
	periods = []string{"year", "quarter", "month", "week", "day", "hour", "minute", "second"}

	calendarStarts = []func(date int64) int64{
		func(date int64) int64 { return schema.DateOf(yearOf(date), 1, 1) },
		func(date int64) int64 { return schema.DateOf(yearOf(date), (monthOf(date)-1)/3*3+1, 1) },
		func(date int64) int64 { return date - int64(dayOf(date)) + 1 },
		func(date int64) int64 { return date - int64(schema.Weekday(date-1)) },
		func(date int64) int64 { return date },
	}
	clockUnits = []int64{microsPerHour, microsPerMinute, schema.MicrosPerSecond}
)

func bindStartOf(e *Expr) error {
	t := e.Args[0].Type
	period, err := e.choiceArg(1, periods...)
	ofClock := period >= len(calendarStarts)
	switch {
	case err != nil:
		return err
	case t.Kind == schema.Date && ofClock || t.Kind == schema.Time && !ofClock:
		return &ArgumentError{1, "a " + t.Kind.String() + " has no " + periods[period] + "; use a timestamp, or another unit"}
	case ofClock:
		unit := clockUnits[period-len(calendarStarts)]
		return gives(t, mapWords(func(w int64) int64 { return w - clockOf(w)%unit }))(e)
	case t.Kind == schema.Date:
		return gives(t, mapWords(calendarStarts[period]))(e)
	}
	return gives(t, mapWords(func(w int64) int64 {
		date, _ := schema.SplitTimestamp(w)
		return calendarStarts[period](date) * schema.MicrosPerDay
	}))(e)
}
