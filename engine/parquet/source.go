package parquet

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
)

// Source reads Parquet files.
type Source struct{ *tabular.Source }

// groupRows is how many rows a row group is written with, and the most in a unit that is read: 131,072 by default.
func groupRows(site *flow.Site) int { return max(site.ChunkBytes/2, 1) }

// Open implements flow.Operator.
func (s Source) Open(site *flow.Site) (flow.Instance, error) {
	listed, err := s.List(site)
	return &reading{Source: s.Source, files: listed, unitRows: int64(groupRows(site))}, err
}

// file is one input file. It is open from its first unit to its last.
type file struct {
	*tabular.File
	*footer
	bindings []binding    // of each field
	unread   atomic.Int64 // rows
}

func openFile(listed *tabular.File, fields []tabular.Field) (f *file, err error) {
	if err := listed.OpenFor(accessToFooter(listed)); err != nil {
		return nil, err
	}
	f = &file{File: listed}
	if f.footer, err = readFooter(listed); err != nil {
		return nil, err
	}
	places, err := tabular.PlaceFields(fields, f.names(), f.Name)
	if err != nil {
		return nil, err
	}
	for i, place := range places {
		b, err := bind(&fields[i].Field, &f.columns[place])
		if err != nil {
			return nil, fmt.Errorf("%s: column %s: %w", f.Name, fields[i].Heading(), err)
		}
		b.place = place
		f.bindings = append(f.bindings, b)
	}
	if f.IsRemote() && f.isReadForward() {
		if err := f.Open(); err != nil {
			return nil, err
		}
	}
	for group, rows := range f.groupRows {
		if f.reads(group) {
			f.unread.Add(rows)
		}
	}
	return f, f.done(0)
}

// reads reports whether a row group belongs to the file's stretch, as it would if all groups had one size.
func (f *file) reads(group int) bool {
	at := f.Size / int64(len(f.groupRows)) * int64(group)
	return at >= f.Only.From && at < cmp.Or(f.Only.To, f.Size)
}

// done counts rows as read. After the last it closes the file, and checks that it was one file throughout.
func (f *file) done(rows int64) error {
	if f.unread.Add(-rows) > 0 {
		return nil
	}
	f.Close()
	return f.CheckUnchanged()
}

// reading hands out the units of a source's files, in order.
type reading struct {
	flow.State
	*tabular.Source
	files    []*tabular.File
	unitRows int64

	mu     sync.Mutex
	opened int  // files
	next   unit // but for its end
	err    error
}

// unit is a row group, or a part of a large one.
type unit struct {
	*file
	index, group int
	before       int64 // rows in the file's earlier groups
	from, to     int64 // rows of the group
}

// claim returns the next unit, which has no file at the end.
func (r *reading) claim(progress *flow.Progress) (unit, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for u := &r.next; r.err == nil; {
		switch {
		case u.file != nil && u.group < len(u.groupRows) && u.from < u.groupRows[u.group] && u.reads(u.group):
			u.to = min(u.from+r.unitRows, u.groupRows[u.group])
			claimed := *u
			u.index, u.from = u.index+1, u.to
			return claimed, nil
		case u.file != nil && u.group < len(u.groupRows):
			u.group, u.before, u.from = u.group+1, u.before+u.groupRows[u.group], 0
		case r.opened == len(r.files):
			return unit{}, nil
		default:
			*u = unit{index: u.index}
			u.file, r.err = openFile(r.files[r.opened], r.Fields)
			if r.opened++; r.err == nil { // the files to come are taken to be like those so far
				units := int64(u.index) + max(int64(len(u.groupRows)), u.Rows/r.unitRows)
				progress.Units.Store(units * int64(len(r.files)) / int64(r.opened))
			}
		}
	}
	return unit{}, r.err
}

func (r *reading) Produce(lane *flow.Lane) error {
	reader := newRowReader(r.Source, lane)
	for {
		u, err := r.claim(lane.Progress)
		if u.file == nil {
			return err
		}
		if err := lane.RunUnit(u.index, u.index%lane.Partitions, func() error { return reader.emitAll(u) }); err != nil {
			return err
		}
	}
}

func (r *reading) Close() {
	for _, f := range r.files {
		f.Close()
	}
}
