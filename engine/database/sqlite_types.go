package database

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/ncruces/go-sqlite3"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// typeName keeps decimals as text, since SQLite's only other numbers are int64 and float64.
func (*sqlite) typeName(t schema.Type, _ bool) string {
	switch {
	case t.Kind == schema.Bool || t.IsInteger() && t.Kind != schema.Uint64:
		return "INTEGER"
	case t.IsFloat():
		return "REAL"
	case t.Kind == schema.Binary:
		return "BLOB"
	}
	return "TEXT"
}

var (
	integerAffinity = lazy.Regexp(`(?i)INT`)
	textAffinity    = lazy.Regexp(`(?i)CHAR|CLOB|TEXT|BLOB|^$|^ANY$`)
	realAffinity    = lazy.Regexp(`(?i)REAL|FLOA|DOUBLE`)
)

// sqliteColumn follows SQLite's rules for the affinity of a declared type.
func sqliteColumn(name, declared string) Column {
	integer := integerAffinity().MatchString(declared)
	numeric := integer || !textAffinity().MatchString(declared)
	return Column{Name: name, numeric: numeric, floats: numeric && !integer && realAffinity().MatchString(declared)}
}

// bind takes the text of a value that is not null.
func bind(s *sqlite3.Stmt, place int, c Column, text []byte) error {
	switch t := c.loaded; {
	case t.Kind == schema.Bool:
		return s.BindInt64(place, vector.Bit(text[0] == 't'))
	case t.Kind == schema.Binary:
		raw, err := hex.AppendDecode([]byte{}, bytes.TrimPrefix(text, []byte(binaryPrefix)))
		if err != nil {
			return err
		}
		return s.BindBlob(place, raw)
	case t.IsFloat():
		f, err := strconv.ParseFloat(string(text), 64)
		if err != nil {
			return err
		}
		return s.BindFloat(place, f)
	case t.IsInteger() && t.Kind != schema.Uint64 || c.numeric && !t.IsTemporal():
		return bindNumber(s, place, c, text)
	}
	return s.BindText(place, string(text))
}

var numeral = lazy.Regexp(`^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$`)

// bindNumber refuses a number that would not read back as itself from a column that makes an integer or a float of it.
func bindNumber(s *sqlite3.Stmt, place int, c Column, text []byte) error {
	if c.loaded.IsString() && !numeral().Match(text) {
		return s.BindText(place, string(text))
	}
	digits := text
	if c.loaded.Scale > 0 || c.loaded.IsString() && bytes.ContainsRune(text, '.') {
		digits = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
	}
	var back [40]byte
	if n, err := strconv.ParseInt(string(digits), 10, 64); err == nil && bytes.Equal(strconv.AppendInt(back[:0], n, 10), digits) && (!c.floats || max(n, -n) < 1<<53) {
		return s.BindInt64(place, n)
	}
	if f, err := strconv.ParseFloat(string(digits), 64); err == nil && bytes.Equal(strconv.AppendFloat(back[:0], f, 'f', -1, 64), digits) {
		return s.BindFloat(place, f)
	}
	return &Refusal{Reason: schema.LostDigits.Reason, Message: fmt.Sprintf("column %s: %q would be stored as another number; declare the column as TEXT", c.Name, text)}
}
