package sequence

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

func setKind() Kind {
	return Kind{
		Name: "set", New: func() Spec { return &Set{} },
		Doc: "Gives names to values, which later steps read as `step.NAME.VALUE`. Each is a row expression, so it can call the project's functions, and use those above it by name.",
		Example: `step "set" "names" {
  values {
    yesterday = "add_days(param.day, -1)"
    file      = "'orders_' + format(yesterday, '%yyyy%mm%dd') + '.csv'"
  }
}`,
	}
}

// Set is a step that computes values.
type Set struct {
	Values lang.Assignments `hcl:"values" doc:"The names and their expressions. With none, the step only joins its triggers."`
	Common

	Results map[string]*string // once it is bound
}

func (s *Set) derive(d *deriving) {
	s.Results = map[string]*string{}
	earlier, scope := map[string]*expr.Expr{}, d.expressions()
	scope.Name = func(name lang.Label) *expr.Expr {
		if e, defined := earlier[name.Name]; defined {
			return e
		}
		return d.noColumn(name)
	}
	for _, a := range s.Values {
		e := scope.Compile(&a.Value)
		switch earlier[a.Name] = nil; {
		case slices.ContainsFunc(everyStepValues, func(v Value) bool { return v.Name == a.Name }):
			d.diags.Error(diag.DuplicateName, a.At, "every step has a %s of its own", a.Name).WithFix("Choose another name.")
		case e == nil:
			s.unsound = true
		case e.Type.Kind == schema.Null:
			d.diags.Error(diag.TypeMismatch, a.At, "%s is always nil, so it has no type", a.Name).WithFix("Give it one, as in string(nil).")
		default:
			earlier[a.Name], s.gives = expr.ParameterOf(a.Name, e.Type, schema.Value{}, false), append(s.gives, Value{Name: a.Name, Type: e.Type})
			if value := d.evaluate(e, a.Value.At); value != nil {
				if earlier[a.Name], s.Results[a.Name] = expr.ParameterOf(a.Name, e.Type, *value, true), nil; !value.Null {
					s.Results[a.Name] = new(schema.Format(e.Type, *value))
				}
			} else if d.known != nil {
				return
			}
		}
	}
}

// Describe implements Spec.
func (s *Set) Describe() string {
	var names []string
	for _, a := range s.Values {
		names = append(names, a.Name)
	}
	return strings.Join(names, ", ")
}
