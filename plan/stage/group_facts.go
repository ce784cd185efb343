package stage

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/rowexpr"
	"github.com/partita-etl/partita/schema"
)

// groupFacts is what a transformer's expressions ask about a row's place among the others.
type groupFacts struct {
	number vector.ID
	levels []op.Level
	totals measures
}

// scope returns a scope of names in which a row's place and its group's totals can be asked for too.
func (t *transformer) scope(names func(lang.Label) *expr.Expr, label lang.Label) rowexpr.Scope {
	scope := t.stage.scope(names)
	scope.Place, scope.Aggregates = t.place, t.facts.totals.over(t.input, label, false)
	return scope
}

// place returns what stands for a call of one of rowexpr.PlaceFunctions.
func (t *transformer) place(call lang.Label, column *lang.Label) *expr.Expr {
	ids, facts := t.stage.job.IDs, &t.facts
	if call.Name == rowexpr.RowNumber {
		if facts.number == 0 {
			facts.number, t.input.Sequenced = ids.New(), true
		}
		return expr.ColumnOf(facts.number, schema.Of(schema.Int64))
	}
	t.input.NeedCarryOrder(t.groups, lang.Label{Name: call.Name + "()", At: call.At})
	level := t.groups.IDs()
	if column != nil {
		if level = t.keysDownTo(*column); level == nil {
			return nil
		}
	}
	i := slices.IndexFunc(facts.levels, func(l op.Level) bool { return slices.Equal(l.Keys, level) })
	if i < 0 {
		i, facts.levels = len(facts.levels), append(facts.levels, op.Level{Keys: level})
	}
	mark := &facts.levels[i].First
	if call.Name == rowexpr.LastInGroup {
		mark = &facts.levels[i].Last
	}
	if *mark == 0 {
		*mark = ids.New()
	}
	return expr.ColumnOf(*mark, schema.Of(schema.Bool))
}

// keysDownTo returns the sort keys as far as a column, or nil if it reports an error.
func (t *transformer) keysDownTo(name lang.Label) []vector.ID {
	column, order := t.input.Column(name, t.stage.diags()), t.input.Sort
	if !column.Sound() || t.input.Broken {
		return nil
	}
	end := slices.IndexFunc(order, func(key link.Key) bool { return key.Column == column.ID }) + 1
	ids := keys.Columns(order[:end].Keys())
	if end == 0 || !keys.Subset(t.groups.IDs(), ids) || !keys.Leads(order.Keys(), ids) {
		t.stage.diags().Error(diag.UnsortedInput, name.At, "%s does not divide the groups of the sort %s", name.Name, order).
			WithFix("Name the last of the stage's keys or a sort key after them, with no caseless key before it.")
		return nil
	}
	return ids
}

// withTotals gives each row its group's totals. They come from a second pass, so the rows wait for it.
func (t *transformer) withTotals(l *Lowering, rows, unsorted physical.Stream) physical.Stream {
	totals := &t.facts.totals
	if totals.ordered() || totals.arguments.readsPartition() {
		unsorted = rows
	}
	match := op.Match{Keys: t.groups.IDs()}
	var texts []string
	for _, call := range totals.calls {
		match.Take, texts = append(match.Take, op.Rename{From: call.Result.ID, To: call.Result.ID}), append(texts, call.Text)
	}
	detail := strings.Join(texts, ", ")
	l.Aside(func() {
		operator, counted := totals.operator(l, unsorted, t.input, t.groups)
		counted = l.Define(counted, totals.arguments.steps, "the aggregates' arguments")
		table := l.Table(l.Aggregate(counted, operator, t.groups, detail), &op.Table{Keys: match.Keys, NullsMatch: true}, "of the groups' totals")
		rows, _ = l.Lookup(rows, &op.Lookup{References: []op.Reference{{Match: match}}}, []*physical.Table{table}, "each row's "+detail)
	})
	return rows
}
