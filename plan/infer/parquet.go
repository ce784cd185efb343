package infer

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/parquet"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// parquet takes the types from the footer, and reads the rows only to find those that no type holds.
func (i *inference) parquet() error {
	described, err := parquet.Describe(i.file)
	if err != nil {
		return err
	}
	headings := make([]string, len(described))
	for n, c := range described {
		if c.Unreadable != nil {
			cause, _, _ := strings.Cut(c.Unreadable.Error(), ";") // the advice is to leave it out
			i.note("The column %s is left out, since %s.", shown([]byte(c.Name)), cause)
		} else {
			headings[n] = c.Name
		}
	}
	var fields []schema.Field
	for n, place := range i.addHeaded(headings) {
		c := &i.Columns[n]
		c.Type.Type = described[place].Type
		fields = append(fields, schema.Field{Name: c.Name, Type: c.Type.Type, Header: headings[place]})
	}
	for n, c := range described {
		if at := slices.Index(i.unread, numbered(n)); at >= 0 && c.Unreadable != nil {
			i.unread[at] = c.Name
		}
	}
	if len(fields) == 0 {
		return nil
	}
	source := tabular.Alone(i.file.Name, fields)
	return i.scan(source, parquet.Source{Source: source}, func([]*vector.Vector, int) {})
}
