package keys

import (
	"math"
	"math/bits"
	"slices"

	"github.com/partita-etl/partita/engine/vector"
)

// Sorter sorts rows by radix. Each key is read as a series of digits: words
// whose unsigned order is the key's order. As many leading digits as fit are
// packed into one word, using only the bits in which the rows differ; rows that
// tie on that word are sorted again by the digits that follow.
type Sorter struct {
	order                 []Order
	batch                 vector.Batch // has the vector of each key at that key's index
	collated              []vector.Vector
	rows                  []int32
	packed, digits, spare []uint64
}

// place is a digit of the whole sort key. Digit 0 of each key says whether it is null.
type place struct{ key, digit int }

const (
	fewRows   = 12 // comparing is faster than counting
	radixBits = 11
	signBit   = 1 << 63
)

// Size returns the bytes of storage that the sorter holds.
func (s *Sorter) Size() int { return 4*cap(s.rows) + 8*(cap(s.packed)+cap(s.digits)+cap(s.spare)) }

// Sort returns b's row numbers in order; equal rows keep theirs. The result lasts until the next call.
func (s *Sorter) Sort(b *vector.Batch, order []Order) []int32 {
	n := b.Rows
	s.order, s.batch.Vectors, s.collated = s.order[:0], s.batch.Vectors[:0], vector.Resize(s.collated, len(order))
	for i, key := range order {
		v := b.Vectors[key.Column]
		if key.Collation != Bytes {
			key.Collation.keysOf(&s.collated[i], v)
			v = &s.collated[i]
		}
		key.Column, key.Collation = vector.ID(i), Bytes
		s.order, s.batch.Vectors = append(s.order, key), append(s.batch.Vectors, v)
	}
	s.rows = vector.Sequence(s.rows, 0, n)
	s.packed, s.digits, s.spare = vector.Resize(s.packed, n), vector.Resize(s.digits, n), vector.Resize(s.spare, n)
	s.sortFrom(0, n, place{})
	return s.rows
}

// sortFrom sorts a stretch of rows that are equal before a place.
func (s *Sorter) sortFrom(low, high int, from place) {
	rows, packed := s.rows[low:high], s.packed[low:high]
	if len(rows) <= fewRows {
		s.insertionSort(rows, s.order[from.key:])
		return
	}
	// About twice the bits that number the rows leaves few ties, in few passes.
	room := min(2*bits.Len(uint(len(rows)))+2, 32)
	width, next := s.pack(rows, packed, from, room)
	for i, row := range rows {
		packed[i] = packed[i]<<32 | uint64(row)
	}
	s.radixSort(packed, width)
	for i, word := range packed {
		rows[i] = int32(word)
	}
	if next.key == len(s.order) {
		return
	}
	for start := 0; start < len(packed); {
		end := start + 1
		for end < len(packed) && packed[end]>>32 == packed[start]>>32 {
			end++
		}
		if end-start > 1 {
			s.sortFrom(low+start, low+end, next)
		}
		start = end
	}
}

func (s *Sorter) insertionSort(rows []int32, order []Order) {
	for i := 1; i < len(rows); i++ {
		for j := i; j > 0 && CompareRows(order, &s.batch, int(rows[j-1]), int(rows[j])) > 0; j-- {
			rows[j-1], rows[j] = rows[j], rows[j-1]
		}
	}
}

// pack fills packed with up to room bits of the key, and returns how many, and the first digit not wholly in them.
func (s *Sorter) pack(rows []int32, packed []uint64, at place, room int) (int, place) {
	clear(packed)
	width := 0
	digits := s.digits[:len(packed)]
	for at.key < len(s.order) && width < room {
		key := s.order[at.key]
		v := s.batch.Vectors[key.Column]
		if at.digit == 0 && !v.HasNulls() {
			at.digit++
		}
		more := loadDigit(digits, key, v, rows, at.digit)
		least, most := uint64(math.MaxUint64), uint64(0)
		for _, d := range digits {
			least, most = min(least, d), max(most, d)
		}
		needed := bits.Len64(most - least)
		taken := min(needed, room-width)
		if taken > 0 {
			keep, drop := uint(taken)&63, uint(needed-taken)&63
			for i, d := range digits {
				packed[i] = packed[i]<<keep | (d-least)>>drop
			}
		}
		switch width += taken; {
		case taken < needed: // ties come back to this digit, over a narrower range
		case more:
			at.digit++
		default:
			at = place{key: at.key + 1}
		}
	}
	return width, at
}

// loadDigit reads one digit of a key for each row, and reports whether the key has another.
func loadDigit(digits []uint64, key Order, v *vector.Vector, rows []int32, digit int) (more bool) {
	digits = digits[:len(rows)]
	if digit == 0 {
		for i, row := range rows {
			digits[i] = uint64(vector.Bit(v.Nulls[row] == key.NullsLast))
		}
		return true
	}
	flip := uint64(-vector.Bit(key.Descending))
	switch {
	case v.Class == vector.Text:
		more = loadTextDigit(digits, v, rows, 7*(digit-1), flip)
	case v.Class == vector.Float:
		for i, row := range rows {
			w := v.Words[row]
			digits[i] = uint64(w) ^ (uint64(w>>63) | signBit) ^ flip
		}
	case v.IsWide() && digit == 1:
		loadWords(digits, v.High, rows, flip^signBit)
		more = true
	case v.IsWide():
		loadWords(digits, v.Words, rows, flip)
	default:
		loadWords(digits, v.Words, rows, flip^signBit)
	}
	if v.HasNulls() {
		// Nulls must tie. Borrowing a real digit keeps the range narrow.
		filler := digits[max(slices.IndexFunc(rows, func(row int32) bool { return !v.Nulls[row] }), 0)]
		for i, row := range rows {
			if v.Nulls[row] {
				digits[i] = filler
			}
		}
	}
	return more
}

func loadWords(digits []uint64, words []int64, rows []int32, flip uint64) {
	for i, row := range rows {
		digits[i] = uint64(words[row]) ^ flip
	}
}

// loadTextDigit reads seven bytes and then how many are left, so that a prefix sorts before what extends it.
func loadTextDigit(digits []uint64, v *vector.Vector, rows []int32, offset int, flip uint64) (more bool) {
	data, spans, longest := vector.BytesOf(v.Data), v.Spans(), 0
	for i, row := range rows {
		span := spans[row]
		skipped := min(offset, span.Len())
		left := span.Len() - skipped
		longest = max(longest, left)
		chunk := data.Prefix(vector.SpanOf(span.Offset()+skipped, min(left, 7)))
		digits[i] = (bits.ReverseBytes64(chunk) | uint64(min(left, 8))) ^ flip
	}
	return longest > 7
}

// radixSort sorts words by the width bits above their lower half. The lower halves start in increasing order.
func (s *Sorter) radixSort(words []uint64, width int) {
	if len(words) < 64 {
		slices.Sort(words)
		return
	}
	if slices.IsSorted(words) {
		return
	}
	widest := min(radixBits, bits.Len(uint(len(words))))
	passes := (width + widest - 1) / widest
	step := (width + passes - 1) / passes
	mask := uint64(1)<<step - 1
	from, to := words, s.spare[:len(words)]
	var starts [1 << radixBits]uint32
	for shift := 32; shift < 32+width; shift += step {
		clear(starts[:mask+1])
		for _, w := range from {
			starts[w>>(shift&63)&mask&(1<<radixBits-1)]++
		}
		var total uint32
		for i, count := range starts[:mask+1] {
			starts[i] = total
			total += count
		}
		for _, w := range from {
			start := &starts[w>>(shift&63)&mask&(1<<radixBits-1)]
			to[*start] = w
			*start++
		}
		from, to = to, from
	}
	if passes%2 == 1 {
		copy(words, from)
	}
}
