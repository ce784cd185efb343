// Package store reads and writes the files of S3, SFTP and HDFS. It knows nothing of stages or formats.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/secret"
)

// Endpoint is a folder of a store, and how to reach it. It may be shown and kept.
type Endpoint struct {
	Name       string     `json:"name"` // as it is referred to
	URL        string     `json:"url"`
	User       string     `json:"user,omitempty"`
	Password   secret.Ref `json:"password,omitempty"`
	PrivateKey secret.Ref `json:"private_key,omitempty"`
}

// kind is a kind of store.
type kind struct {
	port       string
	options    []string
	check      func(*address) error
	connect    func(context.Context, *dialing) (backend, error)
	session    bool // it has one connection, which must be closed to stop a call, and made anew once it is lost
	rangeBytes int  // the most that is worth asking for at once
	streams    bool // its backend is a streamer
}

var kinds = map[string]kind{
	"s3":   {options: []string{"endpoint", "region", "credentials", "ca_file"}, check: checkS3, connect: connectS3, streams: true, rangeBytes: firstPartBytes},
	"sftp": {port: "22", options: []string{"known_hosts", "host_key", "atomic"}, check: checkSFTP, connect: connectSFTP, session: true, rangeBytes: 2 << 20},
	"hdfs": {port: "8020", options: []string{"conf", "keytab"}, check: checkHDFS, connect: connectHDFS, session: true, rangeBytes: 8 << 20},
}

// Schemes returns those of the stores' URLs.
func Schemes() []string { return slices.Sorted(maps.Keys(kinds)) }

// address is an endpoint with its URL taken apart.
type address struct {
	Endpoint
	kind
	url     *url.URL
	options url.Values
}

func (e Endpoint) parse() (*address, error) {
	u, err := url.Parse(e.URL)
	if err != nil || kinds[u.Scheme].connect == nil || !strings.HasPrefix(e.URL, u.Scheme) || u.Hostname() == "" || u.Fragment != "" {
		return nil, errors.New("this is not the URL of a file store")
	}
	a := &address{Endpoint: e, kind: kinds[u.Scheme], url: u}
	a.User = cmp.Or(e.User, u.User.Username())
	// A fingerprint has plus signs, which would be read as spaces.
	if a.options, err = url.ParseQuery(strings.ReplaceAll(u.RawQuery, "+", "%2B")); err != nil {
		return nil, fmt.Errorf("the URL's options cannot be read: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(a.options)) {
		if !slices.Contains(a.kind.options, name) {
			return nil, fmt.Errorf("%s has no option %q; it has %s", u.Scheme, name, strings.Join(a.kind.options, ", "))
		} else if values := a.options[name]; len(values) > 1 || values[0] == "" {
			return nil, fmt.Errorf("the option %s takes one value", name)
		}
	}
	if e.PrivateKey != "" && u.Scheme != "sftp" {
		return nil, errors.New("private_key is for SFTP")
	}
	return a, a.check(a)
}

// Check returns what is wrong with the endpoint, as far as that can be told without connecting.
func (e Endpoint) Check() error {
	_, err := e.parse()
	return err
}

func (a *address) choice(option string, choices ...string) error {
	if value := a.options.Get(option); value != "" && !slices.Contains(choices, value) {
		return fmt.Errorf("the option %s is one of %s", option, strings.Join(choices, ", "))
	}
	return nil
}

func (a *address) hostAndPort() string {
	return net.JoinHostPort(strings.ToLower(a.url.Hostname()), cmp.Or(a.url.Port(), a.port))
}

// CheckName returns why a file's name, or a pattern, does not lead to a place within the endpoint's folder.
func (e Endpoint) CheckName(name string) error {
	a, err := e.parse()
	switch clean := path.Clean(strings.TrimLeft(name, "/")); {
	case clean == "." || clean == ".." || strings.HasPrefix(clean, "../") || strings.ContainsRune(name, 0):
		return fmt.Errorf("%q does not name a file within the folder of %s", name, e.Name)
	case err == nil && path.IsAbs(name) && len(a.url.Path) > 1:
		return fmt.Errorf("%s starts with a slash, but %s has a folder of its own", name, e.Name)
	}
	return nil
}

// pathOf returns the server's own name for a file. Only SFTP has relative ones, which start where its user logs in.
func (a *address) pathOf(name string) string {
	if a.url.Scheme != "sftp" {
		return path.Join("/", a.url.Path, name)
	} else if inHome, ok := strings.CutPrefix(a.url.Path+"/", "/~/"); ok {
		return path.Join(".", inHome, name)
	}
	return path.Clean(path.Join(a.url.Path, name))
}

// Locate returns a file's place, which is the same through whichever endpoint leads there.
func (e Endpoint) Locate(name string) string {
	a, err := e.parse()
	if err != nil { // it may wait for a parameter
		return strings.TrimSuffix(strings.SplitN(e.URL, "?", 2)[0], "/") + path.Join("/", name)
	}
	server, within := a.hostAndPort(), a.pathOf(name)
	if a.url.Scheme == "s3" {
		server = a.bucketName()
	} else if !path.IsAbs(within) {
		within = path.Join("/~"+a.User, within)
	}
	// An IPv6 address in brackets would be a pattern.
	return a.url.Scheme + "://" + strings.NewReplacer("[", "(", "]", ")").Replace(server) + within
}

func (a *address) allowsGap() bool { return a.options.Get("atomic") == "false" }

// Publishing says how a file comes to be in place.
func (e Endpoint) Publishing() string {
	switch a, err := e.parse(); {
	case strings.HasPrefix(e.URL, "s3:"):
		return "is uploaded in parts that nothing can see, then published by completing that upload, which is atomic"
	case err == nil && a.allowsGap():
		return "is staged under a hidden name, then renamed; if the server must remove the old one first, there is none for a moment or, after a kill, until the next apply"
	}
	return "is staged under a hidden name, then published by one atomic rename"
}

// Secrets returns those that it takes to connect.
func (e Endpoint) Secrets() []secret.Ref { return []secret.Ref{e.Password, e.PrivateKey} }
