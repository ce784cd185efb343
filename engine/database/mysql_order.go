package database

import (
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/schema"
)

// InnoDB keeps a table in the order of its key. Sorting scattered rows costs less than seeking the page of each.

// A sort fails unless its buffer holds some 15 rows. Each TEXT or BLOB column can add 64 KiB to one.
const mysqlSortHint, mysqlMostSortedTexts = " /*+ SET_VAR(sort_buffer_size = 16M) */", 8

// sortsWhole reports whether MySQL would carry these columns through a sort, and safely. It seeks longer ones afterwards.
func sortsWhole(columns []Column) bool {
	texts := 0
	for _, c := range columns {
		switch {
		case c.native == "text" || c.native == "blob":
			texts++
		case slices.Contains([]string{"mediumtext", "longtext", "mediumblob", "longblob"}, c.native), c.mayBeAnything():
			return false
		}
	}
	return texts <= mysqlMostSortedTexts
}

// mayBeAnything reports whether a column has a type such as JSON, of which nothing is known.
func (c Column) mayBeAnything() bool {
	return c.Type.Kind == schema.Null && !slices.Contains([]string{"", "enum", "set"}, c.native)
}

func (g mysqlGrammar) orderProbe(m merging, limit int64) Statement {
	const sampled = 16
	if g.maria || !m.upsertsAtOnce() || m.keys[0].of.heedsOrder || !sortsWhole(m.columns) {
		return nil
	}
	var numbers []string
	for i := range int64(sampled) {
		numbers = append(numbers, strconv.FormatInt(i*limit/sampled, 10))
	}
	return SQL("SELECT ? FROM ? WHERE ? IN ("+strings.Join(numbers, ", ")+") ORDER BY ?", rowColumn, m.staged, rowColumn, namesOf("", m.keys))
}
