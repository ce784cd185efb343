package database

import (
	"context"
)

// Dialect is a kind of database.
type Dialect struct {
	Name    string
	Schemes []string
	Form    string // of its URL
	// OneWriter is set where a transaction that writes can keep the same process from reading.
	OneWriter bool
	// DDLCommits is set where CREATE, TRUNCATE and their like commit the open transaction.
	DDLCommits bool
	// LocksToSplit is set where ranges are read side by side only of a table, and only after a moment's lock on it.
	LocksToSplit bool
	// DirectPath is set where a load can ask for that.
	DirectPath bool
	// NoTransactions is set where rows and their receipt cannot commit together, so that a kill may load them twice.
	NoTransactions bool
	// Fold, if set, is what the database makes of a name that is written without quotes.
	Fold func(string) string
	// Partitioned and HasLoad are set where a table can be read by its database partitions, and written by the LOAD utility.
	Partitioned, HasLoad bool
	// CheckURL, if set, says what is wrong with one.
	CheckURL func(string) error

	open func(ctx context.Context, e Endpoint, root, password string) (Conn, error)
}

// Dialects is every dialect.
var Dialects = []*Dialect{
	postgresDialect,
	sqliteDialect,
	mysqlDialect,
	sqlServerDialect,
	oracleDialect,
	odbcDialect, db2Dialect, teradataDialect, netezzaDialect, snowflakeDialect, hiveDialect,
}

// HoldsLedger reports whether the ledger's statements and locks work on it.
func (d *Dialect) HoldsLedger() bool { return d == postgresDialect || d == sqliteDialect }
