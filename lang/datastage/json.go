package datastage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// parseJSON reads a document as elements, since Cloud Pak's have no fixed shape. The items of a list have no names.
func parseJSON(document string) (*element, error) {
	decoder := json.NewDecoder(strings.NewReader(document))
	decoder.UseNumber()
	root, err := readJSON(decoder, 0)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", 1+strings.Count(document[:min(decoder.InputOffset(), int64(len(document)))], "\n"), err)
	}
	return root, nil
}

func readJSON(decoder *json.Decoder, depth int) (*element, error) {
	token, err := decoder.Token()
	opening, nests := token.(json.Delim)
	number, isNumber := token.(json.Number)
	switch {
	case err != nil || token == nil:
		return &element{}, err
	case isNumber: // some tools write a whole number with a point
		return &element{text: strings.TrimSuffix(number.String(), ".0")}, nil
	case !nests:
		return &element{text: fmt.Sprint(token)}, nil
	case depth > deepest:
		return nil, fmt.Errorf("values are nested over %d deep", deepest)
	}
	e := &element{}
	for decoder.More() {
		key := json.Token("")
		if opening == '{' {
			if key, err = decoder.Token(); err != nil {
				return nil, err
			}
		}
		member, err := readJSON(decoder, depth+1)
		if err != nil {
			return nil, err
		}
		member.name, e.children = fmt.Sprint(key), append(e.children, member)
	}
	_, err = decoder.Token()
	return e, err
}

// at follows some names, with slashes between them.
func (e *element) at(path string) *element {
	for name := range strings.SplitSeq(path, "/") {
		e = e.first(name)
	}
	return e
}

// get returns the first text that some paths lead to.
func (e *element) get(paths ...string) string {
	for _, path := range paths {
		if text := e.at(path).text; text != "" {
			return text
		}
	}
	return ""
}

// scalars returns an object's members that are neither objects nor lists.
func (e *element) scalars() (ps Properties) {
	for _, member := range e.children {
		if member.text != "" {
			ps = append(ps, Property{Name: member.name, Value: member.text})
		}
	}
	return ps
}
