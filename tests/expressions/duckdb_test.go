package expressions

import (
	"database/sql"
	"fmt"
	"hash/crc32"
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

// macros put DuckDB's answers in our terms where it has another way to fail, or to treat a null.
const macros = `
create macro rejecting(bad, reason, v) as case when bad then 'rejected: ' || reason else v::varchar end;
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
				if got[i] != want[i] {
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

func TestBytesAgainstDuckDB(t *testing.T) {
	compareWithDuckDB(t,
		like("to_bytes(x)", "lower(hex(x))", texts), like("from_bytes(x)", "strict(x, 0, coalesce(try(decode(unhex(x))), 'rejected: invalid_encoding'))", oneOf("binary", "varchar", "c3a9", "c3", "ff41", "f09f9880", "eda080")),
		like("from_bytes(to_bytes(x, 'ibm037'), 'ibm037')", "rejecting(regexp_matches(x, '[Ł日]'), 'invalid_encoding', x)", words),
		like("byte_length(x)", "strlen(x)", texts), like("byte_at(x, y)", "try_cast('0x' || x[2 * y - 1:2 * y] as int)", raws, between(1, 9)),
		like("byte_range(x, y, z)", "substring(x, 2 * y - 1, 2 * z)", raws, between(1, 9), between(0, 9)),
		like("to_hex(x)", "lower(hex(x))", texts), like("to_base64(x)", "base64(unhex(x))", raws), like("from_base64(to_base64(x))", "lower(hex(x))", texts),
		same("md5(x)", texts), same("sha1(x)", texts), same("sha256(x)", texts), like("sha256(x)", "sha256(unhex(x))", raws),
	)
}
