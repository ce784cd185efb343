package fragment

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/spill"
)

// leastTaskBytes is about what a core reads in the time that it takes to hand out a task.
const leastTaskBytes = 16 << 20

// tasksFor returns how many tasks to share some bytes among. With one, the lead does the work itself.
func (r *leading) tasksFor(ctx context.Context, f *Fragment, bytes int64) int {
	worthwhile := int(min(bytes/min(leastTaskBytes, r.TaskBytes), int64(r.MostTasks)))
	if worthwhile < 2 {
		return 1
	}
	crew := r.Crew.Size(ctx, f)
	waves := (bytes-1)/r.TaskBytes/int64(crew) + 1
	return r.Graph.Partitions(flow.Phase{Root: f.Root}, int(min(waves*int64(crew), int64(worthwhile))))
}

// shapeFor keeps down what each task of the next round reads in vain: all the parcels' indexes, and a page's worth of every run.
func (r *leading) shapeFor(bytes int64, tasks int) runShape {
	const usualPage, pagesPerParcel, mostUnmerged = 32 << 10, 4096, 16
	leastPage := int(min(usualPage, r.TaskBytes))
	if tasks <= mostUnmerged {
		return runShape{PageWeight: leastPage}
	}
	return runShape{PageWeight: max(leastPage, int(bytes/int64(tasks)/pagesPerParcel)), Merged: true}
}

func (r *leading) newRound(f *Fragment, kind string) *Round {
	number := slices.Index(r.Fragments, f)
	return &Round{Name: fmt.Sprintf("%s/%s-%d", r.Folder, kind, number+1), Shape: r.Shape(), Fragment: number, Shipped: map[int][]exchange.Parcel{}}
}

// runRound has a fragment's tasks run, and takes in their parcels.
func (r *leading) runRound(ctx context.Context, f *Fragment, to *replaying) error {
	round := r.newRound(f, "fragment")
	round.Numbered = to.site.Files()
	sorts := []*flow.Node{f.Root}
	for _, held := range usedBy(f.Nodes) {
		if number := r.numbers[held]; isSliced(held) {
			sorts = append(sorts, held.Inputs[0].Node)
		} else {
			round.Shipped[number] = r.shipped[number]
		}
	}
	var bytes int64
	if s := r.sources[f]; s == nil {
		bytes = r.divideSorts(ctx, f, sorts, round, to.site)
	} else {
		parts, err := s.parts()
		if err != nil {
			return err
		}
		bytes, round.Inputs, round.Parts, round.Tasks = s.bytes, s.inputs, parts, len(parts)
	}
	round.Runs = r.shapeFor(bytes, round.Tasks)
	var buffers exchange.Buffers
	err := r.dispatch(ctx, round, func(parcel exchange.Parcel, index *manifest) error {
		if r.note(parcel, index); len(index.Records) > 0 {
			if err := r.copyRecords(ctx, parcel, index, &buffers); err != nil {
				return err
			} else if len(index.Sorted)+len(index.Rows) == 0 { // or the exchange would come to hold the whole target
				r.Exchange.Remove(ctx, parcel)
			}
		}
		return to.play(ctx, to.pagesIn(parcel, index))
	})
	if s := r.sources[f]; err == nil && s != nil {
		return flow.Parallel(readers(to.site), len(s.files), func(i int) error { return s.files[i].CheckUnchanged() })
	}
	return err
}

// divideSorts cuts a fragment's root into ranges, and with it the sorts of any sliced tables. It returns the weight of their rows.
func (r *leading) divideSorts(ctx context.Context, f *Fragment, sorts []*flow.Node, round *Round, site *flow.Site) (weight int64) {
	var sketches []spill.Sketch
	for _, node := range sorts {
		number := r.numbers[node]
		round.Shipped[number], sketches = r.shipped[number], append(sketches, r.sketches[number]...)
		delete(r.sketches, number)
	}
	for _, sketch := range sketches {
		weight += sketch.Weight()
	}
	sort := sortOf(f.Root)
	if tasks := r.tasksFor(ctx, f, weight); tasks > 1 {
		round.Cuts = sort.NewSorter(site, f.Root.Inputs[0].Columns).Divide(sketches, sort.Group, tasks)
	}
	round.Tasks = round.Cuts.Rows + 1
	return weight
}

// dispatch calls a function with each task's parcel, in order. So the failure that it reports is that of the first bad row.
func (r *leading) dispatch(ctx context.Context, round *Round, each func(exchange.Parcel, *manifest) error) error {
	take := func(parcel exchange.Parcel) error {
		index, err := exchange.IndexOf[manifest](ctx, r.Exchange, parcel)
		if err != nil {
			return err
		} else if index.Failure != nil {
			return index.Failure.err()
		}
		return each(parcel, index)
	}
	if f := r.Fragments[round.Fragment]; round.Tasks > 1 || r.Crew.Insists(f) && !round.Survey {
		return r.Crew.Run(ctx, f, round, take)
	}
	parcel, err := r.RunTask(ctx, round, 0)
	if err != nil {
		return err
	}
	return take(parcel)
}

// copyRecords adds a task's part of each file to the file.
func (r *leading) copyRecords(ctx context.Context, parcel exchange.Parcel, index *manifest, buffers *exchange.Buffers) error {
	var unpacked []byte
	for number, records := range index.Records {
		reader, err := r.Exchange.NewReader(ctx, parcel, files.Forward)
		if err != nil {
			return err
		}
		node := r.Graph.Nodes[number]
		err = reader.Each(records, buffers, func(_ int, record []byte) (err error) {
			if index.Compressed {
				unpacked, err = scratch.Unpack(unpacked, record)
				record = unpacked
			}
			if err == nil {
				_, err = r.Options.Outputs[node].Write(record)
			}
			return cmp.Or(ctx.Err(), blame(node, err))
		})
		if reader.Close(); err != nil {
			return err
		}
	}
	return nil
}
