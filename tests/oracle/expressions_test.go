package oracle

import (
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

// term is a row expression, and how the planner will type it.
type term struct {
	text string
	*expr.Expr
}

// terms is what an expression can be made of.
type terms []term

func opaque(text string, t schema.Type) term { return term{text, expr.ColumnOf(1, t)} }

func termsOf(columns link.Columns) (all terms) {
	for _, c := range columns {
		all = append(all, opaque(c.Name, c.Type))
	}
	return all
}

func textLiteral(text string) term {
	escaped := strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(text)
	return term{"'" + escaped + "'", expr.LiteralOf(schema.Of(schema.String), schema.Value{Text: text})}
}

func wholeLiteral(n int) term {
	return term{"(" + strconv.Itoa(n) + ")", expr.LiteralOf(schema.Of(schema.Int64), schema.IntValue(int64(n)))}
}

// call returns a term with no Expr if the planner would refuse the call.
func call(f *expr.Function, args ...term) term {
	texts, typed := make([]string, len(args)), make([]*expr.Expr, len(args))
	for i, arg := range args {
		if texts[i], typed[i] = arg.text, arg.Expr; arg.Expr == nil {
			return term{}
		}
	}
	text := f.Name + "(" + strings.Join(texts, ", ") + ")"
	if f.Operator && len(args) == 2 {
		text = "(" + texts[0] + " " + f.Name + " " + texts[1] + ")"
	} else if f.Name == "not" {
		text = "(" + text + ")"
	}
	return checked(text)(f.Call(text, typed...))
}

func checked(text string) func(*expr.Expr, error) term {
	return func(e *expr.Expr, err error) term {
		if err != nil || e.Type.Kind == schema.Null {
			return term{}
		}
		if e, failure := expr.Fold(e); failure == "" {
			return term{text, e}
		}
		return term{}
	}
}

// converted is the call that converts a term to a type.
func converted(x term, t schema.Type) term {
	args := []term{x}
	if t.Kind == schema.Decimal {
		args = append(args, wholeLiteral(t.Precision), wholeLiteral(t.Scale))
	} else if t.Length > 0 {
		args = append(args, wholeLiteral(t.Length))
	}
	return call(expr.Lookup(t.Kind.String()), args...)
}

func (d dice) literal(t schema.Type) term {
	switch {
	case t.IsString():
		return textLiteral(d.value(t))
	case t.IsExact() && !d.oneIn(3):
		return wholeLiteral(d.skewed(-3, 12))
	}
	return d.typedLiteral(t)
}

func (d dice) typedLiteral(t schema.Type) term {
	text := d.value(t)
	x := converted(textLiteral(text), t)
	if x.Expr == nil {
		d.t.Fatalf("%q is not taken as %s", text, t)
	}
	return x
}

// constants are the choices for a parameter that must be one, by its name.
var constants = map[string][]string{
	"places": {"1", "0", "2", "5", "-1", "12"}, "group": {"1", "0"}, "digits": {"12", "2", "38"}, "length": {"5", "1", "40"},
	"precision": {"20", "6", "38", "18"}, "scale": {"2", "0", "6"},
	"mode":    {"half_even", "floor", "ceil", "trunc_zero", "round_inf"},
	"unit":    {"month", "year", "quarter", "week", "day", "hour", "minute", "second"},
	"weekday": {"Thu", "sunday"}, "origin": {"Mon", "saturday"},
	"encoding": {"ibm037", "utf-8", "latin-1", "windows-1252", "ibm1047", "ibm1140"},
	"format":   {"%yyyy%mm%dd", "%yyyy-%mm-%dd", "%hh%nn%ss", "%hh:%nn:%ss", "%yyyy-%mm-%dd %hh:%nn:%ss", "%eee %d %(mmm,u) %1950yy", "%H:%nn:%ss.3 %aa"},
}

// growing are the functions whose integer says how long a string becomes.
var growing = []string{"repeat", "space", "pad_left", "pad_right", "set_field"}

// argument prefers the latest terms, so that calls nest, and those like an earlier argument, so that they can meet.
func (d dice) argument(f *expr.Function, p expr.Param, pool terms, earlier []term) term {
	if p.Constant {
		choice := pick(d, constants[p.Name]...)
		if n, err := strconv.Atoi(choice); err == nil {
			return wholeLiteral(n)
		}
		return textLiteral(choice)
	}
	fits := p.Takes.Includes
	if len(earlier) > 0 && earlier[0].Expr != nil && p.Takes.Name == expr.AnyType.Name {
		fits = related(earlier[0].Type)
	}
	x := d.operand(pool, fits, len(earlier) > 0 && d.oneIn(3))
	if x.Expr != nil && x.Type.IsInteger() && slices.Contains(growing, f.Name) {
		return call(expr.Lookup("%"), x, wholeLiteral(20))
	}
	return x
}

func related(t schema.Type) func(schema.Type) bool {
	return func(other schema.Type) bool {
		_, meet := schema.Common(t, other)
		return meet
	}
}

func anyType(schema.Type) bool  { return true }
func isBool(t schema.Type) bool { return t.Kind == schema.Bool }

// operand returns a term of a fitting type: one of the pool, or else a choice between literals.
func (d dice) operand(pool terms, fits func(schema.Type) bool, constant bool) term {
	fitting := only(pool, func(x term) bool { return fits(x.Type) })
	if len(fitting) > 0 && !constant {
		return fitting[len(fitting)-1-pick(d, 0, d.below(len(fitting)), d.below(len(fitting)))]
	}
	kinds := only(schema.Kinds(), func(kind schema.Kind) bool { return fits(schema.Of(kind)) })
	t := d.sized(pick(d, kinds...))
	if len(fitting) > 0 {
		t = pick(d, fitting...).Type
	}
	if !constant && len(pool) > 0 {
		if x := choice(d.comparison(pool), d.literal(t), d.literal(t)); x.Expr != nil {
			return x
		}
	}
	return d.literal(t)
}

func choice(condition, yes, no term) term {
	if condition.Expr == nil || yes.Expr == nil || no.Expr == nil {
		return term{}
	}
	return checked("(" + condition.text + " ? " + yes.text + " : " + no.text + ")")(expr.Choose(condition.Expr, yes.Expr, no.Expr))
}

func (d dice) comparison(pool terms) term {
	x := d.operand(pool, anyType, false)
	others := only(pool, func(other term) bool { return other.text != x.text })
	found := call(expr.Lookup(pick(d, "<=", "!=", ">", "==", ">=", "<")), x, d.operand(others, related(x.Type), len(others) == 0 || d.oneIn(2)))
	if found.Expr == nil || x.Type.Nullable && d.oneIn(6) {
		return opaque("("+x.text+" != nil)", schema.Of(schema.Bool))
	}
	return found
}

var (
	// A job that reads its partition has no one answer.
	callable   = only(expr.Functions(), func(f *expr.Function) bool { return !f.ReadsPartition })
	arithmetic = only(callable, func(f *expr.Function) bool { return f.Family == "Arithmetic" })
)

// grown returns one more operation on a pool's terms, which may be none that the planner would take.
func (d dice) grown(pool terms) term {
	f := pick(d, callable...)
	switch d.below(10) {
	case 0, 1:
		f = pick(d, arithmetic...)
	case 2:
		x := d.risky(pool)
		arms := pick(d, [2]int{0, 1}, [2]int{1, 0})
		values := terms{x, d.operand(pool, related(x.Type), d.oneIn(2))}
		return choice(d.comparison(pool), values[arms[0]], values[arms[1]])
	case 3:
		return d.connected(pool)
	}
	var args []term
	for i := 0; i < len(f.Params) || i == len(f.Params) && i > 0 && f.Params[i-1].Repeats; i++ {
		p := f.Params[min(i, len(f.Params)-1)]
		if (p.Optional || i == len(f.Params)) && !d.oneIn(2) {
			break
		}
		args = append(args, d.argument(f, p, pool, args))
	}
	if f.Catches && args[0].Expr != nil && !args[0].MayFail() {
		args[0] = converted(args[0], d.columnType())
	}
	return call(f, args...)
}

// risky is as a rule a term that rejects some rows, so that it matters whether a branch is taken.
func (d dice) risky(pool terms) term {
	x := d.operand(pool, anyType, false)
	if narrowed := pick(d, call(expr.Lookup("required"), x), converted(x, schema.Of(schema.Int8)), converted(x, schema.Type{Kind: schema.String, Length: 3}), x); narrowed.Expr != nil {
		return narrowed
	}
	return x
}

// connected returns one of the operators that are no functions.
func (d dice) connected(pool terms) term {
	a, b, operator, combine := d.comparison(pool), d.comparison(append(slices.Clip(pool), d.risky(pool))), "&&", expr.BothOf
	switch d.below(4) {
	case 1:
		operator, combine = "||", expr.EitherOf
	case 2:
		b = d.risky(pool)
		a, operator, combine = d.operand(pool, related(b.Type), false), "??", expr.OrElse
	case 3:
		x := d.operand(pool, anyType, false)
		if first, second := d.literal(x.Type), d.operand(pool, related(x.Type), false); first.Expr != nil && second.Expr != nil {
			return opaque("("+x.text+" in ["+first.text+", "+second.text+"])", schema.Of(schema.Bool).OrNull(true))
		}
	}
	if a.Expr == nil || b.Expr == nil {
		return term{}
	}
	return checked("(" + a.text + " " + operator + " " + b.text + ")")(combine(a.Expr, b.Expr))
}

// grow returns a pool with a few more terms.
func (d dice) grow(pool terms) terms {
	for range pick(d, 1, 1, 2, 3) {
		for range 3 {
			if x := d.grown(pool); x.Expr != nil && len(x.text) < 400 {
				pool = append(slices.Clip(pool), x)
				break
			}
		}
	}
	return pool
}

func (d dice) expression(pool terms) term {
	pool = d.grow(pool)
	return pool[len(pool)-1]
}

// fitting returns an expression of a type that meets t.
func (d dice) fitting(pool terms, t schema.Type) string {
	if x := d.operand(d.grow(pool), related(t), false); x.Expr != nil {
		return x.text
	}
	return "nil"
}

func (d dice) condition(pool terms) string {
	if d.oneIn(2) {
		pool = d.grow(pool)
	}
	if last := pool[len(pool)-1]; isBool(last.Type) {
		return last.text
	}
	return d.comparison(pool).text
}

// total returns a call of an aggregate function.
func (d dice) total(pool terms) term {
	f := pick(d, append(slices.Clip(aggregate.Functions), aggregate.Lookup("sum"), aggregate.Lookup("sum"), aggregate.Lookup("avg"))...)
	if d.oneIn(4) {
		pool = d.grow(pool)
	}
	x := d.operand(pool, f.Takes.Includes, false)
	if x.Expr == nil || f.Optional && d.oneIn(2) {
		return opaque("count()", schema.Of(schema.Int64))
	}
	t := x.Type
	if f.Result != nil {
		t = f.Result(t)
	}
	return opaque(f.Name+"("+x.text+")", t.OrNull(true))
}
