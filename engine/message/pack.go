package message

import (
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Packing is how a row becomes a message.
type Packing struct {
	Record         []record.Field
	NewBodyWriter  func() record.Writer // nil if the body is the record's one value
	Opaque         bool                 // bodies are not text
	Encoding       text.Encoding
	Key, Tag, Part *record.Field // each is optional
	MaxBytes       int
}

// NewWriter returns one whose records are frames.
func (p *Packing) NewWriter() record.Writer {
	w := &packer{
		Packing: p, key: newValues(p.Key), tag: newValues(p.Tag), whole: newValues(nil), body: []byte{}, encoded: []byte{},
		vetter: (&text.Vetting{Encoding: p.Encoding}).NewVetter(), characters: p.Encoding.NewEncoder(),
		tooLong: &schema.Problem{Reason: schema.TooLong.Reason, Cause: fmt.Sprintf("makes a message of more than %d bytes; max_bytes sets this limit", p.MaxBytes)},
	}
	if p.NewBodyWriter == nil {
		w.whole = newValues(&p.Record[0])
	} else {
		w.writer = p.NewBodyWriter()
	}
	return w
}

// values is a column as a message has it: bytes as they are, and any other type as text.
type values struct {
	field     *record.Field // nil if all are null
	formatter text.Formatter
	texts     vector.Vector
	from      *vector.Vector
}

func newValues(f *record.Field) *values {
	if f == nil {
		return &values{}
	}
	return &values{field: f, formatter: text.Formatter{Type: f.Type, Format: f.Format}, texts: vector.Vector{Class: vector.Text}}
}

func (v *values) start(b *vector.Batch) (held int) {
	if v.field == nil {
		return 0
	}
	if v.from = b.Vectors[v.field.ID]; v.from.Class != vector.Text {
		v.formatter.Text(&v.texts, v.from)
		v.from = &v.texts
	}
	return v.texts.Size()
}

func (v *values) of(row int) []byte {
	if v.field == nil || v.from.IsNull(row) {
		return nil
	} else if value := v.from.Text(row); value != nil {
		return value
	}
	return []byte{}
}

type packer struct {
	*Packing
	writer          record.Writer
	key, tag, whole *values
	batch           *vector.Batch
	vetter          *text.Vetter
	characters      transform.Transformer
	tooLong         *schema.Problem
	body, encoded   []byte
}

func (p *packer) Start(b *vector.Batch) (held int) {
	if p.batch = b; p.writer != nil {
		held = p.writer.Start(b)
	}
	return held + p.key.start(b) + p.tag.start(b) + p.whole.start(b) + cap(p.body) + cap(p.encoded)
}

var noPartition = &schema.Problem{Reason: schema.Overflow.Reason, Cause: "cannot number a partition"}

func (p *packer) Append(dst []byte, row int) ([]byte, *record.Unwritable) {
	m := Message{Key: p.key.of(row), Tag: p.tag.of(row), Body: p.whole.of(row)}
	if p.writer != nil {
		body, bad := p.writer.Append(p.body[:0], row)
		if bad != nil {
			return nil, bad
		}
		p.body, m.Body = body, body
	}
	if p.Part != nil {
		parts := p.batch.Vectors[p.Part.ID]
		if parts.IsNull(row) {
			return nil, &record.Unwritable{Field: p.Part, Problem: schema.MissingValue}
		} else if n := parts.Int128(row); !n.Within(schema.Int128{}, schema.Int128From(math.MaxInt32)) {
			return nil, &record.Unwritable{Field: p.Part, Value: strconv.AppendInt(nil, n.Int64(), 10), Problem: noPartition}
		}
		m.Part = int32(parts.Words[row])
	}
	var problem *schema.Problem
	plain := m.Body
	if m.Body, problem = p.encode(plain); problem == nil && m.size() > p.MaxBytes {
		problem = p.tooLong
	}
	if problem != nil {
		return nil, &record.Unwritable{Value: plain, Problem: problem}
	}
	return appendFrame(dst, &m), nil
}

func (p *packer) encode(body []byte) (_ []byte, problem *schema.Problem) {
	switch {
	case p.Opaque || body == nil:
		return body, nil
	case !utf8.Valid(body): // a rejected record may not be
		return nil, schema.NotEncodable
	case p.Encoding.IsUTF8() && !p.Encoding.IsMarked():
		return body, nil
	case !p.vetter.Survives(body):
		return nil, schema.NotEncodable
	}
	if p.encoded = p.encoded[:0]; p.Encoding.IsMarked() {
		p.encoded, _, _ = transform.Append(p.characters, p.encoded, []byte(byteOrderMark))
	}
	p.encoded, _, _ = transform.Append(p.characters, p.encoded, body) // it has survived that
	return p.encoded, nil
}

// Spooler returns the operator that writes a column of frames.
func Spooler(frames vector.ID) flow.Operator {
	return &tabular.Writer{NewEncoder: func(*flow.Lane) tabular.Encoder { return &spooler{column: frames} }}
}

type spooler struct {
	column vector.ID
	frames *vector.Vector
}

func (s *spooler) Prepare(b *vector.Batch) (size, held int, _ error) {
	s.frames = b.Vectors[s.column]
	return s.frames.TextBytes(), 0, nil
}

func (s *spooler) Append(dst []byte) []byte {
	for row := range s.frames.Len() {
		dst = append(dst, s.frames.Text(row)...)
	}
	return dst
}
