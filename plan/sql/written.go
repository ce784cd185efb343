package sql

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/schema"
)

// Written is how a target lays out delimited or fixed-width text.
type Written struct {
	delimited.Syntax // of fixed width, only the ending
	Fixed, QuoteAll  bool
	Packing          tabular.Packing
	Trailer          tabular.Template
}

func (r *Rows) field(f schema.Field, value Operand, layout Written) Outcome {
	text := r.Spell(value, f.Format).SQL
	if f.Spelling.Marks != (schema.Marks{}) {
		text = r.Let(r.oracle.Marked(text, f.Spelling.Marks))
	}
	return r.Field(r.Scope, text, f, layout)
}

// Unwritable returns the fault of a value that the layout cannot hold.
func (r *Rows) Unwritable(f schema.Field, value Operand, layout Written) string {
	return r.field(f, value, layout).Fault
}

// WriteText is Write for any layout. Both sides' text is cut at every ending, so that the pieces can be compared in any order.
func (r *Rows) WriteText(name string, fields []schema.Field, values []Operand, layout Written, ordered bool) {
	if r.platform != nil {
		r.deliverText(fields, values, layout)
		return
	}
	isSpelled := slices.ContainsFunc(fields, func(f schema.Field) bool { return f.Spelling != schema.Spelling{} })
	isPacked := layout.Packing.IsCompressed() || !layout.Packing.Encoding.IsUTF8()
	if len(layout.Delimiter) == 1 && layout.Syntax == (delimited.Syntax{Delimiter: layout.Delimiter, Ending: "\n"}) && !layout.QuoteAll && !isSpelled && !isPacked && layout.Trailer == nil {
		r.Write(name, fields, values, layout.Delimiter[0], ordered)
		return
	}
	output, parts, width := Output{Name: name, Ordered: ordered, Packing: &layout.Packing}, make([]string, 0, len(fields)+1), 0
	for i, f := range fields {
		parts, output.Columns, width = append(parts, r.field(f, values[i], layout).Value), append(output.Columns, f.Name), width+f.Spelling.Width
	}
	if layout.Final {
		parts = append(parts, "''")
	}
	position := "0"
	if ordered {
		position = r.Position()
	}
	records := "SELECT " + concatenated(parts, r.Text(layout.Delimiter).SQL) + " || " + r.Text(layout.Ending).SQL + " AS text, " + position + " AS place FROM " + r.table()
	output.AnyRow = "SELECT 1 FROM " + r.from + " LIMIT 1"
	if layout.Trailer != nil {
		var lines strings.Builder
		for _, line := range layout.Trailer {
			lines.WriteString(line.Text + layout.Ending)
		}
		records += "\nUNION ALL SELECT " + r.oracle.Filled(lines.String(), "count(*)") + ", NULL FROM " + r.from
		output.AnyRow = "SELECT 1"
	}
	output.Lines = r.oracle.Pieces("("+records+")", layout.Ending, width)
	output.ReadBack = func(path string) string { return r.oracle.Pieces(r.oracle.FileText(path), layout.Ending, width) }
	r.stage.Outputs = append(r.stage.Outputs, output)
}
