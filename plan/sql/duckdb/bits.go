package duckdb

import (
	"fmt"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

const (
	badShift    = "@2 NOT BETWEEN 0 AND 63"
	badPosition = "@2 NOT BETWEEN 1 AND 64"
)

var bitRules = rules{
	"bit_and": bitPair("%s & %s"), "bit_or": bitPair("%s | %s"), "bit_xor": bitPair("xor(%s, %s)"),
	"bit_not":     onWord("~%s", ""),
	"bit_count":   onWord("bit_count(CAST(%s AS BIT))", ""),
	"bit_expand":  onWord("bin(%s)", ""),
	"test_bit":    onWord("get_bit(CAST(%s AS BIT), 64 - CAST(@2 AS INTEGER)) = 1", badPosition),
	"set_bit":     onWord("set_bit(CAST(%s AS BIT), 64 - CAST(@2 AS INTEGER), CAST(@3 AS INTEGER))", badPosition),
	"shift_right": onWord("%s >> CAST(@2 AS UTINYINT)", badShift),
	"shift_left": func(c *sql.Call) sql.Outcome {
		out := unlessNull(c, tryCast(c, c.Fill("@1 * (CAST(1 AS HUGEINT) << abs(@2 % 64))"), c.Type))
		out.Fault = sql.First(sql.Rejects(c.Fill(badShift), sql.NoResult), out.Fault)
		return out
	},
	"bit_compress": func(c *sql.Call) sql.Outcome {
		return sql.Outcome{
			Value: c.Fill("CAST(lpad(ltrim(@1, '0'), 64, '0') AS BIT)"),
			Fault: sql.Rejects(c.Fill("@1 = '' OR trim(@1, '01') <> ''"), sql.Unreadable, c.Fill("strlen(ltrim(@1, '0')) > 64"), sql.OutOfRange),
		}
	},
}

func bitPair(format string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		a, b := c.Convert(c.Args[0], c.Type, nil), c.Convert(c.Args[1], c.Type, nil)
		return sql.Outcome{Value: fmt.Sprintf(format, a, b), Fault: sql.First(a.Fault, b.Fault)}
	}
}

// onWord is the rule of a function of its first argument's 64 bits. It has no result where a condition, if there is one, holds.
func onWord(format, invalid string) sql.Rule {
	return func(c *sql.Call) (out sql.Outcome) {
		word := c.Args[0].SQL
		if c.Args[0].Type.Kind != schema.Uint64 {
			word = c.Cast(word, schema.Of(schema.Int64))
		}
		if out.Value = c.Fill(fmt.Sprintf(format, word)); invalid != "" {
			out.Fault = sql.Rejects(c.Fill(invalid), sql.NoResult)
		}
		return out
	}
}
