package database

import (
	"io"
	"sync"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
)

// Source reads a selection. Its outputs are the rows and the rejects.
type Source struct {
	tabular.Source // its Path is what a reject calls the selection
	Selection      Selection
}

// Reading is a source's attachment.
type Reading struct {
	flow.Attached
	Session *Session
	Saved   io.Reader // if set, what Selection.Save wrote, which is read in the database's place
	// Digested, if set, is called with the digest of the rows once all have been read.
	Digested func(*Digest)
}

// Open implements flow.Operator.
func (s *Source) Open(site *flow.Site) (flow.Instance, error) {
	r := &reading{Source: s, Reading: site.Attachments[site.Node].(*Reading), site: site, origin: site.AddFile(s.Path)}
	r.done = r.Session.addSource(&s.Selection)
	return r, nil
}

type reading struct {
	flow.State
	*Source
	*Reading
	site   *flow.Site
	origin flow.Origin
	done   func()

	mu             sync.Mutex
	fetching       *fetching
	err            error
	chunks, before int // handed out, and their rows
	digest         Digest
}

// claim returns the next chunk, its number, and how many rows came before it.
func (r *reading) claim() (c *chunk, index, before int, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fetching == nil {
		r.fetching, r.err = r.Selection.fetch(r.site.RunContext(), r.Session, r.Saved)
	}
	if r.err == nil {
		c, r.err = r.fetching.next()
	}
	if c == nil {
		return nil, 0, 0, r.err
	}
	index, before = r.chunks, r.before
	r.chunks, r.before = index+1, before+c.rows()
	return c, index, before, nil
}

func (r *reading) Produce(lane *flow.Lane) error {
	parser := newChunkParser(r.Source, lane, r.origin)
	var digest Digest
	for {
		c, index, before, err := r.claim()
		if c == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			if r.digest.merge(digest); err == nil && r.Digested != nil && r.digest.rows == int64(r.before) {
				r.Digested(new(r.digest))
			}
			return err
		}
		for row := 0; row < c.rows() && r.Digested != nil; row++ {
			digest.add(parser.record(c, row))
		}
		if err := lane.RunUnit(index, index%lane.Partitions, func() error { return parser.emit(c, before+1) }); err != nil {
			return err
		}
		spareChunks.Put(c)
	}
}

func (r *reading) Close() {
	if r.fetching != nil {
		r.fetching.close()
	}
	r.done()
}
