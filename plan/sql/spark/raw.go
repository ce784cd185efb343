package spark

import (
	"fmt"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// rawRules work on bytes and bits.
func rawRules() rules {
	return rules{
		"md5": sql.Plain("md5(@1)"), "sha1": sql.Plain("sha1(@1)"), "sha256": sql.Plain("sha2(@1, 256)"), "sha512": sql.Plain("sha2(@1, 512)"),
		"crc32":       sql.Plain("crc32(@1)"),
		"byte_length": sql.Plain("octet_length(@1)"),
		"byte_range": func(c *sql.Call) sql.Outcome {
			return sql.Outcome{Value: fmt.Sprintf("substring(%s, %s, %s)", c.Args[0], counted(c, 1, 1, 1), counted(c, 2, 0, sql.PastAnyText))}
		},
		"to_hex": func(c *sql.Call) sql.Outcome {
			return measured(c.Scope, c.Fill("lower(hex(@1))"), 2*sql.MostBytes(c.Args[0]))
		},
		"to_base64": func(c *sql.Call) sql.Outcome {
			return measured(c.Scope, c.Fill(`replace(base64(@1), '\r\n', '')`), 2*sql.MostBytes(c.Args[0]))
		},

		"bit_and": onBits("bigint(@1) & @2"), "bit_or": onBits("bigint(@1) | @2"), "bit_xor": onBits("bigint(@1) ^ @2"),
		"bit_not": onBits("~bigint(@1)"), "bit_count": onBits("bit_count(bigint(@1))"),
	}
}

func onBits(template string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		for _, arg := range c.Args {
			if arg.Type.Kind == schema.Uint64 {
				return refused(c, "of a uint64")
			}
		}
		return sql.Outcome{Value: c.Fill(template)}
	}
}
