package kafka

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/snappy"
)

func TestABatchInPiecesIsOneBlockOfSnappy(t *testing.T) {
	noise := make([]byte, 9*pieceBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, all := range [][]byte{noise, bytes.Repeat(noise[:pieceBytes/64], 9*64)} {
		for _, size := range []int{0, 1, pieceBytes, pieceBytes + 1, len(all) - 1, len(all)} {
			block, _ := compressor{}.Compress(new(bytes.Buffer), all[:size])
			if got, err := snappy.DecodeStrict(nil, block); err != nil || !bytes.Equal(got, all[:size]) {
				t.Errorf("%d bytes came back as %d: %v", size, len(got), err)
			}
		}
	}
}
