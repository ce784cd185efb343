package lang

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// Binding is a parameter with its value, if it has one yet.
type Binding struct {
	Name      string // day, or paths.landing
	Parameter *Parameter
	Value     schema.Value
	From      string // where the value came from
	UnsetEnv  string // the environment variable that it lacks, if that is why it has no value
	Naming    Naming // for a container's parameter that has Columns in place of a Value
	Columns   []SortKey

	state  bindingState
	used   bool // by something that the run needs
	secret bool // by where its value came from

	within  string         // in a container, what the addresses of its stages start with
	written hcl.Expression // that gives its value, unless that was passed
	scope   *Scope         // of that
}

type bindingState uint8

const (
	binding bindingState = iota
	failed
	unknown
	known
)

// Type returns the parameter's type.
func (b *Binding) Type() schema.Type { return b.Parameter.Type.Type }

// Known reports whether the parameter has a value.
func (b *Binding) Known() bool { return b.state == known }

// Missing reports whether the parameter is sound but has no value yet.
func (b *Binding) Missing() bool { return b.state == unknown }

// usable returns the binding, or nil if it is wrong or is wanted for its own value.
func (b *Binding) usable(at hcl.Range, diags *diag.List) *Binding {
	if b.state == binding {
		diags.Error(diag.Cycle, at, "the value of %s depends on itself", b.Name).WithFix("Give one of the parameters a value of its own.")
	}
	if b.state == binding || b.state == failed {
		return nil
	}
	return b
}

func (b *Binding) ctyValue() cty.Value {
	if b.Naming != "" {
		return b.columnsValue()
	}
	t := cty.String // which keeps a decimal's scale, and still converts to a number
	if b.Type().Kind == schema.Bool {
		t = cty.Bool
	} else if b.Type().IsNumber() && b.Type().Scale == 0 {
		t = cty.Number
	}
	if !b.Known() {
		return cty.UnknownVal(t)
	}
	if b.Value.Null {
		return cty.NullVal(t)
	}
	v, _ := convert.Convert(cty.StringVal(schema.Format(b.Type(), b.Value)), t)
	return v
}

// bind takes the first of what is passed, --set, the chosen values, the environment's and the default.
func (s *Scope) bind(b *Binding, set *ParameterSet, diags *diag.List) {
	e, from := b.Parameter.Default.expression, "default"
	sound := b.Parameter.Type.OK()
	if set != nil {
		sound = s.module.Reach(diags, &set.Definition) && sound
		set.requireValues(s.inputs.Environment, diags)
		choice := s.bound[set.Name]
		for _, name := range slices.Backward(s.valuesInForce(choice)) {
			if values := set.valuesFor(name); values != nil && values.values[b.Parameter.Name] != nil {
				e, from = values.values[b.Parameter.Name].Expr, "values for "+values.Name
			}
		}
		if choice != nil && !choice.Known() {
			e, sound = nil, sound && choice.Missing()
		}
		defer func(was bool) { s.inSet = was }(s.inSet)
		s.inSet = true
	}
	switch passed, given := s.inputs.given(b.Name); {
	case !sound:
		b.state = failed
	case given:
		b.take(passed, diags)
	case e == nil:
		b.state = unknown
	default:
		functions := maps.Clone(hclFunctions)
		b.From, functions["env"] = from, s.envFunction(b)
		s.evaluateInto(b, e, functions, diags)
	}
}

func (b *Binding) take(p Passed, diags *diag.List) {
	switch b.From, b.secret = p.From, p.Secret; {
	case p.Unknown:
		b.state = unknown
	case p.Null && b.Type().Nullable:
		b.Value, b.state = schema.Value{Null: true}, known
	case p.Null:
		b.state = failed
		diags.Error(diag.InvalidValue, p.At, "%s is %s, but this is null", b.Name, b.Type()).WithFix("Give it a value, or make its type nullable.")
	default:
		b.parse(p.Text, p.At, diags)
	}
}

// Passed returns the binding's value, for another to take.
func (b *Binding) Passed() Passed {
	if !b.Known() {
		return Passed{Unknown: true}
	}
	return Passed{Text: schema.Format(b.Type(), b.Value), Null: b.Value.Null, Secret: b.Secret(), From: b.From}
}

// Secret reports whether the value must never be shown or stored.
func (b *Binding) Secret() bool { return b.secret || b.Parameter.Secret() }

// Hidden reports whether the value is kept out of what is printed and stored. CI logs are shared, and the environment is where credentials come from.
func (b *Binding) Hidden() bool { return b.Secret() || strings.HasPrefix(b.From, "$") }

// Shown returns the value as it may be printed.
func (b *Binding) Shown() string {
	switch {
	case !b.Known():
		return "(known later)"
	case b.Hidden():
		return "(hidden)"
	}
	return schema.Format(b.Type(), b.Value)
}

// NewValue returns a binding for something that is no parameter. With no value, it is unknown.
func NewValue(path []string, t schema.Type, value *schema.Value) *Binding {
	b := &Binding{Name: strings.Join(path, "."), Parameter: &Parameter{Type: ParameterType{TypeSpec: TypeSpec{Type: t}}}, state: unknown}
	if value != nil {
		b.Value, b.state = *value, known
	}
	return b
}

func (s *Scope) evaluateInto(b *Binding, e hcl.Expression, functions map[string]function.Function, diags *diag.List) {
	b.written, b.scope = e, s
	v, ok := s.evaluateWith(e, functions, diags)
	text, err := convert.Convert(v, cty.String)
	switch {
	case !ok:
		b.state = failed
	case !v.IsKnown():
		b.state = unknown
	case v.IsNull() && b.Type().Nullable:
		b.Value, b.state = schema.Value{Null: true}, known
	case err != nil || v.IsNull():
		b.state = failed
		diags.Error(diag.InvalidValue, e.Range(), "%s is %s, but this is %s", b.Name, b.Type(), describe(v)).WithFix("Give it a single value of its type.")
	default:
		b.parse(text.AsString(), e.Range(), diags)
	}
}

func (b *Binding) parse(text string, at hcl.Range, diags *diag.List) {
	var problem *schema.Problem
	if b.state = known; text == "" && b.Type().Nullable && !b.Type().IsString() {
		b.Value.Null = true
	} else if b.Value, problem = schema.Parse(b.Type(), []byte(text)); problem != nil {
		b.state = failed
		if b.Secret() {
			text = "..."
		}
		diags.Error(diag.InvalidValue, at, "%s (%s): %q %s", b.Name, b.From, text, problem.Cause).WithFix("Give it a value of the type %s.", b.Type())
	} else if b.Parameter.Type.Identifier && !identifier().MatchString(text) {
		b.state = failed
		diags.Error(diag.InvalidValue, at, "%s (%s): %q is not an identifier", b.Name, b.From, text).
			WithFix("Use letters, digits, underscores and dollar signs, with a dot between a schema and a table.")
	}
}

// envFunction is env(NAME) and env(NAME, FALLBACK). An unset variable is unknown, so that planning needs none.
func (s *Scope) envFunction(b *Binding) function.Function {
	return function.New(&function.Spec{
		Params:   []function.Parameter{{Name: "name", Type: cty.String}},
		VarParam: &function.Parameter{Name: "fallback", Type: cty.String},
		Type:     function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			name := args[0].AsString()
			if value, set := s.inputs.LookupEnv(name); set {
				b.From = "$" + name
				return cty.StringVal(value), nil
			}
			if len(args) > 1 {
				return args[1], nil
			}
			b.UnsetEnv = name
			return cty.UnknownVal(cty.String), nil
		},
	})
}

func (s *ParameterSet) requireValues(e *Environment, diags *diag.List) {
	if e.Strict.Value && len(s.values) > 0 && s.valuesFor(e.Name) == nil {
		diags.Error(diag.MissingValues, s.Head, "the strict environment %s has no values of its own in %s", e.Name, s.Name).
			WithFix("Add values %q { ... }; it may be empty to accept the defaults.", e.Name)
	}
}

// CheckParameterSets binds every set's parameters in every environment.
func (m *Module) CheckParameterSets(diags *diag.List) {
	for _, e := range append([]*Environment{{}}, m.Environments.All...) {
		m.bindSets(e, diags)
	}
	m.checkChosenValues(diags)
}

// bindSets returns a scope with every set's parameters, as they are in an environment that has no variables.
func (m *Module) bindSets(e *Environment, diags *diag.List) *Scope {
	s := m.NewScope(&Job{}, Inputs{Environment: e, LookupEnv: NoVariables}, diags)
	for _, set := range m.ParameterSets.All {
		m.Reach(diags, &set.Definition)
		for _, p := range set.Parameters {
			s.Parameter([]string{set.Name, p.Name}, p.At, diags)
		}
	}
	return s
}
