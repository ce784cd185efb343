// Package expr holds typed row expressions, the catalogue of functions, and
// the vector kernels that evaluate them. Expressions are typed as they are built.
package expr

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Form is how an expression gets its value.
type Form uint8

// The forms. The last four skip the faults of an operand whose value does not matter.
const (
	Column Form = iota
	Literal
	Unknown // a parameter that has no value yet; it can be planned but not run
	Call
	If // condition, then, else
	Coalesce
	And
	Or
)

// Expr is a typed expression. It does not change once built.
type Expr struct {
	Form      Form
	Type      schema.Type
	Column    vector.ID
	Value     schema.Value
	Function  *Function
	Args      []*Expr
	Text      string // as the author wrote it
	Parameter string // of an Unknown, or of a Literal that is just its value
	// Written is set where a constant was folded, or a call's arguments converted: it is the expression
	// before that. It is for the oracle, which trusts neither, and cannot be evaluated.
	Written *Expr

	kernel   func() kernel // nil where the value is that of the first argument
	mayFail  bool
	implied  bool // the author did not write it: it is a step of the call that takes it
	variable bool // a literal that comes from a parameter
}

// ColumnOf returns a reference to a column.
func ColumnOf(id vector.ID, t schema.Type) *Expr { return &Expr{Form: Column, Type: t, Column: id} }

// LiteralOf returns a constant.
func LiteralOf(t schema.Type, v schema.Value) *Expr {
	return &Expr{Form: Literal, Type: t.OrNull(v.Null), Value: v}
}

// ParameterOf returns a parameter's value. Unlike a literal's, its type does not depend on that value.
func ParameterOf(name string, t schema.Type, v schema.Value, known bool) *Expr {
	if !known {
		return &Expr{Form: Unknown, Type: t, Text: name, Parameter: name}
	}
	return &Expr{Form: Literal, Type: t, Value: v, Text: name, Parameter: name, variable: true}
}

// Fixed reports whether e is a constant that no parameter can change, so that its value may decide types.
func (e *Expr) Fixed() bool { return e.Form == Literal && !e.variable }

// BoolOf returns true or false.
func BoolOf(b bool) *Expr { return LiteralOf(boolType, schema.IntValue(vector.Bit(b))) }

// Nil returns the null that has no type yet.
func Nil() *Expr { return LiteralOf(schema.Of(schema.Null), schema.Value{Null: true}) }

var (
	boolType      = schema.Of(schema.Bool)
	intType       = schema.Of(schema.Int64)
	floatType     = schema.Of(schema.Float64)
	stringType    = schema.Of(schema.String)
	dateType      = schema.Of(schema.Date)
	int32Type     = schema.Of(schema.Int32)
	uint64Type    = schema.Of(schema.Uint64)
	binaryType    = schema.Of(schema.Binary)
	timeType      = schema.Of(schema.Time)
	timestampType = schema.Of(schema.Timestamp)
)

// Any reports whether test holds for e or any part of it.
func (e *Expr) Any(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Any(test) })
}

// MayFail reports whether some row could be rejected by e.
func (e *Expr) MayFail() bool {
	return e.mayFail || (e.Function == nil || !e.Function.Catches) && slices.ContainsFunc(e.Args, (*Expr).MayFail)
}

// ReadsRun reports whether e reads a fact of the run or the partition, and so has no value when planning.
func (e *Expr) ReadsRun() bool {
	return e.Any(func(part *Expr) bool { return part.Function != nil && part.Function.readsRun })
}

// ReadsPartition reports whether e depends on how rows are partitioned.
func (e *Expr) ReadsPartition() bool {
	return e.Any(func(part *Expr) bool { return part.Function != nil && part.Function.ReadsPartition })
}

// Columns returns the columns that e reads.
func (e *Expr) Columns() []vector.ID {
	var ids []vector.ID
	e.Any(func(part *Expr) bool {
		if part.Form == Column && !slices.Contains(ids, part.Column) {
			ids = append(ids, part.Column)
		}
		return false
	})
	return ids
}

// Reads reports whether e reads a column.
func (e *Expr) Reads(id vector.ID) bool { return slices.Contains(e.Columns(), id) }

// Choose returns yes where condition is true, and no where it is false or null.
func Choose(condition, yes, no *Expr) (*Expr, error) {
	if condition.Type.Kind != schema.Bool {
		return nil, fmt.Errorf("a condition must be a bool, but this is %s", condition.Type)
	}
	yes, no, t, err := unify(yes, no)
	return &Expr{Form: If, Type: t, Args: []*Expr{condition, yes, no}}, err
}

// OrElse returns value, or fallback where that is null.
func OrElse(value, fallback *Expr) (*Expr, error) {
	value, fallback, t, err := unify(value, fallback)
	if err != nil {
		return nil, err
	}
	return &Expr{Form: Coalesce, Type: t.OrNull(value.Type.Nullable && fallback.Type.Nullable), Args: []*Expr{value, fallback}}, nil
}

// BothOf returns the three-valued and of two bools.
func BothOf(a, b *Expr) (*Expr, error) { return logical(And, a, b) }

// EitherOf returns the three-valued or of two bools.
func EitherOf(a, b *Expr) (*Expr, error) { return logical(Or, a, b) }

func logical(form Form, a, b *Expr) (*Expr, error) {
	for _, operand := range []*Expr{a, b} {
		if form == Or && operand.Type.Kind == schema.String {
			return nil, fmt.Errorf("both sides must be bools, but one is %s; texts are joined with +", operand.Type)
		} else if operand.Type.Kind != schema.Bool && operand.Type.Kind != schema.Null {
			return nil, fmt.Errorf("both sides must be bools, but one is %s", operand.Type)
		}
	}
	return &Expr{Form: form, Type: boolType.OrNull(a.Type.Nullable || b.Type.Nullable), Args: []*Expr{a, b}}, nil
}
