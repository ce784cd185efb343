package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

// evaluation translates one of DataStage's expressions.
type evaluation struct {
	*site
	target schema.Type      // of the column that it is for, if any, from which the decimal functions take their scale
	locals map[string]value // in a rule or a routine
	native bool             // in a rule, whose calls are of our functions
	depth  int              // of routines
}

func parse(text string) (*datastage.Expression, value) {
	e, err := datastage.ParseExpression(text)
	if err != nil {
		return nil, spoilt("it cannot be parsed: %v", err)
	}
	return e, value{}
}

// expression translates a text.
func (s *site) expression(text string) value {
	e, failure := parse(text)
	if e == nil {
		return failure
	}
	return evaluation{site: s}.of(e)
}

// derivation translates the text that gives a column or a variable its value, which is yet to be stored.
func (s *site) derivation(text string, c datastage.Column) value {
	e, failure := parse(text)
	if e == nil {
		return failure
	}
	ev := evaluation{site: s, target: c.Type}
	conditions, results := ev.branches(e)
	// DataStage converts each branch by itself. Where that comes to the same, one conversion reads better.
	apart := slices.ContainsFunc(results, func(v value) bool {
		return !related(v.kind(), c.Type) || v.kind().IsFloat() != results[0].kind().IsFloat()
	})
	sure := !slices.ContainsFunc(conditions, value.mayFail)
	for i, v := range results {
		converted := s.convert(v, c.Type)
		if sure = sure && !converted.mayFail(); apart && v.text != "nil" {
			results[i] = converted
		}
	}
	v := chain(conditions, results)
	v.sure = sure
	return v
}

// branches returns the conditions of an If and of those in its Else, and all their results. Any other expression is one result.
func (ev evaluation) branches(e *datastage.Expression) (conditions, results []value) {
	for ; e.Form == datastage.If; e = e.Args[2] {
		conditions, results = append(conditions, ev.condition(ev.of(e.Args[0]))), append(results, ev.of(e.Args[1]))
	}
	return conditions, append(results, ev.of(e))
}

func chain(conditions, results []value) value {
	v := results[len(conditions)]
	for i, condition := range slices.Backward(conditions) {
		declared := v.declared && results[i].declared
		v = choose(condition, results[i], v)
		v.declared = declared
	}
	return v
}

func (ev evaluation) of(e *datastage.Expression) value {
	switch e.Form {
	case datastage.Number:
		return numberOf(e.Text)
	case datastage.Text:
		return textOf(e.Text)
	case datastage.Name:
		if v, isLocal := ev.locals[e.Text]; isLocal {
			return v
		}
		return ev.named(e.Text)
	case datastage.Call:
		return ev.call(e)
	case datastage.If:
		conditions, results := ev.branches(e)
		for range 2 { // the second turn gives the first results the type that the last have called for
			for i := range results[1:] {
				results[i], results[i+1] = ev.alike(results[i], results[i+1], false)
			}
			slices.Reverse(results)
		}
		return chain(conditions, results)
	}
	if e.Mixed && !ev.basic {
		ev.assume("And and Or rank equally, from left to right, as in BASIC")
	}
	if len(e.Args) == 1 && e.Text == "not" {
		return call("not", ev.condition(ev.of(e.Args[0])))
	} else if len(e.Args) == 1 {
		return negative(ev.number(ev.of(e.Args[0])))
	}
	return ev.operate(e.Text, ev.of(e.Args[0]), ev.of(e.Args[1]))
}

var comparisons = map[string]string{"=": "==", "<>": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}

func (s *site) operate(operator string, a, b value) value {
	switch {
	case operator == "and":
		return both(s.condition(a), s.condition(b))
	case operator == "or":
		return either(s.condition(a), s.condition(b))
	case operator == ":" || operator == "+" && s.design.Pipeline && a.kind().IsString():
		return call("+", s.text(a), s.text(b))
	case operator == "matches":
		return s.matches(a, b)
	case comparisons[operator] != "":
		return s.compare(comparisons[operator], a, b)
	case operator == "^":
		return call("power", s.number(a), s.number(b))
	case ranks[operator] == 0:
		return spoilt("%s is not an operator here", operator)
	case s.basic && a.kind().Kind == schema.Date && ranks[operator] == sum:
		return s.dateArithmetic(operator, a, b)
	}
	if a, b = s.number(a), s.number(b); operator == "/" && a.kind().IsInteger() && b.kind().IsInteger() {
		s.assume("Dividing two integers gives a float")
		a = call("float64", a)
	}
	v := call(operator, a, b)
	if v.kind().Scale > datastage.IntermediateScale {
		return cut(v, datastage.IntermediateScale, "round_inf")
	}
	return v
}

func (s *site) compare(operator string, a, b value) value {
	if a.kind().Kind == schema.Bool && b.fixed() && (operator == "==" || operator == "!=") && slices.Contains([]string{"0", "1", "true", "false"}, b.text) {
		if (b.text == "1" || b.text == "true") == (operator == "==") {
			return a
		}
		return call("not", a)
	}
	if a.text == "nil" || b.text == "nil" { // a comparison with null is never true, where ours would test for it
		return call("bool", null())
	}
	if s.basic && a.kind().IsString() && b.kind().IsNumber() && !a.fixed() { // BASIC compares as text what is no number
		a = call("try", cast(s.unmarked(a), intermediate))
		return orElse(call(operator, a, b), truth(operator == "!="))
	}
	a, b = s.alike(a, b, true)
	return call(operator, a, b)
}

// macros are DataStage's names that need no declaration, as rules.
var macros = map[string]string{
	"@true": "true", "@false": "false", "@null": "nil", "@fm": "mark", "@am": "mark", "@vm": "'\u00fd'", "@sm": "'\u00fc'", "@svm": "'\u00fc'", "@tm": "'\u00fb'",
	"@partitionnum": "0", "@numpartitions": "1", "dsjobname": "job", "dsstagename": "stage", "dsprojectdirectory": "'.'",
	"dsjobstartdate": "string(start_date())", "dsjobstarttime": "format(start_time(), '%hh:%nn:%ss')", "dsjobstarttimestamp": "format(start_timestamp(), '%yyyy-%mm-%dd %hh:%nn:%ss')",
	"@date": "start_date()", "@time": "start_time()", "@day": "format(start_date(), '%dd')", "@month": "format(start_date(), '%mm')", "@year": "format(start_date(), '%yy')", "@year4": "format(start_date(), '%yyyy')",
	"dsjs.running": "0", "dsjs.runok": "1", "dsjs.runwarn": "2", "dsjs.runfailed": "3", "dsjs.valok": "11", "dsjs.valwarn": "12", "dsjs.valfailed": "13",
	"dsjs.reset": "21", "dsjs.crashed": "96", "dsjs.stopped": "97", "dsjs.notrunnable": "98", "dsjs.notrunning": "99", "dsje.noerror": "0",
	"true": "true", "false": "false",
}

// siteMacros are those whose values belong to DataStage's installation or its run. Each becomes a parameter.
var siteMacros = []string{"DSProjectName", "DSHostName", "DSJobController", "DSJobWaveNo", invocationID}

// named returns what a name stands for.
func (s *site) named(name string) value {
	if s.names != nil {
		if v, found := s.names(name); found {
			return v
		}
	}
	lower := strings.ToLower(name)
	switch p, i := s.parameter(name), slices.IndexFunc(siteMacros, func(m string) bool { return strings.EqualFold(m, name) }); {
	case p != nil:
		return s.use(p)
	case macros[lower] != "":
		if strings.Contains(macros[lower], "start_") {
			s.assume(assumedClock)
		}
		return s.follow(macros[lower], nil, schema.Type{})
	case i >= 0 && siteMacros[i] == invocationID:
		return s.use(s.declare(datastage.Parameter{Name: invocationID}))
	case i >= 0:
		return s.use(s.project.ownSet("site", "What DataStage's macros said of its installation.").declare(datastage.Parameter{Name: siteMacros[i], Default: fromEnv}))
	}
	return spoilt("%s is no column, variable or parameter here", cmp.Or(name, "nothing"))
}

const assumedClock = "The clock of DataStage's machine was on UTC, and the time that the run starts can stand for that of each row"
