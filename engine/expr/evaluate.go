package expr

import (
	"slices"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Facts is what functions may know besides their arguments.
type Facts struct {
	Partition, Partitions   int
	Job, Environment, Stage string
	Started                 int64 // when the run began, as a timestamp in UTC
	MemoryLimit             int64 // 0 is none
}

// Evaluator evaluates one expression for one goroutine. Every part is computed
// for every row, in straight loops; the faults of branches not taken are then dropped.
type Evaluator struct {
	Facts
	root     *call
	faults   []Fault
	branches []branch // that enclose the part being evaluated
}

// branch is the rows where choice equals taken.
type branch struct {
	choice []int64
	taken  int64
}

// kernel fills c.out from c.args. c.out has its length and, unless the function sees nulls, its nulls.
type kernel func(c *call)

// call is one part of an expression, with its storage.
type call struct {
	*Expr
	evaluator *Evaluator
	children  []*call
	run       kernel
	args      []*vector.Vector
	out       vector.Vector
	constant  vector.Vector
	choice    []int64
	scratch   []byte
	claimed   []Fault
	earlier   int // how many faults there were before the arguments were evaluated
}

// NewEvaluator prepares to evaluate e.
func NewEvaluator(e *Expr) *Evaluator {
	ev := &Evaluator{}
	ev.root = ev.prepare(e)
	return ev
}

func (ev *Evaluator) prepare(e *Expr) *call {
	c := &call{Expr: e, evaluator: ev, args: make([]*vector.Vector, len(e.Args))}
	c.out.Class = vector.ClassOf(e.Type)
	c.constant.Class = c.out.Class
	for _, arg := range e.Args {
		c.children = append(c.children, ev.prepare(arg))
	}
	if e.kernel != nil {
		c.run = e.kernel()
	}
	return c
}

// Size returns the bytes of storage that the evaluator holds.
func (ev *Evaluator) Size() int { return ev.root.size() }

func (c *call) size() int {
	size := c.out.Size() + cap(c.scratch)
	for _, child := range c.children {
		size += child.size()
	}
	return size
}

// Evaluate returns the value for each row of b, and the faults, a row's first cause first.
// Both last until the next call, and no longer than b.
func (ev *Evaluator) Evaluate(b *vector.Batch) (*vector.Vector, []Fault) {
	ev.faults = ev.faults[:0]
	v := ev.root.evaluate(b)
	return v, ev.faults
}

func (c *call) evaluate(b *vector.Batch) *vector.Vector {
	switch c.Form {
	case Column:
		return b.Vectors[c.Column]
	case Literal:
		if c.constant.Len() < b.Rows {
			c.constant.Fill(b.Rows, c.Value)
		}
		c.out.Window(&c.constant, 0, b.Rows)
	case If:
		c.choice = Truth(c.choice, c.children[0].evaluate(b))
		c.out.Blend(c.choice, c.branch(1, b, 1), c.branch(2, b, 0))
	case Coalesce:
		value := c.children[0].evaluate(b)
		if !value.HasNulls() {
			return value
		}
		c.choice = vector.Resize(c.choice, b.Rows)
		for i, null := range value.Nulls {
			c.choice[i] = vector.Bit(null)
		}
		c.out.Blend(c.choice, c.branch(1, b, 1), value)
	case And:
		c.logical(b, 0)
	case Or:
		c.logical(b, 1)
	case Call:
		return c.callFunction(b)
	case Unknown:
		panic("a parameter has no value: " + c.Text)
	}
	return &c.out
}

func (c *call) callFunction(b *vector.Batch) *vector.Vector {
	c.earlier = len(c.evaluator.faults)
	for i, child := range c.children {
		c.args[i] = child.evaluate(b)
	}
	if c.run == nil {
		return c.args[0]
	}
	c.out.Reset(b.Rows)
	if !c.Function.seesNulls {
		for _, arg := range c.args {
			c.out.AddNulls(arg)
		}
		if len(c.args) > 1 && len(c.evaluator.faults) > c.earlier {
			c.claimImpliedFaults()
		}
	}
	c.run(c)
	return &c.out
}

// claimImpliedFaults treats a fault in converting an argument as the call's own:
// it comes after those of all the arguments, and a null one leaves none.
func (c *call) claimImpliedFaults() {
	ev := c.evaluator
	c.claimed = c.claimed[:0]
	others := slices.DeleteFunc(ev.faults[c.earlier:], func(f Fault) bool {
		implied := c.implies(f.at)
		if implied && !c.out.IsNull(int(f.Row)) {
			c.claimed = append(c.claimed, f)
		}
		return implied
	})
	ev.faults = append(ev.faults[:c.earlier+len(others)], c.claimed...)
}

func (c *call) implies(part *call) bool {
	return slices.ContainsFunc(c.children, func(child *call) bool { return child.implied && (child == part || child.implies(part)) })
}

// branch evaluates an operand that matters only where c.choice is taken.
func (c *call) branch(operand int, b *vector.Batch, taken int64) *vector.Vector {
	ev := c.evaluator
	before := len(ev.faults)
	ev.branches = append(ev.branches, branch{c.choice, taken})
	v := c.children[operand].evaluate(b)
	ev.branches = ev.branches[:len(ev.branches)-1]
	kept := slices.DeleteFunc(ev.faults[before:], func(f Fault) bool { return c.choice[f.Row] != taken })
	ev.faults = ev.faults[:before+len(kept)]
	return v
}

// skips reports whether a row's value does not matter: it is null, or in a branch that is not taken.
func (c *call) skips(row int) bool {
	for _, b := range c.evaluator.branches {
		if b.choice[row] != b.taken {
			return true
		}
	}
	return c.out.IsNull(row)
}

// logical is And or Or: decisive is the value of one side that settles the result.
func (c *call) logical(b *vector.Batch, decisive int64) {
	left := c.children[0].evaluate(b)
	c.choice = vector.Resize(c.choice, b.Rows)
	settled := c.choice
	for i, w := range left.Words {
		settled[i] = vector.Bit(w == decisive)
	}
	clearNulls(settled, left)
	right := c.branch(1, b, 0)
	c.out.Reset(b.Rows)
	c.out.AddNulls(left)
	c.out.AddNulls(right)
	words := c.out.Words
	for i, w := range right.Words {
		words[i] = vector.Bit(w == decisive)
	}
	clearNulls(words, right)
	for i := range words {
		words[i] = (words[i] | settled[i]) ^ decisive ^ 1
	}
	for i := range c.out.Nulls {
		c.out.Nulls[i] = c.out.Nulls[i] && words[i] != decisive
	}
}

func clearNulls(words []int64, v *vector.Vector) {
	for i, null := range v.Nulls {
		words[i] &^= vector.Bit(null)
	}
}

// Truth returns, in dst's storage, 1 where a bool vector is true and 0 where it is false or null.
func Truth(dst []int64, v *vector.Vector) []int64 {
	dst = vector.Resize(dst, v.Len())
	for i, w := range v.Words {
		dst[i] = w & 1
	}
	clearNulls(dst, v)
	return dst
}

// fail records a fault, unless the row's result is null anyway.
func (c *call) fail(row int, problem *schema.Problem) {
	c.out.Words[row] = 0
	if !c.out.IsNull(row) {
		c.evaluator.faults = append(c.evaluator.faults, Fault{int32(row), problem, c})
	}
}

// Fold replaces a constant expression with its value. If that fails, it returns e and why.
func Fold(e *Expr) (folded *Expr, failure string) {
	if e.Form == Literal || e.ReadsRun() || e.Any(func(part *Expr) bool { return part.Form == Column || part.Form == Unknown }) {
		return e, ""
	}
	v, faults := NewEvaluator(e).Evaluate(&vector.Batch{Rows: 1})
	if len(faults) > 0 {
		return e, string(faults[0].AppendDetail(nil))
	}
	variable := e.Any(func(part *Expr) bool { return part.variable })
	return &Expr{Form: Literal, Type: e.Type, Value: v.Value(0), Text: e.Text, Written: e, variable: variable}, ""
}
