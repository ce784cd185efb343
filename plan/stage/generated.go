package stage

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/big"
	"strings"

	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// Generating is embedded by the specs of the two generators.
type Generating struct {
	Columns []generatedSpec `hcl:"column,required" doc:"A generated column. Its possible values are those listed, or else the steps from start to limit."`
	Seeded

	generated []op.Generated
}

type generatedSpec struct {
	lang.Block
	Type   lang.TypeSpec `hcl:"type,required" doc:"The column's type. Integers, decimals, dates and times can go in steps; the others need values."`
	Method lang.Choice   `hcl:"method" choices:"cycle random" doc:"cycle, the default, takes the possible values in turn, and starts again after the last. random draws among them evenly."`
	Values lang.Values   `hcl:"values" doc:"The possible values."`
	Start  lang.Constant `hcl:"start" doc:"The first value; for a number, 1 by default."`
	Step   lang.Number   `hcl:"step" doc:"What is added each time: a number, days for a date, seconds for a time. By default 1, or for a decimal one in its last place."`
	Limit  lang.Constant `hcl:"limit" doc:"No value lies beyond this. With no limit, a value that outgrows the type fails the job."`
	Nulls  lang.Number   `hcl:"nulls" doc:"The percentage of values that are null, at random."`
}

// derive returns some columns with the generated ones added.
func (g *Generating) derive(s *Stage, columns link.Columns) link.Columns {
	seed := g.read(s)
	for i := range g.Columns {
		spec := &g.Columns[i]
		c := s.newColumn(spec.Name, spec.Type.Type)
		if columns = s.adding(columns, c, spec.At); !c.Sound() {
			continue
		}
		// Each column draws by its name, so that adding one leaves the others as they were.
		name := fnv.New64a()
		_, _ = name.Write([]byte(spec.Name))
		generated := op.Generated{Column: vectorColumn(c), Name: c.Name, Seed: seed ^ name.Sum64(), Nulls: uint64(s.share(&spec.Nulls))}
		if spec.Nulls.OK() && !c.Type.Nullable {
			s.diags().Error(diag.TypeMismatch, spec.Nulls.At, "%s is %s, which cannot be null", c.Name, c.Type).WithFix("Write type = %s.", c.Type.OrNull(true))
		}
		if spec.Method.Value == "random" {
			generated.Choosing = op.Draw
		}
		if spec.Values.Set {
			spec.list(s, &generated)
		} else {
			spec.steps(s, &generated)
		}
		g.generated = append(g.generated, generated)
	}
	return columns
}

func (spec *generatedSpec) list(s *Stage, g *op.Generated) {
	if spec.Start.Set || spec.Step.Set || spec.Limit.Set {
		s.diags().Error(diag.InvalidValue, spec.Values.At, "values takes the place of start, step and limit").WithFix("Remove one or the other.")
	}
	for _, item := range spec.Values.Items {
		v, _ := s.value(item, g.Type)
		g.Values = append(g.Values, v)
	}
	g.Count = uint64(len(g.Values))
}

func (spec *generatedSpec) steps(s *Stage, g *op.Generated) {
	missing := func(what string) {
		s.diags().Error(diag.MissingAttribute, spec.Head, "%s is %s, so it needs %s", spec.Name, g.Type.Required(), what).WithFix("Add %s.", what)
	}
	stepType, unit := schema.Of(schema.Int64), schema.Int128From(1)
	switch t := g.Type; {
	case !t.IsExact() && !t.IsTemporal():
		missing("values")
		return
	case t.IsTemporal() && !spec.Start.Set:
		missing("start or values")
		return
	case g.Choosing == op.Draw && !spec.Limit.Set:
		s.diags().Error(diag.MissingAttribute, spec.Head, "%s is drawn at random, so it needs limit or values", spec.Name).WithFix("Add one of them.")
		return
	case t.IsExact():
		stepType = schema.DecimalOf(schema.MaxPrecision, t.Scale)
	case t.Kind != schema.Date:
		stepType, unit = schema.DecimalOf(18, 6), schema.Int128From(schema.MicrosPerSecond)
	}
	if g.Step = unit; spec.Step.Set {
		step, known := s.valueOf(&spec.Step.Text, stepType)
		if !known {
			return
		}
		g.Step = step.Int
	}
	first := spec.Start.Text
	if !first.Set {
		first = lang.Text{Attr: lang.Attr{Set: true, At: spec.Head}, Value: "1"}
	}
	if start, known := s.valueOf(&first, g.Type); known {
		g.Start = start.Int
		spec.count(s, g)
	}
}

// count works out how many steps there are up to the limit or, with none, to the end of the type.
func (spec *generatedSpec) count(s *Stage, g *op.Generated) {
	if g.Step.IsZero() {
		s.diags().Error(diag.InvalidValue, spec.Step.At, "a step cannot be 0").WithFix("For a constant, list one value.")
		return
	}
	lowest, end := extremes(g.Type)
	if g.Step.Big().Sign() < 0 {
		end = lowest
	}
	if limit, known := s.valueOf(&spec.Limit.Text, g.Type); known {
		end = limit.Int
	} else if g.Choosing == op.Cycle {
		g.Choosing = op.Exhaust
	}
	distance := new(big.Int).Sub(end.Big(), g.Start.Big())
	if distance.Sign()*g.Step.Big().Sign() < 0 {
		s.diags().Error(diag.InvalidValue, spec.Limit.At, "the steps from start lead away from this limit").WithFix("Change the limit, or the sign of step.")
		return
	}
	if _, fits := schema.Int128FromBig(distance); !fits {
		s.diags().Error(diag.InvalidValue, spec.Start.At, "the range from here to the limit is wider than 2^127").WithFix("Write a nearer limit.")
		return
	}
	// No link has as many rows as a uint64 can count, so only a draw could tell that steps were left out.
	steps := new(big.Int).Quo(distance, g.Step.Big())
	if g.Count = math.MaxUint64; steps.IsUint64() && steps.Uint64() < math.MaxUint64 {
		g.Count = steps.Uint64() + 1
	} else if g.Choosing == op.Draw && spec.Limit.OK() && !spec.Limit.Unknown {
		s.diags().Error(diag.InvalidValue, spec.Limit.At, "there are too many values to draw among; the most is 2^64 - 1").WithFix("Narrow the range, or take a longer step.")
	}
}

// extremes returns the least and greatest values of an exact or temporal type.
func extremes(t schema.Type) (low, high schema.Int128) {
	if t.IsExact() {
		return t.Range()
	}
	first, last := t.Span()
	return schema.Int128From(first), schema.Int128From(last)
}

func (g *Generating) lower(l *Lowering, rows physical.Stream, number link.Column) physical.Stream {
	var names []string
	for _, c := range g.generated {
		names = append(names, c.Name)
	}
	return l.Generate(rows, &op.Generate{Number: number.ID, Columns: g.generated}, strings.Join(names, ", "))
}

func (g *Generating) translate(rows *sql.Rows, number string) {
	for _, c := range g.generated {
		choice := fmt.Sprintf("(%s - 1) %% %d", number, c.Count)
		if c.Choosing == op.Draw {
			choice = rows.Draw(rows.Scope, c.Seed, number, c.Count)
		}
		choice = rows.Let(choice)
		value := rows.Stepped(c.Type, c.Start, c.Step, choice)
		if len(c.Values) > 0 {
			var cases []string
			for i, v := range c.Values {
				cases = append(cases, fmt.Sprintf("%s = %d", choice, i), rows.Literal(c.Type, v))
			}
			value = sql.Choose(cases...)
		}
		if c.Nulls > 0 {
			value = sql.Where(fmt.Sprintf("%s >= %d", rows.Draw(rows.Scope, ^c.Seed, number, op.WholeShare), c.Nulls), value)
		}
		rows.Define(c.ID, value)
	}
	for _, c := range g.generated {
		if c.Choosing == op.Exhaust {
			rows.FailIf(fmt.Sprintf("%s > %d", number, c.Count), c.Name+" outgrows its type")
		}
	}
}
