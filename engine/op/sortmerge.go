package op

import (
	"sort"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
)

// cut lies before the first row whose leading keys reach those of a sample.
type cut struct {
	sample int32
	keys   int // how many; 0 is before all rows
}

// piece is the rows between two cuts; the last has no end.
type piece struct {
	start cut
	end   *cut
}

// cutIntoUnits chooses the pieces. A group larger than a piece makes a unit of several.
func (s *sorting) cutIntoUnits() {
	if len(s.runs) == 0 {
		return
	}
	total, longest := 0, 0
	for _, run := range s.runs {
		total, longest = total+run.Rows, max(longest, run.Rows)
	}
	pieceRows := max(min(longest, total/(2*s.site.Partitions)), 1)
	samples := &s.samples.Batch
	order := new(keys.Sorter).Sort(samples, s.Keys)
	differ := func(n int, a, b int32) bool { return keys.CompareRows(s.Keys[:n], samples, int(a), int(b)) != 0 }
	s.units = [][]piece{{{start: cut{sample: order[0]}}}}
	rows := 0
	for _, sample := range order {
		unit := &s.units[len(s.units)-1]
		last := &(*unit)[len(*unit)-1]
		switch from := last.start.sample; {
		case s.Partitioned && differ(1, from, sample):
			last.end = &cut{sample, 1}
			s.units, rows = append(s.units, []piece{{start: *last.end}}), 0
		case rows < pieceRows:
		case differ(s.Group, from, sample):
			last.end = &cut{sample, s.Group}
			s.units, rows = append(s.units, []piece{{start: *last.end}}), 0
		case differ(len(s.Keys), from, sample):
			last.end = &cut{sample, len(s.Keys)}
			*unit, rows = append(*unit, piece{start: *last.end}), 0
		}
		rows += s.weights[sample]
	}
}

func (s *sorting) Produce(lane *flow.Lane) error {
	m := &merger{sorting: s, lane: lane, rows: lane.NewTable(s.columns), out: lane.NewTable(lane.Node.Outputs[0].Columns)}
	gauge := lane.NewGauge()
	return lane.EachUnit(len(s.units), func(index int) error {
		pieces := s.units[index]
		partition := index * lane.Partitions / len(s.units)
		if s.Partitioned {
			partition = int(s.samples.Vectors[s.Keys[0].Column].Words[pieces[0].start.sample])
		}
		return lane.RunUnit(index, partition, func() error {
			for _, p := range pieces {
				if err := m.emit(p); err != nil {
					return err
				}
			}
			return gauge.Set(m.rows.Size() + m.sorter.Size())
		})
	})
}

type merger struct {
	*sorting
	lane      *flow.Lane
	rows, out *vector.Table
	sorter    keys.Sorter
	cell      vector.Vector
}

func (m *merger) emit(p piece) error {
	m.rows.Clear()
	for _, run := range m.runs {
		end := run.Rows
		if p.end != nil {
			end = m.find(run, *p.end)
		}
		m.rows.AppendBlock(run, m.find(run, p.start), end)
	}
	order := m.sorter.Sort(&m.rows.Batch, m.Keys)
	return m.lane.InBatches(len(order), func(low, high int) error {
		return m.lane.Pass(0, m.out.Take(&m.rows.Batch, order[low:high]))
	})
}

// find returns how many of a run's rows lie before a cut.
func (m *merger) find(run *vector.Block, at cut) int {
	return sort.Search(run.Rows, func(row int) bool {
		for i, key := range m.Keys[:at.keys] {
			samples := m.samples.Vectors[key.Column]
			m.cell.Class = samples.Class
			m.cell.Reset(0)
			run.AppendColumn(&m.cell, m.keyIndexes[i], row, row+1)
			if c := key.Compare(&m.cell, 0, samples, int(at.sample)); c != 0 {
				return c > 0
			}
		}
		return true
	})
}
