package lang

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/partita-etl/partita/lang/diag"
)

// value evaluates e as a type. The result may be unknown.
func (d *Decoder) value(e hcl.Expression, want cty.Type) (cty.Value, bool) {
	v, ok := d.Scope.evaluate(e, d.Diags)
	if !ok {
		return v, false
	}
	converted, err := convert.Convert(v, want)
	if err != nil || v.IsNull() {
		d.Diags.Error(diag.InvalidValue, e.Range(), "this must be a %s, not %s", want.FriendlyName(), describe(v)).WithFix("Write a %s.", want.FriendlyName())
		return v, false
	}
	return converted, true
}

func describe(v cty.Value) string {
	if v.IsNull() {
		return "null"
	}
	return "a " + strings.Replace(v.Type().FriendlyName(), "tuple", "list", 1)
}

// known is value for something that shapes the plan, and so cannot wait.
func (d *Decoder) known(e hcl.Expression, want cty.Type) (cty.Value, bool) {
	v, ok := d.value(e, want)
	if ok && !v.IsWhollyKnown() {
		d.Diags.Error(diag.MissingParameter, e.Range(), "this shapes the plan, but depends on a parameter that has no value").
			WithFix("Give the parameter a default, or pass it with --set.")
		return v, false
	}
	return v, ok
}

// Text is a string. While it depends on a parameter with no value, it is its own source text.
type Text struct {
	Attr
	Value   string
	Unknown bool
}

func (*Text) typeName() string { return "string" }

func (t *Text) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	v, ok := d.value(e, cty.String)
	if t.Unknown = ok && !v.IsKnown(); t.Unknown {
		t.Value = strings.Trim(string(d.Scope.module.source(e.Range())), `"`)
	} else if ok {
		t.Value = v.AsString()
	}
	if passwordInURL().Match(d.Scope.module.source(e.Range())) {
		literalSecret(d.Diags, e.Range()).WithFix(`Replace it, since it has been exposed, and take it out of the URL. A connection takes password = secret("env:NAME").`)
		return false
	}
	return ok
}

func (m *Module) source(at hcl.Range) []byte { return at.SliceBytes(m.Sources[at.Filename]) }

// Flag is true or false.
type Flag struct {
	Attr
	Value bool
}

func (*Flag) typeName() string { return "bool" }

func (f *Flag) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	offerWords(d, e, "true", "false")
	v, ok := d.value(e, cty.Bool)
	f.Value = ok && v.IsKnown() && v.True()
	return ok
}

// Count is a whole number, 0 or more.
type Count struct {
	Attr
	Value int
}

func (*Count) typeName() string { return "number" }

func (c *Count) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	v, ok := d.known(e, cty.Number)
	if ok && (gocty.FromCtyValue(v, &c.Value) != nil || c.Value < 0) {
		d.Diags.Error(diag.InvalidValue, e.Range(), "this must be a whole number, 0 or more").WithFix("Write a count, such as 8.")
		return false
	}
	return ok
}

// Choice is one of the words in the field's choices tag.
type Choice struct {
	Attr
	Value string
}

func (*Choice) typeName() string { return "string" }

func (c *Choice) decode(d *Decoder, e hcl.Expression, s Setting) bool {
	if word := hcl.ExprAsKeyword(e); slices.Contains(s.Choices, word) {
		d.Diags.Error(diag.InvalidValue, e.Range(), "%s takes a string", s.Name).WithFix("Write %s = %q.", s.Name, word)
		return false
	}
	v, ok := d.known(e, cty.String)
	if !ok {
		return false
	}
	if !slices.Contains(s.Choices, v.AsString()) {
		d.Diags.Error(diag.InvalidValue, e.Range(), "%s cannot be %q", s.Name, v.AsString()).Suggest(v.AsString(), s.Choices)
		return false
	}
	c.Value = v.AsString()
	return true
}

// Limit is a count of rows, or a percentage of them.
type Limit struct {
	Attr
	Rows    int64
	Percent *big.Rat // nil for a count
}

func (*Limit) typeName() string { return `count or "N%"` }

func (l *Limit) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	v, ok := d.value(e, cty.String)
	if !ok || !v.IsKnown() {
		return ok
	}
	var err error
	if number, isPercent := strings.CutSuffix(v.AsString(), "%"); isPercent {
		l.Percent, ok = new(big.Rat).SetString(number)
		ok = ok && l.Percent.Sign() >= 0 && l.Percent.Cmp(big.NewRat(100, 1)) <= 0
	} else {
		l.Rows, err = strconv.ParseInt(number, 10, 64)
		ok = err == nil && l.Rows >= 0
	}
	if !ok {
		d.Diags.Error(diag.InvalidValue, e.Range(), "%q is neither a count nor a percentage", v.AsString()).WithFix(`Write a count such as 100, or a share such as "0.5%%".`)
	}
	return ok
}

// ExceededBy reports whether some rows out of a total are more than the limit.
func (l *Limit) ExceededBy(rows, total int64) bool {
	if l.Percent == nil {
		return rows > l.Rows
	}
	return rows > 0 && big.NewRat(100*rows, total).Cmp(l.Percent) > 0
}

func (l *Limit) String() string {
	if l.Percent == nil {
		return strconv.FormatInt(l.Rows, 10)
	}
	places, _ := l.Percent.FloatPrec()
	return l.Percent.FloatString(places) + "%"
}

// Deferred is an expression that its block evaluates later.
type Deferred struct {
	Attr
	expression hcl.Expression
}

func (*Deferred) typeName() string { return "value" }

func (v *Deferred) decode(_ *Decoder, e hcl.Expression, _ Setting) bool {
	v.expression = e
	return true
}
