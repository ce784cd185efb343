package database

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

// TestHive has one database for all its parts, as each statement takes a while.
func TestHive(t *testing.T) {
	if testing.Short() {
		t.Skip("Spark is slow")
	}
	e := harness.NewHive(t).Endpoint
	for name, test := range map[string]func(*testing.T, *harness.Database){
		"partitions": hivePartitions, "text files": hiveTextFiles, "pieces": hivePieces, "skipped times": hiveSkippedTimes, "values": hiveValues, "TLS": hiveTLS,
	} {
		t.Run(name, func(t *testing.T) {
			db := &harness.Database{TB: t, Endpoint: e}
			defer db.Drop("t")
			test(t, db)
		})
	}
}

func hivePartitions(t *testing.T, db *harness.Database) {
	const columns, all = "day = nullable(string)\nid = int64", "select day, id, note from t order by id"
	db.Exec("create table t (id bigint, note string) partitioned by (day string) stored as orc")
	p := loading(t, db, columns, "", "a,1\nb'${x},2\nc,3\n,4\n\"\",5\n")
	p.Succeeds("load")
	harness.Equal(t, "5,invalid_encoding\n", p.Read("bad.csv"))

	const notA = "mode = \"replace\"\nwhere = \"day is null or day <> 'a'\""
	loading(t, db, columns, notA, "a,6\nc,7\n").Fails("only 1 of the 2 rows meet where", "load")
	loading(t, db, columns, "mode = \"replace\"\nwhere = \"id = 1\"", "a,1\n").Fails("only the columns that partition", "load")
	loading(t, db, columns, notA, "c,7\nd,8\n").Succeeds("load")
	db.Has(all, "a|1|NULL", "c|7|NULL", "d|8|NULL")
}

func hiveTextFiles(t *testing.T, db *harness.Database) {
	db.Exec("create table t (id bigint, x varchar(3), y decimal(3, 1)) row format delimited fields terminated by '|' stored as textfile")
	p := loading(t, db, "id = int64\nx = string\ny = decimal(9, 2)", `mode = "replace"`, "1,\"a,b\",1.5\n2,a|b,1\n3,\"a\nb\",1\n4,\\N,1\n5,long,1\n6,a,1.55\n7,a,100\n")
	p.Succeeds("load")
	harness.Equal(t, "2,invalid_encoding\n3,invalid_encoding\n4,invalid_encoding\n5,too_long\n6,precision_loss\n7,overflow\n", p.Read("bad.csv"))
	p.Write("in.csv", "")
	p.Fails("allow_empty", "load")
	db.Has("select * from t", "1|a,b|1.5")
	p.Edit(`path      = "in.csv"`, "path = \"in.csv\"\nallow_empty = true")
	p.Succeeds("load")
	db.Has("select * from t")
}

func hivePieces(t *testing.T, db *harness.Database) {
	var rows strings.Builder
	for id := range 2500 {
		fmt.Fprintf(&rows, "%d,%0900d\n", id, id)
	}
	loading(t, db, "id = int64\nx = string", "create = true", rows.String()).Succeeds("load")
	db.Has("select count(*), count(distinct id), sum(length(x)) from t where id = cast(x as bigint)", "2500|2500|2250000")
	db.Has("show tables like 'partita*'")
}

// The server is in Berlin, where that night had no half past two.
func hiveSkippedTimes(t *testing.T, db *harness.Database) {
	loading(t, db, "id = int64\nx = timestamp", "create = true", "1,2026-03-29 01:30:00\n2,2026-03-29 02:30:00\n").Fails("1 rows have a timestamp that the clocks skip", "load")
}

func hiveValues(t *testing.T, db *harness.Database) {
	const odd = `\' or '${env:HOME}"; -- \u0041 é`
	p := extracting(t, db, "id = string\nn = decimal(9, 2)", "parameter \"s\" { type = string }\nparameter \"n\" { type = decimal(9, 2) }", `query = "select param.s as id, param.n as n"`)
	p.Succeeds("read", "s="+odd, "n=-1.5")
	harness.Equal(t, `"`+strings.ReplaceAll(odd, `"`, `""`)+"\",-1.50\n", p.Read("out.csv"))
}

// The server has no TLS itself, so a relay stands before it.
func hiveTLS(t *testing.T, db *harness.Database) {
	address, err := url.Parse(db.URL)
	harness.Must(t, err)
	certified := httptest.NewTLSServer(nil)
	defer certified.Close()
	relay, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: certified.TLS.Certificates})
	harness.Must(t, err)
	defer func() { _ = relay.Close() }()
	go func() {
		for client, err := relay.Accept(); err == nil; client, err = relay.Accept() {
			if server, err := new(net.Dialer).DialContext(t.Context(), "tcp", address.Host); err == nil {
				go func() { _, _ = io.Copy(client, server) }()
				_, _ = io.Copy(server, client)
				_ = server.Close()
			}
			_ = client.Close()
		}
	}()
	for host, failure := range map[string]string{"127.0.0.1": "", "localhost": "certificate is valid for"} {
		db.URL = fmt.Sprintf("hive://%s:%d?ca_file=ca.pem", host, relay.Addr().(*net.TCPAddr).Port)
		p := extracting(t, db, "id = int64", "", `query = "select 7 as id"`)
		if p.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}))); failure != "" {
			p.Fails(failure, "read")
		} else if p.Succeeds("read"); p.Read("out.csv") != "7\n" {
			t.Error(p.Read("out.csv"))
		}
	}
	db.URL = address.String()
}
