package spill

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/vector"
)

// Shipment is the index of the runs that a sorter has sent to an outlet, for other processes to read.
type Shipment struct {
	Pages   []ShippedPage
	Runs    []int // how many pages each has
	Firsts  Keys  // of each page
	Longest int
	Sketch  Sketch
}

// ShippedPage is where a page lies.
type ShippedPage struct {
	Rows   int
	Extent scratch.Extent
}

// Keys is some rows' leading keys, packed.
type Keys struct {
	Rows  int
	Bytes []byte
}

// Sketch is enough of a shipment to divide its rows evenly: some keys in their order, and the weight from each to the next.
type Sketch struct {
	Keys    Keys
	Weights []int
}

// Weight returns that of all the rows.
func (s Sketch) Weight() (weight int64) {
	for _, w := range s.Weights {
		weight += int64(w)
	}
	return weight
}

// leading returns an empty table for the columns of so many of the sorter's keys.
func (s *Sorter) leading(group int) *vector.Table {
	return s.site.NewTable(vector.Having(s.store.Columns, keys.Columns(s.keys[:group])))
}

func packKeys(columns []vector.Column, b *vector.Batch, rows []int32) Keys {
	if len(rows) == 0 {
		return Keys{}
	}
	block, _ := (&vector.Packer{Columns: columns, Memory: new(memory.Bench)}).Pack(b, rows) // a bench refuses nothing
	return Keys{len(rows), block.Encode(nil, 0, len(rows))}
}

func (k Keys) appendTo(t *vector.Table) *vector.Table {
	if k.Rows > 0 {
		var block vector.Block
		block.Decode(append(vector.View[byte](make([]int64, len(k.Bytes)/8))[:0], k.Bytes...), k.Rows)
		t.AppendBlock(&block, 0, k.Rows)
	}
	return t
}

// ShipTo has a new sorter write its runs to an outlet, in pages of about a weight. Once finished, it can only give its Shipment.
func (s *Sorter) ShipTo(outlet Outlet, pageWeight int) {
	s.store.SendTo(outlet)
	s.shipped = pageWeight
}

// MergeInto gives a finished sorter's rows to a new one, as runs that do not overlap, and finishes that.
func (s *Sorter) MergeInto(to *Sorter, workers int) error {
	units, err := s.Units(len(s.keys), workers)
	if err != nil {
		return err
	}
	workers = min(workers, len(units))
	err = flow.Parallel(max(workers, 1), workers, func(i int) error {
		return s.copyRun(Range{units[i*len(units)/workers].from, units[(i+1)*len(units)/workers-1].to}, to)
	})
	to.orderSamples()
	return err
}

const sketchSize = 1024

// Shipment returns the index. Its sketch has so many leading keys.
func (s *Sorter) Shipment(group int) *Shipment {
	samples := s.samples.keys
	shipment := &Shipment{Longest: s.longest, Firsts: packKeys(samples.Columns, &samples.Batch, vector.Sequence(nil, 0, samples.Rows))}
	for _, r := range s.runs {
		shipment.Runs = append(shipment.Runs, len(r.pages))
		for _, page := range r.pages {
			shipment.Pages = append(shipment.Pages, ShippedPage{page.Rows, page.extent})
		}
	}
	var sketched []int32
	for at, stride := 0, len(s.order)/sketchSize+1; at < len(s.order); at += stride {
		sketched = append(sketched, s.order[at])
		shipment.Sketch.Weights = append(shipment.Sketch.Weights, s.before[min(at+stride, len(s.order))]-s.before[at])
	}
	shipment.Sketch.Keys = packKeys(s.leading(group).Columns, &samples.Batch, sketched)
	return shipment
}

// Divide returns the keys at which some shipments of such a sorter's rows fall into at most so many even slices.
// Rows that are equal in the sketches' keys stay in one.
func (s *Sorter) Divide(sketches []Sketch, group, slices int) Keys {
	all := s.leading(group)
	var weights []int
	var total, before int64
	for _, sketch := range sketches {
		all, weights, total = sketch.Keys.appendTo(all), append(weights, sketch.Weights...), total+sketch.Weight()
	}
	var cuts []int32
	order, start := new(keys.Sorter).Sort(&all.Batch, s.keys[:group]), 0
	for i, sample := range order {
		due := total / int64(slices) * int64(len(cuts)+1)
		if len(cuts) < slices-1 && before >= due && keys.CompareRows(s.keys[:group], &all.Batch, int(order[start]), int(sample)) != 0 {
			cuts, start = append(cuts, sample), i
		}
		before += int64(weights[sample])
	}
	return packKeys(all.Columns, &all.Batch, cuts)
}

// Slice returns one of the ranges that Divide's keys make.
func (s *Sorter) Slice(cuts Keys, group, index int) (r Range) {
	bounds := &cuts.appendTo(s.leading(group)).Batch
	if index > 0 {
		r.from = &cut{Bound: Bound{bounds, index - 1, group}}
	}
	if index < cuts.Rows {
		r.to = &cut{Bound: Bound{bounds, index, group}}
	}
	return r
}
