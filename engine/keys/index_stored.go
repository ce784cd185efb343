package keys

import (
	"math/bits"

	"github.com/partita-etl/partita/engine/vector"
)

// Slots returns all that an IndexOver has besides its keys.
func (x *Index) Slots() []uint64 { return x.slots }

// RestoredOver returns the IndexOver that had some slots, or nil if a search of them could go astray.
func RestoredOver(columns []*vector.Vector, n int, slots []uint64) *Index {
	var highest uint32
	var unnumbered, full int64
	for _, slot := range slots {
		highest, full, unnumbered = max(highest, uint32(slot)), full+vector.Bit(slot != 0), unnumbered+vector.Bit(uint32(slot) == 0)
	}
	if len(slots) < 2 || bits.OnesCount(uint(len(slots))) != 1 || int(highest) > n || unnumbered == 0 || int(full+unnumbered) != len(slots) {
		return nil
	}
	return &Index{Keys: columns, count: n, slots: slots, shift: uint(65 - bits.Len(uint(len(slots))))}
}
