package flow

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/partita-etl/partita/engine/vector"
)

// worker is a goroutine's place in a run. Its lanes last from phase to phase.
type worker struct {
	index  int
	phase  *phaseRun
	ctx    context.Context
	cancel context.CancelFunc
	unit   Unit
	enders []*Lane

	running *Lane // if the run is timed: where the time since the mark has gone
	mark    time.Time
}

// phaseRun keeps the failure of the earliest unit. Earlier units run on after
// a failure, so that the bad row reported is the first, whichever worker is fastest.
type phaseRun struct {
	number      int
	closing     bool // its last unit is running
	workers     []*worker
	firstSerial int
	claimed     atomic.Int64

	notesPartitions bool

	mu         sync.Mutex
	partitions []int32 // of each unit, if they will be run again
	units      int
	failedAt   int
	failure    error
}

const betweenUnits = math.MaxInt - 1

func (r *run) runPhase(ctx context.Context, number int, phase Phase) error {
	p := &phaseRun{number: number, workers: r.workers[:r.graph.Partitions(phase, len(r.workers))], firstSerial: r.units}
	if phase.Serials > 0 {
		p.firstSerial = phase.FirstSerial
	}
	downstream := r.graph.reached(phase.Root, r.defers)
	p.notesPartitions = slices.ContainsFunc(downstream, r.defers)
	producer := r.sites[phase.Root].instance.(Producer)
	err := r.sweep(ctx, p, phase.Root, downstream, producer.Produce, func(*Lane) error { return nil })
	if r.units = p.firstSerial + p.units; err != nil {
		return err
	} else if phase.Serials > 0 && p.units > phase.Serials {
		return blame(phase.Root, fmt.Errorf("one task has %d units of rows, and can keep only %d in order; raise the cluster's task_size, or split the job", p.units, phase.Serials))
	}
	return r.catchUp(ctx, p, downstream)
}

// sweep has each worker produce units at a root, and then one of them run the closing unit.
func (r *run) sweep(ctx context.Context, p *phaseRun, root *Node, downstream []*Node, produce, closing func(*Lane) error) error {
	progress := r.options.Progress
	progress.Units.Store(0)
	progress.UnitsDone.Store(0)
	progress.Rows.Store(0)
	p.failedAt = math.MaxInt
	r.shareOut(len(p.workers), append([]*Node{root}, downstream...))
	for _, w := range p.workers {
		w.phase, w.unit.Index = p, betweenUnits
		w.ctx, w.cancel = context.WithCancel(ctx)
		defer w.cancel()
		r.wire(w, root, downstream)
	}
	lanes := r.sites[root].lanes
	var group sync.WaitGroup
	for _, w := range p.workers {
		group.Go(func() {
			lane := lanes[w.index]
			if err := Guarded(func() error { return lane.timed(func() error { return produce(lane) }) }); err != nil {
				p.fail(w, blame(root, err))
			}
		})
	}
	if group.Wait(); p.failure == nil {
		p.closing = true
		p.failure = blame(root, lanes[0].RunUnit(p.units, 0, func() error { return closing(lanes[0]) }))
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return p.failure
}

// shareOut divides the working space among the nodes that gather rows while they run together.
func (r *run) shareOut(workers int, nodes []*Node) {
	users := 0
	for _, node := range nodes {
		if _, gathers := r.sites[node].instance.(Gatherer); gathers || node.Holds || len(node.Outputs) == 0 || r.defers(node) {
			users++
		}
	}
	r.share = cmp.Or(r.options.SpillBytes, r.options.Budget.Share(workers*max(users, 1)))
}

// wire gives a worker its lanes for a phase.
func (r *run) wire(w *worker, root *Node, downstream []*Node) {
	w.enders = nil
	for _, node := range downstream {
		lane := r.lane(w, node)
		if lane.consumer == nil {
			lane.consumer = lane.instance.(Receiver).Consumer(lane)
		}
		if _, ok := lane.consumer.(UnitEnder); ok {
			w.enders = append(w.enders, lane)
		}
	}
	for _, node := range append([]*Node{root}, downstream...) {
		lane := r.lane(w, node)
		lane.readers = make([][]laneReader, len(node.Outputs))
		for port, output := range node.Outputs {
			for _, reader := range output.Readers {
				lane.readers[port] = append(lane.readers[port], laneReader{r.lane(w, reader.Node), reader.Input})
			}
		}
	}
}

func (r *run) lane(w *worker, node *Node) *Lane {
	site := r.sites[node]
	if site.lanes[w.index] == nil {
		site.lanes[w.index] = &Lane{Site: site, worker: w, emitted: make([]int64, len(node.Outputs))}
	}
	return site.lanes[w.index]
}

func (p *phaseRun) fail(w *worker, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.unit.Index >= p.failedAt {
		return
	}
	p.failedAt, p.failure = w.unit.Index, err
	for _, other := range p.workers {
		if other.unit.Index > p.failedAt && other.unit.Index != betweenUnits {
			other.cancel()
		}
	}
}

// enter moves a worker to a unit, unless an earlier one has failed.
func (p *phaseRun) enter(w *worker, index, partition int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.unit = Unit{Index: index, Serial: p.firstSerial + index, Partition: partition}
	if index == betweenUnits {
		return nil
	}
	if p.notesPartitions {
		p.partitions = vector.Extend(p.partitions, max(index+1-len(p.partitions), 0))
		p.partitions[index] = int32(partition)
	}
	if p.units = max(p.units, index+1); index > p.failedAt {
		return context.Canceled
	}
	return w.ctx.Err()
}
