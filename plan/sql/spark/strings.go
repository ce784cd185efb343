package spark

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

func stringRules() rules {
	return rules{
		"upper": func(c *sql.Call) sql.Outcome {
			return measured(c.Scope, recased("upper", c.Args[0].SQL), 2*sql.MostBytes(c.Args[0]))
		},
		"lower": func(c *sql.Call) sql.Outcome {
			return measured(c.Scope, recased("lower", c.Args[0].SQL), 2*sql.MostBytes(c.Args[0]))
		},
		"length": sql.Plain("length(@1)"),
		"substring": func(c *sql.Call) sql.Outcome {
			return sql.Outcome{Value: fmt.Sprintf("substring(%s, %s, %s)", c.Args[0], counted(c, 1, 1, 1), counted(c, 2, 0, sql.PastAnyText))}
		},
		"left": takingEnd, "right": takingEnd,

		"trim": trimming("BOTH"), "trim_left": trimming("LEADING"), "trim_right": trimming("TRAILING"),
		"squeeze":             squeezing,
		"compact_white_space": sql.Plain("regexp_replace(@1, r'" + anySpace + "+', ' ')"),
		"strip_white_space":   sql.Plain("regexp_replace(@1, r'" + anySpace + "+', '')"),
		"strip_unprintable":   sql.Plain(`regexp_replace(@1, r'\p{Cc}+', '')`),

		"pad_left": padding("lpad"), "pad_right": padding("rpad"),
		"repeat":    func(c *sql.Call) sql.Outcome { return repeating(c, c.Args[0], 1) },
		"space":     func(c *sql.Call) sql.Outcome { return repeating(c, c.Text(" "), 0) },
		"reverse":   sql.Plain("reverse(@1)"),
		"quote":     quoting,
		"concat_ws": joining,
		"convert": func(c *sql.Call) sql.Outcome {
			if to, known := sql.ConstantOf(c.Args[1]); !known || strings.Contains(to.Text, "\x00") { // Spark takes that character for none
				return refused(c, "to other than a constant without NUL")
			}
			return measured(c.Scope, c.Fill("translate(@3, @1, @2)"), 4*sql.MostBytes(c.Args[2]))
		},

		"is_alpha":  sql.Plain(`rlike(@1, r'^\pL++\z')`),
		"is_alnum":  sql.Plain(`rlike(@1, r'^[\pL\p{Nd}]++\z')`),
		"is_digits": sql.Plain(`rlike(@1, r'^\d++\z')`),
		"is_num":    sql.Plain("rlike(@1, " + padded(numberPattern) + ")"),
		"compare":   func(c *sql.Call) sql.Outcome { return order(c.Args[0].SQL, c.Args[1].SQL) },
		"compare_no_case": func(c *sql.Call) sql.Outcome {
			return order(c.Let(recased("lower", c.Args[0].SQL)), c.Let(recased("lower", c.Args[1].SQL)))
		},
		"chr": func(c *sql.Call) sql.Outcome {
			return sql.Outcome{
				Value: c.Fill("decode(unhex(lpad(hex(CAST(@1 AS INT)), 8, '0')), 'UTF-32')"),
				Fault: sql.Rejects(c.Fill("@1 NOT BETWEEN 0 AND 1114111 OR @1 BETWEEN 55296 AND 57343"), sql.NoResult),
			}
		},
		"code_point": func(c *sql.Call) sql.Outcome {
			at := c.Let(counted(c, 1, 0, 1))
			return sql.Outcome{Value: sql.Where(at+c.Fill(" BETWEEN 1 AND length(@1)"), fmt.Sprintf("ascii(substring(%s, %s, 1))", c.Args[0], at))}
		},
	}
}

// counted is sql.Counted as the INT that Spark's functions of text take.
func counted(c *sql.Call, arg int, low, absent int64) string {
	count := sql.Counted(c, arg, low, absent)
	if strings.Contains(count, "(") {
		return "int(" + count + ")"
	}
	return count
}

// measured is the outcome of a string that is safe to build before its size is checked.
func measured(s *sql.Scope, value string, most int64) sql.Outcome {
	if most <= schema.MaxTextBytes {
		return sql.Outcome{Value: value}
	}
	value = s.Let(value)
	return sql.Outcome{Value: value, Fault: sql.Oversize("octet_length("+value+")", most)}
}

// recased changes case a character at a time, by the driver's tables. Spark's own functions make SS of ß.
func recased(function, value string) string {
	return fmt.Sprintf("CASE WHEN octet_length(%s) = length(%[1]s) THEN %s(%[1]s) ELSE translate(%[1]s, :%[2]s_from, :%[2]s_to) END", value, function)
}

// Collated implements sql.Dialect.
func (Dialect) Collated(value string, by keys.Collation) string {
	if by == keys.Caseless {
		return recased("lower", value)
	}
	return ""
}

func takingEnd(c *sql.Call) sql.Outcome {
	return sql.Outcome{Value: fmt.Sprintf("%s(%s, %s)", c.Name, c.Args[0], counted(c, 1, 0, 0))}
}

const spaceAndTab = " \t"

func trimming(ends string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		return sql.Outcome{Value: fmt.Sprintf("trim(%s %s FROM %s)", ends, sql.TextOr(c, 1, spaceAndTab), c.Args[0])}
	}
}

func squeezing(c *sql.Call) sql.Outcome {
	characters, known := sql.ConstantOf(sql.TextOr(c, 1, spaceAndTab))
	switch {
	case !known:
		return refused(c, "of characters that are not a constant")
	case characters.Text == "":
		return sql.Outcome{Value: c.Args[0].SQL}
	}
	class := "[" + matching(characters.Text) + "]"
	return sql.Outcome{Value: fmt.Sprintf("regexp_replace(%s, %s, '$1')", trimming("BOTH")(c).Value, quoted("("+class+")"+class+"+"))}
}

func padding(function string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		value, width, pad := c.Args[0], c.Let(counted(c, 1, 0, 0)), sql.TextOr(c, 2, " ")
		missing := c.Let(fmt.Sprintf("greatest(%s - length(%s), 0)", width, value))
		size := fmt.Sprintf("octet_length(%s) + %s div nullif(length(%s), 0) * octet_length(%[3]s) + octet_length(left(%[3]s, try_mod(%[2]s, length(%[3]s))))", value, missing, pad)
		out := sql.Outcome{
			Value: sql.Choose(missing+" = 0", value.SQL, fmt.Sprintf("%s(%s, %s, %s)", function, value, width, pad)),
			Fault: sql.Oversize(size, 4*sql.MostCount(c.Args[1])),
		}
		if v, _ := sql.ConstantOf(pad); v.Text == "" {
			out.Fault = sql.First(sql.Rejects(pad.SQL+" = '' AND "+missing+" > 0", sql.NoResult), out.Fault)
		}
		return out
	}
}

func repeating(c *sql.Call, value sql.Operand, countArg int) sql.Outcome {
	count := c.Let(counted(c, countArg, 0, 0))
	return sql.Outcome{
		Value: sql.Choose(value.SQL+" = ''", "''", fmt.Sprintf("repeat(%s, %s)", value, count)),
		Fault: sql.Oversize(fmt.Sprintf("octet_length(%s) * bigint(%s)", value, count), sql.MostBytes(value)*sql.MostCount(c.Args[countArg])),
	}
}

func quoting(c *sql.Call) sql.Outcome {
	mark := sql.TextOr(c, 1, `"`)
	return measured(c.Scope, inQuotes(c.Args[0].SQL, mark.SQL), 2*(sql.MostBytes(c.Args[0])+sql.MostBytes(mark)))
}

func inQuotes(value, mark string) string {
	return fmt.Sprintf("concat(%s, replace(%s, %[1]s, %[1]s || %[1]s), %[1]s)", mark, value)
}

func joining(c *sql.Call) sql.Outcome {
	parts, most := []string{"coalesce(" + as(c.Args[0], text) + ", '')"}, int64(0)
	for _, arg := range c.Args[1:] {
		parts, most = append(parts, as(arg, text)), most+sql.MostBytes(c.Args[0])+sql.MostBytes(arg)
	}
	return measured(c.Scope, "concat_ws("+strings.Join(parts, ", ")+")", most)
}

func order(a, b string) sql.Outcome {
	return sql.Outcome{Value: sql.Choose(a+" < "+b, "-1", a+" = "+b, "0", "1")}
}
