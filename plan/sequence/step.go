package sequence

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/command"
	"github.com/partita-etl/partita/plan/rowexpr"
)

// Kind is a kind of step.
type Kind struct {
	Name    string
	Doc     string
	Example string // a block that plans inside the reference's sample sequence
	New     func() Spec
}

// Kinds returns every kind.
func Kinds() []Kind {
	return []Kind{jobKind(), sequenceKind(), commandKind(), sqlKind(), mailKind(), httpKind(), waitKind(), setKind(), loopKind(), terminateKind()}
}

// Spec is one step: a struct that lang decodes its block into.
type Spec interface {
	// derive checks the step, and reports all that is wrong.
	derive(*deriving)
	// Describe says what the step does, for the score and the log.
	Describe() string
	Settings() *Common
}

// Common is embedded by every spec.
type Common struct {
	After        lang.Triggers `hcl:"after" doc:"It starts once all of these have ended so."`
	AfterAny     lang.Triggers `hcl:"after_any" doc:"It starts as soon as one of these has."`
	When         lang.RowText  `hcl:"when" doc:"A condition over parameters and earlier steps. Where it is not true, the step is skipped."`
	Timeout      lang.Duration `hcl:"timeout" doc:"How long one try may take, such as \"30m\"."`
	Retries      lang.Count    `hcl:"retries" doc:"How often it is tried again after a temporary fault; never by default."`
	RetryDelay   lang.Duration `hcl:"retry_delay" doc:"The wait before the first retry, which then doubles; \"10s\" by default."`
	Checkpoint   lang.Flag     `hcl:"checkpoint" doc:"With false, a resume runs it again, even if it had succeeded."`
	AllowFailure lang.Flag     `hcl:"allow_failure" doc:"Lets the sequence succeed though this step fails."`
	Description  lang.Text     `hcl:"description" doc:"Free text."`

	// What derive has found.
	plan.Needs
	Writes  []plan.Place
	gives   []Value
	unsound bool // a mistake leaves its values in doubt
}

// Settings implements Spec.
func (c *Common) Settings() *Common { return c }

// Step is a step of a sequence, and what has been derived of it.
type Step struct {
	*lang.Stage
	Spec       Spec // with the values that were known when the sequence was planned; nil if its kind is unknown
	Triggers   []Trigger
	Any        bool  // one trigger is enough
	Inner      *Flow // a loop's steps
	OutputRead bool  // some step reads its output

	plan      *Plan
	flow      *Flow
	body      *hclsyntax.Body // without a loop's steps
	ancestors map[*Step]bool
	racing    bool            // it, or an ancestor, starts on the first of its triggers
	awaited   map[string]bool // the endings that other steps wait for
	needs     needs
	rivalJobs int
}

// Checkpointed reports whether a resume skips the step once it has succeeded. What tells of a failure is sent for each.
func (s *Step) Checkpointed() bool {
	if stated := s.Spec.Settings().Checkpoint; stated.Set {
		return stated.Value
	}
	switch s.Spec.(type) {
	case *Command, *Mail, *HTTP:
		return !slices.ContainsFunc(s.Triggers, func(t Trigger) bool { return t.Ending == lang.OnFailed })
	case *Terminate:
		return false
	}
	return true
}

// Written returns all that the step's block says.
func (s *Step) Written() []lang.Written { return s.plan.scope.Written(s.Spec) }

// Unbound returns the scope of the step's block, in which earlier steps' values are unknown, and its condition if it has one.
func (s *Step) Unbound() (*lang.Scope, *expr.Expr) {
	d := (&checker{Plan: s.plan, diags: new(diag.List), counted: new(int)}).newDeriving(s, nil)
	return d.scope, d.expressions().Condition(&s.Spec.Settings().When)
}

// Digest stands for the step's definition.
func (s *Step) Digest() string { return s.plan.Module.Digest(s.Body.SrcRange) }

// deriving is one decoding of a step: when the sequence is planned, or with its values when its turn comes.
type deriving struct {
	*checker
	step  *Step
	scope *lang.Scope
	known *Known // nil while planning
}

func (c *checker) newDeriving(s *Step, known *Known) *deriving {
	d := &deriving{checker: c, step: s, known: known}
	d.scope = c.scope.With(d.value)
	return d
}

func (d *deriving) expressions() rowexpr.Scope {
	return rowexpr.Scope{Diags: d.diags, Parameters: d.scope, Name: d.noColumn}
}

// spec returns nil for an unknown kind.
func (d *deriving) spec() Spec {
	if d.diags.Add(d.step.Gaps.Noted()); d.step.Kind == lang.Unsupported && d.step.Gaps != nil {
		return nil
	}
	var known []diag.Option
	for _, kind := range Kinds() {
		if known = append(known, lang.KindOption(kind.Name, kind.Doc, kind.Example)); kind.Name == d.step.Kind {
			spec := kind.New()
			(&lang.Decoder{Scope: d.scope, Diags: d.diags}).Decode(d.step.body, d.step.Head, spec)
			spec.derive(d)
			return spec
		}
	}
	d.diags.Error(diag.UnknownBlock, d.step.KindAt, "there is no %q step", d.step.Kind).SuggestAmong(d.step.Kind, known)
	return nil
}

// Bind returns the step with its values.
func (s *Step) Bind(known *Known) (Spec, error) {
	c := &checker{Plan: s.plan, diags: new(diag.List), counted: new(int)}
	spec := c.newDeriving(s, known).spec()
	return spec, c.failure()
}

// Wanted reports whether the step's condition, if it has one, is true.
func (s *Step) Wanted(known *Known) (bool, error) {
	when := &s.Spec.Settings().When
	if !when.Set {
		return true, nil
	}
	d := (&checker{Plan: s.plan, diags: new(diag.List), counted: new(int)}).newDeriving(s, known)
	truth := d.evaluate(d.expressions().Condition(when), when.At)
	return truth != nil && !truth.Null && truth.Int.Lo == 1, d.failure()
}

// failure returns what was found wrong with a step's values.
func (c *checker) failure() error {
	failures := []error{c.err}
	for _, d := range c.diags.Settled(false) {
		if !d.Warning {
			failures = append(failures, fmt.Errorf("%s:%d: %s", d.Range.Filename, d.Range.Start.Line, d.Message))
		}
	}
	return errors.Join(failures...)
}

// addSecrets notes those of some templates.
func (c *Common) addSecrets(templates ...lang.Template) {
	for _, t := range templates {
		c.Secrets = append(c.Secrets, command.Secrets(t)...)
	}
}

// eitherOf reports a step that has both of two settings or, if one is needed, neither.
func (d *deriving) eitherOf(a, b lang.Attr, names string, needed bool) {
	lang.EitherOf(d.diags, d.step.Head, "step", a, b, names, needed)
}
