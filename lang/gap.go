package lang

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/lang/diag"
)

// Gap names the block, and the function of row expressions, that marks what an import could not translate.
const Gap = "gap"

// Unsupported is the kind of a stage or a step that is all gap.
const Unsupported = "unsupported"

// ReportGap refuses one.
func ReportGap(diags *diag.List, at hcl.Range, reason string) {
	diags.Error(diag.ImportGap, at, "this was not imported: %s", reason).WithFix("Write what the original did, and remove the gap.")
}

// withoutGaps reports a body's gap blocks, and returns the rest of it.
func withoutGaps(body *hclsyntax.Body, diags *diag.List) *hclsyntax.Body {
	gaps, rest := splitBody(body, Gap)
	if gaps == nil {
		return body
	}
	for _, gap := range gaps {
		reason := "no reason is given"
		if written := gap.Body.Attributes["reason"]; written != nil {
			if v, _ := written.Expr.Value(nil); v.Type() == cty.String && v.IsKnown() && !v.IsNull() {
				reason = v.AsString()
			}
		}
		ReportGap(diags, gap.DefRange(), reason)
	}
	rest.SrcRange, rest.EndRange = body.SrcRange, body.EndRange
	return rest
}
