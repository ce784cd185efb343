package flow

import "context"

func (r *run) defers(node *Node) bool {
	deferrer, ok := r.sites[node].instance.(Deferrer)
	return ok && deferrer.Rounds() > 0
}

// catchUp runs a phase's units again from each of some nodes that kept its rows.
func (r *run) catchUp(ctx context.Context, first *phaseRun, nodes []*Node) error {
	for _, node := range nodes {
		if r.defers(node) {
			if err := r.replay(ctx, first, node); err != nil {
				return blame(node, err)
			}
		}
	}
	return nil
}

// roundUsers is how many shares a worker needs to begin a round: it reads two sets of rows, and writes a third.
const roundUsers = 3

func (r *run) replay(ctx context.Context, first *phaseRun, node *Node) error {
	site := r.sites[node]
	deferrer, closing := site.instance.(Deferrer), first.units-1
	produce := func(lane *Lane) error {
		return lane.EachUnit(closing, func(index int) error {
			return lane.RunUnit(index, int(first.partitions[index]), func() error { return deferrer.Replay(lane) })
		})
	}
	var downstream []*Node
	for round := range deferrer.Rounds() {
		r.shareOut(roundUsers*len(r.workers), []*Node{node})
		if err := site.timed(func() error { return deferrer.BeginRound(round) }); err != nil {
			return err
		}
		if round == deferrer.Rounds()-1 {
			downstream = r.graph.reached(node, r.defers)
		}
		p := &phaseRun{number: first.number, workers: first.workers, firstSerial: first.firstSerial, units: closing}
		if err := r.sweep(ctx, p, node, downstream, produce, deferrer.Replay); err != nil {
			return err
		}
	}
	if err := site.timed(deferrer.EndRounds); err != nil {
		return err
	}
	return r.catchUp(ctx, first, downstream)
}
