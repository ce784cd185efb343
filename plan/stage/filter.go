package stage

import (
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/sql"
)

var filterKind = &Kind{
	Role: "stage", Name: "filter", New: func() Spec { return &filter{} },
	Doc: "Keeps the rows that meet a condition, or shares rows among outputs. A row on which a condition cannot be computed is rejected.",
	Example: `stage "filter" "by_size" {
  input = source.orders
  match = "first"

  output "large" { where = "amount >= 1000" }
  output "medium" { where = "amount >= 100" }
  output "small" { otherwise = true }
}`,
}

type filter struct {
	OneInput
	Sortable
	Where lang.RowText `hcl:"where" doc:"The condition, which is required unless there are outputs. Null does not meet it."`
	Routing
	Rejecting
	Described

	as transformer
}

func (f *filter) Derive(s *Stage) {
	if !f.Where.Set && len(f.Outputs) == 0 {
		s.diags().Error(diag.MissingAttribute, s.Head, "the filter has no condition").WithFix("Add where, or output blocks that have one.")
	}
	f.as = transformer{OneInput: f.OneInput, Sortable: f.Sortable, Where: f.Where, Routing: f.Routing, Rejecting: f.Rejecting, Described: f.Described}
	f.as.Derive(s)
}

func (f *filter) Lower(l *Lowering) { f.as.Lower(l) }

func (f *filter) Translate(q *sql.Script) { f.as.Translate(q) }
