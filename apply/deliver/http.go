package deliver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/trust"
	"github.com/partita-etl/partita/plan/sequence"
)

var (
	pastHost          = regexp.MustCompile(`^https?://[^/?#]+[/?#]`)
	temporaryStatuses = []int{
		http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests,
		http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
	}
)

// escapeInURL keeps a value that follows the host from adding a part to the path or the query.
func escapeInURL(before, value string) string {
	if !pastHost.MatchString(before) {
		return value
	}
	if strings.Trim(value, ".") == "" {
		return strings.Repeat("%2E", len(value))
	}
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

// responseWait is how long a server may be silent, where the step has no timeout.
const responseWait = 10 * time.Minute

// Request makes an HTTP request. Its output is cut off just past MaxOutput.
func (c *Courier) Request(ctx context.Context, p Parcel, spec *sequence.HTTP) (*sequence.Outcome, error) {
	request, err := c.newRequest(ctx, p, spec)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	defer transport.CloseIdleConnections()
	if transport.TLSClientConfig, err = trust.Config(c.Vault.Root, spec.CAFile.Value); err != nil {
		return nil, err
	}
	// A redirect could take the headers' secrets elsewhere.
	client := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if !spec.Timeout.Set {
		client.Timeout = responseWait
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, requestFailure(ctx, spec, err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxOutput+1))
	if err != nil {
		return nil, requestFailure(ctx, spec, err)
	}
	o := &sequence.Outcome{Status: sequence.OK, Code: response.StatusCode, Output: string(body)}
	failure := fmt.Errorf("%s answered %s: %s", spec.Describe(), response.Status, text.AppendShown(nil, []byte(c.Vault.Redact(o.Output))))
	switch {
	case o.Code/100 == 2:
		return o, nil
	case o.Code/100 == 3:
		return o, fmt.Errorf("%s answered %s; a redirect is not followed, so write the URL that it leads to", spec.Describe(), response.Status)
	case slices.Contains(temporaryStatuses, o.Code):
		return o, &fault.Passing{Err: failure, After: retryAfter(response.Header.Get("Retry-After"))}
	}
	return o, failure
}

func (c *Courier) newRequest(ctx context.Context, p Parcel, spec *sequence.HTTP) (*http.Request, error) {
	address, err := c.fill(spec.URL, escapeInURL)
	if err != nil {
		return nil, err
	}
	body, contentType := []byte(spec.Body.Value), "text/plain; charset=utf-8"
	if spec.JSON.Set {
		body, contentType = spec.JSON.Encoded, "application/json"
	}
	request, err := http.NewRequestWithContext(ctx, spec.Method.Value, address, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("%s is not a URL", &spec.URL) // the cause would quote it, with its secrets
	}
	if request.Header.Set("Idempotency-Key", p.ID); len(body) > 0 {
		request.Header.Set("Content-Type", contentType)
	}
	request.Header.Set("User-Agent", "partita")
	for i, name := range spec.Headers.Names {
		value, err := c.fill(spec.Headers.Values[i], nil)
		if err != nil {
			return nil, err
		}
		request.Header.Set(name.Name, value) // the library refuses a line break
	}
	return request, nil
}

func requestFailure(ctx context.Context, spec *sequence.HTTP, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	slow, _ := errors.AsType[net.Error](err)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err = fmt.Errorf("%s: %w", spec.Describe(), err); slow != nil && slow.Timeout() {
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
