package op

import (
	"fmt"
	"math/bits"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Series is a source of rows that have only their number, from 1.
type Series struct {
	Rows   int
	Before int // rows that others make
	Column vector.ID
}

const batchesPerUnit = 8

// Open implements flow.Operator.
func (s *Series) Open(*flow.Site) (flow.Instance, error) { return &series{Series: s}, nil }

type series struct {
	flow.State
	*Series
}

func (s *series) Produce(lane *flow.Lane) error {
	b, unitRows := lane.NewBatch([]vector.Column{{ID: s.Column, Type: schema.Of(schema.Int64)}}), batchesPerUnit*lane.BatchRows
	return lane.EachUnit((s.Rows+unitRows-1)/unitRows, func(index int) error {
		before := index * unitRows
		return lane.RunUnit(index, index%lane.Partitions, func() error {
			return lane.InBatches(min(unitRows, s.Rows-before), func(low, high int) error {
				b.Rows = high - low
				b.Vectors[s.Column].Reset(b.Rows)
				count(b.Vectors[s.Column].Words, int64(s.Before+before+low+1))
				lane.Tally.Read += int64(b.Rows)
				return lane.Pass(0, b)
			})
		})
	})
}

// Generate adds columns whose values depend only on a row's number.
type Generate struct {
	Number  vector.ID
	Columns []Generated
}

// Choosing is how a row's number chooses among a column's possible values.
type Choosing uint8

// The ways to choose.
const (
	Cycle   Choosing = iota // each in turn, and then the first again
	Exhaust                 // each in turn; a further row fails the run
	Draw                    // at random, each as likely as another
)

// Generated is a column whose values are some listed ones, or else the first Count steps from Start.
type Generated struct {
	vector.Column
	Name        string
	Choosing    Choosing
	Values      []schema.Value
	Start, Step schema.Int128
	Count       uint64
	Seed        uint64
	Nulls       uint64 // how many in WholeShare are null, at random
}

// WholeShare is 100%, in millionths of a percent.
const WholeShare = 100_000_000

// draw returns a number below a limit from the nth output of SplitMix64. Users keep seeds, so this must never change.
func draw(seed uint64, n int64, limit uint64) uint64 {
	z := seed + uint64(n)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	scaled, _ := bits.Mul64(z^z>>31, limit)
	return scaled
}

// Open implements flow.Operator.
func (g *Generate) Open(*flow.Site) (flow.Instance, error) { return &generation{Generate: g}, nil }

type generation struct {
	flow.State
	*Generate
}

func (g *generation) Consumer(lane *flow.Lane) flow.Consumer {
	c := &generator{number: g.Number, lane: lane}
	for i := range g.Columns {
		column := &g.Columns[i]
		c.columns = append(c.columns, generatedColumn{Generated: column, listed: vectorOf(column.Type, column.Values), out: vector.New(column.Type)})
	}
	return c
}

func vectorOf(t schema.Type, values []schema.Value) *vector.Vector {
	v := vector.New(t)
	v.Reset(len(values))
	for row, value := range values {
		v.Set(row, value)
	}
	return v
}

type generator struct {
	number  vector.ID
	lane    *flow.Lane
	columns []generatedColumn
}

type generatedColumn struct {
	*Generated
	listed, out *vector.Vector
	choices     []uint64
	rows        []int32
}

func (g *generator) Push(_ int, b *vector.Batch) error {
	numbers := b.Vectors[g.number].Words
	for i := range g.columns {
		c := &g.columns[i]
		if err := c.choose(numbers); err != nil {
			return err
		}
		if c.fill(); c.Nulls > 0 {
			nulls := c.out.NullMarks()
			for row, n := range numbers {
				nulls[row] = draw(^c.Seed, n, WholeShare) < c.Nulls
			}
		}
		b.Vectors[c.ID] = c.out
	}
	return g.lane.Pass(0, b)
}

// choose takes consecutive row numbers.
func (c *generatedColumn) choose(numbers []int64) error {
	c.choices = vector.Resize(c.choices, len(numbers))
	if c.Choosing == Draw {
		for i, n := range numbers {
			c.choices[i] = draw(c.Seed, n, c.Count)
		}
		return nil
	}
	if c.Choosing == Exhaust && uint64(numbers[len(numbers)-1]) > c.Count {
		return fmt.Errorf("column %s: the value of row %d %s for %s; give it a limit or a wider type", c.Name, c.Count+1, schema.Overflow.Cause, c.Type.Required())
	}
	next := uint64(numbers[0]-1) % c.Count
	for i := range c.choices {
		if c.choices[i], next = next, next+1; next == c.Count {
			next = 0
		}
	}
	return nil
}

func (c *generatedColumn) fill() {
	if len(c.Values) > 0 {
		c.rows = vector.Resize(c.rows, len(c.choices))
		for i, choice := range c.choices {
			c.rows[i] = int32(choice)
		}
		c.out.Take(c.listed, c.rows)
		return
	}
	c.out.Reset(len(c.choices))
	if !c.Start.IsInt64() || !c.value(c.Count-1).IsInt64() {
		for i, choice := range c.choices {
			c.out.SetInt128(i, c.value(choice))
		}
		return
	}
	// Every value lies between two that fit, so a product that wraps is put right by the sum.
	start, step := c.Start.Int64(), c.Step.Int64()
	for i, choice := range c.choices {
		c.out.Words[i] = start + int64(choice)*step
	}
}

func (g *Generated) value(choice uint64) schema.Int128 {
	distance, _ := g.Step.Mul(schema.Int128{Lo: choice})
	return g.Start.Add(distance)
}
