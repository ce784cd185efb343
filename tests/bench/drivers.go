package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// driverPeer is a database's own client, which takes a script on its standard input.
type driverPeer struct {
	name, url   string
	client      command
	rows        int
	perInsert   int    // rows in each of its statements
	first, last string // of a load's script
}

// odbc times a load and an extract through each driver, beside isql.
func (b *bench) odbc() error {
	server, err := url.Parse(os.Getenv("PARTITA_TEST_POSTGRES"))
	postgres, sqlite := os.Getenv("PARTITA_TEST_ODBC_POSTGRES"), os.Getenv("PARTITA_TEST_ODBC_SQLITE")
	if err != nil || server.Host == "" || postgres == "" {
		return errors.New("this suite needs PostgreSQL and unixODBC; run it through PARTITA_SERVERS=postgres,odbc .ci/servers")
	}
	isql := func(settings string) command { return command{"isql", "-b", "-c", "-q", "-d,", "-3", "-k", settings} }
	b.runs = min(b.runs, 3)
	const isqlRows = 50 // it takes lines of up to 9,000 bytes
	const first, last = "BEGIN\nDELETE FROM bench_drivers\n", "COMMIT\n"
	return b.besidePeers(
		driverPeer{
			name: "PostgreSQL", url: "odbc://" + server.User.Username() + "@" + server.Host + server.Path + "?driver=" + postgres, rows: 100_000, perInsert: isqlRows, first: first, last: last,
			client: isql(fmt.Sprintf("Driver=%s;Server=%s;Port=%s;Database=%s;UID=%s;PWD=%s", postgres, server.Hostname(), server.Port(), server.Path[1:], server.User.Username(), os.Getenv("PARTITA_TEST_PASSWORD"))),
		},
		driverPeer{
			name: "SQLite", url: "odbc:?Database=bench.db&driver=" + sqlite, rows: 100_000, perInsert: isqlRows, first: first, last: last,
			client: isql("Driver=" + sqlite + ";Database=bench.db;StepAPI=1;SyncPragma=EXTRA"),
		})
}

// hive does the same beside beeline.
func (b *bench) hive() error {
	server, err := url.Parse(os.Getenv("PARTITA_TEST_HIVE"))
	if err != nil || server.Host == "" {
		return errors.New("this suite needs Spark; run it through PARTITA_SERVERS=hive .ci/servers")
	}
	beeline := os.Getenv("PARTITA_TEST_BEELINE")
	if err := errors.Join(os.Setenv("SPARK_HOME", filepath.Dir(filepath.Dir(beeline))), os.Setenv("SPARK_BEELINE_OPTS", "-Ddisable.quoting.for.sv=false")); err != nil {
		return err
	}
	for range 600 { // it may still be starting
		if conn, err := new(net.Dialer).DialContext(context.Background(), "tcp", server.Host); err == nil && conn.Close() == nil {
			break
		}
		time.Sleep(200 * time.Millisecond)
	}
	b.runs = min(b.runs, 1)
	return b.besidePeers(driverPeer{
		name: "Hive", url: server.String(), rows: 10_000, perInsert: 10_000, first: "TRUNCATE TABLE bench_drivers;\n",
		client: command{beeline, "--silent=true", "--outputformat=csv2", "--incremental=true", "-n", "partita", "-u", "jdbc:hive2://" + server.Host + server.Path, "-f", "/dev/stdin"},
	})
}

func (b *bench) besidePeers(peers ...driverPeer) error {
	dir := filepath.Join(b.dir, ".drivers")
	project, err := suite.ReadFile("drivers/partita.hcl")
	err = errors.Join(err, write(filepath.Join(dir, "partita.hcl"), project), write(filepath.Join(dir, "duckdb", "out.csv"), nil))
	heading("Job", "Rows", "Partita s", "Client s", "Partita's rate")
	for _, peer := range peers {
		if err == nil {
			err = os.Setenv("BENCH_URL", peer.url)
		}
		if err == nil {
			err = b.besidePeer(dir, peer)
		}
	}
	return err
}

// besidePeer checks each program's load by the other's extract.
func (b *bench) besidePeer(dir string, peer driverPeer) error {
	script := func(name string) command {
		return command{"sh", "-c", `"$@" <` + name + ".sql >duckdb/out.csv", "sh"}.with(peer.client...)
	}
	same := func(extract command, output string) error {
		_, err := extract.run(dir)
		want, wantErr := digestOf(filepath.Join(dir, "orders.csv"))
		got, gotErr := digestOf(filepath.Join(dir, output, "out.csv"))
		if err = errors.Join(err, wantErr, gotErr); err == nil && (got.rows != want.rows || got.asSet != want.asSet) {
			return fmt.Errorf("%s: %s has %d rows, which are not the %d that were loaded", peer.name, output, got.rows, want.rows)
		}
		return err
	}
	checks := map[string]func() error{
		"load": func() error { return same(b.apply("extract"), "partita") },
		"extract": func() error {
			_, err := b.apply("load").run(dir)
			// beeline ends with a line that is no row.
			return errors.Join(err, same(command{"sh", "-c", `"$@" <extract.sql | grep , >duckdb/out.csv`, "sh"}.with(peer.client...), "duckdb"))
		},
	}
	for _, job := range []string{"load", "extract"} {
		if job == "extract" { // which is much faster than a load
			peer.rows *= 5
		}
		if err := peer.writeInputs(filepath.Join(b.dir, "data", "orders.csv"), dir); err != nil {
			return err
		}
		t, err := b.takeTurns(dir, checks[job], b.apply(job), script(job))
		if err != nil {
			return err
		}
		fmt.Printf("| %s %s | %d | %.2f | %.2f | %.2fx |\n", peer.name, job, peer.rows, t[0].seconds, t[1].seconds, t[1].seconds/t[0].seconds)
	}
	return nil
}

// writeInputs writes the first orders as a file, and as the client's INSERT statements. Making those is no part of its time.
func (p driverPeer) writeInputs(orders, dir string) (err error) {
	file, err := os.Open(orders)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var rows [][]string
	for reader := csv.NewReader(file); len(rows) <= p.rows; {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		rows = append(rows, row)
	}
	var text, script strings.Builder
	end, date := "\n", ""
	if p.last == "" {
		end, date = ";\n", "DATE "
	}
	for some := range slices.Chunk(rows[1:], p.perInsert) {
		var tuples []string
		for _, r := range some {
			tuples = append(tuples, fmt.Sprintf("(%s,%s,'%s',%s,%s'%s','%s','%s',%s,'%s')", r[0], r[1], r[2], r[3], date, r[4], r[5], r[6], r[7], r[8]))
		}
		script.WriteString("INSERT INTO bench_drivers VALUES " + strings.Join(tuples, ",") + end)
	}
	return errors.Join(csv.NewWriter(&text).WriteAll(rows), write(filepath.Join(dir, "orders.csv"), []byte(text.String())),
		write(filepath.Join(dir, "load.sql"), []byte(p.first+script.String()+p.last)), write(filepath.Join(dir, "extract.sql"), []byte("SELECT * FROM bench_drivers"+end)))
}
