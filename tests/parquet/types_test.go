package parquet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/tests/harness"
)

// types has a value of each type for any 64-bit h.
var types = []struct{ ours, value string }{
	{"bool", "h % 2 = 0"},
	{"int8", "((h % 256)::INT - 128)::TINYINT"},
	{"int16", "((h % 65536)::INT - 32768)::SMALLINT"},
	{"int32", "((h >> 32)::BIGINT - 2147483648)::INT"},
	{"int64", "(h::HUGEINT - 9223372036854775808)::BIGINT"},
	{"uint8", "(h % 256)::UTINYINT"},
	{"uint16", "(h % 65536)::USMALLINT"},
	{"uint32", "(h >> 32)::UINTEGER"},
	{"uint64", "h"},
	{"float32", "((h % 100000) / 7 - 5000)::FLOAT"},
	{"float64", "h / 3 - 1e18"},
	{"decimal(9, 2)", "(((h % 1999999999)::BIGINT - 999999999) * 0.01)::DECIMAL(9, 2)"},
	{"decimal(18, 4)", "(((h % 1999999999999999999)::HUGEINT - 999999999999999999)::DECIMAL(19, 0) * 0.0001)::DECIMAL(18, 4)"},
	{"decimal(20, 0)", "((h % 1000)::INT - 500)::DECIMAL(20, 0)"},
	{"decimal(38, 10)", "((h::HUGEINT - 9223372036854775808)::VARCHAR || (h % 1000000000) || '.' || (h % 9999999999))::DECIMAL(38, 10)"},
	{"string", `repeat(['', 'é', 'a,"b', '日本' || h, h::VARCHAR][(h % 5)::INT + 1], (h % 7)::INT)`},
	{"char(3)", "rpad((h % 1000)::VARCHAR, 3, ' ')"},
	{"binary", "unhex(substr(md5(h::VARCHAR), 1, 2 * (h % 9)::INT))"},
	{"date", "DATE '0001-01-01' + (h % 3652059)::INT"},
	{"time", "TIME '00:00:00' + to_microseconds((h % 86400000000)::BIGINT)"},
	{"timestamp", "make_timestamp((h % 315537897600000000)::BIGINT - 62135596800000000)"},
	{"timestamptz", "make_timestamptz((h % 315537897600000000)::BIGINT - 62135596800000000)"},
}

// everyType returns a schema and a query with each type three times: unique, repeating with nulls, and nearly all null.
func everyType(rows int) (columns, query string) {
	var values []string
	for i, t := range types {
		columns += fmt.Sprintf("a%d = %s\nb%[1]d = nullable(%[2]s)\nc%[1]d = nullable(%[2]s)\n", i, t.ours)
		values = append(values, fmt.Sprintf(`[%[2]s FOR h IN [hash(i)]][1] AS a%[1]d,
			if(hash(i, 1) %% 4 > 0, [%[2]s FOR h IN [hash(hash(i) %% 5 + 1)]][1], NULL) AS b%[1]d, if(i %% 401 = 400, a%[1]d, NULL) AS c%[1]d`, i, t.value))
	}
	return columns, fmt.Sprintf("SELECT %s FROM range(%d) AS t(i)", strings.Join(values, ", "), rows)
}

func TestEveryTypeIsReadAndWritten(t *testing.T) {
	p := newProject(t)
	columns, query := everyType(1000)
	p.copying("in.parquet", columns)
	for _, version := range []string{"V1", "V2"} {
		p.write("in.parquet", query, "PARQUET_VERSION "+version)
		for _, setting := range harness.Settings {
			p.apply(setting)
			p.wrote("FROM '@/in.parquet'")
		}
	}
	p.verify(harness.Oracle(t))
	const describe = "SELECT string_agg(column_name || ' ' || column_type) FROM (DESCRIBE FROM '@/%s.parquet')"
	if got, want := p.query(describe, "out"), p.query(describe, "in"); got != want {
		t.Errorf("got the columns %s\nwant %s", got, want)
	}
}

func TestEveryCodec(t *testing.T) {
	p := newProject(t)
	columns, query := everyType(5000)
	p.query("CREATE TABLE rows AS %s", query)
	for read, written := range map[string]string{"snappy": "zstd", "zstd": "gzip", "gzip": "none", "brotli": "snappy", "lz4": "snappy", "uncompressed": "snappy"} {
		p.write("in.parquet", "FROM rows", "COMPRESSION "+read, "ROW_GROUP_SIZE 2048")
		p.copying("in.parquet", columns, fmt.Sprintf("compression = %q", written))
		p.apply(harness.Settings[1])
		p.wrote("FROM rows")
		if got := p.query("SELECT string_agg(DISTINCT replace(lower(compression), 'uncompressed', 'none')) FROM parquet_metadata('@/out.parquet')"); got != written {
			t.Errorf("the file has %s, want %s", got, written)
		}
	}
}

// Other readers skip row groups by their statistics, so a wrong one loses rows.
func TestStatisticsAreThoseOfEachRowGroup(t *testing.T) {
	p := newProject(t)
	columns, query := everyType(600)
	p.write("in.parquet", query)
	p.copying("in.parquet", columns)
	p.apply(harness.Setting{Partitions: 2, Tuning: flow.Tuning{ChunkBytes: 400}})
	p.query("CREATE TABLE rows AS FROM read_parquet('@/in.parquet', file_row_number = true)")
	p.query("CREATE TABLE stated AS FROM parquet_metadata('@/out.parquet')")
	for i := range types {
		for _, column := range []string{fmt.Sprint("a", i), fmt.Sprint("b", i), fmt.Sprint("c", i)} {
			right := p.query(`SELECT count(*) FROM stated JOIN (
					SELECT file_row_number // 200 AS row_group_id, min(%[1]s) AS least, max(%[1]s) AS most, count(*) - count(%[1]s) AS nulls FROM rows GROUP BY 1
				) USING (row_group_id)
				WHERE path_in_schema = '%[1]s' AND stats_null_count = nulls
				AND cast_to_type(stats_min_value, least) IS NOT DISTINCT FROM least AND cast_to_type(stats_max_value, most) IS NOT DISTINCT FROM most`, column)
			if right != "3" {
				t.Errorf("%s, a %s: %s of 3 row groups have the right statistics", column, types[i].ours, right)
			}
		}
	}
}
