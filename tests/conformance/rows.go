package conformance

import (
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

func (c Connector) noRows(t *testing.T) {
	x := c.begin(t, usualColumns)
	x.load(c.usualMode(), "")
	x.holds("")
}

func (c Connector) manyPages(t *testing.T) {
	for _, mode := range c.writingModes() {
		x, rows := c.begin(t, usualColumns), numbered(c.Rows)
		x.Partitions = 3
		harness.Equal(t, int64(c.Rows), x.load(mode, rows).Job.Targets[0].Rows)
		x.holds(rows)
	}
}

func (c Connector) modes(t *testing.T) {
	const old, sent = "1,1,old\n2,2,old\n", "2,20,new\n3,30,new\n2,21,last\n"
	const added, replaced = "1,1,old\n2,2,old\n2,20,new\n2,21,last\n3,30,new\n", "2,20,new\n2,21,last\n3,30,new\n"
	outcomes := map[string]struct{ rows, rejects string }{
		"": {rows: added}, "append": {rows: added}, "replace": {rows: replaced}, "overwrite": {rows: replaced}, "create": {rows: old},
		"upsert": {rows: "1,1,old\n2,21,last\n3,30,new\n"},
		"update": {"1,1,old\n2,21,last\n", "3,missing_key\n"},
		"delete": {"1,1,old\n", "3,missing_key\n"},
	}
	for _, mode := range slices.Compact(append([]string{c.usualMode()}, c.Modes...)) {
		t.Run(mode, func(t *testing.T) {
			x, want := c.begin(t, usualColumns), outcomes[mode]
			x.load(c.usualMode(), old)
			if x.willLoad(mode, sent, want.rejects != ""); mode == "create" {
				x.Fails("exists", "load")
			} else if x.Succeeds("load"); want.rejects != "" {
				harness.Equal(t, want.rejects, x.Read("bad.csv"))
			}
			harness.Equal(t, lines(want.rows), slices.Sorted(strings.Lines(x.extract())))
		})
	}
}

func (c Connector) sourceRejects(t *testing.T) {
	x := c.begin(t, usualColumns)
	x.load(c.usualMode(), "1,127,a\n2,128,b\n3,-128,c\n")
	x.columns = "id = int64\namount = int8\nnote = string"
	harness.Equal(t, "1,127,a\n3,-128,c\n", x.extract())
	harness.Equal(t, "overflow\n", x.Read("bad.csv"))
}

func (c Connector) targetRejects(t *testing.T) {
	for _, mode := range c.writingModes() {
		x := c.begin(t, usualColumns)
		if x.Refuse == nil {
			t.Skip("this system refuses no row")
		}
		x.Refuse()
		x.willLoad(mode, "1,1,a\n2,-1,b\n3,3,c\n4,4,d\n5,-1,e\n", true)
		x.Succeeds("load")
		var ids []string
		for line := range strings.Lines(x.Read("bad.csv")) {
			ids = append(ids, strings.Split(line, ",")[0])
		}
		harness.Equal(t, []string{"2", "5"}, ids)
		x.holds("1,1,a\n3,3,c\n4,4,d\n")
	}
}

// The bad line comes last, when most of the rows are on their way.
func (c Connector) failedJob(t *testing.T) {
	x := c.begin(t, usualColumns)
	x.load(c.usualMode(), "0,0,old\n")
	x.willLoad(c.usualMode(), numbered(c.Rows)+"x,y,z\n", false)
	x.Fails("source.rows", "load")
	x.holds("0,0,old\n")
}
