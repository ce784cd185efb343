package dataset

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/engine/vector"
)

// stripe is some rows of a part: an Arrow record batch, or lines of text. A segment's list holds these five words for each.
type stripe struct {
	Part, Rows int64
	Head, Body int64  // sizes. Text is all head; a batch's head has the checksums of its body.
	Checksum   uint64 // of the head
}

const (
	stripeBytes = 5 * 8
	// maxStripeBytes keeps Arrow's 32-bit offsets in range.
	maxStripeBytes = 1<<31 - 1
	maxStripeRows  = 1 << 24
)

func (s *stripe) bytes() []byte { return vector.View[byte]([]stripe{*s}) }

func stripeOf(data []byte) stripe {
	s := make([]stripe, 1)
	copy(vector.View[byte](s), data)
	return s[0]
}

func (s *stripe) sound(parts int) bool {
	return s.Part >= 0 && s.Part < int64(parts) && s.Rows > 0 && s.Rows <= maxStripeRows && uint64(s.Head) <= maxStripeBytes && uint64(s.Body) <= maxStripeBytes
}

// frameChecksum takes in the columns, so that a descriptor which has been edited cannot give the bytes another meaning.
func (l *Layout) frameChecksum(head, tail []byte) uint64 {
	framed := fmt.Append(nil, l.Kind, l.Columns)
	return xxh3.Hash(append(append(framed, head...), tail...))
}
