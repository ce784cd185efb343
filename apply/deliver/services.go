package deliver

import (
	"context"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/rest"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/stage"
)

// Client returns the one for a service, which all of a job's stages share.
func (c *Courier) Client(e rest.Endpoint) (*rest.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.clients.Of(e, c.Vault)
}

// Listed returns the attachment of a source that reads a service.
func (c *Courier) Listed(ctx context.Context, s *stage.Source) (flow.Attachment, error) {
	client, err := c.Client(s.Listing.Endpoint)
	return tabular.Pinned{Files: []*tabular.File{s.Listing.Piped(ctx, client, s.Files.Path)}}, err
}

// Calling returns that of a stage that asks one about each row.
func (c *Courier) Calling(call *stage.Call) (flow.Attachment, error) {
	client, err := c.Client(call.Endpoint)
	return rest.Calling{Client: client}, err
}
