package lang

import (
	"io/fs"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
)

// Module is a project's definitions. Each keeps its own diagnostics, so that a
// plan reports only those that its job reaches.
type Module struct {
	Environments  Definitions[*Environment]
	ParameterSets Definitions[*ParameterSet]
	Schemas       Definitions[*Schema]
	Jobs          Definitions[*Job]
	Sequences     Definitions[*Job]
	Connections   Definitions[*Connection]
	Containers    Definitions[*Container]
	Functions     Definitions[*Function]
	Imports       Definitions[*Import]

	Loaded []*Module // in a project: itself, and every module that it brings in, however indirectly
	place
	files      []string
	namedFiles []namedFile
	reading    Reading
	settings   []hcl.Range // its environments, parameter sets and module blocks
	tests      []*hclsyntax.Block
	tree       fs.FS // that the project was read from

	Sources map[string][]byte // by file name; this and Syntax are shared by all of a project's modules
	Syntax  map[string]diag.List
	Global  diag.List // concerns every job
	Stray   diag.List // concerns none
}

// Definition is what the top-level blocks have in common.
type Definition struct {
	Block
	Diagnostics diag.List

	Whole hcl.Range // the block, with its body
}

func (d *Definition) definition() *Definition { return d }

type defined interface{ definition() *Definition }

// Definitions is the blocks of one type, in written order.
type Definitions[T defined] struct {
	All    []T
	byName map[string]T
}

// Find returns the definition of a name.
func (d *Definitions[T]) Find(name string) (T, bool) {
	found, ok := d.byName[name]
	return found, ok
}

// Names returns all the names.
func (d *Definitions[T]) Names() []string {
	names := make([]string, len(d.All))
	for i, item := range d.All {
		names[i] = item.definition().Name
	}
	return names
}

func (d *Definitions[T]) add(item T, kind string) {
	added := item.definition()
	if earlier, repeated := d.byName[added.Name]; repeated {
		first := earlier.definition()
		Duplicate(&first.Diagnostics, kind, added.Label, first.Label)
		return
	}
	if d.byName == nil {
		d.byName = map[string]T{}
	}
	d.All, d.byName[added.Name] = append(d.All, item), item
}

// Duplicate reports a name that was used before.
func Duplicate(diags *diag.List, kind string, again, first Label) {
	diags.Error(diag.DuplicateName, again.At, "the %s %q is already defined at %s:%d", kind, again.Name, first.At.Filename, first.At.Start.Line).
		WithFix("Rename or remove one of them.")
}

// Reach adds what is wrong with a definition that a job uses, and reports whether its file could be parsed.
func (m *Module) Reach(diags *diag.List, d *Definition) bool {
	if syntax, broken := m.Syntax[d.At.Filename]; broken {
		diags.Add(syntax) // anything else found there may only be an echo
		return false
	}
	diags.Add(d.Diagnostics)
	return true
}

// AllSyntax returns the syntax errors of every file.
func (m *Module) AllSyntax() diag.List {
	var all diag.List
	for _, syntax := range m.Syntax {
		all.Add(syntax)
	}
	return all
}

// Owns reports whether a place is in a file that the project's author can change.
func (m *Module) Owns(at hcl.Range) bool {
	return slices.ContainsFunc(m.Loaded, func(in *Module) bool { return in.Editable() && slices.Contains(in.files, at.Filename) })
}
