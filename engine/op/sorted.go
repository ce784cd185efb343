package op

import (
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/vector"
)

// The spare columns that rows gain while they are spilled.
const (
	placeSpare    = iota // the keys.Place of a row's key
	positionSpare        // of a row in its stream
	tableRowSpare        // of a row in its table
	flagSpare
)

// localSort is a sorter that one goroutine at a time fills, and that is then read once.
type localSort struct {
	*spill.Feeder
	sorter *spill.Sorter
}

func newLocalSort(site *flow.Site, columns []vector.Column, order []keys.Order) *localSort {
	sorter := spill.NewSorter(site, columns, order)
	return &localSort{sorter.NewFeeder(), sorter}
}

// drain calls f for each batch in order, and frees the rows.
func (s *localSort) drain(f func(*vector.Batch) error) error {
	defer s.sorter.Close()
	if err := s.sorter.Finish(1); err != nil {
		return err
	}
	return s.sorter.NewReader().Sorted(spill.Range{}, f)
}

// stableSort is a localSort whose rows keep their order where they tie.
type stableSort struct {
	*localSort
	columns   []vector.Column
	numbered  *vector.Batch
	positions *vector.Vector
	rows      int
}

func newStableSort(site *flow.Site, columns []vector.Column, order []keys.Order) *stableSort {
	position := site.Spare(positionSpare)
	s := &stableSort{columns: columns, numbered: site.NewBatch([]vector.Column{position})}
	s.localSort = newLocalSort(site, append(slices.Clip(columns), position), slices.Concat(order, keys.Ascending(position.ID)))
	s.positions = s.numbered.Vectors[position.ID]
	return s
}

func (s *stableSort) add(b *vector.Batch) error {
	setCount(s.positions, s.rows, b.Rows)
	s.rows += b.Rows
	return s.Add(s.numbered.Borrow(b, s.columns))
}

// setCount makes v n rows that count from first.
func setCount(v *vector.Vector, first, n int) {
	v.Reset(n)
	count(v.Words, int64(first))
}

// hashSort is rows that are sorted first by the place of their keys' hash, so that any range of hashes can be read back.
type hashSort struct {
	*spill.Sorter
	site    *flow.Site
	own     []vector.Column
	keys    []vector.ID
	hasher  keys.Hasher
	counted []vector.Column // none, or the one that numbers the rows
}

func newHashSort(site *flow.Site, columns []vector.Column, by []vector.ID, hasher keys.Hasher, then []keys.Order, counted ...vector.Column) *hashSort {
	place := site.Spare(placeSpare)
	sorter := spill.NewSorter(site, slices.Concat(columns, counted, []vector.Column{place}), slices.Concat(keys.Ascending(place.ID), then))
	return &hashSort{Sorter: sorter, site: site, own: columns, keys: by, hasher: hasher, counted: counted}
}

// hashFeeder is one goroutine's way to add to a hashSort.
type hashFeeder struct {
	sort   *hashSort
	feeder *spill.Feeder
	hasher keys.Hasher
	keys   []*vector.Vector
	placed *vector.Batch
}

func (s *hashSort) newFeeder() *hashFeeder {
	return &hashFeeder{sort: s, feeder: s.NewFeeder(), hasher: s.hasher, placed: s.site.NewBatch(s.Columns()[len(s.own):])}
}

// add takes a batch, whose rows count from first.
func (f *hashFeeder) add(b *vector.Batch, first int) error {
	places := f.placed.Vectors[f.sort.site.Spare(placeSpare).ID]
	places.Reset(b.Rows)
	f.keys = b.Gather(f.keys, f.sort.keys)
	for i, hash := range f.hasher.Hash(f.keys, b.Rows) {
		places.Words[i] = keys.Place(hash)
	}
	for _, c := range f.sort.counted {
		setCount(f.placed.Vectors[c.ID], first, b.Rows)
	}
	return f.feeder.Add(f.placed.Borrow(b, f.sort.own))
}
