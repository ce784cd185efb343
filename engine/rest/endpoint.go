package rest

import (
	"cmp"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/partita-etl/partita/engine/secret"
)

// Schemes are those of a service's URL.
var Schemes = []string{"http", "https"}

// Endpoint is how to reach a service. It holds no secret.
type Endpoint struct {
	Name     string     `json:"name"`
	URL      string     `json:"url"`
	User     string     `json:"user,omitempty"` // with a TokenURL, the client's ID
	Password secret.Ref `json:"password,omitempty"`

	Key          secret.Ref `json:"key,omitempty"` // a bearer token, unless one of the next two says where it goes
	KeyHeader    string     `json:"key_header,omitempty"`
	KeyParameter string     `json:"key_parameter,omitempty"`
	TokenURL     string     `json:"token_url,omitempty"`
	Scopes       []string   `json:"scopes,omitempty"`

	CAFile   string        `json:"ca_file,omitempty"`
	Interval time.Duration `json:"interval,omitempty"` // the least from one request to the next
	Timeout  time.Duration `json:"timeout"`
	Retries  int           `json:"retries"`
}

// ParseURL reads that of a service, or of its tokens.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("this is not an HTTP URL")
	case u.User != nil || u.Fragment != "":
		return nil, errors.New("the URL of a service has no user, password or fragment")
	}
	return u, nil
}

// originOf returns what two URLs must share for the credentials of one to go to the other.
func originOf(u *url.URL) string {
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
}

// Locate returns the URL of a path and query, which are escaped already, below the service's own.
func (e *Endpoint) Locate(target string) string {
	base, ownQuery, _ := strings.Cut(e.URL, "?")
	path, query, _ := strings.Cut(target, "?")
	if path != "" {
		base = strings.TrimSuffix(base, "/") + "/" + strings.TrimPrefix(path, "/")
	}
	return withQuery(withQuery(base, ownQuery), query)
}

func withQuery(address, query string) string {
	switch {
	case query == "":
		return address
	case strings.Contains(address, "?"):
		return address + "&" + query
	}
	return address + "?" + query
}

// ParseRate reads a limit such as 10/s or 1000/15m, and returns the time between requests.
func ParseRate(text string) (time.Duration, error) {
	count, period, _ := strings.Cut(text, "/")
	if len(period) == 1 {
		period = "1" + period
	}
	n, err := strconv.ParseUint(count, 10, 31)
	length, periodErr := time.ParseDuration(period)
	if err != nil || periodErr != nil || n == 0 || length <= 0 {
		return 0, errors.New("this is not a number of requests in a length of time")
	}
	return (length-1)/time.Duration(n) + 1, nil
}

// Header is one that a stage adds to its requests.
type Header struct {
	Name  string `json:"name"`
	Parts []Part `json:"parts"`
}

// Part is some of a header's text, or where that is.
type Part struct {
	Text   string     `json:"text,omitempty"`
	Secret secret.Ref `json:"secret,omitempty"`
}

// Service is how a stage makes its requests.
type Service struct {
	Endpoint Endpoint `json:"endpoint"`
	Method   string   `json:"method"`
	Headers  []Header `json:"headers,omitempty"`
}

// Secrets returns where all of its are.
func (s *Service) Secrets() []secret.Ref {
	refs := []secret.Ref{s.Endpoint.Password, s.Endpoint.Key}
	for _, h := range s.Headers {
		for _, part := range h.Parts {
			refs = append(refs, part.Secret)
		}
	}
	return refs
}
