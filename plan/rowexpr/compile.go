package rowexpr

import (
	"errors"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser/lexer"
	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// Scope is what an expression can name.
type Scope struct {
	Diags      *diag.List
	Parameters *lang.Scope
	// Name returns a column or variable, or nil once the mistake has been reported.
	Name func(lang.Label) *expr.Expr
	// Decides, if it is set, is told of each condition.
	Decides func(*expr.Expr)
	// Aggregates is set where aggregate functions may be called.
	Aggregates *Aggregates
	// Place is set where PlaceFunctions may be called. column is nil for a call with no argument.
	Place func(call lang.Label, column *lang.Label) *expr.Expr
}

// Aggregates takes the aggregate calls out of an expression.
type Aggregates struct {
	Name func(lang.Label) *expr.Expr // inside a call
	// Call returns what stands for a call; arg is nil if it has none.
	Call func(f *aggregate.Function, arg *expr.Expr, text string) *expr.Expr
}

type compiler struct {
	Scope
	caught bool // inside a call such as try, where a constant may fail
	source *lang.RowText
	text   []rune
	tokens []lexer.Token
	// parameters counts those met so far. A constant that fails because of one may be in a branch that it rules out.
	parameters int
	each       lang.Label // the column that the name each stands for, if any
	inlining   *inlining
}

func newCompiler(s Scope, source *lang.RowText, in *inlining) *compiler {
	return &compiler{Scope: s, source: source, text: []rune(source.Text), each: source.Each, inlining: in}
}

// Compile returns the typed expression, or nil if it has mistakes, all of which it reports.
func (s Scope) Compile(source *lang.RowText) *expr.Expr {
	if !source.OK() {
		return nil
	}
	return newCompiler(s, source, &inlining{}).whole()
}

func (c *compiler) whole() *expr.Expr {
	node := c.parse()
	if node == nil {
		return nil
	}
	e := c.compile(node)
	if e == nil {
		return nil
	}
	whole := *e
	whole.Text = strings.Join(strings.Fields(c.source.Text), " ")
	return &whole
}

// Condition is Compile for an expression that must be a bool.
func (s Scope) Condition(source *lang.RowText) *expr.Expr {
	e := s.Compile(source)
	if e != nil && s.Decides != nil {
		s.Decides(e)
	}
	if e != nil && e.Type.Kind != schema.Bool {
		s.Diags.Error(diag.TypeMismatch, source.At, "a condition must be a bool, but this is %s", e.Type).WithFix("Compare it with something, as in x != 0.")
		return nil
	}
	return e
}

func (c *compiler) rangeOf(node ast.Node) hcl.Range { return c.source.Range(c.extent(node)) }

func (c *compiler) textOf(node ast.Node) string {
	from, to := c.extent(node)
	return string(c.text[from:to])
}

func (c *compiler) compile(node ast.Node) *expr.Expr {
	if !c.inlining.spend(1) {
		return nil
	}
	before := c.parameters
	e := c.build(node)
	if e == nil {
		return nil
	}
	folded, failure := expr.Fold(e)
	if failure != "" && c.parameters == before && !c.caught {
		c.Diags.Error(diag.InvalidValue, c.rangeOf(node), "%s", failure).WithFix("This would reject every row; correct the constant.")
		return nil
	}
	return folded
}

func (c *compiler) build(node ast.Node) *expr.Expr {
	switch n := node.(type) {
	case *ast.NilNode:
		return expr.Nil()
	case *ast.BoolNode:
		return expr.BoolOf(n.Value)
	case *ast.StringNode:
		return expr.LiteralOf(schema.Of(schema.String), schema.Value{Text: n.Value})
	case *ast.IntegerNode, *ast.FloatNode:
		return c.number(n)
	case *ast.IdentifierNode:
		if n.Value == diag.Cursor {
			c.Diags.AtCursor(c.rangeOf(n), append(c.Parameters.ParameterOptions(), c.functions()...)...)
		}
		return c.column(n)
	case *ast.MemberNode:
		return c.parameter(n)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.CallNode:
		return c.call(n)
	case *ast.ConditionalNode:
		args, ok := c.compileAll(n.Cond, n.Exp1, n.Exp2)
		if !ok {
			return nil
		}
		return c.checked(n)(expr.Choose(args[0], args[1], args[2]))
	}
	return c.unsupported(node, "Use columns, parameters, operators, functions and CONDITION ? A : B.")
}

func (c *compiler) unsupported(node ast.Node, fix string) *expr.Expr {
	c.Diags.Error(diag.Syntax, c.rangeOf(node), "%s is not something that a row expression can hold", c.textOf(node)).Fix = fix
	return nil
}

func (c *compiler) compileAll(nodes ...ast.Node) (args []*expr.Expr, ok bool) {
	ok = true
	for _, node := range nodes {
		arg := c.compile(node)
		args, ok = append(args, arg), ok && arg != nil
	}
	return args, ok
}

// checked returns a function that reports a typing error at node, or at the argument that it blames.
func (c *compiler) checked(node ast.Node, args ...ast.Node) func(*expr.Expr, error) *expr.Expr {
	return func(e *expr.Expr, err error) *expr.Expr {
		if err == nil {
			return e
		}
		if wrong, ok := errors.AsType[*expr.ArgumentError](err); ok && wrong.Index < len(args) {
			node = args[wrong.Index]
		}
		message, fix, hasFix := strings.Cut(err.Error(), "; ")
		if !hasFix {
			fix = "correct the operand, or convert it with a function such as string(x), int64(x), decimal(x, 12, 2) or date(x)"
		}
		c.Diags.Error(diag.TypeMismatch, c.rangeOf(node), "%s", message).Fix = diag.Sentence(fix)
		return nil
	}
}

// number reads a literal from its source text, since the parser's float has lost digits.
func (c *compiler) number(node ast.Node) *expr.Expr {
	at := node.Location()
	text := strings.ReplaceAll(string(c.text[at.From:at.To]), "_", "")
	integer, isInteger := node.(*ast.IntegerNode)
	if isInteger && !longInteger().MatchString(text) {
		return expr.LiteralOf(schema.Of(schema.Int64), schema.IntValue(int64(integer.Value)))
	}
	whole, fraction, _ := strings.Cut(text, ".")
	t := schema.DecimalOf(len(strings.TrimLeft(whole, "0"))+len(fraction), min(len(fraction), schema.MaxPrecision))
	if strings.ContainsAny(text, "eE") {
		t = schema.Of(schema.Float64)
	} else if _, problem := schema.Parse(schema.Of(schema.Int64), []byte(text)); isInteger && problem == nil {
		t = schema.Of(schema.Int64)
	}
	value, problem := schema.Parse(t, []byte(text))
	if problem != nil {
		c.Diags.Error(diag.InvalidValue, c.rangeOf(node), "%s has too many digits", text).WithFix("A decimal holds %d.", schema.MaxPrecision)
		return nil
	}
	return expr.LiteralOf(t, value)
}

func (c *compiler) parameter(member *ast.MemberNode) *expr.Expr {
	path := pathOf(member)
	if _, named := member.Property.(*ast.StringNode); !named {
		return c.unsupported(member, "Take part of a string with substring(s, start, count).")
	}
	if path == nil || !c.Parameters.Knows(path[0]) {
		return c.unsupported(member, "Name a column alone, without its link; a parameter is param.NAME.")
	}
	c.parameters++
	b := c.Parameters.Lookup(path, c.rangeOf(member), c.Diags)
	if b == nil {
		return nil
	}
	if b.Naming != "" {
		c.Diags.Error(diag.TypeMismatch, c.rangeOf(member), "%s names columns, and has no value of its own", b.Name).
			WithFix("Read one column with column(param.NAME), and several with any_column or an each block.")
		return nil
	}
	return expr.ParameterOf(strings.Join(path, "."), b.Type(), b.Value, b.Known())
}
