package lang

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/partita-etl/partita/lang/diag"
)

var hclFunctions = map[string]function.Function{
	"concat": stdlib.ConcatFunc, "format": stdlib.FormatFunc, "join": stdlib.JoinFunc, "split": stdlib.SplitFunc,
	"lower": stdlib.LowerFunc, "upper": stdlib.UpperFunc, "replace": stdlib.ReplaceFunc, "substr": stdlib.SubstrFunc, "lines": linesFunction,
}

// linesFunction gives a text's lines that are not empty, so that no text gives none.
var linesFunction = function.New(&function.Spec{
	Params: []function.Parameter{{Name: "text", Type: cty.String}},
	Type:   function.StaticReturnType(cty.List(cty.String)),
	Impl: func(args []cty.Value, list cty.Type) (cty.Value, error) {
		return gocty.ToCtyValue(strings.FieldsFunc(args[0].AsString(), func(c rune) bool { return c == '\n' || c == '\r' }), list)
	},
})

func (s *Scope) evaluate(e hcl.Expression, diags *diag.List) (cty.Value, bool) {
	return s.evaluateWith(e, hclFunctions, diags)
}

func (s *Scope) evaluateWith(e hcl.Expression, functions map[string]function.Function, diags *diag.List) (cty.Value, bool) {
	ok := checkCalls(e, functions, diags)
	variables := &valueTree{}
	for _, traversal := range e.Variables() {
		parts := dotted(traversal)
		if !s.Knows(parts[0]) {
			diags.Error(diag.UnknownReference, traversal.SourceRange(), "%s has no value here", strings.Join(parts, ".")).
				WithFix("Put text in quotes; a parameter is param.NAME or param.SET.NAME.").Offer(s.valueOptions(functions)...)
			ok = false
		} else if b := s.Lookup(parts, traversal.SourceRange(), diags); b == nil {
			ok = false
		} else {
			variables.add(parts, b.ctyValue())
		}
	}
	if !ok {
		return cty.DynamicVal, false
	}
	v, problems := e.Value(&hcl.EvalContext{Variables: variables.members(), Functions: functions})
	return v, !diags.AddHCL(diag.InvalidValue, problems)
}

// valueTree is values by the parts of their dotted names.
type valueTree struct {
	value cty.Value
	inner map[string]*valueTree
}

func (t *valueTree) add(path []string, value cty.Value) {
	for _, part := range path {
		if t.inner == nil {
			t.inner = map[string]*valueTree{}
		}
		if t.inner[part] == nil {
			t.inner[part] = &valueTree{}
		}
		t = t.inner[part]
	}
	t.value = value
}

func (t *valueTree) members() map[string]cty.Value {
	members := map[string]cty.Value{}
	for name, inner := range t.inner {
		if members[name] = inner.value; inner.inner != nil {
			members[name] = cty.ObjectVal(inner.members())
		}
	}
	return members
}

func checkCalls(e hcl.Expression, functions map[string]function.Function, diags *diag.List) bool {
	node, isSyntax := e.(hclsyntax.Node)
	ok := true
	if !isSyntax {
		return ok
	}
	_ = hclsyntax.VisitAll(node, func(n hclsyntax.Node) hcl.Diagnostics {
		call, isCall := n.(*hclsyntax.FunctionCallExpr)
		if !isCall {
			return nil
		}
		if _, known := functions[call.Name]; !known {
			ok = false
			d := diags.Error(diag.UnknownFunction, call.NameRange, "there is no function %s here", call.Name).Suggest(call.Name, slices.Sorted(maps.Keys(functions)))
			switch call.Name {
			case "env":
				d.WithFix("Declare a parameter whose default is env(...), and use that.")
			case secretCall:
				d.WithFix("A secret can stand only in a password, a command's env, and a request's url or headers.")
			}
		}
		return nil
	})
	return ok
}
