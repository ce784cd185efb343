// Package database reads and loads tables. All of that is written once, on Conn, which each dialect implements.
//
// Values cross as the text that a file would hold, so the engine's own parsers and formatters decide what is exact.
package database

import (
	"context"
	"errors"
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
