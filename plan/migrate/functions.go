package migrate

import (
	"strings"
	"sync"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// functionRules has a line for each of DataStage's functions and each number of arguments: its names, what its arguments
// are converted to, and what it is. That is written with DataStage's operators and our functions, and reads the arguments as a, b, c and so on.
//
// An argument is a string (s), a number (n), an integer (i), one that DataStage cuts to an integer (w), a condition (b), a date (d), a time (t),
// a timestamp (p), a binary (r), a format that is read (f) or written (g), or anything (x). A dash stands for no arguments.
const functionRules = `
UpCase s upper(a)
DownCase s lower(a)
Len,LenDP s length(a)
Left si left(a, b)
Right si right(a, b)
[] si right(a, b)
[],Substrings sii substring(a, b, c)
[] ssii field(a, first(b), c, d)
<> si field(a, mark, b)
Field ssi field(a, first(b), c)
Field ssii field(a, first(b), c, d)
Trim s squeeze(a)
Trim ss squeeze(a, first(b))
TrimF s trim_left(a)
TrimB s trim_right(a)
TrimLeadingTrailing s trim(a)
CompactWhiteSpace s compact_white_space(a)
StripWhiteSpace s strip_white_space(a)
RmUnprint s strip_unprintable(a)
Index ssi index(a, b, c)
Count ss count_of(a, b)
DCount ss dcount(a, b)
Convert sss convert(a, b, c)
Ereplace sss ereplace(a, b, c)
Ereplace sssi ereplace(a, b, c, d)
Ereplace sssii ereplace(a, b, c, d, e)
Change sss replace(a, b, c)
Change sssi replace(a, b, c, d)
Change sssii replace(a, b, c, d, e)
Space i space(a)
Str si repeat(a, b)
Reverse s reverse(a)
DQuote,Quote s '"' : a : '"'
SQuote s "'" : a : "'"
PadString ssi a : repeat(first(b), c)
Alpha s is_alpha(a) Or a = ''
AlNum s is_alnum(a) Or a = ''
Num s is_num(a) Or a = ''
Compare ss compare(a, b)
CompareNoCase ss compare_no_case(a, b)
CompareNum ssi compare(left(a, c), left(b, c))
CompareNumNoCase ssi compare_no_case(left(a, c), left(b, c))
Contains ss contains(a, b)
StartsWith ss startsWith(a, b)
EndsWith ss endsWith(a, b)
RegexMatch ss matches(a, '^(?:' : b : ')$')
RegexSearch ss matches(a, b)
RegexReplace sss regex_replace(a, b, c)
Soundex s soundex(a)
Base64ToString s from_bytes(from_base64(a))
StringToBase64 s to_base64(a)
Char,UniChar i character(a)
Char ix character(a)
Seq,UniSeq s coalesce(code_point(a), 0)
SeqAt si coalesce(code_point(a, b + 1), 0)
StringToUString,UStringToString s a
StringToUString,UStringToString sx a
RawLength r byte_length(a)
RawNumAt ri coalesce(byte_at(a, b + 1), 0)
RawToString r from_bytes(a)
StringToRaw s to_bytes(a)
CurrentDate,Date - start_date()
CurrentTime,Time - start_of(start_time(), 'second')
CurrentTimeMS - fine(start_time())
CurrentTimestamp - start_of(start_timestamp(), 'second')
CurrentTimestampMS - fine(start_timestamp())
TimeDate - format(start_timestamp(), '%hh:%nn:%ss %dd %mmm %yyyy')
DateFromComponents iii make_date(a, b, c)
TimeFromComponents iiii fine(make_time(a, b, c, d))
TimestampFromDateTime dt make_timestamp(a, b)
TimestampFromTime,TimestampFromTime2 tp make_timestamp(date(b), a)
DateFromDaysSince,DateFromDaysSince2 id add_days(b, a)
DaysSinceFromDate,DaysSinceFromDate2 dd days_between(b, a)
DateOffsetByDays di add_days(a, b)
DateOffsetByComponents diii add_days(add_months(a, 12 * b + c), d)
TimeOffsetBySeconds tn fine(add_seconds(a, b))
TimeOffsetByComponents tiin fine(add_seconds(a, 3600 * b + 60 * c + d))
TimestampOffsetBySeconds pn fine(add_seconds(a, b))
TimestampOffsetByComponents piiiiin fine(add_seconds(add_days(add_months(a, 12 * b + c), d), 3600 * e + 60 * f + g))
YearFromDate d year(a)
MonthFromDate d month(a)
MonthDayFromDate d day(a)
YeardayFromDate d day_of_year(a)
DaysInMonth d days_in_month(a)
DaysInYear d days_in_year(a)
WeekdayFromDate d weekday(a)
WeekdayFromDate ds weekday(a, b)
YearweekFromDate d week_of_year(a)
NextWeekdayFromDate ds next_weekday(a, b)
PreviousWeekdayFromDate ds previous_weekday(a, b)
NthWeekdayFromDate dsi nth_weekday(a, b, c)
JulianDayFromDate d julian_day(a)
DateFromJulianDay i date_from_julian_day(a)
HoursFromTime t hour(a)
MinutesFromTime t minute(a)
SecondsFromTime t float64(second(a))
MicroSecondsFromTime t microsecond(a)
MidnightSecondsFromTime t float64(midnight_seconds(a))
TimeFromMidnightSeconds n fine(time_from_midnight_seconds(a))
SecondsSinceFromTimestamp,SecondsSinceFromTimestamp2 pp float64(seconds_between(b, a))
TimestampFromSecondsSince,TimestampFromSecondsSince2 np fine(add_seconds(b, a))
TimetFromTimestamp p epoch_seconds(a)
TimestampFromTimet i timestamp_from_epoch(a)
StringToDate s date(a)
StringToDate sf date(a, b)
StringToTime s fine(time(a))
StringToTime sf time(a, b)
StringToTimestamp s timestamp(a)
StringToTimestamp sf timestamp(a, b)
StrToTimestampOrNull s try(timestamp(a))
StrToTimestampOrNull sf try(timestamp(a, b))
DateToString d string(a)
DateToString dg format(a, b)
TimeToString t format(a, '%hh:%nn:%ss')
TimeToString tg format(a, b)
TimestampToString p format(a, '%yyyy-%mm-%dd %hh:%nn:%ss')
TimestampToString pg format(a, b)
TimestampToDate p date(a)
TimestampToTime p time(a)
DateToDecimal d to_digits(a)
DateToDecimal dg to_digits(a, b)
TimeToDecimal t to_digits(a)
TimeToDecimal tg to_digits(a, b)
TimestampToDecimal p to_digits(a)
TimestampToDecimal pg to_digits(a, b)
DecimalToDate i decimal_to_date(a)
DecimalToDate if decimal_to_date(a, b)
DecimalToTime i decimal_to_time(a)
DecimalToTime if decimal_to_time(a, b)
DecimalToTimestamp i decimal_to_timestamp(a)
DecimalToTimestamp if decimal_to_timestamp(a, b)
DecimalToDFloat,AsDouble n float64(a)
DecimalToDFloat nx float64(a)
DFloatToStringNoExp ni float_to_string(float64(a), b)
AsFloat n float32(a)
AsInteger,Int i a
MantissaFromDecimal,MantissaFromDFloat n float64(fraction(a))
IsValidDate d is_not_null(try(a))
IsValidTime t is_not_null(try(a))
IsValidTimestamp p is_not_null(try(a))
IsValidDecimal n is_not_null(try(a))
IsValidDecimal nx is_not_null(try(a))
StrToNumOrNull n try(a)
StrToNumOrZero n coalesce(try(a), 0)
Abs w abs(a)
Llabs i abs(a)
Fabs n abs(a)
Neg n -a
Max ww greatest(a, b)
Min ww least(a, b)
Mod,Rem ww modulo(a, b)
Div nn div(a, b)
Ceil n int64(ceil(a))
Floor n int64(floor(a))
Fix ni round(a, b)
Pwr nn power(a, b)
Ldexp ni ldexp(a, b)
Atan2 nn atan2(a, b)
Sqrt n sqrt(a)
Exp n exp(a)
Ln n ln(a)
Log10 n log10(a)
Sin n sin(a)
Cos n cos(a)
Tan n tan(a)
Asin n asin(a)
Acos n acos(a)
Atan n atan(a)
Sinh n sinh(a)
Cosh n cosh(a)
Tanh n tanh(a)
Rand,Random - int64(modulo(xxh3(stage : @INROWNUM), 2147483647))
IsNull x is_null(a)
IsNotNull x is_not_null(a)
NullToEmpty s coalesce(a, '')
NullToZero x coalesce(a, 0)
NullToValue,HandleNull xx coalesce(a, b)
MakeNull xx If a = b Then nil Else a
SetNull - nil
BitAnd ii bit_and(a, b)
BitOr ii bit_or(a, b)
BitXOr ii bit_xor(a, b)
BitCompress s bit_compress(a)
BitExpand i bit_expand(a)
GetPartitionNum - 0
GetNumOfPartitions - 1
`

// assumedOf is what is not confirmed about some functions, by their names in lower case.
var assumedOf = map[string]string{
	"padstring": "PadString adds so many characters, and does not pad to a width", "alpha": assumedOfEmpty, "alnum": assumedOfEmpty, "num": assumedOfEmpty,
	"convert": "Convert removes a character that has no partner", "yearweekfromdate": "Week 1 of YearweekFromDate is 1 to 7 January",
	"dateoffsetbycomponents": assumedOfMonths, "timestampoffsetbycomponents": assumedOfMonths, "nextweekdayfromdate": assumedOfWeekdays,
	"previousweekdayfromdate": assumedOfWeekdays, "nthweekdayfromdate": assumedOfWeekdays, "asinteger": "AsInteger cuts off a fraction",
	"rand": assumedOfRandom, "random": assumedOfRandom, "regexsearch": "RegexSearch gives 1 or 0", "fix": "Fix rounds half away from zero",
}

const (
	assumedOfEmpty    = "Alpha, AlNum and Num are true of an empty string"
	assumedOfMonths   = "A month after 31 January is the last day of February"
	assumedOfWeekdays = "A date is not its own next or previous weekday"
	assumedOfRandom   = "Any evenly spread numbers can stand for those of Rand and Random; they are the same in every run"
)

type functionRule struct{ takes, is string }

type signature struct {
	name string // in lower case
	args int
}

var rules = sync.OnceValue(func() map[signature]functionRule {
	all := map[signature]functionRule{}
	for line := range strings.SplitSeq(strings.TrimSpace(functionRules), "\n") {
		parts := strings.SplitN(line, " ", 3)
		for name := range strings.SplitSeq(strings.ToLower(parts[0]), ",") {
			takes := strings.Trim(parts[1], "-")
			all[signature{name, len(takes)}] = functionRule{takes, parts[2]}
		}
	}
	return all
})

func (ev evaluation) call(e *datastage.Expression) value {
	args := make([]value, len(e.Args))
	for i, arg := range e.Args {
		if args[i] = ev.of(arg); args[i].problem != "" {
			return args[i]
		}
	}
	if ev.native {
		return ev.callNative(e.Text, args)
	}
	return ev.apply(e.Text, args)
}

// apply calls one of DataStage's functions, or a routine.
func (ev evaluation) apply(written string, args []value) value {
	name := strings.ToLower(written)
	if ev.names != nil && len(args) <= 1 {
		if v, found := ev.names(name + "(" + append(args, value{})[0].text + ")"); found {
			return v
		}
	}
	if v, found := ev.applySpecial(name, args); found {
		return v
	}
	rule, found := rules()[signature{name, len(args)}]
	if !found {
		return ev.routine(written, args)
	}
	if assumed := assumedOf[name]; assumed != "" {
		ev.assume("%s", assumed)
	} else if strings.Contains(rule.is, "start_t") || strings.Contains(rule.is, "start_d") {
		ev.assume(assumedClock)
	}
	for i, arg := range args {
		args[i] = ev.argument(arg, rule.takes[i], written)
	}
	return ev.follow(rule.is, args, ev.target)
}

var argumentKinds = map[byte]schema.Kind{'d': schema.Date, 't': schema.Time, 'p': schema.Timestamp, 'r': schema.Binary}

func (s *site) argument(v value, takes byte, function string) value {
	switch takes {
	case 's':
		return s.text(v)
	case 'n':
		return s.number(v)
	case 'w':
		if v = s.number(v); s.basic || v.kind().IsInteger() {
			return v
		}
		s.find("%s cuts its arguments to whole numbers, as DataStage's does", function)
		return s.integer(v)
	case 'i':
		return s.integer(v)
	case 'b':
		return s.condition(v)
	case 'f':
		if v.fixed() {
			return textOf(s.readingFormat(v.e.Value.Text))
		}
	case 'd', 't', 'p', 'r':
		return s.convert(v, schema.Of(argumentKinds[takes]))
	}
	return v
}

var shortYear = lazy.Regexp(`%yy([^y]|$)`)

// readingFormat gives a year of two digits the century that DataStage does.
func (s *site) readingFormat(format string) string {
	if shortYear().MatchString(format) {
		s.assume("A year of two digits is in the 1900s, as it is unless APT_DATE_CENTURY_BREAK_YEAR is set")
	}
	return shortYear().ReplaceAllString(format, "%1900yy$1")
}

// follow evaluates a rule.
func (s *site) follow(rule string, args []value, target schema.Type) value {
	locals := map[string]value{"nil": null(), "true": truth(true), "false": truth(false), "mark": textOf("\n"), "job": textOf(s.design.Name), "stage": textOf(s.stage.Name)}
	for i, arg := range args {
		locals[string(rune('a'+i))] = arg
	}
	e, failure := parse(rule)
	if e == nil {
		return failure
	}
	return evaluation{site: s, target: target, locals: locals, native: true}.of(e)
}

// callNative calls one of our functions, or one of the few that only rules have.
func (ev evaluation) callNative(name string, args []value) value {
	switch name {
	case "first": // only the first character of a delimiter counts
		if !args[0].fixed() {
			return call("left", args[0], whole(1))
		}
		runes := []rune(args[0].e.Value.Text)
		return textOf(string(runes[:min(len(runes), 1)]))
	case "character": // BASIC's field mark is a line end here
		if args[0].text == "254" && ev.basic {
			return textOf("\n")
		}
		return call("chr", args[0])
	case "fine":
		args[0].fine = true
		return args[0]
	case "coalesce":
		if t := args[0].kind(); !related(t, args[1].kind()) && ev.convert(args[1], schema.Of(t.Kind)).problem == "" && t.Kind != schema.Decimal && t.Kind != schema.Char {
			args[1] = ev.convert(args[1], schema.Of(t.Kind))
		}
		return orElse(ev.alike(args[0], args[1], args[1].fixed()))
	case "modulo":
		return call("%", args...)
	}
	return call(name, args...)
}
