package lang

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
)

// Arguments is a map from a container's parameters to their values.
type Arguments struct {
	Attr
	items []argument
}

type argument struct {
	Label
	value hcl.Expression
}

func (*Arguments) typeName() string { return "map of values" }

func (a *Arguments) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	return d.entries(e, `{ keys = ["id"], day = param.day }`, func(name Label, value hcl.Expression) {
		a.items = append(a.items, argument{name, value})
	})
}

// Use is one use of a container: its stages under their own addresses, and the scope that they are decoded in.
type Use struct {
	*Container
	Scope  *Scope
	Stages []*Stage

	caller *Scope
}

// Enter binds a container's parameters for the stage at an address. head is blamed for what is missing.
func (s *Scope) Enter(c *Container, address string, head hcl.Range, arguments *Arguments, diags *diag.List) *Use {
	u := &Use{Container: c, caller: s}
	u.Scope = &Scope{module: c.module, use: u, within: address + "/", bound: map[string]*Binding{}}
	for _, written := range c.stages {
		stage := *written
		stage.Within = u.Scope.within
		u.Stages = append(u.Stages, &stage)
	}
	var misspelt []string
	for _, a := range arguments.items {
		if p := c.parameter(a.Name); p != nil {
			u.Scope.bound[a.Name] = u.pass(p, a.value, diags)
			continue
		}
		diags.Error(diag.UnknownReference, a.At, "the container %s has no parameter %q", c.Name, a.Name).
			WithFix("Remove it.").Suggest(a.Name, c.parameterNames()).WithNote(c.Head, "it is defined here")
		misspelt = append(misspelt, diag.Nearest(a.Name, c.parameterNames()))
	}
	for i, p := range c.Parameters {
		if u.Scope.bound[p.Name] != nil || p.Default.Set {
			continue
		}
		if u.Scope.bound[p.Name] = c.Parameters[i].newBinding(failed); !arguments.Bad && !slices.Contains(misspelt, p.Name) {
			diags.Error(diag.MissingAttribute, head, "the container %s needs the parameter %s", c.Name, p.Name).
				WithFix("Add it, as in parameters = { %s = ... }.", p.Name).WithNote(p.Head, "it is declared here")
		}
	}
	return u
}

// pass binds a parameter to a value that the caller wrote.
func (u *Use) pass(p *ContainerParameter, value hcl.Expression, diags *diag.List) *Binding {
	var found diag.List
	b, d := p.newBinding(binding), &Decoder{Scope: u.caller, Diags: &found}
	b.From, b.within = "parameters", u.Scope.within
	if checkSecret(d, b.Parameter, value); found.HasErrors() {
		b.state = failed
	} else {
		b.assign(d, value)
	}
	diags.Add(found.Noted(diag.Note{Message: "the parameter is declared here", Range: p.Head}))
	return b
}

// Ports decodes the container's inputs and outputs, and binds the parameters that are left to their defaults.
func (u *Use) Ports(diags *diag.List) (ports Ports) {
	for _, p := range u.Parameters {
		u.Scope.Parameter([]string{p.Name}, p.At, diags)
	}
	d := &Decoder{Scope: u.Scope, Diags: diags}
	d.Decode(&hclsyntax.Body{Blocks: u.ports}, u.Head, &ports)
	return ports
}

// parameterFor is Scope.Parameter inside a container. Only the project's own containers see its parameter sets.
func (u *Use) parameterFor(path []string, at hcl.Range, diags *diag.List) *Binding {
	if job := u.caller.outermost(); len(path) == 2 && job.module == u.module {
		return job.Parameter(path, at, diags)
	}
	name := strings.Join(path, ".")
	p, b := u.parameter(name), u.Scope.bound[name]
	switch {
	case p == nil:
		d := diags.Error(diag.UnknownReference, at, "the container %s has no parameter %q", u.Name, name).
			WithFix("Declare it with a parameter block in the container, and pass it at each use.")
		if diag.Nearest(name, u.parameterNames()) != "" {
			d.Suggest(name, u.parameterNames())
		}
		return nil
	case b == nil:
		b = p.newBinding(binding)
		u.Scope.bound[name], b.From, b.within = b, "default", u.Scope.within
		b.assign(&Decoder{Scope: u.Scope, Diags: diags}, p.Default.expression)
	}
	return b.usable(at, diags)
}
