package verify

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/tabular"
	translation "github.com/partita-etl/partita/plan/sql"
	dialect "github.com/partita-etl/partita/plan/sql/duckdb"
	"github.com/partita-etl/partita/schema"
)

// Oracle is a DuckDB in memory, with a scratch folder. It serves one job at a time.
type Oracle struct {
	db      *sql.DB
	conn    *sql.Conn
	scratch string
	files   int
}

// Settings is how much of the machine an oracle takes. Zero values leave that to DuckDB and the system.
type Settings struct {
	Threads int
	Memory  int64  // bytes
	Scratch string // the folder in which it makes its own
}

func literal(text string) string {
	return dialect.Dialect{}.Literal(schema.Of(schema.String), schema.Value{Text: text})
}

// Open starts an oracle, which must be closed.
func Open(ctx context.Context, settings Settings) (_ *Oracle, err error) {
	o := &Oracle{}
	defer func() {
		if err != nil {
			o.Close()
		}
	}()
	if o.scratch, err = os.MkdirTemp(settings.Scratch, "partita-verify-"); err != nil {
		return nil, fmt.Errorf("cannot make a scratch folder in %s: %w", cmp.Or(settings.Scratch, os.TempDir()), files.Cause(err))
	}
	// Nothing is fetched or cached. The optimizer is off, so that the SQL runs just as it is written.
	statements := "SET autoinstall_known_extensions = false; SET autoload_known_extensions = false; PRAGMA disable_optimizer;" +
		"SET enable_external_file_cache = false; SET max_expression_depth = 100000; SET temp_directory = " + literal(filepath.Join(o.scratch, "spill")) + ";"
	if settings.Threads > 0 {
		statements += fmt.Sprintf("SET threads = %d;", settings.Threads)
	}
	if settings.Memory > 0 {
		statements += fmt.Sprintf("SET memory_limit = '%dB';", settings.Memory)
	}
	if o.db, err = sql.Open("duckdb", ""); err != nil {
		return nil, err
	}
	if o.conn, err = o.db.Conn(ctx); err != nil {
		return nil, err
	}
	if err := RegisterHelpers(o.conn); err != nil {
		return nil, err
	}
	return o, o.exec(ctx, statements)
}

// Close ends DuckDB and removes the scratch folder.
func (o *Oracle) Close() {
	if o.conn != nil {
		_ = o.conn.Close() // it holds nothing that lasts
	}
	if o.db != nil {
		_ = o.db.Close()
	}
	_ = os.RemoveAll(o.scratch)
}

// QueryError is a statement that DuckDB could not run.
type QueryError struct {
	Query string
	Err   error
}

func (e *QueryError) Error() string { return "DuckDB could not run its part: " + e.Err.Error() }
func (e *QueryError) Unwrap() error { return e.Err }

func (o *Oracle) exec(ctx context.Context, statement string) error {
	if _, err := o.conn.ExecContext(ctx, statement); err != nil {
		return &QueryError{statement, err}
	}
	return nil
}

// newFile creates an empty scratch file, which lasts until the job's end.
func (o *Oracle) newFile() (*os.File, error) {
	o.files++
	f, err := os.Create(o.path(o.files))
	if err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w", o.scratch, files.Cause(err))
	}
	return f, nil
}

func (o *Oracle) path(file int) string { return filepath.Join(o.scratch, fmt.Sprint(file)) }

// forget drops a job's tables and files.
func (o *Oracle) forget(ctx context.Context) error {
	for ; o.files > 0; o.files-- {
		_ = os.Remove(o.path(o.files))
	}
	return o.exec(context.WithoutCancel(ctx), "ROLLBACK")
}

// prepare makes a stage's tables, and returns the cause of the first of its checks that fails the job, if one does.
func (o *Oracle) prepare(ctx context.Context, s *translation.Stage) (cause string, err error) {
	for _, table := range s.Tables {
		if err := o.exec(ctx, table.Statement()); err != nil {
			return "", err
		}
	}
	for _, check := range s.Checks {
		if found, err := o.givesRow(ctx, check.Query()); found || err != nil {
			return s.Address + ": " + check.Cause, err
		}
	}
	return "", nil
}

func (o *Oracle) givesRow(ctx context.Context, query string) (bool, error) {
	err := o.conn.QueryRowContext(ctx, query).Scan(new(int))
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return false, &QueryError{query, err}
	}
	return err == nil, nil
}

// write returns a file with an output's lines. It lasts until the next call.
func (o *Oracle) write(ctx context.Context, output translation.Output) (string, error) {
	return o.path(0), o.copyLines(ctx, output.Lines, o.path(0))
}

// linesOf returns a file with the lines of one that the engine wrote for an output.
func (o *Oracle) linesOf(ctx context.Context, output translation.Output, written string) (string, error) {
	if output.ReadBack == nil {
		return written, nil
	}
	if output.Packing != nil {
		file, err := tabular.Find(output.Name, written)
		if err == nil && file.Size > 0 {
			written, err = o.plain(file, *output.Packing)
		}
		if err != nil {
			return "", err
		}
	}
	o.files++
	return o.path(o.files), o.copyLines(ctx, output.ReadBack(written), o.path(o.files))
}

func (o *Oracle) copyLines(ctx context.Context, query, path string) error {
	return o.exec(ctx, fmt.Sprintf("COPY (%s) TO %s (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', NULL '<a required value is null>', USE_TMP_FILE false)", query, literal(path)))
}
