package database

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/schema"
)

// plainSQL is what nearly every database speaks: no savepoint, temporary table, MERGE or window.
type plainSQL struct {
	standard
	names      *typeNames
	fold       func(string) string
	ddlCommits bool
}

// usualTextLength is that of a new column for a string of no stated length, where the database needs one.
const usualTextLength = 4000

func (g plainSQL) traits() traits {
	return traits{ddlCommits: g.ddlCommits, looseKeys: true, fold: g.fold}
}

func (g plainSQL) typeName(t schema.Type, key bool) string { return g.names.of(t, key) }

func (plainSQL) createTable(table Name, definitions Statement) Statement {
	return SQL("CREATE TABLE ? (?)", table, definitions)
}

func (plainSQL) among(columns []Name, rows [][]Arg) Statement { return amongByOr(columns, rows) }

// stagedDefinitions declares rowColumn, and columns for what is sent to some.
func (g plainSQL) stagedDefinitions(columns, keys []Column) Statement {
	definitions := []Statement{SQL("? "+g.typeName(schema.Of(schema.Int64), true)+" NOT NULL", rowColumn)}
	for _, c := range columns {
		t := c.Type
		if t.Kind == schema.Null {
			t = c.loaded
		}
		isKey := slices.ContainsFunc(keys, func(key Column) bool { return key.Name == c.Name })
		definitions = append(definitions, SQL("? "+g.typeName(t, isKey), Name{c.Name}))
	}
	return list(definitions)
}

// stagingName is the same for loads of one table whose staged rows have one shape, and for no others.
func (g plainSQL) stagingName(table Name, columns []Column) Name {
	shape := table.String()
	for _, c := range columns {
		shape += fmt.Sprint("\x00", c.Name, c.Type, c.loaded, c.described)
	}
	return Name{folded(fmt.Sprintf("partita_staged_%012x", xxh3.HashString(shape)>>16), g.fold)}
}

// standing is a staging table that stays, since making or dropping it would end the transaction. No row of it is ever committed.
func standing(name Name, create Statement) staging {
	empty := []Statement{SQL("DELETE FROM ?", name)}
	return staging{name: name, beside: create, make: empty, drop: empty}
}

func (g plainSQL) staging(table Name, columns, keys []Column) staging {
	name := g.stagingName(table, columns)
	create := g.createTable(name, SQL("?, PRIMARY KEY (?)", g.stagedDefinitions(columns, keys), rowColumn))
	s := standing(name, create)
	if !g.ddlCommits { // without an index, some databases read all the staged rows for each of the table's
		index := SQL("CREATE INDEX ? ON ? (?)", Name{name[0] + "_k"}, name, namesOf("", keys))
		s = staging{name: name, make: []Statement{create}, index: []Statement{index}, drop: []Statement{SQL("DROP TABLE ?", name)}}
	}
	s.declared = true
	return s
}

// fitStaging has the values refused that the staging table would round or cut.
func (w *loader) fitStaging(ctx context.Context) error {
	staged, err := w.conn.Columns(ctx, w.staging.name)
	if len(staged) != len(w.columns)+1 {
		return cmp.Or(err, fmt.Errorf("%s is not the table that was made for this load; drop it", w.staging.name))
	}
	for i, s := range staged[1:] {
		c := &w.columns[i]
		if c.Type.Kind == schema.Null && s.Type.Kind == c.loaded.Kind {
			c.Type = s.Type
		}
		if c.Type.Kind == s.Type.Kind {
			c.zeros = max(c.zeros, s.zeros)
		}
		if c.Type.IsString() && s.Type.IsString() && !s.Type.Holds(c.Type) {
			c.Type.Length = s.Type.Length
		}
	}
	return nil
}

func (plainSQL) supersede(m merging) Statement {
	last := SQL("SELECT ?, max(?) AS partita_last FROM ? GROUP BY ? HAVING count(*) > 1", namesOf("", m.keys), rowColumn, m.staged, namesOf("", m.keys))
	return SQL("DELETE FROM ? WHERE ? IN (SELECT ? FROM (SELECT s.? FROM ? s JOIN (?) t ON ? WHERE s.? < t.partita_last) aged)",
		m.staged, rowColumn, rowColumn, rowColumn, m.staged, last, m.sameKeys(), rowColumn)
}

func (plainSQL) apply(m merging, within Statement) []Statement {
	same := joined(m.keys, " AND ", func(c Column) Piece { return SQL("?.? = s.?", m.table, Name{c.Name}, Name{c.Name}) })
	matched := SQL("EXISTS (SELECT 1 FROM ? s WHERE ? AND ?)", m.staged, same, within)
	if m.mode == Delete {
		return []Statement{SQL("DELETE FROM ? WHERE ?", m.table, matched)}
	}
	set := joined(m.others, ", ", func(c Column) Piece {
		return SQL("? = (SELECT s.? FROM ? s WHERE ?)", Name{c.Name}, Name{c.Name}, m.staged, same)
	})
	return m.updateThenInsert(SQL("UPDATE ? SET ? WHERE ?", m.table, set, matched), within)
}

// updateThenInsert is apply by some UPDATE, where an INSERT takes no ORDER BY.
func (m merging) updateThenInsert(update, within Statement) (all []Statement) {
	if m.others != nil {
		all = append(all, update)
	}
	if m.mode == Upsert {
		all = append(all, SQL("INSERT INTO ? (?) SELECT ? ? AND ?", m.table, namesOf("", m.columns), namesOf("s.", m.columns), m.unmatched(), within))
	}
	return all
}

// reserveByReceipt adds a receipt for the name, and deletes it. Its key stays locked until the transaction ends, and no reader is kept out.
func reserveByReceipt(ctx context.Context, c *odbcConn, name Name) error {
	receipts, all, err := findTable(ctx, c, c.receipts, false)
	if all == nil || slices.Equal(name, receipts) {
		return err
	}
	columns, err := columnsFor(receiptFields, all, receipts)
	if err != nil {
		return err
	}
	id := fmt.Sprintf("table %016x", xxh3.HashString(name[len(name)-1])) // a table may be named with its schema or without
	return run(ctx, c, addReceipt(receipts, columns, Receipt{id, id, id}), SQL("DELETE FROM ? WHERE ? = ?", receipts, Name{columns[0].Name}, Text(id)))
}
