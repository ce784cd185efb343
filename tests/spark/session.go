// Package spark runs exported jobs on a real, local Spark, and holds what they write against the engine's.
package spark

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/plan/export"
	"github.com/partita-etl/partita/tests/harness"
)

var sweeping = flag.Bool("spark", false, "run the wide sweeps on Spark, with its code generator on")

// Sweep skips a test that is too slow for CI, unless it is asked for. Spark is stopped after it.
func Sweep(t *testing.T) {
	if !*sweeping {
		t.Skip("skipped, as it takes minutes; pass -spark")
	}
	t.Cleanup(Stop)
}

//go:embed serve.py
var server string

// settings suit many jobs of few rows. Spark listens only on loopback, and its time zone has days that lack an hour.
func settings(dir string) map[string]string {
	all := map[string]string{
		"spark.master": "local[2]", "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1",
		"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF", "spark.driver.memory": "4g",
		"spark.sql.maxPlanStringLength": "100", "spark.sql.shuffle.partitions": "2", "spark.sql.artifact.isolation.enabled": "false",

		"spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m -XX:+UseSerialGC -Xmn1g -Xms2g -Duser.timezone=Europe/Berlin -Djava.io.tmpdir=" + dir,
	}
	if !*sweeping {
		maps.Copy(all, map[string]string{"spark.sql.codegen.wholeStage": "false", "spark.sql.codegen.factoryMode": "NO_CODEGEN", "spark.sql.adaptive.enabled": "false"})
	}
	return all
}

type request struct {
	ID     int      `json:"id"`
	Driver string   `json:"driver"`
	Root   string   `json:"root"`
	Set    []string `json:"set"`
	Direct bool     `json:"direct"`
	Query  string   `json:"query"`
}

// Answer is how a job or a query ended.
type Answer struct {
	ID       int
	Written  map[string]int64 // by target
	Rejected int64
	Rows     [][]*string
	Failure  string // by the job's own rules
	Crash    string // by anything else
}

// session is the one of this process.
var session struct {
	sync.Mutex
	dir      string
	process  *exec.Cmd
	requests *os.File
	waiting  []chan Answer // by ID
	ended    chan struct{}
}

func start(python string) (err error) {
	if session.dir, err = os.MkdirTemp("", "partita-spark"); err != nil {
		return err
	}
	runtime, runtimeErr := export.Runtime()
	options, optionsErr := json.Marshal(settings(session.dir))
	stdin, requests, inErr := os.Pipe()
	answers, stdout, outErr := os.Pipe()
	log, logErr := os.Create(filepath.Join(session.dir, "log"))
	if err := errors.Join(runtimeErr, optionsErr, inErr, outErr, logErr, files.WriteTree(session.dir, runtime, false)); err != nil {
		return err
	}
	process := exec.CommandContext(context.Background(), python, "-c", server, string(options))
	process.Dir, process.Env = session.dir, append(os.Environ(), "PYSPARK_PYTHON="+python, "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost")
	process.Stdin, process.Stdout, process.Stderr, process.ExtraFiles = stdin, log, log, []*os.File{stdout}
	if err := errors.Join(process.Start(), stdin.Close(), stdout.Close(), log.Close()); err != nil {
		return err
	}
	session.process, session.requests, session.ended = process, requests, make(chan struct{})
	go deliver(json.NewDecoder(answers))
	return nil
}

func deliver(answers *json.Decoder) {
	defer close(session.ended)
	for {
		var a Answer
		if answers.Decode(&a) != nil {
			return
		}
		session.Lock()
		session.waiting[a.ID] <- a
		session.Unlock()
	}
}

// Stop ends the session, if a test has started it.
func Stop() {
	if session.process != nil {
		if err := errors.Join(session.requests.Close(), session.process.Wait(), os.RemoveAll(session.dir)); err != nil {
			fmt.Fprintln(os.Stderr, "stopping Spark:", err)
		}
		<-session.ended
		session.process = nil
	}
}

// Python returns one that has PySpark. Without one the test is skipped or, in CI, fails.
func Python(t testing.TB) string { return harness.Server(t, "PARTITA_TEST_PYSPARK") }

func send(python string, r request) (<-chan Answer, error) {
	session.Lock()
	defer session.Unlock()
	if session.process == nil {
		if err := start(python); err != nil {
			return nil, err
		}
	}
	r.ID, session.waiting = len(session.waiting), append(session.waiting, make(chan Answer, 1))
	return session.waiting[r.ID], json.NewEncoder(session.requests).Encode(r)
}

func ask(t testing.TB, r request) Answer {
	t.Helper()
	answer, err := send(Python(t), r)
	harness.Must(t, err)
	select {
	case a := <-answer:
		return a
	case <-session.ended:
		t.Fatalf("Spark has ended:\n%s", harness.Read(t, session.dir, "log"))
		return Answer{}
	}
}

// Query runs one whose columns are all strings, with a job's settings and helpers.
func Query(t testing.TB, query string) Answer {
	t.Helper()
	return ask(t, request{Query: query})
}
