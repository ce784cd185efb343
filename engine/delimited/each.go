package delimited

import (
	"context"

	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// EachRow reads a file that is no job's source, by the same rules as one that is. A bad row is an error.
func EachRow(ctx context.Context, file *tabular.File, fields []schema.Field, f func([]schema.Value) error) error {
	source := &Source{Header: true, Source: tabular.Alone(file.Name, fields)}
	source.Given, source.Rejects.Fail = []*tabular.File{file}, true
	_, err := source.Scan(ctx, "", source, RowByRow(f))
	return err
}

// RowByRow makes a function of rows one that a scan can call.
func RowByRow(f func([]schema.Value) error) func(int, []*vector.Vector) error {
	return func(rows int, columns []*vector.Vector) error {
		for row := range rows {
			var values []schema.Value
			for _, column := range columns {
				values = append(values, column.Value(row))
			}
			if err := f(values); err != nil {
				return err
			}
		}
		return nil
	}
}
