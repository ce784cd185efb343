package expr

import "github.com/partita-etl/partita/engine/vector"

// BuildsOn returns a condition that is true where e is a column's value plus
// or minus something. It is a hint for guessing a carried variable's values.
func BuildsOn(e *Expr, column vector.ID) *Expr {
	switch {
	case e.Form == Column:
		return BoolOf(e.Column == column)
	case !e.Reads(column):
	case e.Form == If:
		chosen, _ := Choose(e.Args[0], BuildsOn(e.Args[1], column), BuildsOn(e.Args[2], column))
		return chosen
	case e.Form == Coalesce && e.Args[1].Reads(column):
		missing, _ := Lookup("is_null").Call("", e.Args[0])
		chosen, _ := Choose(missing, BuildsOn(e.Args[1], column), BuildsOn(e.Args[0], column))
		return chosen
	case e.Form == Coalesce:
		return BuildsOn(e.Args[0], column)
	case e.Form != Call:
	case e.Function.Name == "+" && e.Args[1].Reads(column):
		return BuildsOn(e.Args[1], column)
	case e.Function.Name == "+" || e.Function.Name == "-" || e.Function.Name == "required" || e.Function.Family == conversions:
		return BuildsOn(e.Args[0], column)
	}
	return BoolOf(false)
}
