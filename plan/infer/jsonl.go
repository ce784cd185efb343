package infer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/jsonl"
	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// An object that is nested deeper, or has more keys, is one column of text: its keys are probably data.
const (
	deepestObject = 8
	mostKeys      = 200
)

// place is where rows have a value.
type place struct {
	evidence
	key      string
	objects  int64
	isText   bool // it has arrays, or too many keys
	children []*place
	byKey    map[string]*place
}

// jsonSurvey finds the places of rows that the engine's own reader has checked.
type jsonSurvey struct {
	root    place
	places  int
	decoder jsontext.Decoder
	scratch []byte
}

func (i *inference) jsonLines() error {
	stream, err := jsonl.OpenStream(i.file, i.packing, false)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }() // it was only read
	layout, err := record.NewJSONRows([]record.Field{{Field: schema.Field{Name: "any"}}})
	if err != nil {
		return err
	}
	checker, one, lines := layout.NewReader(), vector.New(schema.Of(schema.String)), bufio.NewScanner(stream)
	lines.Buffer(nil, tabular.MaxRecordBytes+len("\r\n"))
	var survey jsonSurvey
	var bad flow.Tally
	line := int64(1)
	for ; lines.Scan(); line++ {
		if len(bytes.Trim(lines.Bytes(), jsonl.Blanks)) == 0 {
			continue
		}
		one.Reset(1)
		one.SetText(0, lines.Bytes()[:min(len(lines.Bytes()), tabular.MaxRecordBytes)])
		before := bad.Rejected
		checker.Read(one, func(_ int, problem *schema.Problem) {
			if bad.Rejected++; bad.FirstReject == nil {
				bad.FirstReject = &flow.Rejection{Line: line, Detail: shown(lines.Bytes()) + " " + strings.Replace(problem.Cause, `where the key "any" should be`, "in it", 1)}
			}
		})
		if bad.Rejected > before {
			continue
		}
		if err := i.count(); err != nil {
			return i.concludeJSON(&survey, &bad, err)
		}
		survey.decoder.Reset(bytes.NewBuffer(lines.Bytes()), jsontext.AllowDuplicateNames(true))
		if err := survey.value(&survey.root, 0); err != nil {
			return fmt.Errorf("%s line %d: %w", i.file.Name, line, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return tabular.TooLong(i.file.Name, line, stream.Advice)
	}
	return i.concludeJSON(&survey, &bad, lines.Err())
}

func (s *jsonSurvey) value(p *place, depth int) error {
	if s.decoder.PeekKind() == '{' && !p.isText && depth < deepestObject {
		return s.members(p, depth)
	}
	value, err := s.decoder.ReadValue()
	switch value.Kind() {
	case 'n':
	case '"':
		s.scratch, err = jsontext.AppendUnquote(s.scratch[:0], value)
		p.add(s.scratch, asString)
	case '0':
		p.add(value, asNumber)
	case '{', '[':
		p.isText, p.present = true, p.present+1
	default:
		p.add(value, untyped)
	}
	return err
}

func (s *jsonSurvey) members(p *place, depth int) error {
	p.objects++
	_, err := s.decoder.ReadToken()
	for err == nil && s.decoder.PeekKind() != '}' {
		var key jsontext.Value
		if key, err = s.decoder.ReadValue(); err != nil {
			return err
		}
		if s.scratch, err = jsontext.AppendUnquote(s.scratch[:0], key); err != nil {
			return err
		}
		child := p.byKey[string(s.scratch)]
		if child == nil && depth > 0 && len(p.children) == mostKeys {
			p.isText, err = true, s.decoder.SkipValue()
			continue
		}
		if child == nil {
			if s.places++; s.places > schema.MaxColumns {
				return errTooWide
			}
			if child = (&place{key: string(s.scratch)}); p.byKey == nil {
				p.byKey = map[string]*place{}
			}
			p.byKey[child.key], p.children = child, append(p.children, child)
		}
		err = s.value(child, depth+1)
	}
	if err == nil {
		_, err = s.decoder.ReadToken()
	}
	return err
}

func (i *inference) concludeJSON(s *jsonSurvey, bad *flow.Tally, err error) error {
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	names := namer{}
	var add func(p *place, pointer jsontext.Pointer, words string)
	add = func(p *place, pointer jsontext.Pointer, words string) {
		if !p.isText && p.present == 0 && len(p.children) > 0 {
			for _, child := range p.children {
				add(child, pointer.AppendToken(child.key), words+" "+child.key)
			}
			return
		}
		c := Column{Name: names.name(words, len(i.Columns)), Header: string(pointer)}
		if words == " "+p.key && p.key != "" && p.key[0] != '/' {
			c.Header = p.key
		}
		if c.Header == c.Name {
			c.Header = ""
		}
		if p.isText || p.objects > 0 {
			c.Type, c.Note = Type{schema.Of(schema.String).OrNull(p.present+p.objects < i.rows)}, "It has arrays or objects, which are read as their JSON."
		} else {
			p.conclude(&c, i.rows)
		}
		if !isWritable(c.Header) {
			i.note("The key %s is left out, since HCL would spell it in another way.", shown([]byte(c.Header)))
			i.unread = append(i.unread, c.Header)
			return
		}
		i.Columns = append(i.Columns, c)
	}
	if len(s.root.children) > 0 {
		add(&s.root, "", "")
	}
	i.noteRejects(bad.Rejected, bad.FirstReject)
	return nil
}
