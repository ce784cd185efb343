package kafka

import (
	"bytes"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/s2"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/partita-etl/partita/engine/flow"
)

// pieceBytes is how much Snappy's own encoder takes at a time.
const pieceBytes = 64 << 10

// compressor makes Snappy of a batch on several cores. The client would compress all of a broker's on the one that sends them.
type compressor struct{}

// Compress implements kgo.Compressor.
func (compressor) Compress(dst *bytes.Buffer, batch []byte, _ ...kgo.CompressFlag) ([]byte, kgo.CompressionCodecType) {
	pieces, stride := make([][]byte, (len(batch)+pieceBytes-1)/pieceBytes), s2.MaxEncodedLen(min(len(batch), pieceBytes))
	size := stride * len(pieces)
	dst.Grow(2 * size) // for the pieces, and for the whole
	room := dst.AvailableBuffer()
	var claimed atomic.Int64
	work := func() {
		for i := int(claimed.Add(1)) - 1; i < len(pieces); i = int(claimed.Add(1)) - 1 {
			pieces[i] = s2.EncodeSnappy(room[i*stride:(i+1)*stride:(i+1)*stride], batch[i*pieceBytes:min((i+1)*pieceBytes, len(batch))])
		}
	}
	var helpers sync.WaitGroup
	for range min(flow.Cores, len(pieces)/2) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	whole, err := s2.ConcatBlocks(room[size:size], pieces...)
	if err != nil {
		return nil, kgo.CodecError // it goes as it is
	}
	return whole, kgo.CodecSnappy
}
