package rest

import (
	"bytes"

	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Piece is some of a request's path and query: text that is escaped already, or a column's value.
type Piece struct {
	Text   string
	Column *record.Field
	InPath bool
}

// Form is how a row becomes a request. Its record is one line: the path and query, a tab, and any body.
type Form struct {
	Target []Piece
	Body   []record.Field
	Layout record.Layout // of the body; nil for none
}

// Fields returns all that it reads.
func (f *Form) Fields() (fields []record.Field) {
	for _, piece := range f.Target {
		if piece.Column != nil {
			fields = append(fields, *piece.Column)
		}
	}
	return append(fields, f.Body...)
}

func cutLine(line []byte) (target string, body []byte) {
	first, body, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\n")), []byte("\t"))
	return string(first), body
}

// NewWriter returns one for a worker.
func (f *Form) NewWriter() record.Writer {
	w := &formWriter{Form: f, formatters: make([]text.Formatter, len(f.Target)), texts: make([]vector.Vector, len(f.Target))}
	for i, piece := range f.Target {
		if w.texts[i].Class = vector.Text; piece.Column != nil {
			w.formatters[i].Type = piece.Column.Type
		}
	}
	if f.Layout != nil {
		w.body = record.NewWriter(f.Layout, f.Body)
	}
	return w
}

type formWriter struct {
	*Form
	formatters []text.Formatter
	texts      []vector.Vector
	body       record.Writer
}

func (w *formWriter) Start(b *vector.Batch) (held int) {
	for i, piece := range w.Target {
		if piece.Column != nil {
			w.formatters[i].Text(&w.texts[i], b.Vectors[piece.Column.ID])
			held += w.texts[i].Size()
		}
	}
	if w.body != nil {
		held += w.body.Start(b)
	}
	return held
}

const maxTargetBytes = 64 << 10

var (
	// A server would take such a path for the whole collection, or for its parent.
	namesNothing = &schema.Problem{Reason: "invalid_argument", Cause: "cannot stand in a URL's path"}
	tooLong      = &schema.Problem{Reason: schema.TooLong.Reason, Cause: "makes a URL of over 64 KiB, or a request of over 16 MiB"}
)

func (w *formWriter) Append(dst []byte, row int) (_ []byte, bad *record.Unwritable) {
	start := len(dst)
	for i, piece := range w.Target {
		if dst = append(dst, piece.Text...); piece.Column == nil {
			continue
		} else if w.texts[i].IsNull(row) {
			return nil, &record.Unwritable{Field: piece.Column, Problem: schema.MissingValue}
		}
		value := w.texts[i].Text(row)
		if piece.InPath && len(value) <= 2 && len(bytes.Trim(value, ".")) == 0 {
			return nil, &record.Unwritable{Field: piece.Column, Value: value, Problem: namesNothing}
		} else if dst = append(dst, Escape(string(value))...); len(dst)-start > maxTargetBytes {
			return nil, &record.Unwritable{Field: piece.Column, Value: value, Problem: tooLong}
		}
	}
	if dst = append(dst, '\t'); w.body != nil {
		if dst, bad = w.body.Append(dst, row); bad != nil {
			return nil, bad
		}
	}
	if len(dst)-start >= schema.MaxTextBytes {
		return nil, &record.Unwritable{Value: dst[start:], Problem: tooLong}
	}
	return append(dst, '\n'), nil
}
