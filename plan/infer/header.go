package infer

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/schema"
)

// headRows is how many rows show where a file's header is.
const headRows = 100

// maxTitles is how many rows the readers pass over on their way to the header.
const maxTitles = 19

func filled(row []string) (n int) {
	for _, value := range row {
		if strings.TrimSpace(value) != "" {
			n++
		}
	}
	return n
}

// isData reports whether a text is a value of some type other than a string.
func isData(text string) bool {
	var e evidence
	var c Column
	e.add([]byte(text), untyped)
	e.conclude(&c, 1)
	return e.started && (c.Type.Kind != schema.String || c.Note != "")
}

// findHeader returns how many of a file's first rows are titles, and whether the next names the columns.
func (i *inference) findHeader(head [][]string) (titles int, hasHeader bool) {
	if i.stated("header") == "false" {
		return 0, false
	}
	most := 0
	for _, row := range head {
		most = max(most, filled(row))
	}
	// A header names most columns, and a title does not.
	titles = slices.IndexFunc(head, func(row []string) bool { return 2*filled(row) > most })
	if titles < 0 || titles > maxTitles || i.verbatim {
		titles = 0
	}
	if i.stated("header") != "true" && !i.namesColumns(head[titles], head[titles+1:]) {
		return 0, false
	}
	if titles > 0 {
		i.note("What stands above the header, from %s on, is taken for a title.", shown([]byte(strings.TrimSpace(strings.Join(head[0], " ")))))
	}
	return titles, true
}

// namesColumns reports whether a row looks like a header, and notes any doubt.
func (i *inference) namesColumns(names []string, below [][]string) bool {
	// A name may be a year, but then what is below it is seldom so in every column.
	data, likeBelow := 0, true
	for column, name := range names {
		if isData(name) {
			data++
		} else if len(below) > 0 && column < len(below[0]) && name != "" && isData(below[0][column]) {
			likeBelow = false
		}
	}
	if data > 0 && likeBelow {
		i.note("The first row looks like data. If it names the columns, infer again with --set header=true.")
		return false
	}
	if i.doubtsHeader = likeBelow; !slices.ContainsFunc(below, func(row []string) bool { return slices.ContainsFunc(row, isData) }) {
		i.note("The first row is taken to name the columns. If it is data, infer again with --set header=false.")
	}
	return true
}
