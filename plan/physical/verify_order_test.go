package physical

import (
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

func TestVerifyCatchesAStreamThatIsNotAsTheBuilderBelieves(t *testing.T) {
	for want, add := range map[string]func(*Builder, Stream, *link.Input){
		"not in their order": func(b *Builder, rows Stream, in *link.Input) {
			in.Partitioning.Method = lang.RoundRobin
			rows = b.exchange(rows, in, nil, "")
			rows.sequence = asTheyCome
			b.Number(rows, in.Shape, b.IDs.New())
		},
		"split between workers": func(b *Builder, rows Stream, in *link.Input) {
			b.Pivot(rows, &op.Pivot{Keys: in.Columns.IDs()}, in.Columns, "")
		},
	} {
		b, in := &Builder{IDs: &IDs{}}, &link.Input{}
		in.Columns = link.Columns{{ID: b.IDs.New(), Type: schema.Of(schema.Int64)}}
		add(b, b.Series(&op.Series{Column: in.Columns[0].ID}, ""), in)
		if err := Verify(b.Finish().Graph); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
