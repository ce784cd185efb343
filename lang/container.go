package lang

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// Container is a graph of stages that jobs and other containers use as one stage.
type Container struct {
	Definition
	Description Text                 `hcl:"description" doc:"Free text."`
	Parameters  []ContainerParameter `hcl:"parameter" doc:"A typed value that can differ from run to run."`

	stages      []*Stage
	ports       []*hclsyntax.Block // decoded for each use, since they can depend on its parameters
	module      *Module
	connections Definitions[*Connection]
}

func newContainer(m *Module, definition Definition, body *hclsyntax.Body) *Container {
	c := &Container{Definition: definition, module: m}
	stages, rest := splitBody(withoutGaps(body, &c.Diagnostics), roles...)
	c.connections, rest = ownConnections(rest, &c.Diagnostics)
	c.ports, rest = splitBody(rest, "input", "output")
	parameters, rest := splitBody(rest, "parameter")
	refuseBlocks(&c.Diagnostics, rest, slices.Concat(roles, []string{"parameter", "connection", "input", "output"})...)
	d := m.constantDecoder(&c.Diagnostics)
	d.Decode(&hclsyntax.Body{Attributes: body.Attributes, Blocks: parameters}, c.Head, c)
	for _, p := range c.Parameters {
		checkParameters(d, []Parameter{*p.plain()})
	}
	c.stages = stagesOf(stages, d.Diags)
	return c
}

// ContainerRef names a container.
type ContainerRef struct {
	Attr
	Container *Container
}

func (*ContainerRef) typeName() string { return "container" }

func (r *ContainerRef) decode(d *Decoder, e hcl.Expression, _ Setting) (ok bool) {
	r.Container, ok = resolve(d.Scope.module, "container", func(m *Module) *Definitions[*Container] { return &m.Containers }, reference(e), e.Range(), d.Diags)
	return ok
}

// MainOutput is the name of the output that is read as the container's stage itself.
const MainOutput = "main"

// Ports is a container's inputs and outputs.
type Ports struct {
	Inputs  []Port       `hcl:"input" doc:"A link into the container, read as input.NAME."`
	Outputs []OutputPort `hcl:"output" doc:"A link that the container hands on."`
}

// Port is a link into or out of a container, and the columns that it must have. It may have others.
type Port struct {
	Block
	Schema      SchemaRef   `hcl:"schema" doc:"Columns that the link must have. It may have others."`
	Columns     ColumnTypes `hcl:"columns" doc:"The same, as a map from names to types."`
	Description Text        `hcl:"description" doc:"Free text."`
}

// OutputPort is a link that a container hands on.
type OutputPort struct {
	Port
	Input    LinkRef `hcl:"input,required" doc:"The link to hand on, such as stage.NAME."`
	Optional Flag    `hcl:"optional" doc:"A use may leave it unread without a warning."`
}

// Required returns the columns that the link must have.
func (p *Port) Required() []TypedColumn {
	var columns []TypedColumn
	if p.Schema.OK() {
		for _, field := range p.Schema.Schema.Fields {
			columns = append(columns, TypedColumn{Label{field.Name, p.Schema.At}, field.Type})
		}
	}
	return append(columns, p.Columns.Items...)
}

// TypedColumn is a column's name and type.
type TypedColumn struct {
	Label
	Type schema.Type
}

// Admits reports whether every value of a type is one of the column's.
func (c TypedColumn) Admits(actual schema.Type) bool {
	_, related := schema.Common(c.Type, actual)
	return related && c.Type.Holds(actual) && (c.Type.Nullable || !actual.Nullable)
}

// ColumnTypes is a map from columns' names to their types.
type ColumnTypes struct {
	Attr
	Items []TypedColumn
}

func (*ColumnTypes) typeName() string { return "map of types" }

func (c *ColumnTypes) decode(d *Decoder, e hcl.Expression, s Setting) bool {
	return d.entries(e, "{ amount = decimal(12, 2) }", func(name Label, value hcl.Expression) {
		if t := new(TypeSpec); t.decode(d, value, s) {
			c.Items = append(c.Items, TypedColumn{name, t.Type})
		}
	})
}

// NamedLinks is a map from names to links.
type NamedLinks struct {
	Attr
	Items []NamedLink
}

// NamedLink is an entry of NamedLinks.
type NamedLink struct {
	Label
	Link LinkRef
}

func (*NamedLinks) typeName() string { return "map of links" }

func (l *NamedLinks) decode(d *Decoder, e hcl.Expression, s Setting) bool {
	return d.entries(e, "{ rows = stage.A, reference = source.B }", func(name Label, value hcl.Expression) {
		link := LinkRef{Attr: Attr{Set: true, At: value.Range()}}
		link.Bad = !link.decode(d, value, s)
		l.Items = append(l.Items, NamedLink{name, link})
	})
}

// entries visits a map that is written out, and refuses a name that comes twice.
func (d *Decoder) entries(e hcl.Expression, example string, visit func(Label, hcl.Expression)) bool {
	pairs, problems := hcl.ExprMap(e)
	if problems.HasErrors() {
		d.Diags.Error(diag.InvalidValue, e.Range(), "this must be a map").WithFix("Write it as in %s.", example)
		return false
	}
	seen, ok := map[string]Label{}, true
	for _, pair := range pairs {
		key, known := d.known(pair.Key, cty.String)
		if ok = ok && known; !known {
			continue
		}
		name := Label{key.AsString(), pair.Key.Range()}
		if first, repeated := seen[name.Name]; repeated {
			Duplicate(d.Diags, "name", name, first)
			continue
		}
		seen[name.Name] = name
		visit(name, pair.Value)
	}
	return ok
}
