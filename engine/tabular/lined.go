package tabular

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/partita-etl/partita/engine/flow"
)

// Input is a file or a program's output, as UTF-8 text.
type Input struct {
	Name   string
	Origin flow.Origin
	Open   func() (io.ReadCloser, error)
}

// TextInputs returns some listed files as inputs.
func (s *Source) TextInputs(listed []*File) []Input {
	inputs := make([]Input, len(listed))
	for i, f := range listed {
		inputs[i] = Input{f.Name, f.Origin, func() (io.ReadCloser, error) { return f.OpenText(s.Packing) }}
	}
	return inputs
}

// Head is the start of a text, after its margin.
type Head struct {
	Text   []byte
	All    bool   // nothing follows
	Ending string // of its lines
	Above  int64  // lines before Text
}

// Beginning is what a head shows. L is a format's own notes.
type Beginning[L any] struct {
	Layout  L
	Cut     Cutter
	Size    int   // of what the head has before its records
	Lines   int64 // that this takes up
	Skipped int64 // records among them that count as read
}

// Lined is a format whose records stand between margins.
type Lined[L any] struct {
	Margins
	Ending string // of a line; by default each text's own
	Advice string // for a record that is too long

	Begin     func(Head) (Beginning[L], error) // it may return ErrNeedMore
	NewParser func(*flow.Lane) func(L, *Chunk) error
}

// LineEnding returns what ends a text's lines: a carriage return only where there is no line feed at all.
func LineEnding(head []byte) string {
	if bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(bytes.TrimRight(head, "\r"), '\r') >= 0 {
		return "\r"
	}
	return "\n"
}

// Opened is a text whose head has been read.
type Opened[L any] struct {
	Beginning[L]
	Ending string
	Rest   io.Reader // from the first record on
}

// Start reads a text up to its records.
func (l *Lined[L]) Start(name string, from io.Reader) (o Opened[L], err error) {
	head := Chunk{Stream: &Stream{ReadCloser: io.NopCloser(from)}}
	for want := 16 << 10; ; want = min(8*want, mostPending) {
		err := head.fill(want)
		all := errors.Is(err, io.EOF)
		if err != nil && !all {
			return o, err
		}
		o.Ending = cmp.Or(l.Ending, LineEnding(head.Data))
		top, err := l.passTop(head.Data, all, o.Ending)
		if err == nil {
			o.Beginning, err = l.Begin(Head{head.Data[top:], all, o.Ending, int64(l.Above())})
		}
		switch {
		case err == nil:
			if o.Rest = bytes.NewReader(head.Data[min(top+o.Size, len(head.Data)):]); !all {
				o.Rest = io.MultiReader(o.Rest, from)
			}
			return o, nil
		case !errors.Is(err, ErrNeedMore):
			return o, fmt.Errorf("%s: %w", name, err)
		case want == mostPending:
			return o, TooLong(name, 1, l.Advice)
		}
	}
}

// Read returns the instance of an operator that reads some inputs.
func (l *Lined[L]) Read(site *flow.Site, inputs []Input) flow.Instance {
	r := &linedReading[L]{Lined: l, site: site, inputs: inputs, texts: make([]linedText[L], len(inputs))}
	r.Feed = NewFeed(len(inputs), r.open)
	return r
}

type linedReading[L any] struct {
	flow.State
	*Lined[L]
	*Feed
	site   *flow.Site
	inputs []Input
	texts  []linedText[L]
}

// linedText is one input, and how its records add up.
type linedText[L any] struct {
	layout L
	ending string

	mu       sync.Mutex
	unparsed int // chunks that have been cut, and the last
	rows     int64
	promised []int64 // by its trailer
}

func (r *linedReading[L]) open(input int) (*Stream, error) {
	in, t := r.inputs[input], &r.texts[input]
	from, err := in.Open()
	if err != nil {
		return nil, err
	}
	o, err := r.Start(in.Name, from)
	if err != nil {
		_ = from.Close() // it was only read
		return nil, err
	}
	t.layout, t.ending, t.unparsed = o.Layout, o.Ending, 1
	skipped := int64(r.Above()+len(r.Trailer)) + o.Skipped
	r.site.Tally.Read += skipped
	r.site.Tally.Skipped += skipped
	s := &Stream{ReadCloser: readCloser{o.Rest, from.Close}, Name: in.Name, Origin: in.Origin, Above: int64(r.Above()) + o.Lines, Advice: r.Advice}
	s.Cut = func(data []byte) (size, lines int) {
		if len(r.Trailer) > 0 { // one more, as the last may turn out to be part of an ending
			_, end := lastLines(data, o.Ending, len(r.Trailer)+1)
			data = data[:end]
		}
		if size, lines = o.Cut(data); size > 0 {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.unparsed++
		}
		return size, lines
	}
	return s, nil
}

func (r *linedReading[L]) Produce(lane *flow.Lane) error {
	parse := r.NewParser(lane)
	return r.Feed.Produce(lane, func(c *Chunk) (err error) {
		t, before := &r.texts[c.Input], lane.Tally.Read-lane.Tally.Skipped
		var promised []int64
		if c.Last {
			if c.Data, promised, err = r.cutTrailer(c.Data, t.ending); err != nil {
				return fmt.Errorf("%s: %w", c.Name, err)
			}
		}
		if err := parse(t.layout, c); err != nil {
			return err
		}
		return t.count(c.Name, lane.Tally.Read-lane.Tally.Skipped-before, promised)
	})
}

// count adds a chunk's rows, and checks the sum after the last to be parsed.
func (t *linedText[L]) count(name string, rows int64, promised []int64) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unparsed, t.rows, t.promised = t.unparsed-1, t.rows+rows, append(t.promised, promised...)
	for _, count := range t.promised {
		if t.unparsed == 0 && count != t.rows {
			return fmt.Errorf("%s: the trailer counts %d rows, but the file has %d", name, count, t.rows)
		}
	}
	return nil
}

// Sight calls saw for each of a source's files, in their order, and reads no further than their heads.
func (l *Lined[L]) Sight(s *Source, root string, saw func(f *File, layout L, ending string)) error {
	listed, err := s.Files(root)
	if err != nil {
		return err
	}
	for _, f := range listed {
		from, err := f.OpenText(s.Packing)
		if err != nil {
			return err
		}
		o, err := l.Start(f.Name, from)
		if err = cmp.Or(err, from.Close()); err != nil {
			return err
		}
		saw(f, o.Layout, o.Ending)
	}
	return nil
}
