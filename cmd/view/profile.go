package view

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/partita-etl/partita/apply"
)

func (p *page) profile(r *apply.Report) {
	if r.Profile == nil {
		if r.Spilled > 0 {
			p.line("\n%s did not fit in memory, and went through the scratch folder.", size(r.Spilled))
		}
		return
	}
	var rows [][]painted
	add := func(cells ...string) {
		row := make([]painted, len(cells))
		for i, cell := range cells {
			row[i] = plain(cell)
		}
		rows = append(rows, row)
	}
	add("stage", "seconds", "memory", "spilled", "skew")
	for _, s := range r.Profile {
		skew := "-"
		if s.Skew > 0 {
			skew = fmt.Sprintf("%.2f", s.Skew)
		}
		add(s.Name, fmt.Sprintf("%.3f", s.Seconds), size(s.PeakMemory), size(s.Spilled), skew)
	}
	add("the whole run", fmt.Sprintf("%.3f", r.Seconds), size(r.PeakMemory), size(r.Spilled), "-")
	p.heading("Where the time and memory went")
	p.table(rows, 1, 2, 3, 4)
}

func size(bytes int64) string {
	if bytes == 0 {
		return "-"
	}
	return humanize.IBytes(uint64(bytes))
}
