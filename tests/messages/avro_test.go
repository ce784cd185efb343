package messages

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/big"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/partita-etl/partita/tests/brokers"
	"github.com/partita-etl/partita/tests/harness"
)

const asAvro = "format = \"avro\"\nregistry = connection.registry\n"

func newRegistry(t *testing.T, options ...srfake.Option) (_ *srfake.Registry, connection string) {
	r := srfake.New(options...)
	t.Cleanup(r.Close)
	return r, fmt.Sprintf("connection \"registry\" { url = %q }\n", r.URL())
}

func register(t *testing.T, r *srfake.Registry, subject string, s sr.Schema) (header string) {
	id, _, err := r.RegisterSchema(subject, s)
	harness.Must(t, err)
	return string(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)))
}

// The first body is the example of a record in Avro's specification.
func TestAvroIsReadByEachWritersSchema(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	r, connection := newRegistry(t)
	old := register(t, r, "old", sr.Schema{Schema: `{"type":"record","name":"test","fields":[{"name":"a","type":"long"},{"name":"b","type":"string"}]}`})
	register(t, r, "money", sr.Schema{Schema: `{"type":"record","name":"bank.Money","fields":[{"name":"amount","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":3}}]}`})
	later := register(t, r, "later", sr.Schema{
		Schema:     `{"type":"record","name":"test","fields":[{"name":"paid","type":["null","bank.Money"]},{"name":"b","type":{"type":"array","items":"long"}},{"name":"a","type":"int"}]}`,
		References: []sr.SchemaReference{{Name: "bank.Money", Subject: "money", Version: 1}},
	})
	other := register(t, r, "other", sr.Schema{Schema: `{}`, Type: sr.TypeJSON})
	bodies := []string{
		old + "\x36\x06foo", later + "\x02\x02\xf6" + "\x04\x06\x36\x00" + "\x02", later + "\x00\x00\x04",
		later + "\x02\x02\x01\x00\x06", old + "\x36\x06fo", old + "\x36\x00\x00", "\x00\x00\x00\x01\x00\x02", other + "{}", "{}",
	}
	k.Put(0, bodies...)
	p := project(t, k.Connection()+connection, "kafka", "a = int64\nb = string\ncolumn \"amount\" {\ntype = nullable(decimal(5, 2))\nheader = \"/paid/amount\"\n}", fromTopic+asAvro, "")
	p.Succeeds("read")
	harness.Equal(t, lines("27,foo,", `1,"[3,27]",-0.01`, "2,[],"), p.Read("out.csv"))
	var rejects []string
	for i, reason := range strings.Fields("precision_loss malformed_avro malformed_avro unknown_schema unknown_schema malformed_avro") {
		rejects = append(rejects, fmt.Sprintf("%d,%s,%s", i+3, reason, hex.EncodeToString([]byte(bodies[i+3]))))
	}
	harness.Equal(t, lines(rejects...), p.Read("bad.csv"))

	r.Intercept(func(w http.ResponseWriter, _ *http.Request) bool { // that is no fault of a message
		http.Error(w, "down for repairs", http.StatusServiceUnavailable)
		return true
	})
	p.Fails("down for repairs", "read")
}

func TestAvroIsWrittenAsAnotherLibraryReadsIt(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	r, connection := newRegistry(t)
	columns := lines("id = int32", "ok = bool", "big = uint64", "sum = decimal(38, 2)", "f = float32", "d = float64", "name = nullable(string)", "raw = binary",
		"day = date", "clock = time", "local = timestamp", "at = timestamptz")
	p := project(t, k.Connection()+connection, "kafka", columns, toTopic+asAvro, toTopic+asAvro+`record_name = "bank.Row"`)
	rows := lines(
		"-7,true,18446744073709551615,-999999999999999999999999999999999999.99,0.1,1e+300,é,00ff,1969-12-31,23:59:59.999999,0001-01-01 00:00:00,9999-12-31 23:59:59.999999+00",
		`0,false,128,-1.28,0.0,-1.5,,"",2026-03-31,00:00:00,1969-12-31 23:59:59.5,1970-01-01 00:00:00+00`)
	p.Write("in.csv", rows)
	p.Succeeds("write")
	p.Succeeds("read")
	harness.Equal(t, rows, p.Read("out.csv"))

	registered, _ := r.GetSchema("out-value", 1)
	contains(t, registered.Schema.Schema, `"name":"bank.Row"`)
	var got struct {
		ID    int32         `avro:"id"`
		OK    bool          `avro:"ok"`
		Big   big.Rat       `avro:"big"`
		Sum   big.Rat       `avro:"sum"`
		F     float32       `avro:"f"`
		D     float64       `avro:"d"`
		Name  *string       `avro:"name"`
		Raw   []byte        `avro:"raw"`
		Day   time.Time     `avro:"day"`
		Clock time.Duration `avro:"clock"`
		Local time.Time     `avro:"local"`
		At    time.Time     `avro:"at"`
	}
	body := k.Records()[0].Value
	harness.Equal(t, registered.ID, int(binary.BigEndian.Uint32(body[1:])))
	_, err := avro.MustParse(registered.Schema.Schema).Decode(body[5:], &got)
	harness.Must(t, err)
	harness.Equal(t, "-7 true 18446744073709551615 -999999999999999999999999999999999999.99 0.1 1e+300 é 00ff 1969-12-31 23h59m59.999999s 0001-01-01T00:00:00Z 9999-12-31T23:59:59.999999Z\n",
		fmt.Sprintln(got.ID, got.OK, got.Big.FloatString(0), got.Sum.FloatString(2), got.F, got.D, *got.Name, hex.EncodeToString(got.Raw),
			got.Day.Format(time.DateOnly), got.Clock, got.Local.Format(time.RFC3339Nano), got.At.Format(time.RFC3339Nano)))
}

func TestARegistrysPasswordGoesNowhereElse(t *testing.T) {
	t.Setenv("REGISTRY_PASSWORD", "sesame")
	k := brokers.NewKafka(t, 1)
	r, connection := newRegistry(t, srfake.WithAuth("Basic "+base64.StdEncoding.EncodeToString([]byte("etl:sesame"))))
	p := project(t, k.Connection()+connection, "kafka", "id = int64", "", toTopic+asAvro)
	p.Write("in.csv", "1\n")
	p.Fails("connection.registry", "write")
	p.Edit(fmt.Sprintf("{ url = %q }", r.URL()), fmt.Sprintf("{\nurl = %q\nuser = \"etl\"\npassword = secret(\"env:REGISTRY_PASSWORD\")\n}", r.URL()))
	p.Succeeds("write")

	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	r.Intercept(func(w http.ResponseWriter, request *http.Request) bool {
		http.Redirect(w, request, elsewhere.URL, http.StatusTemporaryRedirect)
		return true
	})
	p.Fails("it redirects", "write")
	harness.Equal(t, 1, len(k.Records()))
}
