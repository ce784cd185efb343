package view

import (
	_ "embed"
	"html/template"
	"io"
	"strings"

	"github.com/partita-etl/partita/plan/migrate"
)

// Import is the report on a migration.
type Import struct {
	*migrate.Report
	Folder string // that the project was written to, if any
	Files  int
}

// remarks is one of an entry's lists, under its heading.
type remarks struct {
	Heading string
	Items   []string
}

func remarksOn(e *migrate.Entry) (all []remarks) {
	joined := func(items []string) []string {
		return strings.FieldsFunc(strings.Join(items, ", "), func(r rune) bool { return r == 0 })
	}
	for _, r := range []remarks{
		{"problem", e.Problems}, {"missing", joined(e.MissingJobs)}, {"$PROJDEF", joined(e.Unresolved)}, {"needs a value", joined(e.Values)}, {"needs a secret", joined(e.Secrets)},
		{"finding", e.Findings}, {"assumes", e.Assumptions},
	} {
		if len(r.Items) > 0 {
			all = append(all, r)
		}
	}
	return all
}

// Totals returns the report's last lines.
func (i *Import) Totals() []string {
	lines := []string{"Converted: " + i.Tally(func(*migrate.Entry) bool { return true }).String() + " of all jobs and sequences."}
	if covered := i.Tally((*migrate.Entry).Covered); covered.Of != len(i.Jobs) {
		lines = append(lines, "Of the parallel jobs and sequences that use only stages we have, and nothing that the export lacks: "+covered.String()+".")
	}
	for _, kind := range []struct {
		heading string
		of      func(*migrate.Entry) []string
	}{{"Stages that we lack", func(e *migrate.Entry) []string { return e.UnsupportedStages }}, {"Missing from the export", func(e *migrate.Entry) []string { return e.MissingJobs }}} {
		var parts []string
		for _, o := range i.Obstacles(kind.of) {
			parts = append(parts, o.Name+" ("+count(int64(o.Jobs), "job")+")")
		}
		if parts != nil {
			lines = append(lines, kind.heading+": "+strings.Join(parts, ", ")+".")
		}
	}
	return append(lines, i.Notes...)
}

// Entries returns the jobs, and then the shared containers.
func (i *Import) Entries() []*migrate.Entry {
	return append(i.Jobs[:len(i.Jobs):len(i.Jobs)], i.Containers...)
}

func (p *page) imported(i *Import) {
	for _, e := range i.Entries() {
		status := p.paint(green, string(e.Status))
		if e.Status != migrate.Converted {
			status = p.paint(red, string(e.Status))
		}
		p.line("%s  %s  %s, %s, %s complexity", p.paint(bold, e.Name), status, string(e.Kind), count(int64(e.Complexity.Stages), "stage"), e.Complexity.Level)
		for _, r := range remarksOn(e) {
			for _, item := range r.Items {
				p.line("  %s %s", p.paint(dim, r.Heading+":"), item)
			}
		}
		p.line("")
	}
	for _, line := range i.Totals() {
		p.line("%s", line)
	}
	if i.Folder != "" {
		p.line("Wrote %s to %s.", count(int64(i.Files), "file"), i.Folder)
	}
}

//go:embed web/import.html
var importTemplate string

// html writes a page that loads nothing, and runs no script.
func (i *Import) html(out io.Writer) error {
	page, err := template.New("import").Funcs(template.FuncMap{"remarks": remarksOn}).Parse(importTemplate)
	if err != nil {
		return err
	}
	return page.Execute(out, i)
}
