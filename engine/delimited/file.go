package delimited

import (
	"bytes"
	"cmp"
	"sync/atomic"

	"github.com/partita-etl/partita/engine/tabular"
)

// file is one input file. It is open from its first chunk to its last.
type file struct {
	*tabular.File
	*layout
	unread atomic.Int64 // chunks
}

// InRanges reports whether workers can each read their own part of some files, which is faster than taking turns.
func (s *Source) InRanges(files []*tabular.File) bool {
	return !s.Margins.Any() && s.dialect(cmp.Or(s.Delimiter, ","), cmp.Or(s.Ending, "\n")).scannable() && tabular.ArePlainText(files, s.Packing)
}

func (f *file) open(s *Source) error {
	if err := f.Open(); err != nil {
		return err
	}
	mark := make([]byte, min(int64(len(byteOrderMark)), f.Size))
	if err := f.Fill(mark, 0); err != nil {
		return err
	}
	var start int64
	if bytes.Equal(mark, byteOrderMark) {
		start = int64(len(mark))
	}
	opened, err := s.lined().Start(f.Name, f.From(start))
	if f.layout = opened.Layout; err != nil {
		return err
	}
	if f.start, f.Size = f.start+start, cmp.Or(f.Only.To, f.Size); f.Only.From > 0 {
		f.start, f.firstLine, f.titles = f.Only.From, f.Only.Line, 0
	}
	return nil
}

// finish closes a file that has been read, and checks that it was one file throughout.
func (f *file) finish() error {
	f.Close()
	return f.CheckUnchanged()
}
