package duckdb

import "github.com/partita-etl/partita/plan/sql"

var aggregates = rules{}

// Aggregate implements sql.Dialect.
func (Dialect) Aggregate(name string) sql.Rule { return aggregates[name] }
