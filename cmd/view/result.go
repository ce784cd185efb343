// Package view prints what commands find, as text or as JSON.
package view

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"strings"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/verdict"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/infer"
	"github.com/partita-etl/partita/plan/score"
)

// formatVersion changes when a field of the JSON changes its meaning or goes.
const formatVersion = 1

// Result is all that a command has to say.
type Result struct {
	OK            bool
	Diagnostics   diag.List
	Sources       map[string][]byte
	Error         string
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
}

// Print writes the result. As text, problems go to stderr; as JSON, everything is one object on stdout.
func (r *Result) Print(stdout, stderr *os.File, asJSON bool) error {
	if asJSON {
		return r.printJSON(stdout)
	}
	problems, results := newPage(stderr), newPage(stdout)
	for _, d := range r.Diagnostics {
		problems.diagnostic(d, r.Sources)
	}
	for _, note := range r.Notes {
		problems.line("%s: %s", problems.paint(cyan, "note"), note)
	}
	errors, warnings := r.countDiagnostics()
	if errors > 0 {
		problems.line("%s, %s.", count(errors, "error"), count(warnings, "warning"))
	}
	if r.Error != "" {
		first, rest, more := strings.Cut(strings.TrimSpace(r.Error), "\n")
		if problems.line("%s: %s", problems.paint(red, "error"), first); more {
			problems.line("%s", rest)
		}
	}
	switch {
	case r.Score != nil:
		results.score(r.Score)
	case r.Report != nil:
		results.report(r.Report)
	case r.SequenceScore != nil:
		results.sequenceScore(r.SequenceScore)
	case r.Sequence != nil:
		results.sequenceReport(r.Sequence, r.OK)
	case r.Runs != nil:
		results.runs(r.Runs)
	case r.Set != nil:
		results.set(r.Set)
	case r.Verdict != nil:
		results.verdict(r.Verdict)
	case r.Inferred != nil:
		results.line("%s", strings.TrimSpace(r.Inferred.HCL))
	case r.Fetched != nil:
		results.fetched(r.Fetched)
	case r.Jobs != nil && r.OK && r.Sequences > 0:
		results.line("Valid: %s, %s, %s.", count(int64(*r.Jobs), "job"), count(int64(r.Sequences), "sequence"), count(warnings, "warning"))
	case r.Jobs != nil && r.OK:
		results.line("Valid: %s, %s.", count(int64(*r.Jobs), "job"), count(warnings, "warning"))
	}
	if r.Sequence != nil { // the error is the last word on it
		return cmp.Or(results.flush(), problems.flush())
	}
	return cmp.Or(problems.flush(), results.flush())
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

type jsonHead struct {
	FormatVersion int              `json:"format_version"`
	OK            bool             `json:"ok"`
	Error         string           `json:"error,omitempty"`
	Jobs          *int             `json:"jobs,omitempty"`
	Diagnostics   []jsonDiagnostic `json:"diagnostics"`
	Notes         []string         `json:"notes,omitempty"`
	*lang.Fetched
	Inferred *infer.Result `json:"schema,omitempty"`
}

func (r *Result) printJSON(out io.Writer) error {
	head := jsonHead{formatVersion, r.OK, r.Error, r.Jobs, []jsonDiagnostic{}, r.Notes, r.Fetched, r.Inferred}
	for _, d := range r.Diagnostics {
		head.Diagnostics = append(head.Diagnostics, diagnosticJSON(d))
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	switch {
	case r.Verdict != nil:
		return encoder.Encode(struct {
			jsonHead
			*verdict.Verdict
		}{head, r.Verdict})
	case r.Report != nil:
		return encoder.Encode(struct {
			jsonHead
			*apply.Report
		}{head, r.Report})
	case r.Sequence != nil:
		return encoder.Encode(struct {
			jsonHead
			*apply.SequenceReport
		}{head, r.Sequence})
	case r.SequenceScore != nil:
		return encoder.Encode(struct {
			jsonHead
			*score.Sequence
		}{head, r.SequenceScore})
	case r.Set != nil:
		return encoder.Encode(struct {
			jsonHead
			*Set
		}{head, r.Set})
	case r.Runs != nil:
		return encoder.Encode(struct {
			jsonHead
			*Runs
		}{head, r.Runs})
	}
	return encoder.Encode(struct {
		jsonHead
		*score.Score
	}{head, r.Score})
}
