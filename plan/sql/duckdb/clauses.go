package duckdb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
)

// Extended implements sql.Clauses.
func (Dialect) Extended(table string, values []sql.Named) string {
	return fmt.Sprintf("(SELECT *, %s\nFROM %s)", sql.List(values, ",\n  "), table)
}

// Selected implements sql.Clauses.
func (Dialect) Selected(table string, values []sql.Named) string {
	return fmt.Sprintf("(SELECT %s\nFROM %s)", sql.List(values, ", "), table)
}

// Restricted implements sql.Clauses.
func (Dialect) Restricted(table, condition string) string {
	return fmt.Sprintf("(SELECT * FROM %s WHERE %s)", table, condition)
}

// Joined implements sql.Clauses.
func (Dialect) Joined(left, kind, right, on string) string {
	return fmt.Sprintf("(SELECT * FROM %s\n%s JOIN %s\nON %s)", left, kind, right, on)
}

// Grouped implements sql.Clauses.
func (d Dialect) Grouped(table string, keys, totals []sql.Named) string {
	var by []string
	for _, key := range keys {
		by = append(by, key.Value)
	}
	if by != nil {
		table += " GROUP BY " + strings.Join(by, ", ")
	}
	return d.Selected(table, slices.Concat(keys, totals))
}

// Stacked implements sql.Clauses.
func (Dialect) Stacked(tables []string) string {
	return "(" + strings.Join(tables, "\nUNION ALL\n") + ")"
}
