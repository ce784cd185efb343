package database

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/partita-etl/partita/schema"
)

// merging is a keyed load. It puts its rows in a temporary table, and goes on from there in SQL, so keys are equal where the database says so.
// Its statements call the table t and the staged rows s.
type merging struct {
	mode                  Mode
	table, staged         Name
	columns, keys, others []Column
	direct                bool // nothing will touch the table again if this statement succeeds
	byKeys                bool // the rows are to be written in the order of their keys
}

// equated lists some columns, each after a prefix, as equal to the staged ones.
func equated(prefix string, columns []Column, separator string) Statement {
	return joined(columns, separator, func(c Column) Piece { return SQL(prefix+"? = s.?", Name{c.Name}, Name{c.Name}) })
}

func (m merging) sameKeys() Statement { return equated("t.", m.keys, " AND ") }

// unmatched is the end of a query of the staged rows whose keys the table lacks.
func (m merging) unmatched() Statement {
	return SQL("FROM ? s LEFT JOIN ? t ON ? WHERE t.? IS NULL", m.staged, m.table, m.sameKeys(), Name{m.keys[0].Name})
}

// superseded is a query of the numbers of the staged rows that have the keys of a later one.
func (m merging) superseded() Statement {
	return SQL("SELECT ? FROM (SELECT ?, row_number() OVER (PARTITION BY ? ORDER BY ? DESC) AS partita_age FROM ?) aged WHERE partita_age > 1",
		rowColumn, rowColumn, namesOf("", m.keys), rowColumn, m.staged)
}

// updateFrom is apply by UPDATE ... FROM and INSERT, with some words after each of those verbs.
func (m merging) updateFrom(afterVerb string, within Statement) (statements []Statement) {
	if m.mode == Delete {
		statements = append(statements, SQL("DELETE FROM ? WHERE (?) IN (SELECT ? FROM ? s WHERE ?)", m.table, namesOf("", m.keys), namesOf("s.", m.keys), m.staged, within))
	} else if m.others != nil {
		statements = append(statements, SQL("UPDATE"+afterVerb+" ? AS t SET ? FROM ? s WHERE ? AND ?", m.table, equated("", m.others, ", "), m.staged, m.sameKeys(), within))
	}
	if m.mode == Upsert {
		statements = append(statements, m.insertUnmatched(afterVerb, within))
	}
	return statements
}

func (m merging) insertUnmatched(afterVerb string, within Statement) Statement {
	return SQL("INSERT"+afterVerb+" INTO ? (?) SELECT ? ? AND ? ORDER BY s.?", m.table, namesOf("", m.columns), namesOf("s.", m.columns), m.unmatched(), within, rowColumn)
}

func (m merging) insertAll(afterVerb string, within Statement) Statement {
	order := SQL("s.?", rowColumn)
	if m.byKeys {
		order = namesOf("s.", m.keys)
	}
	return SQL("INSERT"+afterVerb+" INTO ? (?) SELECT ? FROM ? s WHERE ? ORDER BY ?", m.table, namesOf("", m.columns), namesOf("s.", m.columns), m.staged, within, order)
}

// mergeInto is apply by the standard's MERGE.
func (m merging) mergeInto(within Statement) Statement {
	s := SQL("MERGE INTO ? t USING (SELECT ? FROM ? s WHERE ?) s ON (?)", m.table, namesOf("s.", m.columns), m.staged, within, m.sameKeys())
	if m.mode == Delete {
		s = SQL("? WHEN MATCHED THEN DELETE", s)
	} else if m.others != nil {
		s = SQL("? WHEN MATCHED THEN UPDATE SET ?", s, equated("", m.others, ", "))
	}
	if m.mode == Upsert {
		s = SQL("? WHEN NOT MATCHED THEN INSERT (?) VALUES (?)", s, namesOf("", m.columns), namesOf("s.", m.columns))
	}
	return s
}

func (w *loader) stagingColumns() []Column {
	return append([]Column{{Name: rowColumn[0], loaded: schema.Of(schema.Int64)}}, w.columns...)
}

func (w *loader) merging() merging {
	m := merging{mode: w.Mode, table: w.Table, staged: w.staging.name, columns: w.columns}
	for i, c := range w.columns {
		if slices.Contains(w.Keys, i) {
			m.keys = append(m.keys, c)
		} else {
			m.others = append(m.others, c)
		}
	}
	return m
}

func (w *loader) makeStaging(ctx context.Context) error {
	w.staging = w.conn.staging(w.Table, w.columns, w.merging().keys)
	if w.staging.beside != nil {
		if err := w.session.makeBeside(ctx, w.staging.name, w.staging.beside); err != nil {
			return err
		}
	}
	if err := run(ctx, w.conn, w.staging.make...); err != nil || !w.staging.declared {
		return err
	}
	return w.fitStaging(ctx)
}

func (w *loader) merge(ctx context.Context, limit int64) (err error) {
	m := w.merging()
	if err = w.supersede(ctx, m); err == nil {
		m.byKeys, err = w.isScattered(ctx, m, limit)
	}
	if err == nil && (w.Mode == Update || w.Mode == Delete) {
		err = Each(ctx, w.conn, SQL("SELECT s.? ? ORDER BY 1", rowColumn, m.unmatched()), w.miss)
	}
	if err != nil {
		return err
	}
	try := func(low, high int) error {
		m.direct = w.Direct && high-low == int(limit)
		return run(ctx, w.conn, w.conn.apply(m, SQL("s.? >= ? AND s.? < ?", rowColumn, Int(int64(low)), rowColumn, Int(int64(high))))...)
	}
	refuse := func(row int, why *Refusal) error {
		// The statement itself is refused if it fails for no row.
		if found, err := First(ctx, w.conn, SQL("SELECT 1 FROM ? WHERE ? = ?", m.staged, rowColumn, Int(int64(row)))); found == nil {
			return cmp.Or(err, errors.New(why.Message))
		}
		return w.refuse(int64(row), why)
	}
	w.size = 0
	if err := w.write(ctx, int(limit), try, refuse); err != nil {
		return err
	}
	return run(ctx, w.conn, w.staging.drop...)
}

func (w *loader) supersede(ctx context.Context, m merging) (err error) {
	if w.staging.repeats != nil {
		if found, err := First(ctx, w.conn, w.staging.repeats); found == nil || err != nil {
			return err
		}
	}
	if err = run(ctx, w.conn, w.staging.index...); err == nil && w.Mode.Keyed() {
		w.Superseded, err = w.conn.Exec(ctx, w.conn.supersede(m))
	}
	return err
}

// isScattered reports whether the staged rows should be sorted by their keys before they are written.
func (w *loader) isScattered(ctx context.Context, m merging, limit int64) (bool, error) {
	probe := w.conn.orderProbe(m, limit)
	if probe == nil {
		return false, nil
	}
	var numbers []int64
	err := Each(ctx, w.conn, probe, func(values [][]byte) error {
		number, err := strconv.ParseInt(string(values[0]), 10, 64)
		numbers = append(numbers, number)
		return err
	})
	return !slices.IsSorted(numbers), err
}

func (w *loader) miss(values [][]byte) error {
	number, err := strconv.ParseInt(string(values[0]), 10, 64)
	if w.DropMisses || err != nil {
		w.Dropped++
		return err
	}
	return w.refuse(number, &Refusal{Reason: MissingKey, Message: w.Table.String() + " has no row with this key"})
}
