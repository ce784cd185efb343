package parquet

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/tests/harness"
)

// ourTypes has the types that DuckDB names otherwise.
var ourTypes = map[string]string{
	"boolean": "bool", "tinyint": "int8", "smallint": "int16", "integer": "int32", "bigint": "int64",
	"utinyint": "uint8", "usmallint": "uint16", "uinteger": "uint32", "ubigint": "uint64",
	"float": "float32", "double": "float64", "varchar": "string", "blob": "binary", "timestamp with time zone": "timestamptz",
}

// beyondDuckDB checks the files that it cannot read, by what the corpus says of them.
var beyondDuckDB = map[string]func(p *project, file string){
	"map_no_value.parquet": func(p *project, file string) {
		p.copying(file, "my_map_no_v = int32")
		p.fails("it is nested")
	},
	"int96_from_spark.parquet": func(p *project, file string) { // its sixth row is in the year 290000
		p.copying(file, "a = nullable(timestamptz)")
		p.apply(harness.Settings[0])
		p.wrote("SELECT make_timestamptz(unnest([1704141296123456, 1704070800000000, 253402225200000000, 1735599600000000, NULL])) AS a")
	},
	"byte_stream_split_extended.gzip.parquet": func(p *project, file string) { // each column is there plain too
		columns, plain := "", ""
		for _, c := range [][2]string{{"float16", "float32"}, {"int32", "int32"}, {"flba5", "binary"}, {"decimal", "decimal(7, 3)"}} {
			columns += fmt.Sprintf("%s_byte_stream_split = nullable(%s)\n", c[0], c[1])
			plain += fmt.Sprintf("%s_plain AS %[1]s_byte_stream_split, ", c[0])
		}
		p.copying(file, columns)
		p.apply(harness.Settings[0])
		p.wrote(fmt.Sprintf("SELECT %s FROM '%s'", plain, file))
	},
}

// The files of github.com/apache/parquet-testing come from many writers, and have the rarer encodings.
func TestApacheCorpus(t *testing.T) {
	corpus, err := filepath.Abs("../../../shared/corpus/parquet-testing")
	harness.Must(t, err)
	files, err := filepath.Glob(corpus + "/*.parquet")
	if harness.Must(t, err); len(files) == 0 {
		t.Skip("the corpus is not beside the project")
	}
	oracle := harness.Oracle(t)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			p := newProject(t)
			if check := beyondDuckDB[filepath.Base(file)]; check != nil {
				check(p, file)
				return
			}
			flat := p.query(`SELECT string_agg(column_name || E'\t' || lower(column_type), E'\n') FROM (DESCRIBE FROM '%s')
				WHERE NOT regexp_matches(column_type, '\[|STRUCT|MAP')`, file)
			if flat == "" {
				p.copying(file, fmt.Sprintf("column \"v\" {\ntype = int32\nheader = %q\n}", p.query("SELECT first(column_name) FROM (DESCRIBE FROM '%s')", file)))
				p.fails("it is nested")
				return
			}
			columns, selected, fits := "", "", "true"
			for i, line := range strings.Split(flat, "\n") {
				name, theirs, _ := strings.Cut(line, "\t")
				ours := cmp.Or(ourTypes[theirs], theirs)
				columns += fmt.Sprintf("column \"c%d\" {\ntype = nullable(%s)\nheader = %q\n}\n", i, ours, name)
				selected += fmt.Sprintf(`"%s" AS c%d, `, name, i)
				if strings.HasPrefix(ours, "float") {
					fits += fmt.Sprintf(" AND isfinite(c%d) IS NOT false", i)
				}
			}
			p.copying(file, columns)
			p.apply(harness.Setting{Partitions: 3, Tuning: flow.Tuning{Workers: 3, BatchRows: 100, ChunkBytes: 1002}})
			p.wrote(fmt.Sprintf("FROM (SELECT %s FROM '%s') WHERE %s", selected, file, fits))
			p.verify(oracle)
		})
	}
}
