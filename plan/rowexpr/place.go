package rowexpr

import (
	"errors"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
)

// The functions that ask for a row's place among the others.
const (
	RowNumber    = "row_number"
	FirstInGroup = "first_in_group"
	LastInGroup  = "last_in_group"
)

// PlaceFunction describes one of them.
type PlaceFunction struct{ Name, Signature, Doc, Example string }

// PlaceFunctions can be called in a transformer.
var PlaceFunctions = []PlaceFunction{
	{RowNumber, "row_number()", "The row's number in the stage's input, from 1 and without gaps, at any partition count. To number the rows that leave, set `number`.", "row_number() <= 10"},
	{FirstInGroup, "first_in_group([column])", "Whether the input row is the first of its group of the stage's `keys` or, with no keys, of all. With a column, the group is the sort keys as far as that one.", "first_in_group()"},
	{LastInGroup, "last_in_group([column])", "The same for the last row.", "last_in_group(day)"},
}

func isPlaceFunction(name string) bool {
	return slices.ContainsFunc(PlaceFunctions, func(f PlaceFunction) bool { return f.Name == name })
}

func (c *compiler) place(name string, n *ast.CallNode) *expr.Expr {
	call := lang.Label{Name: name, At: c.rangeOf(n)}
	if c.Place == nil {
		c.Diags.Error(diag.UnknownFunction, call.At, "%s cannot be used here", name).WithFix("Use it in a transformer, outside any aggregate or function.")
		return nil
	}
	if len(n.Arguments) == 0 {
		return c.Place(call, nil)
	}
	if !namesColumn(n.Arguments[0]) || len(n.Arguments) > 1 || name == RowNumber {
		return c.checked(n)(nil, errors.New("wrong arguments; row_number takes none, and the others none or one column"))
	}
	if column := c.columnName(n.Arguments[0]); column != nil {
		return c.Place(call, column)
	}
	return nil
}
