// Package rest reads from and writes to JSON services over HTTP. Its requests are also those of a sequence's http step.
package rest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/trust"
)

// KeyHeader is where a request has the key by which a service can tell a repeat from something new.
const KeyHeader = "Idempotency-Key"

// JSONType is the content type of JSON.
const JSONType = "application/json"

// Request is one, with its secrets filled in.
type Request struct {
	Method, URL string
	Shown       string // what a message calls it
	Header      http.Header
	Body        []byte
	ContentType string
	Limit       int    // of the response's body, which is cut off one byte past that
	Room        []byte // if set, storage for that body
}

// Response is what a server answered.
type Response struct {
	Code   int
	Header http.Header
	Body   []byte
	URL    *url.URL // that answered, after any redirect
}

// NewHTTPClient returns one that follows no redirect, since that could take a header's secrets elsewhere.
func NewHTTPClient(root, caFile string) (*http.Client, error) {
	config, err := trust.Config(root, caFile)
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, transport.MaxIdleConnsPerHost = config, MostAtOnce
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}, err
}

// Escape keeps a value from adding a part to a URL's path or its query.
func Escape(value string) string {
	if strings.Trim(value, ".") == "" {
		return strings.Repeat("%2E", len(value))
	}
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

var temporaryStatuses = []int{
	http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests,
	http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

// Exchange makes a request once. A status other than 2xx is an error, beside its response. One that may pass is marked so.
func Exchange(ctx context.Context, client *http.Client, vault *secret.Vault, r *Request) (*Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, fmt.Errorf("%s has no valid URL", r.Shown) // the cause would quote it, with its secrets
	}
	if request.Header.Set("User-Agent", "partita"); len(r.Body) > 0 {
		request.Header.Set("Content-Type", r.ContentType)
	}
	maps.Copy(request.Header, r.Header) // the library refuses a line break
	answer, err := client.Do(request)
	if err != nil {
		return nil, failure(ctx, r.Shown, err)
	}
	defer func() { _ = answer.Body.Close() }()
	body := bytes.NewBuffer(slices.Grow(r.Room[:0], int(min(max(answer.ContentLength, 0), int64(r.Limit)))+bytes.MinRead))
	if _, err := body.ReadFrom(io.LimitReader(answer.Body, int64(r.Limit)+1)); err != nil {
		return nil, failure(ctx, r.Shown, err)
	}
	response := &Response{answer.StatusCode, answer.Header, body.Bytes(), answer.Request.URL}
	switch response.Code / 100 {
	case 2:
		return response, nil
	case 3:
		return response, fmt.Errorf("%s answered %s; a redirect is not followed, so write the URL that it leads to", r.Shown, answer.Status)
	}
	return response, refusal(r.Shown, answer, vault.Redact(string(response.Body)))
}

func refusal(shown string, answer *http.Response, body string) error {
	err := fmt.Errorf("%s answered %s: %s", shown, answer.Status, text.AppendShown(nil, []byte(body)))
	if slices.Contains(temporaryStatuses, answer.StatusCode) {
		return &fault.Passing{Err: err, After: retryAfter(answer.Header.Get("Retry-After"))}
	}
	return err
}

func failure(ctx context.Context, shown string, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	slow, _ := errors.AsType[net.Error](err)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err = fmt.Errorf("%s: %w", shown, err); slow != nil && slow.Timeout() {
		return fault.Temporary(err)
	}
	return fault.OfNetwork(err)
}

func retryAfter(header string) time.Duration {
	if moment, err := http.ParseTime(header); err == nil {
		return time.Until(moment)
	}
	seconds, _ := strconv.ParseUint(header, 10, 31)
	return time.Duration(seconds) * time.Second
}
