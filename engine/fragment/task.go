package fragment

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/engine/tabular"
)

// Process is what a process has for running its part of a job.
type Process struct {
	*Layout
	Options  flow.Options
	Exchange *exchange.Exchange
	Vault    *secret.Vault
}

// task is one try at a part of a round.
type task struct {
	*assembly
	*Round
	ctx      context.Context
	exchange *exchange.Exchange
	stores   store.Pool
	number   int
	to       *packing

	ships   map[*flow.Port]*flow.Node
	sinks   map[*flow.Node]*recordSink
	matches map[*flow.Node]*op.Matches
	tops    map[*flow.Node]*flow.Node // by the job's node: the one that shortlists for it
}

// RunTask makes one try at a task, and returns a parcel whose name no other try has.
// It fails only where another try may do better. What is wrong with the rows is in the parcel.
func (p *Process) RunTask(ctx context.Context, r *Round, number int) (exchange.Parcel, error) {
	if r.Shape != p.Shape() {
		return exchange.Parcel{}, errors.New("this worker plans the job otherwise than the one that leads it, so they are not the same version of Partita")
	}
	name := fmt.Sprintf("%s-%d-%s", r.Name, number, rand.Text()[:8])
	t := &task{
		assembly: p.assemble(p.Options), Round: r, ctx: ctx, exchange: p.Exchange, stores: store.Pool{Vault: p.Vault, Budget: p.Options.Budget},
		number: number, to: &packing{Writer: p.Exchange.NewWriter(ctx, name), manifest: newManifest()},
		ships: map[*flow.Port]*flow.Node{}, sinks: map[*flow.Node]*recordSink{}, matches: map[*flow.Node]*op.Matches{}, tops: map[*flow.Node]*flow.Node{},
	}
	defer t.stores.Close()
	defer t.to.Close()
	work := t.work
	if r.Survey {
		work = t.survey
	}
	err := p.Vault.RedactError(flow.Guarded(work))
	if _, passing := errors.AsType[*fault.Passing](err); passing || ctx.Err() != nil {
		return exchange.Parcel{}, cmp.Or(context.Cause(ctx), err)
	} else if err != nil {
		t.to.manifest = &manifest{Failure: failureOf(err)}
	}
	return exchange.Seal(ctx, t.to.Writer, t.to.manifest)
}

func (t *task) survey() error {
	root, part := t.Fragments[t.Fragment].Root, t.Parts[t.number]
	opened, err := Part{Mark{File: part.From.File}, Mark{File: part.From.File + 1}}.open(t.ctx, t.Inputs, &t.stores)
	if err == nil {
		t.to.Crossed, err = root.Operator.(*delimited.Source).Survey(t.ctx, opened[0], part.From.Offset, part.To.Offset, false)
	}
	return blame(root, err)
}

func blame(node *flow.Node, err error) error {
	if err == nil {
		return nil
	}
	return &flow.StageError{Stage: node.Stage, Err: err}
}

func (t *task) work() error {
	f := t.Fragments[t.Fragment]
	t.options.Numbered, t.options.Progress = t.Numbered, nil
	for _, held := range usedBy(f.Nodes) {
		if isSliced(held) {
			t.addFragment(t.rootedAt(held.Inputs[0].Node))
			continue
		}
		t.addCopy(held, t.exchange, func() []exchange.Parcel { return t.Shipped[t.numbers[held]] })
		t.matches[held] = &op.Matches{}
		t.options.Attachments[t.copyOf(held)] = t.matches[held]
	}
	t.addFragment(f)
	if err := t.takePart(f); err != nil {
		return blame(f.Root, err)
	}
	for _, node := range f.Ends {
		if top := t.tops[node]; top != nil {
			t.addPhase(flow.Phase{}, top)
		}
	}
	counts, err := t.run(t.ctx)
	if err == nil {
		t.report(counts)
	}
	return err
}

// addFragment adds a phase, with the task's share of its serial numbers.
func (t *task) addFragment(f *Fragment) {
	phase := flow.Phase{Serials: f.Serials / t.Tasks}
	phase.FirstSerial = f.FirstSerial + t.number*phase.Serials
	if sort, number := sortOf(f.Root), t.numbers[f.Root]; sort != nil {
		t.copyOf(f.Root).Operator = &merge{sort, t.exchange, number, t.Shipped[number], t.Cuts, t.number}
	}
	t.addPhase(phase, t.copyOf(f.Root))
	for _, from := range append([]*flow.Node{f.Root}, f.Nodes...) {
		for output, port := range from.Outputs {
			for _, reader := range port.Readers {
				if own := t.copyOf(from).Outputs[output]; slices.Contains(f.Nodes, reader.Node) {
					connect(own, t.portable(reader.Node), reader.Input)
				} else {
					connect(own, t.end(port, reader.Node), 0)
				}
			}
		}
	}
}

func (t *task) portable(node *flow.Node) *flow.Node {
	own := t.copyOf(node)
	if writer := writerOf(node); writer != nil {
		body := *writer
		t.to.Compressed = t.exchange.Store != nil
		body.Trailer, t.sinks[node] = nil, &recordSink{to: t.to}
		own.Operator, t.options.Outputs[own] = &body, t.sinks[node]
	}
	return own
}

// end returns what takes a port's rows for a node that is not in the task.
func (t *task) end(port *flow.Port, node *flow.Node) *flow.Node {
	if sort := sortOf(node); sort != nil {
		return t.shipSorted(node, t.to, t.Runs)
	}
	if t.ships[port] == nil {
		t.ships[port] = &flow.Node{Stage: port.Node.Stage, Operator: &shipRows{t.to, t.idOf(port)}, Inputs: []*flow.Port{port}}
	}
	ship := t.ships[port]
	if top, ok := node.Operator.(*op.Top); ok && len(port.Readers) == 1 {
		t.tops[node] = t.addEnd(node.Stage, port, top)
		t.tops[node].Holds = true
		connect(addOutput(t.tops[node], port.Columns), ship, 0)
	}
	if !slices.Contains(t.last, ship) {
		t.last = append(t.last, ship)
	}
	return cmp.Or(t.tops[node], ship)
}

// takePart narrows a source to the task's part of it.
func (t *task) takePart(f *Fragment) error {
	if isSort(f.Root) {
		return nil
	}
	own, part := t.copyOf(f.Root), t.Parts[t.number]
	if series, ok := f.Root.Operator.(*op.Series); ok {
		own.Operator = &op.Series{Rows: int(part.To.Offset - part.From.Offset), Before: int(part.From.Offset), Column: series.Column}
		return nil
	}
	// A huge source has larger units, so that their serial numbers last.
	if least := 2 * int(part.bytes(t.Inputs)) / (f.Serials / t.Tasks); least > cmp.Or(t.options.ChunkBytes, flow.UsualChunkBytes) {
		t.options.ChunkBytes = least
	}
	opened, err := part.open(t.ctx, t.Inputs, &t.stores)
	t.options.Attachments[own] = tabular.Pinned{Files: opened, Numbered: true}
	return err
}

func (t *task) report(counts map[*flow.Node]*flow.Counts) {
	t.to.Counts = t.countsOf(counts)
	for node, top := range t.tops {
		left := counts[top].Filtered
		t.to.Counts[t.numbers[node]] = &flow.Counts{Tally: flow.Tally{Filtered: left}, Received: left, Profile: counts[top].Profile}
	}
	for node, sink := range t.sinks {
		t.to.Records[t.numbers[node]] = sink.extents
	}
	for node, matches := range t.matches {
		t.to.Matched[t.numbers[node]] = matches.Add(nil)
	}
}
