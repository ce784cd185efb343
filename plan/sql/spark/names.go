package spark

import (
	"cmp"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema/lazy"
)

// Each of these first steps over a literal or a quoted name.
const (
	quotedName = "`(?:[^`]|``)*`"
	opaque     = `\br'[^']*'|'(?:\\.|[^'\\])*'|` + quotedName
)

var (
	tableMention = lazy.Regexp(opaque + `|\b(?:FROM|JOIN|UNION ALL) (\w+)`)
	valueMention = lazy.Regexp(opaque + `|\b` + sql.ValuePrefix + `\d+\w*`)
	aliasing     = lazy.Regexp(`(SELECT |GROUP BY |, )(\w+|` + quotedName + `) AS (\w+|` + quotedName + `)|` + opaque)
)

// Tables returns the names that a query may be reading, once for each mention.
func Tables(query string) (names []string) {
	for _, match := range tableMention().FindAllStringSubmatch(query, -1) {
		if match[1] != "" {
			names = append(names, match[1])
		}
	}
	return names
}

// Names gives the values of one stage's queries the words that they are called by.
type Names struct {
	script *sql.Script
	given  map[string]string
	taken  map[string]bool
}

// NewNames returns some that have given none.
func NewNames(script *sql.Script) *Names {
	return &Names{script, map[string]string{}, map[string]bool{}}
}

// Readable returns a query with those names, and without the aliases that then change nothing.
func (n *Names) Readable(query string) string {
	query = valueMention().ReplaceAllStringFunc(query, func(value string) string {
		if !strings.HasPrefix(value, sql.ValuePrefix) {
			return value
		}
		if n.given[value] == "" {
			n.given[value] = Dialect{}.Name(sql.Unique(cmp.Or(n.script.Word(value), "step"), n.taken))
		}
		return n.given[value]
	})
	return aliasing().ReplaceAllStringFunc(query, func(found string) string {
		if parts := aliasing().FindStringSubmatch(found); parts[2] != "" && parts[2] == parts[3] {
			return parts[1] + parts[2]
		}
		return found
	})
}
