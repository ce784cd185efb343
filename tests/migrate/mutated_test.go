package migrate

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/plan/migrate"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/tests/harness"
)

var rounds = flag.Int("mutations", 2, "how many times each job is changed and imported")

var (
	numbers = []schema.Type{schema.Of(schema.Int8), schema.Of(schema.Int32), schema.Of(schema.Uint64), schema.Of(schema.Int64), schema.DecimalOf(12, 2), schema.DecimalOf(38, 10), schema.Of(schema.Float64)}
	texts   = []schema.Type{schema.Of(schema.String), {Kind: schema.String, Length: 20}, {Kind: schema.Char, Length: 8}}
)

// mutate changes a job in the ways that DataStage lets a designer: types, nulls, partitioning, sorts and propagation.
func mutate(j *datastage.Job, random *rand.Rand) {
	for _, s := range j.Stages {
		for _, l := range s.Inputs {
			if l.From != nil && l.From.Type == "PxDataSet" || s.Type == "PxDataSet" { // its writers must agree
				continue
			}
			l.Columns = slices.Clone(l.Columns)
			for i := range l.Columns {
				t := &l.Columns[i].Type
				if among := slices.Concat(numbers, texts); random.IntN(8) == 0 && (t.IsNumber() || t.IsString()) && l.Columns[i].Format == "" {
					*t = among[random.IntN(len(among))].OrNull(t.Nullable)
				}
				t.Nullable = t.Nullable != (random.IntN(8) == 0)
			}
			if len(l.Columns) == 0 {
				continue
			}
			key := l.Columns[random.IntN(len(l.Columns))].Name
			for _, p := range []datastage.Property{
				{Name: "Part/Col", Value: []string{"hash -key " + key, "roundrobin", "entire", "same"}[random.IntN(4)]}, {Name: "Sort", Value: "tsort -key " + key + " -desc"}, {Name: "RTColumnProp", Value: "1"},
			} {
				if random.IntN(5) == 0 {
					l.In = append(datastage.Properties{p}, l.In...)
				}
			}
		}
	}
}

// eachChanged imports each story and each public project, some times over, with a change to its jobs.
func eachChanged(t *testing.T, change func(*datastage.Job, *rand.Rand), check func(*testing.T, *datastage.Export)) {
	reads := map[string]func() (*datastage.Export, error){}
	eachStory(t, func(name, story string, _ []file) {
		_, sketch, _ := strings.Cut(story, "\n\n")
		reads[name] = func() (*datastage.Export, error) { return datastage.Parse(name, []byte(dsxOf(sketch))) }
	})
	folders, err := filepath.Glob("../../../shared/corpus/datastage/[a-z]*")
	harness.Must(t, err)
	for _, folder := range folders {
		reads[filepath.Base(folder)] = func() (*datastage.Export, error) { return datastage.Read(folder) }
	}
	for name, read := range reads {
		for round := range uint64(*rounds) {
			t.Run(fmt.Sprint(name, " ", round), func(t *testing.T) {
				export, err := read()
				harness.Must(t, err)
				for i, j := range export.Jobs {
					change(j, rand.New(rand.NewPCG(round, uint64(i))))
				}
				check(t, export)
			})
		}
	}
}

// Whatever has no gap must plan. An error of the planner's shows that the import wrote something wrong.
func TestChangedJobsPlan(t *testing.T) {
	eachChanged(t, mutate, func(t *testing.T, export *datastage.Export) {
		result, err := migrate.Import(export)
		harness.Must(t, err)
		for _, e := range result.Jobs {
			if len(e.Problems) > 0 && strings.Contains(e.Problems[0], ".hcl:") {
				t.Errorf("%s\n%s", e.Problems[0], result.Files[e.File])
			}
		}
	})
}

func thinned[T any](items []T, random *rand.Rand) []T {
	return slices.DeleteFunc(slices.Clone(items), func(T) bool { return random.IntN(8) == 0 })
}

// damage leaves a job as an unfinished design may be: without some settings, columns or links, or with stages of other types.
func damage(j *datastage.Job, random *rand.Rand) {
	types := strings.Fields(`PxSequentialFile PxDataSet CSeqFileStage CHashedFileStage CTransformerStage PxModify PxCopy PxFilter PxSwitch PxFunnel PxSort PxRemDup PxAggregator PxJoin PxLookup PxMerge
		PxChangeCapture PxChangeApply PxDifference PxSCD PxHead PxSample PxPeek PxRowGenerator PxColumnGenerator PxSurrogateKeyGeneratorN PxChecksum PxPivot PxColumnImport PxColumnExport
		OracleConnectorPX ContainerStage ContainerEdge CJobActivity CStartLoopActivity CEndLoopActivity CExceptionHandler CSequencer CNotificationActivity CWaitForFileActivity CRoutineActivity`)
	for _, s := range j.Stages {
		if s.Properties = thinned(s.Properties, random); random.IntN(6) == 0 {
			s.Type = types[random.IntN(len(types))]
		}
		for _, l := range slices.Clone(s.Outputs) {
			switch l.In, l.Out, l.Columns = thinned(l.In, random), thinned(l.Out, random), thinned(l.Columns, random); random.IntN(20) {
			case 0:
				l.Columns = nil
			case 1:
				l.From, s.Outputs = nil, slices.DeleteFunc(s.Outputs, func(other *datastage.Link) bool { return other == l })
			case 2:
				l.Kind = datastage.LinkKind(1 + random.IntN(3))
			}
		}
	}
}

func TestUnfinishedJobsAreImported(t *testing.T) { eachChanged(t, damage, translatesSoundly) }
