package fragment

import (
	"errors"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/spill"
)

// manifest is a parcel's index. Its numbers are those of the job's nodes.
type manifest struct {
	Failure *failure
	Counts  map[int]*flow.Counts
	Rows    map[portID][]page
	Sorted  map[int]*spill.Shipment
	Records map[int][]scratch.Extent // a file's bytes, in order
	Matched map[int][]uint64         // of a broadcast table
	Crossed delimited.Crossing       // by a survey

	Compressed bool // the records, as rows always are; a disk takes less time than that would
}

func newManifest() *manifest {
	return &manifest{Rows: map[portID][]page{}, Sorted: map[int]*spill.Shipment{}, Records: map[int][]scratch.Extent{}, Matched: map[int][]uint64{}}
}

// page is a batch, and the unit that it was in.
type page struct {
	Serial, Partition, Rows int
	Extent                  scratch.Extent
}

// failure is why a task cannot succeed anywhere. It travels in the parcel, since it may quote a row.
type failure struct{ Stage, Text, Fix string }

func failureOf(err error) *failure {
	if staged, ok := errors.AsType[*flow.StageError](err); ok {
		return &failure{staged.Stage, staged.Err.Error(), fault.AdviceFor(err)}
	}
	return &failure{Text: err.Error(), Fix: fault.AdviceFor(err)}
}

func (f *failure) err() error {
	err := fault.Advised(errors.New(f.Text), f.Fix)
	if f.Stage == "" {
		return err
	}
	return &flow.StageError{Stage: f.Stage, Err: err}
}

// packing is a parcel that is being made.
type packing struct {
	*exchange.Writer
	*manifest
	sealed func() error // if it is one operator's own
}

func (p *packing) finish() error {
	if p.sealed == nil {
		return nil
	}
	return p.sealed()
}
