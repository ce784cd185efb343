package stage

import (
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
)

var sortKind = &Kind{
	Role: "stage", Name: "sort", New: func() Spec { return &sort{} },
	Doc: "Orders each partition. The order reaches a file target, where the partitions are merged.",
	Example: `stage "sort" "newest_first" {
  input = source.orders
  keys  = [desc("day"), nulls_last("note")]
}`,
}

type sort struct {
	OneInput
	Keys lang.SortKeys `hcl:"keys,required" doc:"The order."`
	Described

	input  *link.Input
	output *link.Link
}

func (o *sort) Derive(s *Stage) {
	o.input = s.takeStated(&o.OneInput, &o.Keys)
	o.input.Broken = o.input.Broken || !o.Keys.Set
	o.output = s.give("", s.selected(o.input.Shape, &o.Select))
	o.output.FromSorter = true
}

func (o *sort) Lower(l *Lowering) { l.Streams[o.output] = l.arranged(o.input, sortedAsWhole) }
