package lineage

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/stage"
)

// Trace is where a column comes from, and where it goes.
type Trace struct {
	Node
	Upstream   []Node `json:"upstream"`
	Downstream []Node `json:"downstream"`
}

// Node is a place where a column is read, computed, renamed or written. The stages that only hand it on are left out.
type Node struct {
	Column
	Expression string `json:"expression,omitempty"`
	Store      string `json:"store,omitempty"`    // the file or the table
	Repeated   bool   `json:"repeated,omitempty"` // what lies beyond it has been given already
	Next       []Node `json:"next,omitempty"`
}

// Trace follows each column that is named: as COLUMN, JOB.COLUMN or JOB.LINK.COLUMN.
// Without a link, those are the ones that targets write or, if there are none, the first in each job.
func (g *Graph) Trace(named string, diags *diag.List) (traces []Trace) {
	var exact, written, first []Column
	known := map[string]bool{}
	for _, p := range g.Plans {
		met := false
		for _, s := range p.Stages {
			for _, l := range LinksOf(s) {
				for _, column := range l.Columns {
					c := Column{p.Job, l.Address, column.Name}
					switch known[c.Name] = true; {
					case named == c.String() || named == c.Link+"."+c.Name:
						exact = append(exact, c)
					case named != c.Name && named != c.Job+"."+c.Name:
					case s.Role == "target" && !l.Rejects:
						written = append(written, c)
					case !met:
						met, first = true, append(first, c)
					}
				}
			}
		}
	}
	for _, found := range [][]Column{exact, written, first} {
		for _, c := range found {
			traces = append(traces, Trace{g.node(c), g.beyond(c, g.Up, map[Column]bool{c: true}), g.beyond(c, g.Down, map[Column]bool{c: true})})
		}
		if traces != nil {
			return traces
		}
	}
	last := named[strings.LastIndex(named, ".")+1:]
	d := diags.Error(diag.UnknownColumn, hcl.Range{}, "no job has the column %s", named).WithFix("Write COLUMN, JOB.COLUMN or JOB.LINK.COLUMN.")
	if !known[last] {
		d.Suggest(last, slices.Sorted(maps.Keys(known)))
	}
	return nil
}

func (g *Graph) node(c Column) Node {
	n := Node{Column: c, Expression: g.How(c)}
	if store := g.StoreOf(c); store != nil {
		n.Store = store.Shown
	}
	return n
}

func (g *Graph) beyond(c Column, steps func(Column) []Step, seen map[Column]bool) []Node {
	nodes := []Node{}
	for _, step := range steps(c) {
		if step.Name == Rows {
			continue
		}
		n, met := g.node(step.Column), seen[step.Column]
		if seen[n.Column] = true; !met {
			n.Next = g.beyond(n.Column, steps, seen)
		}
		if up := g.Up(n.Column); n.Store == "" && n.Expression == "" && len(up) == 1 && up[0].Name == n.Name {
			nodes = append(nodes, n.Next...)
		} else {
			n.Repeated, nodes = met, append(nodes, n)
		}
	}
	return nodes
}

// Origins returns the columns of its own job's sources that a target's column is made from.
func (g *Graph) Origins(target *stage.Stage, job, column string) (found []Column) {
	all := []Column{{job, target.Address(), column}}
	for i := 0; i < len(all); i++ {
		for _, from := range g.edgesOf(job).up[all[i]] {
			if !slices.Contains(all, from) {
				all = append(all, from)
			}
		}
		if i > 0 && g.node(all[i]).Store != "" {
			found = append(found, all[i])
		}
	}
	return found
}
