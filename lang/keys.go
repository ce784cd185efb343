package lang

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/lang/diag"
)

// name evaluates a column's name.
func (d *Decoder) name(e hcl.Expression) (Label, bool) {
	if word := hcl.ExprAsKeyword(e); word != "" {
		d.Diags.Error(diag.InvalidValue, e.Range(), "a column's name is a string here").WithFix("Write %q.", word).Offer(d.Scope.ParameterOptions()...)
		return Label{}, false
	}
	if b := d.namingParameter(e); b != nil && b.Naming == OneColumn {
		return b.Columns[0].Label, true
	}
	v, ok := d.known(e, cty.String)
	if !ok {
		return Label{}, false
	}
	return Label{v.AsString(), e.Range()}, true
}

// items returns a list's elements. Those of a computed list all have its range.
func (d *Decoder) items(e hcl.Expression) ([]hcl.Expression, bool) {
	if items, problems := hcl.ExprList(e); !problems.HasErrors() {
		return d.spliced(items), true
	}
	if d.namingParameter(e) != nil {
		return d.spliced([]hcl.Expression{e}), true
	}
	if _, quoted := e.(*hclsyntax.TemplateExpr); quoted {
		d.Diags.Error(diag.InvalidValue, e.Range(), "this must be a list").WithFix("Write [%s].", d.Scope.module.source(e.Range()))
		return nil, false
	}
	v, ok := d.known(e, cty.List(cty.String))
	if !ok {
		return nil, false
	}
	var items []hcl.Expression
	for _, item := range v.AsValueSlice() {
		items = append(items, hcl.StaticExpr(item, e.Range()))
	}
	return items, true
}

// distinct decodes each item, and refuses a name that comes twice.
func (d *Decoder) distinct(items []hcl.Expression, decode func(hcl.Expression) (Label, bool)) (names []Label, ok bool) {
	ok = true
	for _, item := range items {
		name, good := decode(item)
		if good && slices.ContainsFunc(names, func(earlier Label) bool { return earlier.Name == name.Name }) {
			d.Diags.Error(diag.DuplicateName, name.At, "%q is listed twice", name.Name).WithFix("Remove one.")
			good = false
		}
		names, ok = append(names, name), ok && good
	}
	return names, ok
}

func (d *Decoder) notEmpty(n int, e hcl.Expression) bool {
	if n == 0 {
		d.Diags.Error(diag.InvalidValue, e.Range(), "this names no column").WithFix("Name at least one.")
	}
	return n > 0
}

// Names is a list of column names.
type Names struct {
	Attr
	Items []Label
}

// Has reports whether a name is among them.
func (n *Names) Has(name string) bool {
	return slices.ContainsFunc(n.Items, func(item Label) bool { return item.Name == name })
}

func (*Names) typeName() string { return "list of names" }

func (n *Names) decode(d *Decoder, e hcl.Expression, s Setting) bool {
	items, ok := d.items(e)
	if ok {
		n.Items, ok = d.distinct(items, d.name)
	}
	return ok && (!s.Required || d.notEmpty(len(items), e))
}

// KeyPairs is a list of names that two inputs share, or a map from the first input's names to the other's.
type KeyPairs struct {
	Attr
	First, Other []Label
}

func (*KeyPairs) typeName() string { return "list or map of names" }

func (k *KeyPairs) decode(d *Decoder, e hcl.Expression, s Setting) bool {
	pairs, problems := hcl.ExprMap(e)
	if problems.HasErrors() {
		var names Names
		ok := names.decode(d, e, s)
		k.First, k.Other = names.Items, names.Items
		return ok
	}
	ok := d.notEmpty(len(pairs), e)
	for _, pair := range pairs {
		first, firstOK := d.known(pair.Key, cty.String)
		other, otherOK := d.name(pair.Value)
		if ok = ok && firstOK && otherOK; ok {
			k.First, k.Other = append(k.First, Label{first.AsString(), pair.Key.Range()}), append(k.Other, other)
		}
	}
	return ok
}

// SortKey is a column and how it is ordered.
type SortKey struct {
	Label
	Descending, NullsLast bool
	Collation             string // caseless, ebcdic or empty
}

// SortKeys is a list of names, each perhaps inside some of sortModifiers.
type SortKeys struct {
	Attr
	Items []SortKey
}

func (*SortKeys) typeName() string { return "list of sort keys" }

func (k *SortKeys) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	items, ok := d.items(e)
	return ok && k.decodeItems(d, items) && d.notEmpty(len(items), e)
}

func (k *SortKeys) decodeItems(d *Decoder, items []hcl.Expression) bool {
	_, ok := d.distinct(items, func(item hcl.Expression) (Label, bool) {
		key, ok := d.sortKey(item)
		k.Items = append(k.Items, key)
		return key.Label, ok
	})
	return ok
}

var sortModifiers = []string{"asc", "desc", "nulls_first", "nulls_last", "caseless", "ebcdic"}

func (d *Decoder) sortKey(e hcl.Expression) (SortKey, bool) {
	if passed, ok := e.(passedColumn); ok {
		return passed.key, true
	}
	call, problems := hcl.ExprCall(e)
	if problems.HasErrors() {
		offerWords(d, e, sortModifiers...)
		name, ok := d.name(e)
		return SortKey{Label: name}, ok
	}
	if !slices.Contains(sortModifiers, call.Name) {
		d.Diags.Error(diag.UnknownFunction, call.NameRange, "%s is not a way to sort", call.Name).Suggest(call.Name, sortModifiers)
		return SortKey{}, false
	}
	if len(call.Arguments) != 1 {
		d.Diags.Error(diag.InvalidValue, e.Range(), "%s takes one column", call.Name).WithFix(`Write %s("a"), %[1]s("b").`, call.Name)
		return SortKey{}, false
	}
	key, ok := d.sortKey(call.Arguments[0])
	if call.Name == "caseless" || call.Name == "ebcdic" {
		if key.Collation != "" {
			d.Diags.Error(diag.InvalidValue, e.Range(), "a key has one collation").WithFix("Keep either caseless or ebcdic.")
		}
		key.Collation = call.Name
	}
	key.Descending = call.Name == "desc" || key.Descending && call.Name != "asc"
	key.NullsLast = call.Name == "nulls_last" || key.NullsLast && call.Name != "nulls_first"
	return key, ok
}
