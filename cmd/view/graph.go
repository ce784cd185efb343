package view

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/lineage"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/score"
)

// Drawing is the plans whose graphs are shown.
type Drawing struct {
	Jobs      []*plan.Plan
	Sequences []*score.Sequence
	Rows      map[string]map[string]int64 // of a run: by job, and then by the address of a link or a target
	Notice    string
}

// Count adds the rows of one running of a job.
func (d *Drawing) Count(job string, rows map[string]int64) {
	if d.Rows == nil {
		d.Rows = map[string]map[string]int64{}
	}
	if d.Rows[job] == nil {
		d.Rows[job] = map[string]int64{}
	}
	for address, n := range rows {
		d.Rows[job][address] += n
	}
}

// graph is a job, a sequence or a project, to be laid out from left to right.
type graph struct {
	Name  string `json:"name"`
	Nodes []node `json:"nodes"`
	Edges []edge `json:"edges"`
}

type node struct {
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	Role   string `json:"role"`
	Detail string `json:"detail,omitempty"`
	Opens  string `json:"opens,omitempty"` // another graph
}

type edge struct {
	From    string   `json:"from"`
	To      string   `json:"to"`
	Link    string   `json:"link,omitempty"`
	Marks   []string `json:"marks"`
	Rejects bool     `json:"rejects,omitempty"`
}

func (d *Drawing) job(name string) graph {
	return jobGraph(d.Jobs[slices.IndexFunc(d.Jobs, func(p *plan.Plan) bool { return p.Job == name })], d.Rows[name])
}

func jobGraph(p *plan.Plan, rows map[string]int64) graph {
	g, makers := graph{Name: "job." + p.Job, Edges: []edge{}}, map[*link.Link]string{}
	for _, s := range p.Stages {
		n := node{ID: s.Address(), Kind: s.Kind, Role: s.Role}
		if written, ran := rows[n.ID]; ran && s.Role == "target" {
			n.Kind += ", " + count(written, "row")
		}
		g.Nodes = append(g.Nodes, n)
		for _, l := range s.Outputs {
			makers[l] = n.ID
		}
		for _, in := range s.Inputs {
			e := edge{From: makers[in.From], To: n.ID, Link: in.From.Address, Rejects: in.From.Rejects}
			e.Marks = []string{strings.TrimPrefix(strings.TrimPrefix(e.Link, e.From), "."), in.Partitioning.String()}
			if in.Sort != nil {
				e.Marks = append(e.Marks, "sort "+in.Sort.String())
			}
			if n, ran := rows[e.Link]; ran {
				e.Marks = append(e.Marks, count(n, "row"))
			}
			e.Marks = slices.DeleteFunc(e.Marks, func(mark string) bool { return mark == "" || mark == "any" })
			g.Edges = append(g.Edges, e)
		}
	}
	return g
}

// projectGraph has a node for each job, and an edge for each file or table between two.
func projectGraph(flows *lineage.Graph) graph {
	g := graph{Name: "project", Edges: []edge{}}
	for _, p := range flows.Plans {
		g.Nodes = append(g.Nodes, node{ID: p.Job, Kind: count(int64(len(p.Stages)), "stage"), Role: "stage", Opens: "job." + p.Job})
	}
	for _, writer := range flows.Writers {
		for _, reader := range flows.Across(writer) {
			g.Edges = append(g.Edges, edge{From: writer.Job, To: reader.Job, Marks: []string{writer.Shown}})
		}
	}
	return g
}

// sequenceGraph has a node for each step. What a loop or a sequence holds follows it.
func sequenceGraph(s *score.Sequence) graph {
	g := graph{Name: "sequence." + s.Sequence}
	g.addSteps("", "", s.Steps)
	g.addSteps("on_error/", "", s.OnError)
	return g
}

func (g *graph) addSteps(prefix, holder string, steps []score.Step) {
	for _, s := range steps {
		n := node{ID: prefix + s.Name, Kind: s.Kind, Role: "stage", Detail: s.Detail}
		if s.Kind == "job" {
			n.Opens = "job." + strings.FieldsFunc(s.Detail, func(c rune) bool { return c == ',' || c == '.' })[0]
		}
		g.Nodes = append(g.Nodes, n)
		for _, trigger := range slices.Concat(s.After, s.AfterAny) {
			name, ending, _ := strings.Cut(trigger, ".")
			marks := slices.DeleteFunc([]string{ending, prefixed("when ", s.When)}, func(mark string) bool { return mark == "" })
			g.Edges = append(g.Edges, edge{From: prefix + name, To: n.ID, Marks: marks, Rejects: ending == "failed"})
		}
		if holder != "" && len(s.After)+len(s.AfterAny) == 0 {
			g.Edges = append(g.Edges, edge{From: holder, To: n.ID, Marks: []string{"holds"}})
		}
		g.addSteps(n.ID+"/", n.ID, s.Steps)
	}
}
