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
	"strings"

	ora "github.com/sijms/go-ora/v2"
	"github.com/sijms/go-ora/v2/configurations"
	"github.com/sijms/go-ora/v2/converters"
	"github.com/sijms/go-ora/v2/network"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/trust"
	"github.com/partita-etl/partita/schema"
)

var oracleDialect = &Dialect{
	Name: "Oracle", Schemes: []string{"oracle"}, Form: "oracle://USER@HOST/SERVICE", DDLCommits: true, LocksToSplit: true, DirectPath: true, Fold: strings.ToUpper,
	CheckURL: urlChecker(parseOracle), open: openOracle,
}

type oracle struct {
	driven
	oracleGrammar
	rules       oracleRules
	lockSeconds int64
	transaction string // the server's name for it
}

func parseOracle(url string) (*address, error) {
	a, err := parseAddress(url, choices{"tns_admin": nil, "sid": nil, "redirects": followsRedirects})
	if err == nil && a.alias == "" && (a.host == "" || (a.database == "") != a.options.Has("sid")) {
		err = errors.New("it must name a host and either a service or a sid, or else be oracle:TNS_ALIAS")
	}
	return a, err
}

// oracleSettings make the text of numbers and times the same everywhere, and have strings compare by their bytes.
const oracleSettings = `ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,' NLS_CALENDAR = 'GREGORIAN' NLS_COMP = 'BINARY' TIME_ZONE = '+00:00'`

func openOracle(ctx context.Context, e Endpoint, root, password string) (Conn, error) {
	a, err := parseOracle(e.URL)
	if err != nil {
		return nil, err
	}
	dsn, hosts, err := oracleDSN(a, root)
	if err != nil {
		return nil, err
	}
	if dsn.User = url.UserPassword(cmp.Or(e.User, a.user), password); dsn.User.Username() == "" || password == "" {
		return nil, errors.New("it needs a user and a password")
	}
	o := &oracle{lockSeconds: e.lockSeconds()}
	o.driven = driven{line: a.newDialer(hosts...), driver: &o.rules}
	connector := ora.NewConnector(dsn.String()).(*ora.OracleConnector)
	security, err := trust.Config(root, a.options.Get("ca_file"))
	if err != nil {
		return nil, err
	}
	security.InsecureSkipVerify = a.options.Get("tls") == "unverified"
	connector.WithTLSConfig(security)
	connector.Dialer(o.line)
	if err := o.connect(ctx, connector, oracleSettings); err != nil {
		return nil, err
	}
	err = Each(ctx, o, SQL("SELECT NLS_CHARSET_ID('CHAR_CS') FROM dual"), func(values [][]byte) error {
		o.rules.charset = converters.NewStringConverter(numbersOf(values)[0])
		return nil
	})
	if err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

// oracleDSN returns the driver's URL, without credentials, and the hosts that it names.
func oracleDSN(a *address, root string) (dsn *url.URL, hosts []string, _ error) {
	// The driver would take a DATE to be in the server's zone, and so move one that its summer time skips.
	options := url.Values{"SERVER LOCATION": {"UTC"}, "PREFETCH_ROWS": {"2048"}, "PROGRAM": {"partita"}}
	if a.alias == "" {
		security, err := a.security(root, a.host)
		port := "1521"
		if security != nil {
			port, options["SSL"] = "2484", []string{"true"}
		}
		if a.options.Has("sid") {
			options["SID"] = a.options["sid"]
		}
		return &url.URL{Scheme: "oracle", Host: net.JoinHostPort(a.host, cmp.Or(a.port, port)), Path: "/" + a.database, RawQuery: options.Encode()}, []string{a.host}, err
	}
	descriptor, err := lookUpAlias(root, a.options.Get("tns_admin"), a.alias)
	if err != nil {
		return nil, nil, err
	}
	servers, err := configurations.ExtractServers(descriptor)
	if err != nil || len(servers) == 0 {
		return nil, nil, fmt.Errorf("the alias %s has no ADDRESS of just a PROTOCOL, a HOST and a PORT", a.alias)
	}
	for _, server := range servers {
		if security, err := a.security(root, server.Addr); err != nil {
			return nil, nil, err
		} else if security != nil && !strings.EqualFold(server.Protocol, "tcps") {
			return nil, nil, fmt.Errorf("the alias %s reaches %s without TLS; give it PROTOCOL = TCPS, or add tls=none to the URL", a.alias, server.Addr)
		}
		hosts = append(hosts, server.Addr)
	}
	options.Set("connStr", descriptor)
	return &url.URL{Scheme: "oracle", Host: ":0", Path: "/", RawQuery: options.Encode()}, hosts, nil
}

type oracleRules struct {
	charset converters.IStringConverter // the database's
}

// A doubled quote would end one name and start another.
func (*oracleRules) notation() notation {
	return notation{open: `"`, shut: `"`, mark: ":", numbered: true, forbidden: `"`}
}

// holds reports whether the database has every character of a text. The driver would send a question mark for any other.
func (r *oracleRules) holds(text string) bool {
	return r.charset == nil || !strings.ContainsFunc(text, func(c rune) bool { return c > 0x7f }) || r.charset.Decode(r.charset.Encode(text)) == text
}

func (r *oracleRules) bound(a Arg) (string, driver.Value, error) {
	switch {
	case a.Type.Kind == schema.Binary:
		raw, err := unhexed([]byte(a.Text))
		return "?", raw, err
	case !r.holds(a.Text):
		return "?", ora.NVarChar(a.Text), nil
	}
	return oracleConversion(a.Type), a.bare(), nil
}

// oracleConversion returns the SQL that makes a value of its bare text. No number passes through a float or the driver's own encoding.
func oracleConversion(t schema.Type) string {
	const timestamp = "TO_TIMESTAMP(?, 'YYYY-MM-DD HH24:MI:SS.FF6')"
	switch {
	case t.IsExact() || t.Kind == schema.Bool:
		return "TO_NUMBER(?)"
	case t.IsFloat():
		return "TO_BINARY_DOUBLE(?)"
	case t.Kind == schema.Date:
		return "TO_DATE(?, 'YYYY-MM-DD')"
	case t.Kind == schema.Timestamp:
		return timestamp
	case t.Kind == schema.TimestampTZ:
		return "FROM_TZ(" + timestamp + ", '+00:00')"
	}
	return "?"
}

// formOf needs no rule for a NUMBER, which the driver gives as all of its digits.
func (*oracleRules) formOf(typeName string) form {
	switch {
	case strings.Contains(typeName, "TZ"):
		return form{layout: zonedLayout}
	case slices.Contains([]string{"XMLType", "OCIFileLocator", "REFCURSOR"}, typeName):
		return form{unread: true}
	}
	return binaryForm // text comes as strings
}

var (
	// A duplicate, a null, a view's check option, a number that is too large or none, a string that is too long, a date that is none,
	// a check, a foreign key, and a missing partition.
	oracleRefusals = []int{1, 1400, 1401, 1402, 1407, 1426, 1438, 1461, 1722, 1839, 1841, 1843, 1847, 1858, 1861, 2290, 2291, 2292, 12899, 14400}
	// Too many sessions, a lock timeout, a deadlock, a snapshot that is too old, and a listener that has no handler or no service yet.
	oraclePassing = []int{18, 20, 54, 60, 1555, 8176, 8177, 12514, 12516, 12519, 12520, 25408, 30006}
)

// oracleOwnErrors is the thousand that RAISE_APPLICATION_ERROR has.
const oracleOwnErrors = 20

func (*oracleRules) explain(err error) error {
	server, ok := errors.AsType[*network.OracleError](err)
	if !ok {
		return nil
	}
	message, _, _ := strings.Cut(server.Error(), " error occur at position")
	message, refusals := strings.Join(strings.Fields(message), " "), oracleRefusals
	if server.Bad() {
		return fault.Temporary(errors.New(message))
	} else if server.ErrCode/1000 == oracleOwnErrors {
		refusals = []int{server.ErrCode}
	}
	return classified(message, server.ErrCode, refusals, oraclePassing)
}

func (o *oracle) transactionID(ctx context.Context) (string, error) {
	id, err := First(ctx, o, SQL("SELECT DBMS_TRANSACTION.LOCAL_TRANSACTION_ID FROM dual"))
	return strings.Join(id, ""), err
}

// Begin has the server name the transaction at once, so that CheckDeferred can tell whether it is still the same.
func (o *oracle) Begin(ctx context.Context) (err error) {
	if err = o.begin(ctx); err == nil {
		err = o.say(ctx, "DECLARE id VARCHAR2(200) := DBMS_TRANSACTION.LOCAL_TRANSACTION_ID(TRUE); BEGIN NULL; END;")
	}
	if err == nil {
		o.transaction, err = o.transactionID(ctx)
	}
	return err
}

func (o *oracle) CheckDeferred(ctx context.Context) error {
	id, err := o.transactionID(ctx)
	if err != nil {
		return err
	} else if id != o.transaction {
		return errCommittedEarly
	}
	return o.say(ctx, "SET CONSTRAINTS ALL IMMEDIATE")
}

// BeginRead is not READ ONLY, which refuses a table that was created in the last few seconds. Nothing commits its transaction.
func (o *oracle) BeginRead(ctx context.Context, _ string) (string, error) {
	if err := o.begin(ctx); err != nil {
		return "", err
	}
	return "", o.say(ctx, "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE")
}

func (o *oracle) beginFrozen(ctx context.Context, _ []Name) error {
	_, err := o.BeginRead(ctx, "")
	return err
}

func (o *oracle) freeze(ctx context.Context, tables []Name) bool {
	return o.begin(ctx) == nil && run(ctx, o, SQL(fmt.Sprint("LOCK TABLE ? IN SHARE MODE WAIT ", freezeSeconds), list(tables))) == nil
}

// Reserve holds up every other writer of the table, since a lock by name would need a grant of DBMS_LOCK.
func (o *oracle) Reserve(ctx context.Context, table Name) error {
	const longestWait = 1_000_000
	return run(ctx, o, SQL(fmt.Sprint("LOCK TABLE ? IN SHARE ROW EXCLUSIVE MODE WAIT ", min(o.lockSeconds, longestWait)), table))
}

// mostSynonyms ends a chain that loops.
const mostSynonyms = 8

// Columns follows synonyms as Oracle does: the schema's own first, and then the public ones.
func (o *oracle) Columns(ctx context.Context, table Name) (columns []Column, _ error) {
	for range mostSynonyms {
		var owner, public Piece = SQL("SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')"), Text("PUBLIC")
		name := Text(table[len(table)-1])
		if len(table) > 1 {
			owner, public = Text(table[len(table)-2]), Text(table[len(table)-2])
		}
		err := Each(ctx, o, SQL("SELECT column_name, data_type, data_length, char_length, data_precision, data_scale FROM all_tab_columns "+
			"WHERE owner = ? AND table_name = ? ORDER BY column_id", owner, name), func(values [][]byte) error {
			n := numbersOf(values[2:])
			columns = append(columns, o.rules.column(string(values[0]), oracleType{string(values[1]), n[0], n[1], n[2], n[3], values[5] != nil}))
			return nil
		})
		if columns != nil || err != nil {
			return columns, err
		}
		table, err = First(ctx, o, SQL("SELECT table_owner, table_name FROM all_synonyms WHERE owner IN (?, ?) AND synonym_name = ? AND db_link IS NULL "+
			"ORDER BY CASE owner WHEN 'PUBLIC' THEN 1 ELSE 0 END", owner, public, name))
		if table == nil || err != nil {
			return nil, err
		}
	}
	return nil, nil
}
