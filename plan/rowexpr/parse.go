// Package rowexpr parses row expressions and types them against a link's columns.
package rowexpr

import (
	"errors"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema/lazy"
)

// parserConfig overrides each of the parser's built-ins, so that every call parses as a plain one.
var parserConfig = sync.OnceValue(func() *conf.Config {
	config := conf.CreateNew()
	for _, name := range builtin.Names {
		config.Functions[name] = &builtin.Function{Name: name}
	}
	return config
})

var longInteger = lazy.Regexp(`^[0-9_]{19,}$`)

// parse returns the syntax tree, or nil if it reports an error.
func (c *compiler) parse() ast.Node {
	// The parser stops at int64. Literals are read from the source anyway, so it is shown zeros.
	masked := []rune(c.source.Text)
	tokens, _ := lexer.Lex(file.NewSource(c.source.Text))
	for _, token := range tokens {
		if token.Kind == lexer.Number && longInteger().MatchString(token.Value) {
			copy(masked[token.From:token.To], []rune(strings.Repeat("0", token.To-token.From)))
		}
	}
	c.tokens = tokens
	config := *parserConfig() // the parser writes to its cache
	tree, err := parser.ParseWithConfig(string(masked), &config)
	if err == nil {
		return tree.Node
	}
	at, message := c.source.At, err.Error()
	if located, ok := errors.AsType[*file.Error](err); ok {
		at, message = c.source.Range(located.From, located.To), located.Message
	}
	message, fix := explain(message)
	if word, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(c.source.Text)), " "); word == "if" || word == "case" {
		fix = habits["then"]
	}
	c.Diags.Error(diag.Syntax, at, "%s", message).Fix = fix
	return nil
}

var unexpectedToken = lazy.Regexp(`^unexpected token \w+\("(.*)"\)$`)

// habits maps what SQL and DataStage users type to what is meant.
var habits = map[string]string{
	"=": "Compare with ==.", ">": "Not equal is written !=.", ":": "Join strings with +.",
	"and": "Write and in lower case, or &&.", "or": "Write or in lower case, or ||.", "in": "Write x in [1, 2].",
	"is": "Test for null with x == nil.", "then": "Write CONDITION ? A : B.", "when": "Write CONDITION ? A : B.",
	"*": "To count rows, write count().", "like": "Use startsWith, endsWith, contains or matches.", "between": "Write low <= x <= high.",
}

// otherNames is what DataStage and SQL call some of our functions, in lower case.
var otherNames = map[string]string{
	"upcase": "upper", "downcase": "lower", "len": "length", "substr": "substring", "str": "repeat", "change": "replace",
	"trimf": "trim_left", "trimb": "trim_right", "ltrim": "trim_left", "rtrim": "trim_right", "lpad": "pad_left", "rpad": "pad_right",
	"nulltovalue": "coalesce", "nvl": "coalesce", "ifnull": "coalesce", "pwr": "power", "asinteger": "int64", "int": "int64",
	"stringtodate": "date", "stringtotime": "time", "stringtotimestamp": "timestamp", "stringtodecimal": "decimal",
	"datetostring": "format", "timestamptostring": "format", "dayssincefromdate": "days_between", "dateoffsetbydays": "add_days",
	"currentdate": "start_date", "currenttimestamp": "start_timestamp", "now": "start_timestamp", "today": "start_date",
	"lastrowingroup": "last_in_group", "mean": "avg",
}

func explain(message string) (_, fix string) {
	if match := unexpectedToken().FindStringSubmatch(message); match != nil {
		message, fix = "unexpected "+match[1]+" in the expression", habits[strings.ToLower(match[1])]
	} else if strings.Contains(message, "EOF") {
		message, fix = "the expression ends too soon", "Look for a missing operand or closing bracket."
	}
	if fix == "" {
		fix = "Check the operators, brackets and quotes here; strings are in single quotes."
	}
	return message, fix
}

// extent returns the characters that a node covers. A node's own location is only its main token.
func (c *compiler) extent(node ast.Node) (from, to int) {
	found := extentFinder{from: len(c.text)}
	ast.Walk(&node, &found)
	first, last, depth, lowest := -1, -1, 0, 0
	step := func(t lexer.Token) int {
		switch {
		case t.Is(lexer.Bracket, "(", "["):
			return 1
		case t.Is(lexer.Bracket, ")", "]"):
			return -1
		}
		return 0
	}
	for i, t := range c.tokens {
		if t.Kind != lexer.EOF && t.From >= found.from && t.To <= found.to {
			if first < 0 {
				first = i
			}
			last, depth = i, depth+step(t)
			lowest = min(lowest, depth)
		}
	}
	if first < 0 {
		return 0, len(c.text)
	}
	// Take in the brackets that pair with those inside, and those of a call with no arguments.
	first, depth = max(first+lowest, 0), depth-lowest
	for last+1 < len(c.tokens)-1 && (depth > 0 || c.tokens[last+1].Is(lexer.Bracket, "(")) {
		last++
		depth += step(c.tokens[last])
	}
	return c.tokens[first].From, c.tokens[last].To
}

type extentFinder struct{ from, to int }

func (f *extentFinder) Visit(node *ast.Node) {
	if _, misplaced := (*node).(*ast.ConditionalNode); !misplaced {
		at := (*node).Location()
		f.from, f.to = min(f.from, at.From), max(f.to, at.To)
	}
}
