package verify

import (
	"crypto/sha512"
	"database/sql/driver"
	"encoding/hex"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/zeebo/xxh3"
)

var hashHelpers = []helper{
	{"partita_sha512", []duckdb.Type{duckdb.TYPE_BLOB}, duckdb.TYPE_VARCHAR, func(args []driver.Value) (any, error) {
		digest := sha512.Sum512(args[0].([]byte))
		return hex.EncodeToString(digest[:]), nil
	}},
	{"partita_xxh3", []duckdb.Type{duckdb.TYPE_BLOB}, duckdb.TYPE_UBIGINT, func(args []driver.Value) (any, error) {
		return xxh3.Hash(args[0].([]byte)), nil
	}},
}
