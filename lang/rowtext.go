package lang

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/lang/diag"
)

// RowText is a row expression, not yet parsed.
type RowText struct {
	Attr
	Text string
	Each Label // in an each block, the column that it is for

	file    []byte
	offsets []int // in file, of each character of Text and then of its end
}

func (*RowText) typeName() string { return "row expression" }

func (r *RowText) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	r.file = d.Scope.module.Sources[e.Range().Filename]
	switch e := e.(type) {
	case *hclsyntax.LiteralValueExpr: // a number or a bool means the same with or without quotes
		if !e.Val.IsNull() {
			r.addPart(string(e.SrcRange.SliceBytes(r.file)), e.SrcRange, false)
			return true
		}
	case *hclsyntax.TemplateExpr:
		return r.decodeTemplate(d, e)
	case *hclsyntax.TemplateWrapExpr:
		return interpolated(d, e.Wrapped)
	}
	d.Diags.Error(diag.InvalidValue, e.Range(), "a row expression is written in quotes").WithFix("Write %q.", e.Range().SliceBytes(r.file))
	return false
}

func (r *RowText) decodeTemplate(d *Decoder, template *hclsyntax.TemplateExpr) bool {
	quoted := r.file[template.SrcRange.Start.Byte] == '"'
	for _, part := range template.Parts {
		literal, ok := part.(*hclsyntax.LiteralValueExpr)
		if !ok || literal.Val.Type() != cty.String {
			return interpolated(d, part)
		}
		r.addPart(literal.Val.AsString(), literal.SrcRange, quoted)
	}
	return true
}

func interpolated(d *Decoder, part hcl.Expression) bool {
	d.Diags.Error(diag.InterpolatedExpression, part.Range(), "${} would paste a value into the expression as code").
		WithFix("Drop the ${ }, and any quotes around it: param.NAME works in a row expression as a typed value.")
	return false
}

// addPart appends text, and notes where each character is spelled.
func (r *RowText) addPart(text string, at hcl.Range, escapes bool) {
	r.Text += text
	r.offsets = r.offsets[:max(len(r.offsets)-1, 0)]
	offset := at.Start.Byte
	for range text {
		r.offsets = append(r.offsets, offset)
		offset = min(offset+spelledLength(r.file[offset:], escapes), at.End.Byte)
	}
	r.offsets = append(r.offsets, offset)
}

func spelledLength(source []byte, escapes bool) int {
	switch {
	case bytes.HasPrefix(source, []byte("$${")) || bytes.HasPrefix(source, []byte("%%{")):
		return 2
	case escapes && bytes.HasPrefix(source, []byte(`\u`)):
		return 6
	case escapes && bytes.HasPrefix(source, []byte(`\U`)):
		return 10
	case escapes && bytes.HasPrefix(source, []byte(`\`)):
		return 2
	}
	_, size := utf8.DecodeRune(source)
	return size
}

// Range returns where the characters of Text from one index up to another are written.
func (r *RowText) Range(from, to int) hcl.Range {
	last := len(r.offsets) - 1
	if from >= last || to <= from {
		return r.At
	}
	return hcl.Range{Filename: r.At.Filename, Start: r.position(r.offsets[from]), End: r.position(r.offsets[min(to, last)])}
}

func (r *RowText) position(offset int) hcl.Pos {
	before := r.file[:offset]
	return hcl.Pos{
		Byte:   offset,
		Line:   r.At.Start.Line + bytes.Count(before[r.At.Start.Byte:], []byte("\n")),
		Column: utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1,
	}
}

// Assignment gives a column its row expression.
type Assignment struct {
	Label
	Value RowText
}

// Assignments is a block of them, in written order.
type Assignments []Assignment

func (a *Assignments) decode(d *Decoder, body *hclsyntax.Body) {
	blocks, rest := splitBody(body, "each")
	refuseBlocks(d.Diags, rest, "each")
	for _, written := range attributesOf(body) {
		value := RowText{Attr: Attr{Set: true, At: written.Expr.Range()}}
		value.Bad = !value.decode(d, written.Expr, Setting{})
		*a = append(*a, Assignment{Label{written.Name, written.NameRange}, value})
	}
	for _, block := range blocks {
		if head, ok := headOf(block, d.Diags); ok {
			var each eachBlock
			d.Decode(block.Body, head.Head, &each)
			*a = append(*a, each.assignments(d)...)
		}
	}
	slices.SortStableFunc(*a, func(x, y Assignment) int { return cmp.Compare(x.At.Start.Byte, y.At.Start.Byte) })
}
