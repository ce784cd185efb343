package duckdb

import (
	"fmt"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// stringRules are the functions that take parts of a string, or build one.
var stringRules = rules{
	"length": sql.Plain("length(@1)"),
	"substring": func(c *sql.Call) sql.Outcome {
		return sql.Outcome{Value: fmt.Sprintf("substring(%s, %s, %s)", c.Args[0], sql.Counted(c, 1, 1, 1), sql.Counted(c, 2, 0, sql.PastAnyText))}
	},
	"left":  takingEnd,
	"right": takingEnd,

	"trim":                trimming("trim"),
	"trim_left":           trimming("ltrim"),
	"trim_right":          trimming("rtrim"),
	"squeeze":             squeezeRule,
	"compact_white_space": sql.Plain("regexp_replace(@1, '" + anySpace + "+', ' ', 'g')"),
	"strip_white_space":   sql.Plain("regexp_replace(@1, '" + anySpace + "+', '', 'g')"),
	"strip_unprintable":   sql.Plain(`regexp_replace(@1, '\p{Cc}+', '', 'g')`),

	"pad_left":  padding("lpad"),
	"pad_right": padding("rpad"),
	"repeat":    func(c *sql.Call) sql.Outcome { return repeating(c, c.Args[0], 1) },
	"space":     func(c *sql.Call) sql.Outcome { return repeating(c, c.Text(" "), 0) },
	"reverse":   sql.Plain(glued("list_reverse(split(@1, ''))", "''")),
	"quote": func(c *sql.Call) sql.Outcome {
		mark := sql.TextOr(c, 1, `"`)
		return measured(c.Scope, fmt.Sprintf("concat(%s, replace(%s, %[1]s, %[1]s || %[1]s), %[1]s)", mark, c.Args[0]), 2*(sql.MostBytes(c.Args[0])+sql.MostBytes(mark)))
	},
	"concat_ws": func(c *sql.Call) sql.Outcome {
		call, most := c.Fill("concat_ws(coalesce(@1, '')"), int64(0)
		for _, arg := range c.Args[1:] {
			call, most = call+", "+arg.SQL, most+sql.MostBytes(c.Args[0])+sql.MostBytes(arg)
		}
		return measured(c.Scope, call+")", most)
	},
	"convert": func(c *sql.Call) sql.Outcome {
		return measured(c.Scope, c.Fill("translate(@3, @1, @2)"), 4*sql.MostBytes(c.Args[2]))
	},
}

func takingEnd(c *sql.Call) sql.Outcome {
	return sql.Outcome{Value: fmt.Sprintf("%s(%s, %s)", c.Name, c.Args[0], sql.Counted(c, 1, 0, 0))}
}

const spaceAndTab = " \t"

func trimming(function string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		return sql.Outcome{Value: fmt.Sprintf("%s(%s, %s)", function, c.Args[0], sql.TextOr(c, 1, spaceAndTab))}
	}
}

func squeezeRule(c *sql.Call) sql.Outcome {
	// No string holds a surrogate. It is there so that the class is never empty.
	class := fmt.Sprintf(`'[\x{d800}' || regexp_escape(%s) || ']'`, sql.TextOr(c, 1, spaceAndTab))
	return sql.Outcome{Value: fmt.Sprintf(`regexp_replace(%s, '(' || %s || ')' || %[2]s || '+', '\1', 'g')`, trimming("trim")(c).Value, class)}
}

func padding(function string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		text, width, pad := c.Args[0], c.Let(sql.Counted(c, 1, 0, 0)), sql.TextOr(c, 2, " ")
		missing, each := fmt.Sprintf("greatest(%s - length(%s), 0)", width, text), fmt.Sprintf("nullif(length(%s), 0)", pad)
		var empty string
		if v, _ := sql.ConstantOf(pad); v.Text == "" {
			empty = sql.Rejects(fmt.Sprintf("%s = '' AND %s > 0", pad, missing), schema.Undefined.Reason)
		}
		size := fmt.Sprintf("strlen(%s) + %s // %s * strlen(%s) + strlen(left(%[4]s, %[2]s %% %[3]s))", text, missing, each, pad)
		most := 4 * sql.MostCount(c.Args[1]) // what is padded has no more characters than the width
		return sql.Outcome{
			Value: fmt.Sprintf("%s(%s, CAST(greatest(%s, length(%[2]s)) AS INTEGER), %[4]s)", function, text, width, pad),
			Fault: sql.First(empty, sql.Oversize(size, most)),
		}
	}
}

func repeating(c *sql.Call, text sql.Operand, countArg int) sql.Outcome {
	count := sql.Counted(c, countArg, 0, 0)
	// Without the outer bound, DuckDB would build a constant that is too long as it plans.
	return sql.Outcome{
		Value: fmt.Sprintf("repeat(%s, least(%s, %d // greatest(strlen(%[1]s), 1)))", text, count, schema.MaxTextBytes),
		Fault: sql.Oversize(fmt.Sprintf("strlen(%s) * %s", text, count), sql.MostBytes(text)*sql.MostCount(c.Args[countArg])),
	}
}
