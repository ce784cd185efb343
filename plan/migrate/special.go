package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/orchestrate"
)

// trimOptions has the rule for each of Trim's.
var trimOptions = map[string]string{
	"A": "replace(a, first(b), '')", "L": "trim_left(a, first(b))", "T": "trim_right(a, first(b))", "B": "trim(a, first(b))",
	"R": "squeeze(a, first(b))", "D": "squeeze(a)", "F": "trim_left(a)", "E": "trim_right(a)",
}

// applySpecial calls the functions whose meaning depends on an option, or on the column that they are for.
func (ev evaluation) applySpecial(name string, args []value) (_ value, found bool) {
	// option returns an argument that must be a constant, or "" if it is left out. Any other is no option that is known.
	option := func(i int) string {
		switch {
		case i >= len(args):
			return ""
		case args[i].fixed() && args[i].kind().IsString():
			return strings.TrimSpace(args[i].e.Value.Text)
		}
		return args[i].text
	}
	switch n := len(args); {
	case n == 0:
	case name == "trim" && n == 3 && trimOptions[strings.ToUpper(option(2))] != "":
		ev.assume("Trim's options are those of BASIC")
		return ev.follow(trimOptions[strings.ToUpper(option(2))], []value{ev.text(args[0]), ev.text(args[1])}, ev.target), true
	case name == "compare" && n == 3:
		return call(lo.Ternary(strings.EqualFold(option(2), "R"), "compare_natural", "compare"), ev.text(args[0]), ev.text(args[1])), true
	case name == "decimaltostring" && n <= 2:
		return ev.decimalToString(ev.number(args[0]), option(1)), true
	case slices.Contains([]string{"decimaltodecimal", "stringtodecimal", "dfloattodecimal"}, name) && n <= 2:
		return ev.toDecimal(args[0], cmp.Or(option(1), "trunc_zero")), true
	case name == "int32fromdecimal" && n <= 2:
		return cast(cut(ev.number(args[0]), 0, cmp.Or(option(1), "trunc_zero")), schema.Of(schema.Int32)), true
	case name == "isvalid" && n >= 2:
		return ev.isValid(option(0), ev.text(args[1]), args[2:]), true
	case name == "getenvironment" && args[0].fixed():
		return ev.use(ev.declare(datastage.Parameter{Name: "$" + strings.TrimPrefix(option(0), "$"), Default: fromEnv})), true
	case name == "conversion" && n == 3:
		return ev.applyCode(strings.ToLower(option(2))+"conv", args[0], option(1))
	case n == 2:
		return ev.applyCode(name, args[0], option(1))
	}
	return value{}, false
}

// applyCode calls the functions that take one of BASIC's codes.
func (ev evaluation) applyCode(name string, v value, code string) (_ value, found bool) {
	switch name {
	case "oconv":
		return ev.oconv(v, code), true
	case "iconv":
		return ev.iconv(v, code), true
	case "fmt":
		return ev.justify(v, code), true
	}
	return value{}, false
}

func (s *site) decimalToString(v value, options string) value {
	switch {
	case strings.Contains(options, "suppress_zero"):
		if v.kind().IsFloat() {
			v = s.convert(v, intermediate)
		}
		return call("suppress_zeros", v)
	case options == "fix_zero":
		s.assume("DecimalToString with fix_zero writes the 38 digits of an intermediate result, as in IBM's examples")
		v.declared = false
	case options != "":
		return spoilt("%s is no option of DecimalToString", options)
	}
	return s.padded(v)
}

// toDecimal rounds to the scale of the column that the derivation is for or, if that is no decimal, of an intermediate result.
func (ev evaluation) toDecimal(v value, options string) value {
	mode, to := strings.Trim(strings.ReplaceAll(options, "fix_zero", ""), ", "), ev.target
	if !to.IsExact() {
		to = intermediate
	}
	if v = ev.number(v); v.kind().IsFloat() || v.kind().Scale > to.Scale {
		v = cut(v, to.Scale, cmp.Or(strings.ToLower(mode), "trunc_zero"))
	}
	if v.kind().IsFloat() && ev.target.IsExact() {
		return cast(v, to)
	} else if v.kind().IsFloat() {
		return cast(v, intermediate)
	}
	return v
}

func (s *site) isValid(typeName string, v value, format []value) value {
	t, err := orchestrate.ParseType(typeName)
	if strings.EqualFold(typeName, "decimal") {
		t, err = intermediate, nil
	}
	if err != nil {
		return spoilt("IsValid: %v", err)
	}
	constant := v.fixed()
	switch {
	case len(format) > 0 && t.IsTemporal():
		v = call(t.Kind.String(), v, s.argument(format[0], 'f', ""))
	case t.Kind == schema.Date: // ours reads other spellings too
		v = call("date", v, textOf("%yyyy-%mm-%dd"))
	default:
		v = cast(v, t)
	}
	if constant && v.problem != "" {
		return truth(false)
	}
	return call("is_not_null", call("try", v))
}
