package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/odbc"
	"github.com/partita-etl/partita/engine/trust"
	"github.com/partita-etl/partita/schema/lazy"
)

var odbcDialect = &Dialect{Name: "ODBC", Schemes: []string{"odbc"}, Form: "odbc:DSN", OneWriter: true, CheckURL: checkODBC, open: openODBC}

// products are those that an odbc URL is recognized as, by the name for its dialect option.
var products = map[string]*product{
	"postgres": postgresProduct, "sqlite": sqliteProduct,
	"db2": db2Product, "teradata": teradataProduct, "netezza": netezzaProduct, "snowflake": snowflakeProduct,
	"standard": unknownProduct,
}

// setting is a keyword of a connection string, and its value.
type setting struct{ keyword, value string }

// odbcAddress is what a URL says.
type odbcAddress struct {
	dsn                        string
	user, host, port, database string
	caFile                     string
	plain                      bool // it says tls=none
	encoding                   odbc.Encoding
	product                    *product
	options                    []setting // for the driver
}

var keywordForm = lazy.Regexp(`^\w[\w .-]*$`)

func parseODBC(text string) (*odbcAddress, error) {
	u, err := url.Parse(text)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	a := &odbcAddress{user: u.User.Username(), host: u.Hostname(), port: u.Port(), database: strings.TrimPrefix(u.Path, "/"), product: products[u.Scheme]}
	if a.dsn, err = url.PathUnescape(u.Opaque); err != nil || strings.ContainsAny(a.dsn, ";={}") || u.Fragment != "" {
		return nil, errors.New("this is not the name of a data source; give a driver's keywords after it, as ?KEYWORD=VALUE&KEYWORD=VALUE")
	}
	options, err := url.ParseQuery(u.RawQuery)
	for _, keyword := range slices.Sorted(maps.Keys(options)) {
		err = cmp.Or(err, a.take(keyword, options[keyword]))
	}
	switch hasDriver := indexOf(a.options, "driver") >= 0; {
	case err != nil:
		return nil, err
	case a.dsn == "" && !hasDriver && (a.host == "" || u.Scheme == "odbc"):
		return nil, errors.New("it names no data source, and has no option driver=NAME")
	case (a.plain || a.caFile != "") && (a.host == "" || u.Scheme == "odbc" || u.Scheme == "snowflake"):
		return nil, errors.New("tls and ca_file cannot be set here; use the driver's own keywords")
	case a.product != products[u.Scheme] && u.Scheme != "odbc":
		return nil, errors.New("only an odbc URL takes a dialect")
	}
	return a, nil
}

func (a *odbcAddress) take(keyword string, values []string) error {
	value, known := values[0], true
	switch keyword {
	case "ca_file":
		a.caFile = value
	case "tls":
		a.plain, known = true, value == "none"
	case "encoding":
		a.encoding, known = map[string]odbc.Encoding{"utf8": odbc.UTF8, "utf16": odbc.UTF16}[value]
	case "dialect":
		a.product, known = products[value]
	default:
		known = keywordForm().MatchString(keyword) && indexOf(a.options, keyword) < 0
		a.options = append(a.options, setting{keyword, value})
	}
	if !known || len(values) > 1 {
		return fmt.Errorf("the option %s=%s is unknown, or is given twice", keyword, value)
	}
	return nil
}

func checkODBC(text string) error {
	_, err := parseODBC(text)
	return err
}

func indexOf(settings []setting, keyword string) int {
	return slices.IndexFunc(settings, func(s setting) bool { return strings.EqualFold(s.keyword, keyword) })
}

// needsTLS reports whether a URL with a host leaves no leave for plain text.
func (a *odbcAddress) needsTLS() bool { return !a.plain && (a.caFile != "" || !trust.IsLocal(a.host)) }

// connectionString has the URL's own options in the place of any that would be derived from it.
func (a *odbcAddress) connectionString(p *product, e Endpoint, password string) (string, error) {
	all := []setting{{"DSN", a.dsn}}
	if a.dsn == "" {
		all = []setting{{"DRIVER", p.driver}}
	}
	if a.host != "" && p.locate != nil {
		located, err := p.locate(a)
		if err != nil {
			return "", err
		}
		all = append(all, located...)
	} else if a.host != "" {
		all = append(all, setting{"Server", a.host}, setting{"Port", a.port}, setting{"Database", a.database})
	}
	all = append(all, setting{"UID", cmp.Or(e.User, a.user)}, setting{"PWD", password})
	for _, option := range a.options {
		if i := indexOf(all, option.keyword); i >= 0 {
			all[i].value = option.value
		} else {
			all = append(all, option)
		}
	}
	if p.required != nil {
		for _, s := range p.required(e) {
			if i := indexOf(all, s.keyword); i < 0 {
				all = append(all, s)
			} else if !strings.EqualFold(all[i].value, s.value) {
				return "", fmt.Errorf("the option %s must be %s", s.keyword, s.value)
			}
		}
	}
	return joinSettings(all)
}

func joinSettings(settings []setting) (string, error) {
	var parts []string
	for _, s := range settings {
		switch {
		case strings.ContainsRune(s.value, 0):
			return "", fmt.Errorf("the value of %s has a zero byte", s.keyword)
		case strings.ContainsAny(s.value, ";{}") || strings.TrimSpace(s.value) != s.value ||
			s.keyword == "PWD" && strings.ContainsAny(s.value, "+%"): // PostgreSQL's driver would decode it as a URL
			parts = append(parts, s.keyword+"={"+strings.ReplaceAll(s.value, "}", "}}")+"}")
		case s.value != "":
			parts = append(parts, s.keyword+"="+s.value)
		}
	}
	return strings.Join(parts, ";"), nil
}

// recognized has the product that each URL was found to lead to.
var recognized sync.Map

// openODBC connects twice to a product that it does not know beforehand, as some settings can only be given at the start.
func openODBC(ctx context.Context, e Endpoint, root, password string) (Conn, error) {
	a, err := parseODBC(e.URL)
	if err != nil {
		return nil, err
	}
	if a.caFile != "" {
		a.caFile = files.Resolve(root, a.caFile)
	}
	if found, known := recognized.Load(e.URL); known {
		a.product = found.(*product)
	}
	c, err := cmp.Or(a.product, unknownProduct).connect(ctx, a, e, password)
	if err == nil && a.product == nil {
		p := productOf(c.conn.Text(odbc.DBMSName))
		if recognized.Store(e.URL, p); p != unknownProduct {
			c.Close()
			c, err = p.connect(ctx, a, e, password)
		}
	}
	if err != nil {
		return nil, err
	}
	return c.ready(ctx, e)
}

func productOf(dbms string) *product {
	for _, p := range products {
		if p.dbms != "" && strings.HasPrefix(strings.ToLower(dbms), p.dbms) {
			return p
		}
	}
	return unknownProduct
}
