package stage

import "github.com/partita-etl/partita/lang"

var filterKind = &Kind{
	Role: "stage", Name: "filter", New: func() Spec { return &filter{} },
	Doc: "Keeps the rows that meet a condition. A row on which the condition cannot be computed is rejected.",
	Example: `stage "filter" "large" {
  input = source.orders
  where = "amount >= 1000 && day >= '2026-01-01'"
}`,
}

type filter struct {
	OneInput
	Sortable
	Where lang.RowText `hcl:"where,required" doc:"The condition. Null does not meet it."`
	Rejecting
	Described

	as transformer
}

func (f *filter) Derive(s *Stage) {
	f.as = transformer{OneInput: f.OneInput, Sortable: f.Sortable, Where: f.Where, Rejecting: f.Rejecting, Described: f.Described}
	f.as.Derive(s)
}

func (f *filter) Lower(l *Lowering) { f.as.Lower(l) }
