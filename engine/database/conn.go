// Package database reads and loads tables. All of that is written once, on Conn, which each dialect implements.
//
// Values cross as the text that a file would hold, so the engine's own parsers and formatters decide what is exact.
package database

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/odbc"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/schema"
)

// Conn is one connection, for one goroutine at a time.
type Conn interface {
	// Exec runs a statement, and returns how many rows it changed.
	Exec(context.Context, Statement) (int64, error)
	Query(context.Context, Statement) (Rows, error)
	// Insert adds records to a table, by the fastest path. If it fails, some may have been added.
	Insert(ctx context.Context, table Name, columns []Column, records Records) error
	// Columns describes a table. It returns nothing if there is none.
	Columns(ctx context.Context, table Name) ([]Column, error)

	// Begin starts a transaction that writes.
	Begin(context.Context) error
	// BeginRead starts one that sees the database as it is, or as a snapshot has it. It returns a snapshot for others, if it can.
	BeginRead(ctx context.Context, snapshot string) (string, error)
	// Reserve makes other transactions that reserve the same name wait for this one's end.
	Reserve(context.Context, Name) error
	// CheckDeferred fails if a constraint would refuse the commit.
	CheckDeferred(context.Context) error
	Commit(context.Context) error
	Rollback(context.Context) error
	// Close ends the connection, and rolls back any transaction.
	Close()

	grammar
}

// Rows is the result of a query.
type Rows interface {
	Names() []string
	// Next returns the next row's values, with nil for null, or nil at the end. They last until the next call.
	Next() [][]byte
	// Close returns the error, if any, that ended the rows. Before their end, it may fail the transaction.
	Close() error
}

// Column is a column of a table.
type Column struct {
	Name string
	// Type holds what the column stores without loss. It has the kind Null where only the database can judge a value.
	Type schema.Type

	zoneless    bool // it keeps a timestamptz too, as its time in UTC
	emptyIsNull bool
	identity    bool // the database numbers it, unless it is told otherwise
	bytes       int  // the most that its text may have in its encoding, if that is limited
	codePage    int
	of          tableFacts

	native  string      // the database's own name for its type, where a dialect needs it
	oid     uint32      // of its type in PostgreSQL
	zeros   int         // how many last digits of a number, or of a time's microseconds, it does not keep
	wide    bool        // it has room for more whole digits than Type
	numeric bool        // the database would make an integer or a float of a number's text
	floats  bool        // and a float of an integer
	loaded  schema.Type // of the values that are sent for it

	described  odbc.Parameter // its type in ODBC
	partitions bool           // its values name the table's partitions
	required   bool           // a null is refused before it is sent
	vets       []vet
}

// tableFacts is what a dialect may know of a column's table.
type tableFacts struct {
	irreversible string // what it is, if it cannot roll back
	triggers     bool   // an insert runs some
	heedsOrder   bool   // the order in which rows are written can show: it has a trigger, numbers its rows, or refers to itself
	columns      int
	uniques      map[string][]string // the columns of each unique index
}

// Refusal is an error that a row's values caused. The other rows may still be written.
type Refusal struct {
	Reason, Message string
	Near            int // a guess at the record's number, from 1; 0 for none
}

func (r *Refusal) Error() string { return r.Message }

// The reasons for which a database target refuses a row, besides a value that does not fit.
const (
	Refused    = "database_refused"
	NullKey    = "null_key"
	MissingKey = "missing_key"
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

// Endpoint is how to reach a database. It holds no secret.
type Endpoint struct {
	Name        string        `json:"name"`
	URL         string        `json:"url"`
	User        string        `json:"user,omitempty"`
	Password    secret.Ref    `json:"password,omitempty"`
	Receipts    Name          `json:"receipts"`
	LockTimeout time.Duration `json:"lock_timeout"`
	MayCreate   bool          `json:"may_create,omitempty"` // the database, if it is a file
}

// ParseName is ParseName in which each part that has no quotes is folded, as the database would.
func (e Endpoint) ParseName(text string) Name {
	if dialect := e.Dialect(); dialect != nil {
		return parseName(text, dialect.Fold)
	}
	return ParseName(text)
}

// Dialect returns the one that the URL's scheme picks, or nil.
func (e Endpoint) Dialect() *Dialect {
	scheme, _, _ := strings.Cut(e.URL, ":")
	if i := slices.IndexFunc(Dialects, func(d *Dialect) bool { return slices.Contains(d.Schemes, scheme) }); i >= 0 {
		return Dialects[i]
	}
	return nil
}

// CheckURL says what is wrong with the URL, where its dialect can tell without connecting.
func (e Endpoint) CheckURL() error {
	if dialect := e.Dialect(); dialect != nil && dialect.CheckURL != nil {
		return dialect.CheckURL(e.URL)
	}
	return nil
}

// HoldsLedger reports whether the ledger's statements and locks work on it.
func (d *Dialect) HoldsLedger() bool { return d == postgresDialect || d == sqliteDialect }

// lockSeconds is LockTimeout for a server that takes whole seconds.
func (e Endpoint) lockSeconds() int64 {
	return max(int64((e.LockTimeout+time.Second-1)/time.Second), 1)
}

// Identity is the same for endpoints that can share a transaction.
func (e Endpoint) Identity() string {
	if file, ok := e.File(""); ok {
		return file
	}
	return url.User(e.User).String() + " " + e.URL
}

// Open connects. Relative paths start at the vault's root.
func (e Endpoint) Open(ctx context.Context, vault *secret.Vault) (Conn, error) {
	password, err := vault.Read(e.Password)
	var conn Conn
	if err == nil {
		conn, err = e.Dialect().open(ctx, e, vault.Root, password)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s (%s): %w", e.Name, e.URL, fault.Advised(err, "Check its url and its password. partita connections tries each connection."))
	}
	return conn, nil
}

// Run runs some statements in turn, and returns how many rows they changed.
func Run(ctx context.Context, conn Conn, statements ...Statement) (changed int64, _ error) {
	for _, s := range statements {
		n, err := conn.Exec(ctx, s)
		if err != nil {
			return 0, err
		}
		changed += n
	}
	return changed, nil
}

func run(ctx context.Context, conn Conn, statements ...Statement) error {
	_, err := Run(ctx, conn, statements...)
	return err
}

// Each calls f for each row of a query.
func Each(ctx context.Context, conn Conn, query Statement, f func(values [][]byte) error) error {
	rows, err := conn.Query(ctx, query)
	if err != nil {
		return err
	}
	for values := rows.Next(); values != nil; values = rows.Next() {
		if err := f(values); err != nil {
			_ = rows.Close() // f's error is the cause
			return err
		}
	}
	return rows.Close()
}

// First returns the first row of a query, or nothing. A null is the empty string.
func First(ctx context.Context, conn Conn, query Statement) (first []string, _ error) {
	err := Each(ctx, conn, query, func(values [][]byte) error {
		for _, value := range values[len(first):] {
			first = append(first, string(value))
		}
		return nil
	})
	return first, err
}

func refusalIn(err error) *Refusal {
	refusal, _ := errors.AsType[*Refusal](err)
	return refusal
}
