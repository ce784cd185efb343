package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/schema"
)

// Function is one entry of the catalogue. Operators are entries too.
type Function struct {
	Name           string
	Family         string
	Params         []Param
	Doc            string
	Example, Gives string // an expression, and the text of its value
	Operator       bool
	ReadsPartition bool
	Catches        bool // a fault in its argument rejects nothing

	readsRun  bool // its value is not known until the run starts
	seesNulls bool // otherwise a null argument makes the result null
	givesNull bool // for some arguments that are not null
	// bind sets a call's type and kernel. It may convert the arguments.
	bind func(e *Expr) error
	// expand stands in for bind where the function is another way to write an expression.
	expand func(args []*Expr) (*Expr, error)
}

// Param is a function's parameter.
type Param struct {
	Name     string
	Takes    TypeClass
	Optional bool
	Repeats  bool // it is the last, and may be given more than once
	Constant bool // it decides the result's type, so it must be known when planning
}

func param(name string, takes TypeClass) Param { return Param{Name: name, Takes: takes} }

func (p Param) optional() Param {
	p.Optional = true
	return p
}

func (p Param) constant() Param {
	p.Constant = true
	return p
}

func (p Param) repeated() Param {
	p.Repeats = true
	return p
}

// TypeClass is the types that a parameter takes.
type TypeClass struct {
	Name     string
	Includes func(schema.Type) bool
	ofNil    schema.Type // what a bare nil is taken as
}

// The type classes.
var (
	AnyType = TypeClass{"any", func(schema.Type) bool { return true }, schema.Of(schema.Null)}
	Numbers = TypeClass{"number", schema.Type.IsNumber, intType}

	integers = TypeClass{"integer", func(t schema.Type) bool { return t.IsInteger() && t.Kind != schema.Uint64 }, intType}
	texts    = TypeClass{"string", schema.Type.IsString, stringType}
	bools    = kinds("bool", schema.Bool)
	dates    = kinds("date", schema.Date)
)

// kinds returns the class of some kinds that have no sizes.
func kinds(name string, members ...schema.Kind) TypeClass {
	return TypeClass{name, func(t schema.Type) bool { return slices.Contains(members, t.Kind) }, schema.Of(members[0])}
}

// literal reads nil, or a quoted date or time, as a member of the class.
func (c TypeClass) literal(arg *Expr) (*Expr, error) {
	if arg.Type.Kind == schema.Null {
		return LiteralOf(c.ofNil, schema.Value{Null: true}), nil
	}
	read, err := literalAs(arg, c.ofNil)
	if err == nil {
		return read, nil
	}
	for kind := schema.Date; kind <= schema.TimestampTZ; kind++ {
		if other, err := literalAs(arg, schema.Of(kind)); err == nil && c.Includes(other.Type) {
			return other, nil
		}
	}
	return nil, err
}

// Signature returns how the function is called.
func (f *Function) Signature() string {
	if f.Operator && len(f.Params) == 2 {
		return f.Params[0].Name + " " + f.Name + " " + f.Params[1].Name
	}
	params := make([]string, len(f.Params))
	for i, p := range f.Params {
		if params[i] = p.Name + ": " + p.Takes.Name; p.Optional {
			params[i] = "[" + params[i] + "]"
		}
		if p.Repeats {
			params[i] += "..."
		}
	}
	return f.Name + "(" + strings.Join(params, ", ") + ")"
}

// ArgumentError is a call's mistake in one argument.
type ArgumentError struct {
	Index   int
	Message string
}

func (e *ArgumentError) Error() string { return e.Message }

// Call types a call of the function.
func (f *Function) Call(text string, args ...*Expr) (*Expr, error) {
	repeats := len(f.Params) > 0 && f.Params[len(f.Params)-1].Repeats
	if len(args) > len(f.Params) && !repeats || len(args) < len(f.Params) && !f.Params[len(args)].Optional {
		return nil, fmt.Errorf("wrong number of arguments: %d given for %s", len(args), f.Signature())
	}
	e := &Expr{Form: Call, Function: f, Args: slices.Clone(args), Text: text}
	nullable := false
	for i, arg := range args {
		p := f.Params[min(i, len(f.Params)-1)]
		arg, err := p.Takes.literal(arg)
		switch {
		case err != nil:
			return nil, &ArgumentError{i, err.Error()}
		case !p.Takes.Includes(arg.Type):
			return nil, &ArgumentError{i, fmt.Sprintf("%s needs %s here, but this is %s", f.Signature(), article(p.Takes.Name), arg.Type)}
		case p.Constant && (arg.Form != Literal || arg.Value.Null):
			return nil, &ArgumentError{i, fmt.Sprintf("the %s of %s must be a constant that is known when planning", p.Name, f.Name)}
		}
		e.Args[i], nullable = arg, nullable || arg.Type.Nullable
	}
	written := &Expr{Form: Call, Function: f, Args: slices.Clone(e.Args), Text: text}
	if f.expand != nil {
		expanded, err := f.expand(e.Args)
		if err != nil {
			return nil, err
		}
		*e = *expanded
	} else {
		if err := f.bind(e); err != nil {
			return nil, err
		}
		e.Type.Nullable = nullable && !f.seesNulls || f.givesNull
	}
	written.Type, e.Written = e.Type, written
	return e, nil
}

func article(noun string) string {
	if strings.ContainsAny(noun[:1], "aeiou") {
		return "an " + noun
	}
	return "a " + noun
}

// uses gives a call a kernel that keeps no state of its own.
func (e *Expr) uses(k kernel) { e.kernel = func() kernel { return k } }

// gives binds a function that has one result type and cannot fail.
func gives(t schema.Type, k kernel) func(*Expr) error {
	return func(e *Expr) error {
		e.Type = t
		e.uses(k)
		return nil
	}
}

// givesOrFails is gives for a function that can reject a row.
func givesOrFails(t schema.Type, k kernel) func(*Expr) error {
	return func(e *Expr) error {
		e.mayFail = true
		return gives(t, k)(e)
	}
}

// constantArg returns an integer constant, which must lie between low and high.
func (e *Expr) constantArg(index, low, high int) (int, error) {
	v := e.Args[index].Value.Int.Int64()
	if v < int64(low) || v > int64(high) {
		return 0, &ArgumentError{index, fmt.Sprintf("the %s must be from %d to %d", e.Function.Params[index].Name, low, high)}
	}
	return int(v), nil
}

// choiceArg returns the place among choices of a string constant.
func (e *Expr) choiceArg(index int, choices ...string) (int, error) {
	choice := slices.Index(choices, strings.ToLower(e.Args[index].Value.Text))
	if choice < 0 {
		return 0, &ArgumentError{index, fmt.Sprintf("%q is no %s of %s; write one of '%s'",
			e.Args[index].Value.Text, e.Function.Params[index].Name, e.Function.Name, strings.Join(choices, "', '"))}
	}
	return choice, nil
}
