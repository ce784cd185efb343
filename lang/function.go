package lang

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
)

// Function is a row expression with a name and typed arguments.
type Function struct {
	Definition
	Description Text       `hcl:"description" doc:"Free text."`
	Arguments   []Argument `hcl:"argument" doc:"A value that the function takes, in written order."`
	Returns     TypeSpec   `hcl:"returns,required" doc:"The result's type, such as string."`
	Value       RowText    `hcl:"value,required" doc:"The row expression, which reads the arguments by name."`

	Scope *Scope // of its value: its own module's functions, and no parameters
}

// Argument is what a function takes.
type Argument struct {
	Block
	Type        TypeSpec `hcl:"type,required" doc:"The argument's type, such as string."`
	Constant    Flag     `hcl:"constant" doc:"It must be known when planning, as a date format must."`
	Description Text     `hcl:"description" doc:"Free text."`
}

func newFunction(m *Module, definition Definition, body *hclsyntax.Body) *Function {
	f := &Function{Definition: definition}
	d := m.constantDecoder(&f.Diagnostics)
	d.Decode(body, f.Head, f)
	f.Scope = d.Scope
	return f
}

// Signature returns its name, and its arguments with their types.
func (f *Function) Signature() string {
	arguments := make([]string, len(f.Arguments))
	for i, a := range f.Arguments {
		arguments[i] = fmt.Sprintf("%s: %s", a.Name, a.Type.Type)
	}
	return f.Name + "(" + strings.Join(arguments, ", ") + ")"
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
