package stage

import (
	"github.com/partita-etl/partita/engine/parquet"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

func (f *fileSource) Translate(q *sql.Script) {
	rows, rejected, fate := f.read(q)
	output := f.stage.Outputs[0]
	rows.Give(output, sql.InPlay(fate))
	rejected.Reject(f.stage.Rejects.translated(), fate)
	if output.Sort != nil {
		rows.Where(sql.InPlay(fate)).ExpectOrder(output.Sort)
	}
}

func (f *fileSource) read(q *sql.Script) (rows, rejected *sql.Rows, fate string) {
	if !f.isParquet {
		return q.Read(&f.operator)
	}
	rows, fate = q.ReadParquet(parquet.Source{Source: &f.operator.Source})
	return rows, rows.Where(""), fate
}

func (f *fileTarget) Translate(q *sql.Script) {
	rows := q.Take(f.input)
	fate := rows.Run(f.conform.steps)
	rows.Reject(f.stage.Rejects.translated(), fate)
	ordered := f.input.Sequenced || f.input.Sort != nil
	if method := f.Collect.Method; (method == lang.Ordered || method == lang.RoundRobin) && f.input.Partitioning.Method != lang.Single {
		q.Unverified("the order of the file depends on how the engine shares out rows, so it is not compared")
		ordered = false
	}
	var fields []schema.Field
	var values []sql.Operand
	for _, field := range f.operator.Fields {
		fields, values = append(fields, field.Field), append(values, rows.Of(link.Column{ID: field.ID, Type: field.Type}))
	}
	if rows = rows.Where(sql.InPlay(fate)); f.isParquet {
		rows.WriteParquet(f.stage.Address(), fields, values, ordered)
	} else {
		rows.Write(f.stage.Address(), fields, values, f.operator.Delimiter, ordered)
	}
}
