package spark

import (
	"fmt"

	"github.com/partita-etl/partita/plan/sql"
)

// searchRules find a part of a string, mostly by splitting it there.
func searchRules() rules {
	return rules{
		"contains":   sql.Plain("contains(@1, @2)"),
		"startsWith": sql.Plain("startswith(@1, @2)"),
		"endsWith":   sql.Plain("endswith(@1, @2)"),
		"index": func(c *sql.Call) sql.Outcome {
			if len(c.Args) == 2 {
				return sql.Outcome{Value: c.Fill("CASE WHEN @2 = '' THEN 0 ELSE instr(@1, @2) END")}
			}
			parts, n := pieces(c), c.Let(counted(c, 2, 0, 1))
			return sql.Outcome{Value: sql.Choose(n+" BETWEEN 1 AND size("+parts+") - 1", "length("+rejoined(c, parts, "1", n)+") + 1", "0")}
		},
		"count_of": func(c *sql.Call) sql.Outcome { return sql.Outcome{Value: "size(" + pieces(c) + ") - 1"} },
		"dcount": func(c *sql.Call) sql.Outcome {
			return sql.Outcome{Value: sql.Choose(c.Fill("@1 = ''"), "0", "size("+pieces(c)+")")}
		},
		"field": func(c *sql.Call) sql.Outcome {
			return sql.Outcome{Value: rejoined(c, pieces(c), counted(c, 2, 1, 1), counted(c, 3, 1, 1))}
		},
		"replace":  func(c *sql.Call) sql.Outcome { return replacing(c, "@1") },
		"ereplace": func(c *sql.Call) sql.Outcome { return replacing(c, "concat(@3, @1)") },
	}
}

// pieces splits the first argument at the second. An empty one occurs nowhere.
func pieces(c *sql.Call) string {
	if v, _ := sql.ConstantOf(c.Args[1]); v.Text != "" {
		return c.Called("pieces", c.Let("split("+c.Args[0].SQL+", "+quoted(matching(v.Text))+")"))
	}
	return c.Called("pieces", c.Let(c.Fill(`CASE WHEN @2 = '' THEN array(@1) ELSE split(@1, regexp_replace(@2, r'\p{Punct}', r'\\$0')) END`)))
}

// rejoined puts together so many pieces, from one that is counted from 1.
func rejoined(c *sql.Call, parts, first, count string) string {
	return fmt.Sprintf("array_join(slice(%s, %s, %s), %s)", parts, first, count, c.Args[1])
}

// replacing takes what to give where the old text is empty.
func replacing(c *sql.Call, ifEmpty string) sql.Outcome {
	value := c.Fill("replace(@1, @2, @3)")
	if len(c.Args) > 3 {
		first, count := c.Let(counted(c, 4, 1, 1)), c.Let(counted(c, 3, 0, 0))
		between := sql.Choose("_i = 0", "''", fmt.Sprintf("_i >= %s AND (%s = 0 OR _i - %[1]s < %[2]s)", first, count), c.Args[2].SQL, c.Args[1].SQL)
		value = fmt.Sprintf("array_join(transform(%s, (_piece, _i) -> concat(%s, _piece)), '')", pieces(c), between)
	}
	old, _ := sql.ConstantOf(c.Args[1])
	if old.Text == "" {
		value = sql.Choose(c.Fill("@2 = ''"), c.Fill(ifEmpty), value)
	}
	if int64(len(old.Text)) >= sql.MostBytes(c.Args[2]) {
		return sql.Outcome{Value: value}
	}
	return measured(c.Scope, value, (sql.MostBytes(c.Args[0])+1)*(sql.MostBytes(c.Args[2])+1))
}
