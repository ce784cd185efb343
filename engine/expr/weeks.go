package expr

import (
	"fmt"

	"github.com/partita-etl/partita/schema"
)

func weekFunctions() []*Function {
	weekday := param("weekday", texts).constant()
	seek := func(name, doc, example, result string, usual int64, params ...Param) *Function {
		return &Function{
			Name: name, Params: params, Doc: doc, Example: example, Gives: result,
			bind: onDates(func(e *Expr) error {
				wanted, err := e.weekdayArg()
				if err != nil {
					return err
				}
				return givesOrFails(dateType, eachChecked(func(r row) (int64, *schema.Problem) { return nthWeekday(r.word(0), wanted, r.wordOr(2, usual)) }))(e)
			}),
		}
	}
	return []*Function{
		{
			Name: "weekday", Params: []Param{someDay, param("origin", texts).optional().constant()},
			Doc: "The day of the week, from 0 for Sunday or for the day that `origin` names.", Example: "weekday('2008-08-18', 'saturday')", Gives: "2",
			bind: onDates(func(e *Expr) error {
				origin, err := e.weekdayArg()
				if err != nil {
					return err
				}
				return gives(int32Type, mapWords(func(date int64) int64 { return int64(schema.Weekday(date - origin)) }))(e)
			}),
		},
		datePart("week_of_year", "The week, where week 1 is 1 to 7 January.", "33", func(date int64) uint32 { return (schema.YearDay(date) + 6) / 7 }),
		datePart("iso_week", "The ISO 8601 week, which starts on Monday.", "34", func(date int64) uint32 {
			_, week := schema.ISOWeek(date)
			return week
		}),
		datePart("iso_year", "The year that its ISO week belongs to.", "2008", func(date int64) uint32 {
			year, _ := schema.ISOWeek(date)
			return year
		}),
		seek("next_weekday", "The first such weekday after `d`.", "next_weekday('2008-08-18', 'Thu')", "2008-08-21", 1, someDay, weekday),
		seek("previous_weekday", "The last such weekday before `d`.", "previous_weekday('2008-08-18', 'Monday')", "2008-08-11", -1, someDay, weekday),
		seek("nth_weekday", "The `n`th such weekday after `d`, or before it if `n` is negative. 0 rejects the row.",
			"nth_weekday('2009-08-18', 'Thu', -2)", "2009-08-06", 0, someDay, weekday, param("n", integers)),
	}
}

// weekdayArg returns the day that the second argument names, or else Sunday.
func (e *Expr) weekdayArg() (int64, error) {
	if len(e.Args) < 2 {
		return 0, nil
	}
	weekday, ok := schema.ParseWeekday(e.Args[1].Value.Text)
	if !ok {
		return 0, &ArgumentError{1, fmt.Sprintf("%q is not a day of the week; write it like 'Thursday' or 'Thu'", e.Args[1].Value.Text)}
	}
	return int64(weekday), nil
}

func nthWeekday(date, weekday, n int64) (int64, *schema.Problem) {
	if n == 0 {
		return 0, schema.Undefined
	}
	latest := date - int64(schema.Weekday(date-weekday))
	if n < 0 && latest < date {
		n++
	}
	return dateSpan.moved(latest, n, 7)
}
