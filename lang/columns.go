package lang

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Naming is how a container's parameter names columns. It is empty for one that holds a value.
type Naming string

// The namings, as their types are written.
const (
	OneColumn  Naming = "column"
	ColumnList Naming = "columns"
	SortOrder  Naming = "sort_keys"
)

// ContainerParameter is a value, or some columns' names, that each use of a container gives.
type ContainerParameter struct {
	Block
	Type        parameterType `hcl:"type,required" doc:"A type such as string or date, or column, columns or sort_keys."`
	Default     Deferred      `hcl:"default" doc:"Its value where no other is given."`
	Description Text          `hcl:"description" doc:"Free text."`
}

type parameterType struct {
	TypeSpec
	naming Naming
}

func (t *parameterType) decode(d *Decoder, e hcl.Expression, s Setting) bool {
	if word := Naming(hcl.ExprAsKeyword(e)); word == OneColumn || word == ColumnList || word == SortOrder {
		t.naming = word
		return true
	}
	offerWords(d, e, OneColumn, ColumnList, SortOrder)
	return t.TypeSpec.decode(d, e, s)
}

func (p *ContainerParameter) plain() *Parameter {
	return &Parameter{Block: p.Block, Type: ParameterType{TypeSpec: p.Type.TypeSpec}, Default: p.Default}
}

func (p *ContainerParameter) newBinding(state bindingState) *Binding {
	return &Binding{Name: p.Name, Parameter: p.plain(), Naming: p.Type.naming, state: state}
}

func (c *Container) parameter(name string) *ContainerParameter {
	if i := slices.Index(c.parameterNames(), name); i >= 0 {
		return &c.Parameters[i]
	}
	return nil
}

func (c *Container) parameterNames() []string {
	names := make([]string, len(c.Parameters))
	for i, p := range c.Parameters {
		names[i] = p.Name
	}
	return names
}

// assign gives a container's parameter its value. env() is out of reach, so that a module reads only what it is passed.
func (b *Binding) assign(d *Decoder, e hcl.Expression) {
	items, ok := []hcl.Expression{e}, true
	switch {
	case !b.Parameter.Type.OK() || e == nil: // a default that is misspelt has no expression
		ok = false
	case b.Naming == "":
		d.Scope.evaluateInto(b, e, hclFunctions, d.Diags)
		return
	case b.Naming != OneColumn:
		items, ok = d.items(e)
	}
	if ok && b.Naming == SortOrder {
		var keys SortKeys
		ok = keys.decodeItems(d, items)
		b.Columns = keys.Items
	} else if ok {
		var names []Label
		names, ok = d.distinct(items, d.name)
		for _, name := range names {
			b.Columns = append(b.Columns, SortKey{Label: name})
		}
	}
	if b.state = failed; ok {
		b.state = known
	}
}

// columnsValue is a parameter that names columns, for a bare expression.
func (b *Binding) columnsValue() cty.Value {
	var names []cty.Value
	for _, c := range b.Columns {
		names = append(names, cty.StringVal(c.Name))
	}
	switch {
	case b.Naming == OneColumn:
		return names[0]
	case len(names) == 0:
		return cty.ListValEmpty(cty.String)
	}
	return cty.ListVal(names)
}

// passedColumn stands in a list for a column that came by a parameter. It keeps the place where it was written.
type passedColumn struct {
	hcl.Expression
	key SortKey
}

// namingParameter returns the parameter that e is, if it is one that names columns.
func (d *Decoder) namingParameter(e hcl.Expression) *Binding {
	parts, use := reference(e), d.Scope.use
	if len(parts) != 2 || parts[0] != "param" || use == nil {
		return nil
	}
	if p := use.parameter(parts[1]); p == nil || p.Type.naming == "" {
		return nil
	}
	return d.Scope.Parameter(parts[1:], e.Range(), d.Diags)
}

// spliced replaces each item that is a parameter with the columns that it names.
func (d *Decoder) spliced(items []hcl.Expression) (all []hcl.Expression) {
	for _, item := range items {
		b := d.namingParameter(item)
		if b == nil {
			all = append(all, item)
			continue
		}
		for _, c := range b.Columns {
			all = append(all, passedColumn{hcl.StaticExpr(cty.StringVal(c.Name), c.At), c})
		}
	}
	return all
}

// eachBlock gives several columns one row expression.
type eachBlock struct {
	Names Deferred `hcl:"names,required" doc:"The columns to add or replace, such as param.NAME."`
	Value RowText  `hcl:"value,required" doc:"The row expression, in which each reads the column of that name."`
}

func (e *eachBlock) assignments(d *Decoder) (all Assignments) {
	var names Names
	if !e.Names.OK() || !names.decode(d, e.Names.expression, Setting{}) {
		return nil
	}
	for _, name := range names.Items {
		value := e.Value
		value.Each = name
		all = append(all, Assignment{Label{name.Name, e.Names.At}, value})
	}
	return all
}
