package lang

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/partita-etl/partita/lang/diag"
)

// Formula is a bare expression as the parts of a text, for another program to put together once it has the values.
type Formula []Part

// Part is a constant, unless it has a Binding or a Variable.
type Part struct {
	Text     string
	Null     bool
	Binding  *Binding
	Variable string  // of the environment
	Fallback Formula // for that, if it has one
}

// Address tells the binding from all others of its job.
func (b *Binding) Address() string { return b.within + b.Name }

// Formula returns the binding's default or, in a container, its argument. It is nil if there is none. The rest is as for Scope.Formula.
func (b *Binding) Formula(shapes func(*Binding, hcl.Range)) (Formula, bool) {
	switch {
	case b.written != nil:
		return b.scope.Formula(b.written, shapes)
	case b.Known():
		passed := b.Passed()
		return Formula{{Text: passed.Text, Null: passed.Null}}, true
	}
	return nil, true
}

// Reads returns the bindings that an expression names.
func (s *Scope) Reads(e hcl.Expression) (read []*Binding) {
	for _, traversal := range e.Variables() {
		if path := dotted(traversal); s.Knows(path[0]) {
			if b := s.Lookup(path, e.Range(), new(diag.List)); b != nil {
				read = append(read, b)
			}
		}
	}
	return read
}

// Formula takes apart an expression that has no mistake. Anything but a template, a reference or env() is worked out now, and
// shapes is told of each binding that this reads. It reports false if such a part has no value.
func (s *Scope) Formula(e hcl.Expression, shapes func(*Binding, hcl.Range)) (Formula, bool) {
	switch e := e.(type) {
	case *hclsyntax.TemplateWrapExpr:
		return s.Formula(e.Wrapped, shapes)
	case *hclsyntax.TemplateExpr:
		formula, ok := Formula{}, true
		for _, part := range e.Parts {
			parts, known := s.Formula(part, shapes)
			formula, ok = append(formula, parts...), ok && known
		}
		return formula, ok
	case *hclsyntax.ScopeTraversalExpr:
		if read := s.Reads(e); len(read) == 1 && read[0].Naming == "" {
			return Formula{{Binding: read[0]}}, true
		}
	case *hclsyntax.FunctionCallExpr:
		if e.Name == "env" {
			return s.variable(e.Args, shapes)
		}
	}
	for _, b := range s.Reads(e) {
		shapes(b, e.Range())
	}
	v, ok := s.evaluate(e, new(diag.List))
	text, err := convert.Convert(v, cty.String)
	switch {
	case !ok || err != nil || !text.IsKnown():
		return nil, false
	case text.IsNull():
		return Formula{{Null: true}}, true
	}
	return Formula{{Text: text.AsString()}}, true
}

func (s *Scope) variable(args []hclsyntax.Expression, shapes func(*Binding, hcl.Range)) (Formula, bool) {
	name, ok := s.Formula(args[0], shapes)
	if !ok || len(name) != 1 || name[0].Text == "" {
		return nil, false
	}
	part := Part{Variable: name[0].Text}
	if len(args) > 1 {
		part.Fallback, ok = s.Formula(args[1], shapes)
	}
	return Formula{part}, ok
}

// Each gives the name and the expression of every argument.
func (a *Arguments) Each(yield func(Label, hcl.Expression) bool) {
	for _, item := range a.items {
		if !yield(item.Label, item.value) {
			return
		}
	}
}
