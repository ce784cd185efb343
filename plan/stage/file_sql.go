package stage

import (
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

func (f *fileSource) Translate(q *sql.Script) {
	output := f.stage.Outputs[0]
	if f.reader.sql == nil {
		q.TakeAsGiven("DuckDB does not read "+f.format.noun+", so its rows are taken from the engine", output, f.stage.Rejects.Link)
		return
	}
	rows, rejected, fate := f.reader.sql(q)
	rows.Give(output, sql.InPlay(fate))
	rejected.Reject(f.stage.Rejects.translated(), fate)
	if output.Sort != nil {
		rows.Where(sql.InPlay(fate)).ExpectOrder(output.Sort)
	}
}

func (f *fileTarget) Translate(q *sql.Script) {
	rows := q.Take(f.input)
	fate := rows.Run(f.conform.steps)
	var fields []schema.Field
	var values []sql.Operand
	for _, field := range f.fields {
		fields, values = append(fields, field.Field), append(values, rows.Of(link.Column{ID: field.ID, Type: field.Type}))
	}
	if len(f.writer.vetting) > 0 {
		fate = rows.Mark(sql.First(append([]string{fate}, f.writer.faults(rows, fields, values)...)...))
	}
	rows.Reject(f.stage.Rejects.translated(), fate)
	if f.writer.sql == nil {
		q.Unverified("DuckDB does not write " + f.format.noun + ", so the file is not compared")
		return
	}
	ordered := f.input.Sequenced || f.input.Sort != nil
	if method := f.Collect.Method; (method == lang.Ordered || method == lang.RoundRobin) && f.input.Partitioning.Method != lang.Single {
		q.Unverified("the order of the file depends on how the engine shares out rows, so it is not compared")
		ordered = false
	}
	kept := rows.Where(sql.InPlay(fate))
	if f.input.Sort == nil {
		kept.Shape = f.input.With(f.written()) // rows that have no order are written in that of these values
	}
	f.writer.sql(kept, fields, values, ordered)
}
