package rowexpr

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// apply types a call of a catalogue entry.
func (c *compiler) apply(f *expr.Function, node ast.Node, argNodes ...ast.Node) *expr.Expr {
	outside := c.caught
	c.caught = outside || f.Catches
	args, ok := c.compileAll(argNodes...)
	if c.caught = outside; !ok {
		return nil
	}
	return c.checked(node, argNodes...)(f.Call(c.textOf(node), args...))
}

func (c *compiler) unary(n *ast.UnaryNode) *expr.Expr {
	if n.Operator == "not" || n.Operator == "!" {
		return c.apply(expr.Lookup("not"), n, n.Node)
	}
	operand := c.compile(n.Node)
	if operand == nil {
		return nil
	}
	zero := expr.LiteralOf(schema.Of(schema.Int64), schema.Value{})
	return c.checked(n)(expr.Lookup(n.Operator).Call(c.textOf(n), zero, operand))
}

func (c *compiler) binary(n *ast.BinaryNode) *expr.Expr {
	join := func(combine func(a, b *expr.Expr) (*expr.Expr, error)) *expr.Expr {
		args, ok := c.compileAll(n.Left, n.Right)
		if !ok {
			return nil
		}
		return c.checked(n)(combine(args[0], args[1]))
	}
	_, leftNil := n.Left.(*ast.NilNode)
	_, rightNil := n.Right.(*ast.NilNode)
	switch op := n.Operator; {
	case op == "&&" || op == "and":
		return join(expr.BothOf)
	case op == "||" || op == "or":
		return join(expr.EitherOf)
	case op == "??":
		return join(expr.OrElse)
	case op == "in":
		return c.in(n)
	case (op == "==" || op == "!=") && (leftNil || rightNil):
		return join(func(a, b *expr.Expr) (*expr.Expr, error) {
			if leftNil {
				a = b
			}
			if op == "==" {
				return expr.Lookup("is_null").Call("", a)
			}
			return expr.Lookup("is_not_null").Call("", a)
		})
	case expr.Lookup(op) != nil:
		return c.apply(expr.Lookup(op), n, n.Left, n.Right)
	}
	return c.unsupported(n, fmt.Sprintf("There is no %s operator.", n.Operator))
}

// in is equality with any item of a list.
func (c *compiler) in(n *ast.BinaryNode) *expr.Expr {
	list, ok := n.Right.(*ast.ArrayNode)
	if !ok {
		return c.unsupported(n, "Write the values in square brackets: x in [1, 2].")
	}
	args, ok := c.compileAll(append([]ast.Node{n.Left}, list.Nodes...)...)
	if !ok {
		return nil
	}
	found := expr.BoolOf(false)
	for i, item := range args[1:] {
		equal := c.checked(list.Nodes[i])(expr.Lookup("==").Call("", args[0], item))
		if equal == nil {
			return nil
		}
		found, _ = expr.EitherOf(found, equal)
	}
	return found
}

func (c *compiler) call(n *ast.CallNode) *expr.Expr {
	if path := pathOf(n.Callee); len(path) == 3 && path[0] == "module" {
		return c.inline(path, n)
	}
	callee, ok := n.Callee.(*ast.IdentifierNode)
	if !ok {
		return c.unsupported(n, "Call a function by its name alone, as in upper(x), or as module.MODULE.NAME(x).")
	}
	name, at := callee.Value, c.source.Range(callee.Location().From, callee.Location().To)
	if _, defined := c.Parameters.Functions().Find(name); defined {
		return c.inline([]string{"function", name}, n)
	}
	if f := aggregate.Lookup(name); f != nil {
		return c.aggregate(f, n)
	}
	switch name {
	case RowNumber, FirstInGroup, LastInGroup:
		return c.place(name, n)
	case columnCall:
		return c.column(n)
	case anyColumnCall:
		return c.anyColumn(n)
	case lang.Gap:
		reason := c.textOf(n)
		if len(n.Arguments) > 0 {
			if stated, ok := n.Arguments[0].(*ast.StringNode); ok {
				reason = stated.Value
			}
		}
		lang.ReportGap(c.Diags, c.rangeOf(n), reason)
		return nil
	}
	f := expr.Lookup(name)
	if f == nil {
		d := c.Diags.Error(diag.UnknownFunction, at, "there is no function %s", name).WithFix("See docs/functions.md for them all, and docs/datastage.md for DataStage's names.")
		if near := diag.Nearest(cmp.Or(otherNames[strings.ToLower(name)], name), diag.Names(c.functions())); near != "" {
			d.Suggest(near, []string{near})
		}
		c.compileAll(n.Arguments...)
		return nil
	}
	if f.ReadsPartition {
		c.Diags.Warn(diag.PartitionDependent, at, "%s() makes the rows depend on the partition count", name).
			WithFix("Derive the value from the row's own columns, or number rows with a carried variable.")
	}
	return c.apply(f, n, n.Arguments...)
}

// functions returns those that can be called here.
func (c *compiler) functions() []diag.Option {
	options := c.Parameters.FunctionOptions()
	add := func(name, signature, doc, example, gives string) {
		if doc += "\n\n`" + example + "`"; gives != "" {
			doc += " gives `" + gives + "`"
		}
		options = append(options, diag.Option{Name: name, Kind: diag.Function, Detail: signature, Doc: doc})
	}
	if c.Place != nil {
		for _, f := range PlaceFunctions {
			add(f.Name, f.Signature, f.Doc, f.Example, "")
		}
	}
	if c.Aggregates != nil {
		for _, f := range aggregate.Functions {
			add(f.Name, f.Signature, f.Doc, f.Example, "")
		}
	}
	for _, f := range expr.Functions() {
		if !f.Operator {
			add(f.Name, f.Signature(), f.Doc, f.Example, f.Gives)
		}
	}
	return options
}

func (c *compiler) aggregate(f *aggregate.Function, n *ast.CallNode) *expr.Expr {
	outer := c.Scope
	switch {
	case outer.Aggregates == nil:
		c.Diags.Error(diag.UnknownFunction, c.rangeOf(n), "%s folds a group of rows, which cannot be done here", f.Name).
			WithFix("Use it in an aggregator or a transformer, outside any other aggregate; between two values, use least or greatest.")
		return nil
	case len(n.Arguments) == 0 && f.Optional:
		return outer.Aggregates.Call(f, nil, c.textOf(n))
	case len(n.Arguments) != 1:
		return c.checked(n)(nil, fmt.Errorf("wrong number of arguments; write %s", f.Signature))
	}
	c.Name, c.Aggregates, c.Place = outer.Aggregates.Name, nil, nil
	arg := c.compile(n.Arguments[0])
	c.Scope = outer
	if arg == nil {
		return nil
	}
	if !f.Takes.Includes(arg.Type) || arg.Type.Kind == schema.Null {
		return c.checked(n.Arguments[0])(nil, fmt.Errorf("%s cannot take %s", f.Signature, arg.Type))
	}
	text := c.textOf(n)
	if c.each.Name != "" { // calls that are written alike are taken to be one
		text += " for " + c.each.Name
	}
	return outer.Aggregates.Call(f, arg, text)
}
