package rowexpr

import (
	"errors"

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

func (c *compiler) identifier(n *ast.IdentifierNode) *expr.Expr {
	if n.Value == eachName && c.each.Name != "" {
		return c.Name(c.each)
	}
	return c.Name(lang.Label{Name: n.Value, At: c.rangeOf(n)})
}

// column is column('NAME') or column(param.NAME).
func (c *compiler) column(n *ast.CallNode) *expr.Expr {
	if len(n.Arguments) != 1 {
		return c.checked(n)(nil, errors.New("wrong number of arguments; write column('NAME') or column(param.NAME)"))
	}
	if text, ok := n.Arguments[0].(*ast.StringNode); ok {
		return c.Name(lang.Label{Name: text.Value, At: c.rangeOf(n)})
	}
	if b := c.naming(n.Arguments[0], lang.OneColumn); b != nil {
		return c.Name(b.Columns[0].Label)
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
