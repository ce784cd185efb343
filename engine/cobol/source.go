package cobol

import (
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/copybook"
)

// Source reads complex flat files. Its outputs are the rows of each type of record, then the rejects.
type Source struct {
	tabular.Source
	Framing
	Storage
	Types   []*RecordType // a record is of the first that takes it
	Longest int           // of the copybook's records
}

// RecordType is the records of one output.
type RecordType struct {
	Layout     *copybook.Layout
	Fields     []Field   // all are validated, needed downstream or not
	File, Line vector.ID // optional: the columns for a record's file and number

	Key     *Field // if nil, it takes every record
	Values  []schema.Value
	Pattern *regexp.Regexp
}

// Open implements flow.Operator.
func (s *Source) Open(site *flow.Site) (flow.Instance, error) {
	files, err := s.List(site)
	if err != nil {
		return nil, err
	}
	r := &reading{Source: s}
	for _, f := range files {
		r.estimate += f.Size/int64(site.ChunkBytes) + 1
	}
	r.Feed = tabular.NewFeed(len(files), func(input int) (*tabular.Stream, error) { return s.open(files[input]) })
	return r, nil
}

func (s *Source) open(f *tabular.File) (*tabular.Stream, error) {
	// A wrong length would garble every record, so it is worth saying before any is read.
	if body := f.Size - int64(s.HeaderBytes+s.TrailerBytes); s.Records == Fixed && !s.For(f.Name).IsCompressed() && body > 0 && body%int64(s.Length) != 0 {
		return nil, fmt.Errorf("%s has %d bytes of records, which is %d records of %d bytes and %d bytes more; it is cut short, or `records`, `record_length` or the copybook is not the file's",
			f.Name, body, body/int64(s.Length), s.Length, body%int64(s.Length))
	}
	open := func() (io.ReadCloser, error) { return f.OpenBytes(s.Compression) }
	if s.Records == Lines && s.CodePage.isASCII() { // an editor may have saved it
		open = func() (io.ReadCloser, error) { return f.OpenText(s.Packing) }
	}
	content, err := open()
	if err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, content, int64(s.HeaderBytes)); err != nil {
		if _ = content.Close(); errors.Is(err, io.EOF) {
			err = tooShort(f.Name)
		}
		return nil, err
	}
	return &tabular.Stream{ReadCloser: content, Name: f.Name, Origin: f.Origin, Cut: s.newSplitter().cut, Advice: "check `records` and `encoding`"}, nil
}

func tooShort(name string) error {
	return fmt.Errorf("%s is too short to have its header and trailer", name)
}

func (s *Source) newSplitter() *splitter {
	split := &splitter{Framing: &s.Framing, page: s.CodePage}
	if s.Records == Counted {
		split.walker = newWalker(s.Types[0].Layout, &s.Storage)
	}
	return split
}

type reading struct {
	flow.State
	*Source
	*tabular.Feed
	estimate int64 // of the number of chunks
}

func (r *reading) Produce(lane *flow.Lane) error {
	lane.Progress.Units.Store(r.estimate)
	return r.Feed.Produce(lane, newReader(r.Source, lane).emit)
}
