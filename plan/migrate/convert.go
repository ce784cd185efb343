package migrate

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

// DataStage converts wherever types differ. These say so in our functions.

var intermediate = schema.DecimalOf(schema.MaxPrecision, datastage.IntermediateScale)

// text returns a value as a string.
func (s *site) text(v value) value {
	switch t := v.kind(); {
	case v.problem != "" || t.IsString():
		return v
	case t.Kind == schema.Bool:
		return s.text(s.number(v))
	case t.Kind == schema.Binary:
		return call("from_bytes", v)
	case v.fixed() && t.IsNumber() && numeral().MatchString(v.text):
		return textOf(v.text)
	case t.Kind == schema.Decimal && s.basic:
		return call("suppress_zeros", v)
	case t.IsFloat() && s.basic:
		return call("suppress_zeros", cast(call("round", v, whole(basicPrecision)), intermediate))
	case t.Kind == schema.Decimal:
		return s.padded(v)
	case t.IsFloat():
		s.assume("A float is written with the fewest digits that read back; DataStage may write more, and an exponent")
	case t.IsTemporal() && s.Kind == datastage.Sequence && v.parameter == nil:
		return spoilt("a date or a time is used as BASIC's number for it")
	}
	return call("string", v)
}

// basicPrecision is the places with which BASIC writes a number.
const basicPrecision = 4

// padded returns DataStage's text of a decimal.
func (s *site) padded(v value) value {
	if !v.declared || v.kind().Kind != schema.Decimal {
		v = s.convert(v, intermediate)
	}
	s.assume("A decimal's text has a sign or a space, every digit of its type and, even with no places, a point")
	return call("decimal_to_string", v)
}

// number returns a value as one.
func (s *site) number(v value) value {
	switch t := v.kind(); {
	case t.Kind == schema.Bool && v.fixed():
		return whole(int(v.e.Value.Int.Lo))
	case t.Kind == schema.Bool:
		return choose(v, whole(1), whole(0))
	case !t.IsString():
		return v
	case v.fixed() && strings.TrimSpace(v.e.Value.Text) == "":
		s.assume("An empty string that is written where a number is needed is 0")
		return whole(0)
	case v.fixed():
		return numberOf(strings.TrimSpace(v.e.Value.Text))
	case s.basic:
		v = choose(call("==", s.unmarked(v), textOf("")), textOf("0"), s.unmarked(v))
	}
	v = cast(v, intermediate)
	v.declared = false
	return v
}

// unmarked returns a string without the line end that a command's output has.
func (s *site) unmarked(v value) value {
	if s.Kind == datastage.Sequence && strings.Contains(v.text, ".output") {
		return call("trim", v, textOf(" \n"))
	}
	return v
}

// integer returns a value as one, without its fraction.
func (s *site) integer(v value) value {
	if v = s.number(v); v.kind().IsInteger() {
		return v
	}
	return s.convert(v, schema.Of(schema.Int64))
}

// condition returns a value as a bool. Zero and the empty string are false.
func (s *site) condition(v value) value {
	switch t := v.kind(); {
	case t.IsString() && s.basic:
		return both(call("!=", v, textOf("")), call("!=", v, textOf("0")))
	case t.IsString():
		return call("!=", v, textOf(""))
	case t.IsNumber() && v.fixed():
		return truth(call("!=", v, whole(0)).e.Value.Int.Lo == 1)
	case t.IsNumber():
		return call("!=", v, whole(0))
	case t.Kind == schema.Null && v.problem == "":
		return truth(false)
	}
	return v
}

// convert returns a value in a type, or in a narrower one that reads the same. A fraction is cut; anything else that does not fit rejects the row.
func (s *site) convert(v value, to schema.Type) value {
	if to = to.Required(); to.Kind == schema.Char && v.kind().Required() != to && !s.padsWithSpaces() {
		s.assume("APT_STRING_PADCHAR was not set for the project, so a fixed string was padded with zero bytes; those are left out")
		to.Kind = schema.String
	}
	switch from := v.kind().Required(); {
	case v.problem != "":
		return v
	case to.Kind == schema.Null:
		return spoilt("vectors and subrecords are not supported")
	case from.Kind == schema.Null:
		return cast(v, to)
	case to.IsString():
		v = s.fitted(s.text(v), to)
	case to.IsNumber():
		v = s.number(v)
		if from = v.kind(); to.IsExact() && (from.IsFloat() || from.Scale > to.Scale) {
			v = cut(v, to.Scale, "trunc_zero")
		}
	case to.Kind == schema.Binary && from.IsString():
		return call("to_bytes", v)
	case to.IsTemporal() && from.IsNumber():
		return spoilt("a number is used as a %s", to.Kind)
	}
	from := v.kind().Required()
	if from == to || to.Holds(from) && (to.Kind == schema.String && from.Kind == schema.String || to.IsInteger() && from.IsInteger()) {
		v.declared = true
		return v
	}
	return cast(v, to)
}

// fitted cuts a constant that is too long for a type, as DataStage did for every row.
func (s *site) fitted(v value, to schema.Type) value {
	if v.fixed() && to.Length > 0 && utf8.RuneCountInString(v.e.Value.Text) > to.Length {
		s.find("the constant %s is cut to the %d characters of its column", oneLine(v.text), to.Length)
		return textOf(string([]rune(v.e.Value.Text)[:to.Length]))
	}
	return v
}

// padsWithSpaces reports whether the job sets the padding of fixed strings to a space, itself or by a set.
func (u *unit) padsWithSpaces() bool {
	declared := slices.Clone(u.design.Parameters)
	for _, p := range u.design.Parameters {
		if p.Type == datastage.Set {
			declared = append(declared, u.project.set(p.Name).design.Parameters...)
		}
	}
	return slices.ContainsFunc(declared, func(p datastage.Parameter) bool {
		return p.Name == "$APT_STRING_PADCHAR" && slices.Contains([]string{" ", "0x20", `\x20`, "' '", projectDefault}, p.Default)
	})
}

// cut rounds to some places, by one of DataStage's modes.
func cut(v value, places int, mode string) value {
	name, args := map[string]string{"trunc_zero": "trunc", "round_inf": "round", "ceil": "ceil", "floor": "floor"}[mode], []value{v}
	if name == "" {
		return spoilt("%s is no rounding mode", mode)
	}
	if places > 0 {
		args = append(args, whole(places))
	}
	return call(name, args...)
}

// store is convert for a column: it also drops a fraction of a second that the column cannot hold, and rejects a null that it cannot.
func (s *site) store(v value, c datastage.Column) value {
	sure := v.sure
	if v = s.convert(v, c.Type); v.fine && !c.Microseconds && (c.Type.Kind == schema.Time || c.Type.Kind == schema.Timestamp) {
		v = call("start_of", v, textOf("second"))
	}
	if v.sure = sure; v.kind().Nullable && !c.Type.Nullable {
		if v.e.Fixed() {
			return spoilt("a null is given to a column that cannot hold one")
		}
		v = call("required", v)
	}
	v.declared, v.fine = true, c.Microseconds
	return v
}

// typeDefault returns what DataStage gives a column that cannot be null, where there is no row.
func typeDefault(t schema.Type) value {
	switch {
	case t.IsNumber():
		return whole(0)
	case t.Kind == schema.Binary:
		return call("binary", textOf(""))
	case t.IsTemporal():
		return cast(textOf(map[schema.Kind]string{schema.Date: "0001-01-01", schema.Time: "00:00:00", schema.Timestamp: "0001-01-01 00:00:00"}[t.Kind]), t.Required())
	}
	return textOf("")
}

// related reports whether two types meet in one without a conversion that we would have to write.
func related(a, b schema.Type) bool {
	_, ok := schema.Common(a, b)
	return ok
}

// alike converts two values to types that can be compared, or chosen between.
func (s *site) alike(a, b value, comparing bool) (_, _ value) {
	x, y := a.kind(), b.kind()
	switch {
	case a.problem != "" || b.problem != "" || related(x, y):
		return a, b
	case x.Kind == schema.Bool || y.Kind == schema.Bool:
		if x.Kind == schema.Bool {
			return s.alike(s.number(a), b, comparing)
		}
		return s.alike(a, s.number(b), comparing)
	case y.IsString() || x.Kind == schema.Timestamp && y.Kind == schema.Date:
		b, a = s.alike(b, a, comparing)
		return a, b
	case x.Kind == schema.Date && y.Kind == schema.Timestamp:
		return call("timestamp", a), b
	case !x.IsString():
		return a, b
	case y.IsTemporal() && (comparing || a.fixed()) && (!a.fixed() || s.convert(a, y).problem == ""):
		return s.convert(a, y), b
	case y.IsNumber() && comparing && (!a.fixed() || strings.TrimSpace(a.e.Value.Text) != "" && s.number(a).problem == ""):
		return s.number(a), b
	}
	return a, s.text(b)
}
