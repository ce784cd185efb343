package duckdb

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
)

var hashRules = rules{
	"md5":         sql.Plain("md5(@1)"),
	"sha1":        sql.Plain("sha1(@1)"),
	"sha256":      sql.Plain("sha256(@1)"),
	"sha512":      borrowedHash,
	"xxh3":        borrowedHash,
	"hmac_sha256": hmacRule,
	"crc32": func(c *sql.Call) sql.Outcome {
		bytes := "list_transform(" + byteDigits(c.Args[0]) + ", lambda x: CAST('0x' || x AS BIGINT))"
		step := "xor(CAST('" + crcRemainders() + "' AS BIGINT[])[(xor(crc, x) & 255) + 1], crc >> 8)"
		return sql.Outcome{Value: fmt.Sprintf("4294967295 - list_reduce(%s, lambda crc, x: %s, 4294967295)", bytes, step)}
	},
}

// borrowedHash calls a helper.
func borrowedHash(c *sql.Call) sql.Outcome {
	c.Unverified(c.Name + "(), since DuckDB lacks it: one Go library computes it on both sides")
	return sql.Outcome{Value: "partita_" + c.Name + "(" + bytesOf(c.Args[0]) + ")"}
}

// hmacRule follows RFC 2104. A block of SHA-256 is 64 bytes.
func hmacRule(c *sql.Call) sql.Outcome {
	key := c.Let(fmt.Sprintf("CAST(unhex(rpad(CASE WHEN octet_length(%s) > 64 THEN sha256(%[1]s) ELSE hex(%[1]s) END, 128, '0')) AS BIT)", bytesOf(c.Args[1])))
	digest := func(pad, message string) string {
		return fmt.Sprintf("sha256(CAST(xor(%s, CAST(unhex(repeat('%s', 64)) AS BIT)) AS BLOB) || %s)", key, pad, message)
	}
	return sql.Outcome{Value: digest("5c", "unhex("+digest("36", bytesOf(c.Args[0]))+")")}
}

// crcRemainders lists what each byte leaves when it is divided by the polynomial of zip, lowest bit first.
func crcRemainders() string {
	remainders := make([]string, 256)
	for i := range remainders {
		r := uint64(i)
		for range 8 {
			r = r>>1 ^ r&1*0xedb88320
		}
		remainders[i] = strconv.FormatUint(r, 10)
	}
	return "[" + strings.Join(remainders, ",") + "]"
}
