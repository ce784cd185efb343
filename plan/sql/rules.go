package sql

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/partita-etl/partita/schema"
)

// What the rules of all dialects share: their reasons, and what is known of their arguments.

// The reasons for which the rules of values reject a row.
const (
	Unreadable  = "conversion_failed"
	OutOfRange  = "overflow"
	DigitsLost  = "precision_loss"
	OverLength  = "too_long"
	ZeroDivisor = "division_by_zero"
	NoResult    = "invalid_argument"
)

// PastAnyText is more than any string has of characters or fields, and small enough to multiply by a length.
const PastAnyText = 4 * schema.MaxTextBytes

// ConstantOf returns an operand's value, if that is not null and was written as a literal, not worked out by the engine.
func ConstantOf(o Operand) (schema.Value, bool) {
	if !o.literal || o.Known.Null {
		return schema.Value{}, false
	}
	return *o.Known, true
}

// Conversions gives one rule to each function that is named for a type.
func Conversions(rule Rule) map[string]Rule {
	all := map[string]Rule{}
	for _, kind := range schema.Kinds() {
		all[kind.String()] = rule
	}
	return all
}

// Plain is the rule of a function that cannot fail. The template is as for Call.Fill.
func Plain(template string) Rule {
	return func(c *Call) Outcome { return Outcome{Value: c.Fill(template)} }
}

// WholeDigits returns how many digits an exact operand can have before its point.
func WholeDigits(x Operand) int {
	if x.Known != nil && x.Type.IsInteger() {
		return len(x.Known.Int.Abs().Big().String())
	}
	return x.Type.WholeDigits()
}

// AlignedDigits returns the scale at which two exact operands meet, and the digits that they need there.
func AlignedDigits(a, b Operand) (digits, scale int) {
	scale = max(a.Type.Scale, b.Type.Scale)
	return max(WholeDigits(a), WholeDigits(b)) + scale, scale
}

// Dividing adds the fault of a zero divisor to a rule.
func Dividing(rule Rule) Rule {
	return func(c *Call) Outcome {
		out := rule(c)
		out.Fault = First(Rejects(c.Fill("sign(@2) = 0"), ZeroDivisor), out.Fault)
		return out
	}
}

// KnownInt returns a constant argument, or 0 if it is left out.
func KnownInt(c *Call, arg int) int {
	if arg >= len(c.Args) {
		return 0
	}
	return int(c.Args[arg].Known.Int.Int64())
}

// KnownText returns a constant argument, or the usual one if it is left out.
func KnownText(c *Call, arg int, usual string) string {
	if arg >= len(c.Args) {
		return usual
	}
	return c.Args[arg].Known.Text
}

// Counted returns an integer argument, held between low and PastAnyText, or what stands for it if it is left out.
func Counted(c *Call, arg int, low, absent int64) string {
	if arg >= len(c.Args) {
		return strconv.FormatInt(absent, 10)
	}
	if v, known := ConstantOf(c.Args[arg]); known {
		return strconv.FormatInt(min(max(v.Int.Int64(), low), PastAnyText), 10)
	}
	return fmt.Sprintf("least(greatest(CAST(%s AS BIGINT), %d), %d)", c.Args[arg], low, PastAnyText)
}

// TextOr returns a string argument, or what stands for it if it is left out.
func TextOr(c *Call, arg int, absent string) Operand {
	if arg >= len(c.Args) {
		return c.Text(absent)
	}
	return c.Args[arg]
}

// MostBytes bounds the size of a value's text, or of a binary.
func MostBytes(o Operand) int64 {
	switch v, known := ConstantOf(o); {
	case !o.Type.IsString() && o.Type.Kind != schema.Binary:
		return 64
	case known:
		return int64(len(v.Text))
	case o.Type.Kind == schema.Binary:
		return schema.MaxBinaryBytes
	case o.Type.Length > 0:
		return utf8.UTFMax * int64(o.Type.Length)
	}
	return schema.MaxTextBytes
}

// MostCount bounds an integer.
func MostCount(o Operand) int64 {
	if v, known := ConstantOf(o); known {
		return min(max(v.Int.Int64(), 0), PastAnyText)
	}
	_, high := o.Type.Range()
	return min(high.Int64(), PastAnyText)
}

// Oversize returns the fault of a string that has some size, and never more than most.
func Oversize(size string, most int64) string {
	if most <= schema.MaxTextBytes {
		return ""
	}
	return Rejects(fmt.Sprintf("%s > %d", size, schema.MaxTextBytes), schema.TooLong.Reason)
}

// Extreme takes its arguments two at a time, each pair in the type that they meet in.
func Extreme(c *Call) Outcome {
	best := c.Args[0]
	var faults []string
	for _, next := range c.Args[1:] {
		a, b := c.SideBySide(best, next)
		t, _ := schema.Common(a.Type, b.Type)
		x, y := c.Convert(a, t, nil), c.Convert(b, t, nil)
		faults = append(faults, x.Fault, y.Fault)
		best = Operand{SQL: c.Let(fmt.Sprintf("%s(%s, %s)", c.Name, x, y)), Type: t}
	}
	return Outcome{Value: best.SQL, Fault: First(faults...)}
}

// NamedWeekday returns the day that the second argument names, from 0 for Sunday.
func NamedWeekday(c *Call) int {
	return slices.IndexFunc(englishWeekdays, func(name string) bool { return strings.EqualFold(name[:3], KnownText(c, 1, "Sunday")[:3]) })
}

// DigitFormat returns the format that a call states, or the one of digits alone that a kind has.
func DigitFormat(c *Call, kind schema.Kind) string {
	const day, clock = "%yyyy%mm%dd", "%hh%nn%ss"
	return KnownText(c, 1, map[schema.Kind]string{schema.Date: day, schema.Time: clock, schema.Timestamp: day + clock}[kind])
}

// PaddedWidth returns the characters, less the sign, of a number that has so many before its point.
func PaddedWidth(x Operand, wholeDigits int) int {
	return wholeDigits + min(x.Type.Scale, 1) + x.Type.Scale
}
