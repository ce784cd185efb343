package store

import (
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/secret"
)

// Pool has one client for each endpoint. It is for one goroutine.
type Pool struct {
	Vault  *secret.Vault
	Budget *memory.Budget // optional

	clients map[Endpoint]*Client
}

// Of returns an endpoint's client.
func (p *Pool) Of(e Endpoint) *Client {
	if p.clients == nil {
		p.clients = map[Endpoint]*Client{}
	}
	if p.clients[e] == nil {
		p.clients[e] = NewClient(e, p.Vault, p.Budget)
	}
	return p.clients[e]
}

// Close closes them all.
func (p *Pool) Close() {
	for _, c := range p.clients {
		c.Close()
	}
	p.clients = nil
}
