package rest

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// The reasons for which a call rejects a row, besides what is wrong with its request or its response.
const (
	Missing = "missing_reference"
	Refused = "request_refused"
)

// Call makes a request for each row. Its responses are an import's records.
type Call struct {
	Service
	Form
	AtOnce     int
	KeepMisses bool // a row that the service does not know has no record, and is not rejected
}

// Calling is a call's attachment.
type Calling struct {
	flow.Attached
	Client *Client
}

// Open implements record.Provider.
func (c *Call) Open(site *flow.Site) (func(*flow.Lane) record.Supplier, error) {
	r, err := c.newRequester(site.Attachments[site.Node].(Calling).Client)
	slots := make(chan struct{}, c.AtOnce)
	return func(lane *flow.Lane) record.Supplier {
		return &caller{Call: c, requester: r, lane: lane, slots: slots, writer: c.NewWriter(), records: vector.Vector{Class: vector.Text}}
	}, err
}

// caller is one worker's.
type caller struct {
	*Call
	requester *requester
	lane      *flow.Lane
	slots     chan struct{} // which all the workers share
	writer    record.Writer

	mu      sync.Mutex
	next    int // row
	records vector.Vector
}

var responseTooLong = &schema.Problem{Reason: schema.TooLong.Reason, Cause: "is answered with over 16 MiB"}

// Supply implements record.Supplier.
func (c *caller) Supply(b *vector.Batch, hold func(bytes int) error, refuse func(row int, bad *record.Unwritable)) (*vector.Vector, error) {
	held := c.writer.Start(b)
	c.records.Fill(b.Rows, schema.Value{Null: true})
	c.next = 0
	calls, ctx := errgroup.WithContext(c.lane.Context())
	for range min(c.AtOnce, b.Rows) {
		calls.Go(func() error {
			for row, line := c.claim(refuse); line != nil; row, line = c.claim(refuse) {
				target, a := c.ask(ctx, line)
				if a.err != nil && !a.isAboutRow() {
					return a.err
				}
				c.mu.Lock()
				if problem := c.take(row, &a); problem != nil {
					refuse(row, &record.Unwritable{Value: []byte(target), Problem: problem})
				}
				err := hold(held + c.records.Size())
				if c.mu.Unlock(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return &c.records, calls.Wait()
}

// claim returns the next row that makes a request, or no line at the batch's end.
func (c *caller) claim(refuse func(row int, bad *record.Unwritable)) (row int, line []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.next < c.records.Len() {
		row, c.next = c.next, c.next+1
		line, bad := c.writer.Append(nil, row)
		if bad == nil {
			return row, line
		}
		refuse(row, bad)
	}
	return 0, nil
}

func (c *caller) ask(ctx context.Context, line []byte) (target string, _ answer) {
	c.slots <- struct{}{}
	defer func() { <-c.slots }()
	target, body := cutLine(line)
	request := c.requester.request(c.Endpoint.Locate(target), body, schema.MaxTextBytes)
	if c.Method != http.MethodGet {
		request.keyed(KeyHeader, rand.Text())
	}
	return target, c.requester.client.do(ctx, request)
}

// take keeps a row's response, or says why the row is rejected.
func (c *caller) take(row int, a *answer) *schema.Problem {
	missing := a.Code == http.StatusNotFound || a.Code == http.StatusGone || a.Code == http.StatusNoContent
	switch {
	case missing && c.KeepMisses:
	case missing:
		return &schema.Problem{Reason: Missing, Cause: "is not known to the service"}
	case a.err != nil:
		return &schema.Problem{Reason: Refused, Cause: "is refused: " + c.requester.client.signer.vault.Redact(a.err.Error())}
	case len(a.Body) > schema.MaxTextBytes:
		return responseTooLong
	default:
		c.records.SetText(row, a.Body)
		c.records.Nulls[row] = false
	}
	return nil
}
