package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/secret"
)

// MostAtOnce is how many requests one stage can have under way.
const MostAtOnce = 64

const (
	mostRedirects = 10
	firstDelay    = 250 * time.Millisecond
	longestDelay  = 30 * time.Second
	longestWait   = 15 * time.Minute // that a server can ask for
)

// Client is one job's use of a connection. It is safe for concurrent use.
type Client struct {
	signer *signer
	client *http.Client

	mu   sync.Mutex
	next time.Time // no request starts before this
}

// Open connects to nothing yet.
func Open(e Endpoint, vault *secret.Vault) (*Client, error) {
	s, err := newSigner(e, vault)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Name, err)
	}
	return &Client{signer: s, client: &http.Client{Transport: s, CheckRedirect: checkRedirect}}, nil
}

// checkRedirect follows none that would turn a request into a GET, whose success would say nothing of the rows. The signer sees to the host.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if next.Method != earlier[0].Method {
		return http.ErrUseLastResponse
	} else if len(earlier) > mostRedirects {
		return fmt.Errorf("it was redirected over %d times", mostRedirects)
	}
	return nil
}

// Close ends its connections.
func (c *Client) Close() { c.signer.plain.CloseIdleConnections() }

// Clients is a job's, one for each connection, so that its stages share the rate limit and the token.
type Clients struct {
	open map[string]*Client
}

// Of returns an endpoint's.
func (c *Clients) Of(e Endpoint, vault *secret.Vault) (*Client, error) {
	if c.open[e.Name] != nil {
		return c.open[e.Name], nil
	} else if c.open == nil {
		c.open = map[string]*Client{}
	}
	client, err := Open(e, vault)
	if err == nil {
		c.open[e.Name] = client
	}
	return client, err
}

// Close closes them all.
func (c *Clients) Close() {
	for _, client := range c.open {
		client.Close()
	}
}

// await returns once it is a request's turn. A pause that is asked for meanwhile holds for it too.
func (c *Client) await(ctx context.Context) error {
	for {
		c.mu.Lock()
		now := time.Now()
		wait := c.next.Sub(now)
		if wait <= 0 {
			c.next = now.Add(c.signer.Interval)
		}
		if c.mu.Unlock(); wait <= 0 {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(wait):
		}
	}
}

// pause holds up all of the connection's requests.
func (c *Client) pause(length time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if until := time.Now().Add(length); until.After(c.next) {
		c.next = until
	}
}

// answer is how a request ended, after all its tries.
type answer struct {
	*Response // of the last, if it had one
	err       error
	mayStand  bool // the service may have acted on some try
}

// code returns the status, or 0.
func (a *answer) code() int {
	if a.Response == nil {
		return 0
	}
	return a.Code
}

// isAboutRow reports whether a failure says that this request is wrong, and not that every other would fail too.
func (a *answer) isAboutRow() bool {
	switch a.code() {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusGone, http.StatusPreconditionFailed,
		http.StatusRequestEntityTooLarge, http.StatusRequestURITooLong, http.StatusUnprocessableEntity:
		return true
	}
	return false
}

// do makes a request, and again while its failures may pass.
func (c *Client) do(ctx context.Context, r *Request) (a answer) {
	var sent atomic.Int32 // the library itself may send it again
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { sent.Add(1) }})
	renewed := c.signer.grant == nil
	for try, delay := 0, firstDelay; ; {
		if a.Response, a.err = nil, c.await(ctx); a.err != nil {
			return a
		}
		a.Response, a.err = c.exchange(ctx, r)
		declined := a.code()/100 == 4 || a.code() == http.StatusServiceUnavailable
		if sends := sent.Swap(0); sends > 1 || sends == 1 && !declined {
			a.mayStand = true
		}
		passing, mayPass := errors.AsType[*fault.Passing](a.err)
		switch {
		case a.code() == http.StatusUnauthorized && !renewed:
			renewed = true
		case !mayPass || try == c.signer.Retries:
			return a
		case passing.After > longestWait:
			a.err = fmt.Errorf("%w; it asks for a wait of %s", a.err, passing.After.Round(time.Second))
			return a
		default:
			c.pause(max(delay, passing.After))
			try, delay = try+1, min(2*delay, longestDelay)
		}
	}
}

var errSlow = errors.New("it was not answered within the timeout")

// exchange keeps the time itself, since the library would start a goroutine for each request.
func (c *Client) exchange(ctx context.Context, r *Request) (*Response, error) {
	if c.signer.Timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, c.signer.Timeout, errSlow)
		defer stop()
	}
	response, err := Exchange(ctx, c.client, c.signer.vault, r)
	if errors.Is(err, errSlow) {
		err = fault.Temporary(fmt.Errorf("%s: %w, %s", r.Shown, err, c.signer.Timeout))
	}
	return response, err
}

// requester makes one stage's requests.
type requester struct {
	*Service
	client *Client
	header http.Header
}

func (s *Service) newRequester(client *Client) (*requester, error) {
	r := &requester{s, client, http.Header{"Accept": {JSONType}}}
	for _, h := range s.Headers {
		value := ""
		for _, part := range h.Parts {
			filled, err := client.signer.vault.Read(part.Secret)
			if value += part.Text + filled; err != nil {
				return nil, err
			}
		}
		r.header.Set(h.Name, value)
	}
	return r, nil
}

func (r *requester) request(address string, body []byte, limit int) *Request {
	return &Request{Method: r.Method, URL: address, Shown: r.Method + " " + address, Header: r.header, Body: body, ContentType: JSONType, Limit: limit}
}

// keyed gives a request the key that it has in every try.
func (r *Request) keyed(header, key string) *Request {
	r.Header = r.Header.Clone()
	r.Header.Set(header, key)
	return r
}

// Check asks for the connection's own URL. Any answer will do, except one that refuses the credentials or says that the service is down.
func (e Endpoint) Check(ctx context.Context, vault *secret.Vault) error {
	e.Retries = 0
	client, err := Open(e, vault)
	if err != nil {
		return err
	}
	defer client.Close()
	client.client.CheckRedirect = client.signer.plain.CheckRedirect
	a := client.do(ctx, &Request{Method: http.MethodGet, URL: e.URL, Shown: "GET " + e.URL, Header: http.Header{"Accept": {JSONType}}, Limit: shownBytes})
	if code := a.code(); code == 0 || code == http.StatusUnauthorized || code == http.StatusForbidden || code == http.StatusProxyAuthRequired || code >= http.StatusInternalServerError {
		return a.err
	}
	return nil
}

// shownBytes is how much of a response is read where only its failure matters.
const shownBytes = 64 << 10
