package dataset

import (
	"crypto/rand"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/engine/arrow"
	"github.com/partita-etl/partita/engine/tabular"
)

// Writer makes a new segment of what a Target gives it.
type Writer struct {
	layout *Layout
	create func(name string) (io.Writer, error)
	id     string

	head    []byte // of each part
	parts   []*partWriter
	places  map[int64]int // in parts, by partition
	stripes []byte
	index   *File
}

type partWriter struct {
	Part
	out     io.Writer
	batches []arrow.Block
}

// NewWriter returns a writer whose files create makes in the set's folder.
func NewWriter(layout *Layout, create func(name string) (io.Writer, error)) *Writer {
	return &Writer{layout: layout, create: create, id: rand.Text()[:12], head: layout.partHead(), places: map[int64]int{}}
}

func (l *Layout) partHead() []byte {
	if l.Kind != Files {
		return arrow.FileHead(l.Fields())
	}
	var fields []tabular.Field
	for _, f := range l.Fields() {
		fields = append(fields, tabular.Field{Field: f})
	}
	line, _ := textTarget(fields).HeaderLine() // CSV can quote any name
	return line
}

// Write takes whole stripes, each after its entry, in the order of their rows.
func (w *Writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		s := stripeOf(rest)
		place, err := w.placeOf(s.Part)
		if err != nil {
			return 0, err
		}
		part, end := w.parts[place], stripeBytes+s.Head+s.Body
		part.Rows, part.batches = part.Rows+s.Rows, append(part.batches, arrow.Block{Offset: part.Bytes, Head: s.Head, Body: s.Body})
		if err := part.write(rest[stripeBytes:end]); err != nil {
			return 0, err
		}
		s.Part = int64(place)
		w.stripes, rest = append(w.stripes, s.bytes()...), rest[end:]
	}
	return len(p), nil
}

// placeOf starts a partition's part at its first stripe.
func (w *Writer) placeOf(partition int64) (_ int, err error) {
	if place, started := w.places[partition]; started {
		return place, nil
	}
	extension := "arrow"
	if w.layout.Kind == Files {
		extension = "csv"
	}
	part := &partWriter{Part: Part{File: File{Name: fmt.Sprintf("%s-%04d.%s", w.id, partition, extension)}, Start: int64(len(w.head))}}
	if part.out, err = w.create(part.Name); err != nil {
		return 0, err
	}
	w.places[partition], w.parts = len(w.parts), append(w.parts, part)
	return len(w.parts) - 1, part.write(w.head)
}

func (p *partWriter) write(data []byte) error {
	p.Bytes += int64(len(data))
	_, err := p.out.Write(data)
	return err
}

func (w *Writer) writeFile(extension string, pieces ...[]byte) (*File, error) {
	file, hash := &File{Name: w.id + extension}, xxh3.New()
	out, err := w.create(file.Name)
	for i := 0; i < len(pieces) && err == nil; i++ {
		file.Bytes += int64(len(pieces[i]))
		_, err = io.MultiWriter(out, hash).Write(pieces[i])
	}
	file.Checksum = hash.Sum64()
	return file, err
}

// SaveIndex implements op.IndexSaver.
func (w *Writer) SaveIndex(pieces ...[]byte) (err error) {
	w.index, err = w.writeFile(".index", pieces...)
	return err
}

// Finish ends the parts. It returns the descriptor of the new rows, after those of an earlier one with the same columns, if any.
func (w *Writer) Finish(earlier *Descriptor) (*Descriptor, error) {
	d := &Descriptor{Version: Version, Layout: *w.layout, Segments: []Segment{}, Index: w.index}
	var segment Segment
	for _, part := range w.parts {
		var tail []byte
		if d.Kind != Files {
			tail = arrow.FileTail(d.Fields(), part.batches)
		}
		if err := part.write(tail); err != nil {
			return nil, err
		}
		part.Checksum = d.frameChecksum(w.head, tail)
		segment.Parts, d.Rows = append(segment.Parts, part.Part), d.Rows+part.Rows
	}
	if d.Rows > 0 {
		stripes, err := w.writeFile(".stripes", w.stripes)
		if err != nil {
			return nil, err
		}
		segment.Stripes = *stripes
		d.Segments = append(d.Segments, segment)
	}
	return d.after(earlier), nil
}

// after returns the descriptor of some earlier rows, followed by d's.
func (d *Descriptor) after(earlier *Descriptor) *Descriptor {
	if earlier == nil || earlier.Rows == 0 {
		return d
	} else if d.Rows == 0 {
		return earlier
	}
	// Two sorted runs, end to end, are in no order.
	d.Rows, d.Segments, d.Order = earlier.Rows+d.Rows, slices.Concat(earlier.Segments, d.Segments), nil
	if !d.Partitioning.Equal(earlier.Partitioning) {
		d.Partitioning = Partitioning{}
	}
	return d
}
