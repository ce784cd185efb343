package database

import (
	"bufio"
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/big"
	"net"
	"slices"
	"strconv"
	"strings"

	mysqldriver "github.com/go-sql-driver/mysql"
	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/schema"
)

var mysqlDialect = &Dialect{
	Name: "MySQL", Schemes: []string{"mysql", "mariadb"}, Form: "mysql://USER@HOST/DATABASE", DDLCommits: true, LocksToSplit: true,
	CheckURL: urlChecker(parseMySQL), open: openMySQL,
}

type mysql struct {
	driven
	mysqlGrammar
	database    string
	lockSeconds int64
	loadsFiles  bool // the server allows LOAD DATA LOCAL
	reserved    bool
}

func parseMySQL(url string) (*address, error) { return parseServer(url, choices{"bulk": {"insert"}}) }

// mysqlSettings make a value that does not fit an error or a warning, keep a zero key from being replaced, and let a reader be slow.
const mysqlSettings = `SET NAMES utf8mb4, time_zone = '+00:00', autocommit = 1, sql_notes = 1, max_error_count = 64, sql_safe_updates = 0,
sql_mode = CONCAT_WS(',', NULLIF(REPLACE(@@sql_mode, 'EMPTY_STRING_IS_NULL', 'STRICT_ALL_TABLES'), ''), 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'),
sql_select_limit = 18446744073709551615, max_sort_length = 8192, net_write_timeout = 86400, lock_wait_timeout = %[1]d, innodb_lock_wait_timeout = %[1]d`

func openMySQL(ctx context.Context, e Endpoint, root, password string) (Conn, error) {
	a, err := parseMySQL(e.URL)
	if err != nil {
		return nil, err
	}
	m := &mysql{driven: driven{line: a.newDialer(a.host), driver: mysqlRules{}}, database: a.database, lockSeconds: e.lockSeconds()}
	config := mysqldriver.NewConfig()
	config.User, config.Passwd, config.DBName = cmp.Or(e.User, a.user), password, a.database
	config.Net, config.Addr, config.DialFunc = "tcp", net.JoinHostPort(a.host, cmp.Or(a.port, "3306")), m.dial
	config.ClientFoundRows, config.MaxAllowedPacket, config.Logger, config.ConnectionAttributes = true, 0, &mysqldriver.NopLogger{}, "program_name:partita"
	if config.TLS, err = a.security(root, a.host); err != nil {
		return nil, err
	}
	config.AllowCleartextPasswords = config.TLS != nil && !config.TLS.InsecureSkipVerify // as LDAP and PAM need
	connector, err := mysqldriver.NewConnector(config)
	if err == nil {
		err = m.connect(ctx, connector, fmt.Sprintf(mysqlSettings, m.lockSeconds))
	}
	if err != nil {
		return nil, err
	}
	facts, err := First(ctx, m, SQL("SELECT version(), @@local_infile + 0"))
	if err != nil {
		m.Close()
		return nil, err
	}
	m.maria, m.loadsFiles = strings.Contains(facts[0], "MariaDB"), facts[1] == "1" && !a.options.Has("bulk")
	return m, nil
}

// buffered spares most of the driver's reads, which are of 4 KiB.
type buffered struct {
	net.Conn
	reader *bufio.Reader
}

func (b buffered) Read(p []byte) (int, error) { return b.reader.Read(p) }

func (m *mysql) dial(ctx context.Context, network, to string) (net.Conn, error) {
	conn, err := m.line.DialContext(ctx, network, to)
	if err != nil {
		return nil, err
	}
	return buffered{conn, bufio.NewReaderSize(conn, 128<<10)}, nil
}

type mysqlRules struct{}

func (mysqlRules) notation() notation { return notation{open: "`", shut: "`", mark: "?"} }

// bound casts, since MySQL would compare a number with a string as two floats.
func (mysqlRules) bound(a Arg) (string, driver.Value, error) {
	switch t := a.Type; {
	case a.Null || t.IsString() || t.Scale > mysqlMostScale:
		return "?", a.Text, nil
	case t.Kind == schema.Binary:
		return "UNHEX(?)", a.Text, nil
	case t.IsFloat():
		f, err := strconv.ParseFloat(a.bare(), 64)
		return "?", f, err
	case t.Kind == schema.Decimal || t.Kind == schema.Uint64:
		return "CAST(? AS " + decimalName("DECIMAL", t) + ")", a.Text, nil
	case t.IsTemporal():
		return "CAST(CAST(? AS CHAR) AS " + mysqlTypes[t.Kind] + ")", a.bare(), nil
	}
	n, err := strconv.ParseInt(a.bare(), 10, 64)
	return "?", n, err
}

func (mysqlRules) formOf(typeName string) form {
	switch {
	case typeName == "BIT":
		return form{bytes: func(dst, bits []byte) []byte { return new(big.Int).SetBytes(bits).Append(dst, 10) }}
	case strings.HasSuffix(typeName, "BLOB") || slices.Contains([]string{"BINARY", "VARBINARY", "GEOMETRY", "VECTOR"}, typeName):
		return binaryForm
	}
	return form{zoneless: typeName == "DATETIME" || typeName == "TIMESTAMP"}
}

const mysqlNoSavepoint = 1305

var (
	// A null, a duplicate, a value out of range, cut or wrong, a foreign key, a view's or a table's check, a missing partition, SIGNAL, bad JSON, and a character that the column lacks.
	mysqlRefusals = []int{1048, 1062, 1263, 1264, 1265, 1292, 1366, 1369, 1406, 1416, 1451, 1452, 1526, 1586, 1644, 1690, 1748, 3140, 3819, 3988, 4025}
	// Too many connections, a shutdown, a lock timeout, a deadlock, a server that has become read-only, and a connection that was killed or idle.
	mysqlPassing = []int{1040, 1053, 1203, 1205, 1213, 1836, 1927, 4031}
)

func (mysqlRules) explain(err error) error {
	if errors.Is(err, mysqldriver.ErrInvalidConn) {
		return fault.Temporary(errLost)
	}
	server, ok := errors.AsType[*mysqldriver.MySQLError](err)
	if !ok {
		return nil
	}
	if server.Number == mysqlNoSavepoint && strings.Contains(server.Message, wholeSavepoint) {
		return errCommittedEarly
	}
	return classified(fmt.Sprintf("%s (error %d)", server.Message, server.Number), int(server.Number), mysqlRefusals, mysqlPassing)
}

// wholeSavepoint is gone if anything has committed.
const wholeSavepoint = "partita_whole"

func (m *mysql) Begin(ctx context.Context) error {
	// Without autocommit, what follows a routine's commit can still be rolled back.
	err := m.say(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", "SET autocommit = 0")
	if err == nil {
		err = m.begin(ctx)
	}
	return cmp.Or(err, m.say(ctx, "SAVEPOINT "+wholeSavepoint))
}

func (m *mysql) CheckDeferred(ctx context.Context) error {
	return m.say(ctx, "RELEASE SAVEPOINT "+wholeSavepoint, "SAVEPOINT "+wholeSavepoint)
}

func (m *mysql) BeginRead(ctx context.Context, _ string) (string, error) {
	return "", m.say(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY", "START TRANSACTION WITH CONSISTENT SNAPSHOT")
}

func (m *mysql) beginFrozen(ctx context.Context, _ []Name) error {
	_, err := m.BeginRead(ctx, "")
	return err
}

// freeze turns autocommit off, or MariaDB would not wait for the transactions that have written.
func (m *mysql) freeze(ctx context.Context, tables []Name) bool {
	return run(ctx, m, SQL(fmt.Sprintf("SET autocommit = 0, innodb_table_locks = 1, lock_wait_timeout = %[1]d, innodb_lock_wait_timeout = %[1]d", freezeSeconds)),
		SQL("LOCK TABLES ?", joined(tables, ", ", func(table Name) Piece { return SQL("? READ", table) }))) == nil
}

func (m *mysql) Reserve(ctx context.Context, table Name) error {
	within, name := m.place(table)
	m.reserved = true
	got, err := First(ctx, m, SQL("SELECT GET_LOCK(?, ?)", Text(fmt.Sprintf("partita %016x", xxh3.HashString(strings.ToLower(within+"."+name)))), Int(m.lockSeconds)))
	if err == nil && got[0] != "1" {
		return stillReserved(table)
	}
	return err
}

func (m *mysql) Commit(ctx context.Context) error {
	err := m.driven.Commit(ctx)
	if err == nil && m.reserved {
		_ = m.say(ctx, "DO RELEASE_ALL_LOCKS()") // the commit stands, and Close frees them too
	}
	return err
}

// place returns a table's database and its own name.
func (m *mysql) place(table Name) (within, name string) {
	if len(table) > 1 {
		return table[len(table)-2], table[len(table)-1]
	}
	return m.database, table[0]
}

// Columns does not use SHOW COLUMNS, which would lock a missing table's name until the transaction ended.
func (m *mysql) Columns(ctx context.Context, table Name) (columns []Column, _ error) {
	within, name := m.place(table)
	this := SQL("table_schema = ? AND table_name = ?", Text(within), Text(name))
	facts := tableFacts{uniques: map[string][]string{}}
	err := Each(ctx, m, SQL("SELECT column_name, CAST(column_type AS CHAR), extra FROM information_schema.columns WHERE ? ORDER BY ordinal_position", this), func(values [][]byte) error {
		columns = append(columns, mysqlColumn(string(values[0]), string(values[1])))
		facts.heedsOrder = facts.heedsOrder || strings.Contains(string(values[2]), "auto_increment")
		return nil
	})
	if columns == nil || err != nil {
		return nil, err
	}
	facts.columns = len(columns)
	err = Each(ctx, m, SQL("SELECT 'engine', t.engine, NULL FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine WHERE ? AND e.savepoints <> 'YES' "+
		"UNION ALL SELECT 'trigger', event_manipulation, NULL FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ? "+
		"UNION ALL SELECT 'loop', NULL, NULL FROM information_schema.key_column_usage WHERE ? AND referenced_table_name = table_name "+
		"UNION ALL SELECT 'unique', index_name, IF(sub_part IS NULL, column_name, NULL) FROM information_schema.statistics WHERE ? AND non_unique = 0",
		this, Text(within), Text(name), this, this), func(values [][]byte) error {
		switch which := string(values[1]); string(values[0]) {
		case "engine":
			facts.irreversible = "a " + which + " table"
		case "trigger":
			facts.triggers, facts.heedsOrder = facts.triggers || which == "INSERT", true
		case "loop":
			facts.heedsOrder = true
		default:
			facts.uniques[which] = append(facts.uniques[which], string(values[2]))
		}
		return nil
	})
	for i := range columns {
		columns[i].of = facts
	}
	return columns, err
}
