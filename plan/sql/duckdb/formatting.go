package duckdb

import (
	"fmt"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var formattingRules = rules{
	"format": func(c *sql.Call) sql.Outcome {
		return sql.Outcome{Value: writeFormatted(c.Args[0], c.Args[1].Known.Text)}
	},
	"to_digits": func(c *sql.Call) sql.Outcome {
		return sql.Outcome{Value: writeFormatted(c.Args[0], sql.DigitFormat(c, c.Args[0].Type.Kind))}
	},
	"decimal_to_date": fromDigits, "decimal_to_time": fromDigits, "decimal_to_timestamp": fromDigits,
	"zero_pad": func(c *sql.Call) sql.Outcome {
		x, digits := c.Args[0], sql.KnownInt(c, 1)
		return sql.Outcome{Value: zeroPadded(x, "", digits), Fault: sql.Rejects(fmt.Sprintf("strlen(%s) > %d", bareDigits(x), sql.PaddedWidth(x, digits)), sql.OutOfRange)}
	},
	"decimal_to_string": func(c *sql.Call) sql.Outcome {
		x := c.Args[0]
		text := zeroPadded(x, " ", x.Type.WholeDigits())
		if x.Type.Scale == 0 {
			text += " || '.'"
		}
		return sql.Outcome{Value: text}
	},
	"suppress_zeros": func(c *sql.Call) sql.Outcome {
		text := spelling(c, c.Args[0])
		if c.Args[0].Type.Scale > 0 {
			text = "rtrim(rtrim(" + text + ", '0'), '.')"
		}
		return sql.Outcome{Value: text}
	},
	"float_to_string": func(c *sql.Call) sql.Outcome {
		places := sql.KnownInt(c, 1)
		units := c.Let("ltrim(" + floatUnits(c, c.Args[0], places, "round_inf") + ", '0')")
		text := fmt.Sprintf("repeat('0', %d - strlen(%s)) || %[2]s", places+1, units)
		if places > 0 {
			text = fmt.Sprintf("left(%s, -%d) || '.' || right(%[1]s, %[2]d)", text, places)
		}
		return sql.Outcome{Value: fmt.Sprintf("if(%s < 0 AND %s <> '', '-', '') || %s", c.Args[0], units, text)}
	},
}

// bareDigits returns a value's text with no sign or leading zero.
func bareDigits(x sql.Operand) string { return "ltrim(" + asText(x.SQL) + ", '-0')" }

func zeroPadded(x sql.Operand, plus string, wholeDigits int) string {
	return fmt.Sprintf("if(sign(%s) < 0, '-', '%s') || lpad(%s, %d, '0')", x, plus, bareDigits(x), sql.PaddedWidth(x, wholeDigits))
}

func fromDigits(c *sql.Call) sql.Outcome {
	format, width := sql.DigitFormat(c, c.Type.Kind), 0
	for _, t := range sql.TagsOf(format) {
		width += t.Most
	}
	whole := c.Convert(c.Args[0], schema.DecimalOf(schema.MaxPrecision, 0), nil)
	out := readFormatted(c, fmt.Sprintf("repeat('0', %d - strlen(%s)) || %[2]s", width, asText(whole.SQL)), format)
	out.Fault = sql.First(whole.Fault, out.Fault)
	return out
}
