package duckdb

import (
	"fmt"
	"regexp/syntax"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var regexRules = rules{
	"matches": func(c *sql.Call) sql.Outcome {
		pattern, fault := patternOf(c, "0")
		return sql.Outcome{Value: fmt.Sprintf("regexp_matches(%s, %s)", c.Args[0], pattern), Fault: fault}
	},
	"regex_index": func(c *sql.Call) sql.Outcome {
		pattern, fault := patternOf(c, "0")
		// DuckDB does not say where a match is, so it is replaced by a mark that no string can hold: its own digest.
		return sql.Outcome{Value: fmt.Sprintf("strpos(regexp_replace(%s, %s, '<' || sha256(%[1]s)), '<' || sha256(%[1]s))", c.Args[0], pattern), Fault: fault}
	},
	"regex_extract": func(c *sql.Call) sql.Outcome {
		group := sql.Counted(c, 2, -1, 0)
		pattern, fault := patternOf(c, group)
		return sql.Outcome{Value: fmt.Sprintf("regexp_extract_all(%s, %s, %s)[1]", c.Args[0], pattern, group), Fault: fault}
	},
	"regex_replace": regexReplaceRule,
}

// patternOf returns a call's pattern in RE2's own spelling, and the fault if it is none or lacks a group.
func patternOf(c *sql.Call, group string) (pattern, fault string) {
	if v, known := sql.ConstantOf(c.Args[1]); known {
		if tree, err := syntax.Parse(v.Text, syntax.Perl); err == nil {
			if group != "0" {
				fault = sql.Rejects(fmt.Sprintf("%s NOT BETWEEN 0 AND %d", group, tree.MaxCap()), schema.NoSuchGroup.Reason)
			}
			if strings.Contains(v.Text, "<") || strings.Contains(strings.ToLower(v.Text), `\p`) {
				v.Text = withoutNames(tree).String()
			}
			return quoted(v.Text), fault
		}
	}
	// Groups lose their names, which DuckDB reads in only one of two spellings. The first group steps over escapes and classes.
	pattern = c.Let(c.Fill(`regexp_replace(@2, '(?s)(\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*\])|(\()\?P?<\w+>', '\1\2', 'g')`))
	// With an empty alternative it always matches, and only then does DuckDB look for the group.
	tried := fmt.Sprintf("%s < 0 OR try(regexp_extract_all('', '|' || %s, %[1]s)) IS NULL", group, pattern)
	return pattern, sql.Rejects(tried, schema.BadPattern.Reason)
}

// withoutNames prepares a pattern to be written out again, which also spells out the classes that DuckDB has no name for.
func withoutNames(tree *syntax.Regexp) *syntax.Regexp {
	tree.Name = ""
	for _, sub := range tree.Sub {
		withoutNames(sub)
	}
	return tree
}

func regexReplaceRule(c *sql.Call) sql.Outcome {
	rewrite, group := c.Args[2].SQL, "0"
	if v, known := sql.ConstantOf(c.Args[2]); !known || strings.ContainsAny(v.Text, `$\`) {
		rewrite = glued(c.Fill(`list_transform(split(replace(@3, '\', '\\'), '$$'), lambda x: regexp_replace(x, '\$(\d)', '\\\1', 'g'))`), "'$'")
		group = c.Let(c.Fill(`coalesce(CAST(list_aggr(regexp_extract_all(@3, '\$\$|\$(\d)', 1), 'max') AS INTEGER), 0)`))
	}
	pattern, fault := patternOf(c, group)
	value, sound := fmt.Sprintf("regexp_replace(%s, %s, %s, 'g')", c.Args[0], pattern, rewrite), ""
	if fault != "" {
		fault = c.Let(fault)
		sound = fault + " IS NULL"
	}
	replaced := measured(c.Scope, sql.Where(sound, value), sql.MostBytes(c.Args[0])+(2*sql.MostBytes(c.Args[0])+1)*sql.MostBytes(c.Args[2]))
	return sql.Outcome{Value: replaced.Value, Fault: sql.First(fault, replaced.Fault)}
}
