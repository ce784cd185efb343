package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
)

// Draft is a new state of a file, which no reader sees until it is published. It may be kept, so that any later process can do that.
type Draft struct {
	Name     string `json:"name"`
	Mark     string `json:"mark"`               // tells it from all others
	Replaces bool   `json:"replaces,omitempty"` // whatever is there; otherwise that must be as it was
	Was      Stamp  `json:"was"`

	Is     Stamp    `json:"is,omitzero"`      // a hidden file
	Upload string   `json:"upload,omitempty"` // the id of a multipart one
	Parts  []string `json:"parts,omitempty"`  // their ETags
}

// NewDraft returns one that the store is yet to hear of.
func NewDraft(old Info, replaces bool) *Draft {
	return &Draft{Name: old.Name, Mark: rand.Text()[:12], Replaces: replaces, Was: old.Stamp}
}

var errOvertaken = errors.New("something else has changed it since the job read it")

// Publish puts a finished draft in place, unless it is there already.
func (c *Client) Publish(ctx context.Context, d *Draft) error {
	return c.persist(ctx, d.Name, func(conn *connection, path string) error { return conn.publish(ctx, path, d) })
}

// Discard removes whatever the store has of a draft that is not published.
func (c *Client) Discard(ctx context.Context, d *Draft) error {
	return unlessAbsent(c.persist(ctx, d.Name, func(conn *connection, path string) error { return conn.discard(ctx, path, d) }))
}

// Put replaces a file, all at once.
func (c *Client) Put(ctx context.Context, name string, content io.Reader) error {
	old, err := c.Stat(ctx, name)
	if err != nil {
		return err
	}
	d := NewDraft(old, true)
	u, err := c.Stage(ctx, d)
	if err == nil {
		if _, err = io.Copy(u, content); err == nil {
			err = u.Finish()
		}
		u.Stop()
	}
	if err == nil {
		err = c.Publish(ctx, d)
	}
	if err != nil {
		_ = c.Discard(context.WithoutCancel(ctx), d) // it does no harm where it is
	}
	return err
}
