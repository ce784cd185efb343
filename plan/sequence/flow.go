package sequence

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
)

// Flow is steps that can wait for each other: those of a sequence, of its handler, or of a loop.
type Flow struct {
	Steps []*Step // each after those that it waits for

	loop    *Step // that it is the body of
	handles *Flow // if it is an on_error block
}

// Trigger is a step that another waits for, and how it must end.
type Trigger struct {
	lang.Trigger
	Step *Step
}

func (t Trigger) String() string { return strings.TrimSuffix(t.Name+"."+t.Ending, ".") }

// declare names the steps of a flow, and those of its loops.
func (c *checker) declare(blocks []*lang.Stage, loop *Step) *Flow {
	f := &Flow{loop: loop}
	for _, block := range blocks {
		s := &Step{Stage: block, plan: c.Plan, flow: f, body: block.Body, ancestors: map[*Step]bool{}, awaited: map[string]bool{}}
		if first := c.steps[s.Name]; first != nil {
			lang.Duplicate(c.diags, "step", s.Label, first.Label)
			continue
		}
		if c.steps[s.Name], f.Steps = s, append(f.Steps, s); s.Kind == loopKind().Name {
			var inner []*lang.Stage
			inner, s.body = lang.StepsOf(block.Body, c.diags)
			s.Inner = c.declare(inner, s)
		}
	}
	return f
}

func (c *checker) check(f *Flow) {
	for _, s := range f.Steps {
		c.link(s)
	}
	c.order(f)
	for _, s := range f.Steps {
		d := c.newDeriving(s, nil)
		if s.Spec = d.spec(); s.Spec == nil {
			continue
		}
		common := s.Spec.Settings()
		d.eitherOf(common.After.Attr, common.AfterAny.Attr, "after or after_any", false)
		c.checkReached(s, d.expressions().Condition(&common.When))
		if s.Inner != nil {
			c.check(s.Inner)
			common.Writes = s.Inner.writes()
		}
	}
	c.checkOverlaps(f)
}

// link resolves a step's triggers, which are read first because all else depends on the steps' order.
func (c *checker) link(s *Step) {
	var written struct {
		After    lang.Triggers `hcl:"after"`
		AfterAny lang.Triggers `hcl:"after_any"`
	}
	attributes := maps.Clone(s.body.Attributes)
	maps.DeleteFunc(attributes, func(name string, _ *hclsyntax.Attribute) bool { return name != "after" && name != "after_any" })
	(&lang.Decoder{Scope: c.scope, Diags: c.diags}).Decode(&hclsyntax.Body{Attributes: attributes}, s.Head, &written)
	s.Any = written.AfterAny.Set && len(written.AfterAny.Items) > 0
	for _, t := range slices.Concat(written.After.Items, written.AfterAny.Items) {
		switch other := c.steps[t.Name]; {
		case other == nil:
			c.diags.Error(diag.UnknownReference, t.At, "there is no step %q", t.Name).SuggestAmong(t.Name, stepOptions(slices.DeleteFunc(slices.Clone(s.flow.Steps), s.is)))
		case other.flow != s.flow:
			c.diags.Error(diag.UnknownReference, t.At, "step.%s is in another block", t.Name).WithFix("Wait only for steps that stand beside this one, such as a whole loop.")
		default:
			s.Triggers, other.awaited[t.Ending] = append(s.Triggers, Trigger{t, other}), true
		}
	}
}

func stepOptions(steps []*Step) (options []diag.Option) {
	for _, s := range steps {
		options = append(options, diag.Option{Name: s.Name, Kind: diag.Reference, Detail: s.Kind + " step", At: s.At})
	}
	return options
}

func (s *Step) is(other *Step) bool { return s == other }

func (s *Step) hasCondition() bool { return s.body.Attributes["when"] != nil }

// Rival is a step that follows another only in some cases, so that otherwise is for the rest.
type Rival struct {
	*Step
	Trigger     Trigger
	Conditional bool // it has a when too
}

// Rivals returns those of the step that a trigger waits for.
func (t Trigger) Rivals() (rivals []Rival) {
	for _, s := range t.Step.flow.Steps {
		for _, other := range s.Triggers {
			if other.Step == t.Step && s.isRival(other) {
				rivals = append(rivals, Rival{s, other, s.hasCondition()})
			}
		}
	}
	return rivals
}

func (s *Step) isRival(t Trigger) bool {
	return t.Ending != lang.OnOtherwise && (t.Ending != lang.OnDone || s.hasCondition())
}

// order puts each step after those that it waits for, and cuts any circle that it reports.
func (c *checker) order(f *Flow) {
	var ordered, path []*Step
	placed := map[*Step]bool{}
	var visit func(*Step)
	closes := func(other *Step, t Trigger) bool {
		first := slices.Index(path, other)
		if first < 0 {
			visit(other)
			return false
		}
		names := diag.Names(stepOptions(append(slices.Clone(path[first:]), other)))
		c.diags.Error(diag.Cycle, t.At, "the steps wait for each other in a circle: %s", strings.Join(names, " waits for ")).
			WithFix("Remove one of the triggers. To repeat steps, put them in a loop.")
		return true
	}
	visit = func(s *Step) {
		if placed[s] {
			return
		}
		path = append(path, s)
		s.Triggers = slices.DeleteFunc(slices.Clone(s.Triggers), func(t Trigger) bool {
			return closes(t.Step, t) || t.Ending == lang.OnOtherwise && slices.ContainsFunc(t.Rivals(), func(r Rival) bool { return r.Conditional && closes(r.Step, t) })
		})
		for _, t := range s.Triggers {
			s.ancestors[t.Step], s.racing = true, s.racing || s.Any || t.Step.racing
			maps.Copy(s.ancestors, t.Step.ancestors)
		}
		path, ordered, placed[s] = path[:len(path)-1], append(ordered, s), true
	}
	for _, s := range f.Steps {
		visit(s)
	}
	f.Steps = ordered
}

// Handled reports whether some step waits for this one's failure.
func (s *Step) Handled() bool {
	return slices.ContainsFunc(s.flow.Steps, func(other *Step) bool {
		return slices.ContainsFunc(other.Triggers, func(t Trigger) bool { return t.Step == s && t.Ending == lang.OnFailed })
	})
}
