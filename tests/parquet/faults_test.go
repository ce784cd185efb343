package parquet

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/tests/harness"
)

func TestValuesAreConvertedOrRejected(t *testing.T) {
	p, oracle := newProject(t), harness.Oracle(t)
	for _, c := range []struct{ stored, declared, reason, want string }{
		{"NULL::INT", "int32", "null_in_required", ""},
		{"NULL", "nullable(int8)", "", ""},
		{"128", "int8", "overflow", "128"},
		{"-1", "uint64", "overflow", "-1"},
		{"18446744073709551615::UBIGINT", "int64", "overflow", "18446744073709551615"},
		{"18446744073709551615::UBIGINT", "decimal(22, 2)", "", "18446744073709551615.00"},
		{"4294967295::UINTEGER", "int32", "overflow", "4294967295"},
		{"1.250", "decimal(5, 2)", "", "1.25"},
		{"1.255", "decimal(5, 2)", "precision_loss", "1.255"},
		{"1000.00", "decimal(5, 2)", "overflow", "1000.00"},
		{"-7::DECIMAL(38, 20)", "int16", "", "-7"},
		{"0.1::FLOAT", "decimal(5, 2)", "", "0.10"},
		{"0.125::DOUBLE", "decimal(5, 2)", "precision_loss", "0.125"},
		{"'nan'::DOUBLE", "float64", "conversion_failed", "NaN"},
		{"'-inf'::FLOAT", "float32", "conversion_failed", "-Inf"},
		{"'-0.0'::DOUBLE", "float64", "", "0.0"},
		{"1e300", "float32", "overflow", "1e+300"},
		{"'éé'", "string(2)", "", "éé"},
		{"'a,b'", "string(2)", "too_long", `"a,b"`},
		{"'a'", "char(3)", "", "a  "},
		{`'caf\xC3\xA9'::BLOB`, "string", "", "café"},
		{`'caf\xE9'::BLOB`, "string", "invalid_encoding", `caf\xe9`},
		{"'0123abcd-0000-4000-8000-00000000ffff'::UUID", "string", "", "0123abcd-0000-4000-8000-00000000ffff"},
		{"'0123abcd-0000-4000-8000-00000000ffff'::UUID", "nullable(binary)", "", `\x01#\xAB\xCD\x00\x00@\x00\x80\x00\x00\x00\x00\x00\xFF\xFF`},
		{"'é'", "binary", "", `\xC3\xA9`},
		{"'b'::ENUM('a', 'b')", "string", "", "b"},
		{"'[1]'::JSON", "string", "", "[1]"},
		{"DATE '10000-01-01'", "date", "overflow", "10000-01-01"},
		{"DATE '0002-03-04 (BC)'", "date", "overflow", "-0001-03-04"},
		{"DATE 'infinity'", "date", "overflow", "infinity"},
		{"TIMESTAMPTZ '-infinity'", "timestamptz", "overflow", "-infinity"},
		{"'infinity'::TIMESTAMP_NS", "timestamp", "overflow", "infinity"},
		{"DATE '2026-03-31'", "timestamp", "", "2026-03-31 00:00:00"},
		{"TIME '24:00:00'", "time", "overflow", "24:00:00"},
		{"'01:02:03.000000004'::TIME_NS", "time", "precision_loss", "01:02:03.000000004"},
		{"'1969-12-31 23:59:59.123'::TIMESTAMP_MS", "timestamp", "", "1969-12-31 23:59:59.123"},
		{"'1969-12-31 23:59:59.123456'::TIMESTAMP_NS", "timestamp", "", "1969-12-31 23:59:59.123456"},
		{"'1969-12-31 23:59:59.123456789'::TIMESTAMP_NS", "timestamp", "precision_loss", "1969-12-31 23:59:59.123456789"},
		{"TIMESTAMP '12000-01-01'", "timestamp", "overflow", "12000-01-01 00:00:00"},
	} {
		p.write("in.parquet", "SELECT "+c.stored+" AS v")
		p.copying("in.parquet", "v = "+c.declared)
		p.apply(harness.Settings[0])
		p.verify(oracle)
		got := p.query(`SELECT string_agg(outcome) FROM (SELECT concat(':', v) AS outcome FROM '@/out.parquet'
			UNION ALL SELECT concat(reject_reason, ':', record) FROM read_csv('@/rejects.csv', all_varchar = true, header = true))`)
		if want := c.reason + ":" + c.want; got != want {
			t.Errorf("%s as %s: got %s, want %s", c.stored, c.declared, got, want)
		}
	}
}

func TestColumnsThatCannotBeRead(t *testing.T) {
	p := newProject(t)
	for _, c := range []struct{ stored, declared, cause string }{
		{"'1' AS v", "int32", "in.parquet: column v: the file has string (BYTE_ARRAY), which is not read as int32; declare it as string"},
		{"20260331 AS v", "date", "the file has int32 (INT32), which is not read as date"},
		{"now() AS v", "timestamp", "declare it as timestamptz"},
		{"now()::TIMESTAMP AS v", "timestamptz", "declare it as timestamp,"},
		{"now()::TIMESTAMP AS v", "date", "declare it as timestamp,"},
		{"[1] AS v", "int32", "column v: it is nested"},
		{"{a: 1} AS v", "int32", "column v: it is nested"},
		{"1 AS a, 2 AS b", "int32", `in.parquet has the columns "a, b", and lacks v`},
		{`1 AS "V", 2 AS v_`, "int32", "in.parquet has the column v twice, as columns 1 and 2"},
	} {
		p.write("in.parquet", "SELECT "+c.stored)
		p.copying("in.parquet", "v = "+c.declared)
		p.fails(c.cause)
	}
	whole := harness.Read(t, p.dir, "in.parquet")
	for content, cause := range map[string]string{
		"": "in.parquet is empty", "v\n": "is not a Parquet file", "PARE": "encrypted", "PAR1": "cut short", whole[:len(whole)-1]: "cut short",
		"PAR1\xff\xff\xff\x7fPAR1": "its footer would be longer than it is",
		// A list of 2^31 - 1 columns, and structures inside each other without end.
		"PAR1\x15\x02\x19\xfc\xff\xff\xff\xff\x07\x09\x00\x00\x00PAR1":  "its footer cannot be read",
		"PAR1" + strings.Repeat("\x1c", 1<<24) + "\x00\x00\x00\x01PAR1": "its footer cannot be read",
	} {
		harness.Write(t, p.dir, "in.parquet", content)
		p.fails(cause)
	}
}

func TestARejectsRecordIsWrittenAsUTF8(t *testing.T) {
	p := newProject(t)
	harness.Write(t, p.dir, "in.csv", "v\nné\n\xc3\n\xa9\nx\n")
	p.copying("in.csv", "v = int32")
	job := strings.NewReplacer(`"rejects.csv"`, `"out.parquet"`, `"out.parquet"`, `"out.csv"`).Replace(harness.Read(t, p.dir, "main.hcl"))
	harness.Write(t, p.dir, "main.hcl", job)
	p.apply(harness.Settings[0])
	p.verify(harness.Oracle(t))
	if got, want := p.query("SELECT string_agg(record) FROM '@/out.parquet'"), `né,\xc3,\xa9,x`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// Whatever byte is wrong, a run ends in rows or a clear error, within a small memory limit.
func TestDamageIsNeverABug(t *testing.T) {
	p := newProject(t)
	p.copying("in.parquet", mixedColumns)
	plan, random := harness.Plan(t, p.dir, "copy", harness.Settings[0]), rand.New(rand.NewPCG(1, 2))
	for _, options := range mixedOptions {
		p.write("in.parquet", mixedQuery, options)
		whole, noticed := harness.Read(t, p.dir, "in.parquet"), 0
		for range 200 {
			damaged, at := []byte(whole), random.IntN(len(whole))
			copy(damaged[at:], []string{"\x00", "\xff\xff\xff\xff\x07", "\xfe\xff\xff\x7f", fmt.Sprintf("%c", random.IntN(128))}[random.IntN(4)])
			harness.Write(t, p.dir, "in.parquet", string(damaged))
			_, err := apply.Run(t.Context(), plan, apply.Options{Dir: p.dir, Memory: 64 << 20})
			if errors.Is(err, flow.ErrBug) || err != nil && (!strings.Contains(err.Error(), "in.parquet") || strings.Contains(err.Error(), "memory")) {
				t.Fatalf("%s, damaged at %d: %v", options, at, err)
			} else if err != nil {
				noticed++
			}
		}
		if noticed == 0 {
			t.Errorf("%s: no damage was noticed", options)
		}
	}
}

func TestAWrongByteInOurPagesIsNoticed(t *testing.T) {
	p := newProject(t)
	p.write("in.parquet", "SELECT 'pay 100' AS v")
	p.copying("in.parquet", "v = string", `compression = "none"`)
	p.apply(harness.Settings[0])
	harness.Write(t, p.dir, "in.parquet", strings.Replace(harness.Read(t, p.dir, "out.parquet"), "pay 100", "pay 900", 1))
	p.fails("in.parquet: row group 1, column v: the file is damaged: a page does not match its checksum")
}

func TestColumnsOutsideTheSchemaAreNotRead(t *testing.T) {
	p := newProject(t)
	p.write("in.parquet", "SELECT 7 AS n, 'unwanted' AS v", "COMPRESSION uncompressed")
	start, err := strconv.Atoi(p.query("SELECT coalesce(dictionary_page_offset, data_page_offset) FROM parquet_metadata('@/in.parquet') WHERE path_in_schema = 'v'"))
	harness.Must(t, err)
	file := []byte(harness.Read(t, p.dir, "in.parquet"))
	copy(file[start:], "\xff\xff\xff\xff\xff\xff\xff\xff")
	harness.Write(t, p.dir, "in.parquet", string(file))
	p.copying("in.parquet", "n = int32")
	p.apply(harness.Settings[0])
	p.wrote("SELECT 7 AS n")
	p.copying("in.parquet", "v = string")
	p.fails("column v: the file is damaged")
}
