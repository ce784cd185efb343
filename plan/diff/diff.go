package diff

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/lineage"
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
	c.everywhere = everywhere
	var pairs []*pair
	paired(before.Runnables(), after.Runnables(), (*lang.Job).Address, func(was, is **lang.Job) {
		pairs = append(pairs, &pair{comparison: c, was: lo.FromPtr(was), is: lo.FromPtr(is)})
	})
	// From the last, since a sequence plans all its jobs and so takes longest.
	err := flow.Parallel(flow.Cores, len(pairs), func(i int) error { return pairs[len(pairs)-1-i].compare() })
	for _, p := range pairs {
		c.unit(cmp.Or(p.is, p.was).Address(), p.kind, p.changes...)
		c.diags.Add(p.errors)
	}
	return c, err
}

type comparison struct {
	*Diff
	before, after *version
	units         map[string]*Unit
	diags         diag.List
	everywhere    bool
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
