// Package view prints what commands find, as text or as JSON.
package view

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/cases"
	"github.com/partita-etl/partita/apply/cluster"
	"github.com/partita-etl/partita/apply/compare"
	"github.com/partita-etl/partita/apply/probe"
	"github.com/partita-etl/partita/apply/release"
	"github.com/partita-etl/partita/apply/verdict"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/diff"
	"github.com/partita-etl/partita/plan/infer"
	"github.com/partita-etl/partita/plan/lineage"
	"github.com/partita-etl/partita/plan/score"
)

// formatVersion changes when a field of the JSON changes its meaning or goes.
const formatVersion = 1

// Format is how a result is printed.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	SARIF    Format = "sarif"
	HTML     Format = "html"
)

// Review is what the commands for reviewing, checking and promoting find.
type Review struct {
	Diff         *diff.Diff          `json:"diff,omitempty"`
	Traces       []lineage.Trace     `json:"lineage,omitempty"`
	Tests        []*cases.Result     `json:"tests,omitempty"`
	Promotion    *release.Promotion  `json:"promotion,omitempty"`
	Environments []release.Standing  `json:"environments,omitempty"`
	Connections  []probe.Result      `json:"connections,omitempty"`
	Files        []string            `json:"files,omitempty"` // that are written, or would be
	Said         string              `json:"message,omitempty"`
	Schedules    []cluster.Scheduled `json:"schedules,omitempty"`
	Build        *Build              `json:"build,omitempty"`
}

// Result is all that a command has to say.
type Result struct {
	OK          bool
	Diagnostics diag.List
	Folder      string    // the project's, if it is under the working one
	Parts       []*Result // one for each of several jobs and sequences
	Drawing     *Drawing
	Review
	Sources       map[string][]byte
	Error, Fix    string
	Notes         []string // that are about no place in the source
	Set           *Set
	Jobs          *int // that validate checked
	Sequences     int
	Score         *score.Score
	SequenceScore *score.Sequence
	Report        *apply.Report
	Sequence      *apply.SequenceReport
	Runs          *Runs
	Verdict       *verdict.Verdict
	Fetched       *lang.Fetched
	Inferred      *infer.Result
	Compared      *compare.Result
	Import        *Import
}

// Print writes the result. As text, problems go to stderr; as JSON, everything is one object on stdout.
func (r *Result) Print(stdout, stderr *os.File, format Format) error {
	switch format {
	case JSON:
		return encode(stdout, r.json())
	case SARIF:
		return encode(stdout, r.sarif())
	case Markdown:
		_, err := stdout.WriteString(r.markdown())
		return err
	}
	problems, results := newPage(stderr), newPage(stdout)
	for _, d := range r.Diagnostics {
		problems.diagnostic(d, r.Sources)
	}
	for _, note := range r.Notes {
		problems.line("%s: %s", problems.paint(cyan, "note"), note)
	}
	if slices.ContainsFunc(r.Diagnostics, func(d *diag.Diagnostic) bool {
		return d.Code == diag.ImplicitPartitioning || d.Code == diag.ImplicitSort
	}) && r.Said == "" {
		problems.line("%s: partita fix writes implicit partitioners and sorts into the source, once it has no other errors", problems.paint(cyan, "note"))
	}
	errors, warnings := r.countDiagnostics()
	if errors > 0 {
		problems.line("%s, %s.", count(errors, "error"), count(warnings, "warning"))
	}
	if r.Error != "" {
		first, rest, more := strings.Cut(strings.TrimSpace(r.Error), "\n")
		if problems.line("%s: %s", problems.paint(red, "error"), first); r.Fix != "" {
			problems.line("  %s %s", problems.paint(cyan, "fix:"), r.Fix)
		}
		if more {
			problems.line("%s", rest)
		}
	}
	if format == HTML && r.Drawing != nil && r.OK {
		return cmp.Or(problems.flush(), r.Drawing.html(stdout))
	}
	if format == HTML && r.Import != nil {
		return cmp.Or(problems.flush(), r.Import.html(stdout))
	}
	results.result(r, warnings)
	if r.Sequence != nil || r.Parts != nil { // the error is the last word on it
		return cmp.Or(results.flush(), problems.flush())
	}
	return cmp.Or(problems.flush(), results.flush())
}

// Standing returns that of the job or the sequence that was applied, or nil.
func (r *Result) Standing() *apply.Standing {
	if r.Report != nil {
		return &r.Report.Standing
	} else if r.Sequence != nil {
		return &r.Sequence.Standing
	}
	return nil
}

// Diagnostics returns some as plain text.
func Diagnostics(diags diag.List, sources map[string][]byte) string {
	var p page
	for _, d := range diags {
		p.diagnostic(d, sources)
	}
	return strings.TrimSpace(p.String())
}

func (p *page) review(r *Review) {
	switch {
	case r.Diff != nil:
		p.diff(r.Diff)
	case r.Tests != nil:
		p.tests(r.Tests)
	}
	p.traces(r.Traces)
	p.connections(r.Connections)
	p.environments(r.Environments)
	p.schedules(r.Schedules)
	p.build(r.Build)
	if r.Promotion != nil {
		p.promotion(r.Promotion)
	}
	for _, line := range append(slices.Clip(r.Files), r.Said) {
		if line != "" {
			p.line("%s", line)
		}
	}
}

func (p *page) result(r *Result, warnings int64) {
	p.review(&r.Review)
	for i, part := range r.Parts {
		if i > 0 {
			p.line("")
		}
		p.result(part, 0)
	}
	switch {
	case r.Score != nil:
		p.score(r.Score)
	case r.Report != nil:
		p.report(r.Report)
	case r.SequenceScore != nil:
		p.sequenceScore(r.SequenceScore)
	case r.Sequence != nil:
		p.sequenceReport(r.Sequence, r.OK)
	case r.Runs != nil:
		p.runs(r.Runs)
	case r.Set != nil:
		p.set(r.Set)
	case r.Compared != nil:
		p.comparison(r.Compared)
	case r.Import != nil:
		p.imported(r.Import)
	case r.Verdict != nil:
		p.verdict(r.Verdict)
	case r.Inferred != nil:
		p.line("%s", strings.TrimSpace(r.Inferred.HCL))
	case r.Fetched != nil:
		p.fetched(r.Fetched)
	case r.Jobs != nil && r.OK && r.Sequences > 0:
		p.line("Valid: %s, %s, %s.", count(int64(*r.Jobs), "job"), count(int64(r.Sequences), "sequence"), count(warnings, "warning"))
	case r.Jobs != nil && r.OK:
		p.line("Valid: %s, %s.", count(int64(*r.Jobs), "job"), count(warnings, "warning"))
	}
}

func (r *Result) countDiagnostics() (errors, warnings int64) {
	for _, d := range r.Diagnostics {
		if d.Warning {
			warnings++
		} else {
			errors++
		}
	}
	return errors, warnings
}
