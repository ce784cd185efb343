package sql

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

// A link's table has its columns, then any keys of its sort that it no longer shows, then Position if its rows have an order.

func hiddenKey(id vector.ID) string { return fmt.Sprintf("_key%d", id) }

// Arrive returns an input's rows as they come.
func (s *Script) Arrive(in *link.Input) *Rows {
	r, names := s.From(""), s.columnNames(in.From.Columns)
	var selected []Named
	take := func(source, hint string) string {
		name := s.NewName(hint)
		selected, r.kept = append(selected, Named{source, name}), append(r.kept, name)
		return name
	}
	for i, c := range in.From.Columns {
		if r.columns[c.ID] == "" {
			r.columns[c.ID] = take(names[i], c.Name)
		}
	}
	for _, key := range in.From.Sort {
		if r.columns[key.Column] == "" {
			r.columns[key.Column] = take(hiddenKey(key.Column), key.Name)
		}
	}
	if in.From.Sequenced {
		r.position = take(Position, "position")
	}
	r.from, r.Shape = s.Selected(s.tables[in.From], selected), in.Shape
	return r
}

// Take returns an input's rows, after the sort that the stage states or implies. Partitioners change no result.
func (s *Script) Take(in *link.Input) *Rows {
	r := s.Arrive(in)
	if in.Sorted != link.Kept {
		r.Sort(in.Sort)
	}
	return r
}

// Give hands on the rows for which a condition, over columns and marks, is true. With none, it hands on all.
func (r *Rows) Give(l *link.Link, condition string) {
	r.give(l, condition, func(c link.Column) string { return r.column(c.ID) })
}

// Values is what a stage gives each of its columns, by name: expressions over columns and marks.
type Values map[string]string

// GiveValues is Give for a stage that makes its columns anew. Each is cast to its type, which must hold it.
func (r *Rows) GiveValues(l *link.Link, condition string, values Values) {
	r.give(l, condition, func(c link.Column) string {
		if !c.Sound() {
			return values[c.Name]
		}
		return r.Cast(values[c.Name], c.Type)
	})
}

func (r *Rows) give(l *link.Link, condition string, value func(link.Column) string) {
	if r.stage.given != "" {
		r.Unverified(r.stage.given)
		r.tables[l] = r.givenLink(l)
		return
	}
	r.publish(l, r.asLink(l, condition, value), l.Columns)
}

// publish gives a link its table. An oracle compares some of its columns, and a platform has a view of it.
func (s *Script) publish(l *link.Link, table string, compared link.Columns) {
	if s.platform != nil {
		s.tables[l] = s.NewView(l.Address)
		s.stage.Tables = append(s.stage.Tables, Table{s.tables[l], table, l})
		return
	}
	s.tables[l] = table
	s.compare(l, compared)
}

func (r *Rows) asLink(l *link.Link, condition string, value func(link.Column) string) string {
	var selected []Named
	if l.Sequenced {
		selected = []Named{{r.Position(), Position}}
	}
	r.Hold()
	for i, name := range r.columnNames(l.Columns) {
		selected = append(selected, Named{value(l.Columns[i]), name})
	}
	for _, key := range l.Sort {
		if !slices.Contains(l.Columns.IDs(), key.Column) {
			selected = append(selected, Named{value(link.Column{Name: key.Name, ID: key.Column}), hiddenKey(key.Column)})
		}
	}
	return r.Selected(r.Where(condition).from, selected)
}

// compare makes an output of some of a link's columns.
func (s *Script) compare(l *link.Link, columns link.Columns) {
	rows := s.Arrive(&link.Input{From: l})
	values := make([]Operand, len(columns))
	for i, c := range columns {
		values[i] = rows.Of(c)
	}
	rows.Write(l.Address, columns.Fields(), values, ',', l.Sequenced)
}

// Write makes an output of some values, as the fields of a delimited file.
func (r *Rows) Write(name string, fields []schema.Field, values []Operand, delimiter byte, ordered bool) {
	output := Output{Name: name, Ordered: ordered, AnyRow: "SELECT 1 FROM " + r.from + " LIMIT 1"}
	output.Lines = r.lines(r.line(fields, values, delimiter), ordered)
	for _, f := range fields {
		output.Columns = append(output.Columns, f.Name)
	}
	r.stage.Outputs = append(r.stage.Outputs, output)
}

func (r *Rows) line(fields []schema.Field, values []Operand, delimiter byte) string {
	texts := make([]string, len(fields))
	for i, f := range fields {
		texts[i] = r.Spell(values[i], f.Format).SQL
	}
	return r.Line(texts, fields, delimiter)
}

// lines returns a query of each row's line.
func (r *Rows) lines(line string, ordered bool) string {
	order := ""
	if ordered {
		order = "\nORDER BY " + r.Position()
	}
	return "SELECT " + line + "\nFROM " + r.table() + order
}
