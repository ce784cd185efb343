package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// mysqlRows is how many orders are used, since MySQL loads them several times slower than PostgreSQL.
const mysqlRows = 500_000

func loadData(file, table string) string {
	return "LOAD DATA LOCAL INFILE '../data/" + file + "' INTO TABLE " + table + ` FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' ESCAPED BY '' IGNORE 1 LINES`
}

// mysqlJobs are those of the databases suite that the mysql client can do too.
func mysqlJobs() []databaseJob {
	filled, selectAll := []string{newOrders, keyed, loadData("orders.csv", "bench_orders")}, []string{"SELECT * FROM bench_orders"}
	var set []string
	for column := range strings.FieldsSeq("custkey orderstatus totalprice orderdate orderpriority clerk shippriority comment") {
		set = append(set, fmt.Sprintf("o_%s = next.o_%[1]s", column))
	}
	return []databaseJob{
		{"load", filled[:2], filled[2:], true},
		{"upsert", filled, []string{
			"CREATE TEMPORARY TABLE next SELECT * FROM bench_orders LIMIT 0", loadData("orders_next.csv", "next"),
			"INSERT INTO bench_orders SELECT * FROM next ON DUPLICATE KEY UPDATE " + strings.Join(set, ", "),
		}, true},
		{"extract", filled, selectAll, false},
		{"extract_split", filled, selectAll, false},
	}
}

// mysqlClient returns the command that runs some statements, with their results going to a file. Like Partita, it uses no TLS on loopback.
func mysqlClient(server *url.URL, to string, statements ...string) command {
	return command{
		"sh", "-c", `exec "$@" >"$0"`, to, os.Getenv("PARTITA_TEST_MYSQL_CLIENT"), "--no-defaults", "--quick", "--batch", "--local-infile", "--ssl-mode=DISABLED", "--get-server-public-key",
		"-h", server.Hostname(), "-P", server.Port(), "-u", server.User.Username(), server.Path[1:], "-e", strings.Join(statements, ";\n"),
	}
}

// mysql times loads and extracts beside the mysql client.
func (b *bench) mysql() error {
	server, err := url.Parse(os.Getenv("PARTITA_TEST_MYSQL"))
	if err != nil || server.Host == "" {
		return errors.New("this suite needs MySQL; run it through .ci/servers")
	}
	dir := filepath.Join(b.dir, ".mysql", "project")
	project, err := suite.ReadFile("databases/partita.hcl")
	err = errors.Join(err, os.Setenv("MYSQL_PWD", os.Getenv("PARTITA_TEST_PASSWORD")),
		write(filepath.Join(dir, "partita.hcl"), bytes.ReplaceAll(project, []byte("PARTITA_TEST_POSTGRES"), []byte("PARTITA_TEST_MYSQL"))))
	for _, name := range []string{"orders.csv", "orders_next.csv"} {
		_, headErr := command{"sh", "-c", fmt.Sprintf(`mkdir -p ../data && head -n %d "../../data/$0" >"../data/$0"`, 1+mysqlRows), name}.run(dir)
		err = cmp.Or(err, headErr)
	}
	heading("Job", "Partita s", "mysql s", "Of its rate", "Partita MiB")
	for _, job := range mysqlJobs() {
		if err == nil && len(b.chosen([]string{job.name})) > 0 {
			err = b.mysqlJob(server, dir, job)
		}
	}
	return err
}

func (b *bench) mysqlJob(server *url.URL, dir string, job databaseJob) error {
	ask := func(statements ...string) (string, error) {
		_, err := mysqlClient(server, "answer.tsv", statements...).run(dir)
		answer, readErr := os.ReadFile(filepath.Join(dir, "answer.tsv"))
		return string(answer), cmp.Or(err, readErr)
	}
	var checksums []string // of the table after each run but the last
	check := func() error { return checkExtracts(dir) }
	_, err := ask(job.before...)
	if b.beforeEach = nil; job.writes {
		b.beforeEach, check = func() error {
			checksum, err := ask(append([]string{"CHECKSUM TABLE bench_orders"}, job.before...)...)
			checksums = append(checksums, checksum)
			return err
		}, nil
	}
	if err != nil {
		return err
	}
	t, err := b.takeTurns(dir, check, b.apply(job.name), mysqlClient(server, "out.tsv", job.peer...))
	if err != nil {
		return err
	} else if job.writes && len(slices.Compact(checksums[1:])) > 1 {
		return fmt.Errorf("%s: the two programs leave different rows", job.name)
	}
	fmt.Printf("| %s | %.2f | %.2f | %.2fx | %d |\n", job.name, t[0].seconds, t[1].seconds, t[1].seconds/t[0].seconds, t[0].peak)
	return nil
}

func checkExtracts(dir string) error {
	want, wantErr := digestOf(filepath.Join(dir, "..", "data", "orders.csv"))
	got, gotErr := digestOf(filepath.Join(dir, "partita", "out.csv"))
	_, err := command{"sh", "-c", fmt.Sprintf("test $(wc -l <out.tsv) = %d", 1+mysqlRows)}.run(dir)
	if err = cmp.Or(err, wantErr, gotErr); err == nil && got.asSet != want.asSet {
		return errors.New("an extract does not have the rows that were loaded")
	}
	return err
}
