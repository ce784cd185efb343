package aggregate

import (
	"math/big"
	"slices"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// stateful is an accumulator that knows more of a group than its result shows. For the others, such as min, adding results is merging.
type stateful interface {
	stateTypes(result schema.Type) []schema.Type
	export(dst []*vector.Vector, low, high int)
	// restore gives each of the groups, which are all and empty, the state in its row.
	restore(groups []int32, src []*vector.Vector)
}

// StateOf returns the types of the columns that carry a group's state to another process. A Shedder has none.
func StateOf(a Accumulator, result schema.Type) []schema.Type {
	if s, ok := a.(stateful); ok {
		return s.stateTypes(result)
	}
	return []schema.Type{result}
}

// Export makes those columns the states of some groups.
func Export(a Accumulator, dst []*vector.Vector, low, high int) {
	if s, ok := a.(stateful); ok {
		s.export(dst, low, high)
	} else {
		a.Result(dst[0], low, high)
	}
}

// Import makes an accumulator's groups the rows of those columns, which count from 0.
func Import(a Accumulator, rows []int32, src []*vector.Vector) {
	a.Resize(0)
	a.Resize(len(rows))
	if s, ok := a.(stateful); ok {
		s.restore(rows, src)
	} else {
		a.Add(rows, src[0])
	}
}

// plain is a state that is only words. Each goes in a column, which packs well.
type plain interface {
	int64 | exactTotal | exactMoments | floatWords
}

func wordsOf[T plain]() []schema.Type {
	return slices.Repeat([]schema.Type{schema.Of(schema.Int64)}, len(vector.View[int64](make([]T, 1))))
}

func scatter[T plain](dst []*vector.Vector, states []T) {
	words := vector.View[int64](states)
	for at, v := range dst {
		v.Reset(len(states))
		for row := range v.Words {
			v.Words[row] = words[row*len(dst)+at]
		}
	}
}

func gather[T plain](states []T, src []*vector.Vector) {
	words := vector.View[int64](states)
	for at, v := range src {
		for row, word := range v.Words[:len(states)] {
			words[row*len(src)+at] = word
		}
	}
}

func (*Counter) stateTypes(schema.Type) []schema.Type         { return wordsOf[int64]() }
func (c *Counter) export(dst []*vector.Vector, low, high int) { scatter(dst, c.Counts[low:high]) }
func (c *Counter) restore(_ []int32, src []*vector.Vector)    { gather(c.Counts, src) }

func (*exactSum) stateTypes(schema.Type) []schema.Type         { return wordsOf[exactTotal]() }
func (s *exactSum) export(dst []*vector.Vector, low, high int) { scatter(dst, s.totals[low:high]) }
func (s *exactSum) restore(_ []int32, src []*vector.Vector)    { gather(s.totals, src) }

func (*picker) stateTypes(result schema.Type) []schema.Type {
	return []schema.Type{result, schema.Of(schema.Int64)}
}

func (p *picker) export(dst []*vector.Vector, low, high int) {
	p.Result(dst[0], low, high)
	dst[1].Reset(high - low)
	for i, kept := range p.picks[low:high] {
		dst[1].Words[i] = p.sign * kept.rank
	}
}

func (p *picker) restore(groups []int32, src []*vector.Vector) {
	p.SetPositions(src[1].Words)
	p.Add(groups, src[0])
}

// floatWords is a floatTotal but for its tail, which has a column of bytes before them.
type floatWords struct {
	limbs      [keptLimbs]schema.Int128
	top, count int64
}

func floatTypes() []schema.Type {
	return append([]schema.Type{schema.Of(schema.Binary)}, wordsOf[floatWords]()...)
}

func exportFloats(dst []*vector.Vector, low, high int, of func(group int) *floatTotal) {
	states := make([]floatWords, high-low)
	dst[0].Reset(len(states))
	for i := range states {
		t := of(low + i)
		tail, _ := t.tail.GobEncode() // it never fails, and is empty for nil
		states[i] = floatWords{t.limbs, int64(t.top), t.count}
		dst[0].SetText(i, tail)
	}
	scatter(dst[1:], states)
}

func restoreFloats(groups int, src []*vector.Vector, of func(group int) *floatTotal) {
	states := make([]floatWords, groups)
	gather(states, src[1:])
	for i, s := range states {
		*of(i) = floatTotal{limbs: s.limbs, top: int(s.top), count: s.count}
		if tail := src[0].Text(i); len(tail) > 0 {
			of(i).tail = new(big.Int)
			_ = of(i).tail.GobDecode(tail) // the same program made it
		}
	}
}

func (s *floatSum) totalOf(group int) *floatTotal      { return &s.totals[group] }
func (*floatSum) stateTypes(schema.Type) []schema.Type { return floatTypes() }
func (s *floatSum) export(dst []*vector.Vector, low, high int) {
	exportFloats(dst, low, high, s.totalOf)
}
func (s *floatSum) restore(groups []int32, src []*vector.Vector) {
	restoreFloats(len(groups), src, s.totalOf)
}

func (s *spread) sumOf(group int) *floatTotal     { return &s.float[group].sum }
func (s *spread) squaresOf(group int) *floatTotal { return &s.float[group].squares }

func (s *spread) stateTypes(schema.Type) []schema.Type {
	if s.arg.IsFloat() {
		return slices.Repeat(floatTypes(), 2)
	}
	return wordsOf[exactMoments]()
}

func (s *spread) export(dst []*vector.Vector, low, high int) {
	if !s.arg.IsFloat() {
		scatter(dst, s.exact[low:high])
		return
	}
	exportFloats(dst[:len(dst)/2], low, high, s.sumOf)
	exportFloats(dst[len(dst)/2:], low, high, s.squaresOf)
}

func (s *spread) restore(groups []int32, src []*vector.Vector) {
	if !s.arg.IsFloat() {
		gather(s.exact, src)
		return
	}
	restoreFloats(len(groups), src[:len(src)/2], s.sumOf)
	restoreFloats(len(groups), src[len(src)/2:], s.squaresOf)
}
