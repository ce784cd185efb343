package orchestrate

import (
	"errors"
	"strings"

	"github.com/partita-etl/partita/schema"
)

// A job's design has the parts of a schema apart: the record's properties, each field's, and types in Modify's specifications.

// Property is one of a record or of a field.
type Property struct {
	Name, Value string // the name is in lower case
	Inner       []Property

	parsed property
}

// With returns the property with another text as its value.
func (p Property) With(value string) Property {
	p.Value, p.parsed.value.text = value, value
	return p
}

// ParseProperties reads what stands between a schema's braces.
func ParseProperties(text string) ([]Property, error) {
	p := &parser{tokens: tokenize(text)}
	found, err := p.properties()
	if err == nil {
		err = p.expect("")
	}
	return exported(found), unplaced(err)
}

func exported(parsed []property) (all []Property) {
	for _, p := range parsed {
		all = append(all, Property{p.name(), p.value.text, exported(p.inner), p})
	}
	return all
}

func unplaced(err error) error {
	if err == nil {
		return nil
	}
	_, message, _ := strings.Cut(err.Error(), ": ")
	return errors.New(message)
}

// ParseType reads a type, such as decimal[10,2].
func ParseType(text string) (schema.Type, error) {
	p := &parser{tokens: tokenize(text)}
	nullable := p.nullability(false)
	t, err := p.fieldType()
	if err == nil {
		err = p.expect("")
	}
	return t.OrNull(nullable), unplaced(err)
}

// Described is a field with its properties.
type Described struct {
	schema.Field
	Properties []Property
}

// Layout returns what Parse would for a record of some fields.
func Layout(record []Property, described []Described) ([]schema.Field, schema.RecordFormat, error) {
	parsed := func(all []Property) (own []property) {
		for _, p := range all {
			own = append(own, p.parsed)
		}
		return own
	}
	var fields []field
	for _, d := range described {
		fields = append(fields, field{Field: d.Field, properties: parsed(d.Properties)})
	}
	settled, format, err := settle(parsed(record), fields)
	return settled, format, unplaced(err)
}
