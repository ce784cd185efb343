package fragment

import (
	"context"
	"sync"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/jsonl"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/parquet"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
)

// source is the root of a fragment that is no sort.
type source struct {
	files  []*tabular.File
	inputs []Input
	bytes  int64
	parts  func() ([]Part, error)
}

// seriesRowBytes is a guess at what a generated row comes to.
const seriesRowBytes = 64

// newSource gives a fragment's files their origins.
func (r *leading) newSource(ctx context.Context, f *Fragment) *source {
	s := &source{}
	if series, ok := f.Root.Operator.(*op.Series); ok {
		s.bytes = int64(series.Rows) * seriesRowBytes
		s.parts = func() ([]Part, error) { return seriesParts(series.Rows, r.tasksFor(ctx, f, s.bytes)), nil }
		return s
	}
	s.files = r.Options.Attachments[f.Root].(tabular.Pinned).Files
	for _, file := range s.files {
		numbered := &r.own.options.Numbered
		file.Origin, *numbered = flow.OriginOf(len(*numbered)), append(*numbered, file.Name)
		s.inputs, s.bytes = append(s.inputs, inputOf(file)), s.bytes+file.Size
	}
	s.parts = sync.OnceValues(func() (parts []Part, err error) {
		err = flow.Guarded(func() error {
			parts, err = r.divideFiles(ctx, f, s)
			return err
		})
		return parts, err
	})
	return s
}

func seriesParts(rows, tasks int) (parts []Part) {
	size := rows/tasks + 1
	for first := 0; first == 0 || first < rows; first += size {
		parts = append(parts, Part{Mark{Offset: int64(first)}, Mark{Offset: int64(min(first+size, rows))}})
	}
	return parts
}

// divideFiles cuts Parquet and plain delimited text anywhere, and other formats between files.
// JSON Lines are not cut, since a key that no row has fails the source.
func (r *leading) divideFiles(ctx context.Context, f *Fragment, s *source) (parts []Part, err error) {
	var cuts []Mark
	if _, whole := f.Root.Operator.(*jsonl.Source); !whole {
		cuts = s.evenly(r.tasksFor(ctx, f, s.bytes))
	}
	text, isText := f.Root.Operator.(*delimited.Source)
	if _, isParquet := f.Root.Operator.(parquet.Source); isText && len(cuts) > 0 && text.InRanges(s.files) {
		if cuts, err = r.atRecords(ctx, f, s, cuts); err != nil {
			return nil, err
		}
	} else if !isParquet {
		for i, cut := range cuts {
			cuts[i] = Mark{File: cut.File + int(vector.Bit(2*cut.Offset > s.files[cut.File].Size))}
		}
	}
	var from Mark
	for _, cut := range append(cuts, Mark{File: len(s.files)}) {
		if cut.File > from.File || cut.File == from.File && cut.Offset > from.Offset {
			parts, from = append(parts, Part{from, cut}), cut
		}
	}
	return parts, nil
}

// evenly returns the places between so many parts of one size. One that is close to a file's start is moved there.
func (s *source) evenly(parts int) (cuts []Mark) {
	file, before, size := 0, int64(0), s.bytes/int64(parts)
	for i := range int64(parts - 1) {
		at := (i + 1) * size
		for ; at >= before+s.files[file].Size; file++ {
			before += s.files[file].Size
		}
		cut := Mark{File: file, Offset: at - before}
		if cut.Offset < size/8 {
			cut.Offset = 0
		}
		cuts = append(cuts, cut)
	}
	return cuts
}

// atRecords moves each cut on to the start of a record, and gives it its line. That takes a survey of what lies before it in its file.
// Each range's survey guesses where its first record is. Where the range before shows that to be wrong, the lead surveys it again.
func (r *leading) atRecords(ctx context.Context, f *Fragment, s *source, cuts []Mark) ([]Mark, error) {
	round := r.newRound(f, "survey")
	var moved []*Mark
	var last Mark
	for i, cut := range cuts {
		if cut.File != last.File {
			last = Mark{File: cut.File}
		}
		if cut.Offset > 0 {
			round.Parts, moved, last = append(round.Parts, Part{last, cut}), append(moved, &cuts[i]), cut
		}
	}
	if round.Survey, round.Inputs, round.Tasks = true, s.inputs, len(moved); len(moved) == 0 {
		return cuts, nil
	}
	var at Mark
	next := 0
	return cuts, r.dispatch(ctx, round, func(_ exchange.Parcel, index *manifest) (err error) {
		part, crossed := round.Parts[next], index.Crossed
		file := s.files[part.From.File]
		if part.From.Offset == 0 {
			at = Mark{File: part.From.File, Offset: crossed.Start, Line: 1}
		} else if at.File == part.From.File && crossed.Start != at.Offset {
			crossed, err = f.Root.Operator.(*delimited.Source).Survey(ctx, file, at.Offset, part.To.Offset, true)
		}
		// What cannot be read is left whole to one task, which then says what is wrong with it.
		if at.Offset, at.Line = crossed.End, at.Line+crossed.Lines; at.File > part.From.File || crossed.Unreadable || at.Offset >= file.Size {
			at = Mark{File: part.From.File + 1}
		}
		*moved[next], next = at, next+1
		return err
	})
}
