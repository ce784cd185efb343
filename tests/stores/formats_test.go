package stores

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

// Each file must have the bytes that it would have on this machine, and give back its rows.
func TestEveryFormatIsWrittenAddedToAndRead(t *testing.T) {
	names := []string{"a.csv", "a.csv.gz", "a.tsv.zst", "a.jsonl", "a.jsonl.gz", "a.parquet", "a.fwf", "a.utf16"}
	settings := map[string]string{"a.fwf": "schema = schema.wide\n", "a.utf16": "encoding = \"utf-16\"\n"}
	const mainframe = "copybook = \"row.cpy\"\nencoding = \"ibm037\"\nrecords = \"rdw\"\non_reject = \"fail\"\n"
	var writes, reads string
	for i, name := range names {
		for place, connection := range map[string]string{"here": "", "there": inStore} {
			writes += fmt.Sprintf("target \"file\" \"%s%d\" {\ninput = source.in\nmode = \"append\"\non_reject = \"fail\"\n%s}\n", place, i, connection+at("out/"+name)+settings[name])
		}
		read := copying(fmt.Sprint("read", i), inStore+at("out/"+name)+settings[name], at("back.csv"))
		if name == "a.fwf" {
			read = strings.Replace(read, "schema    = schema.row", "", 1)
		}
		reads += read
	}
	for place, connection := range map[string]string{"here": "", "there": inStore} {
		writes += fmt.Sprintf("target \"complex_flat_file\" %q {\ninput = source.in\nmode = \"append\"\n%s}\n", place, connection+at("out/a.dat")+mainframe)
	}
	hcl := copying("write", at("in.csv"), at("copy.csv"), writes) + reads + `
schema "wide" {
  column "id" {
    type  = int64
    width = 9
  }
  name = string(20)
}
job "read_mainframe" {
  source "complex_flat_file" "in" {
    ` + inStore + at("out/*.dat") + mainframe + `}
  target "file" "out" {
    input = source.in
    path  = "back.csv"
  }
}`
	first, second := rows(1, 50), rows(100, 150)
	eachStore(t, func(t *testing.T, s *harness.Store) {
		p := newProject(t, s, hcl, "in.csv", header+first, "row.cpy", "01 ROW.\n  05 ID PIC 9(18).\n  05 NAME PIC X(20).\n")
		p.Succeeds("write")
		p.Write("in.csv", header+second)
		p.Succeeds("write")
		for i, name := range append(slices.Clone(names), "a.dat") {
			sameText(t, p.Read("out/"+name), s.Read("out/"+name))
			if name == "a.dat" {
				p.Succeeds("read_mainframe")
			} else {
				p.Succeeds(fmt.Sprint("read", i))
			}
			sameText(t, header+first+second, p.Read("back.csv"))
		}
	})
}

func TestAnExampleRunsFromAStore(t *testing.T) {
	eachStore(t, func(t *testing.T, s *harness.Store) {
		p := harness.NewProject(t, s.Connection())
		harness.Must(t, os.CopyFS(p.Dir, os.DirFS("../../examples/claims")))
		for _, name := range []string{"data/claims.xlsx", "data/approvals.jsonl"} {
			s.Write(name, p.Read(name))
			p.Write(name, "not this one")
			p.Write("claims.hcl", strings.Replace(p.Read("claims.hcl"), `"`+name+`"`, `"`+name+"\"\n"+inStore, 1))
		}
		p.Succeeds("")
		expected, err := os.ReadDir(p.Dir + "/expected")
		harness.Must(t, err)
		for _, file := range expected {
			harness.Equal(t, p.Read("expected/"+file.Name()), p.Read("out/"+file.Name()))
		}
	})
}

// Under this limit a block is 512 KiB, so the large file has many more than the cache holds.
func TestRangesAreReadSideBySide(t *testing.T) {
	eachStore(t, func(t *testing.T, s *harness.Store) {
		all := rows(0, 500_000)
		s.Write("in/00.csv", header+all)
		for i := 1; i < 30; i++ {
			more := rows(i*1_000_000, i*1_000_000+i%4)
			s.Write(fmt.Sprintf("in/%02d.csv", i), header+more)
			all += more
		}
		p := newProject(t, s, copying("text", inStore+at("in/*.csv"), at("out.csv"), "target \"file\" \"columns\" {\ninput = source.in\n"+inStore+at("all.parquet")+"}")+
			copying("columns", inStore+at("all.parquet"), at("out.csv")))
		p.Memory, p.Partitions, p.Workers = 48<<20, 3, 3
		for _, job := range []string{"text", "columns"} {
			p.Succeeds(job)
			sameText(t, header+all, p.Read("out.csv"))
		}
	})
}

func TestDuckDBAgrees(t *testing.T) {
	s := newS3(t)
	s.Write("in/a.csv", header+rows(0, 200))
	s.Write("in/b.csv", header+"x,bad\n"+rows(200, 300))
	p := newProject(t, s, strings.Replace(copying("copy", inStore+at("in/*.csv")+`file_column = "file"`, inStore+at("out.parquet")), `"fail"`, `"drop"`, 1)+
		copying("back", inStore+at("out.parquet"), at("out.csv")))
	oracle := harness.Oracle(t)
	for _, job := range []string{"copy", "back"} {
		verdict := harness.Verify(t, oracle, p.Dir, job, harness.Sweep()...)
		if harness.Equal(t, int64(300), verdict.Links[0].OracleRows); len(verdict.Unverified) > 0 {
			t.Errorf("unverified: %v", verdict.Unverified)
		}
		p.Succeeds(job)
	}
}
