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

	"github.com/partita-etl/partita/lang/diag"
)

// Inputs is what a command gives to parameters.
type Inputs struct {
	Environment *Environment
	Set         map[string]string // by name: day, or paths.landing
	LookupEnv   func(name string) (string, bool)
}

// Scope evaluates expressions for one job, or one use of a container. It binds a parameter when it is first used.
type Scope struct {
	module *Module
	job    *Job   // nil in a container, and where only constants may stand
	use    *Use   // in a container
	within string // what the addresses of its stages start with
	inputs Inputs
	bound  map[string]*Binding
	inSet  bool // a set's parameter is being bound, so the job's are out of reach
}

func (m *Module) constantDecoder(diags *diag.List) *Decoder {
	return &Decoder{Scope: &Scope{module: m}, Diags: diags}
}

// NewScope binds a job's own parameters, and checks the names given on the command line.
func (m *Module) NewScope(job *Job, inputs Inputs, diags *diag.List) *Scope {
	s := &Scope{module: m, job: job, inputs: inputs, bound: map[string]*Binding{}}
	for _, p := range job.Parameters {
		if set, taken := m.ParameterSets.Find(p.Name); taken {
			Duplicate(diags, "name", p.Label, set.Label)
		}
		s.Parameter([]string{p.Name}, p.At, diags)
	}
	if len(inputs.Set) == 0 {
		return s
	}
	known := s.parameterNames()
	for _, name := range slices.Sorted(maps.Keys(inputs.Set)) {
		if !slices.Contains(known, name) {
			diags.Error(diag.UnknownReference, hcl.Range{}, "--set %s: job %s has no such parameter", name, job.Name).WithFix("Leave it out.").Suggest(name, known)
		}
	}
	return s
}

func (s *Scope) parameterNames() []string {
	names := parameterNames(s.job.Parameters, "")
	for _, set := range s.module.ParameterSets.All {
		names = append(names, parameterNames(set.Parameters, set.Name+".")...)
	}
	return names
}

// Bindings returns the parameters that have been used, by name.
func (s *Scope) Bindings() []*Binding {
	return slices.SortedFunc(maps.Values(s.bound), func(a, b *Binding) int { return strings.Compare(a.Name, b.Name) })
}

// Parameter returns what param.NAME or param.SET.NAME stands for, or nil if it reports an error.
func (s *Scope) Parameter(path []string, at hcl.Range, diags *diag.List) *Binding {
	if s.use != nil {
		return s.use.parameterFor(path, at, diags)
	}
	if s.job == nil {
		diags.Error(diag.UnknownReference, at, "a parameter cannot be used here").WithFix("Write a constant or, in a function, take the value as an argument.")
		return nil
	}
	name := strings.Join(path, ".")
	var p *Parameter
	var set *ParameterSet
	if len(path) == 1 && !s.inSet {
		p = findParameter(s.job.Parameters, name)
	} else if len(path) == 2 {
		if set, _ = s.module.ParameterSets.Find(path[0]); set != nil {
			p = findParameter(set.Parameters, path[1])
		}
	}
	b, seen := s.bound[name]
	switch {
	case p == nil:
		diags.Error(diag.UnknownReference, at, "there is no parameter %q here", name).WithFix("Declare it with a parameter block.").Suggest(name, s.parameterNames())
		return nil
	case !seen:
		b = &Binding{Name: name, Parameter: p, state: binding}
		s.bound[name] = b
		s.bind(b, set, diags)
	}
	return b.usable(at, diags)
}

var hclFunctions = map[string]function.Function{
	"concat": stdlib.ConcatFunc, "format": stdlib.FormatFunc, "join": stdlib.JoinFunc, "split": stdlib.SplitFunc,
	"lower": stdlib.LowerFunc, "upper": stdlib.UpperFunc, "replace": stdlib.ReplaceFunc, "substr": stdlib.SubstrFunc,
}

func (s *Scope) evaluate(e hcl.Expression, diags *diag.List) (cty.Value, bool) {
	return s.evaluateWith(e, hclFunctions, diags)
}

func (s *Scope) evaluateWith(e hcl.Expression, functions map[string]function.Function, diags *diag.List) (cty.Value, bool) {
	ok := checkCalls(e, functions, diags)
	own, sets := map[string]cty.Value{}, map[string]map[string]cty.Value{}
	for _, traversal := range e.Variables() {
		parts := dotted(traversal)
		if parts[0] != "param" {
			diags.Error(diag.UnknownReference, traversal.SourceRange(), "%s has no value here", strings.Join(parts, ".")).
				WithFix("Put text in quotes; a parameter is param.NAME or param.SET.NAME.")
			ok = false
			continue
		}
		switch b := s.Parameter(parts[1:], traversal.SourceRange(), diags); {
		case b == nil:
			ok = false
		case len(parts) == 2:
			own[parts[1]] = b.ctyValue()
		case sets[parts[1]] == nil:
			sets[parts[1]] = map[string]cty.Value{parts[2]: b.ctyValue()}
		default:
			sets[parts[1]][parts[2]] = b.ctyValue()
		}
	}
	if !ok {
		return cty.DynamicVal, false
	}
	for name, values := range sets {
		own[name] = cty.ObjectVal(values)
	}
	v, problems := e.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"param": cty.ObjectVal(own)}, Functions: functions})
	return v, !diags.AddHCL(diag.InvalidValue, problems)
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
			if call.Name == "env" {
				d.WithFix("Declare a parameter whose default is env(...), and use that.")
			}
		}
		return nil
	})
	return ok
}
