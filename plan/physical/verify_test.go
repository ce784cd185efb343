package physical

import (
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

// groupedGraph reads, sorts on two columns, and marks the groups of the first.
func groupedGraph() (*flow.Graph, *op.Ordering) {
	b := &Builder{IDs: &IDs{}, Optimize: true}
	source, in := &delimited.Source{Source: &tabular.Source{}}, &link.Input{}
	for range 2 {
		c := link.Column{ID: b.IDs.New(), Type: schema.Of(schema.Int64)}
		source.Fields, in.Columns = append(source.Fields, tabular.Field{ID: c.ID}), append(in.Columns, c)
	}
	in.Sort = link.Ascending(in.Columns)
	rows, _ := b.Read(source, source.Source, nil, "")
	rows = b.Grouped(rows, in, in.Columns[:1])
	b.Edges(rows, &op.Edges{Groups: in.Columns[:1].IDs()})
	return b.Finish().Graph, rows.sort
}

func TestVerifyCatchesAnUnsoundGraph(t *testing.T) {
	if graph, _ := groupedGraph(); Verify(graph) != nil {
		t.Fatal(Verify(graph))
	}
	for want, damage := range map[string]func(*flow.Graph, *op.Ordering){
		"split between workers":  func(_ *flow.Graph, s *op.Ordering) { s.Group = 2 },
		"may not be adjacent":    func(_ *flow.Graph, s *op.Ordering) { s.Group, s.Keys = 0, s.Keys[1:] },
		"before it has them all": func(g *flow.Graph, _ *op.Ordering) { slices.Reverse(g.Phases) },
		"no phase runs it":       func(g *flow.Graph, _ *op.Ordering) { g.Phases = g.Phases[:1] },
	} {
		graph, sort := groupedGraph()
		damage(graph, sort)
		if err := Verify(graph); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
