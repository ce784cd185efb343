package view

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/compare"
	"github.com/partita-etl/partita/apply/verdict"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/infer"
	"github.com/partita-etl/partita/plan/migrate"
	"github.com/partita-etl/partita/plan/score"
)

type jsonHead struct {
	FormatVersion int              `json:"format_version"`
	OK            bool             `json:"ok"`
	Error         string           `json:"error,omitempty"`
	Fix           string           `json:"fix,omitempty"`
	Jobs          *int             `json:"jobs,omitempty"`
	Diagnostics   []jsonDiagnostic `json:"diagnostics"`
	Notes         []string         `json:"notes,omitempty"`
	*lang.Fetched
	Review
	Parts    []json.RawMessage `json:"parts,omitempty"`
	Inferred *infer.Result     `json:"schema,omitempty"`
}

// json returns the head and the main finding, whose fields stand side by side.
func (r *Result) json() any {
	head := jsonHead{formatVersion, r.OK, r.Error, r.Fix, r.Jobs, []jsonDiagnostic{}, r.Notes, r.Fetched, r.Review, nil, r.Inferred}
	for _, d := range r.Diagnostics {
		head.Diagnostics = append(head.Diagnostics, diagnosticJSON(d))
	}
	for _, part := range r.Parts {
		var text bytes.Buffer
		_ = encode(&text, part.json()) // it is plain data
		head.Parts = append(head.Parts, text.Bytes())
	}
	switch {
	case r.Verdict != nil:
		return struct {
			jsonHead
			*verdict.Verdict
		}{head, r.Verdict}
	case r.Compared != nil:
		return struct {
			jsonHead
			*compare.Result
		}{head, r.Compared}
	case r.Import != nil:
		return struct {
			jsonHead
			Jobs []*migrate.Entry `json:"jobs"` // in place of the head's count
			*migrate.Report
		}{head, r.Import.Jobs, r.Import.Report}
	case r.Report != nil:
		return struct {
			jsonHead
			*apply.Report
		}{head, r.Report}
	case r.Sequence != nil:
		return struct {
			jsonHead
			*apply.SequenceReport
		}{head, r.Sequence}
	case r.SequenceScore != nil:
		return struct {
			jsonHead
			*score.Sequence
		}{head, r.SequenceScore}
	case r.Set != nil:
		return struct {
			jsonHead
			*Set
		}{head, r.Set}
	case r.Runs != nil:
		return struct {
			jsonHead
			*Runs
		}{head, r.Runs}
	}
	return struct {
		jsonHead
		*score.Score
	}{head, r.Score}
}

func encode(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
