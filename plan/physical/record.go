package physical

import (
	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

func columnsOf(fields []record.Field) []vector.Column {
	columns := make([]vector.Column, len(fields))
	for i, f := range fields {
		columns[i] = vector.Column{ID: f.ID, Type: f.Type}
	}
	return columns
}

// Import adds the fields of the record in a column.
func (b *Builder) Import(s Stream, i *record.Import, detail string) (rows, rejects Stream) {
	i.Rejects.Origin = s.origin
	action, needs := "import", []vector.ID{i.Record.ID}
	if i.Provider != nil {
		action, needs = "call", vector.IDs(columnsOf(i.Provider.Fields()))
	}
	step := b.through(i, action, detail, s, append(needs, s.origin))
	return b.extended(step, s, columnsOf(i.Fields)...), b.extended(step, s, rejectColumns(i.Rejects)...)
}

// Export adds a column that holds a record.
func (b *Builder) Export(s Stream, e *record.Export, detail string) (rows, rejects Stream) {
	e.Rejects.Origin = s.origin
	step := b.through(e, "export", detail, s, append(vector.IDs(columnsOf(e.Fields)), s.origin))
	return b.extended(step, s, vector.Column{ID: e.Column, Type: schema.Of(schema.String)}), b.extended(step, s, rejectColumns(e.Rejects)...)
}
