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
)

var transformerKind = &Kind{
	Role: "stage", Name: "transformer", New: func() Spec { return &transformer{} },
	Doc: "Computes columns, and filters, rejects and routes rows. For each row it runs the variables, then `where`, then the columns, then each output. " +
		"A `reject` block is tested as soon as the variables that it reads are set. A rejected row reaches no output and changes no carried variable.",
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
    spent = "total"
  }
}`,
}

type transformer struct {
	OneInput
	Sortable
	Keys      lang.Names     `hcl:"keys" doc:"Carried variables start again with each group of these columns."`
	Variables []variableSpec `hcl:"variable" doc:"A named value. Variables run top to bottom."`
	Refusals  []refusalSpec  `hcl:"reject" doc:"Rejects a row, with the block's name as the reason."`
	Where     lang.RowText   `hcl:"where" doc:"Keeps only the rows for which it is true."`
	Derivations
	Outputs []outputSpec `hcl:"output" doc:"A further output, read as stage.NAME.OUTPUT. A row goes to every output that admits it."`
	Rejecting
	Described

	program
	input     *link.Input
	groups    link.Columns
	variables link.Columns // as they read at the present step
	carried   []op.Carried
	routes    []vector.ID
	routed    []*link.Link
}

// Derivations is the columns that a transformer or one of its outputs adds or replaces.
type Derivations struct {
	Columns lang.Assignments `hcl:"columns" doc:"NAME = row expression, for each column to add or replace; the others pass through. Each reads the row as it came, and any new column above it."`
	Typed   []columnSpec     `hcl:"column" doc:"A column with a declared type."`
}

type columnSpec struct {
	lang.Block
	Type  lang.TypeSpec `hcl:"type,required" doc:"A value that does not fit rejects the row."`
	Value lang.RowText  `hcl:"value,required" doc:"The row expression."`
}

type refusalSpec struct {
	lang.Block
	When lang.RowText `hcl:"when,required" doc:"The condition. Null does not reject."`
}

type outputSpec struct {
	lang.Block
	Where lang.RowText `hcl:"where" doc:"Admits only the rows for which it is true. It reads the stage's columns."`
	Derivations
	Select lang.Names `hcl:"select" doc:"Takes the place of the stage's select."`
}

func (t *transformer) Derive(s *Stage) {
	t.stage, t.input = s, s.takeStated(&t.OneInput, &t.Sort)
	t.groups = s.keys(t.input, t.Keys.Items, t.Keys.Attr)
	t.deriveVariables()
	t.deriveWhere()
	rows := t.deriveColumns(&t.Derivations, t.input.Shape, 0)
	main := s.give("", s.selected(rows, &t.Select))
	if s.isRead(main) || len(t.Outputs) == 0 {
		t.routes, t.routed = append(t.routes, 0), append(t.routed, main)
	}
	for i := range t.Outputs {
		t.deriveOutput(&t.Outputs[i], rows)
	}
	s.giveRejects(t.input.Shape, &t.Rejecting, t.mayReject())
}

// names looks a name up among the variables, then the columns of rows.
func (t *transformer) names(rows link.Shape) func(lang.Label) *expr.Expr {
	rows.Columns = slices.Concat(t.variables, rows.Columns)
	return func(name lang.Label) *expr.Expr { return rows.Column(name, t.stage.diags()).Expr() }
}

// deriveWhere lets the condition use a new column too, by computing it there.
func (t *transformer) deriveWhere() {
	inRow := t.names(t.input.Shape)
	var within func(above lang.Assignments) func(lang.Label) *expr.Expr
	within = func(above lang.Assignments) func(lang.Label) *expr.Expr {
		return func(name lang.Label) *expr.Expr {
			i := slices.IndexFunc(above, func(a lang.Assignment) bool { return a.Name == name.Name })
			if _, inInput := slices.Concat(t.variables, t.input.Columns).Find(name.Name); inInput || i < 0 {
				return inRow(name)
			}
			return t.stage.scope(within(above[:i])).Compile(&above[i].Value)
		}
	}
	if condition := t.stage.scope(within(t.Columns)).Condition(&t.Where); condition != nil {
		t.steps = append(t.steps, op.Step{Action: op.Keep, Expr: condition, Label: "where"})
	}
}

func (t *transformer) deriveColumns(d *Derivations, rows link.Shape, scope vector.ID) link.Shape {
	specs := slices.Clone(d.Typed)
	for _, a := range d.Columns {
		specs = append(specs, columnSpec{Block: lang.Block{Label: a.Label}, Value: a.Value})
	}
	slices.SortFunc(specs, func(a, b columnSpec) int { return cmp.Compare(a.At.Start.Byte, b.At.Start.Byte) })
	var defined link.Columns
	for i, spec := range specs {
		if first := slices.IndexFunc(specs, func(c columnSpec) bool { return c.Name == spec.Name }); first < i {
			lang.Duplicate(t.stage.diags(), "column", spec.Label, specs[first].Label)
		}
		value := t.stage.scope(t.names(rows.With(slices.Concat(rows.Columns, defined)))).Compile(&spec.Value)
		if spec.Type.Set {
			value = t.stage.assign(value, spec.Type.Type, spec.Label, false)
		}
		c := t.define("column", spec.Label, value, scope)
		c.Type.Nullable = c.Type.Nullable || spec.Type.Type.Nullable
		defined = append(defined, c)
	}
	return rows.With(rows.Columns.With(defined...))
}

func (t *transformer) deriveOutput(o *outputSpec, rows link.Shape) {
	s := t.stage
	if o.Name == "rejects" {
		s.diags().Error(diag.DuplicateName, o.At, "the stage has an output called rejects already").WithFix("Choose another name, or use a reject block.")
	}
	admits := t.define("output", o.Label, s.scope(t.names(rows)).Condition(&o.Where), 0).ID
	names := &o.Select
	if !names.Set {
		names = &t.Select
	}
	if output := s.give(o.Name, s.selected(t.deriveColumns(&o.Derivations, rows, admits), names)); s.isRead(output) {
		t.routes, t.routed = append(t.routes, admits), append(t.routed, output)
	}
}

func (t *transformer) Lower(l *Lowering) {
	instead := rowWise
	switch {
	case t.readsPartition():
		instead = ""
	case len(t.carried) > 0 && len(t.groups) == 0:
		instead = "one worker takes the rows in order, where they are"
	case len(t.carried) > 0 || t.input.Sorted != link.Kept:
		instead = sortedAsWhole
	}
	rows := l.arranged(t.input, instead)
	operator := &op.Transform{Steps: t.steps, Routes: t.routes, Carried: t.carried, Rejects: t.stage.Rejects.policy}
	if len(t.carried) > 0 {
		rows, operator.Groups = l.Grouped(rows, t.input, t.groups), t.groups.IDs()
	} else if l.Optimize && len(t.steps) > 1 && t.steps[0].Action == op.Keep && !t.steps[0].Expr.MayFail() {
		// Filtering first spares the other steps the rows that it drops.
		filter := &op.Transform{Steps: t.steps[:1], Routes: []vector.ID{0}}
		kept, _ := l.Transform(rows, filter, "filter", describeSteps(filter))
		rows, operator.Steps = kept[0], t.steps[1:]
	}
	action := "transform"
	if len(operator.Steps) == 1 && operator.Steps[0].Action == op.Keep {
		action = "filter"
	}
	routes, rejects := l.Transform(rows, operator, action, describeSteps(operator))
	for i, output := range t.routed {
		l.Streams[output] = routes[i]
	}
	l.Streams[t.stage.Rejects.Link] = rejects
}

func describeSteps(t *op.Transform) string {
	var verbs, objects []string
	for _, step := range t.Steps {
		noun, name, _ := strings.Cut(step.Label, " ")
		verb := "set"
		switch {
		case step.Action == op.Hint:
			continue
		case step.Action == op.Keep:
			verb, name = "where", step.Expr.Text
		case step.Action == op.Refuse:
			verb, name = "reject", step.Label
		case noun == "output":
			verb = "route to"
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
