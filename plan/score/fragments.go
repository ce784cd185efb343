package score

import (
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/fragment"
	"github.com/partita-etl/partita/plan"
)

// Fragment is where a phase runs on a cluster.
type Fragment struct {
	Phase  int      `json:"phase"`
	Tasks  string   `json:"tasks,omitempty"` // what each has; empty if there are none
	Pool   string   `json:"pool,omitempty"`
	Spread []string `json:"in_tasks"` // stages
	Copies []string `json:"broadcast"`
	Lead   []string `json:"in_lead"`
}

func fragmentsOf(p *plan.Plan) (all []Fragment) {
	if p.Options.Spread == nil {
		return nil
	}
	layout := p.Layout()
	for i, f := range layout.Fragments {
		described := Fragment{Phase: i + 1, Tasks: layout.Describe(f), Spread: []string{}, Copies: []string{}, Lead: []string{}}
		add := func(to *[]string, node *flow.Node) {
			if !slices.Contains(*to, node.Stage) {
				*to = append(*to, node.Stage)
			}
		}
		for _, node := range append([]*flow.Node{f.Root}, p.Graph.Downstream(f.Phase)...) {
			switch {
			case fragment.IsBroadcast(node):
				add(&described.Copies, node.Inputs[0].Node)
			case f.InTasks(node):
				add(&described.Spread, node)
			default:
				add(&described.Lead, node)
			}
		}
		if f.Spread {
			described.Pool = p.PoolOf(f)
		}
		all = append(all, described)
	}
	return all
}
