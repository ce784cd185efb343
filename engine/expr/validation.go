package expr

import "github.com/partita-etl/partita/schema"

func validationFunctions() []*Function {
	conversion := []Param{param("conversion", AnyType)}
	return []*Function{
		{
			Name: "is_valid", Params: conversion, Catches: true,
			Doc:     "Whether a conversion, or any expression, has a value rather than rejecting the row; null if that value is null.",
			Example: "is_valid(int8('380096.06'))", Gives: "false",
			bind: func(e *Expr) error {
				if e.Args[0].Form == Column {
					return &ArgumentError{0, "a column is always valid for its own type; test a conversion, as in is_valid(date(x))"}
				}
				return gives(boolType, func(c *call) {
					for i := range c.out.Words {
						c.out.Words[i] = 1
					}
					for _, fault := range c.catch() {
						c.out.Set(int(fault.Row), schema.IntValue(0))
					}
				})(e)
			},
		},
		{
			Name: "try", Params: conversion, Catches: true, givesNull: true,
			Doc:     "The value of a conversion, or of any expression, and null where that would reject the row.",
			Example: "try(decimal('n/a', 6, 2)) ?? 0", Gives: "0.00",
			bind: func(e *Expr) error {
				return gives(e.Args[0].Type, func(c *call) {
					c.out.Share(c.args[0])
					for _, fault := range c.catch() {
						c.out.NullMarks()[fault.Row] = true
					}
				})(e)
			},
		},
	}
}

// catch takes back the faults of the arguments. They last until the next is recorded.
func (c *call) catch() []Fault {
	ev := c.evaluator
	caught := ev.faults[c.earlier:]
	ev.faults = ev.faults[:c.earlier]
	return caught
}
