package rest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/engine/tabular"
)

// Paging is how a page leads to the next.
type Paging string

// The ways.
const (
	Unstated Paging = ""     // there is one page, and any sign of another is an error
	OnePage  Paging = "none" // only the first is wanted
	ByOffset Paging = "offset"
	ByNumber Paging = "page"
	ByCursor Paging = "cursor"
	ByLink   Paging = "link"
)

// Listing is a collection that is read a page at a time.
type Listing struct {
	Service
	Target string // the first page's path and query
	Body   []byte
	Layout
	Paging    Paging
	Parameter string // that has the offset, the page's number or the cursor
	First     int    // offset or number
	MostPages int
}

const (
	// MaxPageBytes is the size of the largest response with rows.
	MaxPageBytes = 64 << 20
	// mostEmpty is how many pages in a row may have nothing but the way to another.
	mostEmpty = 1000
)

// Piped returns the rows as a file of JSON Lines. The first page is asked for when that is first read.
func (l *Listing) Piped(ctx context.Context, client *Client, name string) *tabular.File {
	return tabular.Piped(name, func() (io.ReadCloser, error) {
		ctx, stop := context.WithCancel(ctx)
		rows, to := io.Pipe()
		p := &piped{rows, stop, make(chan struct{})}
		go func() {
			defer close(p.ended)
			to.CloseWithError(l.Write(ctx, client, to))
		}()
		return p, nil
	})
}

type piped struct {
	*io.PipeReader
	stop  context.CancelFunc
	ended chan struct{}
}

func (p *piped) Close() error {
	p.stop()
	err := p.PipeReader.Close()
	<-p.ended
	return err
}

// pager is one reading of a listing.
type pager struct {
	*Listing
	page
	pages, rowsSoFar, empty int
	seen                    map[xxh3.Uint128]bool // the pages' URLs or, where those only count, their rows
}

// Write writes the rows of every page as JSON Lines. Each page is asked for before the one before it is written.
func (l *Listing) Write(ctx context.Context, client *Client, to io.Writer) error {
	r, err := l.newRequester(client)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p := &pager{Listing: l, page: page{places: l.Layout}, seen: map[xxh3.Uint128]bool{}}
	f := &fetcher{requester: r, ctx: ctx, body: l.Body}
	for coming, guessedRight := f.start(p.first()), false; coming != nil; {
		a, shown := <-coming.answered, coming.Shown
		if a.err != nil {
			return a.err
		}
		// Once a guess would have been right, the next page is asked for while this one is taken apart.
		guess := p.guess(a.Response)
		if coming = nil; guessedRight {
			coming = f.start(guess)
		}
		next, err := p.take(a.Response)
		if err != nil {
			return fmt.Errorf("%s, page %d: %w", shown, p.pages, err)
		}
		if f.spare, guessedRight = a.Body, guess == next; coming != nil && !guessedRight {
			coming.cancel()
			coming = nil
		}
		if coming == nil {
			coming = f.start(next)
		}
		if p.rows == 0 { // a pipe would hand on the empty write, which readers take for a stall
			continue
		} else if _, err := to.Write(p.lines); err != nil {
			return err
		}
	}
	return nil
}

// fetcher asks for pages in the background.
type fetcher struct {
	*requester
	ctx   context.Context
	body  []byte
	spare []byte // an earlier page's storage
}

type fetch struct {
	*Request
	answered chan answer
	cancel   context.CancelFunc
}

// start returns nil for no URL.
func (f *fetcher) start(address string) *fetch {
	if address == "" {
		return nil
	}
	ctx, cancel := context.WithCancel(f.ctx)
	one := &fetch{f.request(address, f.body, MaxPageBytes), make(chan answer, 1), cancel}
	one.Room, f.spare = f.spare, nil
	go func() {
		defer cancel()
		one.answered <- f.client.do(ctx, one.Request)
	}()
	return one
}

// guess returns the likely URL of the page after one that has not been read yet, or nothing.
func (p *pager) guess(r *Response) string {
	link := nextLink(r.Header.Values("Link"))
	if p.Next != "" {
		link = glance(r.Body, p.Next)
	}
	switch {
	case p.pages+1 >= p.MostPages:
	case p.Paging == ByLink:
		next, _ := linked(r, link) // take reports it
		return next
	case p.Paging == ByCursor && link != "":
		return p.at(link)
	case len(r.Body) < len(p.lines)/2: // it is probably the last
	case p.Paging == ByOffset:
		return p.at(strconv.Itoa(p.First + p.rowsSoFar + p.rows))
	case p.Paging == ByNumber:
		return p.at(strconv.Itoa(p.First + p.pages + 1))
	}
	return ""
}

func (p *pager) first() string {
	if p.Paging == ByOffset || p.Paging == ByNumber {
		return p.at(strconv.Itoa(p.First))
	}
	return p.Endpoint.Locate(p.Target)
}

func (p *pager) at(position string) string {
	return withQuery(p.Endpoint.Locate(p.Target), Escape(p.Parameter)+"="+Escape(position))
}

func linked(from *Response, link string) (string, error) {
	if link == "" {
		return "", nil
	}
	next, err := from.URL.Parse(link)
	if err != nil {
		return "", fmt.Errorf("its link to the next page, %.80q, is no URL", link)
	}
	next.User = nil
	return next.String(), nil
}

// take reads a page, and returns the URL of the next, if there is one.
func (p *pager) take(r *Response) (next string, err error) {
	switch p.pages++; {
	case len(r.Body) > MaxPageBytes:
		return "", errors.New("it is over 64 MiB, the limit; ask for smaller pages")
	case r.Code == http.StatusNoContent:
		p.lines, p.rows, p.next, p.hint = p.lines[:0], 0, "", ""
	default:
		if err := p.read(r.Body); err != nil {
			return "", err
		}
	}
	if p.rowsSoFar += p.rows; p.alone && p.Paging != Unstated && p.Paging != OnePage {
		return "", errors.New("it has an object where an array of rows should be; say where that is with `rows`")
	}
	total, err := p.statedTotal()
	if err == nil {
		next, err = p.following(r, total)
	}
	switch {
	case err != nil:
		return "", err
	case next != "":
		return next, p.checkProgress(next)
	case total >= 0 && total != p.rowsSoFar:
		return "", fmt.Errorf("the service says that there are %d rows, but its pages had %d; they may have changed while they were read", total, p.rowsSoFar)
	case p.pages > 1 && (p.Paging == ByOffset || p.Paging == ByNumber):
		return "", p.checkRepeat("")
	}
	return "", nil
}

// statedTotal returns -1 if none is asked for.
func (p *pager) statedTotal() (int, error) {
	if p.Total == "" {
		return -1, nil
	}
	total, err := strconv.ParseUint(p.total, 10, 62)
	if err != nil {
		return 0, fmt.Errorf("it has no count of rows at %s", p.Total)
	}
	return int(total), nil
}

// following does not take a short page for the last, since a service may give fewer rows than it is asked for.
func (p *pager) following(r *Response, total int) (string, error) {
	link := nextLink(r.Header.Values("Link"))
	switch {
	case p.Paging == OnePage, (p.Paging == ByOffset || p.Paging == ByNumber) && (p.rows == 0 || total >= 0 && p.rowsSoFar >= total):
		return "", nil
	case p.Paging == ByOffset:
		return p.at(strconv.Itoa(p.First + p.rowsSoFar)), nil
	case p.Paging == ByNumber:
		return p.at(strconv.Itoa(p.First + p.pages)), nil
	case p.Paging == ByCursor && p.next != "":
		return p.at(p.next), nil
	case p.Paging == ByLink && p.Next != "" && p.next != "":
		return linked(r, p.next)
	case p.Paging == ByLink && p.Next == "" && link != "":
		return linked(r, link)
	case p.pages > 1 || p.Next != "" && slices.Contains(p.met, p.Next):
		return "", nil
	case link != "": // a slip in the settings must not pass for a collection of one page
		return "", errors.New(`it has a Link header to another page; write paging = "link" with no next, or paging = "none" for the first alone`)
	case p.hint != "":
		return "", fmt.Errorf(`it seems to lead to another page, at %s; write that as next, with paging = "cursor" or "link", or paging = "none" for the first alone`, p.hint)
	}
	return "", nil
}

func (p *pager) checkProgress(next string) error {
	if p.empty++; p.rows > 0 {
		p.empty = 0
	}
	switch {
	case p.pages >= p.MostPages:
		return fmt.Errorf("there are more than %d pages; max_pages sets this limit", p.MostPages)
	case p.empty >= mostEmpty:
		return fmt.Errorf("the last %d pages had no rows, and yet each leads to another", mostEmpty)
	}
	return p.checkRepeat(next)
}

func (p *pager) checkRepeat(next string) error {
	mark, cause := xxh3.HashString128(next), "it leads to a page that has been read, so the pages would never end"
	if p.Paging == ByOffset || p.Paging == ByNumber {
		mark, cause = xxh3.Hash128(p.lines), "it has the same rows as an earlier page, so the service does not heed the parameter "+p.Parameter+"; name its own with `parameter`"
	}
	if p.seen[mark] {
		return errors.New(cause)
	}
	p.seen[mark] = true
	return nil
}
