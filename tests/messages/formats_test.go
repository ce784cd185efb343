package messages

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/partita-etl/partita/engine/message"
	"github.com/partita-etl/partita/tests/brokers"
	"github.com/partita-etl/partita/tests/harness"
)

const (
	plainColumns = "id = int64\nname = nullable(string)"
	fixedColumns = `column "id" {
	  type  = int64
	  width = 4
	  pad   = "0"
	}
	name = nullable(string(3))`
	xmlColumns = "column \"id\" {\ntype = int64\nheader = \"@id\"\n}\nname = nullable(string)"
)

func TestBodiesAreRead(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings, columns     string
		bodies, rows, rejects []string
	}{
		"delimited": {
			"format = \"delimited\"\ndelimiter = \";\"", plainColumns,
			[]string{"1;a", "2;\r\n", "\ufeff3;\"x;\n\"\n", "4", "5;a\n6;b", "7;a\xffb", ""},
			[]string{"1,a", "2,", "3,\"x;\n\""}, []string{"3,wrong_field_count,4", "4,wrong_field_count,\"5;a\n6;b\"", "5,invalid_encoding,373b61ff62", `6,wrong_field_count,""`},
		},
		"json": {
			`format = "json"`, plainColumns, []string{"{\n \"id\": 1,\n \"name\": \"\\u00e9\", \"more\": []}\n", `{"id":2}`, `[]`, `{"id":1.5}`, `{"id":3}{"id":4}`, `null`},
			[]string{"1,é", "2,"}, []string{"2,wrong_shape,[]", `3,precision_loss,"{""id"":1.5}"`, `4,malformed_json,"{""id"":3}{""id"":4}"`, "5,wrong_shape,null"},
		},
		"fixed": {
			`format = "fixed"`, fixedColumns, []string{"0001é  ", "-002   \n", "0003ab", "000xabc"},
			[]string{"1,é", "-2,"}, []string{"2,wrong_record_length,0003ab", "3,conversion_failed,000xabc"},
		},
		"EBCDIC": {"format = \"fixed\"\nencoding = \"ibm037\"", fixedColumns, []string{"\xf0\xf0\xf4\xf2\xc1\x82\x40", "\xc1"}, []string{"42,Ab"}, []string{"1,wrong_record_length,A"}},
		"xml": {
			"format = \"xml\"\nroot = \"r\"", xmlColumns, []string{"\ufeff<?xml version=\"1.0\"?><r id='1'><name>a&amp;b</name></r>", "<s id='2'/>", "<r id='3'>"},
			[]string{"1,a&b"}, []string{"1,wrong_shape,<s id='2'/>", "2,malformed_xml,<r id='3'>"},
		},
		"bytes": {`format = "binary"`, "id = binary", []string{"\x00\xff\n", ""}, []string{"00ff0a", `""`}, nil},
		"text":  {`format = "binary"`, "id = string(3)", []string{" a\n", "\xe9", "long"}, []string{"\" a\n\""}, []string{"1,invalid_encoding,e9", "2,too_long,long"}},
	} {
		t.Run(name, func(t *testing.T) {
			k := brokers.NewKafka(t, 1)
			k.Put(0, c.bodies...)
			p := project(t, k.Connection(), "kafka", c.columns, fromTopic+c.settings, "")
			p.Succeeds("read")
			harness.Equal(t, lines(c.rows...), p.Read("out.csv"))
			harness.Equal(t, strings.Join(c.rejects, "\n"), strings.TrimSuffix(p.Read("bad.csv"), "\n"))
		})
	}
}

func TestBodiesAreWritten(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings, columns string
		rows, bodies      []string
		refused           string
	}{
		"delimited": {"format = \"delimited\"\ndelimiter = \"|\"", plainColumns, []string{"1,a|b", "2,", `3,""`}, []string{`1|"a|b"`, "2|", `3|""`}, ""},
		"json":      {`format = "json"`, plainColumns, []string{`1,"a""b"`, "2,"}, []string{`{"id":1,"name":"a\"b"}`, `{"id":2,"name":null}`}, ""},
		"fixed":     {"format = \"fixed\"\nschema = schema.row", fixedColumns, []string{"-1,é", "2,", "12345,a"}, []string{"-001é  ", "0002   "}, "12345,too_long\n"},
		"EBCDIC":    {"format = \"fixed\"\nschema = schema.row\nencoding = \"ibm037\"", fixedColumns, []string{"42,Ab", "43,Ł"}, []string{"\xf0\xf0\xf4\xf2\xc1\x82\x40"}, "43,invalid_encoding\n"},
		"xml":       {"format = \"xml\"\nschema = schema.row\nroot = \"r\"", xmlColumns, []string{"1,a<b", "2,\x01"}, []string{`<r id="1"><name>a&lt;b</name></r>`}, "2,invalid_character\n"},
		"bytes":     {`format = "binary"`, "id = binary", []string{"00ff"}, []string{"\x00\xff"}, ""},
		"UTF-16":    {"format = \"binary\"\nencoding = \"utf-16\"", "id = int64", []string{"7"}, []string{"\xff\xfe7\x00"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			k := brokers.NewKafka(t, 1)
			p := project(t, k.Connection(), "kafka", c.columns, "", toTopic+c.settings)
			p.Write("in.csv", lines(c.rows...))
			p.Succeeds("write")
			harness.Equal(t, c.bodies, k.Bodies())
			harness.Equal(t, c.refused, p.Read("refused.csv"))
		})
	}
}

func TestATombstoneIsNullAndNotEmpty(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	const settings = toTopic + "format = \"binary\"\nkey_column = \"id\"\n"
	p := project(t, k.Connection(), "kafka", "id = nullable(string)\nbody = nullable(binary)", settings, settings+`select = ["body"]`)
	rows := lines("a,", `"",""`, ",00")
	p.Write("in.csv", rows)
	p.Succeeds("write")
	p.Succeeds("read")
	harness.Equal(t, rows, p.Read("out.csv"))
	records := k.Records()
	harness.Equal(t, []bool{true, false, false, true}, []bool{records[0].Value == nil, records[1].Value == nil, records[1].Key == nil, records[2].Key == nil})
}

func TestAKeyThatNoMessageHasFailsTheJob(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	k.Put(0, `{"id":1,"Name":"a"}`)
	p := project(t, k.Connection(), "kafka", plainColumns, fromTopic+`format = "json"`, "")
	p.Fails(`no row of in has the key "name"`, "read")
	p.Edit(`format = "json"`, "format = \"json\"\nmay_be_absent = [\"name\"]")
	p.Succeeds("read")
	harness.Equal(t, "1,\n", p.Read("out.csv"))
}

func TestAMessageTooLargeForARejectStaysUnread(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	client := k.Client(kgo.ProducerBatchMaxBytes(2 * message.MaxBytes))
	harness.Must(t, client.ProduceSync(t.Context(), kgo.SliceRecord(make([]byte, message.MaxBytes+1))).FirstErr())
	reader(t, k, "").Fails("in/0: message 0 has 8388608 bytes", "read")
	harness.Equal(t, []int64{0}, k.Offsets("g"))
}
