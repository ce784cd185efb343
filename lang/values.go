package lang

import (
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/json"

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

// Texts is a list of strings that may wait for parameters. Each that does is its own source text.
type Texts struct {
	Attr
	Items   []string
	Unknown bool
	Places  []hcl.Range // of each item
	Literal []bool      // whether it depends on nothing
}

func (*Texts) typeName() string { return "list of strings" }

func (t *Texts) decode(d *Decoder, e hcl.Expression, s Setting) bool {
	items, problems := hcl.ExprList(e)
	if problems.HasErrors() {
		list, ok := d.value(e, cty.List(cty.String))
		if t.Unknown = ok && !list.IsWhollyKnown(); t.Unknown {
			t.Items, t.Places, t.Literal = []string{string(d.Scope.module.source(e.Range()))}, []hcl.Range{e.Range()}, []bool{false}
		}
		if !ok || t.Unknown {
			return ok
		}
		for _, item := range list.AsValueSlice() {
			items = append(items, hcl.StaticExpr(item, e.Range()))
		}
	}
	ok := true
	for _, item := range items {
		var text Text
		ok = text.decode(d, item, s) && ok
		t.Items, t.Unknown = append(t.Items, text.Value), t.Unknown || text.Unknown
		t.Places, t.Literal = append(t.Places, item.Range()), append(t.Literal, len(item.Variables()) == 0 && (!problems.HasErrors() || len(e.Variables()) == 0))
	}
	return ok
}

// Counts is a list of whole numbers.
type Counts struct {
	Attr
	Values []int
}

func (*Counts) typeName() string { return "list of numbers" }

func (c *Counts) decode(d *Decoder, e hcl.Expression, s Setting) bool {
	items, ok := d.items(e)
	for _, item := range items {
		var count Count
		ok = count.decode(d, item, s) && ok
		c.Values = append(c.Values, count.Value)
	}
	return ok
}

// Duration is a length of time, more than none. It is 0 while it waits for a parameter.
type Duration struct {
	Attr
	Value time.Duration
}

func (*Duration) typeName() string { return "duration" }

func (t *Duration) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	v, ok := d.value(e, cty.String)
	if !ok || !v.IsKnown() {
		return ok
	}
	if t.Value, _ = time.ParseDuration(v.AsString()); t.Value <= 0 {
		d.Diags.Error(diag.InvalidValue, e.Range(), "%q is not a length of time", v.AsString()).WithFix(`Write one such as "30s", "10m" or "1h30m".`)
	}
	return t.Value > 0
}

// JSON is any value, encoded. It is empty while it waits for a parameter.
type JSON struct {
	Attr
	Encoded []byte
}

func (*JSON) typeName() string { return "value" }

func (j *JSON) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	v, ok := d.Scope.evaluate(e, d.Diags)
	if !ok || !v.IsWhollyKnown() {
		return ok
	}
	var err error
	if j.Encoded, err = (json.SimpleJSONValue{Value: v}).MarshalJSON(); err != nil {
		d.Diags.Error(diag.InvalidValue, e.Range(), "this cannot be JSON: %s", err).WithFix("Use strings, numbers, bools, lists and maps.")
	}
	return err == nil
}
