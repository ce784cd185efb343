package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/partita-etl/partita/tests/fleet/temporal"
)

// withWorkers starts Temporal and two workers of one core each, and gives f the server's address.
func (b *bench) withWorkers(f func(address string) error) (err error) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	folder, err := os.MkdirTemp("", "partita-temporal")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	server, err := temporal.New(ctx, folder)
	if err != nil {
		return err
	}
	defer server.Kill()
	for core := range 2 {
		worker := exec.CommandContext(ctx, "taskset", "-c", fmt.Sprint(core), b.partita[0], "worker", "--address", server.Address, "--memory", "8GiB")
		if err := worker.Start(); err != nil {
			return err
		}
		defer func() { _, _ = worker.Process.Kill(), worker.Wait() }()
	}
	return f(server.Address)
}

// cluster times the workers beside one process on both cores. The servers share those cores.
func (b *bench) cluster() error {
	if os.Getenv(temporal.Variable) == "" {
		return errors.New("this suite needs Temporal, and uses S3 and Spark too if they are there; run it through .ci/servers")
	}
	return b.withWorkers(func(address string) error {
		stated := filepath.Join(b.dir, "cluster.hcl")
		err := write(stated, fmt.Appendf(nil, clusterEnvironments, address, cmp.Or(os.Getenv("PARTITA_TEST_S3"), "unused")))
		heading("Job", "Exchange", "One machine s", "Cluster s", "Times as long", "Spark s", "Less its start")
		for _, job := range b.chosen(coreJobs) {
			if err == nil {
				err = b.timeCluster(job, "folder")
			}
			if err == nil && os.Getenv("PARTITA_TEST_S3") != "" {
				err = b.timeCluster(job, "s3")
			}
		}
		return errors.Join(err, os.RemoveAll(stated))
	})
}

const clusterEnvironments = `
environment "folder" {
  cluster { address = %[1]q }
}
environment "s3" {
  cluster {
    address           = %[1]q
    exchange          = %[2]q
    exchange_password = secret("env:PARTITA_TEST_PASSWORD")
  }
}
`

func (b *bench) timeCluster(job, exchange string) error {
	local, spread := b.apply(job, "--env", exchange), b.apply(job, "--env", exchange, "--cluster")
	for _, c := range []command{b.duckDB.with("duckdb", job), spread} {
		_, err := c.run(b.dir)
		if err == nil && c[0] == b.partita[0] {
			err = checkRows(b.dir, job)
		}
		if err != nil {
			return err
		}
	}
	t, err := b.takeTurns(b.dir, nil, local, spread)
	onSpark := " | "
	if err == nil && exchange == "folder" && (job == "join" || job == "sort") && os.Getenv("PARTITA_TEST_PYSPARK") != "" {
		var peer sparkTiming
		peer, err = b.sparkPeer(job)
		onSpark = fmt.Sprintf("%.1f | %.1f", peer.whole, peer.started)
	}
	if err == nil {
		fmt.Printf("| %s | %s | %.2f | %.2f | %.1fx | %s |\n", job, exchange, t[0].seconds, t[1].seconds, t[1].seconds/t[0].seconds, onSpark)
	}
	return err
}
