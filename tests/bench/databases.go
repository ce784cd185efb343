package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

const (
	newOrders = `DROP TABLE IF EXISTS bench_orders; CREATE TABLE bench_orders (o_orderkey bigint, o_custkey bigint, o_orderstatus varchar(1),
		o_totalprice numeric(15, 2), o_orderdate date, o_orderpriority text, o_clerk text, o_shippriority integer, o_comment text)`
	copyIn  = `\copy bench_orders FROM '../data/orders.csv' (FORMAT csv, HEADER)`
	copyOut = `\copy bench_orders TO 'duckdb/out.csv' (FORMAT csv, HEADER)`
	keyed   = "ALTER TABLE bench_orders ADD PRIMARY KEY (o_orderkey)"
	settle  = "VACUUM ANALYZE bench_orders"
)

// databaseJob is a job, the statements that ready its table, and those with which psql does the same work, if it can.
type databaseJob struct {
	name         string
	before, peer []string
	writes       bool // so its table is readied for each run
}

var databaseJobs = []databaseJob{
	{"load", []string{newOrders}, []string{copyIn}, true},
	{"load_refused", []string{newOrders, "ALTER TABLE bench_orders ADD CHECK (o_custkey % 1000 <> 1)"}, nil, true},
	{"upsert", []string{newOrders, copyIn, keyed, settle}, []string{
		"CREATE TEMP TABLE next (LIKE bench_orders)", `\copy next FROM '../data/orders_next.csv' (FORMAT csv, HEADER)`,
		`INSERT INTO bench_orders SELECT * FROM next ON CONFLICT (o_orderkey) DO UPDATE SET (o_custkey, o_orderstatus, o_totalprice, o_orderdate, o_orderpriority, o_clerk, o_shippriority, o_comment) =
			(excluded.o_custkey, excluded.o_orderstatus, excluded.o_totalprice, excluded.o_orderdate, excluded.o_orderpriority, excluded.o_clerk, excluded.o_shippriority, excluded.o_comment)`,
	}, true},
	{"extract", []string{newOrders, copyIn, settle}, []string{copyOut}, false},
	{"extract_split", []string{newOrders, copyIn, settle}, []string{copyOut}, false},
	{"sparse", []string{newOrders, copyIn, keyed, settle}, nil, false},
	{"sqlite_load", nil, nil, true},
	{"sqlite_extract", nil, nil, false},
	{"steps", nil, nil, false},
}

func psql(statements ...string) command {
	c := command{"psql", "-X", "-q", "-v", "ON_ERROR_STOP=1", os.Getenv("PARTITA_TEST_POSTGRES")}
	for _, statement := range statements {
		c = c.with("-c", statement)
	}
	return c
}

// databases times loads and extracts beside psql.
func (b *bench) databases() error {
	if os.Getenv("PARTITA_TEST_POSTGRES") == "" {
		return errors.New("this suite needs PostgreSQL; run it through .ci/servers")
	}
	dir := filepath.Join(b.dir, ".databases")
	project, err := suite.ReadFile("databases/partita.hcl")
	err = errors.Join(err, write(filepath.Join(dir, "partita.hcl"), project), write(filepath.Join(dir, "duckdb", "out.csv"), nil), os.Setenv("PGPASSWORD", os.Getenv("PARTITA_TEST_PASSWORD")))
	heading("Job", "Partita s", "psql s", "Partita / psql", "Partita MiB")
	for _, job := range databaseJobs {
		if err == nil && len(b.chosen([]string{job.name})) > 0 {
			err = b.database(dir, job)
		}
	}
	return err
}

func (b *bench) database(dir string, job databaseJob) error {
	ready := func() error {
		if job.name == "sqlite_load" {
			return os.RemoveAll(filepath.Join(dir, "bench.db"))
		}
		// The checkpoint keeps one run's writing out of the next one's time.
		_, err := psql(append(slices.Clip(job.before), "CHECKPOINT")...).run(dir)
		return err
	}
	if b.beforeEach = nil; job.writes {
		b.beforeEach = ready
	} else if err := ready(); err != nil {
		return err
	}
	commands, peer := []command{b.apply(job.name)}, " | "
	if job.peer != nil {
		commands = append(commands, psql(job.peer...))
	}
	t, err := b.takeTurns(dir, nil, commands...)
	if err != nil {
		return err
	} else if job.peer != nil {
		peer = fmt.Sprintf("%.2f | %.2fx", t[1].seconds, t[0].seconds/t[1].seconds)
	}
	fmt.Printf("| %s | %.2f | %s | %d |\n", job.name, t[0].seconds, peer, t[0].peak)
	return nil
}
