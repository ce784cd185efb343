package spark

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

func formattingRules() rules {
	return rules{
		"format": func(c *sql.Call) sql.Outcome {
			return sql.Outcome{Value: writeFormatted(c.Args[0], c.Args[1].Known.Text)}
		},
		"to_digits": func(c *sql.Call) sql.Outcome {
			return sql.Outcome{Value: writeFormatted(c.Args[0], sql.DigitFormat(c, c.Args[0].Type.Kind))}
		},
		"decimal_to_date": fromDigits, "decimal_to_time": fromDigits, "decimal_to_timestamp": fromDigits,
		"zero_pad": func(c *sql.Call) sql.Outcome {
			width := sql.PaddedWidth(c.Args[0], sql.KnownInt(c, 1))
			value, digits := zeroPadded(c.Scope, c.Args[0], "", width)
			return sql.Outcome{Value: value, Fault: sql.Rejects(fmt.Sprintf("length(%s) > %d", digits, width), sql.OutOfRange)}
		},
		"decimal_to_string": func(c *sql.Call) sql.Outcome { return sql.Outcome{Value: asInDataStage(c.Scope, c.Args[0])} },
		"suppress_zeros": func(c *sql.Call) sql.Outcome {
			if c.Args[0].Type.Scale == 0 {
				return sql.Outcome{Value: spelling(c.Args[0])}
			}
			return sql.Outcome{Value: "regexp_replace(" + spelling(c.Args[0]) + ", '[.]?0*$', '')"}
		},
		"float_to_string": func(c *sql.Call) sql.Outcome {
			return sql.Outcome{Value: roundedFloat(c.Args[0], sql.KnownInt(c, 1), "round_inf")}
		},
	}
}

// zeroPadded returns a number's text at a width, after its sign, and the digits that had to fit.
func zeroPadded(s *sql.Scope, x sql.Operand, plus string, width int) (value, digits string) {
	digits = s.Let("ltrim('-0', " + spelling(x) + ")")
	return fmt.Sprintf("concat(if(sign(%s) < 0, '-', '%s'), lpad(%s, %d, '0'))", x, plus, digits, width), digits
}

// asInDataStage gives a number a place for its sign, all its digits and a point.
func asInDataStage(s *sql.Scope, x sql.Operand) string {
	value, _ := zeroPadded(s, x, " ", sql.PaddedWidth(x, x.Type.WholeDigits()))
	if x.Type.Scale == 0 {
		return "concat(" + value + ", '.')"
	}
	return value
}

// tagParts has the number of each part of a timestamp.
var tagParts = map[string]string{
	"year": "year(@)", "month": "month(@)", "day": "day(@)", "yearday": "dayofyear(@)",
	"weekday": "dayofweek(@)", "isoday": "(weekday(@) + 1)", "week": "weekofyear(@)",
	"hour": "hour(@)", "dial": "((hour(@) + 11) % 12 + 1)", "half": "if(hour(@) < 12, 1, 2)",
	"minute": "minute(@)", "second": "second(@)", "micros": "pmod(unix_micros(CAST(@ AS TIMESTAMP)), 1000000)",
}

func partOf(t sql.Tag, moment string) string {
	return strings.ReplaceAll(tagParts[t.Part], "@", moment)
}

// writeFormatted spells a date, a time or a timestamp in a format.
func writeFormatted(x sql.Operand, format string) string {
	var pieces []string
	for _, t := range sql.TagsOf(format) {
		pieces = append(pieces, writeTag(t, partOf(t, x.SQL)))
	}
	return "concat(" + strings.Join(pieces, ", ") + ")"
}

func writeTag(t sql.Tag, number string) string {
	switch digits := cast(number, text); {
	case t.Part == "":
		return quoted(t.Text)
	case t.Names != nil:
		return "elt(" + number + ", " + quotedList(t.Written) + ")"
	case t.Part == "micros":
		return fmt.Sprintf("left(lpad(%s, 6, '0'), %d)", digits, t.Most)
	case t.Spaces:
		return fmt.Sprintf("lpad(%s, %d)", digits, t.Most)
	case t.Fewest > 1:
		return fmt.Sprintf("right(lpad(%s, 4, '0'), %d)", digits, t.Most)
	default:
		return digits
	}
}

// readFormatted reads a value of the call's type from text in a format.
func readFormatted(c *sql.Call, written, format string) sql.Outcome {
	tags := sql.TagsOf(format)
	groups, count := make([]int, len(tags)), 0
	for i, t := range tags {
		if t.Part != "" {
			count++
			groups[i] = count
		}
	}
	group, read := groupsOf(c, written, sql.FormatPattern(tags), count), map[string]string{}
	for i, t := range tags {
		if t.Part != "" {
			read[t.Part] = c.Called(t.Part, c.Let(numberOf(t, group(groups[i]))))
		}
	}
	value := c.Let(ofMicros(assembled(read, c.Type.Kind)))
	// A part that is out of its range spills into another, so the value does not have it.
	sound := []string{"year(" + value + ") BETWEEN 1 AND 9999"}
	for i, t := range tags {
		if t.Part != "" {
			sound = append(sound, partOf(t, value)+" = "+read[t.Part])
		}
		if t.Spaces && i+1 < len(tags) && tags[i+1].Spaces { // a number takes all the digits that it has room for
			sound = append(sound, fmt.Sprintf("(length(%s) = %d OR startswith(%s, ' '))", group(groups[i]), t.Most, group(groups[i+1])))
		}
	}
	return sql.Outcome{Value: value, Fault: sql.Rejects("("+sql.All(sound...)+") IS NOT TRUE", sql.Unreadable)}
}

// numberOf returns the part that a tag's group spells, or null if nothing matched.
func numberOf(t sql.Tag, group string) string {
	switch {
	case t.Names != nil:
		return fmt.Sprintf("nullif(find_in_set(lower(left(trim(%s), 3)), %s), 0)", group, quoted(strings.Join(t.Starts(), ",")))
	case t.Part == "micros":
		group = "rpad(" + group + ", 6, '0')"
	}
	number := "int(nullif(" + group + ", ''))"
	if t.FirstYear > 0 {
		return fmt.Sprintf("%d + pmod(%s - %[1]d, 100)", t.FirstYear, number)
	}
	return number
}

// assembled adds up the parts that were read, in microseconds.
func assembled(read map[string]string, kind schema.Kind) string {
	var terms []string
	if kind != schema.Time {
		terms = append(terms, fmt.Sprintf("(unix_date(add_months(make_date(%s, 1, 1), %s - 1)) + %s - 1) * %s",
			read["year"], cmp.Or(read["month"], "1"), cmp.Or(read["day"], read["yearday"]), dayMicros))
	}
	if kind != schema.Date {
		hour := cmp.Or(read["hour"], fmt.Sprintf("(%s %% 12 + %s * 12 - 12)", read["dial"], read["half"]))
		terms = append(terms, fmt.Sprintf("(%s * 3600L + %s * 60 + %s) * 1000000", hour, read["minute"], cmp.Or(read["second"], "0")), cmp.Or(read["micros"], "0"))
	}
	return strings.Join(terms, " + ")
}

func fromDigits(c *sql.Call) sql.Outcome {
	format, width := sql.DigitFormat(c, c.Type.Kind), 0
	for _, t := range sql.TagsOf(format) {
		width += t.Most
	}
	whole := c.Convert(c.Args[0], schema.DecimalOf(schema.MaxPrecision, 0), nil)
	digits := c.Let(spelling(whole.Operand))
	out := readFormatted(c, fmt.Sprintf("lpad(%s, greatest(%d, length(%[1]s)), '0')", digits, width), format)
	out.Fault = sql.First(whole.Fault, out.Fault)
	return out
}
