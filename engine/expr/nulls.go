package expr

import "github.com/partita-etl/partita/schema"

func nullFunctions() []*Function {
	x := param("x", AnyType)
	return []*Function{
		{
			Name: "is_not_null", Params: []Param{x},
			Doc: "Whether the value is not null. An empty string is not.", Example: "is_not_null('')", Gives: "true",
			expand: func(args []*Expr) (*Expr, error) {
				missing, err := Lookup("is_null").Call("", args[0])
				if err != nil {
					return nil, err
				}
				return Lookup("not").Call("", missing)
			},
		},
		{
			Name: "coalesce", Params: []Param{x, param("fallback", AnyType).repeated()},
			Doc: "The first value that is not null, as with `x ?? fallback`.", Example: "coalesce(nil, nil, 7)", Gives: "7",
			expand: func(args []*Expr) (value *Expr, err error) {
				value = args[0]
				for i, fallback := range args[1:] {
					if value, err = OrElse(value, fallback); err != nil {
						return nil, &ArgumentError{i + 1, err.Error()}
					}
				}
				return value, nil
			},
		},
		{
			Name: "null_to_empty", Params: []Param{subject},
			Doc: "`s ?? ''`.", Example: "length(null_to_empty(nil))", Gives: "0",
			expand: func(args []*Expr) (*Expr, error) { return OrElse(args[0], LiteralOf(stringType, schema.Value{})) },
		},
		{
			Name: "null_to_zero", Params: []Param{param("x", Numbers)},
			Doc: "`x ?? 0`.", Example: "null_to_zero(nil)", Gives: "0",
			expand: func(args []*Expr) (*Expr, error) { return OrElse(args[0], LiteralOf(intType, schema.Value{})) },
		},
		{
			Name: "null_if", Params: []Param{x, param("sentinel", AnyType)},
			Doc: "Null where `x` equals `sentinel`, and otherwise `x`.", Example: "null_if('N/A', 'N/A') ?? 'none'", Gives: "none",
			expand: func(args []*Expr) (*Expr, error) {
				equal, err := Lookup("==").Call("", args...)
				if err != nil {
					return nil, err
				}
				return Choose(equal, Nil(), args[0])
			},
		},
	}
}
