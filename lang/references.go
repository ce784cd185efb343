package lang

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/lang/diag"
)

// dotted returns the parts of a reference such as a.b.c, as far as they are names.
func dotted(traversal hcl.Traversal) []string {
	var parts []string
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			parts = append(parts, step.Name)
		case hcl.TraverseAttr:
			parts = append(parts, step.Name)
		case hcl.TraverseIndex:
			if step.Key.Type() != cty.String {
				return parts
			}
			parts = append(parts, step.Key.AsString())
		default:
			return parts
		}
	}
	return parts
}

// reference returns the parts of an expression that is only a reference, or nothing.
func reference(e hcl.Expression) []string {
	traversal, _ := hcl.AbsTraversalForExpr(e)
	if parts := dotted(traversal); len(parts) == len(traversal) {
		return parts
	}
	return nil
}

// LinkRef names a stage's output.
type LinkRef struct {
	Attr
	Stage  string // an address, such as stage.clean
	Output string // empty for the main one
}

// Address returns the reference as it is written.
func (l *LinkRef) Address() string { return strings.TrimSuffix(l.Stage+"."+l.Output, ".") }

func (*LinkRef) typeName() string { return "link" }

func (l *LinkRef) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	parts := reference(e)
	if len(parts) != 2 && len(parts) != 3 {
		d.Diags.Error(diag.InvalidValue, e.Range(), "this must name a stage's output").
			WithFix("Write source.NAME, stage.NAME or stage.NAME.OUTPUT, without quotes.").Offer(anyLinks)
		return false
	}
	l.Stage, l.Output = d.Scope.within+parts[0]+"."+parts[1], strings.Join(parts[2:], "")
	d.Links = append(d.Links, *l)
	return true
}

// LinkRefs is a list of links.
type LinkRefs struct {
	Attr
	Items []LinkRef
}

func (*LinkRefs) typeName() string { return "list of links" }

func (l *LinkRefs) decode(d *Decoder, e hcl.Expression, s Setting) bool {
	items, problems := hcl.ExprList(e)
	if problems.HasErrors() || len(items) == 0 {
		d.Diags.Error(diag.InvalidValue, e.Range(), "this must be a list of links").WithFix("Write [stage.A, stage.B].")
		return false
	}
	for _, item := range items {
		link := LinkRef{Attr: Attr{Set: true, At: item.Range()}}
		link.Bad = !link.decode(d, item, s)
		l.Items = append(l.Items, link)
	}
	return true
}

// SchemaRef names a schema.
type SchemaRef struct {
	Attr
	Schema *Schema
}

func (*SchemaRef) typeName() string { return "schema" }

func (r *SchemaRef) decode(d *Decoder, e hcl.Expression, _ Setting) (ok bool) {
	r.Schema, ok = resolve(d.Scope.module, "schema", func(m *Module) *Definitions[*Schema] { return &m.Schemas }, reference(e), e.Range(), d.Diags)
	return ok
}

// FindLinks notes whatever looks like a link in a body that cannot be decoded, so that it does not seem unread.
func (d *Decoder) FindLinks(body *hclsyntax.Body) {
	_ = hclsyntax.VisitAll(body, func(n hclsyntax.Node) hcl.Diagnostics {
		if e, ok := n.(*hclsyntax.ScopeTraversalExpr); ok {
			quiet := Decoder{Scope: d.Scope, Diags: new(diag.List)}
			new(LinkRef).decode(&quiet, e, Setting{})
			d.Links = append(d.Links, quiet.Links...)
		}
		return nil
	})
}
