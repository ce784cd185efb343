package duckdb

import (
	"fmt"

	"github.com/partita-etl/partita/plan/sql"
)

// searchRules find a part of a string, mostly by splitting it there.
var searchRules = rules{
	"contains":   sql.Plain("contains(@1, @2)"),
	"startsWith": sql.Plain("starts_with(@1, @2)"),
	"endsWith":   sql.Plain("ends_with(@1, @2)"),
	"index": func(c *sql.Call) sql.Outcome {
		if len(c.Args) == 2 {
			return sql.Plain("CASE WHEN @2 = '' THEN 0 ELSE strpos(@1, @2) END")(c)
		}
		parts, n := c.Let(splitAtPart(c)), c.Let(sql.Counted(c, 2, 0, 1))
		return sql.Outcome{Value: fmt.Sprintf("CASE WHEN %s BETWEEN 1 AND len(%s) - 1 THEN length(%s) + 1 ELSE 0 END", n, parts, rejoined(c, parts+"[:"+n+"]"))}
	},
	"count_of": func(c *sql.Call) sql.Outcome { return sql.Outcome{Value: "len(" + splitAtPart(c) + ") - 1"} },
	"dcount": func(c *sql.Call) sql.Outcome {
		return sql.Outcome{Value: fmt.Sprintf("CASE WHEN %s = '' THEN 0 ELSE len(%s) END", c.Args[0], splitAtPart(c))}
	},
	"field": func(c *sql.Call) sql.Outcome {
		parts, n := splitAtPart(c), sql.Counted(c, 2, 1, 1)
		if len(c.Args) == 3 {
			return sql.Outcome{Value: fmt.Sprintf("coalesce(%s[%s], '')", parts, n)}
		}
		return sql.Outcome{Value: rejoined(c, fmt.Sprintf("%s[%s:%[2]s + %[3]s - 1]", parts, n, sql.Counted(c, 3, 1, 1)))}
	},
	"set_field": setFieldRule,
	"replace":   func(c *sql.Call) sql.Outcome { return replacing(c, "''") },
	"ereplace":  func(c *sql.Call) sql.Outcome { return replacing(c, c.Fill("CASE WHEN @2 = '' THEN @3 ELSE '' END")) },
}

// splitAtPart splits the first argument at the second. An empty one occurs nowhere.
func splitAtPart(c *sql.Call) string {
	if v, _ := sql.ConstantOf(c.Args[1]); v.Text != "" {
		return c.Fill("split(@1, @2)")
	}
	return c.Fill("(CASE WHEN @2 = '' THEN [@1] ELSE split(@1, @2) END)")
}

// rejoined undoes splitAtPart, for some of the parts.
func rejoined(c *sql.Call, parts string) string {
	return gluedEach(parts, c.Fill("CASE WHEN i > 1 THEN @2 || x ELSE x END"))
}

func setFieldRule(c *sql.Call) sql.Outcome {
	text, delimiter, field := c.Args[0], c.Args[1], c.Args[3]
	parts, n := c.Let(splitAtPart(c)), c.Let(sql.Counted(c, 2, 1, 1))
	added := fmt.Sprintf("greatest(%s - len(%s), 0)", n, parts)
	size := fmt.Sprintf("strlen(%s) - coalesce(strlen(%s[%s]), 0) + strlen(%s) + %s * strlen(%s)", text, parts, n, field, added, delimiter)
	return sql.Outcome{
		Value: fmt.Sprintf("CASE WHEN %s > len(%s) THEN concat(%s, repeat(%s, %s), %s) ELSE %s END", n, parts, text, delimiter, added, field,
			rejoined(c, fmt.Sprintf("list_concat(%s[:%s - 1], [%s], %[1]s[%[2]s + 1:])", parts, n, field))),
		Fault: sql.Oversize(size, sql.MostBytes(text)+sql.MostBytes(field)+sql.MostBytes(delimiter)*sql.MostCount(c.Args[2])),
	}
}

// replacing puts something in front of the result.
func replacing(c *sql.Call, front string) sql.Outcome {
	text, old, replacement := c.Args[0], c.Args[1], c.Args[2]
	value, replaced := c.Fill("replace(@1, @2, @3)"), "(len("+splitAtPart(c)+") - 1)"
	if len(c.Args) > 3 {
		parts, first := c.Let(splitAtPart(c)), c.Let(sql.Counted(c, 4, 1, 1))
		replaced = c.Let(fmt.Sprintf("least(greatest(len(%s) - %s, 0), nullif(%s, 0))", parts, first, sql.Counted(c, 3, 0, 0)))
		value = gluedEach(parts, fmt.Sprintf("CASE WHEN i = 1 THEN '' WHEN i - %s BETWEEN 1 AND %s THEN %s ELSE %s END || x", first, replaced, replacement, old))
	}
	most := sql.MostBytes(text) + (sql.MostBytes(text)+1)*sql.MostBytes(replacement)
	if v, _ := sql.ConstantOf(old); int64(len(v.Text)) >= sql.MostBytes(replacement) {
		most = sql.MostBytes(text)
	}
	size := fmt.Sprintf("strlen(%s) + strlen(%s) + %s * (strlen(%s) - strlen(%s))", front, text, replaced, replacement, old)
	return sql.Outcome{Value: front + " || " + value, Fault: sql.Oversize(size, most)}
}
