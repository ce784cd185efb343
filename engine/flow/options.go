package flow

import (
	"io"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/scratch"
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
