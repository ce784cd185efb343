package lang

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
)

// Function is a row expression with a name and typed arguments.
type Function struct {
	Definition
	Description Text       `hcl:"description"`
	Arguments   []Argument `hcl:"argument"`
	Returns     TypeSpec   `hcl:"returns,required" doc:"The result's type, such as string."`
	Value       RowText    `hcl:"value,required" doc:"The row expression, which reads the arguments by name."`

	Scope *Scope // of its value: its own module's functions, and no parameters
}

// Argument is what a function takes.
type Argument struct {
	Block
	Type        TypeSpec `hcl:"type,required" doc:"The argument's type, such as string."`
	Constant    Flag     `hcl:"constant"`
	Description Text     `hcl:"description"`
}

func newFunction(m *Module, definition Definition, body *hclsyntax.Body) *Function {
	f := &Function{Definition: definition}
	d := m.constantDecoder(&f.Diagnostics)
	d.Decode(body, f.Head, f)
	f.Scope = d.Scope
	return f
}

// Functions returns those that the scope's module defines.
func (s *Scope) Functions() *Definitions[*Function] { return &s.module.Functions }

// Function returns what function.NAME or module.MODULE.NAME stands for, or nil if it reports an error.
func (s *Scope) Function(path []string, at hcl.Range, diags *diag.List) *Function {
	f, ok := resolve(s.module, "function", func(m *Module) *Definitions[*Function] { return &m.Functions }, path, at, diags)
	if !ok || f.Diagnostics.HasErrors() {
		return nil
	}
	return f
}
