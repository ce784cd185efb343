package duckdb

import (
	"fmt"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// characterRules classify, order and encode characters.
var characterRules = rules{
	"is_alpha":  sql.Plain(`regexp_full_match(@1, '\pL+')`),
	"is_alnum":  sql.Plain(`regexp_full_match(@1, '[\pL\p{Nd}]+')`),
	"is_digits": sql.Plain(`regexp_full_match(@1, '\d+')`),
	"is_num":    sql.Plain(`regexp_full_match(@1, '` + anySpace + `*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?` + anySpace + `*')`),

	"compare":         orderingBy(func(text string) string { return text }),
	"compare_no_case": orderingBy(lowered),
	"compare_natural": orderingBy(naturalKey),
	"soundex":         soundexRule,
	"chr": func(c *sql.Call) sql.Outcome {
		code := c.Fill("CAST(@1 AS BIGINT)")
		return sql.Outcome{
			Value: c.Fill("chr(CAST(@1 AS INTEGER))"),
			Fault: sql.Rejects(fmt.Sprintf("%s NOT BETWEEN 0 AND 1114111 OR %[1]s BETWEEN 55296 AND 57343", code), schema.Undefined.Reason),
		}
	},
	"code_point": func(c *sql.Call) sql.Outcome {
		return sql.Outcome{Value: fmt.Sprintf("nullif(unicode(substring(%s, nullif(%s, 0), 1)), -1)", c.Args[0], sql.Counted(c, 1, 0, 1))}
	},
}

func orderingBy(key func(text string) string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		return sql.Outcome{Value: fmt.Sprintf("CASE WHEN %s < %s THEN -1 WHEN %[1]s = %[2]s THEN 0 ELSE 1 END", c.Let(key(c.Args[0].SQL)), c.Let(key(c.Args[1].SQL)))}
	}
}

// naturalKey writes each number as how many digits it has, at a fixed width, and then those.
func naturalKey(text string) string {
	return gluedEach(`regexp_extract_all(`+text+`, '\d+|\D+')`,
		"CASE WHEN x[1] BETWEEN '0' AND '9' THEN printf('%08d', length(ltrim(x, '0'))) || ltrim(x, '0') ELSE x END")
}

// soundexRule drops H and W, but for one that is first; makes each run of a code one; and then drops the first code and the vowels.
func soundexRule(c *sql.Call) sql.Outcome {
	letters := c.Let(c.Fill("upper(regexp_replace(@1, '[^A-Za-z]+', '', 'g'))"))
	codes := fmt.Sprintf("translate(regexp_replace(%s, '^[HW]', 'A'), 'AEIOUYBFPVCGJKQSXZDTLMNRHW', '000000111122222222334556')", letters)
	runs := fmt.Sprintf("list_transform(regexp_extract_all(%s, '0+|1+|2+|3+|4+|5+|6+')[2:], lambda x: nullif(x[1], '0'))", codes)
	return sql.Outcome{Value: fmt.Sprintf("CASE WHEN %s = '' THEN '' ELSE rpad(%[1]s[1] || %s, 4, '0') END", letters, glued(runs, "''"))}
}
