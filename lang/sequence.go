package lang

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

func newSequence(m *Module, definition Definition, body *hclsyntax.Body) *Job {
	s := &Job{Definition: definition, Kind: "sequence", Module: m}
	diags := &s.Diagnostics
	s.Stages, body = StepsOf(body, diags)
	handler, body := onlyBlock(body, "on_error", diags)
	if handler != nil {
		var rest *hclsyntax.Body
		s.OnError, rest = StepsOf(handler.Body, diags)
		m.constantDecoder(diags).Decode(&hclsyntax.Body{Attributes: rest.Attributes}, handler.DefRange(), &struct{}{})
		refuseBlocks(diags, rest, "step")
	}
	spec := struct {
		*Job
		Parallel Count `hcl:"parallel" doc:"The most jobs that run at once; 4 by default."`
	}{Job: s}
	s.decode(m, body, &spec, "step", "on_error")
	if s.Parallel = spec.Parallel; s.Parallel.OK() && s.Parallel.Value == 0 {
		diags.Error(diag.InvalidValue, s.Parallel.At, "no job could run").WithFix("Write 1 or more.")
	}
	return s
}

// StepsOf takes the steps out of a body.
func StepsOf(body *hclsyntax.Body, diags *diag.List) ([]*Stage, *hclsyntax.Body) {
	blocks, rest := splitBody(body, "step")
	offerBlock(diags, rest, "step")
	return stagesOf(blocks, diags), rest
}

// JobRef names one of the project's jobs or, as a setting called sequence, one of its sequences.
type JobRef struct {
	Attr
	Job *Job
}

func (*JobRef) typeName() string { return "reference" }

func (r *JobRef) decode(d *Decoder, e hcl.Expression, s Setting) (ok bool) {
	r.Job, ok = resolveOwn(d, s.Name, func(m *Module) *Definitions[*Job] {
		if s.Name == "sequence" {
			return &m.Sequences
		}
		return &m.Jobs
	}, e)
	return ok
}

// The endings on which a step can wait for another. With none, it waits for ok or warning.
const (
	OnOK        = "ok"
	OnWarning   = "warning"
	OnFailed    = "failed"
	OnDone      = "done"
	OnOtherwise = "otherwise"
)

var endings = []string{OnOK, OnWarning, OnFailed, OnDone, OnOtherwise}

// Trigger is a step's name, and how it must end.
type Trigger struct {
	Label
	Ending string
}

// Triggers is a list of step.NAME or step.NAME.ENDING.
type Triggers struct {
	Attr
	Items []Trigger
}

func (*Triggers) typeName() string { return "list of steps" }

func (t *Triggers) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	const fix = "Write a list such as [step.load, step.check.failed], without quotes."
	items, problems := hcl.ExprList(e)
	ok := !problems.HasErrors()
	if !ok {
		d.Diags.Error(diag.InvalidValue, e.Range(), "this must be a list of steps").WithFix(fix)
	}
	for _, item := range items {
		switch parts := append(reference(item), ""); {
		case len(parts) < 3 || len(parts) > 4 || parts[0] != "step":
			d.Diags.Error(diag.InvalidValue, item.Range(), "this must name a step").WithFix(fix)
			ok = false
		case len(parts) == 4 && !slices.Contains(endings, parts[2]):
			d.Diags.Error(diag.InvalidValue, item.Range(), "a step cannot end as %q", parts[2]).Suggest(parts[2], endings)
			ok = false
		default:
			t.Items = append(t.Items, Trigger{Label{parts[1], item.Range()}, parts[2]})
		}
	}
	return ok
}

// Pass returns the inputs of a job or a sequence that a step runs with some arguments. head is blamed for what is missing.
func (s *Scope) Pass(to *Job, arguments *Arguments, head hcl.Range, diags *diag.List) Inputs {
	inputs := s.inputs
	inputs.Set, inputs.Passed = nil, map[string]Passed{}
	// The parameter sets are the run's, except where the step says otherwise.
	for _, name := range append(s.parameterNames()[len(s.job.Parameters):], s.module.ParameterSets.Names()...) {
		if passed, ok := s.inputs.given(name); ok && !arguments.Decide(name) {
			inputs.Passed[name] = passed
		}
	}
	names := parameterNames(to.Parameters, "")
	var misspelt []string
	for _, a := range arguments.items {
		if p := cmp.Or(findParameter(to.Parameters, a.Name), s.module.setParameter(a.Name)); p != nil {
			inputs.Passed[a.Name] = s.passed(p, a.value, diags)
			continue
		}
		diags.Error(diag.UnknownReference, a.At, "the %s %s has no parameter %q", to.Kind, to.Name, a.Name).
			WithFix("Remove it.").Suggest(a.Name, names).WithNote(to.Head, "it is defined here")
		misspelt = append(misspelt, diag.Nearest(a.Name, names))
	}
	for _, p := range to.Parameters {
		if _, given := inputs.Passed[p.Name]; !given && !p.Default.Set && !arguments.Bad && !slices.Contains(misspelt, p.Name) {
			diags.Error(diag.MissingAttribute, head, "the %s %s needs the parameter %s", to.Kind, to.Name, p.Name).
				WithFix("Add it, as in parameters = { %s = ... }.", p.Name).WithNote(p.Head, "it is declared here")
		}
	}
	return inputs
}

func (s *Scope) passed(to *Parameter, e hcl.Expression, diags *diag.List) Passed {
	const from = "the step"
	checkSecret(&Decoder{Scope: s, Diags: diags}, to, e)
	// A plain reference keeps its type for the check, and its bytes.
	if path := reference(e); path != nil && s.Knows(path[0]) {
		b := s.Lookup(path, e.Range(), diags)
		if b == nil {
			return Passed{Unknown: true}
		}
		if _, related := schema.Common(b.Type(), to.Type.Type); !related && !b.Type().IsString() && !to.Type.Type.IsString() {
			diags.Error(diag.TypeMismatch, e.Range(), "%s is %s, but this is %s", to.Name, to.Type.Type, b.Type()).
				WithFix("Convert it in a set step.").WithNote(to.Head, "it is declared here")
			return Passed{Unknown: true}
		}
		p := b.Passed()
		if p.At = e.Range(); !b.Hidden() {
			p.From = from
		}
		return p
	}
	v, ok := s.evaluate(e, diags)
	text, err := convert.Convert(v, cty.String)
	switch {
	case ok && err != nil:
		diags.Error(diag.InvalidValue, e.Range(), "%s is %s, but this is %s", to.Name, to.Type.Type, describe(v)).WithFix("Give it a single value of its type.")
	case ok && v.IsNull():
		return Passed{Null: true, From: from, At: e.Range()}
	case ok && v.IsKnown():
		p := Passed{Text: text.AsString(), From: from, At: e.Range()}
		for _, used := range e.Variables() {
			b := s.Lookup(dotted(used), e.Range(), diags)
			if p.Secret = p.Secret || b.Secret(); b.Hidden() {
				p.From = b.From
			}
		}
		return p
	}
	return Passed{Unknown: true}
}
