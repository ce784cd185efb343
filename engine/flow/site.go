package flow

import (
	"context"
	"io"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Cores is how many the process may use.
var Cores = runtime.GOMAXPROCS(0)

// Tuning changes how a job runs, never what it writes. Zero values are the defaults.
type Tuning struct {
	Workers      int  // goroutines; one for each partition, up to the number of cores
	BatchRows    int  // most rows in a batch
	ChunkBytes   int  // size of a unit of a file
	ConstantHash bool // every key collides
	TakeTurns    bool // workers yield at each unit, or one would take all of a small input
	SpillBytes   int  // if set, no rows stay in memory, and this is each operator's working space
}

// UsualChunkBytes keeps a unit in a core's cache.
const UsualChunkBytes = 256 << 10

// Options is what a run needs besides its graph.
type Options struct {
	Tuning
	Partitions       int
	Job, Environment string
	Started          time.Time
	Dir              string // relative paths start here
	Budget           *memory.Budget
	Scratch          *scratch.Folder     // optional
	Timed            bool                // measure each node's time
	Outputs          map[*Node]io.Writer // where each target's bytes go
	Attachments      map[*Node]Attachment
	Progress         *Progress // optional
	Numbered         []string  // the input files that have their origins already, in that order
}

// Attachment is what one run gives an operator from outside, such as a database's session. Each operator has its own type.
type Attachment interface{ attachment() }

// Attached is embedded by every Attachment.
type Attached struct{}

func (Attached) attachment() {}

const (
	bytesPerWorker = 16 << 20 // the least memory in which a worker does well
	streamingBytes = 4 << 20  // about what its chunks and batches take of that
)

// WorkersWithin returns how many of some workers a memory limit has room for.
func WorkersWithin(workers int, limit int64) int {
	if limit == 0 {
		return workers
	}
	return int(min(int64(workers), max(limit/bytesPerWorker, 1)))
}

func (o *Options) setDefaults() {
	if o.Workers == 0 {
		o.Workers = WorkersWithin(min(o.Partitions, Cores), o.Budget.Limit())
	}
	o.Budget.SetAside(min(int64(o.Workers)*streamingBytes, o.Budget.Limit()/2))
	if o.SpillBytes > 0 {
		o.Budget.KeepNothing()
	}
	if o.BatchRows == 0 {
		o.BatchRows = 2048
	}
	if o.ChunkBytes == 0 {
		o.ChunkBytes = UsualChunkBytes
	}
	if o.Scratch == nil {
		o.Scratch = scratch.InProject(o.Dir)
	}
	if o.Progress == nil {
		o.Progress = &Progress{}
	}
}

// Progress is how far a run has come. It may be read at any time.
type Progress struct {
	Phase, Units, UnitsDone, Rows atomic.Int64
}

// Site is a node during one run.
type Site struct {
	*Options
	Node   *Node
	Memory *memory.Account
	Tally  Tally // to be added to in Finish and Close; workers count in their lanes

	run       *run
	instance  Instance
	lanes     []*Lane // by worker
	closed    bool
	profile   Profile
	spilled   scratch.Usage
	lastInput int // the last phase that gives it rows
}

// Used returns the instance of one of the node's Uses.
func (s *Site) Used(index int) Instance { return s.run.sites[s.Node.Uses[index]].instance }

const spareIDs = 4

// Spare returns one of a few int64 columns that no port carries, for the rows that an operator keeps to itself.
func (s *Site) Spare(index int) vector.Column {
	return vector.Column{ID: vector.ID(s.run.graph.IDs + index), Type: schema.Of(schema.Int64)}
}

// Share returns how many bytes of rows each worker of a node may work on at once, in this phase.
func (s *Site) Share() int { return s.run.share }

// RunContext ends when the run is stopped or has ended. It is for work that outlasts a unit.
func (s *Site) RunContext() context.Context { return s.run.ctx }

// NewScratchFile returns a file that is closed with the node at the latest. It fails once the run is stopped.
func (s *Site) NewScratchFile() *scratch.File { return s.Scratch.NewFile(s.run.ctx.Err, &s.spilled) }

// NewBatch returns an empty batch with vectors of its own for columns.
func (s *Site) NewBatch(columns []vector.Column) *vector.Batch {
	return vector.NewBatch(s.run.graph.IDs+spareIDs, columns)
}

// NewTable returns an empty table.
func (s *Site) NewTable(columns []vector.Column) *vector.Table {
	return vector.NewTable(s.run.graph.IDs+spareIDs, columns)
}

// NewWindow returns a window on some columns.
func (s *Site) NewWindow(columns []vector.Column) *vector.Window {
	return vector.NewWindow(s.run.graph.IDs+spareIDs, columns)
}

// Origin is a line of an input file, in one word, so that a row can carry it.
type Origin int64

const lineBits = 40

// At returns the origin of a line, given that of line 0, or none if its number is too great.
func (o Origin) At(line int64) Origin {
	if line>>lineBits != 0 {
		return 0
	}
	return o + Origin(line)
}

// AddFile numbers an input file, and returns the origin of its line 0. It is for use in Open.
func (s *Site) AddFile(name string) Origin {
	s.run.files = append(s.run.files, name)
	return OriginOf(len(s.run.files) - 1)
}

// OriginOf returns what AddFile would for the file at a place among those that are numbered.
func OriginOf(place int) Origin { return Origin(place+1) << lineBits }

// Files returns the names of the files that have origins, in their order.
func (s *Site) Files() []string { return s.run.files }

// Locate returns an origin's file and line, or nothing for the zero origin.
func (s *Site) Locate(o Origin) (file string, line int64) {
	if o == 0 {
		return "", 0
	}
	return s.run.files[o>>lineBits-1], int64(o & (1<<lineBits - 1))
}

// LocateRow is Locate for a row of a column of origins, which may be nil.
func (s *Site) LocateRow(origins *vector.Vector, row int) (file string, line int64) {
	if origins == nil || origins.IsNull(row) {
		return "", 0
	}
	return s.Locate(Origin(origins.Words[row]))
}

// Unit is the piece of a phase's rows that a worker is pushing.
type Unit struct {
	Index     int // from 0 in each phase; the order of units is the order of their rows
	Serial    int // increases with Index, and from phase to phase
	Partition int
}

// Lane is a node in one worker.
type Lane struct {
	*Site
	Tally Tally

	worker   *worker
	consumer Consumer
	readers  [][]laneReader // by port
	spent    time.Duration
	received int64
	emitted  []int64 // by port
}

type laneReader struct {
	lane  *Lane
	input int
}

// Unit returns the unit being pushed.
func (l *Lane) Unit() Unit { return l.worker.unit }

// InputEnds reports whether the unit is the node's very last. Each phase ends with an empty unit, which one worker runs alone.
func (l *Lane) InputEnds() bool {
	return l.worker.phase.closing && l.worker.phase.number == l.lastInput
}

// Facts returns what expressions may know of the run and the unit.
func (l *Lane) Facts() expr.Facts {
	return expr.Facts{
		Partition: l.Unit().Partition % l.Partitions, Partitions: l.Partitions,
		Job: l.Job, Environment: l.Environment, Stage: l.Node.Stage, Started: l.Started.UnixMicro(),
		MemoryLimit: l.Budget.Limit(),
	}
}

// Context ends when the worker's unit is no longer wanted.
func (l *Lane) Context() context.Context { return l.worker.ctx }

// NewGauge returns a gauge for the lane's reusable storage.
func (l *Lane) NewGauge() memory.Gauge { return memory.Gauge{Account: l.Memory} }

// Emit pushes a batch to everything that reads an output.
func (l *Lane) Emit(port int, b *vector.Batch) error {
	if b.Rows == 0 {
		return nil
	}
	// A unit can be huge, and a join can multiply it.
	if err := l.worker.ctx.Err(); err != nil {
		return err
	}
	l.emitted[port] += int64(b.Rows)
	for _, r := range l.readers[port] {
		r.lane.received += int64(b.Rows)
		if err := r.lane.consumer.Push(r.input, b); err != nil {
			return blame(r.lane.Node, err)
		}
	}
	return nil
}

// Pass is Emit for rows that each stand for one input row.
func (l *Lane) Pass(port int, b *vector.Batch) error {
	l.Tally.Passed += int64(b.Rows)
	return l.Emit(port, b)
}

// InBatches calls f for each batch's worth of n rows.
func (s *Site) InBatches(n int, f func(low, high int) error) error {
	for low := 0; low < n; low += s.BatchRows {
		if err := f(low, min(low+s.BatchRows, n)); err != nil {
			return err
		}
	}
	return nil
}
