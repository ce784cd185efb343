package database

import (
	"context"
	"errors"
	"fmt"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/schema"
)

// Mode is what a load does with its rows.
type Mode string

// The modes. The last three go by keys.
const (
	Append  Mode = "append"
	Replace Mode = "replace"
	Upsert  Mode = "upsert"
	Update  Mode = "update"
	Delete  Mode = "delete"
)

// Keyed reports whether the mode finds the table's rows by keys.
func (m Mode) Keyed() bool { return m != Append && m != Replace }

// Load is how some rows go into a table. It is stored with them where a commit may have to be made again.
type Load struct {
	Table      Name           `json:"table"`
	Exact      bool           `json:"exact,omitempty"` // its name was written in quotes
	Fields     []schema.Field `json:"fields"`
	Keys       []int          `json:"keys,omitempty"` // among the fields
	Mode       Mode           `json:"mode"`
	Create     bool           `json:"create,omitempty"`
	Where      Statement      `json:"where,omitempty"` // the rows that Replace deletes
	DropMisses bool           `json:"drop_misses,omitempty"`
	Direct     bool           `json:"direct,omitempty"` // its rows are staged, and then go in by one direct-path insert
	Before     []Statement    `json:"before,omitempty"`
	After      []Statement    `json:"after,omitempty"`
	// HandedOver is set where the load is no part of a transaction, and is made from its spool by the commit.
	HandedOver bool `json:"handed_over,omitempty"`
}

func (l *Load) isStaged() bool { return l.Mode.Keyed() || l.Direct }

// Fates is what a load did with rows other than write them.
type Fates struct {
	Replaced   int64  `json:"-"`          // rows of the table
	Superseded int64  `json:"superseded"` // by a later row with the same key
	Dropped    int64  `json:"dropped"`    // as they matched nothing
	Refused    uint64 `json:"refused"`    // a digest of the refused rows' numbers
}

// loader runs a Load in a transaction that has begun.
type loader struct {
	Load // with the table's name as the database has it
	Fates
	narrower
	session  *Session
	staging  staging
	columns  []Column // of each field
	numbered Records
	spooled  int64 // rows, if it is handed over
	// refuse is told of each row that is not written. It may end the load with an error.
	refuse func(number int64, why *Refusal) error
}

func (l *Load) begin(ctx context.Context, s *Session, refuse func(int64, *Refusal) error) (*loader, error) {
	conn, w := s.writer, l.loaderOn(s)
	w.refuse = func(number int64, why *Refusal) error {
		w.Refused += keys.Mix(uint64(number) + 1)
		return refuse(number, why)
	}
	if err := run(ctx, conn, l.Before...); err != nil {
		return nil, fmt.Errorf("before: %w", err)
	}
	if _, err := w.describe(ctx); err != nil {
		return nil, err
	}
	if l.Mode != Append { // two such loads, unaware of each other's rows, would leave both
		if err := conn.Reserve(ctx, w.Table); err != nil {
			return nil, err
		}
	}
	var err error
	if l.isStaged() {
		err = w.makeStaging(ctx)
	}
	switch {
	case err != nil:
	case l.Mode == Replace && l.Where != nil:
		w.Replaced, err = conn.Exec(ctx, SQL("DELETE FROM ? WHERE (\n?\n)", w.Table, l.Where))
	case l.Mode == Replace: // TRUNCATE would lock readers out, and show an empty table to those with an earlier snapshot
		w.Replaced, err = conn.Exec(ctx, SQL("DELETE FROM ?", w.Table))
	}
	return w, err
}

// describe returns all the table's columns.
func (w *loader) describe(ctx context.Context) ([]Column, error) {
	table, columns, err := findTable(ctx, w.conn, w.Table, w.Exact)
	if w.Table = table; columns == nil && err == nil && w.Create {
		if err = w.session.create(ctx, w.Table, w.Fields, w.Keys); err == nil {
			columns, err = w.conn.Columns(ctx, w.Table)
		}
	}
	if err != nil {
		return nil, err
	}
	if columns == nil {
		return nil, fmt.Errorf("there is no table %s; check its spelling and case, or write create = true", w.Table)
	}
	w.columns, err = columnsFor(w.Fields, columns, w.Table)
	if missing, ok := errors.AsType[*tabular.MissingError](err); ok {
		return nil, errors.New(missing.Lacks() + "; leave a column out with select, or give its name in the table with rename")
	}
	return columns, err
}

const firstBlockBytes, blockBytes = 256 << 10, 8 << 20

// blocks cuts records into what goes in one statement. It goes by the records alone, so they are the same in every run.
// The first are small, so that the database starts early.
type blocks struct{ cut int }

func (b *blocks) isFull(block Records) bool {
	full := len(block.text) >= min(firstBlockBytes<<min(b.cut, 10), blockBytes)
	if full {
		b.cut++
	}
	return full
}

func (w *loader) add(ctx context.Context, block Records) error {
	if w.HandedOver {
		w.spooled += int64(block.len())
		return nil
	}
	table, columns := w.Table, w.columns
	if w.isStaged() {
		w.numbered = w.numbered.emptied()
		w.numbered.addNumbered(block)
		table, columns, block = w.staging.name, w.stagingColumns(), w.numbered
	}
	return w.write(ctx, block.len(),
		func(low, high int) error { return w.conn.Insert(ctx, table, columns, block.slice(low, high)) },
		func(row int, why *Refusal) error { return w.refuse(block.numbers[row], why) })
}

// finish ends a load whose rows' numbers are all below a limit.
func (w *loader) finish(ctx context.Context, limit int64) error {
	if w.HandedOver {
		return w.finishRehearsal(ctx)
	} else if w.isStaged() {
		if err := w.merge(ctx, limit); err != nil {
			return err
		}
	}
	if err := run(ctx, w.conn, w.After...); err != nil {
		return fmt.Errorf("after: %w", err)
	}
	return nil
}

// namesOf lists some columns, each after a prefix.
func namesOf(prefix string, columns []Column) Statement {
	return joined(columns, ", ", func(c Column) Piece { return SQL(prefix+"?", Name{c.Name}) })
}
