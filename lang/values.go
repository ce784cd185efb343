package lang

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/lang/diag"
)

// Number is a number as text, which its block reads exactly. Unlike a Count, it may wait for a parameter.
type Number struct{ Text }

func (*Number) typeName() string { return "number" }

// Constant is one value as text, which its block reads as some column's type.
type Constant struct{ Text }

func (*Constant) typeName() string { return "value" }

// Values is a list of constants that shape the plan.
type Values struct {
	Attr
	Items []Label
}

func (*Values) typeName() string { return "list of values" }

func (v *Values) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	items, ok := d.items(e)
	if ok && len(items) == 0 {
		d.Diags.Error(diag.InvalidValue, e.Range(), "this lists no value").WithFix("List at least one.")
		return false
	}
	for _, item := range items {
		value, known := d.known(item, cty.String)
		if ok = ok && known; known {
			v.Items = append(v.Items, Label{value.AsString(), item.Range()})
		}
	}
	return ok
}
