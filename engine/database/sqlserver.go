package database

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/partita-etl/partita/schema"
)

// Without snapshots, its readers and writers wait for each other.
var sqlServerDialect = &Dialect{
	Name: "SQL Server", Schemes: []string{"sqlserver"}, Form: "sqlserver://USER@HOST/DATABASE", OneWriter: true, LocksToSplit: true,
	CheckURL: urlChecker(parseSQLServer), open: openSQLServer,
}

type sqlServer struct {
	driven
	sqlServerGrammar
	newCopy func(ctx context.Context, table string, columns []string) bulkCopy
	// lockingLevel is the isolation of a reader where the database does not allow snapshots.
	lockingLevel string
}

func parseSQLServer(url string) (*address, error) {
	return parseServer(url, choices{"instance": nil, "redirects": followsRedirects, "isolation": {"read_committed"}})
}

// sqlServerSettings make a value that does not fit an error, which ends only its statement.
const sqlServerSettings = `SET XACT_ABORT, NOCOUNT, IMPLICIT_TRANSACTIONS, NUMERIC_ROUNDABORT OFF;
SET ANSI_WARNINGS, ANSI_NULLS, ANSI_PADDING, ARITHABORT, QUOTED_IDENTIFIER ON; SET TEXTSIZE 2147483647; SET LOCK_TIMEOUT %d;`

func openSQLServer(ctx context.Context, e Endpoint, root, password string) (Conn, error) {
	a, err := parseSQLServer(e.URL)
	if err != nil {
		return nil, err
	}
	config, err := sqlServerConfig(a, root)
	if err != nil {
		return nil, err
	}
	s := &sqlServer{driven: driven{line: a.newDialer(a.host), driver: sqlServerRules{}}, lockingLevel: "SERIALIZABLE"}
	if a.options.Has("isolation") {
		s.lockingLevel = "READ COMMITTED"
	}
	s.newCopy = func(ctx context.Context, table string, columns []string) bulkCopy {
		bulk := s.conn.(*mssql.Conn).CreateBulkContext(ctx, table, columns)
		// Without these, it would skip constraints and triggers, and put a default in the place of a null.
		bulk.Options = mssql.BulkOptions{CheckConstraints: true, FireTriggers: true, KeepNulls: true}
		return bulk
	}
	config.User, config.Password = cmp.Or(e.User, a.user), password
	connector := mssql.NewConnectorConfig(config)
	connector.Dialer = s.line
	if err := s.connect(ctx, connector, fmt.Sprintf(sqlServerSettings, min(e.LockTimeout.Milliseconds(), 1<<31-1))); err != nil {
		return nil, err
	}
	return s, nil
}

// sqlServerConfig states the encryption, as the driver would by default trust any server.
func sqlServerConfig(a *address, root string) (msdsn.Config, error) {
	security, err := a.security(root, a.host)
	if err != nil {
		return msdsn.Config{}, err
	}
	options := url.Values{"database": {a.database}, "app name": {"partita"}, "encrypt": {"disable"}, "packet size": {"16383"}, "disableretry": {"true"}}
	if security != nil {
		options.Set("encrypt", "true")
		security.DynamicRecordSizingDisabled = true // the server wants each packet in one record
	}
	dsn := url.URL{Scheme: "sqlserver", Host: net.JoinHostPort(a.host, a.port), Path: a.options.Get("instance"), RawQuery: options.Encode()}
	config, err := msdsn.Parse(dsn.String())
	config.TLSConfig, config.Protocols = security, []string{"tcp"}
	return config, err
}

type sqlServerRules struct{}

func (sqlServerRules) notation() notation {
	return notation{open: "[", shut: "]", mark: "@p", numbered: true}
}

// bound sends text, which SQL Server reads alike in every language if it is in ISO's form and is cast to one of the newer types.
func (sqlServerRules) bound(a Arg) (string, driver.Value, error) {
	switch t := a.Type; {
	case t.Kind == schema.Binary:
		raw, err := unhexed([]byte(a.Text))
		return "CAST(? AS VARBINARY(MAX))", raw, err
	case t.IsString() || a.Null:
		return "?", a.Text, nil
	case t.IsFloat():
		f, err := strconv.ParseFloat(a.bare(), 64)
		return "?", f, err
	}
	return "CAST(? AS " + sqlServerGrammar{}.typeName(a.Type, false) + ")", a.bare(), nil
}

func (sqlServerRules) formOf(typeName string) form {
	switch typeName {
	case "DECIMAL", "MONEY", "SMALLMONEY":
		return form{}
	case "UNIQUEIDENTIFIER":
		return form{bytes: func(dst, raw []byte) []byte {
			var id mssql.UniqueIdentifier
			_ = id.Scan(raw) // it has 16 bytes
			return append(dst, strings.ToLower(id.String())...)
		}}
	case "SQL_VARIANT":
		return form{unread: true}
	case "DATE":
		return form{layout: "2006-01-02"}
	case "TIME":
		return form{layout: clockLayout}
	case "DATETIMEOFFSET":
		return form{layout: zonedLayout}
	}
	return binaryForm // text comes as strings
}

var (
	// An overflow, a null, a constraint, a view's check option, an index entry that is too large, a duplicate, and a string that is too long.
	sqlServerRefusals = []int{220, 232, 242, 515, 547, 550, 1946, 2601, 2627, 2628, 4869, 8115, 8152}
	// A killed session, a deadlock, a lock timeout, a conflict of snapshots, a shutdown, and Azure's limits and moves.
	sqlServerPassing = []int{596, 1205, 1222, 3960, 3961, 6005, 10928, 10929, 40197, 40501, 40613, 49918}
)

// firstOwnError is the least number of one that a trigger raises.
const firstOwnError = 50000

func (sqlServerRules) explain(err error) error {
	server, ok := errors.AsType[mssql.Error](err)
	if !ok {
		return nil
	}
	if len(server.All) > 0 { // the later ones say only that the statement has ended
		server = server.All[0]
	}
	number, refusals := int(server.Number), sqlServerRefusals
	if number >= firstOwnError {
		refusals = []int{number}
	}
	return classified(fmt.Sprintf("%s (error %d)", server.Message, number), number, refusals, sqlServerPassing)
}

func (s *sqlServer) Begin(ctx context.Context) error { return s.begin(ctx) }

func (s *sqlServer) allowsSnapshots(ctx context.Context) (bool, error) {
	found, err := First(ctx, s, SQL("SELECT 1 FROM sys.databases WHERE name = DB_NAME() AND snapshot_isolation_state = 1"))
	return found != nil, err
}

// BeginRead cannot forbid writing, but nothing commits its transaction.
func (s *sqlServer) BeginRead(ctx context.Context, _ string) (string, error) {
	level := s.lockingLevel
	allowed, err := s.allowsSnapshots(ctx)
	if allowed {
		level = "SNAPSHOT"
	}
	if err == nil {
		err = s.say(ctx, "SET TRANSACTION ISOLATION LEVEL "+level)
	}
	if err == nil {
		err = s.begin(ctx)
	}
	return "", err
}

func (s *sqlServer) freeze(ctx context.Context, tables []Name) bool {
	allowed, _ := s.allowsSnapshots(ctx)
	return allowed && s.say(ctx, fmt.Sprint("SET LOCK_TIMEOUT ", 1000*freezeSeconds)) == nil && s.begin(ctx) == nil && s.glance(ctx, tables, " WITH (TABLOCK, HOLDLOCK)") == nil
}

// beginFrozen reads a row, since a snapshot is taken only then.
func (s *sqlServer) beginFrozen(ctx context.Context, tables []Name) error {
	if _, err := s.BeginRead(ctx, ""); err != nil {
		return err
	}
	return s.glance(ctx, tables, "")
}

func (s *sqlServer) glance(ctx context.Context, tables []Name, hints string) error {
	for _, table := range tables {
		if _, err := First(ctx, s, SQL("SELECT TOP (1) 1 FROM ?"+hints, table)); err != nil {
			return err
		}
	}
	return nil
}

func (s *sqlServer) Reserve(ctx context.Context, table Name) error {
	got, err := First(ctx, s, SQL("DECLARE @got INT, @name NVARCHAR(255) = ?; EXEC @got = sp_getapplock @Resource = @name, @LockMode = 'Exclusive'; SELECT @got",
		Text("partita table "+strings.ToLower(table[len(table)-1]))))
	if err == nil && (got == nil || strings.HasPrefix(got[0], "-")) {
		return stillReserved(table)
	}
	return err
}

func (s *sqlServer) CheckDeferred(ctx context.Context) error {
	state, err := First(ctx, s, SQL("SELECT XACT_STATE(), @@TRANCOUNT"))
	if err == nil && !slices.Equal(state, []string{"1", "1"}) {
		return errors.New("a trigger or a routine has ended the transaction, or has left one of its own open")
	}
	return err
}

// Columns follows a synonym within the table's database.
func (s *sqlServer) Columns(ctx context.Context, table Name) (columns []Column, _ error) {
	if strings.HasPrefix(table[0], "#") {
		table = Name{"tempdb", "dbo", table[0]}
	}
	catalogue := append(slices.Clone(table[:max(len(table)-2, 0)]), "sys")
	name := Text(table.quoted("[", "]"))
	err := Each(ctx, s, SQL("SELECT name, TYPE_NAME(system_type_id), max_length, [precision], scale, is_identity, CAST(COLLATIONPROPERTY(collation_name, 'CodePage') AS INT) "+
		"FROM ?.columns WHERE object_id = OBJECT_ID(COALESCE((SELECT base_object_name FROM ?.synonyms WHERE object_id = OBJECT_ID(?)), ?)) ORDER BY column_id",
		catalogue, catalogue, name, name), func(values [][]byte) error {
		n := numbersOf(values[2:])
		columns = append(columns, sqlServerColumn(string(values[0]), sqlServerType{string(values[1]), n[0], n[1], n[2], n[3] == 1, n[4]}))
		return nil
	})
	return columns, err
}

// numbersOf returns a catalogue's whole numbers, with 0 for a null.
func numbersOf(values [][]byte) []int {
	numbers := make([]int, len(values))
	for i, value := range values {
		numbers[i], _ = strconv.Atoi(string(value))
	}
	return numbers
}
