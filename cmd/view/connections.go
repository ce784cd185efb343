package view

import (
	"strings"

	"github.com/partita-etl/partita/apply/probe"
)

func (p *page) connections(results []probe.Result) {
	var rows [][]painted
	for _, r := range results {
		verdict := p.paint(green, "ok")
		if !r.OK {
			verdict = p.paint(red, "failed")
		}
		rows = append(rows, []painted{verdict, plain(r.Name), p.paint(dim, r.URL), plain(strings.Join(strings.Fields(r.Error), " "))})
	}
	p.table(rows)
}
