package expr

import "github.com/partita-etl/partita/schema"

const (
	microsPerMinute = 60 * schema.MicrosPerSecond
	microsPerHour   = 60 * microsPerMinute
)

var (
	clocks    = kinds("time or timestamp", schema.Time, schema.Timestamp)
	instants  = kinds("timestamp", schema.Timestamp, schema.TimestampTZ)
	moments   = kinds("time or timestamp", schema.Time, schema.Timestamp, schema.TimestampTZ)
	temporals = kinds("date, time or timestamp", schema.Date, schema.Time, schema.Timestamp)

	// secondsType holds the time between any two timestamps, and its words are microseconds.
	secondsType = schema.DecimalOf(18, 6)
)

func clockOf(timeOrTimestamp int64) int64 {
	_, clock := schema.SplitTimestamp(timeOrTimestamp)
	return clock
}

func timeFunctions() []*Function {
	someTime, seconds := []Param{param("t", clocks)}, []Param{param("seconds", Numbers)}
	part := func(name, doc, result string, unit, within int64) *Function {
		return &Function{
			Name: name, Params: someTime, Doc: doc, Example: name + "('22:30:15.32')", Gives: result,
			bind: gives(int32Type, mapWords(func(w int64) int64 { return clockOf(w) % within / unit })),
		}
	}
	fromSeconds := func(t schema.Type) func(*Expr) error {
		return func(e *Expr) error {
			e.Args[0] = widened(e.Args[0], secondsType)
			within := spanOf(t)
			return givesOrFails(t, eachChecked(func(r row) (int64, *schema.Problem) { return within.moved(0, r.word(0), 1) }))(e)
		}
	}
	return []*Function{
		{
			Name: "make_time", Params: []Param{param("hour", integers), param("minute", integers), param("second", integers), param("microsecond", integers).optional()},
			Doc: "The time of those parts. One that is out of range rejects the row.", Example: "make_time(10, 12, 2, 500000)", Gives: "10:12:02.5",
			bind: givesOrFails(timeType, eachChecked(func(r row) (clock int64, _ *schema.Problem) {
				for arg, limit := range [...]int64{24, 60, 60, schema.MicrosPerSecond} {
					v := r.wordOr(arg, 0)
					if v < 0 || v >= limit {
						return 0, schema.NotTime
					}
					clock = clock*limit + v
				}
				return clock, nil
			})),
		},
		{
			Name: "make_timestamp", Params: []Param{param("d", dates), param("t", kinds("time", schema.Time))},
			Doc: "That time on that date.", Example: "make_timestamp('2008-08-18', '22:30:52')", Gives: "2008-08-18 22:30:52",
			bind: gives(timestampType, eachWord(func(r row) int64 { return r.word(0)*schema.MicrosPerDay + r.word(1) })),
		},
		part("hour", "The hour, from 0 to 23.", "22", microsPerHour, schema.MicrosPerDay),
		part("minute", "The minute.", "30", microsPerMinute, microsPerHour),
		part("second", "The whole second.", "15", schema.MicrosPerSecond, microsPerMinute),
		part("microsecond", "The microseconds past the whole second.", "320000", 1, schema.MicrosPerSecond),
		{
			Name: "midnight_seconds", Params: someTime,
			Doc: "The seconds since midnight, as a decimal.", Example: "midnight_seconds('00:30:52')", Gives: "1852.000000",
			bind: gives(schema.DecimalOf(11, 6), mapWords(clockOf)),
		},
		{
			Name: "time_from_midnight_seconds", Params: seconds,
			Doc: "The inverse of `midnight_seconds`.", Example: "time_from_midnight_seconds(240)", Gives: "00:04:00",
			bind: fromSeconds(timeType),
		},
		{
			Name: "epoch_seconds", Params: []Param{param("t", instants)},
			Doc: "Unix time: the seconds since 1970, rounded down, with no shift of zone.", Example: "epoch_seconds('2009-02-13 23:31:30')", Gives: "1234567890",
			bind: gives(intType, mapWords(func(w int64) int64 { return (w - clockOf(w)%schema.MicrosPerSecond) / schema.MicrosPerSecond })),
		},
		{
			Name: "timestamp_from_epoch", Params: seconds,
			Doc: "The timestamp of a Unix time, which may have a fraction.", Example: "timestamp_from_epoch(1234567890.5)", Gives: "2009-02-13 23:31:30.5",
			bind: fromSeconds(timestampType),
		},
	}
}
