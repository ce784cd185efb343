package ledger

import (
	"context"
	"fmt"

	"github.com/partita-etl/partita/engine/database"
)

// migrations[n] turns format n into n+1, where 0 is no ledger. One that has been released never changes.
// Only what is searched on has a column. The rest of a record is JSON.
var migrations = [][]string{{
	"CREATE TABLE partita_ledger (format BIGINT NOT NULL, last_run BIGINT NOT NULL)",
	"INSERT INTO partita_ledger VALUES (0, 0)",
	`CREATE TABLE partita_runs (run BIGINT PRIMARY KEY, environment TEXT NOT NULL, name TEXT NOT NULL, claim TEXT NOT NULL,
		status TEXT NOT NULL, holder TEXT NOT NULL, stop_asked BIGINT NOT NULL, record TEXT NOT NULL)`,
	"CREATE INDEX partita_runs_by_claim ON partita_runs (claim, status)",
	"CREATE TABLE partita_steps (run BIGINT NOT NULL, path TEXT NOT NULL, state TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (run, path))",
	"CREATE INDEX partita_steps_pending ON partita_steps (run) WHERE state IN ('prepared', 'decided')",
	"CREATE TABLE partita_inputs (run BIGINT NOT NULL, path TEXT NOT NULL, source TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (run, path, source))",
	"CREATE TABLE partita_saved (copy TEXT NOT NULL, part BIGINT NOT NULL, run BIGINT NOT NULL, data BYTEA NOT NULL, PRIMARY KEY (copy, part))",
	"CREATE TABLE partita_outbox (run BIGINT NOT NULL, id TEXT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (run, id))",
	"CREATE TABLE partita_log (run BIGINT NOT NULL, line BIGINT NOT NULL, record TEXT NOT NULL, PRIMARY KEY (run, line))",
	"CREATE TABLE partita_keys (environment TEXT NOT NULL, name TEXT NOT NULL, highest TEXT NOT NULL, PRIMARY KEY (environment, name))",
}, {
	"CREATE TABLE partita_proven (environment TEXT NOT NULL, name TEXT NOT NULL, logic TEXT NOT NULL, PRIMARY KEY (environment, name, logic))",
}}

var formatTable = database.Name{"partita_ledger"}

func (l *Ledger) format(ctx context.Context) (int, error) {
	if columns, err := l.conn.Columns(ctx, formatTable); columns == nil {
		return 0, err
	}
	row, err := database.First(ctx, l.conn, database.SQL("SELECT max(format) FROM partita_ledger"))
	if err != nil {
		return 0, err
	}
	format := int(number([]byte(row[0])))
	if format > len(migrations) {
		return 0, fmt.Errorf("it has format %d, which a later Partita wrote; this one reads up to %d", format, len(migrations))
	}
	return format, nil
}

func (l *Ledger) migrate(ctx context.Context) error {
	if format, err := l.format(ctx); format == len(migrations) || err != nil {
		return err
	}
	return l.transact(ctx, func() error {
		if err := l.conn.Reserve(ctx, formatTable); err != nil {
			return err
		}
		format, err := l.format(ctx) // another run may have been first
		if err != nil {
			return err
		}
		var statements []database.Statement
		for _, migration := range migrations[format:] {
			for _, text := range migration {
				statements = append(statements, database.SQL(text))
			}
		}
		return l.run(ctx, append(statements, database.SQL("UPDATE partita_ledger SET format = ?", database.Int(int64(len(migrations)))))...)
	})
}
