package message

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/partita-etl/partita/engine/avro"
	"github.com/partita-etl/partita/engine/broker"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
)

// Facet is what a column has of a message.
type Facet uint8

// The facets.
const (
	InBody Facet = iota // a field of the body's record
	Body
	Key
	Tag
	Part
	Position
	Time
)

// Pick says where a column's value is.
type Pick struct {
	Facet
	Field int // of the record
}

// Source makes a row of each message. Its outputs are the rows and the rejects.
type Source struct {
	tabular.Source        // its Path names the topic or the queue
	Picks          []Pick // by field

	Record       []record.Field
	Layout       record.Layout    // of the record, unless it has none or is JSON
	JSON         *record.JSONRows // also for Avro
	MayBeAbsent  []string
	Registry     *broker.Endpoint // if bodies are Avro
	Opaque       bool             // bodies are not text
	Lines        bool             // a body may end as a line does
	BodyEncoding text.Encoding
}

// Reading is a source's attachment.
type Reading struct {
	flow.Attached
	Inbox Inbox
	Vault *secret.Vault
}

// Open implements flow.Operator.
func (s *Source) Open(site *flow.Site) (_ flow.Instance, err error) {
	r := &reading{Source: s, Reading: site.Attachments[site.Node].(*Reading), site: site, gauge: memory.Gauge{Account: site.Memory}}
	for _, name := range r.Inbox.Parts() {
		r.origins = append(r.origins, site.AddFile(name))
	}
	if s.JSON != nil {
		r.met = s.JSON.NewReader()
	}
	if s.Registry != nil {
		r.registry, err = avro.OpenRegistry(*s.Registry, r.Vault)
	}
	return r, err
}

type reading struct {
	flow.State
	*Source
	*Reading
	site     *flow.Site
	origins  []flow.Origin // by part
	registry *avro.Registry

	mu      sync.Mutex
	gauge   memory.Gauge
	waiting []Message
	err     error
	units   int
	working int
	met     *record.RowReader // has met the keys of every worker that is done
}

func (m *Message) size() int { return len(m.Key) + len(m.Tag) + len(m.Body) }

func checkSize(parts []string, m *Message) error {
	if m.size() <= MaxBytes {
		return nil
	}
	return fmt.Errorf("%s: message %d has %d bytes, and not even a reject can hold more than %d", parts[m.Part], m.Position, m.size(), MaxBytes)
}

// claim returns the messages of the next unit, and its number.
func (r *reading) claim() (unit []Message, index int, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.waiting) == 0 && r.err == nil {
		if r.waiting, r.err = r.Inbox.Next(r.site.RunContext()); r.err == nil {
			r.err = r.gauge.Set(r.Inbox.Size())
		}
	}
	n := 0
	for size := 0; r.err == nil && n < min(len(r.waiting), r.site.BatchRows) && size < r.site.ChunkBytes; n++ {
		size, r.err = size+r.waiting[n].size(), checkSize(r.Inbox.Parts(), &r.waiting[n])
	}
	unit, r.waiting = r.waiting[:n], r.waiting[n:]
	r.units++
	return unit, r.units - 1, r.err
}

func (r *reading) Produce(lane *flow.Lane) error {
	r.mu.Lock()
	r.working++
	r.mu.Unlock()
	p := newParser(r, lane)
	for {
		unit, index, err := r.claim()
		if errors.Is(err, io.EOF) {
			return r.checkKeys(p)
		} else if err != nil {
			return err
		}
		if err := lane.RunUnit(index, index%lane.Partitions, func() error { return p.emit(unit) }); err != nil {
			return err
		}
	}
}

func (r *reading) checkKeys(p *parser) error {
	if r.met == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.met.Merge(p.json)
	if r.working--; r.working > 0 {
		return nil
	}
	return r.met.CheckKeys(r.Path, r.MayBeAbsent)
}

func (r *reading) Close() {
	if r.registry != nil {
		r.registry.Close()
	}
}
