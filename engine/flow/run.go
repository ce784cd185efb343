package flow

import (
	"context"
	"slices"
)

type run struct {
	graph   *Graph
	options Options
	sites   map[*Node]*Site
	workers []*worker
	files   []string
	units   int // in the phases so far
	share   int
	ctx     context.Context
	counts  map[*Node]*Counts
}

// Run runs a graph, checks that no row vanished, and returns each node's counts.
func Run(ctx context.Context, graph *Graph, options Options) (map[*Node]*Counts, error) {
	options.setDefaults()
	ctx, cancel := context.WithCancel(ctx)
	r := &run{graph: graph, options: options, ctx: ctx, files: slices.Clone(options.Numbered), sites: map[*Node]*Site{}, counts: map[*Node]*Counts{}}
	for range options.Workers {
		r.workers = append(r.workers, &worker{index: len(r.workers)})
	}
	defer func() {
		cancel()
		for _, site := range r.sites {
			site.close()
		}
	}()
	if err := Guarded(func() error { return r.runPhases(ctx) }); err != nil {
		return nil, err
	}
	return r.counts, nil
}

func (r *run) runPhases(ctx context.Context) error {
	lastInput, lastUse := r.lastPhases()
	// Everything opens first, so that a missing file is found before any work is done.
	for _, node := range r.graph.Nodes {
		options := r.options
		options.Partitions = node.limit(options.Partitions)
		site := &Site{Options: &options, lastInput: lastInput[node], Node: node, Memory: r.options.Budget.NewAccount(), run: r, lanes: make([]*Lane, len(r.workers))}
		r.sites[node] = site
		var err error
		if site.instance, err = node.Operator.Open(site); err != nil {
			site.instance = nil
			return blame(node, err)
		}
	}
	for i, phase := range r.graph.Phases {
		r.options.Progress.Phase.Store(int64(i))
		if err := r.runPhase(ctx, i, phase); err != nil {
			return err
		}
		for _, node := range r.graph.Nodes {
			site := r.sites[node]
			if finisher, ok := site.instance.(Finisher); ok && lastInput[node] == i {
				if err := site.timed(finisher.Finish); err != nil {
					return blame(node, err)
				}
			}
			if lastUse[node] == i {
				if err := r.settle(site); err != nil {
					return blame(node, err)
				}
			}
		}
	}
	return ctx.Err()
}

// lastPhases returns the last phase that gives each node input, and the last that needs it at all.
func (r *run) lastPhases() (lastInput, lastUse map[*Node]int) {
	lastInput, lastUse = map[*Node]int{}, map[*Node]int{}
	for i, phase := range r.graph.Phases {
		downstream := r.graph.Downstream(phase)
		for _, node := range downstream {
			lastInput[node] = i
		}
		for _, node := range append(downstream, phase.Root) {
			lastUse[node] = i
			for _, used := range node.Uses {
				lastUse[used] = i
			}
		}
	}
	return lastInput, lastUse
}

// settle closes a node that nothing needs any more, and balances its rows.
func (r *run) settle(site *Site) error {
	lanes := site.lanes
	site.close()
	counts := &Counts{Tally: site.Tally, Emitted: make([]int64, len(site.Node.Outputs)), Profile: site.profileOf(lanes)}
	for _, lane := range lanes {
		if lane == nil {
			continue
		}
		counts.Add(&lane.Tally)
		counts.Received += lane.received
		for port, n := range lane.emitted {
			counts.Emitted[port] += n
		}
		*lane = Lane{} // other lanes still point here; let its buffers go
	}
	r.counts[site.Node] = counts
	return counts.Balance()
}

func (s *Site) close() {
	if s.closed {
		return
	}
	if closer, ok := s.instance.(Closer); ok {
		closer.Close()
	}
	s.Memory.Close()
	s.spilled.CloseFiles()
	s.closed, s.instance, s.lanes = true, nil, nil
}
