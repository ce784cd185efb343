package orchestrate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/partita-etl/partita/schema"
)

func describe(source string) string {
	fields, record, err := Parse(source)
	if err != nil {
		return err.Error()
	}
	parts := []string{fmt.Sprintf("%q %q %q", record.Delimiter, record.Quote, record.Ending)}
	note := func(has bool, format string, args ...any) {
		if has {
			parts[len(parts)-1] += " " + fmt.Sprintf(format, args...)
		}
	}
	note(record.Fixed, "fixed")
	note(record.FinalDelimiter, "final")
	note(record.Encoding != "", "%s", record.Encoding)
	for _, f := range fields {
		parts = append(parts, f.Name+" "+f.Type.String())
		s := f.Spelling
		note(f.Format != nil, "%s", f.Format)
		note(s.Null != nil, "null=%q", s.NullMarker())
		note(record.QuoteAll && !s.Bare, "quoted")
		note(s.Width > 0, "width=%d", s.Width)
		note(s.Point != "", "point=%s", s.Point)
		if s.Pad != nil {
			note(true, "pad=%q", *s.Pad)
		}
	}
	return strings.Join(parts, "; ")
}

var cases = [][2]string{
	{"record (a: int8; B: nullable ustring[max=5])", `"" "" ""; a int8; B nullable(string(5))`},
	{"record { final_delim end, delim=',' f1: int32; f2: nullable date; }", `"," "none" ""; f1 int32; f2 nullable(date)`},
	{"// two fields\rrecord { a: dfloat {quote=none}; b: decimal[5] }", `"" "" ""; a float64; b decimal(5, 0)`},
	{
		"\ufeff// orders\r\nRECORD nullable {final_delim=end, delim=tab, quote=double, null_field='-', date_format='%dd/%mm/%yyyy', charset=ISO-8859-1}\r\n" +
			"(id: not nullable int64 {quote=none}; due: date; at: timestamp[microseconds] {null_field=\"\"};)",
		`"\t" "\"" "" ISO-8859-1; id int64; due nullable(date) %dd/%mm/%yyyy null="-" quoted; at nullable(timestamp) null="" quoted`,
	},
	{`record {delim='|', final_delim='|', record_delim_string='\r\n', decimal_separator=','} (n: decimal[9,2])`, `"|" "none" "\r\n" final; n decimal(9, 2) point=,`},
	{`record {delim_string='\x01\'', final_delim=';'} (s: string)`, `"\x01'" "none" ";\n"; s string`},
	{
		`record {record_length=fixed, delim=none, padchar='\0'} (s: string[3]; n: int32 {width=6}; d: date; m: decimal[5,2])`,
		`"" "" "none" fixed; s char(3) width=3 pad='\x00'; n int32 width=6; d date width=10; m decimal(5, 2) width=7`,
	},

	{"record {delim=none}\n(n: int32)", "line 2: n has neither a delimiter nor a width"},
	{"record {record_length=9} (s: string[3])", "line 1: the property record_length=9 is not supported"},
	{"record {binary} (n: int32)", "line 1: the property binary is not supported; describe a binary layout with a copybook"},
	{"record (n: decimal[5,2] {packed})", "line 1: the property packed is not supported"},
	{"record {record_format={type=implicit}} (n: int32)", "line 1: the property record_format is not supported"},
	{"record (n: int32 {default=0})", "line 1: the property default=0 is not supported"},
	{"record {delim=ws} (n: int32)", "line 1: the property delim=ws is not supported"},
	{"record {delim=','} (a: int32 {delim=';'}; b: int32)", `line 1: the property delim=";" is not supported on one field`},
	{"record (n[3]: int32)", "line 1: n is a vector"},
	{"record (n: subrec (a: int32))", `line 1: the type "subrec" is not supported`},
	{"record (n: decimal[40,2])", "line 1: decimal cannot have the sizes [40,2]"},
	{"record (n: int32; N: int32)", "line 1: there are two fields named N"},
	{"record (\nn: int32\nm: int32)", `line 3: ";" is expected, not "m"`},
	{"record ()", "line 1: a field's name is expected"},
	{"record (n: int32) more", "line 1: the end of the file is expected"},
}

func TestParse(t *testing.T) {
	for _, c := range cases {
		if got := describe(c[0]); got != c[1] && (!strings.HasPrefix(c[1], "line") || !strings.HasPrefix(got, c[1])) {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range cases {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, source string) {
		fields, record, err := Parse(source)
		if (err == nil) != (len(fields) > 0) {
			t.Fatalf("got %d fields and the error %v", len(fields), err)
		}
		for _, field := range fields {
			if field.Type.Kind == schema.Null || record.Fixed != (field.Spelling.Width > 0) {
				t.Fatalf("got %+v in %+v", field, record)
			}
		}
	})
}
