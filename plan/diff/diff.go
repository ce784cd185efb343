package diff

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/lineage"
	"github.com/partita-etl/partita/plan/sequence"
)

// Diff is all that differs between two versions of a project.
type Diff struct {
	Units  []*Unit  `json:"units"`  // the gravest first
	Values []Change `json:"values"` // of the environments
	Rows   []Rows   `json:"rows,omitempty"`
}

// Unit is a job or a sequence that differs, or that reads what does.
type Unit struct {
	Name    string   `json:"name"`
	Kind    Kind     `json:"kind"`
	Class   Class    `json:"class"`
	Changes []Change `json:"changes"`
	Reaches []Effect `json:"reaches,omitempty"`

	Plan *plan.Plan `json:"-"` // of a job that plans in the later version
}

// Effect is a target whose rows may change.
type Effect struct {
	Job     string   `json:"job"`
	Target  string   `json:"target"`
	Store   string   `json:"store"`
	Columns []string `json:"columns"` // none if any may, or which rows there are
}

// Rows is how one target's rows differ on the fixtures of one test.
type Rows struct {
	Test    string      `json:"test"`
	Job     string      `json:"job"`
	Target  string      `json:"target,omitempty"`
	Failure string      `json:"failure,omitempty"`
	Columns []string    `json:"columns,omitempty"`
	Removed [][]*string `json:"removed,omitempty"`
	Added   [][]*string `json:"added,omitempty"`
	Same    int         `json:"same"`
}

// Empty reports whether nothing differs.
func (d *Diff) Empty() bool { return len(d.Units)+len(d.Values) == 0 }

// version is one side, planned.
type version struct {
	*lang.Module
	options plan.Options
	graph   *lineage.Graph
}

func planVersion(m *lang.Module, options plan.Options) (*version, error) {
	options = options.In(m).Shared()
	plans, _, err := plan.BuildAll(m, options)
	return &version{m, options, lineage.New(plans)}, err
}

// Compare plans both versions in an environment, and the later one's changes in every other too, if asked.
// The diagnostics are the errors of what has changed.
func Compare(before, after *lang.Module, options plan.Options, everywhere bool) (*Diff, diag.List, error) {
	c, err := compare(before, after, options, everywhere)
	if err != nil {
		return nil, nil, err
	}
	c.checkContracts()
	c.follow()
	slices.SortStableFunc(c.Units, func(a, b *Unit) int { return cmp.Compare(b.Class, a.Class) })
	return c.Diff, c.diags.Settled(false), nil
}

func compare(before, after *lang.Module, options plan.Options, everywhere bool) (*comparison, error) {
	options.LookupEnv, options.Lenient = lang.NoVariables, true
	c := &comparison{Diff: &Diff{Units: []*Unit{}, Values: []Change{}}, units: map[string]*Unit{}}
	var both errgroup.Group
	both.Go(func() (err error) { c.before, err = planVersion(before, options); return err })
	both.Go(func() (err error) { c.after, err = planVersion(after, options); return err })
	if err := both.Wait(); err != nil {
		return nil, err
	}
	if everywhere {
		c.compareValues()
	}
	paired(before.Runnables(), after.Runnables(), (*lang.Job).Address, func(was, is **lang.Job) {
		switch {
		case is == nil:
			c.unit((*was).Address(), Removed, Change{Class: Breaking, What: "it is removed"})
		case was == nil:
			c.unit((*is).Address(), Added, Change{Class: Additive, What: "it is new", At: (*is).Head})
			c.check(*is, nil, everywhere)
		default:
			c.compare(*was, *is, everywhere)
		}
	})
	return c, c.err
}

type comparison struct {
	*Diff
	before, after *version
	units         map[string]*Unit
	diags         diag.List
	err           error
}

// unit adds some changes to the unit of a name, which it makes if need be.
func (c *comparison) unit(name string, kind Kind, changes ...Change) {
	if len(changes) == 0 {
		return
	}
	u := c.units[name]
	if u == nil {
		u = &Unit{Name: name, Kind: kind}
		if job, isJob := strings.CutPrefix(name, "job."); isJob {
			u.Plan = c.after.graph.Plan(job)
		}
		c.Units, c.units[name] = append(c.Units, u), u
	}
	for _, change := range changes {
		u.Class, u.Changes = max(u.Class, change.Class), append(u.Changes, change)
	}
}

func (c *comparison) compare(was, is *lang.Job, everywhere bool) {
	var changes []Change
	var sound, wasSound bool
	if is.Kind == "job" {
		before, after := c.before.graph.Plan(was.Name), c.after.graph.Plan(is.Name)
		if wasSound, sound = before != nil, after != nil; wasSound && sound {
			changes = compareJobs(before, after)
		}
	} else {
		before, _, errBefore := sequence.Build(c.before.Module, was, c.before.options)
		after, _, errAfter := sequence.Build(c.after.Module, is, c.after.options)
		c.err = errors.Join(c.err, errBefore, errAfter)
		if wasSound, sound = before != nil, after != nil; wasSound && sound {
			changes = compareSequences(before, after)
		}
	}
	if sound && !wasSound {
		changes = []Change{{Class: ChangesRows, What: "it had errors before, so the plans cannot be compared", At: is.Head}}
	}
	if c.unit(is.Address(), Changed, changes...); changes != nil || was.Logic() != is.Logic() || len(c.Values) > 0 || sound != wasSound {
		c.check(is, was, everywhere)
	}
}

// check reports the first environment in which a unit does not plan, unless it was the same and did not before.
func (c *comparison) check(is, was *lang.Job, everywhere bool) {
	environments := []*lang.Environment{c.after.options.Environment}
	if everywhere {
		environments = append(environments, slices.DeleteFunc(slices.Clone(c.after.Environments.All), func(e *lang.Environment) bool { return e == environments[0] })...)
	}
	for _, e := range environments {
		if e == environments[0] && !e.Strict.Value && is.Kind == "job" && c.after.graph.Plan(is.Name) != nil { // it has just been planned
			continue
		}
		found := c.errorsOf(c.after, is, e.Name)
		if found == nil || was != nil && was.Logic() == is.Logic() && c.errorsOf(c.before, was, e.Name) != nil {
			continue
		}
		c.diags.Add(found)
		kind := Changed
		if was != nil && was.Logic() == is.Logic() {
			kind = Affected
		}
		c.unit(is.Address(), kind, Change{Class: Breaking, What: strings.TrimSuffix("it does not plan in "+e.Name, " in ") + ": " + found[0].Message, At: found[0].Range})
		return
	}
}

func (c *comparison) errorsOf(v *version, j *lang.Job, environment string) (found diag.List) {
	options := v.options
	if e, declared := v.Environments.Find(environment); declared {
		options.Environment = e
	}
	options.Lenient = false
	diags, err := sequence.Check(v.Module, j, options)
	c.err = errors.Join(c.err, err)
	for _, d := range diags {
		if !d.Warning {
			found = append(found, d)
		}
	}
	return found
}

// compareValues finds what differs in each environment, of the parameters that both versions have.
func (c *comparison) compareValues() {
	paired(c.before.Environments.All, c.after.Environments.All, func(e *lang.Environment) string { return e.Name }, func(was, is **lang.Environment) {
		switch {
		case is == nil:
			c.Values = append(c.Values, Change{Class: Breaking, Where: (*was).Name, What: "the environment is removed"})
		case was == nil:
			c.Values = append(c.Values, Change{Class: Additive, Where: (*is).Name, What: "the environment is new", At: (*is).Head})
		default:
			for _, change := range compareSettings(c.before.Values(*was), c.after.Values(*is)) {
				switch name := change.setting().Name; {
				case name == "ledger":
					change.Class = Breaking // the new one knows of no batch
				case name != "partitions" && (!strings.HasPrefix(name, "param.") || change.was == nil || change.is == nil):
					change.Class = Additive
				}
				change.Where = (*is).Name
				c.Values = append(c.Values, change.Change)
			}
		}
	})
}
