package parquet

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// maxBoundBytes keeps long texts out of the footer. A column whose least or greatest is longer has no bounds.
const maxBoundBytes = 256

// statisticsOf returns the bounds by which other readers skip row groups.
func statisticsOf(s storage, v *vector.Vector, nulls int) format.Statistics {
	statistics := format.Statistics{NullCount: int64(nulls)}
	if v.Len() == 0 {
		return statistics
	}
	bounds := vector.Vector{Words: make([]int64, 2)}
	switch {
	case s.physical == format.ByteArray:
		if least, most := textExtremes(v); max(len(least), len(most)) <= maxBoundBytes {
			statistics.MinValue, statistics.MaxValue = append([]byte{}, least...), append([]byte{}, most...)
		}
		return statistics
	case s.meaning.IsFloat():
		least, most := slices.Min(v.Floats()), slices.Max(v.Floats())
		if least == 0 { // as the format asks
			least = math.Copysign(0, -1)
		}
		copy(bounds.Floats(), []float64{least, most})
	case v.IsWide():
		least, most := v.Int128(0), v.Int128(0)
		for row := range v.Words {
			if x := v.Int128(row); x.Cmp(least) < 0 {
				least = x
			} else if x.Cmp(most) > 0 {
				most = x
			}
		}
		bounds.SetInt128(0, least)
		bounds.SetInt128(1, most)
	case s.meaning.Kind == schema.Uint64:
		bounds.Words[0], bounds.Words[1] = extremes(v.Words, math.MinInt64)
	default:
		bounds.Words[0], bounds.Words[1] = extremes(v.Words, 0)
	}
	statistics.MinValue, statistics.MaxValue = appendPlain(nil, s, &bounds, 0, 1), appendPlain(nil, s, &bounds, 1, 2)
	return statistics
}

// extremes returns the least and greatest word, compared with the bits of flip inverted.
func extremes(words []int64, flip int64) (least, most int64) {
	least, most = math.MaxInt64, math.MinInt64
	for _, w := range words {
		least, most = min(least, w^flip), max(most, w^flip)
	}
	return least ^ flip, most ^ flip
}

func textExtremes(v *vector.Vector) (least, most []byte) {
	data := vector.BytesOf(v.Data)
	lowest, highest := uint64(math.MaxUint64), uint64(0) // the first eight bytes settle most comparisons
	least, most = v.Text(0), v.Text(0)
	for _, s := range v.Spans() {
		prefix := bits.ReverseBytes64(data.Prefix(s))
		if prefix <= lowest && bytes.Compare(data.Slice(s), least) <= 0 {
			least, lowest = data.Slice(s), prefix
		}
		if prefix >= highest && bytes.Compare(data.Slice(s), most) >= 0 {
			most, highest = data.Slice(s), prefix
		}
	}
	return least, most
}
