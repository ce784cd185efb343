package schema

import (
	"strings"
	"testing"
)

func TestParseAndAppendText(t *testing.T) {
	nines := strings.Repeat("9", 38)
	for typ, cases := range map[Type][][2]string{
		Of(Bool):          {{"Y", "true"}, {" FALSE ", "false"}, {"0", "false"}},
		Of(Int8):          {{"-128", "-128"}, {"+007", "7"}, {"1.00", "1"}, {"1e2", "100"}, {"-0", "0"}, {"0e99999999999999999999", "0"}},
		Of(Int64):         {{"-9223372036854775808", "-9223372036854775808"}, {" 42\t", "42"}},
		Of(Uint64):        {{"18446744073709551615", "18446744073709551615"}},
		DecimalOf(6, 2):   {{"7.5", "7.50"}, {".5", "0.50"}, {"5.", "5.00"}, {"-0.010", "-0.01"}, {" 000012.50", "12.50"}, {"1234e-2", "12.34"}},
		DecimalOf(38, 0):  {{"-" + nines, "-" + nines}, {"1e37", "1" + strings.Repeat("0", 37)}},
		DecimalOf(38, 38): {{"." + nines, "0." + nines}, {"1e-38", "0." + strings.Repeat("0", 37) + "1"}},
		Of(Float64):       {{"1e3", "1000.0"}, {"-0", "0.0"}, {"0.1", "0.1"}, {"1e16", "1e+16"}, {"0.00001", "1e-05"}},
		Of(Float32):       {{"0.1", "0.1"}, {"16777217", "16777216.0"}},
		Of(String):        {{" a ", " a "}, {"", ""}},
		Of(Binary):        {{"00FF", "00ff"}, {"", ""}},
		Of(Date): {
			{"0001-01-01", "0001-01-01"}, {"20240229", "2024-02-29"}, {"2024/2/9", "2024-02-09"}, {"9 Feb 2024", "2024-02-09"},
			{"february 9, 2024", "2024-02-09"}, {"2024-02-09 00:00:00", "2024-02-09"},
		},
		Of(Time):        {{"9:05", "09:05:00"}, {"23:59:59.9999990", "23:59:59.999999"}, {"12:00 am", "00:00:00"}, {"12:30:00.50 PM", "12:30:00.5"}},
		Of(Timestamp):   {{"1969-12-31T23:59:59.5", "1969-12-31 23:59:59.5"}, {"2024-02-09", "2024-02-09 00:00:00"}, {"2020-10-10 10:10:10.100", "2020-10-10 10:10:10.1"}},
		Of(TimestampTZ): {{"2024-01-01 00:30:00+01:00", "2023-12-31 23:30:00+00"}, {"2024-01-01T00:00:00Z", "2024-01-01 00:00:00+00"}, {"2024-01-01 00:00 -0330", "2024-01-01 03:30:00+00"}},

		{Kind: Char, Length: 4}:   {{"Łó", "Łó  "}},
		{Kind: String, Length: 4}: {{"Łódź", "Łódź"}},
	} {
		for _, c := range cases {
			v, problem := Parse(typ, []byte(c[0]))
			if got := Format(typ, v); problem != nil || got != c[1] {
				t.Errorf("%q as %s: got %q and %v, want %q", c[0], typ, got, problem, c[1])
			}
			if again, problem := Parse(typ, []byte(c[1])); problem != nil || again != v {
				t.Errorf("%q does not read back as %s", c[1], typ)
			}
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, c := range []struct {
		typ     Type
		problem *Problem
		texts   []string
	}{
		{Of(Bool), NotBool, []string{"", "2", "maybe"}},
		{Of(Int8), Overflow, []string{"128", "-129", "1e3", "1e99999999999999999999"}},
		{Of(Uint64), Overflow, []string{"-1", "18446744073709551616"}},
		{Of(Int64), NotNumber, []string{"", "-", ".", "1 2", "0x10", "1_000", "1e", "1e+", "--1", "1.2.3", "١"}},
		{DecimalOf(6, 2), LostDigits, []string{"0.001", "1e-3", "1e-99999"}},
		{DecimalOf(6, 2), CommaInNumber, []string{"1,5", "1,000.00"}},
		{DecimalOf(38, 0), Overflow, []string{"1e38", strings.Repeat("9", 39), "340282366920938463463374607431768211457"}},
		{Of(Float64), NotNumber, []string{"NaN", "Inf", "0x1p2"}},
		{Of(Float32), Overflow, []string{"1e39"}},
		{Of(String), NotUTF8, []string{"\xff", "a\xc3"}},
		{Type{Kind: Char, Length: 3}, TooLong, []string{"Łódź"}},
		{Of(Binary), NotHex, []string{"0", "0g"}},
		{Of(Date), NoSuchDate, []string{"2023-02-29", "0000-01-01", "2024-13-01"}},
		{Of(Date), AmbiguousDate, []string{"01/02/2024"}},
		{Of(Date), NotDate, []string{"", "2024-01", "2024-01-01x", "10000-01-01"}},
		{Of(Date), LostTime, []string{"2024-01-01 00:00:01"}},
		{Of(Time), NotTime, []string{"24:00:00", "10:60", "23:59:60", "13:00 pm", "0:00 am", "10"}},
		{Of(Time), LostDigits, []string{"10:00:00.0000001"}},
		{Of(Timestamp), UnwantedZone, []string{"2024-01-01 00:00:00Z"}},
		{Of(TimestampTZ), MissingZone, []string{"2024-01-01 00:00:00"}},
		{Of(TimestampTZ), Overflow, []string{"0001-01-01 00:00:00+01", "9999-12-31 23:00:00-01"}},
	} {
		for _, text := range c.texts {
			if _, problem := Parse(c.typ, []byte(text)); problem != c.problem {
				t.Errorf("%q as %s: got %v, want %v", text, c.typ, problem, c.problem)
			}
		}
	}
}
