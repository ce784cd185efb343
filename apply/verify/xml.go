package verify

import (
	"database/sql/driver"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

var xmlHelpers = []helper{
	// It takes a record, the root's name and the fields' paths with spaces between, and gives a JSON array of the fault and each field's text.
	{"partita_xml_fields", []duckdb.Type{duckdb.TYPE_VARCHAR, duckdb.TYPE_VARCHAR, duckdb.TYPE_VARCHAR}, duckdb.TYPE_VARCHAR, func(args []driver.Value) (any, error) {
		found, err := json.Marshal(xmlFields(args[0].(string), args[1].(string), strings.Fields(args[2].(string))))
		return string(found), err
	}},
}

// element is a whole XML element. The engine streams; here the tree is built first, and each path is then looked up.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []element  `xml:",any"`
}

func xmlFields(record, rootName string, paths []string) []*string {
	root, wellFormed := parseXML(record)
	if !wellFormed {
		return []*string{new("malformed_xml")}
	}
	found, fits := []*string{nil}, rootName == "" || rootName == root.XMLName.Local
	for _, path := range paths {
		text, single := root.find(strings.Split(path, "/"))
		found, fits = append(found, text), fits && single
	}
	if !fits {
		return []*string{new("wrong_shape")}
	}
	return found
}

func parseXML(record string) (root *element, wellFormed bool) {
	decoder := xml.NewDecoder(strings.NewReader(record))
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	for {
		token, err := decoder.Token()
		if err != nil {
			return root, root != nil && errors.Is(err, io.EOF)
		}
		switch token := token.(type) {
		case xml.CharData:
			if strings.TrimSpace(string(token)) != "" {
				return nil, false
			}
		case xml.StartElement:
			if root != nil || decoder.DecodeElement(&root, &token) != nil {
				return nil, false
			}
		}
	}
}

// find returns the text at a path, if any, and whether the path leads to no more than one value.
func (e *element) find(path []string) (text *string, single bool) {
	if len(path) == 0 {
		if !slices.ContainsFunc(e.Attributes, saysNil) {
			text = &e.Text
		}
		return text, len(e.Children) == 0
	}
	var next []element
	for _, a := range e.Attributes {
		if "@"+a.Name.Local == path[0] && a.Name.Space != "xmlns" {
			next = append(next, element{Text: a.Value})
		}
	}
	for _, child := range e.Children {
		if child.XMLName.Local == path[0] {
			next = append(next, child)
		}
	}
	if len(next) != 1 {
		return nil, len(next) == 0
	}
	return next[0].find(path[1:])
}

func saysNil(a xml.Attr) bool {
	return a.Name.Space == "http://www.w3.org/2001/XMLSchema-instance" && a.Name.Local == "nil" && (a.Value == "true" || a.Value == "1")
}
