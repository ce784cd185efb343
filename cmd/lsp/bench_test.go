package lsp

import (
	"fmt"
	"strings"
	"testing"
)

const benchStages = arranged + `stage "lookup" "placed" {
    input = stage.latest
    reference "who" {
      input     = source.customers
      partition = entire
      keys      = { customer = "code" }
      on_miss   = "continue"
    }
  }
  stage "transformer" "clean" {
    input = stage.placed
    columns { area = "upper(trim(regi‸on ?? ''))" }
  }
  stage "aggregator" "totals" {
    input     = stage.clean
    partition = hash("area")
    keys      = ["area"]
    columns { orders = "count()" }
  }
  target "file" "out" {
    input = stage.totals
    path  = "out/load.csv"
  }`

func benchJob(n int) string {
	return strings.ReplaceAll(inJob(benchStages), "load", fmt.Sprint("load", n))
}

// eachProject has a small one and a large one. Each job has 7 stages and a file of its own, and a sequence runs every 20.
func eachProject(b *testing.B, run func(*testing.B, *editor)) {
	for _, jobs := range []int{5, 1000} {
		b.Run(fmt.Sprintf("jobs=%d", jobs), func(b *testing.B) {
			files, steps := []string{"shared.hcl", shared}, ""
			for n := range jobs {
				files = append(files, fmt.Sprintf("jobs/%d.hcl", n), strings.Replace(benchJob(n), caret, "", 1))
				if steps += fmt.Sprintf("step \"job\" \"s%d\" {\njob = job.load%[1]d\nparameters = { day = param.day }\n}\n", n); n%20 == 19 || n == jobs-1 {
					files, steps = append(files, fmt.Sprintf("sequences/%d.hcl", n), strings.Replace(inSequence(steps), "nightly", fmt.Sprint("nightly", n), 1)), ""
				}
			}
			e := start(b, files...)
			e.edit("jobs/0.hcl", benchJob(0))
			e.shows()
			run(b, e)
		})
	}
}

// BenchmarkKeystroke is the time from an edit to the diagnostics of that file.
func BenchmarkKeystroke(b *testing.B) {
	eachProject(b, func(b *testing.B, e *editor) {
		texts := []string{benchJob(0), strings.Replace(benchJob(0), caret, "x", 1)}
		for i := 1; b.Loop(); i++ {
			e.edit("jobs/0.hcl", texts[i%2])
			equal(b, i%2, len(e.checked("jobs/0.hcl").Diagnostics))
		}
	})
}

// BenchmarkKeystrokeInASchema is the time from an edit that breaks or mends every job to the diagnostics of them all.
func BenchmarkKeystrokeInASchema(b *testing.B) {
	eachProject(b, func(b *testing.B, e *editor) {
		texts := []string{shared, strings.Replace(shared, "region", "regio", 1)}
		for i := 1; b.Loop(); i++ {
			e.edit("shared.hcl", texts[i%2])
			if !e.await(func() bool { return len(e.diagnostics["jobs/0.hcl"].Diagnostics) == i%2 }) { // an open file's come last
				b.Fatal("the jobs were not checked")
			}
		}
	})
}

// BenchmarkCompletion is the time from an edit to the columns and functions for its place.
func BenchmarkCompletion(b *testing.B) {
	eachProject(b, func(b *testing.B, e *editor) {
		for b.Loop() {
			equal(b, "customer", e.complete("jobs/0.hcl", benchJob(0))[0].Label)
		}
	})
}
