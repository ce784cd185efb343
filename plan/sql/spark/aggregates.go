package spark

import (
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// Aggregate implements sql.Dialect. Spark rounds a float total at each row, so that it would depend on the partitions.
func (Dialect) Aggregate(name string) sql.Rule {
	switch name {
	case "count", "count_distinct":
		return counting
	case "min", "max":
		return func(c *sql.Call) sql.Outcome { return total(c, name+"(@1)") }
	case "first":
		return func(c *sql.Call) sql.Outcome { return total(c, "min_by(@1, "+c.Order+")") }
	case "last":
		return func(c *sql.Call) sql.Outcome { return total(c, "max_by(@1, "+c.Order+")") }
	case "sum", "avg":
		return totalling
	}
	return nil
}

func total(c *sql.Call, template string) sql.Outcome {
	return sql.Outcome{Value: c.Total(c.Fill(template)), Typed: true}
}

func counting(c *sql.Call) sql.Outcome {
	switch {
	case len(c.Args) == 0:
		return total(c, "count(*)")
	case c.Name == "count":
		return total(c, "count(@1)")
	}
	return total(c, "count(DISTINCT @1)")
}

func totalling(c *sql.Call) sql.Outcome {
	x := c.Args[0]
	if x.Type.IsFloat() {
		return refused(c, "of floats")
	}
	sum := sql.Operand{Type: schema.DecimalOf(schema.MaxPrecision, x.Type.Scale)}
	sum.SQL = c.Total("try_sum(" + as(x, sum.Type) + ")")
	count, value := sql.Operand{SQL: c.Total(c.Fill("count(@1)")), Type: bigint}, sum.SQL
	if c.Name == "avg" {
		value = c.Let(quotient(c, sum, count))
	} else if c.Type.Required() != sum.Type {
		value = c.Let(narrowed(c, value))
	}
	return sql.Outcome{Value: value, Typed: true, Fault: sql.Rejects(value+" IS NULL AND "+count.SQL+" > 0", sql.OutOfRange)}
}
