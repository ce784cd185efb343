package datastage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/schema/lazy"
)

// Form is what kind of node an Expression is.
type Form uint8

// The forms.
const (
	Number Form = iota
	Text
	Name     // with its dots; a parameter between hashes is one too
	Call     // s[1, 2] is one of Substring, and s<1> one of Extract
	Operator // by its first spelling in the parser's table; not and - may have one operand
	If
)

// The calls that have a syntax of their own.
const (
	Substring = "[]"
	Extract   = "<>"
)

// Expression is a derivation, a constraint, a filter's clause or a sequence's expression.
type Expression struct {
	Form  Form
	Text  string
	Args  []*Expression
	Mixed bool // it is an And whose left side is an Or without brackets
}

// Any reports whether a test holds for the expression or any part of it.
func (e *Expression) Any(test func(*Expression) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expression) bool { return arg.Any(test) })
}

// Calls reports whether the node is a call of a function, in any case.
func (e *Expression) Calls(name string) bool {
	return e.Form == Call && strings.EqualFold(e.Text, name)
}

type operator struct {
	name string
	rank int
}

// And and Or rank equally. The doubled signs are those of Cloud Pak's pipelines, where they do not.
const (
	orRank = iota + 1
	pipelineAndRank
	comparisonRank
	joinRank
	sumRank
	productRank
	powerRank
)

var operators = map[string]operator{
	"or": {"or", orRank}, "!": {"or", orRank}, "|": {"or", orRank}, "||": {"or", orRank}, "and": {"and", orRank}, "&": {"and", orRank}, "&&": {"and", pipelineAndRank},
	"=": {"=", comparisonRank}, "==": {"=", comparisonRank}, "eq": {"=", comparisonRank},
	"<>": {"<>", comparisonRank}, "!=": {"<>", comparisonRank}, "#": {"<>", comparisonRank}, "><": {"<>", comparisonRank}, "ne": {"<>", comparisonRank},
	"<": {"<", comparisonRank}, "lt": {"<", comparisonRank}, ">": {">", comparisonRank}, "gt": {">", comparisonRank},
	"<=": {"<=", comparisonRank}, "=<": {"<=", comparisonRank}, "le": {"<=", comparisonRank}, ">=": {">=", comparisonRank}, "=>": {">=", comparisonRank}, "ge": {">=", comparisonRank},
	"like": {"like", comparisonRank}, "matches": {"matches", comparisonRank}, "match": {"matches", comparisonRank}, "is": {"is", comparisonRank}, "between": {"between", comparisonRank},
	":": {":", joinRank}, "cat": {":", joinRank}, "+": {"+", sumRank}, "-": {"-", sumRank}, "*": {"*", productRank}, "/": {"/", productRank}, "^": {"^", powerRank}, "**": {"^", powerRank},
}

var expressionToken = lazy.Regexp(`^(?s:"[^"]*"|'[^']*'|\\[^\\]*\\|#[\pL$_][\pL\pN$_. ]*#|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[\pL_$@][\pL\pN_$#.]*(?:<\d+>)?|<>|><|[<>!=]=|=[<>]|&&|\|\||\*\*|.)`)

// mostTokens bounds an expression, and with it the depth of its tree.
const mostTokens = 20_000

type parser struct {
	tokens []string
	depth  int
	err    error
}

// ParseExpression reads one in the transformer's language, in BASIC or in the filter's.
func ParseExpression(text string) (*Expression, error) {
	p := &parser{}
	for text = strings.TrimSpace(text); text != "" && len(p.tokens) <= mostTokens; text = strings.TrimSpace(text) {
		token := text[:max(len(expressionToken().FindString(text)), 1)]
		p.tokens, text = append(p.tokens, token), text[len(token):]
	}
	if text != "" {
		return nil, fmt.Errorf("it has over %d words and signs", mostTokens)
	}
	e := p.binary(orRank)
	if len(p.tokens) > 0 {
		p.fail("an operator")
	}
	return e, p.err
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return strings.ToLower(p.tokens[0])
}

func (p *parser) skip(word string) bool {
	found := p.peek() == word
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *parser) fail(expected string) *Expression {
	if p.err == nil && len(p.tokens) == 0 {
		p.err = fmt.Errorf("it ends where %s is expected", expected)
	} else if p.err == nil {
		p.err = fmt.Errorf("%s is expected, not %s", expected, p.tokens[0])
	}
	p.tokens = nil
	return &Expression{}
}

func (p *parser) expect(word string) {
	if !p.skip(word) {
		p.fail(word)
	}
}

func operation(name string, args ...*Expression) *Expression {
	return &Expression{Form: Operator, Text: name, Args: args}
}

func (p *parser) binary(least int) *Expression {
	left, afterOr := p.unary(), false
	for op := operators[p.peek()]; op.rank >= least; op = operators[p.peek()] {
		switch p.tokens = p.tokens[1:]; op.name {
		case "is":
			left = p.test(left)
		case "between":
			low := p.binary(joinRank)
			p.expect("and")
			left = operation("and", operation(">=", left, low), operation("<=", left, p.binary(joinRank)))
		default:
			left = operation(op.name, left, p.binary(op.rank+1))
			left.Mixed, afterOr = afterOr && op.name == "and", op.name == "or"
		}
	}
	return left
}

// test reads the rest of a filter's IS NULL, IS NOT TRUE and the like.
func (p *parser) test(subject *Expression) (e *Expression) {
	negated := p.skip("not")
	switch {
	case p.skip("null"):
		e = &Expression{Form: Call, Text: "IsNull", Args: []*Expression{subject}}
	case p.skip("true"):
		e = subject
	case p.skip("false"):
		e = operation("not", subject)
	default:
		return p.fail("null, true or false")
	}
	if negated {
		return operation("not", e)
	}
	return e
}

func (p *parser) unary() *Expression {
	if p.depth++; p.depth > 10*deepest {
		return p.fail("less nesting")
	}
	defer func() { p.depth-- }()
	switch {
	case p.skip("-"):
		return operation("-", p.binary(powerRank))
	case p.skip("+"):
		return p.unary()
	case p.skip("not") || p.skip("!"):
		if p.peek() == "(" {
			return operation("not", p.operand())
		}
		return operation("not", p.binary(comparisonRank))
	case p.skip("if"):
		condition := p.binary(orRank)
		p.expect("then")
		yes := p.binary(orRank)
		p.expect("else")
		return &Expression{Form: If, Args: []*Expression{condition, yes, p.binary(orRank)}}
	}
	e := p.operand()
	for p.skip("[") {
		e = &Expression{Form: Call, Text: Substring, Args: append([]*Expression{e}, p.list("]")...)}
	}
	return e
}

func (p *parser) list(closing string) (items []*Expression) {
	for len(items) == 0 && p.peek() != closing || p.skip(",") {
		items = append(items, p.binary(orRank))
	}
	p.expect(closing)
	return items
}

func (p *parser) operand() *Expression {
	if p.skip("(") {
		e := p.binary(orRank)
		p.expect(")")
		return e
	}
	if word := p.peek(); word == "" || word == "then" || word == "else" || len(word) == 1 && !strings.ContainsAny(word, "abcdefghijklmnopqrstuvwxyz0123456789_") || operators[word].rank > 0 && word[0] < 'a' {
		return p.fail("a value")
	}
	token := p.tokens[0]
	switch p.tokens = p.tokens[1:]; {
	case strings.ContainsAny(token[:1], `"'\`):
		return &Expression{Form: Text, Text: token[1 : len(token)-1]}
	case strings.ContainsAny(token[:1], ".0123456789"):
		return &Expression{Form: Number, Text: token}
	case p.skip("("):
		return &Expression{Form: Call, Text: token, Args: p.list(")")}
	}
	name, field, extracts := strings.Cut(strings.TrimSuffix(token, ">"), "<")
	if token[0] == '#' {
		name = strings.Trim(token, "#")
	}
	if extracts {
		return &Expression{Form: Call, Text: Extract, Args: []*Expression{{Form: Name, Text: name}, {Form: Number, Text: field}}}
	}
	return &Expression{Form: Name, Text: name}
}
