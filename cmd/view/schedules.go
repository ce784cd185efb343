package view

import (
	"strings"

	"github.com/partita-etl/partita/apply/cluster"
)

func (p *page) schedules(all []cluster.Scheduled) {
	var rows [][]painted
	for _, s := range all {
		var next []string
		for _, due := range s.Next {
			next = append(next, due.UTC().Format("2006-01-02 15:04 UTC"))
		}
		rows = append(rows, []painted{plain(s.Address), plain(s.Change), p.paint(dim, prefixed("next: ", strings.Join(next, ", ")))})
	}
	if rows != nil {
		p.line("%s", p.paint(bold, "Schedules in Temporal"))
		p.table(rows)
	}
}
