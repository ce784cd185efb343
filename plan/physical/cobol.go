package physical

import (
	"slices"

	"github.com/partita-etl/partita/engine/cobol"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

// ReadRecords is Read for a source that has an output for each type of record.
func (b *Builder) ReadRecords(source *cobol.Source, outputs []link.Columns, raw link.Columns, detail string) (rows []Stream, rejects Stream) {
	step, origin := b.add(source, "read", detail), b.hidden()
	s := Stream{feeds: b.startPhase(step, nil), origin: origin.ID}
	source.Rejects.Origin = origin.ID
	for _, columns := range outputs {
		rows = append(rows, b.output(step, s, append(columns.Vectors(), origin)))
	}
	return rows, b.output(step, s, slices.Concat(raw.Vectors(), rejectColumns(source.Rejects), []vector.Column{origin}))
}

// ExportRecords adds a column that holds a copybook's record.
func (b *Builder) ExportRecords(s Stream, e *cobol.Export, detail string) (rows, rejects Stream) {
	e.Rejects.Origin = s.origin
	needs := []vector.ID{s.origin}
	for _, f := range e.Fields {
		needs = append(needs, f.ID)
	}
	step := b.through(e, "export", detail, s, needs)
	return b.extended(step, s, vector.Column{ID: e.Column, Type: schema.Of(schema.Binary)}), b.extended(step, s, rejectColumns(e.Rejects)...)
}
