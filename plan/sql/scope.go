package sql

import (
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Scope computes values for each row of a table. Each is named once and then referred to,
// so that the SQL grows no faster than the expression.
type Scope struct {
	*Script
	layers  [][]Named      // of definitions; each reads only those before it
	layer   map[int]int    // by a value's number
	names   map[string]int // by a value's SQL
	columns map[vector.ID]string
}

// NewScope returns a scope with no values yet.
func (s *Script) NewScope() *Scope {
	return &Scope{Script: s, layer: map[int]int{}, names: map[string]int{}, columns: map[vector.ID]string{}}
}

// ValuePrefix and a number start the name of every value.
const ValuePrefix = "_v"

func (s *Script) newValue() (number int, name string) {
	s.values++
	return s.values, ValuePrefix + strconv.Itoa(s.values)
}

// Let names a value. It is computed for every row, so it must raise no error, not even on a null.
func (s *Scope) Let(value string) string {
	if !strings.ContainsFunc(value, func(r rune) bool { return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') }) {
		return value
	}
	if number, named := s.names[value]; named {
		return ValuePrefix + strconv.Itoa(number)
	}
	depth := 0
	for _, after := range strings.Split(value, ValuePrefix)[1:] {
		number, _ := strconv.Atoi(after[:len(after)-len(strings.TrimLeft(after, "0123456789"))])
		if layer, ours := s.layer[number]; ours {
			depth = max(depth, layer+1)
		}
	}
	if depth == len(s.layers) {
		s.layers = append(s.layers, nil)
	}
	number, name := s.newValue()
	s.layer[number], s.names[value], s.layers[depth] = depth, number, append(s.layers[depth], Named{value, name})
	return name
}

// Called gives a value's name a word by which a reader may know it, unless it has one, and returns that name.
func (s *Script) Called(word, name string) string {
	if s.hints[name] == "" {
		s.hints[name] = word
	}
	return name
}

// Word returns what a value's name is Called, if anything.
func (s *Script) Word(name string) string { return s.hints[name] }

// Over returns a table with the scope's values added.
func (s *Scope) Over(table string) string {
	for _, layer := range s.layers {
		table = s.Extended(table, layer)
	}
	return table
}

// Result is a value that may have failed, and is then arbitrary.
type Result struct {
	Operand
	Fault string // as in Outcome
}

// Constant returns a literal.
func (s *Script) Constant(t schema.Type, v schema.Value) Operand {
	return Operand{SQL: s.Literal(t, v), Type: t.OrNull(v.Null), Known: &v, literal: true}
}

// Text returns a string literal.
func (s *Script) Text(text string) Operand {
	return s.Constant(schema.Of(schema.String), schema.Value{Text: text})
}

// Cast gives a value a type that is known to hold it.
func (s *Script) Cast(value string, t schema.Type) string {
	return "CAST(" + value + " AS " + s.Type(t) + ")"
}

// Call applies a function's rule. A null argument makes the result null.
func (s *Scope) Call(name string, result schema.Type, args ...Operand) Result {
	var present []string
	for _, arg := range args {
		if arg.Type.Kind == schema.Null {
			return Result{Operand: s.Constant(result, schema.Value{Null: true})}
		}
		if arg.Type.Nullable {
			present = append(present, arg.SQL+" IS NOT NULL")
		}
	}
	result.Nullable = result.Nullable || len(present) > 0
	return s.apply(s.Function(name), &Call{Scope: s, Name: name, Args: args, Type: result}, present)
}

// apply computes a call where some conditions hold.
func (s *Scope) apply(rule Rule, call *Call, conditions []string) Result {
	if rule == nil {
		s.Refuse("the function "+call.Name, call.Name)
		return Result{Operand: s.Constant(call.Type, schema.Value{Null: true})}
	}
	outcome := rule(call)
	if outcome.Fault != "" {
		outcome.Fault = s.Called("fault", s.Let(Where(All(conditions...), outcome.Fault)))
		conditions = append(conditions, outcome.Fault+" IS NULL")
	}
	if !outcome.Typed {
		outcome.Value = s.Cast(outcome.Value, call.Type)
	}
	return Result{Operand{SQL: s.Let(Where(All(conditions...), outcome.Value)), Type: call.Type}, outcome.Fault}
}

// Convert converts a value as the function named for a type does. A format, if there is one, reads its text.
func (s *Scope) Convert(value Operand, to schema.Type, format *schema.TimeFormat) Result {
	to.Nullable = value.Type.Nullable
	switch {
	case format != nil:
		return s.Call(to.Kind.String(), to, value, s.Text(format.String()))
	case value.Type == to:
		return Result{Operand: value}
	}
	return s.Call(to.Kind.String(), to, value)
}

// Import takes a record apart, as an Oracle alone can.
func (s *Scope) Import(record Operand, layout Layout) (values []string, fault string) {
	return s.oracle.Import(s, record, layout)
}

// Spell returns a value's text, in a format if there is one.
func (s *Scope) Spell(value Operand, format *schema.TimeFormat) Operand {
	if format != nil {
		return s.Call("format", schema.Of(schema.String), value, s.Text(format.String())).Operand
	}
	return s.Convert(value, schema.Of(schema.String), nil).Operand
}

// Where returns a value that is null unless a condition, if there is one, is true. No value stays none.
func Where(condition, value string) string {
	if condition == "" || value == "" {
		return value
	}
	return "CASE WHEN " + condition + " THEN " + value + " END"
}

// Rejects returns the fault of the first true condition, from pairs of a condition and a reason of ours.
func Rejects(conditionsAndReasons ...string) string {
	fault := "CASE"
	for pair := range slices.Chunk(conditionsAndReasons, 2) {
		fault += " WHEN " + pair[0] + " THEN '" + pair[1] + "'"
	}
	return fault + " END"
}

// First returns the first of some faults that is not null, or none if none can be.
func First(faults ...string) string {
	if faults = stated(faults); len(faults) > 1 {
		return "coalesce(" + strings.Join(faults, ", ") + ")"
	}
	return strings.Join(faults, "")
}

// All returns the conjunction of those conditions that are not empty.
func All(conditions ...string) string { return strings.Join(stated(conditions), " AND ") }

func stated(parts []string) []string {
	return slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
}
