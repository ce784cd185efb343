package expressions

import (
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

func TestFloatsRoundAsTheyAreWritten(t *testing.T) {
	expect(t, "round(x, 2)", "float64", []string{"1.005", "-2.675", "0.285", "1.0049999999999997"}, []string{"1.01", "-2.68", "0.29", "1.0"})
	expect(t, "round(x, 2, 'half_even')", "float64", []string{"1.015", "0.545"}, []string{"1.02", "0.54"})
	expect(t, "floor(x, 2)", "float64", []string{"0.29", "-0.29", "0.291", "-0.291"}, []string{"0.29", "-0.29", "0.29", "-0.3"})
	expect(t, "ceil(x, 2)", "float64", []string{"0.07", "1.1", "0.071"}, []string{"0.07", "1.1", "0.08"})
	expect(t, "floor(log10(x))", "float64", []string{"1000", "1e15", "999.99", "0.001"}, []string{"3.0", "15.0", "2.0", "-3.0"})
	expect(t, "trunc(x, 23)", "float64", []string{"1.5255233135860737e-17"}, []string{"1.525523e-17"})
	expect(t, "float_to_string(x, 20)", "float64", []string{"0.1", "1e23", "-1e-30"},
		[]string{"0.10000000000000000000", "100000000000000000000000.00000000000000000000", "0.00000000000000000000"})
}

func TestFloatEdges(t *testing.T) {
	checkConstants(t, [][2]string{
		{"float32(1152921573326323713)", "1.1529216e+18"}, // 2^60 + 2^36 + 1, just past midway between two float32s
		{"float32('0.0001')", "0.0001"},
		{"round(exp(709.7) / 1e308, 6)", "1.654984"},
		{"round(ln(5e-324), 6)", "-744.440072"},
		{"round(5e-324 ** 0.001, 6)", "0.475"},
		{"round(log10(5e-324), 6)", "-323.306215"},
		{"atan2(-5e-324, -10)", "-3.141592653589793"},
		{"round(cosh(710) / 1e308, 6)", "1.116997"},
		{"round(acos(1 - 2 ** -40) * 2 ** 20, 12)", "1.414213562373"},
	})
}

func TestReasonIsTheSameAtAnySize(t *testing.T) {
	const lost, unreadable = "rejected: precision_loss", "rejected: conversion_failed"
	expect(t, "int8(x)", "string", []string{"1000.5", "100000000000000000000000000000000000000.5"}, []string{lost, lost})
	expect(t, "time(x)", "string", []string{"1:00:00.0000001", "25:00:00.0000001", "1:00:00.0000001x"}, []string{lost, unreadable, unreadable})
	expect(t, "bit_compress(repeat('1', 70) + x)", "string", []string{"1", "2"}, []string{"rejected: overflow", unreadable})
}

func TestNullOutranksAnImpliedConversion(t *testing.T) {
	expect(t, "add_seconds(x, y)", "nullable(time);float64", []string{",1e-7", "1:00,1e-7"}, []string{"null", "rejected: precision_loss"})
	expect(t, "bit_and(x, y)", "nullable(uint64);int64", []string{",-1", "1,-1"}, []string{"null", "rejected: overflow"})
	expect(t, "least(x, y, z)", "int8;decimal(38, 38);nullable(int8)", []string{"1,0.5,"}, []string{"null"})
}

func TestFormatReadsItsOwnLeadingSpace(t *testing.T) {
	checkConstants(t, [][2]string{{"time(format(time('1:30'), '%(h,s)%nn'), '%(h,s)%nn')", "01:30:00"}, {"time(' 130', '%(h,s)%n')", "01:30:00"}})
}

func TestTotalsLoseNothingOnTheWay(t *testing.T) {
	const nines = "9999999999999999999.9999999999999999999"
	for _, c := range []struct {
		call, of, want string
		rows           []string
	}{
		{"sum(x)", "float64", "1.0", []string{"1e308", "1", "-1e308"}},
		{"avg(x)", "decimal(38, 19)", nines, []string{nines, nines}},
	} {
		if got := harness.Evaluate(t, "aggregator", c.call, c.of, c.rows...); got[0] != c.want {
			t.Errorf("%s of %s is %s, want %s", c.call, c.rows, got[0], c.want)
		}
	}
}
