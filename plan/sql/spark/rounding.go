package spark

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
)

func roundingRules() rules {
	return rules{
		"round": rounding("round_inf"), "trunc": rounding("trunc_zero"), "floor": rounding("floor"), "ceil": rounding("ceil"),
		"sign": sql.Plain("sign(@1)"),
		"abs": func(c *sql.Call) sql.Outcome {
			if x := c.Args[0]; x.Type.IsInteger() {
				return fitted(c, "abs("+as(x, shape(x))+")", shape(x))
			}
			return sql.Outcome{Value: c.Fill("abs(@1)")}
		},
		"fraction": func(c *sql.Call) sql.Outcome {
			if c.Args[0].Type.IsFloat() {
				return sql.Outcome{Value: c.Fill("@1 % 1 + 0D")}
			}
			return sql.Outcome{Value: c.Fill("@1 % 1BD")}
		},
	}
}

func rounding(usual string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		x, places, mode := c.Args[0], sql.KnownInt(c, 1), strings.ToLower(sql.KnownText(c, 2, usual))
		rounded := func(function string) string { return fmt.Sprintf("%s(%s, %d)", function, x, places) }
		switch {
		case x.Type.IsFloat():
			return sql.Outcome{Value: "double(" + roundedFloat(x, places, mode) + ")"}
		case places >= x.Type.Scale:
			return fitted(c, x.SQL, x.Type)
		case mode == "trunc_zero":
			return sql.Outcome{Value: sql.Choose("sign("+x.SQL+") < 0", rounded("ceil"), rounded("floor"))}
		}
		return sql.Outcome{Value: rounded(map[string]string{"round_inf": "round", "half_even": "bround", "floor": "floor", "ceil": "ceil"}[mode])}
	}
}

// roundedFloat returns the text of a float's fewest digits, rounded to so many places.
func roundedFloat(x sql.Operand, places int, mode string) string {
	return fmt.Sprintf("partita_round_float(%s, %d, %s)", as(x, double), places, quoted(mode))
}
