package jobs

import (
	"errors"
	"flag"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/score"
	"github.com/partita-etl/partita/tests/harness"
)

var mutations = flag.Int("mutations", 25, "how many slips to try in each project")

var (
	settingLine = regexp.MustCompile(`(?m)^ +\w+ += .*\n`)
	quotedWord  = regexp.MustCompile(`"\w+"`)
	bareWord    = regexp.MustCompile(`\b(?:stage|source)\.[\w.]+|\b(?:u?int\d+|float\d+|string|date|timestamp|bool)\b|\b\d+\b`)
)

// slip makes one mistake of the kind that people make: a line left out or doubled elsewhere, or one word for another.
func slip(r *rand.Rand, source string) string {
	pattern := pickFrom(r, settingLine, settingLine, quotedWord, quotedWord, bareWord)
	places := pattern.FindAllStringIndex(source, -1)
	at, other := pickFrom(r, places...), pickFrom(r, places...)
	replacement := source[other[0]:other[1]]
	if pattern == settingLine {
		replacement = pickFrom(r, "", "", source[at[0]:at[1]]+replacement)
	}
	return source[:at[0]] + replacement + source[at[1]:]
}

// A job with a slip may be refused, or fail, or run; it must never meet a bug.
func TestSlipsMeetNoBug(t *testing.T) {
	archives, err := filepath.Glob("testdata/*.txtar")
	harness.Must(t, err)
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			t.Parallel()
			p := unpack(t, archive)
			source := harness.Read(t, p.dir, "main.hcl")
			for seed := range uint64(*mutations) {
				r := rand.New(rand.NewPCG(seed, 1))
				slipped := slip(r, source)
				if err := flow.Guarded(func() error { return p.try(t, slipped, pickFrom(r, harness.Settings...)) }); errors.Is(err, flow.ErrBug) {
					was, now := strings.Split(source, "\n"), strings.Split(slipped, "\n")
					line := slices.IndexFunc(now, func(line string) (differs bool) { differs, was = line != was[0], was[1:]; return differs })
					t.Fatalf("seed %d, where line %d is %s: %v", seed, line+1, now[line], err)
				}
			}
		})
	}
}

func (p *project) try(t *testing.T, source string, setting harness.Setting) (failures error) {
	module, options := harness.Load(t, harness.Source(source))
	options.Partitions, options.Unoptimized, options.Complete = setting.Partitions, setting.Unoptimized, true
	for _, job := range module.Jobs.All {
		planned, _, err := plan.Build(module, job, options)
		if planned != nil && err == nil {
			score.Of(planned)
			_, err = apply.Run(t.Context(), planned, apply.Options{Tuning: setting.Tuning, Dir: p.dir, Memory: 1 << 30})
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
