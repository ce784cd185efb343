package rest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/partita-etl/partita/schema/lazy"
)

// Layout is where a response has its parts, as JSON Pointers. For the rows, nothing is the whole.
type Layout struct{ Rows, Next, Total string }

// ParsePlace returns the pointer for a key or a JSON Pointer, as a column's header is either.
func ParsePlace(place string) (string, error) {
	if place != "" && place[0] != '/' {
		return string(jsontext.Pointer("").AppendToken(place)), nil
	} else if !jsontext.Pointer(place).IsValid() {
		return "", fmt.Errorf("%q is not a JSON Pointer, in which ~ is written ~0", place)
	}
	return place, nil
}

// page is a response, taken apart. Its rows are checked only for their syntax, so that a bad one is a reject.
type page struct {
	places  Layout
	decoder jsontext.Decoder

	lines       []byte // its rows, as JSON Lines
	rows        int
	alone       bool             // the row is an object in no array
	next, total string           // empty for null
	met         []string         // those of the layout's places that it has
	hint        jsontext.Pointer // a value that looks as if it led to another page
}

func (p *page) read(body []byte) error {
	p.lines, p.rows, p.alone, p.next, p.total, p.met, p.hint = p.lines[:0], 0, false, "", "", p.met[:0], ""
	p.decoder.Reset(bytes.NewBuffer(bytes.TrimPrefix(body, []byte("\ufeff"))), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if err := p.value("", 0); errors.Is(err, io.EOF) {
		return errors.New("it is empty")
	} else if err != nil {
		return err
	}
	if _, err := p.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("more text follows its JSON")
	} else if !slices.Contains(p.met, p.places.Rows) {
		return fmt.Errorf("it has nothing at %s, where the rows should be", p.places.Rows)
	}
	return nil
}

// glanceBytes is how far from either end of a response its cursor usually is.
const glanceBytes = 4 << 10

// glance returns what is probably the string or the number at a place, without reading the rows.
func glance(body []byte, place string) string {
	key := []byte(`"` + jsontext.Pointer(place).LastToken() + `"`)
	tail := max(len(body)-glanceBytes, 0)
	at := tail + bytes.LastIndex(body[tail:], key)
	if at < tail {
		if at = bytes.Index(body[:min(len(body), glanceBytes)], key); at < 0 {
			return ""
		}
	}
	var p page
	p.decoder.Reset(bytes.NewBuffer(bytes.TrimLeft(body[at+len(key):], ": \t\r\n")))
	value, _ := p.scalar(place) // it is only a guess
	return value
}

var leadsOn = lazy.Regexp(`(?i)next[^/]*$|/next/[^/]*$`)

// hintDepth is how far down a response is searched for a sign of further pages.
const hintDepth = 3

func (p *page) value(at jsontext.Pointer, depth int) (err error) {
	place, kind := string(at), p.decoder.PeekKind()
	if place == p.places.Rows || place != "" && (place == p.places.Next || place == p.places.Total) {
		if slices.Contains(p.met, place) {
			return fmt.Errorf("it has %s twice", place)
		}
		p.met = append(p.met, place)
	}
	leadsToPart := slices.ContainsFunc([]string{p.places.Rows, p.places.Next, p.places.Total}, func(part string) bool { return strings.HasPrefix(part, place+"/") })
	switch {
	case place == p.places.Rows:
		return p.readRows(kind)
	case place != "" && place == p.places.Next:
		p.next, err = p.scalar(place)
	case place != "" && place == p.places.Total:
		p.total, err = p.scalar(place)
	case kind == '{' && (leadsToPart || depth < hintDepth) || kind == '[' && leadsToPart:
		return p.members(at, kind, depth)
	case kind == '"' && leadsOn().MatchString(place):
		var text string
		if text, err = p.scalar(place); text != "" {
			p.hint = at
		}
	default:
		return p.decoder.SkipValue()
	}
	return err
}

// hasMore reports whether an object or an array has another member. A fault shows when that is read.
func (p *page) hasMore() bool { return p.decoder.PeekKind() != '}' && p.decoder.PeekKind() != ']' }

func (p *page) members(at jsontext.Pointer, kind jsontext.Kind, depth int) error {
	_, err := p.decoder.ReadToken()
	for i := 0; err == nil && p.hasMore(); i++ {
		name := jsontext.Int(int64(i))
		if kind == '{' {
			name, err = p.decoder.ReadToken()
		}
		if err == nil {
			err = p.value(at.AppendToken(name.String()), depth+1)
		}
	}
	if err == nil {
		_, err = p.decoder.ReadToken()
	}
	return err
}

// scalar returns a string's text or a number's digits, and nothing for null or false.
func (p *page) scalar(place string) (string, error) {
	token, err := p.decoder.ReadToken()
	switch kind := token.Kind(); {
	case err != nil || kind == 'n' || kind == 'f':
		return "", err
	case kind != '"' && kind != '0':
		return "", fmt.Errorf("what it has at %s is neither a string nor a number", place)
	}
	return token.String(), nil
}

func (p *page) readRows(kind jsontext.Kind) error {
	if p.alone = kind == '{'; p.alone {
		return p.row()
	}
	token, err := p.decoder.ReadToken()
	if err != nil || kind == 'n' {
		return err
	} else if kind != '[' {
		return fmt.Errorf("it has the %s %.40q where the rows should be", token.Kind(), token)
	}
	for err == nil && p.hasMore() {
		err = p.row()
	}
	if err == nil {
		_, err = p.decoder.ReadToken()
	}
	return err
}

func (p *page) row() error {
	value, err := p.decoder.ReadValue()
	start := len(p.lines)
	p.lines, p.rows = append(append(p.lines, value...), '\n'), p.rows+1
	// In sound JSON a line feed is only ever white space.
	for rest := p.lines[start : len(p.lines)-1]; ; {
		at := bytes.IndexByte(rest, '\n')
		if at < 0 {
			return err
		}
		rest[at], rest = ' ', rest[at+1:]
	}
}

var (
	linkValue = lazy.Regexp(`<([^>]*)>((?:\s*;(?:[^,;"]|"(?:[^"\\]|\\.)*")*)*)`)
	linkPart  = lazy.Regexp(`;\s*([^\s=;"]+)\s*(?:=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;"]*)))?`)
)

// nextLink returns the target of the relation next among some Link headers (RFC 8288), or nothing.
func nextLink(headers []string) string {
	for _, link := range linkValue().FindAllStringSubmatch(strings.Join(headers, ","), -1) {
		for _, part := range linkPart().FindAllStringSubmatch(link[2], -1) {
			if strings.EqualFold(part[1], "rel") && slices.Contains(strings.Fields(strings.ToLower(part[2]+part[3])), "next") {
				return strings.TrimSpace(link[1])
			}
		}
	}
	return ""
}
