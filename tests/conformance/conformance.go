// Package conformance is the one suite that every connector must pass. It sees a system only through jobs.
//
// Each check writes a new place with one or more jobs, and then reads it once, so a source may consume what it reads.
package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

// Connector is a kind of system, and what it promises.
type Connector struct {
	// Open returns a new place, with no rows, that lasts as long as the test.
	// Its connection goes to via(HOST:PORT) in the place of the server's own address, so that it can be cut.
	Open func(t *testing.T, via func(address string) string) Place
	// Modes are its target's. The first is the usual one. With none, a target only adds rows.
	Modes []string
	// AtLeastOnce is set where a load that is cut short, and applied again, may write a row twice.
	AtLeastOnce bool
	// Local is set where there is no connection to cut.
	Local bool
	// Lacks, if set, reports a value of a type, both as a job writes them, that the system cannot hold.
	Lacks func(typeName, value string) bool
	// Slow is set where each job takes so long that only every third kill is tried.
	Slow bool
	// more, if set, runs the checks that only its kind of system has.
	more func(*testing.T, Connector)
	// Rows is how many fill several of its pages, blocks or fetches; 20,000 by default. Each has about 50 bytes.
	Rows int
}

// Place is a table, a file, a topic, a queue or a collection.
type Place struct {
	Connection string // the attributes of its connection block
	Kind       string // of its source and its target
	// Source is its source's attributes, other than connection, schema and on_reject.
	Source string
	// Target returns its target's, other than input, connection and on_reject. A keyed mode's key is id.
	Target func(mode string) string
	// Refuse, if set, makes the system refuse each row whose amount is negative. The columns are id, amount and note.
	Refuse func()
}

// Run puts a connector to every check.
func Run(t *testing.T, c Connector) {
	c.Rows = cmp.Or(c.Rows, 20_000)
	t.Run("every type makes the round trip", c.roundTrip)
	t.Run("no rows", c.noRows)
	t.Run("many pages", c.manyPages)
	t.Run("modes", c.modes)
	t.Run("a source rejects what does not fit", c.sourceRejects)
	t.Run("a target rejects what is refused", c.targetRejects)
	t.Run("a failed job writes nothing", c.failedJob)
	t.Run("a kill and a resume", c.kills)
	if c.more != nil {
		c.more(t, c)
	}
	if !c.Local {
		t.Run("a connection is cut", c.cuts)
	}
}

func (c Connector) usualMode() string { return append(slices.Clip(c.Modes), "")[0] }

const usualColumns = "id = int64\namount = int64\nnote = string"

// trial is a project whose job load writes in.csv to a place, and whose job extract reads that into out.csv.
// Each is a batch, so that applying it again after its end changes nothing.
type trial struct {
	*harness.Project
	Place
	proxy   *harness.Proxy
	columns string
	batch   int
}

func (c Connector) begin(t *testing.T, columns string) *trial {
	proxy := harness.NewProxy(t)
	return &trial{Project: harness.NewProject(t, ""), Place: c.Open(t, proxy.Via), proxy: proxy, columns: columns}
}

func (x *trial) define(name, stages string) {
	x.batch++
	x.Write("main.hcl", fmt.Sprintf("connection \"system\" {\n%s\n}\nschema \"row\" {\n%s\n}\njob %q {\nbatch { key = [%d] }\n%s\n}\n", x.Connection, x.columns, name, x.batch, stages))
}

// rejectsOf returns a target that writes some columns of a stage's rejects to bad.csv.
func rejectsOf(stage, columns string) string {
	return fmt.Sprintf(`
target "file" "bad" {
  input  = %s.rejects
  select = [%s]
  header = false
  path   = "bad.csv"
}`, stage, columns)
}

// willLoad defines the job load. If it keeps rejects, each is its id and its reason.
func (x *trial) willLoad(mode, rows string, keepsRejects bool) {
	stages := fmt.Sprintf(`
source "file" "rows" {
  path        = "in.csv"
  schema      = schema.row
  header      = false
  allow_empty = true
  on_reject   = "fail"
}
target %q "system" {
  input      = source.rows
  connection = connection.system
  %s
}`, x.Kind, x.Target(mode))
	if keepsRejects {
		stages += rejectsOf("target.system", `"id", "reject_reason"`)
	}
	x.Write("in.csv", rows)
	x.define("load", stages)
}

func (x *trial) load(mode, rows string) harness.Applied {
	x.Helper()
	x.willLoad(mode, rows, false)
	return x.Succeeds("load")
}

// willExtract defines the job extract, which keeps each reject's reason.
func (x *trial) willExtract() {
	x.define("extract", fmt.Sprintf(`
source %q "system" {
  connection  = connection.system
  schema      = schema.row
  allow_empty = true
  %s
}
target "file" "out" {
  input  = source.system
  sort   = ["id"]
  header = false
  path   = "out.csv"
}`, x.Kind, x.Source)+rejectsOf("source.system", `"reject_reason"`))
}

// extract returns the place's rows, in the order of their ids.
func (x *trial) extract() string {
	x.Helper()
	x.willExtract()
	x.Succeeds("extract")
	return x.Read("out.csv")
}

// holds fails the test unless the place has just some rows, and none that are rejected.
func (x *trial) holds(rows string) {
	x.Helper()
	harness.Equal(x.TB, lines(rows), lines(x.extract()))
	harness.Equal(x.TB, "", x.Read("bad.csv"))
}

func lines(text string) []string { return slices.Collect(strings.Lines(text)) }

// numbered returns rows of the usual columns, with the ids from 1.
func numbered(n int) string {
	var rows strings.Builder
	for id := 1; id <= n; id++ {
		fmt.Fprintf(&rows, "%d,%d,%016x%016x\n", id, id*7919%10007, uint64(id)*0x9e3779b97f4a7c15, uint64(id)*0xc2b2ae3d27d4eb4f)
	}
	return rows.String()
}
