// Package message turns a broker's messages into rows, and rows into messages, whatever the broker.
package message

import (
	"context"

	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/schema"
)

// MaxBytes is the size of the largest body or key.
const MaxBytes = schema.MaxBinaryBytes

// Message is one that has been read, or is to be written. Nil bytes are null.
type Message struct {
	Part      int32 // the partition, if there are any
	Position  int64 // within that
	Time      int64 // in milliseconds since 1970; negative for none
	Key       []byte
	Tag       []byte // its correlation ID
	Body      []byte
	Shapeless bool // its body is neither bytes nor text, and Body is the whole message as it came
}

// Subscription is a topic or a queue, and how much of it to read.
type Subscription interface {
	Open(context.Context, *Visit) (Inbox, error)
}

// Visit is one job's reading of a subscription.
type Visit struct {
	Vault *secret.Vault
	Log   func(text string)
	// Consumes is set if the messages are to be acknowledged, once the job has committed.
	Consumes bool
	// Remembered is the position that the ledger has from the last job to consume there, if any.
	Remembered string
}

// Inbox is the messages of a visit. It is for one goroutine at a time, and must be closed.
type Inbox interface {
	// Parts returns what a reject calls each partition.
	Parts() []string
	// Next returns some messages, all of one partition, or io.EOF. They are the caller's to keep.
	Next(context.Context) ([]Message, error)
	// Size returns about how many bytes it holds.
	Size() int
	// Close gives back whatever has not been acknowledged.
	Close()
}
