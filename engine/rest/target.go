package rest

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/partita-etl/partita/engine/delivery"
	"github.com/partita-etl/partita/engine/direct"
	"github.com/partita-etl/partita/engine/secret"
)

// Destination takes a spool of a Form's lines. Its requests depend on nothing else, so each has the same rows and key in every try.
type Destination struct {
	Service
	RowsPerRequest int    `json:"rows_per_request,omitempty"` // 0 sends each row by itself, in no array
	Rows           string `json:"rows,omitempty"`             // where the body has them, as a JSON Pointer
	KeyHeader      string `json:"key_header"`
	OKCodes        []int  `json:"ok_codes,omitempty"` // besides 2xx
	AtOnce         int    `json:"at_once"`
}

// progress is a bookmark: of the first so many requests, all but the refused ones have been taken.
type progress struct {
	Sent    int   `json:"sent"`
	Refused []int `json:"refused,omitempty"`
}

const (
	// A round of requests is no more than these, which bounds the memory and what a kill repeats.
	roundRequests = 256
	roundBytes    = 4 << 20  // or a request for each worker
	fullBody      = 16 << 20 // takes no further row
	keepEvery     = time.Second
	mostRefused   = 1000
)

// Check fails if a secret or a token cannot be had. It asks the service itself for nothing.
func (d *Destination) Check(ctx context.Context, vault *secret.Vault) error {
	client, err := Open(d.Endpoint, vault)
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err = d.newRequester(client); err == nil && client.signer.grant != nil {
		_, err = client.signer.currentToken(ctx)
	}
	return err
}

// posting is one request of a delivery.
type posting struct {
	*Request
	number, firstRow, rows int
	answer                 *answer // nil until it has been made
}

// sending is one try.
type sending struct {
	*Destination
	requester *requester
	try       *delivery.Try
	spool     *bufio.Reader

	progress
	requests, rows int // that have been read from the spool
	lastSize       int // of a body
	kept           time.Time
	refusal        error // the first of this try
}

// Deliver sends what no earlier try has. A request that is refused holds up no other, and is the only one that the next try makes again.
func (d *Destination) Deliver(ctx context.Context, try *delivery.Try) error {
	rows := direct.NewReader(try.Rows)
	defer func() { _ = rows.Close() }()
	s := &sending{Destination: d, try: try, spool: bufio.NewReaderSize(rows, 256<<10)}
	if err := json.Unmarshal([]byte(cmp.Or(try.Bookmark, "{}")), &s.progress); err != nil {
		return fmt.Errorf("cannot read how far the delivery had come: %w", err)
	}
	client, err := Open(d.Endpoint, try.Vault)
	if err != nil {
		return delivery.Withdrawn(err)
	}
	defer client.Close()
	if s.requester, err = d.newRequester(client); err != nil {
		return delivery.Withdrawn(err)
	}
	if err := s.sendAll(ctx); err != nil {
		return err
	}
	if len(s.Refused) == 0 {
		return nil
	}
	return errors.Join(fmt.Errorf("the service refused %d of %d requests, and took the others; the run's log lists them\nThe first: %w\n"+
		"The next apply sends just those again. To give them up, use partita runs settle --force", len(s.Refused), s.requests, s.refusal), s.keep())
}

// sendAll makes each round's requests while it reads the next round's.
func (s *sending) sendAll(ctx context.Context) error {
	// The first request goes alone: if the service plainly does not take it, the job can fail whole.
	round, unread := s.nextRound(1)
	for untouched := s.try.Bookmark == ""; len(round) > 0 && unread == nil; untouched = false {
		var next []*posting
		var reading sync.WaitGroup
		reading.Go(func() { next, unread = s.nextRound(roundRequests) })
		s.send(ctx, round)
		reading.Wait()
		if first := round[0].answer; untouched && first.err != nil && !first.mayStand {
			return delivery.Withdrawn(first.err)
		}
		if err := s.note(round); err != nil || time.Since(s.kept) > keepEvery {
			if err := errors.Join(err, s.keep()); err != nil {
				return err
			}
		}
		round = next
	}
	return unread
}

func (s *sending) keep() error {
	bookmark, _ := json.Marshal(s.progress) // it is plain data
	s.kept = time.Now()
	return s.try.Keep(string(bookmark))
}

// nextRound returns some of the requests that are yet to be taken.
func (s *sending) nextRound(most int) (round []*posting, _ error) {
	for size := 0; len(round) < most && (size < roundBytes || len(round) < s.AtOnce && size < 4*fullBody); {
		p, err := s.nextPosting()
		if p == nil {
			return round, err
		}
		if p.number >= s.Sent || slices.Contains(s.Refused, p.number) {
			round, size = append(round, p), size+cap(p.Body)
		}
	}
	return round, nil
}

// nextPosting returns nil at the spool's end.
func (s *sending) nextPosting() (*posting, error) {
	p, target := &posting{number: s.requests, firstRow: s.rows + 1}, ""
	body, closing := s.opening()
	body = slices.Grow(body, s.lastSize+s.lastSize/16)
	for ; p.rows < max(s.RowsPerRequest, 1) && len(body) < fullBody; p.rows++ {
		line, err := s.readLine()
		if errors.Is(err, io.EOF) && len(line) == 0 {
			break
		} else if err != nil {
			return nil, fmt.Errorf("cannot read the kept rows: %w", err)
		}
		var row []byte
		if target, row = cutLine(line); p.rows > 0 {
			body = append(body, ',')
		}
		body = append(body, row...)
	}
	if p.rows == 0 {
		return nil, nil
	}
	s.requests, s.rows, s.lastSize = s.requests+1, s.rows+p.rows, len(body)
	p.Request = s.requester.request(s.Endpoint.Locate(target), append(body, closing...), shownBytes).keyed(s.KeyHeader, s.try.ID+"-"+strconv.Itoa(p.number+1))
	return p, nil
}

// readLine returns one that lasts until the next call.
func (s *sending) readLine() ([]byte, error) {
	line, err := s.spool.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	line = slices.Clone(line)
	rest, err := s.spool.ReadBytes('\n')
	return append(line, rest...), err
}

// opening returns what a body has before its rows, and after them.
func (d *Destination) opening() (before []byte, after string) {
	for name := range jsontext.Pointer(d.Rows).Tokens() {
		before, _ = jsontext.AppendQuote(append(before, '{'), name) // a valid pointer is UTF-8
		before, after = append(before, ':'), after+"}"
	}
	if d.RowsPerRequest > 0 {
		return append(before, '['), "]" + after
	}
	return before, after
}

// send makes a round's requests, starting each in order, until one fails in a way that the others would too.
func (s *sending) send(ctx context.Context, round []*posting) {
	var workers errgroup.Group
	var claimed atomic.Int64
	for range min(s.AtOnce, len(round)) {
		workers.Go(func() error {
			for i := int(claimed.Add(1)) - 1; i < len(round); i = int(claimed.Add(1)) - 1 {
				a := s.requester.client.do(ctx, round[i].Request)
				if round[i].answer = &a; slices.Contains(s.OKCodes, a.code()) {
					a.err = nil
				} else if a.err != nil && !a.isAboutRow() {
					claimed.Add(int64(len(round)))
				}
			}
			return nil
		})
	}
	_ = workers.Wait() // each failure is in its answer
}

// note moves the bookmark past a round's requests, as far as the first that failed.
func (s *sending) note(round []*posting) error {
	for _, p := range round {
		switch at, wasRefused := slices.BinarySearch(s.Refused, p.number); {
		case p.answer.err == nil && wasRefused:
			s.Refused = slices.Delete(s.Refused, at, at+1)
		case p.answer.err == nil:
		case !p.answer.isAboutRow():
			return p.answer.err
		case len(s.Refused) == mostRefused && !wasRefused:
			return fmt.Errorf("the service has refused over %d requests, so no more are made\nThe last: %w", mostRefused, p.answer.err)
		default:
			refusal := fmt.Errorf("rows %d to %d: %w", p.firstRow, p.firstRow+p.rows-1, p.answer.err)
			if p.rows == 1 {
				refusal = fmt.Errorf("row %d: %w", p.firstRow, p.answer.err)
			}
			if s.refusal = cmp.Or(s.refusal, refusal); !wasRefused {
				s.Refused = slices.Insert(s.Refused, at, p.number)
			}
			s.try.Log(fmt.Sprintf("%s; it had sent %.200s", refusal, p.Body))
		}
		s.Sent = max(s.Sent, p.number+1)
	}
	return nil
}
