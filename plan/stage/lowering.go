package stage

import (
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
)

// Lowering is a job's stages being turned into operators.
type Lowering struct {
	*physical.Builder
	Streams   map[*link.Link]physical.Stream
	Watcher   Watcher    // optional
	Rehearsal *Rehearsal // optional
	current   *Stage

	reading, loading map[string][]physical.Stream // by database: what its sources give, and its targets' rejects
}

// NewLowering returns one that has lowered no stage.
func NewLowering(builder *physical.Builder, watcher Watcher, rehearsal *Rehearsal) *Lowering {
	return &Lowering{builder, map[*link.Link]physical.Stream{}, watcher, rehearsal, nil, map[string][]physical.Stream{}, map[string][]physical.Stream{}}
}

// Watcher may add steps of its own that look at a job's rows.
type Watcher interface {
	// Input is called for a stage's input, once its partitioner and sort have run.
	Input(*physical.Builder, *link.Input, physical.Stream)
	Link(*physical.Builder, *link.Link, physical.Stream)
}

// arranged returns an input's rows. instead is as for Builder.Arrange.
func (l *Lowering) arranged(in *link.Input, instead string) physical.Stream {
	rows := l.Arrange(l.Streams[in.From], in, instead)
	if l.Watcher != nil {
		l.Aside(func() { l.Watcher.Input(l.Builder, in, rows) })
	}
	return rows
}

// withoutSort returns an input less its own sort, if the optimizer is on, and notes why that need not run.
func (l *Lowering) withoutSort(in *link.Input, why string) *link.Input {
	if !l.Optimize || in.Sorted == link.Kept {
		return in
	}
	l.Skip("sort of "+in.From.Address+" by "+in.Sort.String(), why)
	unsorted := *in
	unsorted.Sorted = link.Kept
	return &unsorted
}

// Why an exchange need not run.
const (
	rowWise       = "each row is handled alone"
	sortedAsWhole = "the sort gives each partition a key range, with whole groups"
	sharedTable   = "all partitions share one table"
)
