package diff

import (
	"errors"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/sequence"
)

// pair is the two versions of a job or a sequence, of which one may be nil. Pairs are compared side by side.
type pair struct {
	*comparison
	was, is *lang.Job

	kind    Kind
	changes []Change
	errors  diag.List // of the later version
}

func (p *pair) compare() error {
	switch {
	case p.is == nil:
		p.kind, p.changes = Removed, []Change{{Class: Breaking, What: "it is removed"}}
		return nil
	case p.was == nil:
		p.kind, p.changes = Added, []Change{{Class: Additive, What: "it is new", At: p.is.Head}}
		return p.check()
	}
	p.kind = Changed
	wasSound, sound, err := p.comparePlans()
	if sound && !wasSound {
		p.changes = []Change{{Class: ChangesRows, What: "it had errors before, so the plans cannot be compared", At: p.is.Head}}
	}
	if err != nil || p.changes == nil && len(p.Values) == 0 && sound == wasSound && p.hasSameLogic() {
		return err
	}
	return p.check()
}

func (p *pair) hasSameLogic() bool { return p.was != nil && p.was.Logic() == p.is.Logic() }

// comparePlans reports whether each version has one.
func (p *pair) comparePlans() (wasSound, sound bool, _ error) {
	if p.is.Kind == "job" {
		before, after := p.before.graph.Plan(p.was.Name), p.after.graph.Plan(p.is.Name)
		if before != nil && after != nil {
			p.changes = compareJobs(before, after)
		}
		return before != nil, after != nil, nil
	}
	before, _, errBefore := sequence.Build(p.before.Module, p.was, p.before.options)
	after, _, errAfter := sequence.Build(p.after.Module, p.is, p.after.options)
	if before != nil && after != nil {
		p.changes = compareSequences(before, after)
	}
	return before != nil, after != nil, errors.Join(errBefore, errAfter)
}

// check finds the first environment in which the later version does not plan, unless it is the same and did not before.
func (p *pair) check() error {
	environments := []*lang.Environment{p.after.options.Environment}
	if p.everywhere {
		environments = lo.Uniq(append(environments, p.after.Environments.All...))
	}
	for _, e := range environments {
		if e == environments[0] && !e.Strict.Value && p.is.Kind == "job" && p.after.graph.Plan(p.is.Name) != nil { // it has just been planned
			continue
		}
		var earlier diag.List
		found, err := p.after.errorsOf(p.is, e.Name)
		if err == nil && len(found) > 0 && p.hasSameLogic() {
			earlier, err = p.before.errorsOf(p.was, e.Name)
		}
		if err != nil {
			return err
		} else if len(found) == 0 || len(earlier) > 0 {
			continue
		}
		if p.changes == nil && p.hasSameLogic() {
			p.kind = Affected
		}
		what := strings.TrimSuffix("it does not plan in "+e.Name, " in ") + ": " + found[0].Message
		p.errors, p.changes = found, append(p.changes, Change{Class: Breaking, What: what, At: found[0].Range})
		break
	}
	return nil
}

func (v *version) errorsOf(j *lang.Job, environment string) (diag.List, error) {
	options := v.options
	if e, declared := v.Environments.Find(environment); declared {
		options.Environment = e
	}
	options.Lenient = false
	diags, err := sequence.Check(v.Module, j, options)
	return slices.DeleteFunc(diags, func(d *diag.Diagnostic) bool { return d.Warning }), err
}
