package message

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/segmentio/asm/utf8"
	"golang.org/x/text/transform"

	"github.com/partita-etl/partita/engine/avro"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

const byteOrderMark = "\ufeff"

var (
	shapeless  = &schema.Problem{Reason: record.WrongShape, Cause: "is a message whose body is neither bytes nor text"}
	notEncoded = &schema.Problem{Reason: schema.NotUTF8.Reason, Cause: "has bytes that are no character in the source's encoding, which is UTF-8 by default; set `encoding`"}
)

// parser turns one worker's messages into batches.
type parser struct {
	*reading
	lane       *flow.Lane
	gauge      memory.Gauge
	rows       *tabular.TextRows
	reader     *record.Reader // nil if a body is one value
	json       *record.RowReader
	avro       avro.Decoder
	characters transform.Transformer

	messages  []Message
	bodies    vector.Vector   // as the reader takes them
	facets    []vector.Vector // by field
	rejected  vector.Vector
	positions []int64
	scratch   []byte
}

func newParser(r *reading, lane *flow.Lane) *parser {
	p := &parser{
		reading: r, lane: lane, gauge: lane.NewGauge(), rows: r.NewTextRows(lane, func(int) bool { return false }),
		avro: avro.Decoder{Registry: r.registry}, characters: r.BodyEncoding.NewDecoder(),
		bodies: vector.Vector{Class: vector.Text}, rejected: vector.Vector{Class: vector.Text},
	}
	for range r.Picks {
		p.facets = append(p.facets, vector.Vector{Class: vector.Text})
	}
	if r.JSON != nil {
		p.json = r.JSON.NewReader()
		p.reader = &p.json.Reader
	} else if r.Layout != nil {
		p.reader = record.NewReader(r.Layout, r.Record)
	}
	return p
}

func (p *parser) emit(messages []Message) error {
	p.messages = messages
	p.rows.Start(len(messages))
	if err := p.decodeBodies(); err != nil {
		return err
	}
	size := p.bodies.Size() + p.rejected.Size() + cap(p.scratch)
	var found []vector.Vector
	if p.reader != nil {
		found = p.reader.Read(&p.bodies, p.refuse)
		size += p.reader.Size()
	}
	for i, pick := range p.Picks {
		switch pick.Facet {
		case InBody:
			p.rows.Settle(i, &found[pick.Field], p.rows.Try(i, &found[pick.Field]), false)
		case Body:
			p.settle(i, &p.bodies)
		default:
			p.settle(i, p.gather(&p.facets[i], pick.Facet))
		}
		size += p.facets[i].Size()
	}
	if err := p.gauge.Set(size + p.rows.Size()); err != nil {
		return err
	}
	return p.rows.Pass(p.place())
}

// decodeBodies makes each body what its reader takes, or null if it is refused.
func (p *parser) decodeBodies() (err error) {
	p.bodies.Reset(len(p.messages))
	for row := range p.messages {
		m := &p.messages[row]
		body := m.Body
		var problem *schema.Problem
		switch {
		case m.Shapeless:
			problem = shapeless
		case body == nil:
		case p.registry != nil:
			if p.scratch, problem, err = p.avro.AppendJSON(p.lane.Context(), p.scratch[:0], body); err != nil {
				return err
			}
			body = p.scratch
		case !p.Opaque:
			body, problem = p.textOf(body)
		}
		if problem != nil {
			p.refuse(row, problem)
		}
		if p.bodies.Words[row] = 0; m.Body == nil || problem != nil {
			p.bodies.NullMarks()[row] = true
		} else {
			p.bodies.SetText(row, body)
		}
	}
	return nil
}

// decoded returns a body as UTF-8, if it can be.
func (p *parser) decoded(body []byte) (_ []byte, sound bool) {
	var err error
	if !p.BodyEncoding.IsUTF8() {
		p.scratch, _, err = transform.Append(p.characters, p.scratch[:0], body)
		body = p.scratch
	}
	return body, err == nil && len(body) <= schema.MaxTextBytes && utf8.Valid(body)
}

func (p *parser) textOf(body []byte) ([]byte, *schema.Problem) {
	body, sound := p.decoded(body)
	if !sound {
		return nil, notEncoded
	}
	if p.reader != nil || p.BodyEncoding.IsMarked() {
		body = bytes.TrimPrefix(body, []byte(byteOrderMark))
	}
	if line, ended := bytes.CutSuffix(body, []byte("\n")); ended && p.Lines {
		body = bytes.TrimRight(line, "\r")
	}
	return body, nil
}

// shown returns a message as a reject has it: its text or, if it is none, its bytes in hexadecimal. It lasts until the next call.
func (p *parser) shown(m *Message) []byte {
	if !p.Opaque && !m.Shapeless {
		if body, sound := p.decoded(m.Body); sound {
			return body
		}
	}
	p.scratch = hex.AppendEncode(p.scratch[:0], m.Body)
	return p.scratch
}

func (p *parser) refuse(row int, problem *schema.Problem) {
	p.rows.Refuse(row, problem.Reason, func(dst []byte) []byte {
		return append(append(text.AppendShown(dst, p.shown(&p.messages[row])), ' '), problem.Cause...)
	})
}

// gather returns the text of something that messages have beside their bodies.
func (p *parser) gather(into *vector.Vector, facet Facet) *vector.Vector {
	into.Reset(len(p.messages))
	var digits [48]byte
	for row := range p.messages {
		var value []byte
		switch m := &p.messages[row]; {
		case facet == Key:
			value = m.Key
		case facet == Tag:
			value = m.Tag
		case facet == Part:
			value = strconv.AppendInt(digits[:0], int64(m.Part), 10)
		case facet == Position:
			value = strconv.AppendInt(digits[:0], m.Position, 10)
		case m.Time >= 0:
			value = time.UnixMilli(m.Time).UTC().AppendFormat(digits[:0], time.RFC3339Nano)
		}
		if into.SetText(row, value); value == nil {
			into.NullMarks()[row] = true
		}
	}
	return into
}

// settle gives a binary field some bytes as they are, and parses them for any other.
func (p *parser) settle(field int, raw *vector.Vector) {
	if p.Fields[field].Type.Kind == schema.Binary {
		p.rows.Values(field).Share(raw)
		p.rows.Settle(field, raw, nil, false)
	} else {
		p.rows.Settle(field, raw, p.rows.Try(field, raw), true)
	}
}

func (p *parser) place() tabular.Place {
	p.positions = p.positions[:0]
	for row := 0; row < len(p.messages) && p.rows.NeedsLines(); row++ {
		p.positions = append(p.positions, p.messages[row].Position)
	}
	if p.rows.AnyRefused() {
		p.rejected.Reset(len(p.messages))
		for row := range p.messages {
			p.rejected.SetText(row, p.shown(&p.messages[row]))
		}
	}
	part := p.messages[0].Part
	return tabular.Place{Name: p.Inbox.Parts()[part], Origin: p.origins[part], Lines: p.positions, Records: &p.rejected}
}
