package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/partita-etl/partita/engine/hive"
	"github.com/partita-etl/partita/engine/trust"
	"github.com/partita-etl/partita/schema"
)

var hiveDialect = &Dialect{
	Name: "Hive", Schemes: []string{"hive"}, Form: "hive://USER@HOST/DATABASE", NoTransactions: true, Fold: strings.ToLower,
	CheckURL: func(text string) error {
		_, err := parseHive(text)
		return err
	},
	open: openHive,
}

type hiveConn struct {
	plainSQL
	conn *hive.Conn
}

func parseHive(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	options, err := url.ParseQuery(u.RawQuery)
	for name, values := range options {
		if option := name + "=" + strings.Join(values, ","); name != "ca_file" && option != "tls=none" && option != "auth=nosasl" {
			return nil, errors.New("its only options are ca_file=PATH, tls=none and auth=nosasl")
		}
	}
	if u.Hostname() == "" {
		return nil, errors.New("it has no host")
	}
	return u, err
}

func openHive(ctx context.Context, e Endpoint, root, password string) (Conn, error) {
	u, err := parseHive(e.URL)
	if err != nil {
		return nil, err
	}
	options := u.Query()
	config := hive.Config{
		Address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "10000")), Database: strings.TrimPrefix(u.Path, "/"),
		User: cmp.Or(e.User, u.User.Username()), Password: password, NoSASL: options.Has("auth"),
	}
	if !options.Has("tls") && (options.Has("ca_file") || !trust.IsLocal(u.Hostname())) {
		if config.TLS, err = trust.Config(root, options.Get("ca_file")); err != nil {
			return nil, err
		}
		config.TLS.ServerName = u.Hostname()
	}
	conn, err := hive.Dial(ctx, config)
	if err != nil {
		return nil, err
	}
	c := &hiveConn{plainSQL{names: hiveTypes, fold: strings.ToLower, ddlCommits: true}, conn}
	if !c.isSpark() { // Hive puts a table's name before each column's
		if err := run(ctx, c, SQL("SET hive.resultset.use.unique.column.names=false")); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

func (c *hiveConn) isSpark() bool { return strings.HasPrefix(c.conn.Server, "Spark") }

// hiveText puts each value in the text, as Hive binds none.
func hiveText(s Statement) (string, error) {
	var text strings.Builder
	for _, part := range s {
		if strings.Contains(part.Name.String(), "${") {
			return "", fmt.Errorf("the server would take a part of the name %s for a variable", part.Name)
		}
		if text.WriteString(part.Text + part.Name.quoted("`", "`")); part.Arg != nil {
			text.WriteString(hiveLiteral(*part.Arg))
		}
	}
	return text.String(), nil
}

func hiveLiteral(arg Arg) string {
	quoted := []byte{'\''}
	for _, c := range []byte(arg.Text) {
		if c < ' ' || strings.IndexByte(`'"\$;`, c) >= 0 { // the server replaces ${name} even between quotes
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		} else {
			quoted = append(quoted, c)
		}
	}
	switch text := string(quoted) + "'"; {
	case arg.Null:
		return "NULL"
	case arg.Type.Kind == schema.Binary:
		return "unhex(" + text + ")"
	case arg.Type.IsString() || arg.Type.Kind == schema.Time || arg.Type.Kind == schema.TimestampTZ:
		return text
	default:
		return "CAST(" + text + " AS " + hiveTypes.of(arg.Type, false) + ")"
	}
}

type hiveRows struct{ *hive.Rows }

func (r hiveRows) Names() []string { return r.Rows.Names }

func (c *hiveConn) Query(ctx context.Context, s Statement) (Rows, error) {
	text, err := hiveText(s)
	if err != nil {
		return nil, err
	}
	rows, err := c.conn.Run(ctx, text)
	return hiveRows{rows}, err
}

// Exec returns no count, as most servers give none.
func (c *hiveConn) Exec(ctx context.Context, s Statement) (int64, error) {
	rows, err := c.Query(ctx, s)
	if err != nil {
		return 0, err
	}
	return 0, rows.Close()
}

var errNoTransactions = errors.New("there are no transactions in Hive")

func (*hiveConn) Insert(context.Context, Name, []Column, Records) error { return errNoTransactions }
func (*hiveConn) Begin(context.Context) error                           { return errNoTransactions }
func (*hiveConn) Reserve(context.Context, Name) error                   { return errNoTransactions }
func (*hiveConn) CheckDeferred(context.Context) error                   { return errNoTransactions }
func (*hiveConn) Commit(context.Context) error                          { return errNoTransactions }
func (*hiveConn) Rollback(context.Context) error                        { return errNoTransactions }

func (*hiveConn) BeginRead(context.Context, string) (string, error) { return ownViews, nil }

func (c *hiveConn) Close() { c.conn.Close() }

func (c *hiveConn) traits() traits {
	return traits{ddlCommits: true, noConstraints: true, fold: c.fold}
}

func (*hiveConn) createTable(table Name, definitions Statement) Statement {
	return SQL("CREATE TABLE IF NOT EXISTS ? (?) STORED AS PARQUET", table, definitions)
}
