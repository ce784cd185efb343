package stage

import (
	"strings"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

var switchKind = &Kind{
	Role: "stage", Name: "switch", New: func() Spec { return &switcher{} },
	Doc: "Sends each row to the one output that lists its selector's value. A row whose value is null or is not listed is rejected as `unlisted_value`.",
	Example: `stage "switch" "by_region" {
  input    = source.customers
  selector = "upper(region)"
  discard  = ["TEST"]

  output "home" { values = ["NORTH", "SOUTH"] }
  output "abroad" { values = ["EXPORT"] }
}`,
}

type switcher struct {
	OneInput
	Sortable
	Selector lang.RowText `hcl:"selector,required" doc:"A column, or any row expression."`
	Outputs  []caseSpec   `hcl:"output,required" doc:"An output, read as stage.NAME.OUTPUT."`
	Discard  lang.Values  `hcl:"discard" doc:"Values whose rows are filtered out."`
	Rejecting
	Described

	dispatch
	input   *link.Input
	selects *expr.Expr
}

type caseSpec struct {
	lang.Block
	Values lang.Values `hcl:"values,required" doc:"The values that choose this output, read as the selector's type."`
}

func (w *switcher) Derive(s *Stage) {
	w.stage, w.input = s, s.takeStated(&w.OneInput, &w.Sort)
	w.selects = s.scope(s.columnsOf(w.input.Shape)).Compile(&w.Selector)
	selector := w.define("the", lang.Label{Name: "selector", At: w.Selector.At}, w.selects, 0)
	rows, seen := s.selected(w.input.Shape, &w.Select), valueSet{}
	chooses := func(list *lang.Values) *expr.Expr {
		if !selector.Sound() {
			return expr.BoolOf(false)
		}
		return among(selector.Expr(), seen.add(s, list, selector.Type))
	}
	if w.Discard.Set {
		w.steps = append(w.steps, op.Step{Action: op.Keep, Expr: sureCall("not", chooses(&w.Discard)), Label: "discard"})
	}
	var listed []*expr.Expr
	for i := range w.Outputs {
		output := &w.Outputs[i]
		s.refuseRejectsName(output.Label)
		listed = append(listed, w.route(output.Label, rows, chooses(&output.Values)).Expr())
	}
	unlisted := sureCall("not", anyOf(listed))
	unlisted.Text = "no output lists the value of " + w.Selector.Text
	w.steps = append(w.steps, op.Step{Action: op.Refuse, Expr: unlisted, Label: op.UnlistedValue})
	s.giveRejects(w.input.Shape, &w.Rejecting, true)
}

func (w *switcher) Lower(l *Lowering) {
	var names []string
	for _, output := range w.Outputs {
		names = append(names, output.Name)
	}
	w.lower(l, w.arranged(l, w.input), "switch", "on "+w.Selector.Text+" to "+strings.Join(names, ", "))
}

func (w *switcher) Translate(q *sql.Script) {
	rows := q.Take(w.input)
	selector := rows.Value(w.selects)
	chooses := func(list *lang.Values) string {
		var tests []string
		for _, v := range (valueSet{}).add(w.stage, list, selector.Type) {
			tests = append(tests, selector.SQL+" = "+q.Literal(selector.Type, v))
		}
		return rows.Mark(sql.Any(tests...))
	}
	var chosen []string
	for i := range w.Outputs {
		chosen = append(chosen, chooses(&w.Outputs[i].Values))
	}
	fate := rows.Mark(sql.First(selector.Fault, sql.Where(chooses(&w.Discard), sql.Filtered), sql.Rejects(sql.Any(chosen...)+" IS NOT TRUE", op.UnlistedValue)))
	for i := range w.Outputs {
		rows.Give(w.stage.Outputs[i], sql.All(sql.InPlay(fate), chosen[i]))
	}
	rows.Reject(w.stage.Rejects.translated(), fate)
}
