package lang

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
)

// Label is a name and where it is written.
type Label struct {
	Name string
	At   hcl.Range
}

// Block is embedded by the struct of a block that has a name.
type Block struct {
	Label
	Head hcl.Range // the block's first line
}

func (b *Block) block() *Block { return b }

// Attr is embedded by every attribute type.
type Attr struct {
	Set bool // it is written
	Bad bool // and has been reported as wrong
	At  hcl.Range
}

// OK reports whether the attribute is written and was understood.
func (a *Attr) OK() bool { return a.Set && !a.Bad }

// EitherOf reports a block that has both of two settings or, if one is needed, neither.
func EitherOf(diags *diag.List, head hcl.Range, noun string, a, b Attr, names string, needed bool) {
	if a.Set && b.Set {
		diags.Error(diag.InvalidValue, b.At, "a %s takes %s, not both", noun, names).WithFix("Remove one.")
	} else if needed && !a.Set && !b.Set {
		diags.Error(diag.MissingAttribute, head, "the %s needs %s", noun, names).WithFix("Add one of the two.")
	}
}

func (a *Attr) attr() *Attr { return a }

type attribute interface {
	attr() *Attr
	// decode reports any mistake and returns whether there was none.
	decode(d *Decoder, e hcl.Expression, s Setting) bool
	typeName() string
}

// Setting is one attribute or nested block of a spec: a struct field with the tags
// hcl:"NAME" or hcl:"NAME,required", doc and, for a Choice, choices.
type Setting struct {
	Name, Type, Doc string
	Required        bool
	Choices         []string
	Nested          []Setting // of a block

	index []int
}

// described holds each spec's settings by its type, since every block of a kind needs the same ones.
var described sync.Map

// SettingsOf describes a spec's struct type. Callers share the result.
func SettingsOf(spec reflect.Type) []Setting {
	if known, ok := described.Load(spec); ok {
		return known.([]Setting)
	}
	var settings []Setting
	for _, field := range reflect.VisibleFields(spec) {
		tag, tagged := field.Tag.Lookup("hcl")
		if !tagged {
			continue
		}
		name, option, _ := strings.Cut(tag, ",")
		s := Setting{Name: name, Doc: field.Tag.Get("doc"), Required: option == "required", Choices: strings.Fields(field.Tag.Get("choices")), index: field.Index}
		if a, ok := reflect.TypeAssert[attribute](reflect.New(field.Type)); ok {
			s.Type = a.typeName()
		} else if s.Type = "block"; field.Type != reflect.TypeFor[Assignments]() {
			s.Nested = SettingsOf(field.Type.Elem())
		}
		settings = append(settings, s)
	}
	described.Store(spec, settings)
	return settings
}

// Stated returns the attributes that are written in a decoded spec, each with where its value is.
func Stated[T any](spec *T) (stated []Label) {
	for _, s := range SettingsOf(reflect.TypeFor[T]()) {
		if a, ok := reflect.TypeAssert[attribute](reflect.ValueOf(spec).Elem().FieldByIndex(s.index).Addr()); ok && a.attr().Set {
			stated = append(stated, Label{s.Name, a.attr().At})
		}
	}
	return stated
}

// SchemasOf returns those that a decoded spec's own attributes name.
func SchemasOf(spec any) (schemas []*Schema) {
	fields := reflect.ValueOf(spec).Elem()
	for _, s := range SettingsOf(fields.Type()) {
		if ref, ok := reflect.TypeAssert[*SchemaRef](fields.FieldByIndex(s.index).Addr()); ok && ref.Schema != nil {
			schemas = append(schemas, ref.Schema)
		}
	}
	return schemas
}

// Decoder fills specs from HCL bodies.
type Decoder struct {
	Scope *Scope
	Diags *diag.List
	Links []LinkRef // every one that was decoded

	Offline bool // the stage is bound to a file, so its connection needs no values
}

// Decode fills the struct that spec points to, as far as the body allows. head is blamed for what is missing.
func (d *Decoder) Decode(body *hclsyntax.Body, head hcl.Range, spec any) {
	target := reflect.ValueOf(spec).Elem()
	settings := SettingsOf(target.Type())
	var misspelt []string
	find := func(name string, at hcl.Range, isBlock bool) (Setting, bool) {
		i := slices.IndexFunc(settings, func(s Setting) bool { return s.Name == name })
		if i >= 0 && isBlock == (settings[i].Type == "block") {
			return settings[i], true
		}
		misspelt = append(misspelt, d.unknown(name, at, isBlock, settings))
		return Setting{}, false
	}
	for _, written := range attributesOf(body) {
		if s, ok := find(written.Name, written.NameRange, false); ok {
			a, _ := reflect.TypeAssert[attribute](target.FieldByIndex(s.index).Addr())
			*a.attr() = Attr{Set: true, At: written.Expr.Range()}
			a.attr().Bad = !a.decode(d, written.Expr, s)
		}
	}
	for _, written := range body.Blocks {
		if s, ok := find(written.Type, written.TypeRange, true); ok {
			d.decodeBlock(written, target.FieldByIndex(s.index))
		}
	}
	for _, s := range settings {
		field := target.FieldByIndex(s.index)
		switch a, isAttribute := reflect.TypeAssert[attribute](field.Addr()); {
		case !field.IsZero():
		case slices.Contains(misspelt, s.Name):
			if isAttribute { // meant, so its absence is not reported again
				*a.attr() = Attr{Set: true, Bad: true, At: head}
			}
		case s.Required:
			d.Diags.Error(diag.MissingAttribute, head, "%s is required here", s.Name).WithFix("Add it. %s", s.Doc)
		}
	}
}

// unknown reports a name that the spec lacks, and returns the one that was probably meant.
func (d *Decoder) unknown(name string, at hcl.Range, isBlock bool, settings []Setting) string {
	var names []string
	for _, s := range settings {
		names = append(names, s.Name)
	}
	code, noun := diag.UnknownAttribute, "attribute"
	if isBlock {
		code, noun = diag.UnknownBlock, "block"
	}
	reported := d.Diags.Error(code, at, "there is no %s %q here", noun, name).SuggestAmong(name, settingOptions(settings))
	if slices.Contains(names, name) && isBlock {
		reported.WithFix("It is an attribute: write %s = ...", name)
	} else if slices.Contains(names, name) {
		reported.WithFix("It is a block: write %s { ... }, with no equals sign.", name)
	}
	return diag.Nearest(name, names)
}

func (d *Decoder) decodeBlock(written *hclsyntax.Block, field reflect.Value) {
	if assignments, ok := reflect.TypeAssert[*Assignments](field.Addr()); ok {
		if _, ok := headOf(written, d.Diags); ok {
			assignments.decode(d, written.Body)
		}
		return
	}
	head, ok := headOf(written, d.Diags, "NAME")
	if !ok {
		return
	}
	blockOf := func(v reflect.Value) *Block {
		named, _ := reflect.TypeAssert[interface{ block() *Block }](v)
		return named.block()
	}
	for i := range field.Len() {
		if earlier := blockOf(field.Index(i).Addr()); earlier.Name == head.Name {
			Duplicate(d.Diags, written.Type, head.Label, earlier.Label)
			return
		}
	}
	item := reflect.New(field.Type().Elem())
	*blockOf(item) = head
	d.Decode(written.Body, head.Head, item.Interface())
	field.Set(reflect.Append(field, item.Elem()))
}

// headOf checks a block's labels, the last of which is its name.
func headOf(block *hclsyntax.Block, diags *diag.List, labels ...string) (Block, bool) {
	head := Block{Head: block.DefRange()}
	if len(block.Labels) != len(labels) {
		form := block.Type
		if len(labels) > 0 {
			form += ` "` + strings.Join(labels, `" "`) + `"`
		}
		diags.Error(diag.Syntax, head.Head, "this %s block has the wrong number of labels", block.Type).WithFix("Write %s { ... }", form)
		return head, false
	}
	if last := len(labels) - 1; last >= 0 {
		head.Label = Label{block.Labels[last], block.LabelRanges[last]}
		if !hclsyntax.ValidIdentifier(head.Name) {
			diags.Error(diag.InvalidValue, head.At, "%q is not a name", head.Name).WithFix("Start with a letter, and use only letters, digits and underscores.")
		}
	}
	return head, true
}

// attributesOf returns a body's attributes in written order.
func attributesOf(body *hclsyntax.Body) []*hclsyntax.Attribute {
	return slices.SortedFunc(maps.Values(body.Attributes), func(a, b *hclsyntax.Attribute) int {
		return cmp.Compare(a.SrcRange.Start.Byte, b.SrcRange.Start.Byte)
	})
}

// splitBody takes the blocks of some types out of a body.
func splitBody(body *hclsyntax.Body, types ...string) (taken []*hclsyntax.Block, rest *hclsyntax.Body) {
	rest = &hclsyntax.Body{Attributes: body.Attributes}
	for _, block := range body.Blocks {
		if slices.Contains(types, block.Type) {
			taken = append(taken, block)
		} else {
			rest.Blocks = append(rest.Blocks, block)
		}
	}
	return taken, rest
}

// onlyBlock takes out of a body a block that has no label, and may stand once. It is nil if there is none.
func onlyBlock(body *hclsyntax.Body, kind string, diags *diag.List) (*hclsyntax.Block, *hclsyntax.Body) {
	blocks, rest := splitBody(body, kind)
	if offerBlock(diags, rest, kind); len(blocks) == 0 {
		return nil, rest
	}
	for _, again := range blocks[1:] {
		Duplicate(diags, "block", Label{kind, again.TypeRange}, Label{kind, blocks[0].TypeRange})
	}
	headOf(blocks[0], diags)
	return blocks[0], rest
}

// refuseBlocks reports every block of a body, where only those of some other types may stand.
func refuseBlocks(diags *diag.List, body *hclsyntax.Body, types ...string) {
	for _, block := range body.Blocks {
		diags.Error(diag.UnknownBlock, block.TypeRange, "there is no block %q here", block.Type).WithFix("Remove it.").SuggestAmong(block.Type, blockOptions(types...))
	}
}
