package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/partita-etl/partita/engine/broker"
	"github.com/partita-etl/partita/engine/delivery"
)

// none is the offset of a partition that a group has not read.
const none = -1

// Position is how far a topic has been read.
type Position struct {
	Identity string  `json:"topic_id"`
	Next     []int64 `json:"next"` // by partition
}

// Remembered returns what a later visit is to be given.
func (p Position) Remembered() string {
	text, _ := json.Marshal(p) // it has only text and numbers
	return string(text)
}

// Offsets is what a group must be moved to, once a job has committed.
type Offsets struct {
	Endpoint broker.Endpoint `json:"endpoint"`
	Topic    string          `json:"topic"`
	Group    string          `json:"group"`
	Position
}

// Acknowledge commits them. It may be repeated, and moves nothing back.
func (o *Offsets) Acknowledge(ctx context.Context, a *delivery.Acknowledging) error {
	t, err := openTopic(ctx, o.Endpoint, a.Vault, o.Topic)
	if err != nil {
		return err
	}
	defer t.Close()
	if t.identity != o.Identity {
		a.Log("the topic " + o.Topic + " has been made again since it was read, so its offsets are left as they are")
		return nil
	}
	next, err := t.committed(ctx, o.Group)
	if err != nil {
		return t.failed(err)
	}
	next = next[:min(len(next), len(o.Next))]
	for partition := range next {
		next[partition] = max(next[partition], o.Next[partition])
	}
	return t.failed(t.commit(ctx, o.Group, next))
}

// committed returns a group's offsets, by partition.
func (t *topic) committed(ctx context.Context, group string) ([]int64, error) {
	found, err := kadm.NewClient(t.Client).FetchOffsets(kadm.RequireStable(ctx), group)
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("the group %s: %w", group, err)
	}
	offsets := make([]int64, len(t.leaders))
	for partition := range offsets {
		o, known := found.Lookup(t.name, int32(partition))
		if offsets[partition] = o.At; o.Err != nil {
			return nil, fmt.Errorf("the group %s: %w", group, o.Err)
		} else if !known {
			offsets[partition] = none
		}
	}
	return offsets, nil
}

func (t *topic) commit(ctx context.Context, group string, next []int64) error {
	var offsets kadm.Offsets
	for partition, at := range next {
		offsets.AddOffset(t.name, int32(partition), at, none)
	}
	switch err := kadm.NewClient(t.Client).CommitAllOffsets(ctx, group, offsets); {
	case errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.RebalanceInProgress):
		return fmt.Errorf("the group %s has other consumers, so its offsets cannot be moved; give the job a group of its own", group)
	case err != nil:
		return fmt.Errorf("the group %s: %w", group, err)
	}
	return nil
}

// listed returns one of the offsets that each partition has, such as its first.
func (t *topic) listed(ctx context.Context, list func(*kadm.Client, context.Context, ...string) (kadm.ListedOffsets, error)) ([]int64, error) {
	found, err := list(kadm.NewClient(t.Client), ctx, t.name)
	if err != nil {
		return nil, err
	}
	offsets := make([]int64, len(t.leaders))
	for partition := range offsets {
		o, known := found.Lookup(t.name, int32(partition))
		if !known || o.Err == nil && o.Offset < 0 {
			o.Err = kerr.OffsetNotAvailable
		}
		if offsets[partition] = o.Offset; o.Err != nil {
			return nil, fmt.Errorf("partition %d: %w", partition, o.Err)
		}
	}
	return offsets, nil
}
