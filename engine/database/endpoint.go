package database

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/secret"
)

// Endpoint is how to reach a database. It holds no secret.
type Endpoint struct {
	Name        string        `json:"name"`
	URL         string        `json:"url"`
	User        string        `json:"user,omitempty"`
	Password    secret.Ref    `json:"password,omitempty"`
	Receipts    Name          `json:"receipts"`
	LockTimeout time.Duration `json:"lock_timeout"`
	MayCreate   bool          `json:"may_create,omitempty"` // the database, if it is a file
}

// ParseName is ParseName in which each part that has no quotes is folded, as the database would.
func (e Endpoint) ParseName(text string) Name {
	if dialect := e.Dialect(); dialect != nil {
		return parseName(text, dialect.Fold)
	}
	return ParseName(text)
}

// Dialect returns the one that the URL's scheme picks, or nil.
func (e Endpoint) Dialect() *Dialect {
	scheme, _, _ := strings.Cut(e.URL, ":")
	if i := slices.IndexFunc(Dialects, func(d *Dialect) bool { return slices.Contains(d.Schemes, scheme) }); i >= 0 {
		return Dialects[i]
	}
	return nil
}

// CheckURL says what is wrong with the URL, where its dialect can tell without connecting.
func (e Endpoint) CheckURL() error {
	if dialect := e.Dialect(); dialect != nil && dialect.CheckURL != nil {
		return dialect.CheckURL(e.URL)
	}
	return nil
}

// lockSeconds is LockTimeout for a server that takes whole seconds.
func (e Endpoint) lockSeconds() int64 {
	return max(int64((e.LockTimeout+time.Second-1)/time.Second), 1)
}

// Identity is the same for endpoints that can share a transaction.
func (e Endpoint) Identity() string {
	if file, ok := e.File(""); ok {
		return file
	}
	return url.User(e.User).String() + " " + e.URL
}

// Open connects. Relative paths start at the vault's root.
func (e Endpoint) Open(ctx context.Context, vault *secret.Vault) (Conn, error) {
	password, err := vault.Read(e.Password)
	var conn Conn
	if err == nil {
		conn, err = e.Dialect().open(ctx, e, vault.Root, password)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s (%s): %w", e.Name, e.URL, fault.Advised(err, "Check its url and its password. partita connections tries each connection."))
	}
	return conn, nil
}

// UsualSchema returns the one in which a table with no stated schema is, unless the server has been told otherwise. It is empty if that is not known.
func (e Endpoint) UsualSchema() string {
	address, err := url.Parse(e.URL)
	if err != nil {
		return ""
	}
	database, within, _ := strings.Cut(strings.TrimPrefix(address.Path, "/"), "/")
	switch e.Dialect() {
	case postgresDialect:
		first, _, _ := strings.Cut(address.Query().Get("search_path"), ",")
		return cmp.Or(first, "public")
	case snowflakeDialect:
		return cmp.Or(within, "public")
	case sqliteDialect:
		return "main"
	case sqlServerDialect:
		return "dbo"
	case mysqlDialect, teradataDialect:
		return database
	case hiveDialect:
		return cmp.Or(database, "default")
	case oracleDialect, db2Dialect:
		return cmp.Or(e.User, address.User.Username())
	}
	return ""
}
