package migrate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

// The types of activity.
const (
	jobActivity      = "CJobActivity"
	commandActivity  = "CExecCommandActivity"
	routineActivity  = "CRoutineActivity"
	mailActivity     = "CNotificationActivity"
	waitActivity     = "CWaitForFileActivity"
	variableActivity = "CUserVarsActivity"
	sequencer        = "CSequencer"
	nestedCondition  = "CCondition"
	terminator       = "CTerminatorActivity"
	exceptionHandler = "CExceptionHandler"
	startLoop        = "CStartLoopActivity"
	endLoop          = "CEndLoopActivity"
)

// step is an activity as it is translated.
type step struct {
	*site
	settings
	all     map[*datastage.Stage]*step
	name    string
	within  *block // the sequence's, a loop's or the handler's
	loop    *step  // that an End Loop closes
	main    *block
	earlier *block           // computes what its settings cannot
	values  map[string]value // that it gives, by DataStage's names
	canFail bool
}

func (u *unit) translateSequence() {
	all := map[*datastage.Stage]*step{}
	for _, s := range u.design.Stages {
		all[s] = &step{site: u.site(s), settings: settings{properties: s.Properties}, all: all, name: u.stageNames.fresh(identifier(s.Name)), values: map[string]value{}}
	}
	ordered, circling := inOrder(u.design.Stages, func(l *datastage.Link) bool { return !goesRound(l) })
	for _, s := range circling {
		all[s].gap("its triggers go round in a circle", "")
	}
	handler := newBlock("on_error")
	for _, s := range ordered {
		all[s].translate(handler)
	}
	if handler.blocks != nil {
		u.body.blocks = append(u.body.blocks, handler)
	}
	if slices.ContainsFunc(ordered, func(s *datastage.Stage) bool {
		return s.Type == jobActivity && (!u.design.HandlesFailures || len(s.Outputs) > 1)
	}) {
		u.site(&datastage.Stage{}).find("a job that fails now makes the sequence fail, even where later steps go on")
	}
}

// goesRound reports whether a link is the one from a loop's end to its start.
func goesRound(l *datastage.Link) bool {
	return l.From.Type == endLoop && l.To.Type == startLoop && leads(l.To, func(s *datastage.Stage) bool { return s == l.From }, map[*datastage.Stage]bool{})
}

// leads reports whether triggers lead from an activity to one that passes a test.
func leads(from *datastage.Stage, test func(*datastage.Stage) bool, seen map[*datastage.Stage]bool) bool {
	if from == nil || seen[from] {
		return false
	}
	seen[from] = true
	return test(from) || slices.ContainsFunc(from.Outputs, func(l *datastage.Link) bool { return leads(l.To, test, seen) })
}

// incoming returns its triggers, but for the one by which a loop goes round.
func (s *step) incoming() []*datastage.Link {
	return slices.DeleteFunc(slices.Clone(s.stage.Inputs), func(l *datastage.Link) bool { return l.From == nil || s.all[l.From].within == nil })
}

// inside returns the block in which the steps that follow this one stand.
func (s *step) inside() *block {
	switch s.stage.Type {
	case startLoop:
		return s.main
	case endLoop:
		return cmp.Or(s.loop, s).within
	}
	return s.within
}

func (s *step) translate(handler *block) {
	incoming := s.incoming()
	within := s.body
	for i, l := range incoming {
		if own := s.all[l.From].inside(); i == 0 {
			within = own
		} else if own != within {
			s.gap("it is reached both from inside and from outside a loop or the exception handler", "")
		}
	}
	s.within, s.names, s.hoist = within, s.valueOf, s.compute
	switch s.stage.Type {
	case exceptionHandler:
		s.within = handler
		s.values = map[string]value{"$errsource": stepValue("failure.step", schema.String), "$errmessage": stepValue("failure.message", schema.String), "$errnumber": stepValue("failure.code", schema.Int64)}
		return
	case endLoop:
		s.endLoop(incoming)
		return
	}
	triggers := s.triggers(incoming)
	if s.activity(); s.main == nil {
		s.main = newBlock("step", lang.Unsupported, s.name)
	}
	if s.on("CheckPoint") {
		s.main.set("checkpoint", "false")
	}
	first := s.main
	if s.earlier != nil {
		first, within.blocks = s.earlier, append(within.blocks, s.earlier)
		s.main.attributes = slices.Insert(s.main.attributes, 0, attribute{name: "after", value: "[step." + s.name + valuesSuffix + "]"})
	}
	first.attributes = slices.Concat(triggers, first.attributes)
	s.main.comment(s.stage.Description).blocks = slices.Concat(s.gaps, s.main.blocks)
	within.blocks = append(within.blocks, s.main)
}

// endLoop has no step of its own. DataStage's loop stopped where its end was not reached, which here only a failure can do.
func (s *step) endLoop(incoming []*datastage.Link) {
	for _, start := range s.all {
		if start.stage.Type == startLoop && start.main == s.within {
			s.loop = start
		}
	}
	problem := ""
	if s.loop == nil {
		problem = "it ends no loop"
	} else if slices.ContainsFunc(s.design.Stages, func(inner *datastage.Stage) bool {
		return s.all[inner].within == s.within && !leads(inner, func(to *datastage.Stage) bool { return to == s.stage || to.Type == terminator }, map[*datastage.Stage]bool{})
	}) || slices.ContainsFunc(incoming, func(l *datastage.Link) bool { return s.gate(l).when.text != "" }) {
		problem = "the loop can be left before its last turn"
	}
	if problem != "" {
		s.gap(problem, "")
		s.within.blocks = append(s.within.blocks, s.gapStep())
	}
}

func (s *step) gapStep() *block {
	b := newBlock("step", lang.Unsupported, s.name)
	b.blocks = s.gaps
	return b
}

func stepValue(reference string, kind schema.Kind) value {
	v := variable(reference, schema.Of(kind))
	v.bare = reference
	return v
}

// valueOf resolves ACTIVITY.NAME.
func (s *step) valueOf(name string) (value, bool) {
	activity, member, _ := strings.Cut(name, ".")
	i := slices.IndexFunc(s.design.Stages, func(other *datastage.Stage) bool { return other.Name == activity })
	if i < 0 || member == "" || s.parameter(name) != nil {
		return value{}, false
	}
	other := s.all[s.design.Stages[i]]
	v, has := other.values[strings.ToLower(member)]
	if !has {
		return spoilt("%s has no value here", name), true
	} else if other == s && v.problem == "" { // a set step reads its own by their names
		return variable(v.bare[strings.LastIndexByte(v.bare, '.')+1:], v.kind()), true
	}
	return v, true
}

// asBasic returns a value that reads as BASIC writes it, whatever text it is put into.
func (s *step) asBasic(v value) value {
	switch t := v.kind(); {
	case v.problem != "":
	case t.Kind == schema.Bool:
		return s.number(v)
	case t.Kind == schema.Null || t.IsNumber() && !t.IsInteger():
		return s.convert(v, schema.Of(schema.String))
	}
	return v
}

const valuesSuffix = "_values"

// compute has a set step before this one give a value, which any setting can then read.
func (s *step) compute(v value) value {
	if s.earlier == nil {
		s.earlier = newBlock("step", "set", s.name+valuesSuffix)
		s.earlier.add("values")
	}
	values := s.earlier.blocks[0]
	name := "value" + strconv.Itoa(len(values.attributes)+1)
	v = s.asBasic(v)
	values.set(name, s.written(v, "a value", v.text))
	return stepValue("step."+s.name+valuesSuffix+"."+name, cmp.Or(v.kind().Kind, schema.String))
}
