package lang

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// deepest bounds nesting. HCL's parser calls itself for each level, and a stack that overflows cannot be recovered from.
const deepest = 1000

// Parse reads one file. Where it has mistakes, the body is as much as could be read.
func Parse(name string, source []byte) (*hclsyntax.Body, hcl.Diagnostics) {
	if at, found := tooDeep(name, source); found {
		return &hclsyntax.Body{}, hcl.Diagnostics{{
			Severity: hcl.DiagError, Subject: &at,
			Summary: fmt.Sprintf("this is nested more than %d deep", deepest), Detail: "Close the brackets, or split the expression.",
		}}
	}
	file, problems := hclsyntax.ParseConfig(source, name, hcl.InitialPos)
	// After a string that is not closed, the parser takes all code for text and all text for code.
	if i := slices.IndexFunc(problems, func(d *hcl.Diagnostic) bool { return d.Summary == "Invalid multi-line string" }); i >= 0 {
		problems = problems[:i+1]
	}
	return file.Body.(*hclsyntax.Body), problems
}

// tooDeep counts the open brackets and directives, and the operators that nest without any.
func tooDeep(name string, source []byte) (hcl.Range, bool) {
	const harmless = 10 * deepest
	openers := 0
	for _, c := range []byte("([{!-?+*/%&|<>=") {
		openers += bytes.Count(source, []byte{c})
	}
	if openers < harmless { // which spares most files being read twice
		return hcl.Range{}, false
	}
	tokens, _ := hclsyntax.LexConfig(source, name, hcl.InitialPos)
	type level struct {
		depth  int
		closer hclsyntax.TokenType
	}
	depth, open := 0, []level{{-1, hclsyntax.TokenEOF}}
	for i, t := range tokens {
		inner := open[len(open)-1]
		switch closer, opens := closers[t.Type]; {
		case opens:
			if t.Type == hclsyntax.TokenTemplateControl { // an if or a for is open until its end
				depth += directives[string(tokens[i+1].Bytes)]
			}
			open, depth = append(open, level{depth, closer}), depth+1
		case t.Type == inner.closer && len(open) > 1:
			open, depth = open[:len(open)-1], max(inner.depth, 0)
			if t.Type == hclsyntax.TokenCBrack { // an index holds all that is before it
				depth++
			}
		case t.Type != hclsyntax.TokenQuotedLit && operators[string(t.Bytes)]:
			depth++
		case t.Type == hclsyntax.TokenComma || t.Type == hclsyntax.TokenEqual:
			depth = inner.depth + 1
		}
		if depth > deepest {
			return t.Range, true
		}
	}
	return hcl.Range{}, false
}

var (
	closers = map[hclsyntax.TokenType]hclsyntax.TokenType{
		hclsyntax.TokenOParen: hclsyntax.TokenCParen, hclsyntax.TokenOBrack: hclsyntax.TokenCBrack, hclsyntax.TokenOBrace: hclsyntax.TokenCBrace,
		hclsyntax.TokenTemplateInterp: hclsyntax.TokenTemplateSeqEnd, hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
	}
	operators = map[string]bool{
		"!": true, "?": true, "+": true, "-": true, "*": true, "/": true, "%": true,
		"&&": true, "||": true, "==": true, "!=": true, "<": true, "<=": true, ">": true, ">=": true,
	}
	directives = map[string]int{"if": 1, "for": 1, "endif": -1, "endfor": -1}
)
