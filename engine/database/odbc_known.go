package database

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/engine/odbc"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// The products here have dialects of their own too, whose SQL they share.

// unlimitedVarchar is the size that the driver is told to give one with no limit. It is just under that of text.
const unlimitedVarchar = 8189

var postgresProduct = &product{
	grammar: &postgres{}, name: "PostgreSQL", dbms: "postgresql", longestName: maxNameBytes, byteNames: true, endsAtZero: true, groupsRows: true,
	required: func(Endpoint) []setting {
		// The driver would otherwise undo work by itself at an error, and change line ends. Its own cursors crash when a connection is cut.
		return []setting{
			{"UseDeclareFetch", "0"}, {"Protocol", "7.4-0"}, {"LFConversion", "0"},
			{"BoolsAsChar", "0"}, {"ByteaAsLongVarBinary", "1"}, {"TextAsLongVarchar", "1"}, {"UnknownSizes", "0"}, {"MaxVarcharSize", strconv.Itoa(unlimitedVarchar)}, {"UpdatableCursors", "0"},
		}
	},
	session: func(e Endpoint, _ string) []Statement {
		return statements(fmt.Sprintf(postgresSettings, e.LockTimeout.Milliseconds()))
	},
	reading:          statements("SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY; SET cursor_tuple_fraction = 1"),
	choosesIsolation: true,
	pages:            true,
	checkDeferred:    statements("SET CONSTRAINTS ALL IMMEDIATE"),
	reserve:          func(ctx context.Context, c *odbcConn, name Name) error { return run(ctx, c, postgresLock(name)) },
	refine: func(c *Column, described odbc.Column) {
		const maxPostgresScale = 1000
		switch described.TypeName {
		case "timestamptz":
			c.Type.Kind = schema.TimestampTZ
		case "varchar", "char": // which the driver may call long
			if c.Type.Length = described.Size; described.Size == unlimitedVarchar {
				c.Type.Length = 0
			}
		case "numeric":
			if described.Digits > maxPostgresScale { // the driver takes a negative scale for a large one
				c.keepDecimal(described.Size, described.Digits-2048)
			}
		}
	},
	refusals: codes{states: postgresRefusals}, passing: codes{states: postgresPassing},
}

var sqliteProduct = &product{
	grammar: &sqlite{}, name: "SQLite", dbms: "sqlite", encoding: odbc.UTF8, untyped: true, endsAtZero: true,
	// The driver keeps a statement prepared only if it starts as a query can. It would parse a plain INSERT again for each row.
	insert: "WITH partita_none AS (SELECT 1) INSERT" + orAbort,
	required: func(e Endpoint) []setting {
		return []setting{{"StepAPI", "1"}, {"BigInt", "1"}, {"FKSupport", "1"}, {"SyncPragma", "EXTRA"}, {"Timeout", strconv.FormatInt(e.LockTimeout.Milliseconds(), 10)}}
	},
	reading: statements("PRAGMA query_only = ON"),
	refine: func(c *Column, described odbc.Column) {
		const floatDigits = 15
		if *c = (Column{Name: c.Name}); sqliteColumn(c.Name, described.TypeName).numeric {
			c.vets = append(c.vets, func(kind schema.Kind, value []byte) *schema.Problem {
				if _, err := strconv.ParseInt(string(value), 10, 64); err == nil || kind == schema.Float32 || kind == schema.Float64 {
					return nil
				}
				return holdsDigits(floatDigits)(kind, value)
			})
		}
	},
	// The driver gives every error one SQLSTATE, with SQLite's own number.
	refusals: codes{numbers: []int{18, 19, 20}}, passing: codes{numbers: []int{5, 6}}, missing: codes{phrases: []string{"no such table"}},
}

// unknownProduct is any other, until its driver has been asked about it.
var unknownProduct = &product{grammar: plainSQL{}, name: "this database"}

// describedProduct returns what a driver says of its database. It is taken to have no savepoints, which ODBC cannot ask.
func describedProduct(ctx context.Context, conn *odbc.Conn) (*product, error) {
	g := plainSQL{
		fold:       map[uint32]func(string) string{odbc.UpperCase: strings.ToUpper, odbc.LowerCase: strings.ToLower}[conn.Number(odbc.IdentifierCase)],
		ddlCommits: conn.Number(odbc.TransactionCapable) != odbc.AllTransacts,
	}
	p := &product{
		name: conn.Text(odbc.DBMSName), quote: strings.TrimSpace(conn.Text(odbc.IdentifierQuote)), reserve: reserveByReceipt, text: odbc.WVarchar, choosesIsolation: true,
		longestName: int(min(conn.Number(odbc.MaxColumnName), conn.Number(odbc.MaxTableName))),
	}
	types, err := conn.Types(ctx)
	g.names = typeNamesOf(types)
	p.grammar = g
	return p, p.classify(err)
}

var countingType = lazy.Regexp(`(?i)identity|serial|counter|auto`)

// typeNamesOf takes the first that a driver lists for each ODBC type, which is the closest.
func typeNamesOf(types []odbc.TypeInfo) *typeNames {
	// Whatever is listed, an int64 must be a number, or staged rows would be chosen by the text of theirs.
	n, seen := &typeNames{byKind: map[schema.Kind]string{}, decimal: "DECIMAL(%d, %d)", mostDigits: 19}, map[odbc.Type]bool{}
	for _, t := range types { // in the order of their numbers, so each wide type comes before its narrow one
		if seen[t.Type] || t.Unsigned && unsignedKinds[odbcKinds[t.Type]] != schema.Null || countingType().MatchString(t.Name) {
			continue
		}
		seen[t.Type] = true
		switch kind := odbcKinds[t.Type]; {
		case kind == schema.Decimal && t.Size > n.mostDigits:
			n.decimal, n.mostDigits = t.Name+"(%d, %d)", t.Size
		case (t.Type == odbc.WChar || t.Type == odbc.Char) && n.char == "":
			n.char, n.longestChar = t.Name+"(%d)", t.Size
		case (t.Type == odbc.WVarchar || t.Type == odbc.Varchar) && n.varchar == "":
			n.varchar, n.longestVarchar, n.keyText = t.Name+"(%d)", t.Size, fmt.Sprintf("%s(%d)", t.Name, min(t.Size, usualKeyLength))
		case (t.Type == odbc.WLongVarchar || t.Type == odbc.LongVarchar) && n.text == "":
			n.text = t.Name
		case t.Type == odbc.Double: // a FLOAT may be shorter
			n.byKind[kind] = t.Name
		case kind != schema.Null && kind != schema.String && kind != schema.Decimal && kind != schema.Time && n.byKind[kind] == "":
			n.byKind[kind] = t.Name
		}
	}
	if n.text == "" {
		n.text = fmt.Sprintf(n.varchar, min(n.longestVarchar, usualTextLength))
	}
	return n
}
