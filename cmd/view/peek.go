package view

import (
	"strconv"
	"strings"

	"github.com/partita-etl/partita/apply"
)

// shownCells is how much of a value a peek shows as text.
const shownCells = 60

func (p *page) peek(r apply.PeekReport) {
	p.heading("Peek at " + r.Name)
	rows := make([][]painted, 1+len(r.Rows))
	for _, name := range r.Columns {
		rows[0] = append(rows[0], p.paint(dim, name))
	}
	for i, values := range r.Rows {
		for _, value := range values {
			rows[1+i] = append(rows[1+i], p.peeked(value))
		}
	}
	p.table(rows)
}

// peeked quotes a value only where it could be misread.
func (p *page) peeked(value *string) painted {
	if value == nil {
		return p.paint(dim, "null")
	}
	text := cells.Truncate(*value, shownCells, "...")
	if quoted := strconv.Quote(text); text == "" || text == "null" || text != strings.TrimSpace(text) || len(quoted) != len(text)+2 {
		text = quoted
	}
	return plain(text)
}
