package arrow

import (
	"math"
	"testing"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// FuzzDecode takes bytes that have passed their checksum. Whatever decodes must lie inside them, and survive another trip.
func FuzzDecode(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x00\x02\x00\x00\x00ab\x00\x00\x00\x00\x00\x00"), uint8(schema.String-1), false, uint8(0))
	f.Add(make([]byte, 56), uint8(schema.Decimal-1), true, uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, kind uint8, nullable bool, more uint8) {
		kinds, rows := schema.Kinds(), 1+int(more)
		typ := schema.Type{Kind: kinds[int(kind)%len(kinds)], Nullable: nullable}
		_, _ = Extents(nil, data, rows, len(data))
		first, second := vector.New(typ), vector.New(typ)
		if Decode(first, typ, append(make([]byte, 0, len(data)+vector.Slack), data...), rows) != nil {
			return
		}
		batch, head := NewEncoder([]schema.Field{{Type: typ}}).Append(nil, []*vector.Vector{first})
		extents, err := Extents(nil, batch[:head], 1, len(batch)-head)
		if err != nil || extents[0].Check(batch[head:]) != nil || Decode(second, typ, batch[head:], rows) != nil {
			t.Fatal("what was encoded cannot be read")
		}
		for row := range rows {
			if a, b := first.Value(row), second.Value(row); a != b && !math.IsNaN(a.Float) {
				t.Fatalf("row %d: %v became %v", row, a, b)
			}
		}
	})
}
