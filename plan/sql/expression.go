package sql

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Column returns the name of a column that a scope has not defined.
func Column(id vector.ID) string { return "c" + strconv.Itoa(int(id)) }

// Value translates an expression. Its fault is the first that a row meets, from the inside out and from left to right.
func (s *Scope) Value(e *expr.Expr) Result {
	for e.Written != nil && (s.platform == nil || !e.Fixed()) { // an oracle works out constants for itself
		e = e.Written
	}
	switch e.Form {
	case expr.Column:
		return Result{Operand: Operand{SQL: s.column(e.Column), Type: e.Type}}
	case expr.Literal:
		return Result{Operand: s.Constant(e.Type, e.Value)}
	case expr.Unknown:
		if s.platform != nil {
			return s.bound(e.Parameter, e.Type)
		}
	case expr.If:
		return s.choice(e.Type, s.Value(e.Args[0]), s.Value(e.Args[1]), s.Value(e.Args[2]))
	case expr.Coalesce:
		return s.coalesce(e.Type, s.all(e.Args)...)
	case expr.And:
		return s.logical(e, "AND", "FALSE")
	case expr.Or:
		return s.logical(e, "OR", "TRUE")
	case expr.Call:
		return s.call(e)
	}
	s.fail(fmt.Errorf("%s has no value", e.Text))
	return Result{}
}

func (s *Scope) column(id vector.ID) string {
	if name, defined := s.columns[id]; defined {
		return name
	}
	return Column(id)
}

func (s *Scope) all(args []*expr.Expr) (results []Result) {
	for _, arg := range args {
		r := s.Value(arg)
		if r.Fixed = arg.Fixed(); arg.Form == expr.Literal {
			r.Known = &arg.Value
		}
		results = append(results, r)
	}
	return results
}

func (s *Scope) result(t schema.Type, value string, faults ...string) Result {
	return Result{Operand{SQL: s.Let(value), Type: t}, s.Called("fault", s.Let(First(faults...)))}
}

// as converts a branch to the type of the whole.
func (s *Scope) as(t schema.Type, branch Result) Result {
	converted := s.Convert(branch.Operand, t, nil)
	return Result{converted.Operand, First(branch.Fault, converted.Fault)}
}

// SideBySide reads a quoted constant as a date, a time or a char, if the other of two values is one.
func (s *Scope) SideBySide(a, b Operand) (Operand, Operand) { return s.beside(a, b), s.beside(b, a) }

func (s *Scope) beside(x, other Operand) Operand {
	if t := other.Type; x.Type.Kind == schema.String &&
		(t.IsTemporal() || t.Kind == schema.Char && x.Fixed && utf8.RuneCountInString(x.Known.Text) <= t.Length) {
		if s.platform != nil && x.Fixed && t.IsTemporal() {
			if v, problem := schema.Parse(t, []byte(x.Known.Text)); problem == nil && !x.Known.Null {
				return s.Constant(t.Required(), v)
			}
		}
		return s.Convert(x, t, nil).Operand
	}
	return x
}

func (s *Scope) choice(t schema.Type, condition, yes, no Result) Result {
	yes, no = s.as(t, yes), s.as(t, no)
	return s.result(t, fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", condition, yes, no),
		condition.Fault, Where(condition.SQL, yes.Fault), Where(condition.SQL+" IS NOT TRUE", no.Fault))
}

func (s *Scope) coalesce(t schema.Type, args ...Result) Result {
	var values, faults, missing []string
	for _, arg := range args {
		arg = s.as(t, arg)
		values, faults = append(values, arg.SQL), append(faults, Where(All(missing...), arg.Fault))
		missing = append(missing, arg.SQL+" IS NULL")
	}
	return s.result(t, "coalesce("+strings.Join(values, ", ")+")", faults...)
}

// logical takes a chain of ands, or of ors, at once, since a list of values makes a long one.
func (s *Scope) logical(e *expr.Expr, operator, decisive string) Result {
	var values, faults []string
	var add func(*expr.Expr)
	add = func(part *expr.Expr) {
		if part.Form == e.Form && part.Written == nil {
			add(part.Args[0])
			add(part.Args[1])
			return
		}
		r, open := s.Value(part), ""
		if len(values) > 0 && r.Fault != "" {
			values = []string{s.Let(strings.Join(values, " "+operator+" "))}
			open = values[0] + " IS NOT " + decisive
		}
		values, faults = append(values, r.SQL), append(faults, Where(open, r.Fault))
	}
	add(e)
	return s.result(e.Type, strings.Join(values, " "+operator+" "), faults...)
}

func (s *Scope) call(e *expr.Expr) Result {
	args := s.all(e.Args)
	if form := forms[e.Function.Name]; form != nil {
		return form(s, e.Type, args)
	}
	if fact := facts[e.Function.Name]; fact != nil && HasRule(s.Dialect, e.Function.Name) {
		return fact(s)
	}
	var operands []Operand
	var faults []string
	for _, arg := range args {
		operands, faults = append(operands, arg.Operand), append(faults, arg.Fault)
	}
	r := s.Call(e.Function.Name, e.Type, operands...)
	return Result{r.Operand, s.Called("fault", s.Let(First(append(faults, r.Fault)...)))}
}

// HasRule reports whether a function of the engine's catalogue can be translated.
func HasRule(d Dialect, name string) bool {
	_, isPlatform := d.(Platform)
	if isPlatform && expr.Lookup(name).ReadsPartition {
		return false
	}
	return forms[name] != nil || facts[name] != nil || d.Function(name) != nil
}
