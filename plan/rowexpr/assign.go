package rowexpr

import (
	"fmt"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// Assign converts a value to a declared type, and warns if that can reject rows.
// Any running total can outgrow its type, so for one that alone is not warned of.
func Assign(value *expr.Expr, to schema.Type, name lang.Label, total bool, diags *diag.List) *expr.Expr {
	if value == nil || to.Kind == schema.Null {
		return nil
	}
	a, err := expr.Assign(value, to)
	if err != nil {
		diags.Error(diag.TypeMismatch, name.At, "%s: %s", name.Name, err).WithFix("Convert it with %s, or declare another type.", ConversionTo(to))
		return nil
	}
	if onlyGrows := total && value.Type.IsExact() && value.Type.Scale <= to.Scale; a.Lossy && !onlyGrows {
		diags.Warn(diag.LossyConversion, name.At, "%s is %s, and a value that does not fit %s will be rejected", name.Name, value.Type.Required(), to.Required()).
			WithFix("Declare a wider type, or accept such rejects by writing %s.", ConversionTo(to))
	}
	if a.Null {
		diags.Warn(diag.NullToRequired, name.At, "%s can be null, and such a row will be rejected", name.Name).
			WithFix("Replace the null with x ?? VALUE, declare %s, or accept such rejects by writing required(x).", to.OrNull(true))
	}
	return a.Expr
}

// ConversionTo returns the call that converts x to a type.
func ConversionTo(t schema.Type) string {
	switch {
	case t.Kind == schema.Decimal:
		return fmt.Sprintf("decimal(x, %d, %d)", t.Precision, t.Scale)
	case t.Length > 0:
		return fmt.Sprintf("%s(x, %d)", t.Kind, t.Length)
	}
	return t.Kind.String() + "(x)"
}
