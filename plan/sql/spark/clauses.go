package spark

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// Queries are in pipe syntax, so that they read in the order in which they run.

const pipeStart = "(FROM "

// Query returns a table as a query, to which an operator can be added.
func Query(table string) string {
	if strings.HasPrefix(table, pipeStart) {
		return table[1 : len(table)-1]
	}
	return "FROM " + table
}

func piped(table, operator string) string { return "(" + Query(table) + "\n|> " + operator + ")" }

// indented sets a table apart from the query around it.
func indented(table string) string { return strings.ReplaceAll(table, "\n", "\n    ") }

func listed(operator string, values []sql.Named) string {
	if len(values) == 1 {
		return operator + " " + indented(values[0].String())
	}
	lines := make([]string, len(values))
	for i, value := range values {
		lines[i] = "\n    " + indented(value.String())
	}
	return operator + strings.Join(lines, ",")
}

// Extended implements sql.Clauses.
func (Dialect) Extended(table string, values []sql.Named) string {
	return piped(table, listed("EXTEND", values))
}

// Selected implements sql.Clauses.
func (Dialect) Selected(table string, values []sql.Named) string {
	return piped(table, "SELECT "+sql.List(values, ", "))
}

// Restricted implements sql.Clauses.
func (Dialect) Restricted(table, condition string) string {
	return piped(table, "WHERE "+indented(condition))
}

// Joined implements sql.Clauses.
func (Dialect) Joined(left, kind, right, on string) string {
	return piped(left, kind+" JOIN "+indented(right)+"\n    ON "+on)
}

// Grouped implements sql.Clauses.
func (Dialect) Grouped(table string, keys, totals []sql.Named) string {
	if len(keys) == 0 {
		return piped(table, listed("AGGREGATE", totals))
	}
	return piped(table, listed("AGGREGATE", totals)+"\n    GROUP BY "+sql.List(keys, ", "))
}

// Stacked implements sql.Clauses.
func (Dialect) Stacked(tables []string) string {
	all := tables[0]
	for _, table := range tables[1:] {
		all = piped(all, "UNION ALL "+indented(table))
	}
	return all
}

// Ordered implements sql.Platform.
func (Dialect) Ordered(table string, terms []string) string {
	if len(terms) == 0 {
		return table
	}
	return piped(table, "ORDER BY "+strings.Join(terms, ", "))
}

// Placed implements sql.Platform. A sort leaves its partitions in order, and the ID's high bits are the partition's number.
func (d Dialect) Placed(table string, terms []string, column string) string {
	return d.Extended(d.Ordered(table, terms), []sql.Named{{Value: "monotonically_increasing_id()", Name: column}})
}

// Series implements sql.Dialect.
func (d Dialect) Series(n int) string {
	return d.Selected(fmt.Sprintf("range(1, %d)", n+1), []sql.Named{{Value: "id", Name: sql.Position}})
}

// Stepped implements sql.Dialect. A row past the type's end fails the job by a check of its own.
func (d Dialect) Stepped(t schema.Type, start, step schema.Int128, n string) string {
	const words = "try_add(%s, try_multiply(%s, %s))"
	if t.IsTemporal() {
		units := fmt.Sprintf(words, start.Big().String()+"L", cast(n, bigint), step.Big().String()+"L")
		first, last := t.Span()
		return sql.Where(fmt.Sprintf("%s BETWEEN %d AND %d", units, first, last), ofUnits(units, t))
	}
	number := func(units schema.Int128) string {
		return d.Literal(schema.DecimalOf(schema.MaxPrecision, t.Scale), schema.Value{Int: units})
	}
	return tryCast(fmt.Sprintf(words, number(start), cast(n, schema.DecimalOf(20, 0)), number(step)), t)
}

// Draw implements sql.Dialect. Spark has no multiplication that wraps, so the driver draws.
func (Dialect) Draw(s *sql.Scope, seed uint64, n string, limit uint64) string {
	return s.Called("draw", s.Let(fmt.Sprintf("partita_draw('%d', %s, '%d')", seed, n, limit)))
}
