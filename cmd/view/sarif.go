package view

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/diff"
)

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	ColumnKind string        `json:"columnKind"`
	Results    []sarifResult `json:"results"`
}

type sarifRule struct {
	ID          string    `json:"id"`
	Description sarifText `json:"shortDescription"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	Rule      string          `json:"ruleId"`
	Level     string          `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region sarifRegion `json:"region"`
	} `json:"physicalLocation"`
}

type sarifRegion struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn"`
	EndLine     int `json:"endLine"`
	EndColumn   int `json:"endColumn"`
}

// In a SARIF message, brackets would make a link.
var unlinked = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

func (r *Result) sarif() sarifLog {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Rules = "Partita", []sarifRule{}
	add := func(rule sarifRule, level, message string, at hcl.Range) {
		if !slices.Contains(driver.Rules, rule) {
			driver.Rules = append(driver.Rules, rule)
		}
		result := sarifResult{Rule: rule.ID, Level: level, Message: sarifText{unlinked.Replace(message)}}
		if _, inProject := r.Sources[at.Filename]; inProject {
			var l sarifLocation
			l.Physical.Artifact.URI = (&url.URL{Path: path.Join(r.Folder, at.Filename)}).String()
			l.Physical.Region = sarifRegion{at.Start.Line, at.Start.Column, at.End.Line, at.End.Column}
			result.Locations = []sarifLocation{l}
		}
		run.Results = append(run.Results, result)
	}
	for _, d := range r.Diagnostics {
		level, _ := severity(d)
		add(sarifRule{string(d.Code), sarifText{diag.Meaning(d.Code)}}, level, d.Message+prefixed(". ", d.Fix), d.Range)
	}
	if r.Error != "" {
		add(sarifRule{"failure", sarifText{"The command failed."}}, "error", r.Error, hcl.Range{})
	}
	if r.Diff != nil {
		for _, u := range append(slices.Clip(r.Diff.Units), &diff.Unit{Name: "environment", Changes: r.Diff.Values}) {
			for _, c := range u.Changes {
				level := [...]string{"note", "note", "warning", "error"}[c.Class]
				message := u.Name + prefixed(" ", c.Where) + ": " + string(new(page).change(c))
				add(sarifRule{strings.ReplaceAll(c.Class.String(), " ", "-"), sarifText{"A change of the class " + c.Class.String() + "."}}, level, message, c.At)
			}
		}
	}
	return sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}
}
