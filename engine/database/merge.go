package database

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/partita-etl/partita/schema"
)

// A keyed load puts its rows in a temporary table, and goes on from there in SQL. So keys are equal where the database says so.
var staging = Name{"partita_staged"}

func (w *loader) stagingColumns() []Column {
	return append([]Column{{Name: "partita_row", loaded: schema.Of(schema.Int64)}}, w.columns...)
}

func (w *loader) makeStaging(ctx context.Context) error {
	return run(ctx, w.conn, SQL("CREATE TEMPORARY TABLE ? AS SELECT CAST(0 AS BIGINT) AS partita_row, ? FROM ? WHERE 1 = 0", staging, namesOf("", w.columns), w.Table))
}

// split returns the keys' columns, and the others.
func (w *loader) split() (keys, others []Column) {
	for i, c := range w.columns {
		if slices.Contains(w.Keys, i) {
			keys = append(keys, c)
		} else {
			others = append(others, c)
		}
	}
	return keys, others
}

func (w *loader) merge(ctx context.Context, limit int64) (err error) {
	keys, others := w.split()
	same := joined(keys, " AND ", func(c Column) Piece { return SQL("t.? = s.?", Name{c.Name}, Name{c.Name}) })
	unmatched := SQL("FROM ? AS s LEFT JOIN ? AS t ON ? WHERE t.? IS NULL", staging, w.Table, same, Name{keys[0].Name})
	if err := run(ctx, w.conn, SQL("CREATE INDEX partita_staged_rows ON ? (partita_row)", staging), SQL("ANALYZE ?", staging)); err != nil {
		return err
	}
	w.Superseded, err = w.conn.Exec(ctx, SQL("DELETE FROM ? WHERE partita_row IN (SELECT partita_row FROM "+
		"(SELECT partita_row, row_number() OVER (PARTITION BY ? ORDER BY partita_row DESC) AS partita_age FROM ?) AS aged WHERE partita_age > 1)",
		staging, namesOf("", keys), staging))
	if err == nil && w.Mode != Upsert {
		err = Each(ctx, w.conn, SQL("SELECT s.partita_row ? ORDER BY 1", unmatched), w.miss)
	}
	if err != nil {
		return err
	}
	try := func(low, high int) error {
		within := SQL("s.partita_row >= ? AND s.partita_row < ?", Int(int64(low)), Int(int64(high)))
		var statements []Statement
		if w.Mode == Delete {
			statements = append(statements, SQL("DELETE FROM ? WHERE (?) IN (SELECT ? FROM ? AS s WHERE ?)", w.Table, namesOf("", keys), namesOf("s.", keys), staging, within))
		} else if others != nil {
			set := joined(others, ", ", func(c Column) Piece { return SQL("? = s.?", Name{c.Name}, Name{c.Name}) })
			statements = append(statements, SQL(w.conn.strict("UPDATE")+" ? AS t SET ? FROM ? AS s WHERE ? AND ?", w.Table, set, staging, same, within))
		}
		if w.Mode == Upsert {
			statements = append(statements, SQL(w.conn.strict("INSERT")+" INTO ? (?) SELECT ? ? AND ? ORDER BY s.partita_row",
				w.Table, namesOf("", w.columns), namesOf("s.", w.columns), unmatched, within))
		}
		return run(ctx, w.conn, statements...)
	}
	refuse := func(row int, why *Refusal) error {
		// The statement itself is refused if it fails for no row.
		if found, err := First(ctx, w.conn, SQL("SELECT 1 FROM ? WHERE partita_row = ?", staging, Int(int64(row)))); found == nil {
			return cmp.Or(err, errors.New(why.Message))
		}
		return w.refuse(int64(row), why)
	}
	w.size = 0
	if err := w.write(ctx, int(limit), try, refuse); err != nil {
		return err
	}
	return run(ctx, w.conn, SQL("DROP TABLE ?", staging))
}

func (w *loader) miss(values [][]byte) error {
	number, err := strconv.ParseInt(string(values[0]), 10, 64)
	if w.DropMisses || err != nil {
		w.Dropped++
		return err
	}
	return w.refuse(number, &Refusal{Reason: MissingKey, Message: w.Table.String() + " has no row with this key"})
}
