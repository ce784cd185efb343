package stage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/schema"
)

var transformerKind = &Kind{
	Role: "stage", Name: "transformer", New: func() Spec { return &transformer{} },
	Doc: "Computes columns, and filters, rejects and routes rows. For each row it runs the variables, then `where`, then the columns, then each output; " +
		"with a loop, all but the variables run in each turn. " +
		"A `reject` block is tested as soon as the variables that it reads are set. A rejected row reaches no output and changes no carried variable.\n\n" +
		"Its expressions can ask for [a row's place](functions.md#place). An [aggregate](functions.md#aggregate) gives each row the result for its group of `keys`, " +
		"over all the rows that entered the stage; an argument that cannot be computed fails the job.",
	Example: `stage "transformer" "running" {
  input     = source.orders
  partition = hash("customer")
  sort      = ["customer", "day"]
  keys      = ["customer"]

  reject "negative" { when = "amount < 0" }

  variable "total" {
    type    = decimal(18, 2)
    initial = "0"
    value   = "total + amount"
  }

  columns {
    spent  = "total"
    share  = "amount / sum(amount)"
    latest = "last_in_group()"
  }
}`,
}

type transformer struct {
	OneInput
	Sortable
	Keys      lang.Names     `hcl:"keys" doc:"The groups that carried variables, aggregates, first_in_group and last_in_group go by."`
	Variables []variableSpec `hcl:"variable" doc:"A named value. Variables run top to bottom."`
	Refusals  []refusalSpec  `hcl:"reject" doc:"Rejects a row, with the block's name as the reason."`
	Loops     []loopSpec     `hcl:"loop" doc:"Makes any number of rows from one. The block's name reads as the turn's number, from 1. A stage has at most one."`
	Where     lang.RowText   `hcl:"where" doc:"Keeps only the rows for which it is true."`
	Derivations
	Routing
	UserStatus lang.RowText `hcl:"user_status" doc:"A text for whatever ran the job, shown in the run's report: its value on the last row that is kept, passing over nulls."`
	Rejecting
	Described

	program
	input     *link.Input
	groups    link.Columns
	variables link.Columns // as they read at the present step
	carried   []op.Carried
	loop      *op.Loop
	facts     groupFacts
	routes    []route
	status    vector.ID
}

// Derivations is the columns that a transformer or one of its outputs adds or replaces.
type Derivations struct {
	Columns lang.Assignments `hcl:"columns" doc:"NAME = row expression, for each column to add or replace; the others pass through. Each reads the row as it came, and any new column above it."`
	Typed   []columnSpec     `hcl:"column" doc:"A column with a declared type."`
	Number  lang.Text        `hcl:"number" doc:"The name of an int64 column that numbers the rows that leave, from 1 and without gaps."`
}

type columnSpec struct {
	lang.Block
	Type  lang.TypeSpec `hcl:"type,required" doc:"A value that does not fit rejects the row."`
	Value lang.RowText  `hcl:"value,required" doc:"The row expression."`
}

type refusalSpec struct {
	lang.Block
	When   lang.RowText `hcl:"when,required" doc:"The condition. Null does not reject."`
	Detail lang.Text    `hcl:"detail" doc:"Says the cause in words, as reject_detail or as the job's failure. By default that is the condition."`
}

func (t *transformer) Derive(s *Stage) {
	t.stage, t.facts.totals.arguments.stage, t.input = s, s, s.takeStated(&t.OneInput, &t.Sort)
	t.groups = s.keys(t.input, t.Keys.Items, t.Keys.Attr)
	t.deriveVariables()
	t.deriveLoop()
	t.deriveRefusals()
	kept := t.deriveWhere()
	rows := t.deriveColumns(&t.Derivations, t.input.Shape, 0)
	t.deriveRoutes(rows, kept)
	t.deriveStatus(rows)
	if len(t.facts.totals.calls) > 0 {
		t.input.RefuseCopies("each row would be counted once for every partition")
		t.input.NeedGroups(t.groups)
	}
	t.giveRoutes()
	s.giveRejects(t.input.Shape, &t.Rejecting, t.mayReject())
}

// names looks a name up among the variables, then the columns of rows.
func (t *transformer) names(rows link.Shape) func(lang.Label) *expr.Expr {
	return t.stage.columnsOf(rows.With(slices.Concat(t.variables, rows.Columns)))
}

// deriveWhere adds the condition's step or, if an otherwise output needs the rows that fail it, returns it.
// The condition can use a new column too, which is then computed there.
func (t *transformer) deriveWhere() *expr.Expr {
	inRow, label := t.names(t.input.Shape), lang.Label{Name: "where", At: t.Where.At}
	var within func(above lang.Assignments) func(lang.Label) *expr.Expr
	within = func(above lang.Assignments) func(lang.Label) *expr.Expr {
		return func(name lang.Label) *expr.Expr {
			i := slices.IndexFunc(above, func(a lang.Assignment) bool { return a.Name == name.Name })
			if i < 0 || t.variables.Has(name.Name) || t.input.Columns.Has(name.Name) {
				return inRow(name)
			}
			return t.scope(within(above[:i]), label).Compile(&above[i].Value)
		}
	}
	condition := t.scope(within(t.Columns), label).Condition(&t.Where)
	switch {
	case condition == nil:
	case t.hasOtherwise():
		return t.define("output", label, isTrue(condition), 0).Expr()
	default:
		t.steps = append(t.steps, op.Step{Action: op.Keep, Expr: condition, Label: "where"})
	}
	return nil
}

func (t *transformer) deriveColumns(d *Derivations, rows link.Shape, scope vector.ID) link.Shape {
	specs := slices.Clone(d.Typed)
	for _, a := range d.Columns {
		specs = append(specs, columnSpec{Block: lang.Block{Label: a.Label}, Value: a.Value})
	}
	slices.SortStableFunc(specs, func(a, b columnSpec) int { return cmp.Compare(a.Value.At.Start.Byte, b.Value.At.Start.Byte) })
	var defined link.Columns
	for i, spec := range specs {
		if first := slices.IndexFunc(specs, func(c columnSpec) bool { return c.Name == spec.Name }); first < i {
			lang.Duplicate(t.stage.diags(), "column", spec.Label, specs[first].Label)
		}
		value := t.scope(t.names(rows.With(slices.Concat(rows.Columns, defined))), spec.Label).Compile(&spec.Value)
		if spec.Type.Set {
			value = t.stage.assign(value, spec.Type.Type, spec.Label, false)
		}
		c := t.define("column", spec.Label, value, scope)
		c.Type.Nullable = c.Type.Nullable || spec.Type.Type.Nullable
		defined = append(defined, c)
	}
	return rows.With(rows.Columns.With(defined...))
}

func (t *transformer) deriveStatus(rows link.Shape) {
	s, label := t.stage, lang.Label{Name: "user_status", At: t.UserStatus.At}
	value := t.scope(t.names(rows), label).Compile(&t.UserStatus)
	if value == nil {
		return
	}
	if s.job.statusSetter != nil {
		s.diags().Error(diag.DuplicateName, label.At, "%s sets the job's user status already", s.job.statusSetter.Address()).WithFix("Set it in one stage.")
	}
	s.job.statusSetter = s
	if !value.Type.IsString() {
		value = sureCall(schema.String.String(), value)
	}
	t.status = t.define("the", label, value, 0).ID
}

// arrange returns the input's rows, with all that the expressions ask of their groups.
func (t *transformer) arrange(l *Lowering) physical.Stream {
	grouped := len(t.carried) > 0 || len(t.facts.levels) > 0
	instead := rowWise
	switch {
	case t.readsPartition() || t.facts.totals.arguments.readsPartition():
		instead = ""
	case grouped && len(t.groups) == 0:
		instead = "one worker takes the rows in order, where they are"
	case grouped || t.input.Sorted != link.Kept:
		instead = sortedAsWhole
	case len(t.facts.totals.calls) > 0:
		instead = sharedTable
	}
	rows := l.arranged(t.input, instead)
	if len(t.facts.totals.calls) > 0 {
		rows = t.withTotals(l, rows, l.Streams[t.input.From])
	}
	if t.status != 0 {
		rows = l.InOrder(rows, t.input.Shape, "the user status is that of the last row")
	}
	if t.facts.number != 0 {
		rows = l.Number(rows, t.input.Shape, t.facts.number)
	}
	if grouped {
		rows = l.Grouped(rows, t.input, t.groups)
	}
	if len(t.facts.levels) > 0 {
		rows = l.Edges(rows, &op.Edges{Levels: t.facts.levels, Groups: t.groups.IDs()})
	}
	return rows
}

func (t *transformer) Lower(l *Lowering) {
	rows := t.arrange(l)
	operator := &op.Transform{Steps: t.steps, Carried: t.carried, Status: t.status, Rejects: t.stage.Rejects.policy}
	switch {
	case len(t.carried) > 0:
		operator.Groups = t.groups.IDs()
	case l.Optimize && len(t.steps) > 1 && t.steps[0].Action == op.Keep && !t.steps[0].Expr.MayFail():
		// Filtering first spares the other steps the rows that it drops.
		filter := &op.Transform{Steps: t.steps[:1], Routes: []vector.ID{0}}
		kept, _ := l.Transform(rows, filter, "filter", describeSteps(filter))
		rows, operator.Steps = kept[0], t.steps[1:]
	}
	action, detail := "transform", describeSteps(operator)
	if len(operator.Steps) == 1 && operator.Steps[0].Action == op.Keep {
		action = "filter"
	}
	if start := t.loopStart(); start >= 0 {
		operator.Steps, operator.Loop, t.loop.Steps = t.steps[:start], t.loop, t.steps[start:]
	}
	t.lowerRoutes(l, rows, operator, action, detail)
}

func describeSteps(t *op.Transform) string {
	var verbs, objects []string
	for _, step := range t.Steps {
		noun, name, _ := strings.Cut(step.Label, " ")
		verb := "set"
		switch {
		case step.Action == op.Hint || noun == "initial":
			continue
		case step.Action == op.Keep:
			verb, name = "where", step.Expr.Text
		case step.Action == op.While:
			verb, name = "loop while", step.Expr.Text
		case step.Action == op.Refuse:
			verb, name = "reject", step.Label
		case noun == "output":
			verb = "route by"
		case slices.ContainsFunc(t.Carried, func(c op.Carried) bool { return c.Current == step.Column }):
			verb = "carry"
		}
		if last := len(verbs) - 1; last >= 0 && verbs[last] == verb {
			objects[last] += ", " + name
		} else {
			verbs, objects = append(verbs, verb), append(objects, verb+" "+name)
		}
	}
	return cmp.Or(strings.Join(objects, "; "), "pass the rows on")
}
