//go:build !purego

package text

import (
	"golang.org/x/sys/cpu"

	"github.com/partita-etl/partita/engine/vector"
)

// rightAligned[length][point] is the byte shuffle that puts a number's digits at the end of 16, without its point.
var rightAligned = func() (shuffles [17][32][16]byte) {
	for length := range shuffles {
		for point := range length + 1 {
			to := &shuffles[length][point]
			from := length - 1
			for i := len(to) - 1; i >= 0; i, from = i-1, from-1 {
				if from == point {
					from--
				}
				to[i] = byte(max(from, -1)) // -1 gives a zero
			}
		}
	}
	return shuffles
}()

//go:noescape
func parseShortAVX(words []int64, data vector.Bytes, spans []vector.Span, limits *exactLimits, left []int32, shuffles *[17][32][16]byte) int

func parseShort(words []int64, data vector.Bytes, spans []vector.Span, limits exactLimits, left []int32) []int32 {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI1 || !cpu.X86.HasBMI2 {
		return vector.Sequence(left, 0, len(spans))
	}
	left = vector.Resize(left, len(spans))
	return left[:parseShortAVX(words[:len(spans)], data, spans, &limits, left, &rightAligned)]
}
