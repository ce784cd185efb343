package view

import "github.com/partita-etl/partita/plan/lineage"

func (p *page) traces(all []lineage.Trace) {
	for i, t := range all {
		if i > 0 {
			p.line("")
		}
		p.line("%s%s", p.paint(bold, t.String()), p.about(t.Node))
		p.branch("comes from", t.Upstream)
		p.branch("goes to", t.Downstream)
	}
}

func (p *page) about(n lineage.Node) painted {
	about := p.paint(green, prefixed(" = ", n.Expression)) + p.paint(cyan, prefixed("  in ", n.Store))
	if n.Repeated {
		about += p.paint(dim, "  (as above)")
	}
	return about
}

func (p *page) branch(title string, nodes []lineage.Node) {
	if len(nodes) > 0 {
		p.line("  %s", p.paint(dim, title))
		p.nodes(nodes, "  ")
	}
}

func (p *page) nodes(nodes []lineage.Node, trunk string) {
	for i, n := range nodes {
		fork, below := "├─ ", "│  "
		if i == len(nodes)-1 {
			fork, below = "└─ ", "   "
		}
		p.line("%s%s%s", p.paint(dim, trunk+fork), n.String(), p.about(n))
		p.nodes(n.Next, trunk+below)
	}
}
