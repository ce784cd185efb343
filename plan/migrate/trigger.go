package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/datastage"
)

// gate is what a link waits for: a step's ending, and a condition. Either may be missing.
type gate struct {
	ending   string
	when     value
	original string
}

// triggers returns the settings by which the step follows its links. Of several, one with a condition gets a step of its own.
func (s *step) triggers(incoming []*datastage.Link) (settings []attribute) {
	var endings []string
	for _, l := range incoming {
		g, b := s.gate(l), &block{}
		if g.when.text+g.when.problem != "" {
			b.set("when", s.written(g.when, "the trigger "+l.Name, g.original))
		}
		if len(incoming) > 1 && (b.attributes != nil || g.ending == "") {
			name := s.stageNames.fresh(identifier(l.Name))
			own := s.within.add("step", "set", name).set("after", strings.TrimPrefix(list([]string{g.ending}), "[]"))
			own.attributes, g.ending = append(own.attributes, b.attributes...), "step."+name
		} else {
			settings = b.attributes
		}
		if g.ending != "" {
			addOnce(&endings, g.ending)
		}
	}
	if endings == nil {
		return settings
	}
	name := lo.Ternary(s.stage.Type == sequencer && s.on("SequencerType"), "after_any", "after")
	return append([]attribute{{name: name, value: list(endings)}}, settings...)
}

var conditionEndings = map[int]string{datastage.WhenOK: lang.OnOK, datastage.WhenFailed: lang.OnFailed, datastage.WhenWarned: lang.OnWarning, datastage.Otherwise: lang.OnOtherwise}

func conditionOf(l *datastage.Link) int { return l.Out.Number("ConditionType") }

func (s *step) gate(l *datastage.Link) (g gate) {
	from, kind := s.all[l.From], conditionOf(l)
	text := strings.TrimSpace(l.Out.Get("TriggerExpression"))
	if kind == datastage.ByReturnValue || kind == datastage.ByUserStatus {
		text = l.From.Name + map[int]string{datastage.ByReturnValue: ".$ReturnValue ", datastage.ByUserStatus: ".$UserStatus "}[kind] + text
	}
	ending := conditionEndings[kind]
	siblings := func(kinds ...int) bool {
		return slices.ContainsFunc(l.From.Outputs, func(other *datastage.Link) bool { return slices.Contains(kinds, conditionOf(other)) })
	}
	switch {
	case kind >= datastage.ByUserStatus:
		e, _ := parse(text)
		if ending, g.original = cmp.Or(endingOf(e, l.From.Name), lang.OnDone), text; ending == lang.OnDone {
			g.when = s.condition(s.expression(text))
		}
	case kind == datastage.Unconditional && (siblings(datastage.Otherwise, datastage.WhenFailed) || !s.design.HandlesFailures && from.policyGoesOn()):
		ending = lang.OnDone
	}
	if ending == succeeded || !from.canFail && (ending == lang.OnOK || ending == lang.OnDone && (g.original != "" || !siblings(datastage.Otherwise))) {
		ending = ""
	}
	switch l.From.Type {
	case startLoop, exceptionHandler:
	case endLoop:
		g.ending = "step." + cmp.Or(from.loop, from).name
	default:
		g.ending = strings.TrimSuffix("step."+from.name+"."+ending, ".")
	}
	return g
}

// policyGoesOn reports whether a failure lets the next activity run, where the sequence does not say otherwise.
func (s *step) policyGoesOn() bool { return s.properties.Get("error_policy") != "fail_on_error" }

// succeeded is the ending that a plain trigger waits for.
const succeeded = "ok or warning"

// endingOf returns the ending that a condition comes to, if it only asks for a job's status, and there is such an ending.
func endingOf(e *datastage.Expression, activity string) string {
	statuses := map[string]int{"1": 1, "dsjs.runok": 1, "2": 2, "dsjs.runwarn": 2, "3": 4, "dsjs.runfailed": 4}
	var of func(*datastage.Expression) int // a bit for each status for which it holds, or -1
	of = func(e *datastage.Expression) int {
		if e == nil || e.Form != datastage.Operator || len(e.Args) != 2 {
			return -1
		}
		switch a, b, status := of(e.Args[0]), of(e.Args[1]), statuses[strings.ToLower(e.Args[1].Text)]; {
		case e.Text == "or" && a >= 0 && b >= 0:
			return a | b
		case e.Text == "and" && a >= 0 && b >= 0:
			return a & b
		case status == 0 || !strings.EqualFold(e.Args[0].Text, activity+".$JobStatus"):
		case e.Text == "=":
			return status
		case e.Text == "<>":
			return 7 &^ status
		}
		return -1
	}
	return map[int]string{1: lang.OnOK, 2: lang.OnWarning, 3: succeeded, 4: lang.OnFailed}[of(e)]
}
