package duckdb

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var rawRules = rules{
	"to_bytes":    toBytesRule,
	"from_bytes":  fromBytesRule,
	"byte_length": func(c *sql.Call) sql.Outcome { return sql.Outcome{Value: "octet_length(" + bytesOf(c.Args[0]) + ")"} },
	"byte_at": func(c *sql.Call) sql.Outcome {
		position := "nullif(" + c.Let(sql.Counted(c, 1, 0, 1)) + ", 0)"
		return sql.Outcome{Value: fmt.Sprintf("'0x' || nullif(substring(hex(%s), 2 * %s - 1, 2), '')", bytesOf(c.Args[0]), position)}
	},
	"byte_range": func(c *sql.Call) sql.Outcome {
		return sql.Outcome{Value: fmt.Sprintf("unhex(substring(hex(%s), 2 * %s - 1, 2 * %s))", c.Args[0], sql.Counted(c, 1, 1, 1), sql.Counted(c, 2, 0, sql.PastAnyText))}
	},
	"to_hex": func(c *sql.Call) sql.Outcome {
		return measured(c.Scope, "lower(hex("+bytesOf(c.Args[0])+"))", 2*sql.MostBytes(c.Args[0]))
	},
	"to_base64": func(c *sql.Call) sql.Outcome {
		return measured(c.Scope, "base64("+bytesOf(c.Args[0])+")", 2*sql.MostBytes(c.Args[0]))
	},
	"from_base64": func(c *sql.Call) sql.Outcome {
		const base64 = `([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?`
		digits := c.Let(c.Fill("replace(replace(@1, chr(10), ''), chr(13), '')"))
		return sql.Outcome{
			Value: "from_base64(" + digits + ")",
			Fault: sql.First(sql.Rejects("NOT regexp_full_match("+digits+", '"+base64+"')", schema.NotBase64.Reason),
				oversizeBinary("strlen(rtrim("+digits+", '=')) * 3 // 4", sql.MostBytes(c.Args[0]))),
		}
	},
}

// bytesOf returns a binary, or a string's UTF-8.
func bytesOf(o sql.Operand) string {
	if o.Type.Kind == schema.Binary {
		return o.SQL
	}
	return "encode(" + o.SQL + ")"
}

// oversizeBinary is oversize for a binary, whose text is twice its size.
func oversizeBinary(size string, most int64) string { return sql.Oversize("2 * ("+size+")", 2*most) }

// codePageOf returns a call's code page, or nothing for UTF-8.
func codePageOf(c *sql.Call) string {
	return codePages[strings.ToLower(sql.TextOr(c, 1, "utf-8").Known.Text)]
}

func toBytesRule(c *sql.Call) sql.Outcome {
	text, page := c.Args[0], codePageOf(c)
	if page == "" {
		return sql.Outcome{Value: bytesOf(text), Fault: oversizeBinary(c.Fill("strlen(@1)"), sql.MostBytes(text))}
	}
	lacking := fmt.Sprintf("regexp_matches(%s, '[^' || regexp_escape(%s) || ']')", text, quoted(strings.ReplaceAll(page, unassigned, "")))
	return sql.Outcome{
		Value: "unhex(" + gluedEach(charactersOf(text.SQL), "printf('%02x', strpos("+quoted(page)+", x) - 1)") + ")",
		Fault: sql.First(sql.Rejects(lacking, schema.NotEncodable.Reason), oversizeBinary(c.Fill("length(@1)"), sql.MostBytes(text))),
	}
}

func fromBytesRule(c *sql.Call) sql.Outcome {
	page := codePageOf(c)
	if page == "" {
		text := c.Let(c.Fill("try(decode(@1))"))
		return sql.Outcome{Value: text, Fault: sql.Rejects(text+" IS NULL", schema.NotEncoded.Reason)}
	}
	text := c.Let(gluedEach(byteDigits(c.Args[0]), "split("+quoted(page)+", '')[CAST('0x' || x AS INTEGER) + 1]"))
	return sql.Outcome{Value: text, Fault: sql.First(
		sql.Rejects("contains("+text+", '"+unassigned+"')", schema.NotEncoded.Reason), sql.Oversize("strlen("+text+")", 3*sql.MostBytes(c.Args[0])))}
}

// byteDigits returns a list with two hexadecimal digits for each byte.
func byteDigits(o sql.Operand) string { return "regexp_extract_all(hex(" + bytesOf(o) + "), '..')" }
