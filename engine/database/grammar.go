package database

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/schema"
)

// grammar is how a database spells what is written once above it. It needs no server.
// A dialect embeds standard, and overrides what differs.
type grammar interface {
	traits() traits
	// typeName returns a new column's type. A key's must be one that can be indexed.
	typeName(t schema.Type, key bool) string
	// createTable makes a table that was missing a moment ago.
	createTable(table Name, definitions Statement) Statement
	// packer returns a faster form of records than text for Insert, or nil.
	packer([]Column) packer
	// among returns the condition that some columns equal one of some rows.
	among(columns []Name, rows [][]Arg) Statement

	// staging describes an empty temporary table with rowColumn, and then some of a table's columns.
	staging(table Name, columns, keys []Column) staging
	// supersede deletes each staged row that has the keys of a later one.
	supersede(merging) Statement
	// orderProbe lists some staged rows' numbers in the order of their keys, where writing in that order is faster and comes to the same. Elsewhere it is nil.
	orderProbe(m merging, limit int64) Statement
	// apply writes the staged rows, as s, that meet a condition.
	apply(m merging, within Statement) []Statement
}

// traits is how a database's transactions and names behave.
type traits struct {
	// The statements that set a savepoint, forget it and go back to it. With no release, setting it again moves it.
	// With no save, a refusal fails the job.
	save, release, undo string
	// wholeStatements is set where a refused statement leaves nothing behind and the transaction open, so that it needs no savepoint.
	wholeStatements bool
	// ddlCommits is set where CREATE TABLE cannot be part of a transaction. Another connection then runs it.
	ddlCommits bool
	// looseKeys is set where a primary key is not enforced. Reserve must then keep two claims of a receipt apart.
	looseKeys bool
	// noConstraints is set where a new table can have no NOT NULL and no primary key.
	noConstraints bool
	// fold, if set, is what becomes of a name that is written without quotes.
	fold func(string) string
	// foldsAll is set where that holds for new tables and for parameters too, although a plan could not know it.
	foldsAll bool
}

// staging is a keyed load's temporary table. None of its statements may end the transaction.
type staging struct {
	name              Name
	make, index, drop []Statement // index runs once it is full
	repeats           Statement   // if set, it has a row where any keys repeat; otherwise neither index nor supersede is run
	beside            Statement   // if set, it creates the table, over another connection, where that is missing
	declared          bool        // its columns are not copies of the table's, and may keep less
}

// rowColumn holds a staged row's number.
var rowColumn = Name{"partita_row"}

// standard is the SQL that PostgreSQL speaks.
type standard struct{}

func (standard) traits() traits {
	return traits{save: "SAVEPOINT partita", release: "RELEASE SAVEPOINT partita", undo: "ROLLBACK TO SAVEPOINT partita"}
}

func (standard) createTable(table Name, definitions Statement) Statement {
	return SQL("CREATE TABLE IF NOT EXISTS ? (?)", table, definitions)
}

func (standard) packer([]Column) packer { return nil }

func (standard) among(columns []Name, rows [][]Arg) Statement {
	if len(columns) == 1 {
		return SQL("? IN (?)", columns[0], list(slices.Concat(rows...)))
	}
	return SQL("(?) IN (?)", list(columns), tuples(rows))
}

func tuples(rows [][]Arg) Statement {
	return joined(rows, ", ", func(row []Arg) Piece { return SQL("(?)", list(row)) })
}

// amongByOr is among where rows cannot be compared.
func amongByOr(columns []Name, rows [][]Arg) Statement {
	if len(columns) == 1 {
		return standard{}.among(columns, rows)
	}
	return joined(rows, " OR ", func(row []Arg) Piece {
		equal := make([]Statement, len(row))
		for i, value := range row {
			equal[i] = SQL("? = ?", columns[i], value)
		}
		return SQL("(?)", joined(equal, " AND ", func(s Statement) Piece { return s }))
	})
}

func (standard) staging(table Name, columns, _ []Column) staging {
	name := Name{"partita_staged"}
	return staging{
		name:  name,
		make:  []Statement{SQL("CREATE TEMPORARY TABLE ? AS SELECT CAST(0 AS BIGINT) AS ?, ? FROM ? WHERE 1 = 0", name, rowColumn, namesOf("", columns), table)},
		index: []Statement{SQL("CREATE INDEX partita_staged_rows ON ? (?)", name, rowColumn), SQL("ANALYZE ?", name)},
		drop:  []Statement{SQL("DROP TABLE ?", name)},
	}
}

// noRowsOf is the end of a query of a table, as t, with no rows. Its join with one row makes each column nullable, and none an identity.
func noRowsOf(oneRow string, table Name) Statement {
	return SQL("FROM "+oneRow+" partita_one LEFT JOIN ? t ON 1 = 0 WHERE 1 = 0", table)
}

func (standard) supersede(m merging) Statement {
	return SQL("DELETE FROM ? WHERE ? IN (?)", m.staged, rowColumn, m.superseded())
}

func (standard) orderProbe(merging, int64) Statement { return nil }

func (standard) apply(m merging, within Statement) []Statement { return m.updateFrom("", within) }

// folded returns a name as the database takes it without quotes. One that needs them stays as it is.
func folded(name string, fold func(string) string) string {
	if fold == nil || strings.IndexFunc(name, needsQuotes) >= 0 {
		return name
	}
	return fold(name)
}

func needsQuotes(c rune) bool {
	return !strings.ContainsRune("_$#", c) && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z')
}
