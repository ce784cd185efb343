package op

import (
	"sync"
	"sync/atomic"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
)

// Sort holds its input and gives it back in order, across all units. It is also
// the exchange (a sort on a partition number) and the buffer (a sort on position).
//
// Each worker sorts what it receives in runs that fit its cache, and packs them
// into blocks. Samples of the runs then cut the key range into pieces of about
// a run's size, and workers merge the pieces independently.
type Sort struct {
	Ordering         // its keys leave no ties that could be told apart
	Partitioned bool // the first key is the partition number
}

// Ordering is the order of an operator's output, and how that is cut into units.
type Ordering struct {
	Keys  []keys.Order
	Group int // rows equal in this many leading keys leave in one unit
}

const (
	runBatches    = 32
	runBytes      = 4 << 20
	samplesPerRun = 128
	// Every piece reads from every run, so runs must grow with the input for that to stay linear.
	runsPerSize = 128
)

// Open implements flow.Operator.
func (s *Sort) Open(site *flow.Site) (flow.Instance, error) {
	x := &sorting{Sort: s, site: site, columns: site.Node.Inputs[0].Columns}
	for _, key := range s.Keys {
		x.keyIndexes = append(x.keyIndexes, vector.IndexOf(x.columns, key.Column))
	}
	x.samples = site.NewTable(vector.Having(x.columns, keys.Columns(s.Keys)))
	return x, nil
}

type sorting struct {
	flow.State
	*Sort
	site       *flow.Site
	columns    []vector.Column
	keyIndexes []int // in columns
	makers     []*runMaker
	made       atomic.Int64 // runs

	mu      sync.Mutex
	runs    []*vector.Block
	samples *vector.Table
	weights []int // how many rows each sample stands for
	units   [][]piece
}

func (s *sorting) Consumer(lane *flow.Lane) flow.Consumer {
	m := &runMaker{sorting: s, rows: lane.NewTable(s.columns), gauge: lane.NewGauge()}
	m.packer = vector.Packer{Columns: s.columns, Memory: &memory.Arena{Account: lane.Memory}}
	s.makers = append(s.makers, m)
	return m
}

type runMaker struct {
	*sorting
	rows   *vector.Table
	sorter keys.Sorter
	packer vector.Packer
	gauge  memory.Gauge
}

func (m *runMaker) Push(_ int, b *vector.Batch) error {
	m.rows.Append(b)
	if size := 1 + int(m.made.Load())/runsPerSize; m.rows.Rows < size*runBatches*m.site.BatchRows && m.rows.Used() < size*runBytes {
		return nil
	}
	return m.flush()
}

func (m *runMaker) flush() error {
	if m.rows.Rows == 0 {
		return nil
	}
	defer m.rows.Clear()
	order := m.sorter.Sort(&m.rows.Batch, m.Keys)
	run, err := m.packer.Pack(&m.rows.Batch, order)
	if err != nil {
		return err
	}
	m.addRun(run, &m.rows.Batch, order)
	return m.gauge.Set(m.rows.Size() + m.sorter.Size())
}

// addRun keeps a run and samples it.
func (s *sorting) addRun(run *vector.Block, rows *vector.Batch, order []int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, run)
	s.made.Add(1)
	stride := max(len(order)/samplesPerRun, 1)
	var sampled []int32
	// Runs of random rows are alike, so each is sampled at its own offset.
	for i := keys.Bucket(keys.Mix(uint64(len(s.runs))), stride); i < len(order); i += stride {
		sampled, s.weights = append(sampled, order[i]), append(s.weights, stride)
	}
	if s.Partitioned { // every partition must show, however small
		partitions := rows.Vectors[s.Keys[0].Column].Words
		for i, row := range order {
			if i == 0 || partitions[row] != partitions[order[i-1]] {
				sampled, s.weights = append(sampled, row), append(s.weights, 0)
			}
		}
	}
	s.samples.AppendRows(rows, sampled)
}

func (s *sorting) Finish() error {
	err := flow.Parallel(s.site.Workers, len(s.makers), func(i int) error {
		m := s.makers[i]
		if err := m.flush(); err != nil {
			return err
		}
		m.rows, m.sorter = nil, keys.Sorter{}
		return m.gauge.Set(0)
	})
	if err != nil {
		return err
	}
	s.cutIntoUnits()
	return s.site.Memory.Charge(s.samples.Size())
}
