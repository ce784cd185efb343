package datastage

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/schema/lazy"
)

// element is one of an XML document, without namespaces.
type element struct {
	name, text string
	attributes []xml.Attr
	children   []*element
}

func (e *element) attribute(name string) string {
	for _, a := range e.attributes {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (e *element) set(name, value string) {
	e.attributes = append(e.attributes, xml.Attr{Name: xml.Name{Local: name}, Value: value})
}

// all returns the children of a name.
func (e *element) all(name string) (found []*element) {
	for _, child := range e.children {
		if child.name == name {
			found = append(found, child)
		}
	}
	return found
}

// first returns the first child of a name, or an empty element.
func (e *element) first(name string) *element { return append(e.all(name), &element{})[0] }

// XML 1.0, which is what the library reads, has no control characters. They cross it as private ones.
const controlsAt = 0xF0000

var controlReference = lazy.Regexp(`&#(?:x0*(?:[0-8bBcCeEfF]|1[0-9a-fA-F])|0*(?:[0-8]|1[124-9]|2[0-9]|3[01]));`)

func hideControls(document string) string {
	return controlReference().ReplaceAllStringFunc(document, func(reference string) string {
		digits, base := reference[2:len(reference)-1], 10
		if digits[0] == 'x' {
			digits, base = digits[1:], 16
		}
		code, _ := strconv.ParseInt(digits, base, 32)
		return string(rune(controlsAt + code))
	})
}

func showControls(text string) string {
	if !strings.Contains(text, string(rune(controlsAt))[:3]) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if r >= controlsAt && r < controlsAt+' ' {
			return r - controlsAt
		}
		return r
	}, text)
}

func parseXML(document string) (*element, error) { return streamXML(document, nil) }

// streamXML reads a document that has been decoded. If visit is set, it is given the root's children, which are then not kept.
// Entities are never declared, so none is expanded.
func streamXML(document string, visit func(*element)) (*element, error) {
	if declared := strings.TrimSpace(document); strings.HasPrefix(declared, "<?xml") {
		_, document, _ = strings.Cut(declared, "?>")
	}
	decoder := xml.NewDecoder(strings.NewReader(hideControls(document)))
	open, texts := []*element{{}}, [][]byte{nil}
	for {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && len(open[0].children) > 0:
			return open[0].children[0], nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("the XML has no element")
		case err != nil:
			return nil, err
		}
		last := len(open) - 1
		switch t := token.(type) {
		case xml.StartElement:
			if line, _ := decoder.InputPos(); len(open) > deepest {
				return nil, fmt.Errorf("line %d: elements are nested over %d deep", line, deepest)
			}
			for i := range t.Attr {
				t.Attr[i].Value = showControls(t.Attr[i].Value)
			}
			open, texts = append(open, &element{name: t.Name.Local, attributes: t.Attr}), append(texts, nil)
		case xml.CharData:
			if len(open[last].children) == 0 {
				texts[last] = append(texts[last], t...)
			}
		case xml.EndElement:
			if open[last].text = showControls(string(texts[last])); last == 2 && visit != nil {
				visit(open[last])
			} else {
				open[last-1].children = append(open[last-1].children, open[last])
			}
			open, texts = open[:last], texts[:last]
		}
	}
}

// xmlBlocks gives the DSX name of each part of an XML export.
var xmlBlocks = map[string]string{
	"Job": "DSJOB", "SharedContainer": "DSSHAREDCONTAINER", "TableDefinitions": "DSTABLEDEFS", "ParameterSets": "DSPARAMETERSETS",
	"Routines": "DSROUTINES", "Transforms": "DSTRANSFORMS", "DataConnections": "DSDATACONNECTIONS",
}

// readXML reads an export that has the DSX model in tags.
func readXML(document string, into *Export) error {
	_, err := streamXML(document, func(e *element) {
		if kind := xmlBlocks[e.name]; kind != "" {
			into.addBlock(kind, recordOf(e))
		}
	})
	return err
}

func recordOf(e *element) *record {
	r := &record{}
	for _, a := range e.attributes {
		if a.Name.Local == "Type" {
			r.fields = append(r.fields, Property{Name: "OLEType", Value: "C" + a.Value})
		} else {
			r.fields = append(r.fields, Property{Name: a.Name.Local, Value: unescape(a.Value, false)})
		}
	}
	for _, child := range e.children {
		switch name := child.attribute("Name"); {
		case child.name == "Property" && child.attribute("PreFormatted") == "1":
			r.fields = append(r.fields, Property{Name: name, Value: child.text})
		case child.name == "Property":
			r.fields = append(r.fields, Property{Name: name, Value: unescape(child.text, name == "ParamValues")})
		case child.name == "Collection":
			for _, member := range child.children {
				sub := recordOf(member)
				sub.collection, r.members = name, append(r.members, sub)
			}
		default:
			r.members = append(r.members, recordOf(child))
		}
	}
	return r
}
