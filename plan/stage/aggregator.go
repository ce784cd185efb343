package stage

import (
	"strings"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/rowexpr"
	"github.com/partita-etl/partita/plan/sql"
)

var aggregatorKind = &Kind{
	Role: "stage", Name: "aggregator", New: func() Spec { return &aggregator{} },
	Doc: "Gives one row for each group: the keys, then the columns. With no keys it gives exactly one row, even for no input. " +
		"A row on which an aggregate's argument cannot be computed is rejected; a total that overflows fails the job.",
	Example: `stage "aggregator" "totals" {
  input     = source.orders
  partition = hash("customer")
  keys      = ["customer"]

  columns {
    orders  = "count()"
    average = "round(sum(amount) / count(), 2)"
  }
}`,
}

type aggregator struct {
	OneInput
	Sortable
	Keys    lang.Names       `hcl:"keys" doc:"The columns to group by. Nulls are equal."`
	Columns lang.Assignments `hcl:"columns" doc:"NAME = row expression over keys, aggregate functions and the columns above it."`
	Method  lang.Choice      `hcl:"method" choices:"hash sort" doc:"hash, the default, needs only partitioning. sort needs the input sorted on the keys too, and keeps that order."`
	Rejecting
	Described

	stage    *Stage
	input    *link.Input
	groups   link.Columns
	measures measures
	after    program // what is made of the results
}

func (a *aggregator) Derive(s *Stage) {
	a.stage, a.measures.arguments.stage, a.after.stage = s, s, s
	a.input = s.takeStated(&a.OneInput, &a.Sort)
	a.input.RefuseCopies("each row would be counted once for every partition")
	a.groups = s.keys(a.input, a.Keys.Items, a.Keys.Attr)
	if a.input.NeedGroups(a.groups); a.bySort() {
		a.input.NeedAdjacent(a.groups)
	}
	rows := a.input.Unsorted().With(a.groups)
	if n, _ := keys.LeadingKeys(a.input.Sort.Keys(), a.groups.IDs()); a.bySort() {
		rows.Sort, rows.SortedBy, rows.Sequenced = a.input.Sort[:n], a.input.SortedBy, true
	}
	rows.Sequenced = rows.Sequenced || len(a.groups) == 0 // one row has only one order
	for i := range a.Columns {
		column := &a.Columns[i]
		if rows.Columns.Has(column.Name) {
			s.diags().Error(diag.DuplicateName, column.At, "the output has a column called %s already", column.Name).WithFix("Choose another name.")
		}
		rows.Columns = rows.Columns.With(a.after.define("column", column.Label, a.scope(rows, column.Label).Compile(&column.Value), 0))
	}
	if len(rows.Columns) == 0 && !a.Keys.Bad {
		s.diags().Error(diag.MissingAttribute, s.Head, "the aggregator has neither keys nor columns").WithFix(`Add keys, or columns { rows = "count()" }.`)
	}
	s.give("", s.selected(rows, &a.Select))
	s.giveRejects(a.input.Shape, &a.Rejecting, a.measures.arguments.mayReject())
}

func (a *aggregator) bySort() bool { return a.Method.Value == "sort" && len(a.groups) > 0 }

func (a *aggregator) scope(rows link.Shape, column lang.Label) rowexpr.Scope {
	diags := a.stage.diags()
	scope := a.stage.scope(func(name lang.Label) *expr.Expr {
		if a.input.Columns.Has(name.Name) && !rows.Columns.Has(name.Name) && !a.Keys.Bad {
			diags.Error(diag.UnknownColumn, name.At, "%s can differ within a group", name.Name).WithFix("Add it to keys, or aggregate it, as in max(%s).", name.Name)
			return nil
		}
		return rows.Column(name, diags).Expr()
	})
	scope.Aggregates = a.measures.over(a.input, column, len(a.groups) == 0)
	return scope
}

func (a *aggregator) Lower(l *Lowering) {
	instead := "each worker totals its own rows, and only the totals are exchanged"
	if a.bySort() {
		instead = sortedAsWhole
	}
	if a.measures.arguments.readsPartition() || a.after.readsPartition() {
		instead = ""
	}
	operator, rows := a.measures.operator(l, l.arranged(a.input, instead), a.input, a.groups)
	rejects := a.stage.Rejects
	if a.bySort() {
		rows, operator.Grouping = l.Grouped(rows, a.input, a.groups), op.Adjacent
	}
	if len(a.measures.arguments.steps) > 0 || rejects.Read {
		routes, refused := l.Transform(rows, &op.Transform{Steps: a.measures.arguments.steps, Routes: []vector.ID{0}, Rejects: rejects.policy}, "compute", "the aggregates' arguments")
		rows, l.Streams[rejects.Link] = routes[0], refused
	}
	var names []string
	for _, column := range a.Columns {
		names = append(names, column.Name)
	}
	detail := strings.Join(names, ", ")
	if len(a.groups) > 0 {
		detail = strings.TrimSpace(detail + " by " + a.groups.String())
	}
	l.Streams[a.stage.Outputs[0]] = l.Define(l.Aggregate(rows, operator, a.groups, detail), a.after.steps, "the columns from the aggregates")
}

func (a *aggregator) Translate(q *sql.Script) {
	groups := a.translated(q)
	if output := a.stage.Outputs[0]; a.bySort() {
		groups.OrderBy(groups.Terms(output.Sort)...)
	}
	groups.Give(a.stage.Outputs[0], "")
}

func (a *aggregator) translated(q *sql.Script) *sql.Rows {
	rows := q.Take(a.input)
	if a.measures.ordered() {
		rows.Position()
	}
	fate := rows.Run(a.measures.arguments.steps)
	rows.Reject(a.stage.Rejects.translated(), fate)
	groups := rows.Where(sql.InPlay(fate)).Aggregate(a.groups, a.measures.calls)
	groups.Compute(a.after.steps, "a column cannot be computed from its aggregates")
	return groups
}
