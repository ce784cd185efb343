package plan

import (
	"cmp"
	"slices"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/plan/stage"
)

// Needs is what a run must have before it starts.
type Needs struct {
	Secrets []secret.Ref
	Batch   bool
	Memory  string // why the ledger must outlast the machine, if it must
}

// Needs returns those of a job's or a sequence's own block.
func (h *Header) Needs() Needs {
	if h.Batch == nil {
		return Needs{}
	}
	return Needs{Batch: true, Memory: h.Definition.Address() + " has a batch, which the ledger must remember"}
}

// Add takes in those of something that is run too.
func (n *Needs) Add(other Needs) {
	n.Secrets, n.Batch, n.Memory = append(n.Secrets, other.Secrets...), n.Batch || other.Batch, cmp.Or(n.Memory, other.Memory)
}

// Needs returns the job's.
func (p *Plan) Needs() Needs {
	n := p.Header.Needs()
	for _, s := range p.Stages {
		n.Secrets = append(n.Secrets, s.Secrets...)
		if e, uses := s.Endpoint(); uses {
			n.Secrets = append(n.Secrets, e.Password)
		} else if s.Consumes() != "" {
			n.Add(Needs{Memory: s.Address() + " consumes messages, which the ledger must remember"})
		} else if s.StoredKeys != "" {
			n.Add(Needs{Memory: s.Address() + " has stored keys, which the ledger must remember"})
		}
	}
	return n
}

// StoredKeys returns their names, in order.
func (p *Plan) StoredKeys() (names []string) {
	for _, s := range p.Stages {
		if s.StoredKeys != "" {
			names = append(names, s.StoredKeys)
		}
	}
	slices.Sort(names)
	return names
}

// Consumed returns the places that the job takes messages from for good, in order. A job that has a target bound to a file takes none.
func (p *Plan) Consumed() (places []string) {
	for _, s := range p.Stages {
		if _, bound := p.Options.Bound[s.Address()]; bound && s.Role == "target" {
			return nil
		} else if s.Consumes() != "" {
			places = append(places, s.Consumes())
		}
	}
	slices.Sort(places)
	return places
}

// HoldsRows reports whether the job keeps rows from one phase to the next, or whole fetches or requests of another system's.
func (p *Plan) HoldsRows() bool {
	return len(p.Graph.Phases) > 1 || slices.ContainsFunc(p.Stages, func(s *stage.Stage) bool {
		return s.Delivery != nil || s.Call != nil || s.Source != nil && (s.Source.Messages != nil || s.Source.Selection != nil || s.Source.Listing != nil)
	})
}

// Databases returns each that the job writes, once.
func (p *Plan) Databases() (endpoints []database.Endpoint) {
	for _, s := range p.Stages {
		if s.Table != nil && s.Delivery == nil && !slices.ContainsFunc(endpoints, func(e database.Endpoint) bool { return e.Identity() == s.Table.Endpoint.Identity() }) {
			endpoints = append(endpoints, s.Table.Endpoint)
		}
	}
	return endpoints
}

// Deliveries returns the targets that give their rows to another system, in the order that they do.
func (p *Plan) Deliveries() []*stage.Stage {
	return slices.DeleteFunc(slices.Clone(p.Stages), func(s *stage.Stage) bool { return s.Delivery == nil })
}
