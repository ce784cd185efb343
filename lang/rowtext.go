package lang

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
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
			r.read(e.SrcRange.Start.Byte, e.SrcRange.End.Byte, false)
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

// decodeTemplate reads the text from the file. HCL's own value has lost the places of
// its characters, and is normalized, so that a literal in it might not equal the same bytes in a row.
func (r *RowText) decodeTemplate(d *Decoder, template *hclsyntax.TemplateExpr) bool {
	for _, part := range template.Parts {
		if literal, ok := part.(*hclsyntax.LiteralValueExpr); !ok || literal.Val.Type() != cty.String {
			return interpolated(d, part)
		}
	}
	if at := template.SrcRange; r.file[at.Start.Byte] == '"' {
		r.read(at.Start.Byte+1, at.End.Byte-1, true)
	} else {
		r.readHeredoc(at)
	}
	return true
}

func interpolated(d *Decoder, part hcl.Expression) bool {
	d.Diags.Error(diag.InterpolatedExpression, part.Range(), "${} would paste a value into the expression as code").
		WithFix("Drop the ${ }, and any quotes around it: param.NAME works in a row expression as a typed value.")
	return false
}

// decodeAs is decode for code of another language. fix says how that takes a value.
func (r *RowText) decodeAs(d *Decoder, e hcl.Expression, noun, fix string) bool {
	quiet := &Decoder{Scope: d.Scope, Diags: new(diag.List)}
	if r.At = e.Range(); r.decode(quiet, e, Setting{}) {
		return true
	}
	if found := (*quiet.Diags)[0]; found.Code == diag.InterpolatedExpression {
		d.Diags.Error(found.Code, found.Range, "${} would paste a value into %s as code", noun).Fix = fix
	} else {
		d.Diags.Error(found.Code, found.Range, "%s is written in quotes, or as a heredoc", noun).Fix = fix
	}
	return false
}

func (r *RowText) readHeredoc(at hcl.Range) {
	whole := bytes.TrimRight(at.SliceBytes(r.file), "\r\n")
	first := bytes.IndexByte(whole, '\n') + 1
	body, margin := whole[first:bytes.LastIndexByte(whole, '\n')+1], 0
	indent := func(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }
	if bytes.HasPrefix(whole, []byte("<<-")) {
		margin = len(body)
		for line := range bytes.Lines(body) {
			if len(bytes.TrimSpace(line)) > 0 {
				margin = min(margin, indent(line))
			}
		}
	}
	offset := at.Start.Byte + first
	for line := range bytes.Lines(body) {
		r.read(offset+min(margin, indent(line)), offset+len(line), false)
		offset += len(line)
	}
}

// read appends a span of the file, and notes where each character is spelled.
func (r *RowText) read(from, to int, escapes bool) {
	r.offsets = r.offsets[:max(len(r.offsets)-1, 0)]
	var text []rune
	for from < to {
		c, length := spelled(r.file[from:to], escapes)
		text, r.offsets, from = append(text, c), append(r.offsets, from), from+length
	}
	r.Text, r.offsets = r.Text+string(text), append(r.offsets, to)
}

// spelled returns the first character of some valid HCL text, and how many bytes spell it.
func spelled(source []byte, escapes bool) (c rune, length int) {
	switch {
	case bytes.HasPrefix(source, []byte("$${")) || bytes.HasPrefix(source, []byte("%%{")) || bytes.HasPrefix(source, []byte("\r\n")):
		return rune(source[1]), 2
	case escapes && source[0] == '\\':
		escape := string(source[:min(len(source), len(`\U0001F600`))])
		if c, _, rest, err := strconv.UnquoteChar(escape, '"'); err == nil {
			return c, len(escape) - len(rest)
		}
	}
	return utf8.DecodeRune(source)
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
	line := bytes.TrimPrefix(before[bytes.LastIndexByte(before, '\n')+1:], []byte("\ufeff"))
	return hcl.Pos{
		Byte:   offset,
		Line:   r.At.Start.Line + bytes.Count(before[r.At.Start.Byte:], []byte("\n")),
		Column: utf8.RuneCount(line) + 1,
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
