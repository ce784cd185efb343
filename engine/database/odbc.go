package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/odbc"
	"github.com/partita-etl/partita/schema"
)

// odbcConn is a connection to any product through its ODBC driver.
type odbcConn struct {
	*product
	conn     *odbc.Conn
	receipts Name
	// begun is set while a transaction is open, and fresh until that has run a statement.
	begun, fresh bool
	reads        bool // and that is all
}

func (p *product) connect(ctx context.Context, a *odbcAddress, e Endpoint, password string) (*odbcConn, error) {
	settings, err := a.connectionString(p, e, password)
	if err != nil {
		return nil, err
	}
	conn, err := odbc.Connect(ctx, settings, cmp.Or(a.encoding, p.encoding, odbc.UTF16))
	if err != nil {
		return nil, p.classify(err)
	}
	conn.Untyped, conn.SingleBinaries, conn.KnownWide = p.untyped, p == sqliteProduct, a.encoding == odbc.UTF16
	return &odbcConn{product: p, conn: conn, receipts: e.Receipts}, nil
}

// ready gives the session its settings.
func (c *odbcConn) ready(ctx context.Context, e Endpoint) (Conn, error) {
	var err error
	if c.product == unknownProduct {
		c.product, err = describedProduct(ctx, c.conn)
	} else if c.session != nil {
		err = run(ctx, c, c.session(e, c.conn.Text(odbc.DBMSName))...)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *odbcConn) render(s Statement) (text string, parameters []odbc.Parameter, values [][]byte, _ error) {
	if err := c.checkNames(s); err != nil {
		return "", nil, nil, err
	}
	s = slices.Clone(s)
	for i, part := range s {
		if part.Bare {
			s[i].Name = part.Name.folded(c.traits().fold)
		}
	}
	quote := cmp.Or(c.quote, `"`)
	text, args := s.render(notation{open: quote, shut: quote, mark: "?"})
	for _, arg := range args {
		var value []byte
		if !arg.Null && arg.Type.Kind == schema.TimestampTZ && !c.needsZoneMinutes { // it may meet one that is kept as text
			value = []byte(arg.Text)
		} else if !arg.Null {
			value = odbcSpelling([]byte{}, arg.Type.Kind, []byte(arg.Text))
		}
		if c.endsAtZero && slices.Contains(value, 0) {
			return "", nil, nil, errors.New("a bound value has a zero byte, at which the driver would end it")
		}
		parameters, values = append(parameters, c.parameter(Column{loaded: arg.Type})), append(values, value)
	}
	c.fresh = false
	return text, parameters, values, nil
}

func (c *odbcConn) Exec(ctx context.Context, s Statement) (int64, error) {
	text, parameters, values, err := c.render(s)
	if err != nil {
		return 0, err
	}
	if verb := firstWord(text); c.begun && c.traits().ddlCommits && slices.Contains(definingVerbs, verb) {
		return 0, fmt.Errorf("%s cannot be part of a transaction in %s; put it in an sql step with transaction = false", verb, c.name)
	}
	statement, err := c.conn.Direct(ctx, text)
	if err != nil {
		return 0, c.classify(err)
	}
	defer statement.Close()
	changed, err := statement.Execute(parameters, values)
	return changed, c.classify(err)
}

var definingVerbs = []string{"ALTER", "COMMENT", "CREATE", "DROP", "GRANT", "RENAME", "REVOKE", "TRUNCATE"}

func firstWord(text string) string {
	for word := range strings.FieldsSeq(text) {
		return strings.ToUpper(word)
	}
	return ""
}

// Columns asks for no rows of the table, which finds it just as any later statement will.
func (c *odbcConn) Columns(ctx context.Context, table Name) (columns []Column, err error) {
	t, w := c.traits(), narrower{conn: c}
	if !c.begun {
		t = traits{}
	} else if t.save == "" && !c.survivesErrors {
		if listed, err := c.conn.HasTable(ctx, table); !listed || err != nil {
			return nil, c.classify(err)
		}
	}
	if err := w.say(ctx, t.save); err != nil {
		return nil, err
	}
	rows, err := c.query(ctx, SQL("SELECT * FROM ? WHERE 1 = 0", table))
	if err == nil {
		for _, described := range rows.Columns {
			columns = append(columns, c.column(described))
		}
		err = rows.Close()
	} else if c.isMissingTable(err) {
		err = w.say(ctx, t.undo)
	}
	if err != nil {
		return nil, c.classify(err)
	}
	return columns, w.say(ctx, t.release)
}

func (c *odbcConn) Begin(context.Context) error {
	if c.conn.Number(odbc.TransactionCapable) == odbc.NoTransactions {
		return errors.New("the driver has no transactions, so a failed job could not be undone; write with an sql step that has transaction = false")
	}
	if c.choosesIsolation { // an older snapshot would hide the rows of a job that this one has waited for
		_ = c.conn.Set(odbc.Isolation, odbc.ReadCommitted) // a database that lacks it has a stricter one
	}
	return c.begin()
}

func (c *odbcConn) begin() error {
	c.begun, c.fresh = true, true
	return c.classify(c.conn.Set(odbc.Autocommit, 0))
}

// ownViews stands for a snapshot where a transaction has none, so that nothing is lost by reading over several connections.
const ownViews = "none"

func (c *odbcConn) BeginRead(ctx context.Context, _ string) (snapshot string, _ error) {
	if c.viewsByStatement {
		snapshot = ownViews
	}
	if err := run(ctx, c, c.reading...); err != nil || c.conn.Number(odbc.TransactionCapable) == odbc.NoTransactions {
		return snapshot, err
	}
	_ = c.conn.Set(odbc.AccessMode, odbc.ReadOnly) // it is only a hint; nothing is committed either way
	c.reads = true
	return snapshot, c.begin()
}

func (c *odbcConn) Reserve(ctx context.Context, name Name) error {
	if c.reserve == nil {
		return nil
	}
	return c.reserve(ctx, c, name)
}

func (c *odbcConn) CheckDeferred(ctx context.Context) error { return run(ctx, c, c.checkDeferred...) }

func (c *odbcConn) Commit(context.Context) error { return c.end(c.conn.Commit()) }

func (c *odbcConn) Rollback(context.Context) error { return c.end(c.conn.Rollback()) }

// end goes back to committing each statement, but not after a failure, since that change commits too.
func (c *odbcConn) end(err error) error {
	if err == nil {
		c.begun, err = false, c.conn.Set(odbc.Autocommit, 1)
	}
	return c.classify(err)
}

func (c *odbcConn) Close() { c.conn.Close() }

func (c *odbcConn) traits() traits {
	t := c.product.traits()
	t.foldsAll = true
	return t
}

func (*odbcConn) packer([]Column) packer { return nil }
