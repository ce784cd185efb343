package database

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/trust"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

var postgresDialect = &Dialect{Name: "PostgreSQL", Schemes: []string{"postgres", "postgresql"}, Form: "postgres://USER@HOST/DATABASE", open: openPostgres}

type postgres struct {
	standard
	conn *pgconn.PgConn
}

// postgresSettings make values' text exact and the same everywhere, a commit durable, and a dead client's locks free.
const postgresSettings = `SET DateStyle = ISO; SET TimeZone = UTC; SET extra_float_digits = 3; SET bytea_output = hex; SET standard_conforming_strings = on;
SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3; SET lock_timeout = %d;
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`

func openPostgres(ctx context.Context, e Endpoint, _, password string) (Conn, error) {
	config, err := postgresConfig(e, password)
	if err != nil {
		return nil, err
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, postgresError(err)
	}
	p := &postgres{conn: conn}
	if _, err := p.Exec(ctx, SQL(fmt.Sprintf(postgresSettings, e.LockTimeout.Milliseconds()))); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func postgresConfig(e Endpoint, password string) (*pgconn.Config, error) {
	address, err := url.Parse(e.URL)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if e.User != "" {
		address.User = url.User(e.User)
	}
	config, err := pgconn.ParseConfig(address.String())
	if err != nil {
		return nil, err
	}
	// PostgreSQL's own default trusts any server, and falls back on plain text.
	remote := !isLocal(config.Host) || slices.ContainsFunc(config.Fallbacks, func(f *pgconn.FallbackConfig) bool { return !isLocal(f.Host) })
	if remote && !address.Query().Has("sslmode") && os.Getenv("PGSSLMODE") == "" {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&sslmode=verify-full", "&")
		if config, err = pgconn.ParseConfig(address.String()); err != nil {
			return nil, err
		}
	}
	if e.Password != "" {
		config.Password = password
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 30 * time.Second
	}
	if config.RuntimeParams["client_encoding"] = "UTF8"; config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "partita"
	}
	// The server is asked to stop too, or it would keep its locks until the statement ended.
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: time.Second}
	}
	return config, nil
}

func isLocal(host string) bool {
	return strings.HasPrefix(host, "/") || trust.IsLocal(host)
}

var (
	// Bad data, a constraint, a view's check option, a trigger's RAISE, and an index entry that is too large.
	postgresRefusals = []string{"22", "23", "44", "P0001", "54000"}
	// A lost connection, a deadlock or failed serialization, too many clients, a lock timeout, and a restart.
	postgresPassing = []string{"08", "40001", "40P01", "53300", "55P03", "57P01", "57P02", "57P03"}
	copyLine        = lazy.Regexp(`(?m)^COPY [^,]*, \D+(\d+)`)
)

func postgresError(err error) error {
	server, fromServer := errors.AsType[*pgconn.PgError](err)
	if !fromServer {
		if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" { // the driver tells of each try
			return fault.OfNetwork(dial)
		} else if pgconn.Timeout(err) || errors.Is(err, pgconn.ErrConnClosed) {
			return fault.Temporary(err)
		}
		return fault.OfNetwork(err)
	}
	message := strings.TrimSuffix(server.Message+"; "+server.Detail, "; ") + " (SQLSTATE " + server.Code + ")"
	among := func(codes []string) bool {
		return slices.ContainsFunc(codes, func(code string) bool { return strings.HasPrefix(server.Code, code) })
	}
	switch {
	case among(postgresRefusals):
		refusal := &Refusal{Reason: Refused, Message: message}
		if match := copyLine().FindStringSubmatch(server.Where); match != nil {
			refusal.Near, _ = strconv.Atoi(match[1])
		}
		return refusal
	case among(postgresPassing):
		return fault.Temporary(errors.New(message))
	}
	return errors.New(message)
}

// maxNameBytes is where PostgreSQL cuts a name short, without an error.
const maxNameBytes = 63

func (*postgres) render(s Statement) (text string, values [][]byte, types []uint32, _ error) {
	for _, part := range s {
		if i := slices.IndexFunc(part.Name, func(name string) bool { return len(name) > maxNameBytes }); i >= 0 {
			return "", nil, nil, fmt.Errorf("the name %s is over %d bytes, the most that PostgreSQL keeps", part.Name[i], maxNameBytes)
		}
	}
	text, args := s.render(notation{open: `"`, shut: `"`, mark: "$", numbered: true})
	for _, arg := range args {
		var value []byte
		if arg.Type.Kind == schema.Binary && !arg.Null {
			value = []byte(binaryPrefix + arg.Text)
		} else if !arg.Null {
			value = append([]byte{}, arg.Text...)
		}
		values, types = append(values, value), append(types, postgresTypes[arg.Type.Kind].bound)
	}
	return text, values, types, nil
}

func (p *postgres) Exec(ctx context.Context, s Statement) (int64, error) {
	text, values, types, err := p.render(s)
	if err != nil {
		return 0, err
	}
	var tag pgconn.CommandTag
	if len(values) > 0 {
		tag, err = p.conn.ExecParams(ctx, text, values, types, nil, nil).Close()
	} else {
		results := p.conn.Exec(ctx, text)
		for results.NextResult() {
			tag, _ = results.ResultReader().Close() // the error comes again below
		}
		err = results.Close()
	}
	if err == nil && text == "COMMIT" && tag.String() != text {
		err = errors.New("the transaction had failed, and was rolled back")
	}
	return tag.RowsAffected(), postgresError(err)
}

type postgresRows struct {
	result   *pgconn.ResultReader
	cancel   context.CancelFunc
	ended    bool
	names    []string
	binaries []int
}

func (p *postgres) Query(ctx context.Context, s Statement) (Rows, error) {
	text, values, types, err := p.render(s)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	rows := &postgresRows{result: p.conn.ExecParams(ctx, text, values, types, nil, nil), cancel: cancel}
	for i, field := range rows.result.FieldDescriptions() {
		if rows.names = append(rows.names, field.Name); field.DataTypeOID == postgresTypes[schema.Binary].bound {
			rows.binaries = append(rows.binaries, i)
		}
	}
	if rows.ended = rows.names == nil; rows.ended {
		return rows, rows.Close()
	}
	return rows, nil
}

func (r *postgresRows) Names() []string { return r.names }

func (r *postgresRows) Next() [][]byte {
	if r.ended = r.ended || !r.result.NextRow(); r.ended {
		return nil
	}
	values := r.result.Values()
	for _, i := range r.binaries {
		if values[i] != nil {
			values[i] = values[i][len(binaryPrefix):]
		}
	}
	return values
}

func (r *postgresRows) Close() error {
	defer r.cancel()
	if !r.ended { // or all the rest would have to be read
		r.cancel()
	}
	_, err := r.result.Close()
	return postgresError(err)
}

func (p *postgres) Insert(ctx context.Context, table Name, columns []Column, records Records) error {
	format := "csv"
	if records.packed {
		format = "binary"
	}
	text, _, _, err := p.render(SQL("COPY ? (?) FROM STDIN (FORMAT "+format+")", table, namesOf("", columns)))
	if err == nil {
		_, err = p.conn.CopyFrom(ctx, copyData(records, len(columns)), text)
	}
	return postgresError(err)
}

// copyData quotes a record of a backslash and a dot, which would end the data, with no error.
func copyData(records Records, columns int) io.Reader {
	const endOfData = "\\.\n"
	if records.packed {
		return io.MultiReader(strings.NewReader(packedStart), bytes.NewReader(records.bytes()), strings.NewReader(packedEnd))
	}
	if columns > 1 || !bytes.Contains(records.bytes(), []byte(endOfData)) {
		return bytes.NewReader(records.bytes())
	}
	var quoted bytes.Buffer
	for i := range records.len() {
		if record := records.record(i); string(record) == endOfData {
			quoted.WriteString(`"\."` + "\n")
		} else {
			quoted.Write(record)
		}
	}
	return &quoted
}

func (p *postgres) Columns(ctx context.Context, table Name) (columns []Column, _ error) {
	text, _, _, err := p.render(SQL("SELECT * FROM ?", table))
	if err != nil {
		return nil, err
	}
	// Unlike to_regclass, a query of the catalogue sees a table that was made while this transaction waited.
	found, err := First(ctx, p, SQL("SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relname = ? AND n.nspname = ANY (?)",
		Text(table[len(table)-1]), schemasOf(table)))
	if found == nil || err != nil {
		return nil, err
	}
	// A description needs no right to read the table, and gives each domain as its base type.
	described, err := p.conn.Prepare(ctx, "", text, nil)
	if err != nil {
		return nil, postgresError(err)
	}
	for _, field := range described.Fields {
		columns = append(columns, postgresColumn(field))
	}
	return columns, nil
}

func schemasOf(table Name) Statement {
	if len(table) == 1 {
		return SQL("current_schemas(true)")
	}
	return SQL("ARRAY[CAST(? AS name)]", Text(table[len(table)-2]))
}

func (p *postgres) Begin(ctx context.Context) error {
	return run(ctx, p, SQL("BEGIN ISOLATION LEVEL READ COMMITTED"))
}

func (p *postgres) BeginRead(ctx context.Context, snapshot string) (string, error) {
	const begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
	if snapshot != "" {
		return snapshot, run(ctx, p, SQL(begin+"; SET TRANSACTION SNAPSHOT '"+strings.ReplaceAll(snapshot, "'", "''")+"'"))
	}
	if err := run(ctx, p, SQL(begin)); err != nil {
		return "", err
	}
	exported, err := First(ctx, p, SQL("SELECT pg_export_snapshot()"))
	return strings.Join(exported, ""), err
}

func (p *postgres) Reserve(ctx context.Context, name Name) error {
	return run(ctx, p, postgresLock(name))
}

// postgresLock goes by a name's last part alone, since a table may be named with its schema or without.
func postgresLock(name Name) Statement {
	return SQL("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))", Text("partita table "+name[len(name)-1]))
}

func (p *postgres) CheckDeferred(ctx context.Context) error {
	return run(ctx, p, SQL("SET CONSTRAINTS ALL IMMEDIATE"))
}

func (p *postgres) Commit(ctx context.Context) error   { return run(ctx, p, SQL("COMMIT")) }
func (p *postgres) Rollback(ctx context.Context) error { return run(ctx, p, SQL("ROLLBACK")) }

func (p *postgres) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = p.conn.Close(ctx) // the server rolls back either way
}

func (p *postgres) traits() traits {
	t := p.standard.traits()
	t.fold = strings.ToLower
	return t
}
