package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/partita-etl/partita/engine/fault"
)

// driven is the part of a Conn that any driver of database/sql gives. It has one connection, and no pool that could change it in mid-transaction.
//
// A context that ends hangs up. The drivers are not told of it, as not all of their calls would heed it.
type driven struct {
	conn   driver.Conn
	line   *dialer
	driver driverRules
	tx     driver.Tx // nil outside a transaction
}

// driverRules is what differs between drivers.
type driverRules interface {
	notation() notation
	// bound returns the SQL that gives a value its type, with a question mark in its place, and what the driver takes for it.
	bound(Arg) (string, driver.Value, error)
	// formOf returns how to show the values of a type that the driver has named.
	formOf(typeName string) form
	// explain makes a Refusal or a passing fault of a server's error. It returns nil for any other.
	explain(error) error
}

// connect opens the connection, and runs the statements that set up its session.
func (d *driven) connect(ctx context.Context, connector driver.Connector, settings ...string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*connectTimeout)
	defer cancel()
	d.line.opening = ctx
	err := d.call(ctx, func(ctx context.Context) (err error) { // Oracle's driver has a data race where its own context ends
		d.conn, err = connector.Connect(ctx)
		return err
	})
	if err == nil {
		err = d.say(ctx, settings...)
	}
	if err != nil {
		d.line.hangUp()
	}
	return err
}

func (d *driven) call(ctx context.Context, f func(context.Context) error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	defer context.AfterFunc(ctx, d.line.hangUp)()
	return d.failure(ctx, f(context.WithoutCancel(ctx)))
}

func (d *driven) failure(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, driver.ErrBadConn):
		return fault.Temporary(errLost)
	}
	if explained := d.driver.explain(err); explained != nil {
		return explained
	}
	return fault.OfNetwork(err)
}

var errLost = errors.New("the connection was lost")

func stillReserved(table Name) error {
	return fault.Temporary(fmt.Errorf("another job has been loading %s for longer than lock_timeout", table))
}

// classified returns a server's error as what its number says that it is.
func classified(message string, number int, refusals, passing []int) error {
	switch {
	case slices.Contains(refusals, number):
		return &Refusal{Reason: Refused, Message: message}
	case slices.Contains(passing, number):
		return fault.Temporary(errors.New(message))
	}
	return errors.New(message)
}

func (d *driven) render(s Statement) (string, []driver.NamedValue, error) {
	var typed Statement
	var values []driver.NamedValue
	for _, part := range s {
		if part.Arg == nil {
			typed = append(typed, part)
			continue
		}
		sql, value, err := d.driver.bound(*part.Arg)
		if err != nil {
			return "", nil, err
		}
		if part.Arg.Null {
			value = nil
		}
		typed, values = append(typed, SQL(sql, *part.Arg)...), append(values, driver.NamedValue{Ordinal: len(values) + 1, Value: value})
	}
	n := d.driver.notation()
	text, _ := typed.render(n)
	return text, values, n.check(s)
}

func (d *driven) Exec(ctx context.Context, s Statement) (int64, error) {
	text, values, err := d.render(s)
	if err != nil {
		return 0, err
	}
	return d.exec(ctx, text, values)
}

func (d *driven) exec(ctx context.Context, text string, values []driver.NamedValue) (changed int64, _ error) {
	err := d.call(ctx, func(ctx context.Context) error {
		result, err := driver.Result(nil), driver.ErrSkip
		if direct, can := d.conn.(driver.ExecerContext); can {
			result, err = direct.ExecContext(ctx, text, values)
		}
		if errors.Is(err, driver.ErrSkip) {
			var prepared driver.Stmt
			if prepared, err = d.conn.Prepare(text); err != nil {
				return err
			}
			defer func() { _ = prepared.Close() }() // the next statement finds a lost connection
			result, err = prepared.(driver.StmtExecContext).ExecContext(ctx, values)
		}
		if err == nil {
			changed, err = result.RowsAffected()
		}
		return err
	})
	return changed, err
}

// say runs some statements of our own.
func (d *driven) say(ctx context.Context, statements ...string) error {
	for _, text := range statements {
		if _, err := d.exec(ctx, text, nil); err != nil {
			return err
		}
	}
	return nil
}

// Query always prepares, since MySQL would otherwise cut a FLOAT to six digits.
func (d *driven) Query(ctx context.Context, s Statement) (Rows, error) {
	text, values, err := d.render(s)
	if err != nil {
		return nil, err
	}
	var prepared driver.Stmt
	var rows driver.Rows
	err = d.call(ctx, func(ctx context.Context) (err error) {
		if prepared, err = d.conn.Prepare(text); err != nil {
			return err
		}
		if rows, err = prepared.(driver.StmtQueryContext).QueryContext(ctx, values); err != nil {
			_ = prepared.Close()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return d.newRows(ctx, rows, prepared), nil
}

// begin keeps the driver from committing each statement.
func (d *driven) begin(ctx context.Context) error {
	return d.call(ctx, func(ctx context.Context) (err error) {
		d.tx, err = d.conn.(driver.ConnBeginTx).BeginTx(ctx, driver.TxOptions{})
		return err
	})
}

func (d *driven) end(ctx context.Context, how func(driver.Tx) error) error {
	tx := d.tx
	if d.tx = nil; tx == nil {
		return errors.New("no transaction is open")
	}
	return d.call(ctx, func(context.Context) error { return how(tx) })
}

func (d *driven) Commit(ctx context.Context) error   { return d.end(ctx, driver.Tx.Commit) }
func (d *driven) Rollback(ctx context.Context) error { return d.end(ctx, driver.Tx.Rollback) }

// Close says farewell only once the transaction is rolled back, since Oracle takes a farewell for a commit.
func (d *driven) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if d.tx != nil && d.Rollback(ctx) != nil {
		d.line.hangUp()
	}
	_ = d.call(ctx, func(context.Context) error { return d.conn.Close() })
	d.line.hangUp()
}

var errCommittedEarly = errors.New("a statement or a routine has ended the transaction, so what came before it may be committed; move it to an sql step with transaction = false")

// allTaken refuses some rows if the database has passed over any without an error.
func allTaken(taken int64, records Records) error {
	if taken >= int64(records.len()) {
		return nil
	}
	return &Refusal{Reason: Refused, Message: fmt.Sprintf("the table took %d of %d rows, and gave no reason", taken, records.len())}
}
