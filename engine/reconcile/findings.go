package reconcile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/flow"
)

// Kind is a kind of difference.
type Kind int

// The kinds, in the order that they are listed.
const (
	Missing   Kind = iota // only A has the row
	Extra                 // only B has
	Changed               // a key's rows differ
	Duplicate             // a side has a key more than once
	kinds
)

func (k Kind) String() string { return [kinds]string{"missing", "extra", "changed", "duplicate"}[k] }

// MarshalText implements encoding.TextMarshaler.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// SideNames is what each side is called.
var SideNames = [2]string{"A", "B"}

// Findings is how two sides differ.
type Findings struct {
	Sides                     [2]SideCounts
	Equal, Tolerated, Changed int64 // pairs of rows
	Columns                   []ColumnCounts
	Samples                   [kinds][]Sample // those of the lowest lines
}

// SideCounts is about the rows of one side.
type SideCounts struct {
	Rows         int64 `json:"rows"`
	Skipped      int64 `json:"skipped_lines"`
	Unpaired     int64 `json:"-"`
	RepeatedKeys int64 `json:"duplicated"`     // keys or, with none, rows that it has more than once
	Surplus      int64 `json:"duplicate_rows"` // their rows after the first
}

// ColumnCounts is how many pairs of rows differ in a column.
type ColumnCounts struct {
	Changed   int64 `json:"changed"`
	Alike     int64 `json:"changed_only_in_spelling"`
	Tolerated int64 `json:"within_tolerance"`
}

// Sample is one difference.
type Sample struct {
	Kind    Kind     `json:"kind"`
	Rows    []Row    `json:"rows"`
	Changed []string `json:"changed,omitempty"`
}

// Row is some equal rows of a side.
type Row struct {
	Side   string    `json:"side"`
	Line   int64     `json:"line"` // of the last
	Copies int64     `json:"copies"`
	Values []*string `json:"values"` // as they were compared; of a duplicate, only the keys
}

// difference is a Sample as the pairer has it. Each origin is a line.
type difference struct {
	kind    Kind
	rows    [2]copies
	count   int
	changed []int
}

func (c *Comparison) newFindings() *Findings {
	return &Findings{Columns: make([]ColumnCounts, len(c.Columns))}
}

func compareSamples(a, b Sample) int {
	return cmp.Or(cmp.Compare(a.Rows[0].Line, b.Rows[0].Line), cmp.Compare(a.Rows[0].Side, b.Rows[0].Side))
}

// sample keeps a difference if it is among the first of its kind.
func (f *Findings) sample(c *Comparison, d *difference) {
	kept := f.Samples[d.kind]
	if len(kept) == c.Samples && (c.Samples == 0 || d.rows[0].origin > kept[len(kept)-1].Rows[0].Line) {
		return
	}
	s := Sample{Kind: d.kind}
	for _, column := range d.changed {
		s.Changed = append(s.Changed, c.Columns[column].Name)
	}
	for _, row := range d.rows[:d.count] {
		s.Rows = append(s.Rows, Row{SideNames[row.side], row.origin, row.count, valuesOf(row.record)})
	}
	f.keep(s, c.Samples)
}

func (f *Findings) keep(s Sample, most int) {
	at, _ := slices.BinarySearchFunc(f.Samples[s.Kind], s, compareSamples)
	kept := slices.Insert(f.Samples[s.Kind], at, s)
	f.Samples[s.Kind] = kept[:min(len(kept), most)]
}

func valuesOf(record []byte) []*string {
	values := []*string{}
	for len(record) > 0 {
		var value []byte
		if value, record = cutValue(record); value == nil {
			values = append(values, nil)
		} else {
			values = append(values, new(string(value)))
		}
	}
	return values
}

func (f *Findings) add(other *Findings, samples int) {
	f.Equal, f.Tolerated, f.Changed = f.Equal+other.Equal, f.Tolerated+other.Tolerated, f.Changed+other.Changed
	for i, side := range other.Sides {
		own := &f.Sides[i]
		own.Unpaired, own.RepeatedKeys, own.Surplus = own.Unpaired+side.Unpaired, own.RepeatedKeys+side.RepeatedKeys, own.Surplus+side.Surplus
	}
	for i, column := range other.Columns {
		own := &f.Columns[i]
		own.Changed, own.Alike, own.Tolerated = own.Changed+column.Changed, own.Alike+column.Alike, own.Tolerated+column.Tolerated
	}
	for _, s := range slices.Concat(other.Samples[:]...) {
		f.keep(s, samples)
	}
}

// balance checks that each row that a side's reader gave has met one fate.
func (f *Findings) balance(readers ...*flow.Counts) error {
	for i, read := range readers {
		side := &f.Sides[i]
		if read != nil {
			side.Rows, side.Skipped = read.Emitted[0], read.Skipped
		}
		if fates := f.Equal + f.Tolerated + f.Changed + side.Unpaired; fates != side.Rows {
			return fmt.Errorf("%w: %s has %d rows, but %d were compared", flow.ErrBug, SideNames[i], side.Rows, fates)
		}
	}
	return nil
}
