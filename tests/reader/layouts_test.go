package reader

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/tests/harness"
)

func column(name, kind string, settings ...string) string {
	return fmt.Sprintf("column %q {\ntype = %s\n%s\n}\n", name, kind, strings.Join(settings, "\n"))
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text)) // a buffer takes all
	_ = w.Close()
	return packed.String()
}

const (
	amount     = "n = nullable(decimal(9, 2))"
	fixedWidth = `format = "fixed";`
	unended    = fixedWidth + `record_ending = "none"`
	counted    = `trailer = "TRL,{rows}"`
)

var idAndWord = column("id", "int32", "width = 3") + "text = nullable(string(4))"

// Settings are parted by semicolons. A want that starts with ! is part of an error.
var layouts = []struct{ name, columns, settings, input, want string }{
	{"a long delimiter", idAndText, `delimiter = "~|~"`, "id~|~text\r\n1~|~a~b|\r\n2~|~\"x~|~y\"\n3~|~\n4~|~|~\n5\n", "1,a~b|\n2,x~|~y\n3,\n4,|~\n6,wrong_field_count,5\n"},
	{
		"a long delimiter beside quotes", idAndText, `delimiter = "|~"`, "id|~text\n\"1\"|~\"a\n2|~\"\"b\"\r\n3|~|\"c\n4|~\"d\"|e\n5|~~\"\n",
		"1,\"a\n2|~\"\"b\"\n3,\"|\"\"c\"\n5,\"~\"\"\"\n5,malformed_quotes,\"4|~\"\"d\"\"|e\"\n",
	},
	{"a delimiter of nine bytes", idAndText, `delimiter = "<<field>>"`, "id<<field>>text\n1<<field>><<field>a\n2<<field>>\n", "1,<<field>a\n2,\n"},
	{"a delimiter that is not ASCII", idAndText, `delimiter = "¦"`, "id¦text\n1¦£5\n", "1,£5\n"},
	{"a zero byte as delimiter", idAndText, `delimiter = "\u0000";header = false`, "1\x00a\n2\x00\n", "1,a\n2,\n"},
	{"spaces, but not before quotes", idAndText + "\nmore = string", ``, "id, text, more\n1,\"a\", b\n", "1,a,b\n"},
	{"single quotes", idAndText, `quote = "'"`, "id,text\n'1','O''Hara, \"Pat\"'\n2,\"b\n", "1,\"O'Hara, \"\"Pat\"\"\"\n2,\"\"\"b\"\n"},
	{"no quotes", idAndText, `quote = "none"`, "id,text\n1,\"a\n2,\"\"\n3,\x00\n", "1,\"\"\"a\"\n2,\"\"\"\"\"\"\n3,\x00\n"},
	{
		"escapes", idAndText, `escape = "\\";null_marker = "\\N"`, `id,text` + "\n" + `1,a\,b` + "\n" + `2,"c\"d\\"` + "\n" + `3,\N` + "\n" + `4,\\N` + "\n" + `5,C:\temp` + "\n6,e\\\nf\nx,\n",
		"1,\"a,b\"\n2,\"c\"\"d\\\"\n3,\n4,\\N\n5,C:\\temp\n6,\"e\nf\"\n9,conversion_failed,\"x,\"\n",
	},
	{"a rare escape", idAndText, `escape = "\\"`, "id,text\r\n\"1\",\"a\"\"\"\r\n2,b\\\r\r\n3,\r\n", "1,\"a\"\"\"\n2,\"b\r\"\n3,\n"},
	{"an escape at the very end", idAndText, `escape = "\\"`, "id,text\n1,a\\", "!line 2: the file ends within a record"},
	{"a long ending", idAndText, `delimiter = "|~|";record_ending = "|#|"`, "id|~|text|#|1|~|a\nb|#|x|~|c|#|2|~|d|#|\r\n", "1,\"a\nb\"\n2,d\n3,conversion_failed,x|~|c\n"},
	{"only CRLF ends a record", idAndText, `record_ending = "\r\n"`, "id,text\r\n1,a\nb\r\nx,c\r\n", "1,\"a\nb\"\n4,conversion_failed,\"x,c\"\n"},
	{"a final delimiter", idAndText, `final_delimiter = true;header = false`, "1,a,\r\n2,,\n3,c\n4,d,e\n", "1,a\n2,\n3,wrong_field_count,\"3,c\"\n4,wrong_field_count,\"4,d,e\"\n"},
	{"a final delimiter that the header lacks", idAndText, `final_delimiter = true`, "id,text\n1,a,\n", "1,a\n"},
	{"a null marker", idAndText, `null_marker = "NULL"`, "id,text\n1,NULL\n2,\"NULL\"\n3,\nNULL,a\n", "1,\n2,NULL\n3,\"\"\n5,null_in_required,\"NULL,a\"\n"},
	{"a null in a required string", "text = string", `null_marker = "NA"`, "text\nNA\n\"NA\"\n", "NA\n2,null_in_required,NA\n"},
	{"a column's own marker", column("d", "nullable(date)", `null_marker = "00000000"`), ``, "d\n00000000\n20260304\n", "\n2026-03-04\n"},
	{
		"German numbers", amount, `delimiter = "|";decimal_separator = ",";thousands_separator = "."`, "n\n1.234,5\n-1234,50\n,5\n \n1.5\n0.123\n1,234\n",
		"1234.50\n-1234.50\n0.50\n\n6,conversion_failed,1.5\n7,conversion_failed,0.123\n8,precision_loss,\"1,234\"\n",
	},
	{"thousands", amount, `thousands_separator = ","`, "n\n\"1,234,567.5\"\n\"1,23\"\n", "1234567.50\n3,conversion_failed,\"\"\"1,23\"\"\"\n"},
	{"an implied point", amount, `decimal_separator = "none"`, "n\n0001234\n-5\n1.5\n", "12.34\n-0.05\n4,conversion_failed,1.5\n"},
	{"lines and files", idAndText, `file_column = "f";line_column = "l";skip_lines = 1`, "\"odd,1,2\nid,text\n1,\"a\nb\"\n2,c\n", "1,\"a\nb\",in.csv,3\n2,c,in.csv,5\n"},
	{"a title and a trailer", idAndText, `header = false;title = "HDR,{any}";` + counted, "HDR,2026-03-31\r\n1,a\r\n\r\nx,b\r\nTRL,002\r\n\r\n\x1a", "1,a\n4,conversion_failed,\"x,b\"\n"},
	{"a trailer of two lines", idAndText, `trailer = "{any}\n{rows:2}{any}"`, "id,text\n1,a\n--\n\n0199", "1,a\n"},
	{"a trailer and no rows", idAndText, counted, "id,text\nTRL,0\n", ""},
	{"a wrong count", idAndText, counted, "id,text\n1,a\n2,b\nTRL,3\n", "!the trailer counts 3 rows, but the file has 2"},
	{"a lost trailer", idAndText, counted, "id,text\n1,a\n2,b\n", `!the trailer should be "TRL,{rows}", but is "2,b"`},
	{"a wrong title", idAndText, `title = "HDR,2026-03-31"`, "HDR,2026-03-30\nid,text\n", "!line 1: the title should be"},
	{"Windows-1252", idAndText, `encoding = "windows-1252"`, "id,text\n1,Pe\xf1a \x80\n2,\x81\n", "1,Peña €\n3,invalid_encoding,\"2,\xff\"\n"},
	{"a mark overrules the encoding", idAndText, `encoding = "latin-1"`, "\ufeffid,text\n1,Peña\n", "1,Peña\n"},
	{"EBCDIC", idAndText, `encoding = "ibm037";header = false`, "\xf1\x6b\xc1\x82\x25", "1,Ab\n"},
	{"UTF-16 with no mark", idAndText, `encoding = "utf-16le"`, utf16("id,text\n1,Łódź\n")[2:], "1,Łódź\n"},
	{"gzip in two members", idAndText, `compression = "gzip"`, gzipped("id,text\n1,\"a\n") + gzipped("b\"\n2,5\" pipe\n"), "1,\"a\nb\"\n2,\"5\"\" pipe\"\n"},
	{"gzip cut short", idAndText, `compression = "gzip"`, gzipped("id,text\n1,a\n")[:30], "!as gzip: it is cut short"},
	{"text that is not gzip", idAndText, `compression = "gzip"`, "id,text\n1,a\n", "!set `compression`"},

	{"fixed", idAndWord, fixedWidth, "  1ab  \r\n2  Łódź\r\n\r\n-03    \r\n  4abcde\r\n  5a\r\n", "1,ab\n2,Łódź\n-3,\n5,wrong_record_length,  4abcde\n6,wrong_record_length,  5a\n"},
	{"fixed, short lines", idAndWord, fixedWidth + "allow_short = true", "  1a\n  2\n 3\n", "1,a\n2,\n3,wrong_record_length, 3\n"},
	{"fixed, no line ends", idAndWord, unended, "  1abcd  2Łódź  x\xff     4 b  \r\n", "1,abcd\n2,Łódź\n4, b\n3,conversion_failed,  x\xff   \n"},
	{"fixed, cut short", idAndWord, unended, "  1abcd  2a", "!ends 4 characters into its record 2"},
	{"fixed, with a trailer", idAndWord, fixedWidth + `trailer = "T{rows:6}"`, "  1abcd\nT000001\n", "1,abcd\n"},
	{
		"fixed, padded", column("s", "nullable(string)", "width = 18", `align = "right"`, `pad = "*"`) + column("t", "string", "width = 17", `pad = "#"`), fixedWidth,
		"***************a*ba#b##############\n******************#################\nabcdefghijklmnopqrabcdefghijklmnopq\n", "a*b,a#b\n,\"\"\nabcdefghijklmnopqr,abcdefghijklmnopq\n",
	},
}

func layoutReader(t testing.TB, i int) reader {
	return newReader(t, layouts[i].columns, strings.Split(layouts[i].settings, ";")...)
}

func TestLayouts(t *testing.T) {
	for i, c := range layouts {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := layoutReader(t, i)
			failure, fails := strings.CutPrefix(c.want, "!")
			for chunkBytes := range len(c.input) + 2 {
				if got := r.read(t, c.input, chunkBytes); got != c.want && (!fails || !strings.Contains(got, failure)) {
					t.Fatalf("in chunks of %d:\n got %q\nwant %q", chunkBytes, got, c.want)
				}
			}
		})
	}
}

func TestTheOracleReadsTheSameLayouts(t *testing.T) {
	oracle := harness.Oracle(t)
	for i, c := range layouts {
		if strings.Contains(c.want, "title") || strings.Contains(c.want, "gzip") || strings.Contains(c.want, "compression") { // these stop verify itself
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			r := layoutReader(t, i)
			harness.Write(t, r.dir, "in.csv", c.input)
			if found := harness.Verify(t, oracle, r.dir, "main", harness.Settings[2]); strings.HasPrefix(c.want, "!") != (found.Failure != nil) {
				t.Errorf("got the failure %v, want %q", found.Failure, c.want)
			}
		})
	}
}

func FuzzLayouts(f *testing.F) {
	readers := make([]reader, len(layouts))
	for i, c := range layouts {
		f.Add(c.input, uint8(i), uint8(4))
		readers[i] = layoutReader(f, i)
	}
	f.Fuzz(func(t *testing.T, input string, layout, chunkBytes uint8) {
		r := readers[int(layout)%len(readers)]
		got, want := r.read(t, input, int(chunkBytes)), r.read(t, input, 0)
		// Of two faults that each fail the job, either may be found first.
		bothFail := strings.HasPrefix(got, "source.rows:") && strings.HasPrefix(want, "source.rows:")
		if got != want && !bothFail || strings.Contains(got+want, flow.ErrBug.Error()) {
			t.Fatalf("\n got %q\nwant %q", got, want)
		}
	})
}

func TestAnAmbiguousFileNamesTheSetting(t *testing.T) {
	for _, c := range []struct{ columns, settings, input, want string }{
		{"d = date", "", "d\n04/03/2026\n", "format"},
		{amount, "", "n\n\"1,234\"\n", "`decimal_separator` or `thousands_separator`"},
		{idAndText, "", "id,text\n1,Pe\xf1a\n", "`encoding`"},
		{idAndText, "", utf16("id,text\n")[2:], "`encoding`"},
		{idAndText, "header = false", "1;a\n", "`delimiter`"},
		{idAndText, "header = false", "1,a,\n", "`final_delimiter`"},
		{idAndWord, `format = "fixed"`, "  1a\n", "`allow_short`"},
		{idAndWord, `format = "fixed"`, "  1abcd  2abcd", "`record_ending"},
	} {
		job := fmt.Sprintf(copyJob, c.columns, c.settings)
		harness.NewProject(t, strings.Replace(job, `"100%"`, "0", 1), "in.csv", c.input).Fails(c.want, "main")
	}
}

// The file is 1 GB once it is decompressed, and the job is given 128 MiB.
func TestAnUnclosedQuoteInAHugeStream(t *testing.T) {
	input := gzipped("id,text\n1,\"a\n") + strings.Repeat(gzipped(strings.Repeat("2,b\n", 1<<18)), 1000)
	p := harness.NewProject(t, fmt.Sprintf(copyJob, idAndText, `compression = "gzip"`), "in.csv", input)
	p.Memory = 128 << 20
	p.Fails("line 2: the record is over 16 MiB", "main")
}

func TestTooManyColumns(t *testing.T) {
	if got := newReader(t, idAndText).read(t, "id,text"+strings.Repeat(",", 40000)+"\n", 0); !strings.Contains(got, "over 32768 columns") {
		t.Errorf("got %.200s", got)
	}
}
