package link

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// Column is a column under its name on one link. Partitioning and order refer
// to its ID, so they follow it through renames and are lost when it is rewritten.
type Column struct {
	Name string
	ID   vector.ID
	Type schema.Type // of the kind Null where a mistake has been reported
}

// Sound reports whether the column's definition had no mistake.
func (c Column) Sound() bool { return c.Type.Kind != schema.Null }

// Expr returns a reference to the column, or nil if it is not sound.
func (c Column) Expr() *expr.Expr {
	if !c.Sound() {
		return nil
	}
	e := expr.ColumnOf(c.ID, c.Type)
	e.Text = c.Name
	return e
}

// Columns is a row's columns, in order.
type Columns []Column

// Find returns the column of a name.
func (cs Columns) Find(name string) (Column, bool) {
	if i := cs.index(name); i >= 0 {
		return cs[i], true
	}
	return Column{}, false
}

// Has reports whether a column has a name.
func (cs Columns) Has(name string) bool { return cs.index(name) >= 0 }

// Fields returns the columns' names and types.
func (cs Columns) Fields() []schema.Field {
	fields := make([]schema.Field, len(cs))
	for i, c := range cs {
		fields[i] = schema.Field{Name: c.Name, Type: c.Type}
	}
	return fields
}

// InFile returns the columns as the fields of a file that has no schema of its own.
func (cs Columns) InFile() (fields []tabular.Field) {
	for i, field := range cs.Fields() {
		fields = append(fields, tabular.Field{Field: field, ID: cs[i].ID})
	}
	return fields
}

func (cs Columns) index(name string) int {
	return slices.IndexFunc(cs, func(c Column) bool { return c.Name == name })
}

// With returns the columns with others added, each in the place of any of its name.
func (cs Columns) With(others ...Column) Columns {
	cs = slices.Clone(cs)
	for _, c := range others {
		if i := cs.index(c.Name); i >= 0 {
			cs[i] = c
		} else {
			cs = append(cs, c)
		}
	}
	return cs
}

// Names returns the columns' names.
func (cs Columns) Names() []string {
	names := make([]string, len(cs))
	for i, c := range cs {
		names[i] = c.Name
	}
	return names
}

func (cs Columns) options() []diag.Option {
	options := make([]diag.Option, len(cs))
	for i, c := range cs {
		if options[i] = (diag.Option{Name: c.Name, Kind: diag.Column, ColumnID: int(c.ID)}); c.Sound() {
			options[i].Detail = c.Type.String()
		}
	}
	return options
}

func (cs Columns) String() string { return strings.Join(cs.Names(), ", ") }

// IDs returns the columns' IDs.
func (cs Columns) IDs() []vector.ID { return vector.IDs(cs.Vectors()) }

// Vectors returns the columns as the engine knows them.
func (cs Columns) Vectors() []vector.Column {
	columns := make([]vector.Column, len(cs))
	for i, c := range cs {
		columns[i] = vector.Column{ID: c.ID, Type: c.Type}
	}
	return columns
}
