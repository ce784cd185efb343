// Package broker says how to reach a message broker, or its schema registry.
package broker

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
	"strings"
	"time"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/trust"
)

// Endpoint is a connection. It holds no secret.
type Endpoint struct {
	Name     string     `json:"name"`
	URL      string     `json:"url"`
	User     string     `json:"user,omitempty"`
	Password secret.Ref `json:"password,omitempty"`
}

// Form is what one system's URLs may have.
type Form struct {
	Schemes []string
	Hosts   bool                // several, with commas between
	Path    bool                // after the host
	Options map[string][]string // besides those that name certificates: the values of each, or nil for any
}

// Address is the parts of a URL.
type Address struct {
	Scheme, User, Path string
	Hosts              []string // each with its port, if it has one
	Options            url.Values
}

var certificateOptions = map[string][]string{"ca_file": nil, "cert_file": nil, "key_file": nil}

// Parse checks a URL.
func (f Form) Parse(text string) (a Address, _ error) {
	scheme, rest, _ := strings.Cut(text, "://")
	if !slices.Contains(f.Schemes, scheme) {
		return a, fmt.Errorf("it does not start with %s://", strings.Join(f.Schemes, ":// or "))
	}
	end := strings.IndexAny(rest+"/", "/?#")
	for host := range strings.SplitSeq(rest[:end], ",") {
		u, err := url.Parse(scheme + "://" + host + rest[end:])
		if err != nil {
			return a, errors.Unwrap(err)
		} else if u.Hostname() == "" {
			return a, errors.New("it lacks a host")
		}
		a = Address{Scheme: scheme, User: cmp.Or(a.User, u.User.Username()), Path: strings.TrimSuffix(u.EscapedPath(), "/"), Hosts: append(a.Hosts, u.Host)}
		if a.Options, err = url.ParseQuery(u.RawQuery); err != nil {
			return a, err
		}
	}
	switch {
	case len(a.Hosts) > 1 && !f.Hosts:
		return a, errors.New("it has more than one host")
	case a.Path != "" && !f.Path:
		return a, errors.New("it has a path")
	case a.Options.Has("cert_file") != a.Options.Has("key_file"):
		return a, errors.New("it has only one of cert_file and key_file")
	}
	return a, f.checkOptions(a.Options)
}

func (f Form) checkOptions(options url.Values) error {
	known := maps.Clone(certificateOptions)
	maps.Copy(known, f.Options)
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if values, taken := known[name]; !taken {
			return fmt.Errorf("it has the option %q, which is none of %s", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		} else if values != nil && !slices.Contains(values, options.Get(name)) {
			return fmt.Errorf("its option %s must be %s", name, strings.Join(values, " or "))
		}
	}
	return nil
}

// Identity is the same for endpoints that name the same servers.
func (e Endpoint) Identity(f Form) string {
	a, err := f.Parse(e.URL)
	if err != nil { // it waits for a parameter
		return e.URL
	}
	return strings.Join(slices.Sorted(slices.Values(a.Hosts)), ",") + a.Path
}

// Failed names the connection in an error, and marks one that may pass.
func (e Endpoint) Failed(err error) error {
	if err == nil {
		return nil
	}
	return fault.OfNetwork(&failure{e, err})
}

type failure struct {
	Endpoint
	cause error
}

func (f *failure) Error() string { return fmt.Sprintf("%s (%s): %s", f.Name, f.URL, f.cause) }
func (f *failure) Unwrap() error { return f.cause }

// Cause returns an error without the connection that Failed has named in it.
func Cause(err error) error {
	if f, named := errors.AsType[*failure](err); named {
		return f.cause
	}
	return err
}

// Access is all that it takes to connect.
type Access struct {
	Address
	Password string
	TLS      *tls.Config
}

// Access reads the endpoint's password and certificates.
func (e Endpoint) Access(f Form, vault *secret.Vault) (_ *Access, err error) {
	a := &Access{}
	if a.Address, err = f.Parse(e.URL); err == nil {
		a.Password, err = vault.Read(e.Password)
	}
	if a.User = cmp.Or(e.User, a.User); err == nil {
		a.TLS, err = trust.Config(vault.Root, a.Options.Get("ca_file"))
	}
	if err == nil && a.Options.Has("cert_file") {
		var own tls.Certificate
		own, err = tls.LoadX509KeyPair(files.Resolve(vault.Root, a.Options.Get("cert_file")), files.Resolve(vault.Root, a.Options.Get("key_file")))
		a.TLS.Certificates = []tls.Certificate{own}
	}
	return a, e.Failed(err)
}

// TLSChoices are the values of the option tls.
var TLSChoices = []string{"verify", "none"}

// UsesTLS reports whether a host is spoken to through it. That is asked of each, since a broker may name others.
func (a *Address) UsesTLS(host string) bool {
	if a.Options.Has("tls") {
		return a.Options.Get("tls") != "none"
	}
	return !trust.IsLocal(host) || a.Options.Has("ca_file") || a.Options.Has("cert_file")
}

// Dial connects to a host and port.
func (a *Access) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	plain := &net.Dialer{Timeout: 30 * time.Second}
	if host, _, _ := net.SplitHostPort(address); a.UsesTLS(host) {
		return (&tls.Dialer{NetDialer: plain, Config: a.TLS}).DialContext(ctx, network, address)
	}
	return plain.DialContext(ctx, network, address)
}
