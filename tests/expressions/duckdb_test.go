package expressions

import (
	"database/sql"
	"fmt"
	"hash/crc32"
	"math"
	"strconv"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/partita-etl/partita/tests/harness"
)

// equivalent is an expression over x, y and z, and DuckDB's way to write it.
type equivalent struct {
	ours, theirs string
	columns      []column
}

func like(ours, theirs string, columns ...column) equivalent {
	return equivalent{ours, theirs, columns}
}

func same(expression string, columns ...column) equivalent {
	return like(expression, expression, columns...)
}

// macros put DuckDB's answers in our terms where it has a wider range, or another way to fail.
const macros = `
create macro rejecting(bad, reason, v) as case when bad then 'rejected: ' || reason else v::varchar end;
create macro as_timestamp(v) as rejecting(year(v) not between 1 and 9999, 'overflow', v::timestamp);
create macro as_date(v) as rejecting(year(v) not between 1 and 9999, 'overflow', v::date);
create macro as_time(micros) as rejecting(micros not between 0 and 86399999999, 'overflow', time '00:00' + to_microseconds(micros::bigint));
create macro finite(v) as rejecting(not isfinite(v), 'overflow', v);
create macro strict(a, b, v) as case when a is not null and b is not null then v end;
create macro blanks() as ' ' || chr(9);`

func compareWithDuckDB(t *testing.T, equivalents ...equivalent) {
	db, err := sql.Open("duckdb", "")
	harness.Must(t, err)
	defer func() { harness.Must(t, db.Close()) }()
	_, err = db.ExecContext(t.Context(), macros)
	harness.Must(t, err)
	for _, e := range equivalents {
		t.Run(e.ours, func(t *testing.T) {
			rows := sample(uint64(crc32.ChecksumIEEE([]byte(e.ours))), 400, e.columns)
			var types, lines []string
			for _, c := range e.columns {
				types = append(types, "nullable("+c.ours+")")
			}
			for _, row := range rows {
				lines = append(lines, spell(row, `"`, ""))
			}
			got, want := harness.Evaluate(t, "transformer", e.ours, strings.Join(types, ";"), lines...), askDuckDB(t, db, e, rows)
			if len(got) != len(rows) || len(want) != len(rows) {
				t.Fatalf("%d rows gave %d here and %d in DuckDB", len(rows), len(got), len(want))
			}
			for i := range rows {
				if got[i] != want[i] && (e.columns[0].ours != "float64" || !nearly(got[i], want[i])) {
					t.Fatalf("for %q: got %q, DuckDB gives %q", lines[i], got[i], want[i])
				}
			}
		})
	}
}

func askDuckDB(t *testing.T, db *sql.DB, e equivalent, rows [][]*string) (answers []string) {
	var values, names, typed []string
	for i, row := range rows {
		values = append(values, fmt.Sprintf("(%d,%s)", i, spell(row, "'", "null")))
	}
	for i, c := range e.columns {
		names, typed = append(names, "xyz"[i:i+1]), append(typed, fmt.Sprintf("%c::%s as %[1]c", "xyz"[i], c.theirs))
	}
	result, err := db.QueryContext(t.Context(), fmt.Sprintf("select coalesce((%s)::varchar, 'null') from (select n, %s from (values %s) v(n, %s)) order by n",
		e.theirs, strings.Join(typed, ","), strings.Join(values, ","), strings.Join(names, ",")))
	harness.Must(t, err)
	for result.Next() {
		var answer string
		harness.Must(t, result.Scan(&answer))
		answers = append(answers, answer)
	}
	harness.Must(t, result.Err())
	return answers
}

// nearly allows for the last digits in which two math libraries differ.
func nearly(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && math.Abs(x-y) <= 1e-12*math.Abs(y)
}

func TestStringsAgainstDuckDB(t *testing.T) {
	compareWithDuckDB(t,
		same("upper(x)", texts), same("lower(x)", texts), same("upper(x)", ascii), same("lower(x)", ascii),
		same("length(x)", texts), same("length(x)", ascii), same("reverse(x)", texts), same("reverse(x)", ascii),
		like("substring(x, y, z)", "substring(x, greatest(y, 1) + 0 * y, greatest(z, 0) + 0 * z)", texts, counts, counts),
		same("substring(x, y, z)", ascii, between(1, 45), between(0, 45)), same("substring(x, y)", texts, between(1, 30)),
		like("left(x, y)", "strict(x, y, left(x, least(greatest(y, 0), 999)))", texts, longs), same("left(x, y)", texts, between(0, 30)),
		like("right(x, y)", "strict(x, y, right(x, least(greatest(y, 0), 999)))", texts, longs), same("right(x, y)", texts, between(0, 30)),
		like("trim(x)", "trim(x, blanks())", texts), like("trim_left(x)", "ltrim(x, blanks())", texts), like("trim_right(x)", "rtrim(x, blanks())", texts),
		same("trim(x, y)", texts, sets), like("trim_left(x, y)", "ltrim(x, y)", texts, sets), like("trim_right(x, y)", "rtrim(x, y)", texts, sets),
		like("squeeze(x)", `regexp_replace(trim(x, blanks()), '([ \t])[ \t]+', '\1', 'g')`, texts),
		like("squeeze(x, 'é')", `regexp_replace(trim(x, 'é'), 'é+', 'é', 'g')`, madeOf(9, "é", "ź", " ")),
		like("compact_white_space(x)", `regexp_replace(x, '\s+', ' ', 'g')`, texts), like("strip_white_space(x)", `regexp_replace(x, '\s', '', 'g')`, texts),
		like("strip_unprintable(x)", `regexp_replace(x, '\p{Cc}', '', 'g')`, texts),
		like("title_case(x)", "array_to_string([upper(w[1]) || lower(w[2:]) for w in split(x, '-')], '-')", words),
		like("x + y", "x || y", texts, texts), like("x contains y", "contains(x, y)", texts, sets),
		like("x startsWith y", "starts_with(x, y)", texts, sets), like("x endsWith y", "ends_with(x, y)", texts, sets),
		like("index(x, y)", "strpos(x, y)", texts, parts),
		like("index(x, y, z)", "strict(x || y, z, if(z between 1 and len(split(x, y)) - 1, list_sum([length(p || y) for p in split(x, y)[:z]]) - length(y) + 1, 0))", texts, parts, between(-1, 4)),
		like("count_of(x, y)", "strict(x, y, len(split(x, y)) - 1)", texts, parts), like("dcount(x, y)", "strict(x, y, if(x = '', 0, len(split(x, y))))", texts, parts),
		like("field(x, y, z)", "strict(x || y, z, split_part(x, y, z))", texts, parts, between(1, 5)),
		like("field(x, ',', y, z)", "strict(x, y + z, coalesce(array_to_string(split(x, ',')[y:y + z - 1], ','), ''))", texts, between(1, 4), between(1, 4)),
		like("set_field(x, ',', y, z)", "strict(x || z, y, array_to_string([if(i = y, z, coalesce(split(x, ',')[i], '')) for i in range(1, greatest(y, len(split(x, ','))) + 1)], ','))",
			texts, between(1, 6), words),
		same("replace(x, y, z)", texts, sets, words), like("ereplace(x, y, z)", "replace(x, y, z)", texts, parts, words),
		like("replace(x, 'a', y, 1)", "regexp_replace(x, 'a', y)", texts, words),
		like("convert(y, z, x)", "translate(x, y, z)", texts, sets, words),
		like("pad_left(x, y, z)", "lpad(x, greatest(y, length(x))::int + 0 * y::int, z)", words, counts, parts),
		like("pad_right(x, y)", "rpad(x, greatest(y, length(x))::int + 0 * y::int, ' ')", texts, counts),
		same("repeat(x, y)", words, counts), like("space(x)", "repeat(' ', x)", counts),
		like("quote(x)", `'"' || replace(x, '"', '""') || '"'`, texts), same("concat_ws('é', x, y, z)", words, words, words),
		like("is_alpha(x)", `regexp_full_match(x, '\pL+')`, words), like("is_alnum(x)", `regexp_full_match(x, '[\pL\p{Nd}]+')`, words),
		like("is_digits(x)", "regexp_full_match(x, '[0-9]+')", numerals),
		like("is_num(x)", `regexp_full_match(x, '[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?')`, numerals),
		like("compare(x, y)", "(x > y)::int - (x < y)::int", words, words),
		like("compare_no_case(x, y)", "(lower(x) > lower(y))::int - (lower(x) < lower(y))::int", madeOf(3, "a", "A", "Ł", "ł", "_"), madeOf(3, "a", "A", "Ł", "ł", "_")),
		like("compare_natural('v' + string(x), 'v0' + string(y))", "sign(x - y)", between(0, 120), between(0, 120)),
		like("chr(x)", "chr(x::int)", between(32, 0xd7ff)), like("code_point(x, y)", "nullif(unicode(x[y]), -1)", texts, between(1, 9)),
		like("char(x, 3)", "rejecting(length(x) > 3, 'too_long', rpad(x, 3, ' '))", words), like("string(x, 3)", "rejecting(length(x) > 3, 'too_long', x)", words),
	)
}

func TestRegexAgainstDuckDB(t *testing.T) {
	patterns := oneOf("string", "varchar", "a", "^a", "b$", "[a-z]+", "(a|b)+,", `\d`, "(?i)ł", ".é", `\bab`, "😀+")
	compareWithDuckDB(t,
		like("x matches y", "regexp_matches(x, y)", texts, patterns), like("x not matches '^[a-z]'", "not regexp_matches(x, '^[a-z]')", texts),
		like("regex_index(x, '[é日]')", "if(regexp_matches(x, '[é日]'), length(regexp_extract(x, '^[^é日]*')) + 1, 0 * length(x))", texts),
		like("regex_extract(x, y)", "if(regexp_matches(x, y), regexp_extract(x, y), null)", texts, patterns),
		like("regex_extract(x, '(a+)([^,]*),', 2)", "if(regexp_matches(x, '(a+)([^,]*),'), regexp_extract(x, '(a+)([^,]*),', 2), null)", texts),
		like("regex_replace(x, y, z)", "regexp_replace(x, y, z, 'g')", texts, patterns, words),
		like("regex_replace(x, '(a)|(é)', '<$2$1$$$0$>')", `regexp_replace(x, '(a)|(é)', '<\2\1$\0$>', 'g')`, texts),
		like("regex_replace(x, 'a*', '-')", "regexp_replace(x, 'a*', '-', 'g')", words),
	)
}

func TestDatesAgainstDuckDB(t *testing.T) {
	var all []equivalent
	for _, c := range []column{dates, timestamps} {
		checked := "as_" + c.ours
		all = append(all,
			same("year(x)", c), same("quarter(x)", c), same("month(x)", c), same("day(x)", c), same("last_day(x)", c), same("weekday(x)", c),
			like("day_of_year(x)", "dayofyear(x)", c), like("days_in_month(x)", "day(last_day(x))", c), like("days_in_year(x)", "dayofyear(make_date(year(x), 12, 31))", c),
			like("weekday(x, 'Monday')", "isodow(x) - 1", c), like("iso_week(x)", "week(x)", c), like("iso_year(x)", "isoyear(x)", c),
			like("week_of_year(x)", "ceil(dayofyear(x) / 7)::int", c), like("julian_day(x)", "julian(x::date)::int", c),
			like("add_days(x, y)", checked+"(x + to_days(y::int))", c, between(-40000, 40000)),
			like("add_months(x, y)", checked+"(x + to_months(y::int))", c, between(-30, 30)),
			like("add_years(x, y)", checked+"(x + to_years(y::int))", c, between(-900, 900)),
			like("days_between(x, y)", "y::date - x::date", c, dates),
			like("next_weekday(x, 'thu')", "as_date(x::date + (7 - (dayofweek(x) + 3) % 7)::int)", c),
			like("previous_weekday(x, 'Sunday')", "as_date(x::date - isodow(x)::int)", c),
			like("nth_weekday(x, 'Sun', y)", "as_date(x::date - dayofweek(x)::int + 7 * y::int)", c, between(1, 60)),
			like("nth_weekday(x, 'Sun', -y)", "as_date(x::date - isodow(x)::int - 7 * (y::int - 1))", c, between(1, 60)),
		)
		for _, unit := range []string{"year", "quarter", "month", "week", "day"} {
			all = append(all, like("start_of(x, '"+unit+"')", "date_trunc('"+unit+"', x)::"+c.theirs, c))
		}
	}
	const sinceThen = "[m for m in range(-40, 41) if x + to_months(m::int) between least(x, y) and greatest(x, y)]"
	nearDates := oneOf("date", "date", "2024-01-31", "2024-02-28", "2024-02-29", "2024-03-30", "2024-03-31", "2025-02-28", "2023-12-01", "2024-03-01")
	compareWithDuckDB(t, append(all,
		like("months_between(x, y)", "strict(x, y, if(y >= x, list_max("+sinceThen+"), list_min("+sinceThen+")))", nearDates, nearDates),
		like("make_date(x, y, z)", "strict(x + y, z, coalesce(try(make_date(x, y, z))::varchar, 'rejected: conversion_failed'))", between(1896, 2004), between(0, 13), between(25, 32)),
		like("date_from_julian_day(x)", "as_date(date '1970-01-01' + (x - 2440588)::int)", between(1721425, 5373485)),
	)...)
}

func TestTimesAgainstDuckDB(t *testing.T) {
	compareWithDuckDB(t,
		same("hour(x)", times), same("minute(x)", times), same("second(x)", times), same("hour(x)", timestamps), same("minute(x)", timestamps), same("second(x)", timestamps),
		like("microsecond(x)", "microsecond(x) % 1000000", timestamps), like("midnight_seconds(x)", "epoch_us(x::time) * 0.000001", timestamps),
		like("time_from_midnight_seconds(x)", "as_time(x * 1000000)", between(-1, 86400)),
		like("make_time(x, y, z)", "make_time(x, y, z::double)", between(0, 23), between(0, 59), between(0, 59)), like("make_timestamp(x, y)", "x + y", dates, times),
		like("epoch_seconds(x)", "epoch(date_trunc('second', x))::bigint", timestamps),
		like("timestamp_from_epoch(x)", "make_timestamp((x::decimal(30, 3) * 1000000)::bigint)", amounts),
		like("add_hours(x, y)", "as_timestamp(x + to_hours(y))", timestamps, between(-1e6, 1e6)), like("add_minutes(x, y)", "as_time(epoch_us(x) + y * 60000000)", times, between(-900, 900)),
		like("add_seconds(x, y)", "as_timestamp(x + to_microseconds((y::decimal(30, 3) * 1000000)::bigint))", timestamps, amounts),
		like("seconds_between(x, y)", "(epoch_us(y) - epoch_us(x)) * 0.000001", timestamps, timestamps), like("seconds_between(x, y)", "(epoch_us(y) - epoch_us(x)) * 0.000001", times, times),
		like("start_of(x, 'hour')", "date_trunc('hour', x)", timestamps), like("start_of(x, 'minute')", "date_trunc('minute', x)", timestamps),
		like("start_of(x, 'second')", "make_time(hour(x), minute(x), second(x))", times),
		like("date(x)", "x::date", timestamps), like("time(x)", "x::time", timestamps), like("timestamp(x)", "x::timestamp", dates),
		like("format(x, '%eeee %eee %E %d %dd %ddd %m %mm %mmm %mmmm %WW')", "strftime(x, '%A %a %u %-d %d %j %-m %m %b %B %V')", dates),
		like("format(x, '%yy %H %HH%aa %nn %s %ss.3 %SSSSSS %%')", "strftime(x, '%y %-I %I%p %M %-S %S.%g %f %%')", timestamps),
		like("timestamp(format(x, '%eee %d %mmmm %yyyy %H:%nn:%ss.6 %aa'), '%eee %d %mmmm %yyyy %H:%nn:%ss.6 %aa')", "x", timestamps),
		like("to_digits(x)", "year(x) * 10000 + month(x) * 100 + day(x)", dates), like("decimal_to_date(to_digits(x))", "x", dates),
		like("decimal_to_time(to_digits(x, '%hh%nn%ss%SSSSSS'), '%hh%nn%ss%SSSSSS')", "x", times), like("decimal_to_timestamp(to_digits(x))", "date_trunc('second', x)", timestamps),
	)
}

func TestNumbersAgainstDuckDB(t *testing.T) {
	const undefined = "'invalid_argument'"
	all := []equivalent{
		same("abs(x)", floats), same("sign(x)", floats), same("sign(x)", amounts), same("sign(x)", ulongs), like("fraction(x)", "x - trunc(x)", amounts),
		like("fraction(x)", "x - trunc(x)", floats), like("div(x, y)", "rejecting(y = 0 and x is not null, 'division_by_zero', trunc(x / y))", angles, angles),
		like("least(x, y, z)", "strict(x + y, z, least(x, y, z))", amounts, counts, amounts), like("greatest(x, y)", "strict(x, y, greatest(x, y))", texts, texts),
		like("greatest(x, y)", "strict(x, y, greatest(x::hugeint, y))", ulongs, longs), like("least(x, '2000-01-01')", "strict(x, 0, least(x, date '2000-01-01'))", dates),
		like("x * y", "finite(x * y)", floats, floats), like("x + y", "finite(x + y)", floats, floats),
		like("x ** y", "rejecting(x = 0 and y < 0, "+undefined+", x ** y)", angles, between(-4, 9)),
		like("power(x, y)", "rejecting(isnan(x ** y), "+undefined+", finite(x ** y))", floats, oneOf("float64", "double", "0.5", "2", "0", "1.5")),
		like("ldexp(x, y)", "x * 2 ** y", angles, between(-50, 50)), same("atan2(x, y)", angles, angles),
		like("sqrt(x)", "rejecting(x < 0, "+undefined+", sqrt(x))", floats),
		like("zero_pad(x, 7)", "rejecting(abs(x) >= 1e7, 'overflow', if(x < 0, '-', '') || lpad(abs(x)::varchar, 11, '0'))", amounts),
		like("decimal_to_string(x)", "if(x < 0, '-', ' ') || lpad(abs(x)::varchar, 13, '0')", amounts),
		like("suppress_zeros(x)", `regexp_replace(x::varchar, '\.?0*$', '')`, amounts), like("suppress_zeros(x)", "x", longs),
		like("float_to_string(x, 3)", "round(x, 3)::decimal(18, 3)", angles), like("float64(x)", "x::double", amounts),
	}
	for _, name := range []string{"round", "floor", "ceil", "trunc"} {
		all = append(all, same(name+"(x)", amounts), same(name+"(x)", floats))
	}
	for _, name := range []string{"sin", "cos", "tan", "atan", "tanh", "cbrt", "radians", "degrees", "exp", "sinh", "cosh"} {
		all = append(all, like(name+"(x)", "finite("+name+"(x))", angles))
	}
	for _, name := range []string{"ln", "log10", "log2"} {
		all = append(all, like(name+"(x)", "rejecting(x <= 0, "+undefined+", "+name+"(x))", floats))
	}
	for _, name := range []string{"asin", "acos"} {
		all = append(all, like(name+"(x)", "rejecting(abs(x) > 1, "+undefined+", "+name+"(x))", floats))
	}
	compareWithDuckDB(t, append(all, same("round(x, 2)", angles), same("trunc(x, 2)", angles), like("round(x, 0, 'half_even')", "round_even(x, 0)", angles))...)
}

func TestLogicAgainstDuckDB(t *testing.T) {
	unsure := oneOf("int64", "bigint", "0", "1", "2")
	compareWithDuckDB(t,
		like("null_if(x, 2) == 1 and null_if(y, 2) == 1 or not (null_if(z, 2) == 1)", "nullif(x, 2) = 1 and nullif(y, 2) = 1 or not (nullif(z, 2) = 1)", unsure, unsure, unsure),
		like("x ? y : z", "if(x, y, z)", truths, texts, texts), same("coalesce(x, y, z)", words, words, words), like("x in [y, z]", "x in (y, z)", unsure, unsure, unsure),
		like("is_null(x)", "x is null", texts), like("is_not_null(x)", "x is not null", dates),
		like("null_to_empty(x)", "coalesce(x, '')", texts), like("null_to_zero(x)", "coalesce(x, 0)", amounts), like("null_if(x, y)", "nullif(x, y)", sets, sets),
		like("required(x)", "rejecting(x is null, 'null_in_required', x)", texts),
		like("try(int8(x))", "try_cast(x as tinyint)", madeOf(3, "1", "2", "8", "x")), like("is_valid(int8(x))", "strict(x, 0, try_cast(x as tinyint) is not null)", longs),
		like("try(x * y)", "try(x * y)", longs, longs),
	)
}

func TestBitsAndBytesAgainstDuckDB(t *testing.T) {
	var all []equivalent
	for _, c := range []column{longs, ulongs} {
		all = append(all,
			like("bit_and(x, y)", "x & y", c, c), like("bit_or(x, y)", "x | y", c, c), like("bit_xor(x, y)", "xor(x, y)", c, c), like("bit_not(x)", "~x", c),
			like("bit_count(x)", "bit_count(x::bit)", c), like("bit_expand(x)", "bin(x)", c), like("shift_right(x, y)", "x >> y::"+c.theirs, c, between(0, 63)),
			like("shift_left(x, y)", "strict(x, y, coalesce(try_cast(x::hugeint * (1::hugeint << y) as "+c.theirs+")::varchar, 'rejected: overflow'))", c, between(0, 63)),
			like("test_bit(x, y)", "get_bit(x::bit, 64 - y::int) = 1", c, between(1, 64)),
			like("set_bit(x, y, z)", "set_bit(x::bit, 64 - y::int, z::int)::"+c.theirs, c, between(1, 64), truths),
		)
	}
	compareWithDuckDB(t, append(all,
		like("bit_compress(bit_expand(x))", "x", ulongs),
		like("to_bytes(x)", "lower(hex(x))", texts), like("from_bytes(x)", "strict(x, 0, coalesce(try(decode(unhex(x))), 'rejected: invalid_encoding'))", oneOf("binary", "varchar", "c3a9", "c3", "ff41", "f09f9880", "eda080")),
		like("from_bytes(to_bytes(x, 'ibm037'), 'ibm037')", "rejecting(regexp_matches(x, '[Ł日]'), 'invalid_encoding', x)", words),
		like("byte_length(x)", "strlen(x)", texts), like("byte_at(x, y)", "try_cast('0x' || x[2 * y - 1:2 * y] as int)", raws, between(1, 9)),
		like("byte_range(x, y, z)", "substring(x, 2 * y - 1, 2 * z)", raws, between(1, 9), between(0, 9)),
		like("to_hex(x)", "lower(hex(x))", texts), like("to_base64(x)", "base64(unhex(x))", raws), like("from_base64(to_base64(x))", "lower(hex(x))", texts),
		same("md5(x)", texts), same("sha1(x)", texts), same("sha256(x)", texts), like("sha256(x)", "sha256(unhex(x))", raws),
	)...)
}
