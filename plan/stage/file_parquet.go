package stage

import (
	"cmp"
	"path"
	"strings"

	"github.com/partita-etl/partita/engine/parquet"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var parquetFormat = &fileFormat{
	name: "parquet", noun: "a Parquet file", extensions: []string{".parquet"}, settings: []string{"compression"}, typed: true,
	reader: readParquet, writer: writeParquet,
}

func readParquet(f *fileSource) fileReader {
	if f.Compression.Set {
		f.stage.diags().Error(diag.InvalidValue, f.Compression.At, "a Parquet file says how it is compressed").WithFix("Remove compression.")
	}
	source := parquet.Source{Source: &f.files}
	return fileReader{operator: source, sql: func(q *sql.Script) (rows, rejected *sql.Rows, fate string) {
		rows, fate = q.ReadParquet(source)
		return rows, rows.Where(""), fate
	}}
}

func writeParquet(f *fileTarget) fileWriter {
	compression := parquet.Snappy
	if named, _ := tabular.CompressionOf(strings.TrimSuffix(strings.ToLower(path.Base(f.Path.Value)), ".parquet")); named != tabular.Uncompressed {
		compression = parquet.Compression(named)
	}
	f.stage.File.Parquet = true
	return fileWriter{
		operator: &parquet.Target{Fields: f.fields, Compression: cmp.Or(parquet.Compression(f.Compression.Value), compression)},
		sql: func(rows *sql.Rows, fields []schema.Field, values []sql.Operand, ordered bool) {
			rows.WriteParquet(f.stage.Address(), fields, values, ordered)
		},
	}
}
