package duckdb

import (
	"fmt"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var comparisonRules = rules{
	"==": comparison("="), "!=": comparison("<>"),
	"<": comparison("<"), "<=": comparison("<="), ">": comparison(">"), ">=": comparison(">="),
	"not":   sql.Plain("NOT @1"),
	"least": sql.Extreme, "greatest": sql.Extreme,
}

func comparison(operator string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		a, b := c.SideBySide(c.Args[0], c.Args[1])
		left, right := a.SQL, b.SQL
		switch {
		case a.Type.IsFloat() || b.Type.IsFloat():
			left, right = asDouble(c, a), asDouble(c, b)
		case a.Type.IsExact() && a.Type.Required() != b.Type.Required():
			digits, scale := sql.AlignedDigits(a, b)
			t := schema.DecimalOf(digits, scale)
			left, right = tryCast(c, left, t), tryCast(c, right, t)
			if digits > schema.MaxPrecision { // a value that has no room at that scale is far beyond the other
				return sql.Outcome{Value: fmt.Sprintf("coalesce(%s %s %s, %s %[2]s %[5]s)", left, operator, right,
					"if("+left+" IS NULL, sign("+a.SQL+"), 0)", "if("+right+" IS NULL, sign("+b.SQL+"), 0)")}
			}
		}
		return sql.Outcome{Value: left + " " + operator + " " + right}
	}
}
