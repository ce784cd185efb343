package deliver

import (
	"context"
	"net/http"
	"time"

	"github.com/partita-etl/partita/engine/rest"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/schema/lazy"
)

var pastHost = lazy.Regexp(`^https?://[^/?#]+[/?#]`)

// escapeInURL escapes a value that follows the host.
func escapeInURL(before, value string) string {
	if !pastHost().MatchString(before) {
		return value
	}
	return rest.Escape(value)
}

// responseWait is how long a server may be silent, where the step has no timeout.
const responseWait = 10 * time.Minute

// Request makes an HTTP request. Its output is cut off just past MaxOutput.
func (c *Courier) Request(ctx context.Context, p Parcel, spec *sequence.HTTP) (*sequence.Outcome, error) {
	request, err := c.newRequest(p, spec)
	if err != nil {
		return nil, err
	}
	client, err := rest.NewHTTPClient(c.Vault.Root, spec.CAFile.Value)
	if err != nil {
		return nil, err
	}
	defer client.CloseIdleConnections()
	if !spec.Timeout.Set {
		client.Timeout = responseWait
	}
	response, err := rest.Exchange(ctx, client, c.Vault, request)
	if response == nil {
		return nil, err
	}
	return &sequence.Outcome{Status: sequence.OK, Code: response.Code, Output: string(response.Body)}, err
}

func (c *Courier) newRequest(p Parcel, spec *sequence.HTTP) (_ *rest.Request, err error) {
	r := &rest.Request{
		Method: spec.Method.Value, Shown: spec.Describe(), Header: http.Header{rest.KeyHeader: {p.ID}},
		Body: []byte(spec.Body.Value), ContentType: "text/plain; charset=utf-8", Limit: MaxOutput,
	}
	if r.URL, err = c.fill(spec.URL, escapeInURL); err != nil {
		return nil, err
	} else if spec.JSON.Set {
		r.Body, r.ContentType = spec.JSON.Encoded, rest.JSONType
	}
	for i, name := range spec.Headers.Names {
		value, err := c.fill(spec.Headers.Values[i], nil)
		if r.Header.Set(name.Name, value); err != nil {
			return nil, err
		}
	}
	return r, nil
}
