package sql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// A platform cannot afford to go a row at a time. There a carried variable is worked out by windows, where each row
// starts it afresh, leaves it or adds to it. The steps then run as written, and the job fails unless they agree.

// change is what a row does to a variable. Each is empty where no row does so.
type change struct {
	restarts, start string // whether it starts afresh, and at what
	added           string // after that
}

type carrier struct {
	*Rows
	Recurrence
	steps   map[vector.ID]*expr.Expr // by the column that each defines
	pending []op.Carried
	reading map[[2]vector.ID]bool // whether a step's column depends on another
}

// carry defines the columns of a recurrence that has no loop, and returns each row's fate.
func (r *Rows) carry(recurrence Recurrence) (fate string) {
	c := &carrier{r, recurrence, map[vector.ID]*expr.Expr{}, slices.Clone(recurrence.Carried), map[[2]vector.ID]bool{}}
	labels := map[vector.ID]string{}
	for _, step := range c.Steps {
		c.steps[step.Column], labels[step.Column] = step.Expr, step.Label
	}
	refuse := func(why string) {
		label := labels[c.pending[0].Current]
		r.Refuse("the "+label+", which "+why, strings.TrimPrefix(label, "variable "))
	}
	if !c.Fails && slices.ContainsFunc(c.Steps, op.Step.MayReject) {
		refuse("carries past rows that may be rejected")
		return ""
	}
	r.Position()
	var guesses []Operand
	var currents []vector.ID
	for len(c.pending) > 0 {
		i := slices.IndexFunc(c.pending, func(v op.Carried) bool { return c.isSimple(v, c.steps[v.Current]) })
		if i < 0 {
			refuse("does more from row to row than start afresh, stay or add")
			return ""
		}
		v := c.pending[i]
		guess := c.guess(v, c.changeOf(v, c.steps[v.Current]))
		r.Define(v.Previous, r.Called("previous", r.Window("lag("+guess+", 1, "+r.Literal(v.Type, v.Initial)+")", c.Groups, r.position)))
		c.pending, guesses, currents = slices.Delete(c.pending, i, i+1), append(guesses, Operand{SQL: guess, Type: v.Type}), append(currents, v.Current)
	}
	fate = r.Run(c.Steps)
	var wrong []string
	for i, guess := range guesses {
		wrong = append(wrong, guess.SQL+" "+Differs+" "+r.column(currents[i]))
	}
	// Rows after a rejected one may disagree too, and it is the better cause to give.
	if fate != "" {
		wrong = []string{All(Any(wrong...), r.Window("count("+Where(Refused(fate), "1")+")", c.Groups, r.position)+" = 0")}
	}
	r.FailIf(r.Called("unsettled", r.Mark(Any(wrong...))), "a carried variable outgrows the 38 digits in which it is added up")
	return fate
}

// reads reports whether an expression depends on a column, through any steps.
func (c *carrier) reads(e *expr.Expr, column vector.ID) bool {
	return slices.ContainsFunc(e.Columns(), func(id vector.ID) bool {
		key := [2]vector.ID{id, column}
		if _, known := c.reading[key]; !known {
			c.reading[key] = id == column || c.steps[id] != nil && c.reads(c.steps[id], column)
		}
		return c.reading[key]
	})
}

func (c *carrier) isKnown(e *expr.Expr) bool {
	return !slices.ContainsFunc(c.pending, func(v op.Carried) bool { return c.reads(e, v.Previous) })
}

// core returns an expression without the steps and conversions that give its value on, or else a fault.
func (c *carrier) core(e *expr.Expr) *expr.Expr {
	for {
		switch {
		case e.Written != nil:
			e = e.Written
		case e.Form == expr.Column && c.steps[e.Column] != nil:
			e = c.steps[e.Column]
		case e.Form == expr.Call && (e.Function.Name == "required" || e.Function.Name == e.Type.Kind.String() && keepsValue(e.Args[0].Type, e.Type)):
			e = e.Args[0]
		default:
			return e
		}
	}
}

func keepsValue(from, to schema.Type) bool {
	return from.IsExact() && to.IsExact() || from.IsString() && to.Kind == schema.String
}

// addition returns the two sides of an exact sum or difference: the one that may hold the variable, and the other.
func (c *carrier) addition(e *expr.Expr) (base, term *expr.Expr) {
	switch {
	case e.Form != expr.Call || !e.Type.IsExact():
	case e.Function.Name == "+" && c.isKnown(e.Args[0]):
		return e.Args[1], e.Args[0]
	case e.Function.Name == "+" || e.Function.Name == "-":
		return e.Args[0], e.Args[1]
	}
	return nil, nil
}

// isSimple reports whether an expression of a variable's value comes to a change, given those that are not pending.
func (c *carrier) isSimple(v op.Carried, e *expr.Expr) bool {
	if c.isKnown(e) {
		return true
	}
	switch e = c.core(e); e.Form {
	case expr.Column:
		return e.Column == v.Previous
	case expr.If:
		return c.isKnown(e.Args[0]) && c.isSimple(v, e.Args[1]) && c.isSimple(v, e.Args[2])
	default:
		base, term := c.addition(e)
		return base != nil && v.Type.IsExact() && c.isKnown(term) && term.Type.Scale <= v.Type.Scale && (!term.Type.Nullable || !v.Type.Nullable) && c.isSimple(v, base)
	}
}

// known translates an expression that reads no pending variable, after the steps that it reads.
func (c *carrier) known(e *expr.Expr) Operand {
	for _, id := range e.Columns() {
		if c.steps[id] != nil && c.columns[id] == "" {
			c.Define(id, c.known(c.steps[id]).SQL)
		}
	}
	return c.Value(e).Operand
}

func sumType(v op.Carried) schema.Type {
	return schema.DecimalOf(schema.MaxPrecision, v.Type.Scale).OrNull(true)
}

func (c *carrier) changeOf(v op.Carried, e *expr.Expr) change {
	if c.isKnown(e) {
		return change{restarts: "TRUE", start: c.Convert(c.known(e), v.Type, nil).SQL}
	}
	if e = c.core(e); e.Form == expr.Column {
		return change{}
	}
	if e.Form == expr.If {
		condition, yes, no := c.known(e.Args[0]).SQL, c.changeOf(v, e.Args[1]), c.changeOf(v, e.Args[2])
		either := func(a, b string) string {
			if a == "" && b == "" {
				return ""
			}
			return c.Let(Choose(condition, cmp.Or(a, "NULL"), cmp.Or(b, "NULL")))
		}
		return change{either(yes.restarts, no.restarts), either(yes.start, no.start), either(yes.added, no.added)}
	}
	base, term := c.addition(e)
	so := c.changeOf(v, base)
	so.added = c.Call(e.Function.Name, sumType(v), c.orZero(v, so.added), c.known(term)).SQL
	return so
}

func (c *carrier) orZero(v op.Carried, sum string) Operand {
	zero := c.Constant(sumType(v).Required(), schema.Value{})
	if sum == "" {
		return zero
	}
	return Operand{SQL: c.Let("coalesce(" + sum + ", " + zero.SQL + ")"), Type: zero.Type}
}

// guess returns a variable's value after each row: that of its latest start, and all that has been added since.
func (c *carrier) guess(v op.Carried, by change) string {
	if by.restarts == "TRUE" && by.added == "" {
		return by.start
	}
	value, stretch := c.Literal(v.Type, v.Initial), c.Groups
	if by.restarts != "" {
		starts := c.Called("starts", c.Window("count("+Where(by.restarts, "1")+")", c.Groups, c.position))
		stretch = append(slices.Clip(stretch), starts)
		value = c.Let(Choose(starts+" = 0", value, c.Window("max("+Where(by.restarts, by.start)+")", stretch)))
	}
	if by.added == "" {
		return c.Let(value)
	}
	since := c.apply(c.Dialect.Aggregate("sum"), &Call{
		Scope: c.Scope, Name: "sum", Args: []Operand{{SQL: by.added, Type: sumType(v)}}, Type: sumType(v),
		Total: func(aggregate string) string { return c.Window(aggregate, stretch, c.position) },
	}, nil)
	return c.Convert(c.Call("+", sumType(v), Operand{SQL: value, Type: v.Type}, c.orZero(v, since.SQL)).Operand, v.Type, nil).SQL
}
