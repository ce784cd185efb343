package view

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/partita-etl/partita/apply/verdict"
)

func (p *page) verdict(v *verdict.Verdict) {
	if v.Failure != nil {
		return
	}
	p.line("%s %s, in %.2f s", p.paint(bold, "Compared job "+v.Job+" with DuckDB"), runsOn(v.Environment, v.Partitions), v.Seconds)
	var links [][]painted
	for _, l := range v.Links {
		finding := p.paint(green, "equal")
		if !l.Equal {
			finding = p.paint(red, "differs") + plain("; DuckDB has "+humanize.Comma(l.OracleRows))
		}
		links = append(links, []painted{plain(l.Name), plain(humanize.Comma(l.EngineRows)), finding})
	}
	if len(links) > 0 {
		p.heading("Rows on each link")
		p.table(links, 1)
	}
	p.unverified(v.Unverified)
	switch {
	case v.Difference != nil:
		p.difference(v.Difference)
	case len(v.Unverified) > 0:
		p.line("\n%s", p.paint(green, "The engine and DuckDB agree on all that was verified."))
	default:
		p.line("\n%s", p.paint(green, "The engine and DuckDB agree."))
	}
}

// unverified says each thing once, with the stages that it concerns.
func (p *page) unverified(all []verdict.Unverified) {
	var rows [][]painted
	for i, u := range all {
		if slices.IndexFunc(all, func(other verdict.Unverified) bool { return other.What == u.What }) < i {
			continue
		}
		var stages []string
		for _, other := range all {
			if other.What == u.What {
				stages = append(stages, other.Stage)
			}
		}
		rows = append(rows, []painted{p.paint(yellow, u.What) + plain(": "+strings.Join(stages, ", "))})
	}
	p.section("Unverified", rows)
}

func (p *page) difference(d *verdict.Difference) {
	p.heading("The first difference is at " + d.Stage)
	if d.Link == "" {
		p.line("  %s", d.Cause)
		return
	}
	p.line("  %s: %s\n", d.Link, d.Cause)
	rows := [][]painted{{"", p.paint(dim, strings.Join(d.Columns, ","))}}
	oneLine := strings.NewReplacer("\n", `\n`, "\r", `\r`)
	for _, row := range d.Engine {
		rows = append(rows, []painted{p.paint(red, "engine"), plain(oneLine.Replace(row))})
	}
	for _, row := range d.Oracle {
		rows = append(rows, []painted{p.paint(green, "DuckDB"), plain(oneLine.Replace(row))})
	}
	p.table(rows, -1)
}
