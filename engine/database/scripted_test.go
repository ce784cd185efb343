package database

import (
	"context"
	"database/sql/driver"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// scripted stands in for a driver's connection to a server that cannot be had. It notes each statement with its values.
type scripted struct {
	said []string
	// replies has the rows, or the error, of the next statement that has a text in it. Any other gives nothing.
	replies []reply
}

type reply struct {
	to    string
	types []string
	rows  [][]driver.Value
	err   error
}

func (s *scripted) hear(text string, values []driver.NamedValue) reply {
	line := text
	for _, v := range values {
		line += fmt.Sprintf(" | %#v", v.Value)
	}
	if s.said = append(s.said, line); len(s.replies) == 0 || !strings.Contains(line, s.replies[0].to) {
		return reply{}
	}
	next := s.replies[0]
	s.replies = s.replies[1:]
	return next
}

func (s *scripted) Prepare(text string) (driver.Stmt, error) {
	return &scriptedStatement{to: s, text: text}, nil
}
func (s *scripted) Begin() (driver.Tx, error)                                    { return s, s.hear("(begin)", nil).err }
func (s *scripted) BeginTx(context.Context, driver.TxOptions) (driver.Tx, error) { return s.Begin() }
func (s *scripted) Commit() error                                                { return s.hear("(commit)", nil).err }
func (s *scripted) Rollback() error                                              { return s.hear("(rollback)", nil).err }
func (s *scripted) Close() error                                                 { return s.hear("(close)", nil).err }

type scriptedStatement struct {
	driver.Stmt
	to   *scripted
	text string
}

func (*scriptedStatement) Close() error { return nil }

func (s *scriptedStatement) ExecContext(_ context.Context, values []driver.NamedValue) (driver.Result, error) {
	return driver.RowsAffected(0), s.to.hear(s.text, values).err
}

func (s *scriptedStatement) QueryContext(_ context.Context, values []driver.NamedValue) (driver.Rows, error) {
	r := s.to.hear(s.text, values)
	if r.types == nil && r.rows != nil {
		r.types = make([]string, len(r.rows[0]))
	}
	return &r, r.err
}

func (r *reply) Columns() []string                       { return r.types }
func (r *reply) ColumnTypeDatabaseTypeName(i int) string { return r.types[i] }
func (*reply) Close() error                              { return nil }

func (r *reply) Next(into []driver.Value) error {
	if len(r.rows) == 0 {
		return io.EOF
	}
	copy(into, r.rows[0])
	r.rows = r.rows[1:]
	return nil
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("(-want +got):\n%s", difference)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// hasSaid checks all the statements but those that read the catalogue.
func (s *scripted) hasSaid(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, line := range s.said {
		if !strings.Contains(line, "all_tab_columns") && !strings.Contains(line, "all_synonyms") && !strings.Contains(line, "[sys].columns") {
			got = append(got, line)
		}
	}
	same(t, want, got)
	same(t, 0, len(s.replies))
}

func recordsOf(lines ...string) (records Records) {
	for i, line := range lines {
		records.add(int64(i), []byte(line+"\n"))
	}
	return records
}

var idAndAmount = []schema.Field{{Name: "id", Type: schema.Of(schema.Int64)}, {Name: "amount", Type: schema.DecimalOf(12, 2).OrNull(true)}}

// load returns the numbers of the rows that are refused.
func load(t *testing.T, s *Session, l Load, lines ...string) (refused []int64) {
	t.Helper()
	l.Fields = idAndAmount
	w, err := l.begin(t.Context(), s, func(number int64, _ *Refusal) error {
		refused = append(refused, number)
		return nil
	})
	must(t, err)
	must(t, w.add(t.Context(), recordsOf(lines...)))
	must(t, w.finish(t.Context(), int64(len(lines))))
	return refused
}

// fitted returns the record of a key column's one value, or why it is refused.
func fitted(t *testing.T, c Column, ours schema.Type, text string) (_ Column, record Records, reason string) {
	value, problem := schema.Parse(ours, []byte(text))
	if problem != nil {
		t.Fatalf("%s %s", text, problem.Cause)
	}
	c.take(ours)
	values := vector.New(ours)
	values.Fill(1, value)
	newEncoder(&Target{Load: Load{Keys: []int{0}}, Columns: []vector.ID{0}}, []Column{c}, nil).encode(&vector.Batch{Rows: 1, Vectors: []*vector.Vector{values}}, func(line []byte, why *Refusal) {
		if record.add(0, line); why != nil {
			reason = why.Reason
		}
	})
	return c, record, reason
}

// shown returns the text of a query's one row.
func shown(t *testing.T, conn Conn) []string {
	row, err := First(t.Context(), conn, SQL("SELECT"))
	must(t, err)
	return row
}

func keyTypesOf(g grammar, types ...schema.Type) (names []string) {
	for _, t := range types {
		names = append(names, g.typeName(t, true))
	}
	return names
}

func everyKind() (types []schema.Type) {
	for _, kind := range schema.Kinds() {
		switch kind {
		case schema.Decimal:
			types = append(types, schema.DecimalOf(38, 4))
		case schema.Char:
			types = append(types, schema.Type{Kind: kind, Length: 3})
		default:
			types = append(types, schema.Of(kind))
		}
	}
	return types
}

func typesByKind(g grammar) map[string]string {
	names := map[string]string{}
	for _, t := range everyKind() {
		names[t.Kind.String()] = g.typeName(t, false)
	}
	return names
}

var (
	aString    = schema.Of(schema.String)
	aBinary    = schema.Of(schema.Binary)
	aTimestamp = schema.Of(schema.Timestamp)
	aMoment    = schema.Of(schema.TimestampTZ)
)
