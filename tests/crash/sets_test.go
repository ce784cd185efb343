package crash

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/tests/harness"
)

// setTargets go into loadJob, beside its files.
const setTargets = `
target "dataset" "all" {
  input = stage.keyed
  path  = "sets/all.ds"
  mode  = "append"
}
target "lookup_file_set" "last" {
  input = stage.keyed
  path  = "sets/last.fs"
  keys  = ["id"]
}
`

const programTargets = `
target "external" "first" {
  input  = stage.keyed
  header = false
  shell  = "mkdir -p sent; cat > \"sent/$PARTITA_DELIVERY_ID\""
}
target "external" "second" {
  input  = stage.keyed
  header = false
  shell  = "cat > \"sent/$PARTITA_DELIVERY_ID\""
}
`

// idsOf returns a set's ids, and how many files of its folder it does not name.
func idsOf(w *world, name string) (ids string, strays int) {
	path := filepath.Join(w.Dir, "sets", name)
	if _, err := os.Stat(path); err != nil {
		return "", 0
	}
	set, err := dataset.Open(name, path)
	harness.Must(w.TB, err)
	defer set.Close()
	harness.Must(w.TB, set.Check(w.Context()))
	harness.Must(w.TB, set.EachRow(w.Context(), set.Fields()[2:], func(row []schema.Value) error {
		ids += fmt.Sprint(row[0].Int.Int64())
		return nil
	}))
	entries, _ := os.ReadDir(dataset.Folder(path))
	return ids, len(entries) - len(set.Files())
}

// sweepOnce applies day 1 undisturbed, and day 2 with a fault at each action in turn. It calls check after the fault, and again once day 2 has succeeded.
func sweepOnce(t *testing.T, targets string, databases int, faults []fault, check func(w *world, ended bool) string) {
	root := quickFolder(t)
	for _, f := range faults {
		for at, struck := 1, true; struck; at++ {
			own := cleanly{t, cleanly{t, root}.TempDir()}
			var tables []*harness.Database
			for range databases {
				tables = append(tables, harness.NewSQLite(own))
			}
			w, d := newWorld(own, "load", "", tables...), &disk{stash: own.TempDir(), dirty: map[string]bool{}}
			w.Edit(`target "file" "history" {`, targets+"\n"+`target "file" "history" {`)
			w.Succeeds("load", "day=1")
			w.Watch = d.watch
			d.arm(f, at)
			_, err := w.Apply("load", "day=2")
			if struck = d.struck(); d.dead && f != kill {
				d.losePower(f == patchyCut)
			}
			wrong, actions := check(w, false), d.actions
			if d.arm("", 0); err != nil {
				w.Succeeds("load", "day=2")
			}
			if wrong += check(w, true); wrong != "" {
				t.Fatalf("the last of %v %s: %v\n%s", actions[:min(at, len(actions))], f, err, wrong)
			}
			harness.Must(t, os.RemoveAll(own.root))
		}
	}
}

func TestAFaultAtEachActionOfASet(t *testing.T) {
	t.Parallel()
	sweepOnce(t, setTargets, 0, []fault{fails, kill, powerCut, patchyCut}, func(w *world, ended bool) string {
		all, _ := idsOf(w, "all.ds")
		last, _ := idsOf(w, "last.fs")
		if all != "123456" && (ended || all != "123") || last != "456" && (ended || last != "123") {
			return fmt.Sprintf("the sets have %s and %s\n", all, last)
		} else if !ended {
			return ""
		}
		// What a removal that failed has left goes with the next write.
		w.Succeeds("load", "day=3")
		all, strays := idsOf(w, "all.ds")
		last, more := idsOf(w, "last.fs")
		beside, _ := os.ReadDir(filepath.Join(w.Dir, "sets"))
		return cmp.Diff("123456789 789 0 4", fmt.Sprint(all, " ", last, " ", strays+more, " ", len(beside)))
	})
}

func TestAFaultAtEachActionOfAProgram(t *testing.T) {
	t.Parallel()
	sweepOnce(t, programTargets, 1, []fault{losesReply, powerCut}, func(w *world, ended bool) string {
		if !ended {
			return ""
		}
		const first, second = "sent: 1,10,1\n1,-1,2\n1,30,3\n", "sent: 2,10,4\n2,-1,5\n2,30,6\n"
		state := strings.Join(w.state(), "")
		rest := strings.NewReplacer(first, "", second, "").Replace(state)
		return cmp.Diff(fmt.Sprint(2, 2, latest+history+facts+"0"), fmt.Sprint(strings.Count(state, first), strings.Count(state, second), rest))
	})
}
