package dataset

import (
	"io"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
)

// Attachment returns what the set's source needs. That of a file set reads it as one delimited file.
func (s *Snapshot) Attachment() flow.Attachment {
	if s.Kind != Files {
		return s
	}
	return tabular.Pinned{Files: []*tabular.File{tabular.Piped(s.Name, func() (io.ReadCloser, error) {
		return io.NopCloser(&textReader{stripeReader: stripeReader{Snapshot: s}, unread: s.partHead()}), nil
	})}}
}

// textReader gives a header, and then each stripe once it has been checked.
type textReader struct {
	stripeReader
	next   int
	unread []byte
}

func (r *textReader) Read(p []byte) (int, error) {
	for ; len(r.unread) == 0; r.next++ {
		if r.next == len(r.stripes) {
			return 0, io.EOF
		} else if err := r.read(&r.stripes[r.next], nil); err != nil {
			return 0, err
		}
		r.unread = r.head
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
