package fragment

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/spill"
)

// Crew has tasks run by other processes.
type Crew interface {
	// Size returns about how many tasks of a fragment can run at once.
	Size(context.Context, *Fragment) int
	// Insists reports whether a fragment must go to the crew, however small it is.
	Insists(*Fragment) bool
	// Run has each task of a round succeed once, and calls a function with their parcels, in order.
	Run(ctx context.Context, f *Fragment, r *Round, each func(exchange.Parcel) error) error
}

// Lead is the process that has a job's ledger and targets.
type Lead struct {
	Process
	Crew      Crew
	Folder    string // the job's, in the exchange
	TaskBytes int64  // about the most input for one task
	MostTasks int    // of one fragment; beyond that they grow
}

// leading is one run.
type leading struct {
	*Lead
	own     *assembly
	sources map[*Fragment]*source
	ships   map[*flow.Port]*flow.Node
	parcels []*packing

	// A phase ends before the next starts, so only the tables' matches need a lock.
	counts   []*flow.Counts // by node
	shipped  map[int][]exchange.Parcel
	sketches map[int][]spill.Sketch
	matches  map[*flow.Node]*op.Matches
}

// Run is flow.Run, with a crew. Each node that reads files must have them Pinned.
func (l *Lead) Run(ctx context.Context) (map[*flow.Node]*flow.Counts, error) {
	ctx, cancel := context.WithCancel(ctx)
	r := &leading{
		Lead: l, own: l.assemble(l.Options), sources: map[*Fragment]*source{}, ships: map[*flow.Port]*flow.Node{},
		shipped: map[int][]exchange.Parcel{}, sketches: map[int][]spill.Sketch{}, matches: map[*flow.Node]*op.Matches{},
	}
	var dividing sync.WaitGroup
	defer func() {
		cancel()
		dividing.Wait()
		for _, p := range r.parcels {
			p.Close()
		}
	}()
	for _, node := range l.Graph.Nodes {
		r.counts = append(r.counts, &flow.Counts{Emitted: make([]int64, len(node.Outputs))})
		r.matches[node] = &op.Matches{}
	}
	for _, f := range l.Fragments {
		if r.addFragment(ctx, f); f.Spread && !isSort(f.Root) {
			s := r.newSource(ctx, f)
			r.sources[f] = s
			dividing.Go(func() { _, _ = s.parts() }) // while the earlier phases run
		}
	}
	counts, err := r.own.run(ctx)
	if err != nil {
		return nil, err
	}
	r.add(r.own.countsOf(counts))
	return r.settle()
}

// addFragment adds the lead's part of a phase, after copies of the tables that it reads.
func (r *leading) addFragment(ctx context.Context, f *Fragment) {
	if f.Beside != nil {
		return
	}
	nodes := slices.DeleteFunc(r.Graph.Downstream(f.Phase), func(node *flow.Node) bool { return slices.Contains(f.Nodes, node) })
	if !f.Spread {
		nodes = append(nodes, f.Root)
	}
	for _, held := range usedBy(nodes) {
		if IsBroadcast(held) && r.own.copies[held] == nil {
			r.own.addCopy(held, r.Exchange, func() []exchange.Parcel { return r.shipped[r.numbers[held]] })
			r.own.options.Attachments[r.own.copyOf(held)] = r.matches[held]
		}
	}
	if !f.Spread {
		r.own.addPhase(f.Phase, r.own.copyOf(f.Root))
		r.follow(ctx, f.Root)
		return
	}
	gather := &replay{exchange: r.Exchange, supply: func(ctx context.Context, to *replaying) error { return r.runRound(ctx, f, to) }}
	root := r.own.addRoot(f.Root.Stage, gather)
	r.own.addPhase(f.Phase, root)
	for _, from := range append([]*flow.Node{f.Root}, f.Nodes...) {
		for _, port := range from.Outputs {
			var output *flow.Port
			for _, reader := range port.Readers {
				if node := reader.Node; slices.Contains(f.Ends, node) && !isSort(node) && !IsBroadcast(node) {
					if output == nil {
						output, gather.ports = addOutput(root, port.Columns), append(gather.ports, r.idOf(port))
					}
					r.feed(ctx, output, port, reader)
				}
			}
		}
	}
}

// follow connects the copy of a node to those of its readers, and so on through the phase.
func (r *leading) follow(ctx context.Context, from *flow.Node) {
	for output, port := range from.Outputs {
		for _, reader := range port.Readers {
			r.feed(ctx, r.own.copyOf(from).Outputs[output], port, reader)
		}
	}
}

// feed gives a reader of one of the job's ports the rows of one of the lead's.
func (r *leading) feed(ctx context.Context, own, port *flow.Port, reader flow.Reader) {
	switch node := reader.Node; {
	case isSort(node):
		if r.own.copies[node] == nil {
			r.own.shipSorted(node, r.newPacking(ctx, node), r.shapeFor(0, 1))
		}
		connect(own, r.own.copyOf(node), 0)
	case IsBroadcast(node):
		if r.ships[port] == nil {
			r.ships[port] = r.own.addEnd(node.Stage, port, &shipRows{r.newPacking(ctx, node), r.idOf(port)})
		}
		connect(own, r.ships[port], 0)
	default:
		if connect(own, r.own.copyOf(node), reader.Input); !node.Holds {
			r.follow(ctx, node)
		}
	}
}

// newPacking returns a parcel for the rows that the lead itself gives a node.
func (r *leading) newPacking(ctx context.Context, node *flow.Node) *packing {
	p := &packing{Writer: r.Exchange.NewWriter(ctx, fmt.Sprintf("%s/lead-%d", r.Folder, r.numbers[node])), manifest: newManifest()}
	p.sealed = func() error {
		parcel, err := exchange.Seal(ctx, p.Writer, p.manifest)
		r.note(parcel, p.manifest)
		return err
	}
	r.parcels = append(r.parcels, p)
	return p
}

// note keeps what later rounds must know of a parcel.
func (r *leading) note(parcel exchange.Parcel, index *manifest) {
	r.add(index.Counts)
	for number, shipment := range index.Sorted {
		if len(shipment.Pages) > 0 {
			r.shipped[number], r.sketches[number] = append(r.shipped[number], parcel), append(r.sketches[number], shipment.Sketch)
		}
	}
	for id, pages := range index.Rows {
		for _, reader := range r.Graph.Nodes[id.Node].Outputs[id.Output].Readers {
			if number := r.numbers[reader.Node]; IsBroadcast(reader.Node) && len(pages) > 0 {
				r.shipped[number] = append(r.shipped[number], parcel)
				for _, p := range pages {
					r.counts[number].Received += int64(p.Rows)
				}
			}
		}
	}
	for number, matched := range index.Matched {
		r.matches[r.Graph.Nodes[number]].Add(matched)
	}
}

func (r *leading) add(counts map[int]*flow.Counts) {
	for number, c := range counts {
		r.counts[number].Merge(c)
	}
}

// settle ends the files that tasks wrote, and checks the whole job's counts as each process has checked its own.
func (r *leading) settle() (map[*flow.Node]*flow.Counts, error) {
	all := map[*flow.Node]*flow.Counts{}
	for number, node := range r.Graph.Nodes {
		c := r.counts[number]
		if all[node] = c; IsBroadcast(node) {
			c.Matched = r.matches[node].Count()
			c.Unused = c.Received - c.Matched
		}
		var sent int64
		for _, port := range node.Inputs {
			sent += all[port.Node].Emitted[r.idOf(port).Output]
		}
		err := c.Balance()
		if sent != c.Received {
			err = fmt.Errorf("%w: %d rows were sent to it, but %d came", flow.ErrBug, sent, c.Received)
		} else if writer := writerOf(node); err == nil && writer != nil && !r.inLead[node] {
			err = writer.WriteTrailer(r.Options.Outputs[node], c.Written)
		}
		if err != nil {
			return nil, blame(node, err)
		}
	}
	return all, nil
}
