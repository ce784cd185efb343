package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/plan/score"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/tests/harness"
)

const twoJobs = `
schema "row" {
  k = int64
  v = string
}
job "write" {
  # WRITE
  source "file" "rows" {
    path      = "in.csv"
    schema    = schema.row
    on_reject = "fail"
  }
  target "KIND" "set" {
    input     = source.rows
    partition = hash("k")
    sort      = ["k"]
    path      = "work/set"
    mode      = "overwrite"
  }
}
job "read" {
  # READ
  source "KIND" "set" {
    path = "work/set"
    # SOURCE
  }
  stage "remove_duplicates" "first" {
    input = source.set
    keys  = ["k"]
  }
  target "file" "back" {
    input = stage.first
    path  = "back.csv"
  }
}`

const (
	monday  = "k,v\n3,c\n1,a\n3,d\n"
	tuesday = "k,v\n2,x\n1,y\n"
)

func eachKind(t *testing.T, test func(t *testing.T, p *harness.Project)) {
	for _, kind := range []string{"dataset", "file_set"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, harness.NewProject(t, strings.ReplaceAll(twoJobs, "KIND", kind), "in.csv", monday))
		})
	}
}

func reads(p *harness.Project, want string) {
	p.Helper()
	p.Succeeds("read")
	harness.Equal(p.TB, want, p.Read("back.csv"))
}

func TestTheReaderNeitherMovesNorSorts(t *testing.T) {
	eachKind(t, func(t *testing.T, p *harness.Project) {
		planned := score.Of(harness.Plan(t, p.Dir, "read", harness.Setting{Partitions: 5}))
		harness.Equal(t, score.Input{Link: "source.set", Partition: `hash("k")`, Partitioned: "kept", Sort: `["k"]`, Sorted: "kept"}, planned.Stages[1].Inputs[0])
		harness.Equal(t, 1, len(planned.Phases))
		p.Succeeds("write")
		p.Partitions = 5
		reads(p, "k,v\n1,a\n3,c\n")
	})
}

func TestModes(t *testing.T) {
	eachKind(t, func(t *testing.T, p *harness.Project) {
		p.Edit(`"overwrite"`, `"create"`)
		p.Succeeds("write")
		p.Fails(`exists already, and the mode is "create"`, "write")

		p.Edit(`"create"`, `"append"`)
		p.Write("in.csv", tuesday)
		p.Succeeds("write")
		reads(p, "k,v\n1,a\n2,x\n3,c\n")
		p.Edit(`"append"`, `"replace"`)
		p.Fails(`is sorted by [], not ["k"]`, "read")

		p.Succeeds("write")
		reads(p, "k,v\n1,y\n2,x\n")
		harness.Equal(t, 1, len(partsOf(p, "*.stripes")))

		p.Edit("v = string", "v = string(9)")
		p.Fails("its column 2 is v string, but the job's is v string(9)", "write")
		p.Edit(`"replace"`, `"append"`)
		p.Fails("its column 2 is v string, but the job's is v string(9)", "write")
		p.Fails("has v as string, which cannot be read as string(9)", "read")
		p.Edit(`"append"`, `"overwrite"`)
		p.Succeeds("write")
		reads(p, "k,v\n1,y\n2,x\n")

		p.Edit(`partition = hash("k")`, `partition = modulus("k")`)
		p.Fails(`is partitioned by hash("k"), not modulus("k")`, "read")
	})
}

func TestAFailedJobLeavesTheSetAsItWas(t *testing.T) {
	eachKind(t, func(t *testing.T, p *harness.Project) {
		p.Edit(`sort      = ["k"]`, "")
		p.Succeeds("write")
		before := partsOf(p, "*")
		p.Tuning = flow.Tuning{ChunkBytes: 16}
		p.Write("in.csv", monday+strings.Repeat("4,more\n", 50)+"bad,row\n")
		p.Fails("in.csv line 55", "write")
		p.Write("in.csv", "k,v\n")
		p.Fails("would be replaced with nothing", "write")
		harness.Equal(t, before, partsOf(p, "*"))

		p.Edit(`on_reject = "fail"`, "on_reject = \"fail\"\nallow_empty = true")
		reads(p, "k,v\n1,a\n3,c\n")
		p.Succeeds("write")
		harness.Equal(t, nil, partsOf(p, "*"))
		p.Fails("source.set: it has no rows", "read")
	})
}

func TestEveryDamagedByteIsNoticed(t *testing.T) {
	eachKind(t, func(t *testing.T, p *harness.Project) {
		p.Succeeds("write")
		readAll := func() error {
			set, err := dataset.Open("set", filepath.Join(p.Dir, "work", "set"))
			if err != nil {
				return err
			}
			defer set.Close()
			return set.EachRow(t.Context(), set.Fields(), func([]schema.Value) error { return nil })
		}
		for _, path := range partsOf(p, "*") {
			whole := []byte(harness.Read(t, "", path))
			for at := range whole {
				damaged := slices.Clone(whole)
				damaged[at] ^= 0x10
				if harness.Must(t, os.WriteFile(path, damaged, 0o666)); readAll() == nil {
					t.Fatalf("byte %d of %s was not missed", at, path)
				}
			}
			p.Fails("work/set is damaged in its part "+filepath.Base(path), "read")
			harness.Must(t, os.WriteFile(path, whole[:len(whole)-1], 0o666))
			p.Fails(fmt.Sprintf("it has %d bytes, not %d", len(whole)-1, len(whole)), "read")
			harness.Must(t, os.Remove(path))
			p.Fails("cannot read "+filepath.Base(path)+", a part of work/set", "read")
			harness.Must(t, os.WriteFile(path, whole, 0o666))
		}
		harness.Must(t, readAll())
		descriptor := p.Read("work/set")
		for _, edit := range [][3]string{
			{`"int64"`, `"timestamp"`, "does not agree with the descriptor"},
			{`version": 1`, `version": 2`, "it has format 2"},
			{`.stripes`, `.stripes/../../../in.csv`, "its descriptor is damaged"},
			{`{`, ``, "not a data set or file set that Partita wrote"},
		} {
			p.Write("work/set", strings.Replace(descriptor, edit[0], edit[1], 1))
			p.Fails(edit[2], "read")
		}
	})
}

func TestAReaderDuringOverwritesSeesOneWholeSet(t *testing.T) {
	eachKind(t, func(t *testing.T, p *harness.Project) {
		write := func(round int) {
			p.Write("in.csv", "k,v\n"+strings.Repeat(fmt.Sprintf("%d,same\n", round), 40))
			apply(p, "write", harness.Settings[3])
		}
		rowsOf := func(set *dataset.Snapshot) (rows []int64, err error) {
			defer set.Close()
			err = set.EachRow(t.Context(), set.Fields(), func(row []schema.Value) error {
				rows = append(rows, row[0].Int.Int64())
				return nil
			})
			return rows, err
		}
		write(0)
		path, done := filepath.Join(p.Dir, "work", "set"), make(chan struct{})
		early, err := dataset.Open("set", path)
		harness.Must(t, err)
		var reader sync.WaitGroup
		defer reader.Wait()
		defer close(done)
		reader.Go(func() {
			for {
				var rows []int64
				set, err := dataset.Open("set", path)
				if err == nil {
					rows, err = rowsOf(set)
				}
				if err != nil || len(rows) != 40 || slices.Min(rows) != slices.Max(rows) {
					t.Errorf("read %v, %v", rows, err)
					return
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
		for round := 1; round <= 15; round++ {
			write(round)
		}
		rows, err := rowsOf(early)
		harness.Must(t, err)
		harness.Equal(t, make([]int64, 40), rows)
	})
}

func TestBatches(t *testing.T) {
	eachKind(t, func(t *testing.T, p *harness.Project) {
		p.Succeeds("write")
		p.Edit("# READ", `batch { key = ["day"] }`)
		reads(p, "k,v\n1,a\n3,c\n")
		p.Succeeds("read")

		p.Edit("# WRITE", `batch { key = ["day"] }`)
		p.Edit(`"overwrite"`, `"append"`)
		p.Write("in.csv", tuesday)
		p.Succeeds("write")
		p.Succeeds("write")
		p.Fails("work/set has changed", "read")
		p.Correction = "again"
		p.Fails("work/set, and they would be appended a second time", "write")
		reads(p, "k,v\n1,a\n2,x\n3,c\n")
		harness.Equal(t, 2, len(partsOf(p, "*.stripes")))
	})
}

func TestAResumeReadsTheSavedSet(t *testing.T) {
	eachKind(t, func(_ *testing.T, p *harness.Project) {
		p.Succeeds("write")
		p.Edit("# READ", `batch { key = ["day"] }`)
		p.Edit("# SOURCE", "save = true")
		p.Edit(`input = stage.first`, "input = stage.first\nmode = \"overwrite\"\nschema = schema.short\non_reject = \"fail\"")
		p.Edit(`schema "row" {`, "schema \"short\" { v = int8 }\nschema \"row\" {")
		p.Edit("v = int8", "k = decimal(1, 1)")
		p.Fails("target.back", "read")
		p.Write("in.csv", tuesday)
		p.Succeeds("write")
		p.Edit("k = decimal(1, 1)", "v = string")
		reads(p, "v\na\nc\n")
	})
}

func TestRejectsThatAreNotUTF8CanBeStored(t *testing.T) {
	eachKind(t, func(_ *testing.T, p *harness.Project) {
		p.Write("main.hcl", strings.NewReplacer(`on_reject = "fail"`, "", "source.rows", "source.rows.rejects", `"k"`, `"record"`, "input = stage.first", "input = stage.first\nselect = [\"record\"]").Replace(p.Read("main.hcl")))
		p.Edit("sort      = [\"record\"]", "")
		p.Write("in.csv", monday+"x\xff,a\n")
		p.Succeeds("write")
		reads(p, "record\n\"x\\xff,a\"\n")
	})
}

const lookupJobs = `
schema "row" {
  k = string
  v = int64
}
job "write" {
  source "file" "rows" {
    path      = "in.csv"
    schema    = schema.row
    on_reject = "fail"
  }
  target "lookup_file_set" "set" {
    input = source.rows
    path  = "work/set"
    keys  = ["k"]
  }
}
job "read" {
  source "file" "rows" {
    path      = "in.csv"
    schema    = schema.row
    select    = ["k"]
    on_reject = "fail"
  }
  source "lookup_file_set" "set" { path = "work/set" }
  stage "lookup" "found" {
    input = source.rows
    reference "row" {
      input       = source.set
      keys        = ["k"]
      on_miss     = "fail"
      on_multiple = "first"
    }
  }
  target "file" "back" {
    input = stage.found
    path  = "back.csv"
  }
}`

func TestALookupFileSetServesAtAnySetting(t *testing.T) {
	in, want := "k,v\n", "k,v\n"
	for i := range 90 {
		in, want = in+fmt.Sprintf("key %d,%d\n", i%40, i), want+fmt.Sprintf("key %d,%[1]d\n", i%40)
	}
	p := harness.NewProject(t, lookupJobs, "in.csv", in)
	for i, setting := range harness.Settings {
		apply(p, "write", setting)
		for _, other := range []int{0, i + 3, i + 7} {
			apply(p, "read", harness.Settings[other%len(harness.Settings)])
			harness.Equal(t, want, p.Read("back.csv"))
		}
	}
}

func TestAStoredIndexIsLoadedAndChecked(t *testing.T) {
	p := harness.NewProject(t, lookupJobs, "in.csv", "k,v\na,1\nb,2\nc,3\n")
	p.Succeeds("write")
	path := partsOf(p, "*.index")[0]
	index, descriptor := harness.Read(t, "", path), filepath.Join(p.Dir, "work", "set")
	other, err := dataset.Describe(descriptor)
	harness.Must(t, err)
	harness.Write(t, "", path, index[:len(index)-1]+"\x01")
	p.Fails(".index: its checksum is wrong", "read")

	// A whole index of other rows passes the checksum, so only its use can tell.
	p.Write("in.csv", "k,v\nx,1\ny,2\nz,3\n")
	p.Succeeds("write")
	reads(p, "k,v\nx,1\ny,2\nz,3\n")
	mixed, err := dataset.Describe(descriptor)
	harness.Must(t, err)
	mixed.Index = other.Index
	text, err := mixed.Encode()
	harness.Must(t, err)
	harness.Write(t, "", path, index)
	p.Write("work/set", string(text))
	p.Fails("the index does not fit the rows", "read")
}
