package expressions

import (
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

func checkConstants(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		if got := harness.Evaluate(t, "transformer", c[0], "int64", "0"); got[0] != c[1] {
			t.Errorf("%s gives %q, want %q", c[0], got[0], c[1])
		}
	}
}

// These are the examples and rules in IBM's documentation, in our spelling.
func TestDataStageExamples(t *testing.T) {
	checkConstants(t, [][2]string{
		{`squeeze('  a \t b  ')`, "a b"},
		{"squeeze('..a..b..', '.')", "a.b"},
		{"trim_left(' a  b ') + '|' + trim_right(' a  b ')", "a  b | a  b"},
		{"compact_white_space('  a   b ')", " a b "},
		{"field('no delimiter', ',', 1)", "no delimiter"},
		{"field('a,b,c', ',', 0) + field('a,b,c', ',', 4)", "a"},
		{"field('a, b, c', ',', 2)", " b"},
		{"index('chocolate drops, chocolate ice cream', 'chocolate', 2)", "18"},
		{"dcount('', ',')", "0"},
		{"convert('aab', 'XY', 'abcab')", "XcX"},
		{"ereplace('abc', '', 'x') + replace('abc', '', 'x')", "xabcabc"},
		{"ereplace('a.b.c.d', '.', '', 0, 2)", "a.bcd"},
		{"substring('abcdef', -3, 2) + substring('abcdef', 9, 2) + substring('abcdef', 2, 0) + substring('abcdef', 5, 9)", "abef"},
		{"length(char('ab', 5))", "5"},
		{"compare_natural('AB100', 'AB99')", "1"},
		{"days_between('1958-08-18', '2008-08-18')", "18263"},
		{"day_of_year('2008-08-18')", "231"},
		{"weekday('2008-08-18')", "1"},
		{"weekday('2008-08-18', 'saturday')", "2"},
		{"week_of_year('2008-08-18')", "33"},
		{"iso_week('2008-08-18')", "34"},
		{"julian_day('2008-05-27')", "2454614"},
		{"microsecond('22:30:00.32')", "320000"},
		{"timestamp_from_epoch(1234567890)", "2009-02-13 23:31:30"},
		{"format(timestamp('2008-06-20 16:21:48'), '%hh:%nn:%ss %dd %mmm %yyyy')", "16:21:48 20 Jun 2008"},
		{"date('8/ 8/1958', '%(d,s)/%(m,s)/%yyyy')", "1958-08-08"},
		{"date('08/08/1958', '%(d,s)/%(m,s)/%yyyy')", "1958-08-08"},
		{"date('01/02/24', '%dd/%mm/%1900yy')", "1924-02-01"},
		{"decimal_to_string(decimal(12344.12, 11, 3))", " 00012344.120"},
		{"decimal_to_string(decimal(12.5, 8, 2))", " 000012.50"},
		{"decimal_to_string(decimal(12, 5, 0))", " 00012."},
		{"suppress_zeros(12344.120) + ' ' + suppress_zeros(4.00)", "12344.12 4"},
		{"round(2.5345, 2, 'ceil')", "2.54"},
		{"round(2.5345, 2, 'floor') + round(2.5345, 2, 'round_inf') + round(2.5345, 2, 'trunc_zero')", "7.59"},
		{"string(round(1.5)) + string(round(-1.5))", "2-2"},
		{"decimal_to_date(abs(-201208.18) * 100)", "2012-08-18"},
		{"is_valid(int8('380096.06'))", "false"},
		{"is_valid(date('2008-02-30'))", "false"},
		{"is_null('')", "false"},
	})
}

func TestPublishedVectors(t *testing.T) {
	checkConstants(t, [][2]string{
		// The U.S. National Archives' rules for Soundex.
		{"concat_ws(' ', soundex('Washington'), soundex('Lee'), soundex('Gutierrez'), soundex('Pfister'), soundex('Jackson'), soundex('Tymczak'), soundex('van Deusen'))",
			"W252 L000 G362 P236 J250 T522 V532"},
		// FIPS 180 and RFC 4231.
		{"sha512('abc')", "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f"},
		{"hmac_sha256('Hi There', binary(repeat('0b', 20)))", "b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7"},
		{"to_bytes('€', 'ibm1140')", "9f"},
		{"to_bytes('€é', 'windows-1252')", "80e9"},
	})
}

func TestSyntax(t *testing.T) {
	checkConstants(t, [][2]string{
		{"'42' matches `^\\d+$`", "true"},
		{"-2 ** 2", "-4.0"},
		{"2 ** 3 ** 2", "512.0"},
		{"3 + 1 ?? 2", "4"},
		{"true or false and false", "true"},
		{"false and nil", "false"},
		{"true or nil", "true"},
	})
}

func TestEachRowHasItsOwnKey(t *testing.T) {
	expect(t, "left(hmac_sha256(x, y), 8)", "string;string",
		[]string{"what do ya want for nothing?,Jefe", `"",""`, "The quick brown fox jumps over the lazy dog,key"}, []string{"5bdcc146", "b613679a", "f7bc83f4"})
}

func TestDecimalTextIgnoresPrecision(t *testing.T) {
	for _, declared := range []string{"decimal(6, 2)", "decimal(8, 2)"} {
		expect(t, "string(x)", declared, []string{"7.5"}, []string{"7.50"})
	}
}

func TestJoiningNullGivesNull(t *testing.T) {
	expect(t, "x + ' ' + y", "string;nullable(string)", []string{"Ann,Lee", "Bo,"}, []string{"Ann Lee", "null"})
}

func TestAfternoonNeedsTheTwelveHourTag(t *testing.T) {
	expect(t, "timestamp(x, '%mm/%dd/%yyyy %HH:%nn:%ss %aa')", "string", []string{"03/01/2024 11:30:00 PM"}, []string{"2024-03-01 23:30:00"})
	checkRefused(t, "timestamp(s, '%mm/%dd/%yyyy %hh:%nn:%ss %aa')", "%HH")
}
