package keys

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/engine/vector"
)

// Hasher hashes keys a batch at a time. Hashes are the same in every run.
type Hasher struct {
	// Constant gives every key one hash, to prove that no result rests on hashes differing.
	Constant bool
	// Seed gives other hashes, for rows that were already shared out by the usual ones.
	Seed uint64

	hashes, words []uint64
}

const nullWord = 0x6e756c6c_9e3779b9

// Mix scrambles a word.
func Mix(w uint64) uint64 {
	w = (w ^ w>>32) * 0x9e3779b97f4a7c15
	return fold(w^0x2d358dccaa6c78a5, 0xd6e8feb86659fd93)
}

// Hash returns the hashes of the first n rows. They last until the next call.
func (h *Hasher) Hash(columns []*vector.Vector, n int) []uint64 {
	h.hashes = vector.Zeroed(h.hashes, n)
	if h.Constant {
		return h.hashes
	}
	hashes := h.hashes
	if h.Seed != 0 {
		for i := range hashes {
			hashes[i] = h.Seed
		}
	}
	for _, v := range columns {
		for i, w := range h.wordsOf(v)[:len(hashes)] {
			hashes[i] = Mix(hashes[i] + w)
		}
	}
	return hashes
}

// wordsOf returns a word for each row, equal for equal values however they are stored.
func (h *Hasher) wordsOf(v *vector.Vector) []uint64 {
	plain := vector.View[uint64](v.Words)
	if v.Class != vector.Text && !v.IsWide() && !v.HasNulls() {
		return plain
	}
	h.words = vector.Resize(h.words, v.Len())
	words := h.words
	if v.Class == vector.Text {
		hashTexts(words, v)
	} else {
		copy(words, plain)
	}
	for i, high := range v.High {
		words[i] += uint64(high^v.Words[i]>>63) * nullWord
	}
	for i, null := range v.Nulls {
		if null {
			words[i] = nullWord
		}
	}
	return words
}

// hashTexts takes no branch on the length of a short text, so that cache misses overlap and mixed lengths cost nothing.
func hashTexts(words []uint64, v *vector.Vector) {
	data, spans, longest := vector.BytesOf(v.Data), v.Spans()[:len(words)], 0
	for i, s := range spans {
		words[i] = data.Prefix(s)
		longest = max(longest, s.Len())
	}
	if longest <= 8 {
		return
	}
	for i, s := range spans {
		if s.Len() > vector.HeadBytes {
			words[i] = xxh3.Hash(data.Slice(s))
			continue
		}
		head, mask := data.Head(s.Offset()), vector.HeadMask(s.Len())
		words[i] += fold(head[1]&mask[1], 0xa0761d6478bd642f) + fold(head[2]&mask[2], 0xe7037ed1a0b428db) + fold(head[3]&mask[3], 0x8ebc6af09c88c6e3)
	}
}

// fold mixes the halves of a product. It leaves zero as it is.
func fold(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

// Bucket maps a hash to one of n buckets, by bits that an Index does not use.
func Bucket(hash uint64, n int) int { return int(uint64(uint32(hash)) * uint64(n) >> 32) }

// Place returns the part of a hash that decides its Bucket. Buckets are ranges of places.
func Place(hash uint64) int64 { return int64(uint32(hash)) }

// BucketStart returns the least Place in one of n buckets.
func BucketStart(bucket, n int) int64 { return (int64(bucket)<<32 + int64(n) - 1) / int64(n) }
