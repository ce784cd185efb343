package mainframe

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/tests/harness"
)

const (
	rdw   = "records = \"rdw\"\n"
	lines = "records = \"lines\"\n"

	variable = "05 N PIC 9. 05 T PIC X OCCURS 0 TO 3 DEPENDING ON N. 05 AMT PIC S9(3) COMP-3."
	nested   = "05 N PIC 9. 05 G OCCURS 0 TO 2 DEPENDING N. 10 M PIC 9. 10 V PIC 9 OCCURS 0 TO 3 DEPENDING M. 10 E PIC X. 05 Z PIC X."
)

// readCase is a file, in hexadecimal or else as text, and what is read from it.
type readCase struct {
	name, copybook, settings, hex, text string

	rows    string   // with spaces between
	rejects []string // the start of each one's "number reason detail"
	fails   string
}

var readCases = []readCase{
	{name: "overpunch in ASCII", copybook: "05 A PIC S9(3).", settings: ascii, text: "00{12C12L12s123", rows: "0 123 -123 -123 123"},
	{name: "letters in an unsigned field", copybook: "05 A PIC 99.", settings: ebcdic, hex: "F1C7 F1F7",
		rows: "17", rejects: []string{"1 conversion_failed field A, at offset 0: X'F1C7' is not a zoned number; the record starts at offset 0"}},
	{name: "spaces in a binary field", copybook: "05 A PIC S9(9) COMP.", settings: ebcdic, hex: "FFFFFFFE 40404040", rows: "-2", rejects: []string{"2 overflow field A, at offset 0: X'40404040'"}},
	{name: "and stated to be null", copybook: "05 A PIC S9(9) COMP. 05 B PIC X.", settings: ebcdic + `field "a" { null = ["spaces"] }`, hex: "40404040C1 00000040C2", rows: ",A 64,B"},
	{name: "fields after a variable array", copybook: variable, settings: ebcdic + `records = "counted"`, hex: "F1C1123C F0045D", rows: "1,A,,,123 0,,,,-45"},
	{name: "a count above the most", copybook: variable, settings: ebcdic + rdw, hex: "00080000F1C1123C 000B0000F4C1C1C1C1123C 00070000F0045D",
		rows: "1,A,,,123 0,,,,-45", rejects: []string{"2 bad_array_count field N, at offset 0: X'F4' is 4, but T has 0 to 3 elements; the record starts at offset 12"}},
	{name: "a bad count hides the next record", copybook: variable, settings: ebcdic + `records = "counted"`, hex: "F0045D F4C1C1C1C1123C", fails: "record 2, at offset 3: field N"},
	{name: "arrays at full size", copybook: variable, settings: ebcdic + `depending_on = "pads"`, hex: "F1C1FFFF123C", rows: "1,A,,,123"},
	{name: "shifted within a fixed record", copybook: variable, settings: ebcdic, hex: "F1C1123CFFFF", rows: "1,A,,,123"},
	{name: "an omitted array still moves fields", copybook: nested, settings: ascii + lines + `omit = ["g"]`, text: "2212a0bz\n0y\n", rows: "2,z 0,y"},
	{name: "nested arrays as rows", copybook: nested, settings: ascii + lines + `normalize = "v"`, text: "2212a0bz\n0y\n121?ax\n",
		rows: "2,1,2,1,1,a,z 2,1,2,2,2,a,z 2,2,0,,,b,z 0,,,,,,y", rejects: []string{"3 conversion_failed field V, at offset 3: X'3F'"}},
	{name: "the outer as rows", copybook: nested, settings: ascii + lines + `normalize = "g"`, text: "2212a0bz\n", rows: "2,1,2,1,2,,a,z 2,2,0,,,,b,z"},
	{name: "a redefinition keeps its area's size", copybook: "05 A PIC X(3). 05 B REDEFINES A. 10 N PIC 9. 10 T PIC X OCCURS 2 DEPENDING N. 05 Z PIC X.",
		settings: ascii + `layout = ["b"]`, text: "1a-z", rows: "1,a,,z"},
	{name: "packed numbers", copybook: "05 A PIC 99V99 COMP-3.", settings: ebcdic + `null = ["low_values"]`, hex: "01234F 01234C 01234D 11234F 0123AF 012344",
		rows: "12.34 12.34", rejects: []string{"3 overflow field A, at offset 0: X'01234D' is negative", "4 overflow", "5 conversion_failed", "6 conversion_failed"}},
	{name: "byte orders", copybook: "05 A PIC S9(4) COMP. 05 B PIC 9(4) COMP-5. 05 C PIC 9(18) COMP-5.", settings: ascii + `native_byte_order = "little"`,
		hex: "0102 01FF FFFFFFFFFFFFFFFF", rows: "258,65281,18446744073709551615"},
	// 0x76A / 0x1000 * 16^2 = 118.625, and 0x28 / 0x100 = 0.15625.
	{name: "IBM floats", copybook: "05 A COMP-1. 05 B COMP-2.", settings: ebcdic + `floats = "ibm"`, hex: "C276A000 4028000000000000", rows: "-118.625,0.15625"},
	{name: "IEEE floats", copybook: "05 A COMP-1.", settings: ebcdic + `floats = "ieee"`, hex: "3FC00000 7FC00000", rows: "1.5", rejects: []string{"2 conversion_failed"}},
	{name: "national code pages", copybook: "05 A PIC X(3).", settings: `encoding = "ibm285"`, hex: "5B4A40", rows: "£$"},
	{name: "bytes that are not ASCII", copybook: "05 A PIC XX.", settings: ascii, text: "a\xe9ok", rows: "ok", rejects: []string{"1 invalid_encoding field A, at offset 0: X'61E9'"}},
	{name: "a group as one column", copybook: "05 G. 10 A PIC 9. 10 B PIC 9. 05 C PIC XX.", text: "01a ", rows: "01,6120",
		settings: ascii + "field \"g\" { as = \"text\" }\nfield \"c\" { as = \"binary\" }"},
	{name: "padded numbers", copybook: "05 A PIC 999. 05 B PIC 9V9.", settings: ascii + "padded_numbers = true", text: " 1  21231    12",
		rows: "1,0.2", rejects: []string{"2 conversion_failed field B", "3 conversion_failed field A"}},
	{name: "lines as editors leave them", copybook: "05 A PIC 9. 05 B PIC XX.", settings: ascii + lines + "header_records = 1\ntrailer_records = 1",
		text: "TITLE\r\n1ab\r\r\n \n2c\n3de  \n4fgh\nEND\n \n\n", rows: "1,ab 2,c 3,de", rejects: []string{"6 wrong_record_length the record has 4 bytes"}},
	{name: "CR alone", copybook: "05 A PIC X.", settings: ascii + lines, text: "a\rb\r", rejects: []string{"1 wrong_record_length the line is too long, and has a CR"}},
	{name: "a byte order mark", copybook: "05 A PIC X(4).", settings: ascii + lines, text: "\ufeffa\nb", rows: "a b"},
	{name: "and one that belies the encoding", copybook: "05 A PIC X(9).", settings: lines + `encoding = "latin-1"`, text: "\ufeffé\n", fails: "byte order mark of UTF-8"},
	{name: "lines in EBCDIC", copybook: "05 A PIC 9.", settings: ebcdic + lines, hex: "F115 F225 F3", rows: "1 2 3"},
	{name: "records of the wrong length", copybook: "05 A PIC XX.", settings: ascii + rdw + `prefix = "LH"`, text: "\x03\x00a\x04\x00bc\x05\x00def\x02\x00",
		rows: "bc", rejects: []string{"1 wrong_record_length the record has 1 bytes", "3 wrong_record_length", "4 wrong_record_length"}},
	{name: "blocks", copybook: "05 A PIC X.", settings: ebcdic + "records = \"blocked\"\nheader_records = 1\ntrailer_records = 2",
		hex: "000E0000 00050000C8 00050000C1" + strings.Repeat(" 80000009 00050000C2", 20) + "000E0000 00050000C3 00050000E3 00090000 00050000E3", rows: "A" + strings.Repeat(" B", 20) + " C"},
	{name: "a record past its block", copybook: "05 A PIC X.", settings: ebcdic + `records = "blocked"`, hex: "00090000 00060000C1 00090000 00050000C1", fails: "at offset 4: the record's length prefix X'00060000' runs past"},
	{name: "a bad prefix", copybook: "05 A PIC X.", settings: ebcdic + rdw + "header_bytes = 2",
		hex: "FFFF" + strings.Repeat("00050000C1", 100) + "00020000" + strings.Repeat("C1", 900), fails: "record 101, at offset 502: X'00020000' is not a record's length prefix"},
	{name: "spanned records", copybook: "05 A PIC X.", settings: ebcdic + rdw, hex: "00050100C1", fails: "spanned record (RECFM=VBS), which is not supported"},
	{name: "a variable file cut short", copybook: "05 A PIC X.", settings: ebcdic + rdw, hex: "00050000C1 00050000", fails: "record 2, at offset 5: the file ends 4 bytes into"},
	{name: "a fixed file cut short", copybook: "05 A PIC XX.", settings: ascii, text: "abc", fails: "1 records of 2 bytes and 1 bytes more"},
	{name: "a missing trailer", copybook: "05 A PIC XX.", settings: ascii + "header_records = 1\ntrailer_records = 1", text: "ab", fails: "too short to have its header and trailer"},
}

func TestReading(t *testing.T) {
	for _, c := range readCases {
		t.Run(c.name, func(t *testing.T) {
			p := harness.NewProject(t, reading("in.dat", c.settings, ".tsv"), "record.cpy", c.copybook, "in.dat", cmp.Or(c.text, fromHex(t, c.hex)))
			for _, setting := range someSettings {
				_, err := harness.Apply(t, p.Dir, "read", setting)
				if c.fails != "" {
					if err == nil || !strings.Contains(err.Error(), c.fails) {
						t.Fatalf("at %s, got the error %v, want %s", setting, err, c.fails)
					}
					continue
				}
				harness.Must(t, err)
				harness.Equal(t, c.rows, strings.ReplaceAll(strings.Join(body(p, "rows.tsv"), " "), "\t", ","))
				rejects := body(p, "rejects.tsv")
				for i, reject := range rejects {
					fields := strings.Split(reject, "\t")
					if rejects[i] = fields[1] + " " + fields[4] + " " + fields[5]; i < len(c.rejects) && strings.HasPrefix(rejects[i], c.rejects[i]) {
						rejects[i] = c.rejects[i]
					}
				}
				harness.Equal(t, c.rejects, rejects)
			}
		})
	}
}

// body returns a file's lines, less its header.
func body(p *harness.Project, name string) []string {
	return strings.Split(strings.TrimSuffix(p.Read(name), "\n"), "\n")[1:]
}

func TestEachTypeHasItsOutput(t *testing.T) {
	p := harness.NewProject(t, reading("in_*.dat", ascii+lines+`
		file_column = "file"
		line_column = "line"
		record "small" {
		  field  = "kind"
		  values = [1, 2]
		  layout = ["a"]
		}
		record "coded" {
		  field   = "kind"
		  pattern = "[A-C]\\d"
		  layout  = ["b"]
		}`, ".csv", "small", "coded"),
		"record.cpy", "01 A. 05 KIND PIC 99. 05 N PIC 9.\n01 B. 05 KIND PIC XX. 05 T PIC XX.", "in_1.dat", "017\nA1xy\n038\n", "in_2.dat", "D1xy\n029")
	for _, setting := range someSettings {
		_, err := harness.Apply(t, p.Dir, "read", setting)
		harness.Must(t, err)
		harness.Equal(t, "kind,n,file,line\n1,7,in_1.dat,1\n2,9,in_2.dat,2\n", p.Read("small.csv"))
		harness.Equal(t, "kind,t,file,line\nA1,xy,in_1.dat,2\n", p.Read("coded.csv"))
		harness.Equal(t, 2, strings.Count(p.Read("rejects.csv"), "unknown_record_type"))
		harness.Equal(t, true, strings.Contains(p.Read("rejects.csv"), "in_2.dat,1,44317879,"))
	}
}

func TestMistakesPointIntoTheCopybook(t *testing.T) {
	source := "000100 01 R.\r\n\t05 É PIC 9(3) COMP-9.\r\n"
	p := harness.NewProject(t, reading("in.dat", ebcdic, ".csv"), "record.cpy", source)
	module, options := harness.Load(t, os.DirFS(p.Dir))
	diags, err := sequence.Validate(module, options)
	if harness.Must(t, err); len(diags) != 1 {
		t.Fatal(harness.Describe(diags))
	}
	at := diags[0].Range
	harness.Equal(t, diag.InvalidCopybook, diags[0].Code)
	harness.Equal(t, "record.cpy:2 COMP-9", fmt.Sprintf("%s:%d %s", at.Filename, at.Start.Line, at.SliceBytes(module.Sources[at.Filename])))
}

func TestAChangedCopybookIsAChangedDefinition(t *testing.T) {
	p := harness.NewProject(t, reading("in.dat", ebcdic, ".csv")+`job "other" {}`)
	digests := func(copybook string) (read, other string) {
		p.Write("record.cpy", copybook)
		m, _ := harness.Load(t, lang.Folder(p.Dir))
		return m.Digest(m.Jobs.All[0].Whole), m.Digest(m.Jobs.All[1].Whole)
	}
	read, other := digests("05 A PIC 9V9.")
	readAfter, otherAfter := digests("05 A PIC 99.")
	harness.Equal(t, [2]bool{true, false}, [2]bool{read != readAfter, other != otherAfter})
}

func TestABatchRefusesAChangedFile(t *testing.T) {
	p := harness.NewProject(t, reading("in.dat", ascii, ".csv"), "record.cpy", "05 A PIC 9.", "in.dat", "12")
	p.Edit(`job "read" {`, "job \"read\" {\nbatch { key = [\"one\"] }")
	p.Succeeds("read")
	harness.Equal(t, true, p.Succeeds("read").Already)
	p.Write("in.dat", "13")
	p.Fails("in.dat", "read")
}

func TestAManifestCountsRecordsAndNotRows(t *testing.T) {
	const data = "HH1234"
	manifest := fmt.Sprintf("file,sha256,rows\nin.dat,%x,", sha256.Sum256([]byte(data)))
	job := reading("in.dat", ascii+"header_records = 1\nnormalize = \"a\"\nsave = true\nmanifest = \"manifest.csv\"", ".csv")
	p := harness.NewProject(t, job, "record.cpy", "05 A PIC 9 OCCURS 2.", "in.dat", data, "manifest.csv", manifest+"4\n")
	p.Fails("lists 4 rows, but the files have 2", "read")
	p.Write("manifest.csv", manifest+"2\n")
	p.Succeeds("read")
	harness.Equal(t, "a_index,a\n1,1\n2,2\n1,3\n2,4\n", p.Read("rows.csv"))
}
