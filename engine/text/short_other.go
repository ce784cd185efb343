//go:build !amd64 || purego

package text

import "github.com/partita-etl/partita/engine/vector"

// parseShort leaves every row to parseExact.
func parseShort(_ []int64, _ vector.Bytes, spans []vector.Span, _ exactLimits, left []int32) []int32 {
	return vector.Sequence(left, 0, len(spans))
}
