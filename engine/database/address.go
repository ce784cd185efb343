package database

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/partita-etl/partita/engine/trust"
)

// address is a URL of the form SCHEME://USER@HOST:PORT/DATABASE or SCHEME:ALIAS.
type address struct {
	user, host, port, database string
	alias                      string
	options                    url.Values
}

// choices has, for each option of a URL, the values that it takes. With none, it takes any.
type choices map[string][]string

// parseAddress takes the options tls and ca_file, and some more.
func parseAddress(text string, more choices) (*address, error) {
	u, err := url.Parse(text)
	if err == nil && u.Scheme == "oracle" && strings.Contains(u.Opaque, "/") { // Easy Connect stands wherever an alias can
		u, err = url.Parse(strings.Replace(text, ":", "://", 1))
	}
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	a := &address{user: u.User.Username(), host: u.Hostname(), port: u.Port(), database: strings.TrimPrefix(u.Path, "/"), alias: u.Opaque}
	if a.options, err = url.ParseQuery(u.RawQuery); err != nil {
		return nil, err
	}
	known := choices{"tls": {"verify", "unverified", "none"}, "ca_file": nil}
	maps.Copy(known, more)
	for _, name := range slices.Sorted(maps.Keys(a.options)) {
		switch values, isKnown := known[name]; {
		case !isKnown:
			return nil, fmt.Errorf("there is no option %s; there are %s", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		case len(a.options[name]) > 1 || a.options.Get(name) == "":
			return nil, fmt.Errorf("the option %s needs one value", name)
		case values != nil && !slices.Contains(values, a.options.Get(name)):
			return nil, fmt.Errorf("the option %s is one of %s", name, strings.Join(values, ", "))
		}
	}
	switch port, err := strconv.ParseUint(cmp.Or(a.port, "1"), 10, 16); {
	case err != nil || port == 0:
		return nil, fmt.Errorf("%s is not a port", a.port)
	case u.Fragment != "":
		return nil, errors.New("a # must be written as %23")
	case a.options.Has("ca_file") && cmp.Or(a.options.Get("tls"), "verify") != "verify":
		return nil, errors.New("with that tls, ca_file would not be used")
	}
	return a, nil
}

// parseServer is parseAddress where there are no aliases.
func parseServer(text string, more choices) (*address, error) {
	a, err := parseAddress(text, more)
	if err == nil && (a.host == "" || a.database == "") {
		err = errors.New("it must name a host and a database")
	}
	return a, err
}

// urlChecker returns a Dialect's CheckURL.
func urlChecker(parse func(string) (*address, error)) func(string) error {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

// security returns how to speak to a host, or nil for plain text. Only this machine gets that unasked.
func (a *address) security(root, host string) (*tls.Config, error) {
	asked, caFile := a.options.Get("tls"), a.options.Get("ca_file")
	if asked == "none" || asked == "" && caFile == "" && trust.IsLocal(host) {
		return nil, nil
	}
	config, err := trust.Config(root, caFile)
	if err == nil {
		config.ServerName, config.InsecureSkipVerify = host, asked == "unverified"
	}
	return config, err
}

const connectTimeout = 30 * time.Second

// dialer keeps a driver to the hosts that the user named, and can end its connection whatever the driver is doing.
type dialer struct {
	opening context.Context // ends a dial, since the drivers are given none that can end
	hosts   []string
	follows bool // a server may send it on to any other

	mu   sync.Mutex
	open []net.Conn
	down bool
}

var followsRedirects = []string{"follow"}

func (a *address) newDialer(hosts ...string) *dialer {
	return &dialer{hosts: hosts, follows: a.options.Has("redirects")}
}

// DialContext is what the drivers call.
func (d *dialer) DialContext(ctx context.Context, network, to string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(to)
	if !d.follows && !slices.ContainsFunc(d.hosts, func(named string) bool { return strings.EqualFold(named, host) }) {
		return nil, fmt.Errorf("the server sends the connection on to %s; if that host may have the password too, add redirects=follow to the URL", host)
	}
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(cmp.Or(d.opening, ctx), network, to)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open = append(d.open, conn); d.down { // it hung up while this was dialled
		_ = conn.Close()
	}
	return conn, nil
}

// HostName has SQL Server's driver ask for hosts by their names.
func (d *dialer) HostName() string { return d.hosts[0] }

// hangUp makes the server roll back.
func (d *dialer) hangUp() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, conn := range d.open {
		_ = conn.Close() // it may be closed already
	}
	d.open, d.down = nil, true
}
