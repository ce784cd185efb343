package avro

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/avro"
)

const linked = `{"type":"record","name":"n.L","fields":[{"name":"next","type":["null","L"]}]}`

// The bodies follow from the specification's binary encoding.
var cases = []struct{ schema, body, want string }{
	{`"long"`, "\x7f", "-64"},
	{`"long"`, "\x80\x01", "64"},
	{`"int"`, "\x80\x80\x80\x80\x10", outOfRange.Cause},
	{`"boolean"`, "\x02", outOfRange.Cause},
	{`"float"`, "\x00\x00\xc0\x7f", `"NaN"`},
	{`"string"`, "\x02\xff", notUTF8.Cause},
	{`"string"`, "\x01", cutShort.Cause},
	{`["null","string"]`, "\x02\x02a", `"a"`},
	{`["null","string"]`, "\x04", outOfRange.Cause},
	{`{"type":"enum","name":"e","symbols":["A","B"]}`, "\x02", `"B"`},
	{`{"type":"map","values":"bytes"}`, "\x01\x08\x02k\x02\xab\x02\x00\x00\x00", `{"k":"ab","":""}`},
	{`{"type":"fixed","name":"f","size":9,"logicalType":"decimal","precision":20,"scale":2}`, "\xff\x00\x00\x00\x00\x00\x00\x00\x00", "-184467440737095516.16"},
	{`{"type":"fixed","name":"u","size":16,"logicalType":"uuid"}`, strings.Repeat("\x01", 16), `"01010101-0101-0101-0101-010101010101"`},
	{`{"type":"long","logicalType":"timestamp-millis"}`, "\x01", `"1969-12-31T23:59:59.999Z"`},
	{`{"type":"long","logicalType":"local-timestamp-nanos"}`, "\x02", `"1970-01-01 00:00:00.000000001"`},
	{`{"type":"int","logicalType":"time-millis"}`, "\x01", outOfRange.Cause},
	{linked, "\x02\x00", `{"next":{"next":null}}`},
	{linked, strings.Repeat("\x02", 1000) + "\x00", tooLarge.Cause},
	{`{"type":"array","items":"null"}`, "\xfe\xff\xff\xff\xff\xff\xff\xff\x7f\x00", tooLarge.Cause},
}

func TestBodiesBecomeJSON(t *testing.T) {
	for _, c := range cases {
		s, err := Parse(c.schema)
		if err != nil {
			t.Fatal(err)
		}
		text, problem := s.AppendJSON(nil, []byte(c.body))
		if problem != nil {
			text = []byte(problem.Cause)
		}
		if string(text) != c.want {
			t.Errorf("%s %.20q: got %s, want %s", c.schema, c.body, text, c.want)
		}
	}
}

// Whatever is read is JSON, and is a whole value for the library too.
func FuzzAppendJSON(f *testing.F) {
	for _, c := range cases {
		f.Add(c.schema, []byte(c.body))
	}
	f.Fuzz(func(t *testing.T, text string, body []byte) {
		s, err := Parse(text)
		if err != nil {
			return
		}
		json, problem := s.AppendJSON(nil, body)
		if problem != nil {
			return
		} else if !jsontext.Value(json).IsValid(jsontext.AllowDuplicateNames(true)) {
			t.Fatalf("%s is not JSON", json)
		}
		var value any
		if rest, err := avro.MustParse(text).Decode(body, &value); err == nil && len(rest) > 0 {
			t.Fatalf("the library leaves %q", rest)
		}
	})
}
