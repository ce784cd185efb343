package delimited

import (
	"bytes"
	"context"
	"slices"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/tabular"
)

// Crossing is the records that start in a range of a file.
type Crossing struct {
	Start, End int64 // of the first, and after the last
	Lines      int64 // that they take up; from the file's start, those above them too
	Unreadable bool  // from that start, they cannot be told apart
}

// mostGuesses bounds the search for a line that starts a record.
const mostGuesses = 64

// Survey finds the records that start in a range of a file that is read InRanges, and reads no value.
// Unless from is 0 or exact, the first start is a guess, and holds only if the range before ends there.
func (s *Source) Survey(ctx context.Context, listed *tabular.File, from, to int64, exact bool) (Crossing, error) {
	own := *listed
	own.Handle = nil
	f := &file{File: &own}
	defer f.Close()
	if err := f.open(s); err != nil {
		return Crossing{}, err
	}
	v := surveyor{file: f, ctx: ctx}
	at := boundary{from, 0}
	if from == 0 {
		at = boundary{f.start, f.firstLine - 1}
	} else if !exact {
		at.offset = v.guess(from)
	}
	start := at.offset
	var err error
	for at.offset < to && err == nil {
		at, err = v.cross(at, to)
	}
	if files.IsUnreadable(err) || ctx.Err() != nil {
		return Crossing{}, err
	}
	return Crossing{Start: start, End: min(at.offset, f.Size), Lines: at.line, Unreadable: err != nil}, nil
}

type surveyor struct {
	*file
	ctx     context.Context
	records chunkRecords
}

const surveyBytes = 256 << 10

// cross reads a chunk from a record's start, and returns that of the first record after it.
func (v *surveyor) cross(at boundary, limit int64) (boundary, error) {
	v.start = at.offset
	c := chunk{file: v.file, from: at.offset, to: min(at.offset+surveyBytes, limit), before: make(chan boundary, 1), after: make(chan boundary, 1)}
	c.before <- at
	if err := v.records.load(v.ctx, c); err != nil {
		return at, err
	}
	return <-c.after, nil
}

// guess returns the first line at or after an offset from which the records are regular, or else the first line.
func (v *surveyor) guess(from int64) int64 {
	ahead := make([]byte, min(surveyBytes, v.Size-from+1))
	if v.Fill(ahead, from-1) != nil { // reading on will say why
		return from
	}
	first, offset := from, from-1
	for tried, line := range slices.Collect(bytes.SplitAfterSeq(ahead, []byte{v.newline})) {
		if offset += int64(len(line)); tried == 0 {
			first = offset
		}
		if tried == mostGuesses || offset >= v.Size {
			break
		} else if _, err := v.cross(boundary{offset: offset}, min(offset+readAhead, v.Size)); err == nil && v.records.regular() {
			return offset
		}
	}
	return first
}
