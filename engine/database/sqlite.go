package database

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/files"
)

var sqliteDialect = &Dialect{Name: "SQLite", Schemes: []string{"sqlite"}, Form: "sqlite:FILE", OneWriter: true, open: openSQLite}

// InMemory is the URL of a database that lasts as long as its connection.
const InMemory = "sqlite::memory:"

// File returns the path of a database that is a file.
func (e Endpoint) File(root string) (string, bool) {
	path, isSQLite := strings.CutPrefix(e.URL, "sqlite:")
	return files.Resolve(root, strings.TrimPrefix(path, "//")), isSQLite && e.URL != InMemory
}

type sqlite struct {
	standard
	conn *sqlite3.Conn
}

func openSQLite(ctx context.Context, e Endpoint, root, _ string) (Conn, error) {
	path, isFile := e.File(root)
	if !isFile {
		path = ":memory:"
	} else if _, err := os.Stat(path); err != nil && !e.MayCreate {
		return nil, files.Cause(err)
	} else if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, files.Cause(err)
	}
	conn, err := sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE)
	if err != nil {
		return nil, sqliteError(err)
	}
	s := &sqlite{conn: conn}
	conn.SetInterrupt(ctx)
	// EXTRA also syncs the removal of a journal, which is the commit.
	if err := cmp.Or(conn.BusyTimeout(e.LockTimeout), conn.Exec("PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA; PRAGMA temp_store = FILE")); err != nil {
		s.Close()
		return nil, sqliteError(err)
	}
	return s, nil
}

func sqliteError(err error) error {
	if err == nil || refusalIn(err) != nil {
		return err
	}
	message := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(err.Error(), "sqlite3: "), "SQL logic error: "), "constraint failed: ")
	switch {
	case errors.Is(err, sqlite3.CONSTRAINT) || errors.Is(err, sqlite3.MISMATCH) || errors.Is(err, sqlite3.TOOBIG):
		return &Refusal{Reason: Refused, Message: message}
	case errors.Is(err, sqlite3.BUSY):
		return fault.Temporary(errors.New(message))
	}
	return errors.New(message)
}

func (s *sqlite) prepare(ctx context.Context, statement Statement) (*sqlite3.Stmt, error) {
	s.conn.SetInterrupt(ctx)
	text, args := statement.render(notation{open: `"`, shut: `"`, mark: "?", numbered: true})
	prepared, rest, err := s.conn.Prepare(text)
	if err == nil && (prepared == nil || strings.TrimSpace(rest) != "") {
		err = errors.New("this must be one statement")
	}
	for i := 1; err == nil && i <= prepared.BindCount(); i++ {
		if i > len(args) || prepared.BindName(i) != "?"+strconv.Itoa(i) { // it would be null
			err = fmt.Errorf("%s has no value; write a parameter as param.NAME", cmp.Or(prepared.BindName(i), "?"))
		}
	}
	for i := 0; i < len(args) && err == nil; i++ {
		if args[i].Null {
			err = prepared.BindNull(i + 1)
		} else {
			err = bind(prepared, i+1, Column{loaded: args[i].Type}, []byte(args[i].Text))
		}
	}
	if err != nil {
		_ = prepared.Close()
		return nil, sqliteError(err)
	}
	return prepared, nil
}

func (s *sqlite) Exec(ctx context.Context, statement Statement) (int64, error) {
	before := s.conn.TotalChanges()
	prepared, err := s.prepare(ctx, statement)
	if err != nil {
		return 0, err
	}
	// Changes goes on giving the count of the last statement that had one.
	if err := cmp.Or(prepared.Exec(), prepared.Close()); err != nil || s.conn.TotalChanges() == before {
		return 0, sqliteError(err)
	}
	return s.conn.Changes(), nil
}

type sqliteRows struct {
	statement *sqlite3.Stmt
	values    [][]byte
	text      []byte
}

func (s *sqlite) Query(ctx context.Context, statement Statement) (Rows, error) {
	prepared, err := s.prepare(ctx, statement)
	if err != nil {
		return nil, err
	}
	return &sqliteRows{statement: prepared, values: make([][]byte, prepared.ColumnCount())}, nil
}

func (r *sqliteRows) Names() []string {
	names := make([]string, len(r.values))
	for i := range names {
		names[i] = r.statement.ColumnName(i)
	}
	return names
}

func (r *sqliteRows) Next() [][]byte {
	s := r.statement
	if !s.Step() {
		return nil
	}
	r.text = append(r.text[:0], 0) // so that no empty value is nil
	for i := range r.values {
		start := len(r.text)
		switch s.ColumnType(i) {
		case sqlite3.NULL:
			r.values[i] = nil
			continue
		case sqlite3.INTEGER:
			r.text = strconv.AppendInt(r.text, s.ColumnInt64(i), 10)
		case sqlite3.FLOAT:
			r.text = strconv.AppendFloat(r.text, s.ColumnFloat(i), 'f', -1, 64)
		case sqlite3.BLOB:
			r.text = hex.AppendEncode(r.text, s.ColumnRawBlob(i))
		default:
			r.text = append(r.text, s.ColumnRawText(i)...)
		}
		r.values[i] = r.text[start:]
	}
	return r.values
}

func (r *sqliteRows) Close() error {
	return sqliteError(cmp.Or(r.statement.Err(), r.statement.Close()))
}

func (s *sqlite) Insert(ctx context.Context, table Name, columns []Column, records Records) error {
	prepared, err := s.prepare(ctx, SQL("INSERT"+orAbort+" INTO ? (?) VALUES (?)", table, namesOf("", columns), list(slices.Repeat([]Arg{{Null: true}}, len(columns)))))
	if err != nil {
		return err
	}
	defer func() { _ = prepared.Close() }()
	return rowsOf(records, func(values [][]byte) (err error) {
		for j := 0; j < len(values) && err == nil; j++ {
			if values[j] == nil {
				err = prepared.BindNull(j + 1)
			} else {
				err = bind(prepared, j+1, columns[j], values[j])
			}
		}
		if err == nil {
			err = prepared.Exec()
		}
		return sqliteError(err)
	})
}

func (s *sqlite) Columns(ctx context.Context, table Name) (columns []Column, _ error) {
	query := SQL("SELECT name, type FROM pragma_table_info(?)", Text(table[0]))
	if len(table) > 1 {
		query = SQL("SELECT name, type FROM pragma_table_info(?, ?)", Text(table[1]), Text(table[0]))
	}
	err := Each(ctx, s, query, func(values [][]byte) error {
		columns = append(columns, sqliteColumn(string(values[0]), string(values[1])))
		return nil
	})
	return columns, err
}

func (s *sqlite) Begin(ctx context.Context) error { return run(ctx, s, SQL("BEGIN IMMEDIATE")) }

func (s *sqlite) BeginRead(ctx context.Context, _ string) (string, error) {
	return "", run(ctx, s, SQL("PRAGMA query_only = ON"), SQL("BEGIN"))
}

// Reserve has nothing to add, since a transaction that writes has the whole database.
func (*sqlite) Reserve(context.Context, Name) error { return nil }

func (s *sqlite) CheckDeferred(context.Context) error {
	broken, _, err := s.conn.Status(sqlite3.DBSTATUS_DEFERRED_FKS, false)
	if broken > 0 {
		return errors.New("a deferred FOREIGN KEY constraint failed")
	}
	return sqliteError(err)
}

func (s *sqlite) Commit(ctx context.Context) error   { return run(ctx, s, SQL("COMMIT")) }
func (s *sqlite) Rollback(ctx context.Context) error { return run(ctx, s, SQL("ROLLBACK")) }

func (s *sqlite) Close() {
	s.conn.SetInterrupt(context.Background())
	_ = s.conn.Close() // nothing that is uncommitted is wanted
}

func (s *sqlite) among(columns []Name, rows [][]Arg) Statement {
	if len(columns) == 1 {
		return s.standard.among(columns, rows)
	}
	// Without the SELECT, it would not use an index.
	return SQL("(?) IN (SELECT * FROM (VALUES ?))", list(columns), tuples(rows))
}

// orAbort overrides a table's own wish to ignore or replace rows, which would lose them unseen.
const orAbort = " OR ABORT"

func (*sqlite) apply(m merging, within Statement) []Statement { return m.updateFrom(orAbort, within) }
