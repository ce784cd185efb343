package rowexpr

import (
	"errors"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
)

// The calls that take columns' names, and the name of the column that is being visited.
const (
	columnCall    = "column"
	anyColumnCall = "any_column"
	eachName      = "each"
)

// namesColumn reports whether a node is a name, or a call of column.
func namesColumn(node ast.Node) bool {
	if call, isCall := node.(*ast.CallNode); isCall {
		return slices.Equal(pathOf(call.Callee), []string{columnCall})
	}
	_, isName := node.(*ast.IdentifierNode)
	return isName
}

// column reads the column that such a node names.
func (c *compiler) column(node ast.Node) *expr.Expr {
	if name := c.columnName(node); name != nil {
		return c.Name(*name)
	}
	return nil
}

// columnName resolves NAME, each, column('NAME') or column(param.NAME). It returns nil if it reports an error.
func (c *compiler) columnName(node ast.Node) *lang.Label {
	call, isCall := node.(*ast.CallNode)
	switch {
	case !isCall && pathOf(node)[0] == eachName && c.each.Name != "":
		return new(c.each)
	case !isCall:
		return &lang.Label{Name: pathOf(node)[0], At: c.rangeOf(node)}
	case len(call.Arguments) != 1:
		c.checked(node)(nil, errors.New("wrong number of arguments; write column('NAME') or column(param.NAME)"))
		return nil
	}
	if text, ok := call.Arguments[0].(*ast.StringNode); ok {
		return &lang.Label{Name: text.Value, At: c.rangeOf(node)}
	}
	if b := c.naming(call.Arguments[0], lang.OneColumn); b != nil {
		return new(b.Columns[0].Label)
	}
	return nil
}

// anyColumn is any_column(param.NAME, CONDITION): whether the condition holds with any of the columns as each.
func (c *compiler) anyColumn(n *ast.CallNode) *expr.Expr {
	if len(n.Arguments) != 2 || c.each.Name != "" {
		return c.checked(n)(nil, errors.New("any_column takes a parameter and a condition, and cannot stand where each has a meaning; write any_column(param.NAME, each == nil)"))
	}
	b := c.naming(n.Arguments[0], lang.ColumnList)
	if b == nil {
		return nil
	}
	defer func() { c.each = lang.Label{} }()
	found := expr.BoolOf(false)
	for _, column := range b.Columns {
		c.each = column.Label
		holds := c.compile(n.Arguments[1])
		if holds == nil {
			return nil
		}
		if found = c.checked(n.Arguments[1])(expr.EitherOf(found, holds)); found == nil {
			return nil
		}
	}
	return found
}

// naming returns the parameter that a node is, or nil if it reports an error.
func (c *compiler) naming(node ast.Node, want lang.Naming) *lang.Binding {
	if path := pathOf(node); len(path) > 1 && path[0] == "param" {
		if b := c.Parameters.Parameter(path[1:], c.rangeOf(node), c.Diags); b == nil || b.Naming == want {
			return b
		}
	}
	c.Diags.Error(diag.TypeMismatch, c.rangeOf(node), "this must be a container's parameter of the type %s", want).WithFix("Declare one with type = %s, and write param.NAME.", want)
	return nil
}

// pathOf returns the parts of a node such as a.b.c, or nothing if it is another kind of node.
func pathOf(node ast.Node) []string {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return []string{n.Value}
	case *ast.MemberNode:
		if name, named := n.Property.(*ast.StringNode); named {
			if path := pathOf(n.Node); path != nil {
				return append(path, name.Value)
			}
		}
	}
	return nil
}
