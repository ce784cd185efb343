// Package reference writes the reference pages from the specs, and checks their examples.
// After changing a spec, run: go test ./tests/reference -update
package reference

import (
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/rowexpr"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/tests/harness"
)

var update = flag.Bool("update", false, "rewrite the reference pages")

const generated = "<!-- Generated from the specs by: go test ./tests/reference -update -->\n\n"

func TestPagesAreCurrent(t *testing.T) {
	for name, page := range map[string]string{"stages.md": stagesPage(), "steps.md": stepsPage(), "functions.md": functionsPage(), "diagnostics.md": diagnosticsPage()} {
		if *update {
			harness.Write(t, "../../docs", name, generated+page)
		}
		if harness.Read(t, "../../docs", name) != generated+page {
			t.Errorf("docs/%s is stale; run go test ./tests/reference -update", name)
		}
	}
}

func row(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func tableHead(titles ...string) string {
	return row(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}

func code(text string) string { return "`" + text + "`" }

func stagesPage() string {
	page := "# Stages\n\n[Partitioning and order](partitioning.md) explains `partition`, `sort` and `collect`, and [Rejects](rejects.md) the `.rejects` output.\n" +
		"Any stage can [waive a warning](language.md#waiving-a-warning).\n\n" +
		"The examples read `source.orders` and `source.customers`, which have these schemas:\n\n```hcl\n" + sampleSchemas + "```\n"
	const often = 12
	settingsOf := func(kind *stage.Kind) []lang.Setting { return lang.SettingsOf(reflect.TypeOf(kind.New()).Elem()) }
	uses, common := map[string]int{}, ""
	for _, kind := range stage.Kinds {
		for _, s := range settingsOf(kind) {
			own := settingRows([]lang.Setting{s}, "")
			if uses[own]++; uses[own] == often {
				common += own
			}
		}
	}
	page += "\n## Common settings\n\nEach kind lists those that it takes.\n\n" + tableHead("Setting", "Value", "Meaning") + common
	for _, kind := range stage.Kinds {
		var rows string
		var shared []string
		for _, s := range settingsOf(kind) {
			if own := settingRows([]lang.Setting{s}, ""); uses[own] < often {
				rows += own
			} else if own != "" {
				shared = append(shared, code(s.Name))
			}
		}
		if page += fmt.Sprintf("\n## %s %q\n\n%s\n\n```hcl\n%s\n```\n", kind.Role, kind.Name, kind.Doc, kind.Example); rows != "" {
			page += "\n" + tableHead("Setting", "Value", "Meaning") + rows
		}
		page += "\n[Common settings](#common-settings): " + strings.Join(shared, ", ") + ".\n"
	}
	return page
}

func stepsPage() string {
	settingsOf := func(spec reflect.Type, common bool) string {
		shared := lang.SettingsOf(reflect.TypeFor[sequence.Common]())
		return tableHead("Setting", "Value", "Meaning") + settingRows(slices.DeleteFunc(slices.Clone(lang.SettingsOf(spec)), func(s lang.Setting) bool {
			return !common && slices.ContainsFunc(shared, func(c lang.Setting) bool { return c.Name == s.Name })
		}), "")
	}
	page := "# Steps, connections and clusters\n\n[Sequences](sequences.md) explains how steps follow each other.\n\n## Every step\n\n" + settingsOf(reflect.TypeFor[sequence.Common](), true)
	for _, kind := range sequence.Kinds() {
		page += fmt.Sprintf("\n## step %q\n\n%s\n\n```hcl\n%s\n```\n\n", kind.Name, kind.Doc, kind.Example) + settingsOf(reflect.TypeOf(kind.New()).Elem(), false)
	}
	return page + "\n## connection\n\nA [database](databases.md#connections) or a mail server. It can read parameter sets.\n\n" + settingsOf(reflect.TypeFor[lang.Server](), true) +
		"\n## cluster\n\nAn environment's [cluster](cluster.md). It can read parameter sets.\n\n" + settingsOf(reflect.TypeFor[lang.Cluster](), true) +
		"\n## schedule\n\nWhen a cluster [starts a job or a sequence](cluster.md#schedules).\n\n" + settingsOf(reflect.TypeFor[lang.Schedule](), true)
}

func settingRows(settings []lang.Setting, within string) (rows string) {
	for _, s := range settings {
		if s.Name == "waive" { // every stage has it, so the page says so once
			continue
		}
		rows += row(code(within+s.Name), s.Takes(), s.Doc) + settingRows(s.Nested, within+s.Name+".")
	}
	return rows
}

func functionsPage() string {
	page := "# Functions\n\nA null argument gives null, unless the entry says otherwise. [Values and expressions](expressions.md) has the rules of types and arithmetic.\n"
	family := ""
	for _, f := range expr.Functions() {
		if f.Family != family {
			family = f.Family
			page += "\n## " + family + "\n\n" + tableHead("Function", "Meaning", "Example", "Gives")
		}
		page += row(code(f.Signature()), f.Doc, code(f.Example), code(f.Gives))
	}
	page += "\n## Place\n\nThese stand in a transformer.\n\n" + tableHead("Function", "Meaning", "Example")
	for _, f := range rowexpr.PlaceFunctions {
		page += row(code(f.Signature), f.Doc, code(f.Example))
	}
	page += "\n## Aggregate\n\nThese stand in an aggregator or a transformer. All but `first` and `last` skip nulls; with no values, all but the counts give null. " +
		"In the examples, `x` is " + sampleValuesInWords + ".\n\n" + tableHead("Function", "Meaning", "Example", "Gives")
	for _, f := range aggregate.Functions {
		page += row(code(f.Signature), f.Doc, code(f.Example), code(f.Gives))
	}
	return page
}

func diagnosticsPage() string {
	page := "# Diagnostics\n\n`validate`, `plan` and `apply` report every mistake in one pass, each with its code, its line and a fix. " +
		"`--strict`, or `strict = true` in an environment, makes warnings errors.\n\n" + tableHead("Code", "Level", "When")
	for _, c := range diag.Codes {
		page += row(code(string(c.Code)), c.Level, c.When)
	}
	return page
}
