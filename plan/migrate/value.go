package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// value is a row expression, both as its text and as the planner will type it. One that has a problem is neither, and spoils all that is made of it.
type value struct {
	text    string
	rank    rank
	e       *expr.Expr
	problem string

	declared  bool // it has a column's or a variable's type, and not that of DataStage's intermediate results
	fine      bool // it is a time that may have a fraction of a second
	sure      bool // it cannot reject a row, whatever its type says
	bare      string
	parameter *parameter
}

// rank is how loosely an operator binds.
type rank uint8

const (
	atom rank = iota
	signed
	product
	sum
	comparison
	conjunction
	disjunction
	choice
	fallback // which needs brackets beside any other operator
)

var ranks = map[string]rank{"*": product, "/": product, "%": product, "+": sum, "-": sum, "**": signed}

func spoilt(format string, args ...any) value { return value{problem: fmt.Sprintf(format, args...)} }

func (v value) kind() schema.Type {
	if v.problem != "" {
		return schema.Type{}
	}
	return v.e.Type
}

func (v value) fixed() bool { return v.problem == "" && v.e.Fixed() && !v.e.Value.Null }

func (v value) mayFail() bool { return v.problem == "" && !v.sure && v.e.MayFail() }

// within returns the text as an operand that may bind so loosely.
func (v value) within(loosest rank) string {
	if v.rank > loosest {
		return "(" + v.text + ")"
	}
	return v.text
}

func null() value { return value{text: "nil", e: expr.Nil()} }

func truth(b bool) value { return value{text: strconv.FormatBool(b), e: expr.BoolOf(b)} }

func whole(n int) value { return numberOf(strconv.Itoa(n)) }

func textOf(text string) value {
	inner := strconv.Quote(text)
	inner = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(inner[1 : len(inner)-1])
	return value{text: "'" + inner + "'", e: expr.LiteralOf(schema.Of(schema.String), schema.Value{Text: text})}
}

var number = lazy.Regexp(`^([-+]?)0*(\d*)(?:\.(\d*))?([eE][-+]?\d+)?$`)

// numberOf reads a literal, as the planner will.
func numberOf(text string) value {
	parts := number().FindStringSubmatch(text)
	if parts == nil || !strings.ContainsAny(strings.TrimSuffix(text, parts[4]), "0123456789") {
		return spoilt("%s is not a number", oneLine(text))
	}
	t, written := schema.Of(schema.Int64), strings.TrimSuffix(cmp.Or(parts[2], "0")+"."+parts[3], ".")+parts[4]
	if _, problem := schema.Parse(t, []byte(written)); parts[4] != "" {
		t = schema.Of(schema.Float64)
	} else if parts[3] != "" || problem != nil {
		t = schema.DecimalOf(len(parts[2])+len(parts[3]), min(len(parts[3]), schema.MaxPrecision))
	}
	parsed, problem := schema.Parse(t, []byte(written))
	if problem != nil {
		return spoilt("%s has too many digits", oneLine(text))
	}
	v := value{text: written, e: expr.LiteralOf(t, parsed)}
	if parts[1] == "-" {
		return negative(v)
	}
	return v
}

func negative(v value) value {
	result := call("-", whole(0), v)
	result.text, result.rank = "-"+v.within(atom), signed
	return result
}

var keywords = []string{"and", "or", "not", "in", "matches", "contains", "startsWith", "endsWith", "let", "if", "else", "nil", "true", "false", "each"}

// variable returns a column or a variable.
func variable(name string, t schema.Type) value {
	text := name
	if slices.Contains(keywords, name) {
		text = "column(" + textOf(name).text + ")"
	}
	return value{text: text, e: expr.ColumnOf(1, t), declared: true}
}

// build makes a value of others, unless one is spoilt or they do not suit each other.
func build(text string, r rank, args []value, combine func([]*expr.Expr) (*expr.Expr, error)) value {
	result, typed := value{text: text, rank: r}, make([]*expr.Expr, len(args))
	for i, arg := range args {
		if arg.problem != "" {
			return arg
		}
		typed[i], result.fine = arg.e, result.fine || arg.fine
	}
	e, err := combine(typed)
	if err != nil {
		problem, _, _ := strings.Cut(err.Error(), "; ")
		return spoilt("%s", problem)
	}
	var failure string
	if result.e, failure = expr.Fold(e); failure != "" && !slices.ContainsFunc(args, func(arg value) bool { return !arg.e.Fixed() }) {
		return spoilt("%s", strings.TrimPrefix(failure, ": "))
	}
	return result
}

// call applies one of our functions or operators.
func call(name string, args ...value) value {
	f, texts, r := expr.Lookup(name), make([]string, len(args)), atom
	for i, arg := range args {
		texts[i] = arg.text
	}
	text := name + "(" + strings.Join(texts, ", ") + ")"
	switch {
	case name == "is_null":
		text, r = args[0].within(sum)+" == nil", comparison
	case name == "is_not_null":
		text, r = args[0].within(sum)+" != nil", comparison
	case name == "not":
		text, r = "!"+args[0].within(atom), signed
	case f.Operator:
		r = cmp.Or(ranks[name], comparison)
		left := r - 1
		if r == product || r == sum { // which group to the left
			left = r
		}
		text = args[0].within(left) + " " + name + " " + args[1].within(r-1)
	}
	return build(text, r, args, func(typed []*expr.Expr) (*expr.Expr, error) { return f.Call(text, typed...) })
}

func both(a, b value) value {
	return build(a.within(conjunction)+" && "+b.within(conjunction), conjunction, []value{a, b}, func(e []*expr.Expr) (*expr.Expr, error) { return expr.BothOf(e[0], e[1]) })
}

func either(a, b value) value {
	return build(a.within(disjunction)+" || "+b.within(disjunction), disjunction, []value{a, b}, func(e []*expr.Expr) (*expr.Expr, error) { return expr.EitherOf(e[0], e[1]) })
}

func choose(condition, yes, no value) value {
	text := condition.within(disjunction) + " ? " + yes.within(disjunction) + " : " + no.within(choice)
	return build(text, choice, []value{condition, yes, no}, func(e []*expr.Expr) (*expr.Expr, error) { return expr.Choose(e[0], e[1], e[2]) })
}

// orElse returns v, or instead where that is null.
func orElse(v, instead value) value {
	if v.problem == "" && !v.e.Type.Nullable {
		return v
	}
	result := build(v.within(atom)+" ?? "+instead.within(atom), fallback, []value{v, instead}, func(e []*expr.Expr) (*expr.Expr, error) { return expr.OrElse(e[0], e[1]) })
	result.declared = v.declared
	return result
}

// cast converts a value exactly.
func cast(v value, to schema.Type) (result value) {
	switch {
	case to.Kind == schema.Decimal:
		result = call("decimal", v, whole(to.Precision), whole(to.Scale))
	case to.Length > 0:
		result = call(to.Kind.String(), v, whole(to.Length))
	default:
		result = call(to.Kind.String(), v)
	}
	result.declared = true
	return result
}

// written returns a value as an attribute's. A spoilt one is a gap that keeps the original.
func (s *site) written(v value, what, original string) string {
	if v.problem == "" && strings.Contains(v.text, datastage.Removed) {
		v = spoilt("a password stood in it")
	}
	if v.problem == "" {
		return quote(v.text)
	}
	s.say(&s.Problems, "%s: %s", what, v.problem)
	return quote("gap(" + textOf(printable(v.problem)).text + ", " + textOf(strings.TrimSpace(plainLines(original))).text + ")")
}
