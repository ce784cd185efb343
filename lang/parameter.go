package lang

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// Parameter is a typed value that can differ from run to run.
type Parameter struct {
	Block
	Type        ParameterType `hcl:"type,required" doc:"The parameter's type, such as string or date."`
	Default     Deferred      `hcl:"default" doc:"Its value where no other is given."`
	Description Text          `hcl:"description" doc:"Free text."`
}

// ParameterType is a column's type, or identifier: a string that SQL takes as a name.
type ParameterType struct {
	TypeSpec
	Identifier bool
}

var identifier = lazy.Regexp(`^[\pL_][\pL\pN_$]*(\.[\pL_][\pL\pN_$]*){0,2}$`)

func (t *ParameterType) decode(d *Decoder, e hcl.Expression, s Setting) bool {
	if t.Identifier = hcl.ExprAsKeyword(e) == "identifier"; t.Identifier {
		t.Type = schema.Of(schema.String)
		return true
	}
	offerWords(d, e, "identifier")
	return t.TypeSpec.decode(d, e, s)
}

// ParameterSet is parameters that jobs share, with values for each environment, and others that a run may choose.
type ParameterSet struct {
	Definition
	Description Text        `hcl:"description" doc:"Free text."`
	Parameters  []Parameter `hcl:"parameter" doc:"A typed value that can differ from run to run."`

	values   []valueSet
	declared map[string]hcl.Range // each parameter's block
}

type valueSet struct {
	Block
	values hclsyntax.Attributes
}

func newParameterSet(m *Module, definition Definition, body *hclsyntax.Body) *ParameterSet {
	s := &ParameterSet{Definition: definition, declared: map[string]hcl.Range{}}
	blocks, rest := splitBody(body, "values")
	parameters, rest := splitBody(rest, "parameter")
	refuseBlocks(&s.Diagnostics, rest, "parameter", "values")
	d := m.constantDecoder(&s.Diagnostics)
	d.Decode(&hclsyntax.Body{Attributes: body.Attributes, Blocks: parameters}, s.Head, s)
	checkParameters(d, s.Parameters)
	for _, block := range parameters {
		s.declared[strings.Join(block.Labels, " ")] = block.Range()
	}
	for _, block := range blocks {
		head, ok := headOf(block, d.Diags, "NAME")
		if !ok {
			continue
		}
		if first := s.valuesFor(head.Name); first != nil {
			Duplicate(d.Diags, "values", head.Label, first.Label)
		}
		refuseBlocks(d.Diags, block.Body)
		for _, written := range attributesOf(block.Body) {
			if p := findParameter(s.Parameters, written.Name); p != nil {
				checkSecret(d, p, written.Expr)
				continue
			}
			d.Diags.Error(diag.UnknownReference, written.NameRange, "the set %s has no parameter %q", s.Name, written.Name).
				WithFix("Declare it with a parameter block.").Suggest(written.Name, parameterNames(s.Parameters, ""))
		}
		s.values = append(s.values, valueSet{head, block.Body.Attributes})
	}
	return s
}

func (s *ParameterSet) valuesFor(name string) *valueSet {
	if i := slices.IndexFunc(s.values, func(v valueSet) bool { return v.Name == name }); i >= 0 {
		return &s.values[i]
	}
	return nil
}

func findParameter(parameters []Parameter, name string) *Parameter {
	if i := slices.IndexFunc(parameters, func(p Parameter) bool { return p.Name == name }); i >= 0 {
		return &parameters[i]
	}
	return nil
}

func parameterNames(parameters []Parameter, prefix string) []string {
	names := make([]string, len(parameters))
	for i, p := range parameters {
		names[i] = prefix + p.Name
	}
	return names
}

func checkParameters(d *Decoder, parameters []Parameter) {
	for i, p := range parameters {
		if p.Default.OK() {
			checkSecret(d, &parameters[i], p.Default.expression)
		}
	}
}

var (
	secretName    = lazy.Regexp(`(?i)(password|passwd|passphrase|secret|token|(api|access|secret|private)_?key|(^|_)(pwd|pass))$`)
	passwordInURL = lazy.Regexp(`://[^/@:\s"]*:[^/@\s"$][^/@\s"]*@`)
)

// NamedLikeSecret reports whether a name says that its value must not be shown.
func NamedLikeSecret(name string) bool {
	return secretName().MatchString(name[strings.LastIndex(name, ".")+1:])
}

// Secret reports whether the parameter's name says that its value must not be shown.
func (p *Parameter) Secret() bool { return p.Type.Type.IsString() && secretName().MatchString(p.Name) }

func checkSecret(d *Decoder, p *Parameter, value hcl.Expression) {
	if call, problems := hcl.ExprCall(value); !problems.HasErrors() && call.Name == "env" && len(call.Arguments) == 2 {
		value = call.Arguments[1]
	}
	source := d.Scope.module.source(value.Range())
	constant, problems := value.Value(nil)
	if passwordInURL().Match(source) || p.Secret() && !problems.HasErrors() && !constant.IsNull() && string(source) != `""` {
		literalSecret(d.Diags, value.Range())
	}
}

func literalSecret(diags *diag.List, at hcl.Range) *diag.Diagnostic {
	return diags.Error(diag.LiteralSecret, at, "a password or token stands in the source").
		WithFix(`Replace it, since it has been exposed, and give it to a parameter with env("NAME").`)
}
