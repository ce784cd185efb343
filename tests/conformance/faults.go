package conformance

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/tests/harness"
)

// holdsOnce is holds, but for the rows that the connector's guarantee lets come twice.
func (c Connector) holdsOnce(x *trial, rows string) {
	x.Helper()
	if !c.AtLeastOnce {
		x.holds(rows)
		return
	}
	harness.Equal(x.TB, lines(rows), slices.Compact(lines(x.extract())))
}

var errKilled = errors.New("killed")

// killed applies a job, and lets it do nothing that lasts from some record, commit or delivery on. It reports whether there was that one.
func (x *trial) killed(job string, at int, afterIt bool) (dead bool) {
	var mu sync.Mutex
	x.Watch = func(a durable.Action, do func() error) error {
		mu.Lock()
		if a.Kind == durable.Record || a.Kind == durable.Commit || a.Kind == durable.Deliver || a.Kind == durable.Rename {
			at--
		}
		last := at == 0 && !dead
		dead = dead || last
		alive := !dead
		mu.Unlock()
		if alive {
			return do()
		}
		if last && afterIt {
			_ = do() // nobody is left to hear of it
		}
		return errKilled
	}
	defer func() { x.Watch = nil }()
	if _, err := x.Apply(job); !dead {
		harness.Must(x.TB, err)
	}
	return dead
}

// kills stops the load, and then the extract, before and after each step of their commits in turn.
func (c Connector) kills(t *testing.T) {
	rows := numbered(20)
	for i, more := 2, true; more; i++ {
		if c.Slow && i%3 != 0 {
			continue
		}
		x := c.begin(t, usualColumns)
		x.willLoad(c.usualMode(), rows, false)
		more = x.killed("load", i/2, i%2 == 1)
		x.Succeeds("load")
		x.willExtract()
		more = x.killed("extract", i/2, i%2 == 1) || more
		x.Succeeds("extract")
		got := lines(x.Read("out.csv"))
		if c.AtLeastOnce {
			got = slices.Compact(got)
		}
		if harness.Equal(t, lines(rows), got); t.Failed() {
			t.Fatalf("that was a kill at step %d (after it: %t)", i/2, i%2 == 1)
		}
	}
}

// cut applies a job whose connections are cut after some bytes, and again if that fails it.
func (x *trial) cut(job string, bytes int) {
	x.Helper()
	x.proxy.Arm(harness.Cut{Traffic: harness.Traffic{Bytes: bytes}})
	_, err := x.Apply(job)
	if _, didCut := x.proxy.Arm(harness.Cut{}); !didCut {
		x.Fatalf("%s did not pass %d bytes through the proxy; its error was %v", job, bytes, err)
	}
	if err != nil {
		x.Succeeds(job)
	}
}

func (c Connector) cuts(t *testing.T) {
	x, rows := c.begin(t, usualColumns), numbered(c.Rows)
	x.load(c.usualMode(), rows)
	loaded, _ := x.proxy.Arm(harness.Cut{})
	x.willExtract()
	x.cut("extract", loaded.Bytes/3)
	harness.Equal(t, lines(rows), lines(x.Read("out.csv")))

	x = c.begin(t, usualColumns)
	x.willLoad(c.usualMode(), rows, false)
	x.cut("load", loaded.Bytes/2)
	c.holdsOnce(x, rows)
}
