package aggregate

import "github.com/partita-etl/partita/engine/vector"

// Counter counts each group's rows or values.
type Counter struct{ Counts []int64 }

// Resize implements Accumulator.
func (c *Counter) Resize(groups int) { c.Counts = resized(c.Counts, groups) }

// Size implements Accumulator.
func (c *Counter) Size() int { return 8 * cap(c.Counts) }

// Add implements Accumulator.
func (c *Counter) Add(groups []int32, values *vector.Vector) {
	counts := c.Counts
	if values == nil || !values.HasNulls() {
		for _, g := range groups {
			counts[g]++
		}
		return
	}
	for i, g := range groups {
		counts[g] += vector.Bit(!values.Nulls[i])
	}
}

// Merge implements Accumulator.
func (c *Counter) Merge(into []int32, other Accumulator, from []int32) {
	counts := other.(*Counter).Counts
	for i, g := range into {
		c.Counts[g] += counts[from[i]]
	}
}

// Result implements Accumulator.
func (c *Counter) Result(dst *vector.Vector, low, high int) bool {
	dst.Reset(high - low)
	copy(dst.Words, c.Counts[low:high])
	return true
}
