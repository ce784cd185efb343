package migrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/datastage"
)

// site is a stage or an activity as it is translated.
type site struct {
	*unit
	stage *datastage.Stage
	gaps  []*block
	basic bool                            // its expressions are BASIC
	names func(name string) (value, bool) // of columns, variables or activities, if it has any
	hoist func(value) value               // in a sequence: has an earlier step compute a value
}

func (u *unit) site(stage *datastage.Stage) *site {
	return &site{unit: u, stage: stage, basic: u.Kind == datastage.Server || u.Kind == datastage.Sequence}
}

// say adds a sentence about the stage to one of the report's lists.
func (s *site) say(to *[]string, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if s.stage.Name == "" {
		text = strings.ToUpper(text[:1]) + text[1:]
	} else {
		text = s.stage.Name + ": " + text
	}
	addOnce(to, printable(text)+".")
}

// find reports where the job does not do as DataStage did, or needs something of its user.
func (s *site) find(format string, args ...any) { s.say(&s.Findings, format, args...) }

// assume reports a behaviour of DataStage's that is not confirmed.
func (s *site) assume(format string, args ...any) {
	addOnce(&s.Assumptions, fmt.Sprintf(format, args...)+".")
}

// gap marks the stage as one that plan refuses.
func (s *site) gap(reason, original string) {
	b := newBlock(lang.Gap).text("reason", printable(reason))
	if strings.TrimSpace(original) != "" {
		b.set("original", passage(printable(plainLines(original))))
	}
	if !slices.ContainsFunc(s.gaps, func(other *block) bool { return slices.Equal(other.attributes, b.attributes) }) {
		s.gaps = append(s.gaps, b)
	}
	s.say(&s.Problems, "%s", reason)
}

// unsupported is gap for a type of stage that we have none like.
func (s *site) unsupported(noun string) {
	addOnce(&s.UnsupportedStages, s.stage.Type)
	s.gap(fmt.Sprintf("the %s type %s is not supported", noun, s.stage.Type), s.original())
}

// original returns the stage's settings, for a gap.
func (s *site) original() string {
	ps := slices.Concat(s.stage.Properties, s.stage.Arguments)
	for _, l := range s.stage.Inputs {
		ps = append(ps, l.In...)
	}
	for _, l := range s.stage.Outputs {
		ps = append(ps, l.Out...)
	}
	return spell(slices.DeleteFunc(ps, func(p datastage.Property) bool { return !p.On() || isInert(p.Name) }), "")
}

func spell(ps datastage.Properties, indent string) (text string) {
	for _, p := range ps {
		text += indent + p.Name + " = " + p.Value + "\n" + spell(p.Inner, indent+"  ")
	}
	return text
}
