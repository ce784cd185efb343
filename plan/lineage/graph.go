// Package lineage follows columns through a project's jobs, and through the files and tables between them. It needs no data.
package lineage

import (
	"slices"

	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/stage"
)

// Column is a column on a link, or as a target writes it.
type Column struct {
	Job  string `json:"job"`
	Link string `json:"link"`
	Name string `json:"column"`
}

// Rows stands, as a column's name, for which rows a link has and their order.
const Rows = ""

func (c Column) String() string { return c.Job + "." + c.Link + "." + c.Name }

// Graph is some jobs, and what passes between them. It works out a job's columns when they are first asked for.
type Graph struct {
	Plans            []*plan.Plan
	Writers, Readers []*Store

	byName map[string]*plan.Plan
	traced map[string]*edges
	flows  map[*Store][]*Store
	stores map[Column]*Store // by the Rows of their links
}

// edges is how the columns of one job come about.
type edges struct {
	up, down map[Column][]Column
	how      map[Column]string
}

// New returns the graph of some plans, of which any may be nil.
func New(plans []*plan.Plan) *Graph {
	g := &Graph{byName: map[string]*plan.Plan{}, traced: map[string]*edges{}, flows: map[*Store][]*Store{}, stores: map[Column]*Store{}}
	for _, p := range plans {
		if p == nil {
			continue
		}
		g.Plans, g.byName[p.Job] = append(g.Plans, p), p
		for _, s := range p.Stages {
			store := storeOf(p, s)
			switch {
			case store == nil:
				continue
			case s.Role == "target":
				g.Writers = append(g.Writers, store)
			default:
				g.Readers = append(g.Readers, store)
			}
			for _, l := range store.links {
				g.stores[Column{p.Job, l.Address, Rows}] = store
			}
		}
	}
	return g
}

// Plan returns that of a job, or nil.
func (g *Graph) Plan(job string) *plan.Plan { return g.byName[job] }

// StoreOf returns where a column is read or written, if it is a source's or a target's.
func (g *Graph) StoreOf(c Column) *Store { return g.stores[Column{c.Job, c.Link, Rows}] }

// LinksOf returns a stage's outputs and, for a target, what it writes, as a link with the target's address.
func LinksOf(s *stage.Stage) []*link.Link {
	if s.Role != "target" {
		return s.Outputs
	}
	return append([]*link.Link{{Address: s.Address(), Shape: link.Shape{Columns: s.Written}}}, s.Outputs...)
}

func (g *Graph) edgesOf(job string) *edges {
	if g.traced[job] != nil {
		return g.traced[job]
	}
	e := &edges{map[Column][]Column{}, map[Column][]Column{}, map[Column]string{}}
	add := func(to Column, from []stage.Origin) {
		for _, o := range from {
			origin := Column{job, o.Link.Address, o.Column}
			e.up[to], e.down[origin] = append(e.up[to], origin), append(e.down[origin], to)
		}
	}
	for _, s := range g.byName[job].Stages {
		steering := s.Steering()
		for _, in := range s.Inputs {
			steering = append(steering, stage.Origin{Link: in.From, Column: Rows})
		}
		for _, l := range LinksOf(s) {
			if l.Optional && !l.Read {
				continue
			}
			add(Column{job, l.Address, Rows}, steering)
			for _, c := range l.Columns {
				to := Column{job, l.Address, c.Name}
				from, how := s.MadeFrom(c)
				add(to, from)
				e.how[to] = how
			}
		}
	}
	g.traced[job] = e
	return e
}

// Step is a column that is one stage, file or table away.
type Step struct {
	Column
	Through string // the file or the table, if it is in another job
}

// Up returns the columns that one is made from.
func (g *Graph) Up(c Column) []Step {
	return g.steps(c, g.edgesOf(c.Job).up[c], "source")
}

// Down returns the columns that are made from one.
func (g *Graph) Down(c Column) []Step {
	return g.steps(c, g.edgesOf(c.Job).down[c], "target")
}

func (g *Graph) steps(c Column, within []Column, role string) (steps []Step) {
	for _, next := range within {
		steps = append(steps, Step{Column: next})
	}
	store := g.StoreOf(c)
	if store == nil || store.Stage.Role != role {
		return steps
	}
	for _, other := range g.Across(store) {
		for _, l := range other.links {
			if name, found := other.counterpart(l, store, c.Name); found {
				steps = append(steps, Step{Column{other.Job, l.Address, name}, store.Shown})
			}
		}
	}
	return steps
}

// How returns a column's expression, if its stage computes it.
func (g *Graph) How(c Column) string { return g.edgesOf(c.Job).how[c] }

// Reach returns some columns and all that is downstream of them, nearest first.
func (g *Graph) Reach(from []Column) []Column {
	all, seen := slices.Clone(from), map[Column]bool{}
	for i := 0; i < len(all); i++ {
		for _, next := range g.Down(all[i]) {
			if !seen[next.Column] {
				seen[next.Column], all = true, append(all, next.Column)
			}
		}
	}
	return all
}
