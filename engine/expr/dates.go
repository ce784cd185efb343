package expr

import "github.com/partita-etl/partita/schema"

func dateFunctions() []*Function {
	day := Param{Name: "d", Takes: dates}
	part := func(name, doc, example string, index int) *Function {
		return &Function{
			Name: name, Params: []Param{day}, Doc: doc, Example: name + "(date('2026-01-31'))", Gives: example,
			bind: gives(schema.Of(schema.Int32), mapWords(func(date int64) int64 {
				year, month, day := schema.CivilOf(date)
				return int64([3]uint32{year, month, day}[index])
			})),
		}
	}
	return []*Function{
		{
			Name: "days_between", Params: []Param{{Name: "from", Takes: dates}, {Name: "to", Takes: dates}},
			Doc: "The days from one date to another; negative if `to` is earlier.", Example: "days_between('2024-02-27', '2024-03-01')", Gives: "3",
			bind: gives(schema.Of(schema.Int32), func(c *call) { subtractWords(c.out.Words, c.args[1].Words, c.args[0].Words) }),
		},
		{
			Name: "add_days", Params: []Param{day, {Name: "days", Takes: integers}},
			Doc: "A date so many days later. One outside the years 1 to 9999 rejects the row.", Example: "add_days('2026-01-31', 1)", Gives: "2026-02-01",
			bind: givesOrFails(dateType, func(c *call) {
				for i, date := range c.args[0].Words {
					days := c.args[1].Words[i]
					if c.out.Words[i] = date + days; days < schema.MinDate-date || days > schema.MaxDate-date {
						c.fail(i, schema.Overflow)
					}
				}
			}),
		},
		part("year", "The year.", "2026", 0),
		part("month", "The month, from 1.", "1", 1),
		part("day", "The day of the month, from 1.", "31", 2),
	}
}
