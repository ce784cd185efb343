package plan

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/schema/lazy"
)

// These go by a statement's words. They see nothing of what a routine or a trigger does.
var (
	changesRows  = lazy.Regexp(`\b(insert(?: or \w+| ignore)? into|replace into|merge into|delete from|(?:^|\bas )update(?: or \w+)?|^(?:truncate|insert overwrite)(?: table)?|^(?:insert(?: ignore)?|merge|delete))(?: only)? (\S+)`)
	changesTable = lazy.Regexp(`^(?:(?:create|alter|drop)(?: unlogged| materialized| or replace)? (?:table|view)(?: if(?: not)? exists)?|create(?: unique)? index\b.*? on)(?: only)? (\S+)`)
	changesAny   = lazy.Regexp(`^(?:create|alter|drop|reindex|cluster|vacuum)\b`)
	temporary    = lazy.Regexp(`^create temp`)
	keepsUnique  = lazy.Regexp(`\bon (?:conflict|duplicate key)\b|^insert (?:or replace|or ignore|ignore)\b|\bnot exists\b`)
)

// WrittenBy returns the tables that some statements change. Other DDL may touch any part of the database.
func WrittenBy(e database.Endpoint, statements []lang.Statement) (places []Place) {
	for _, s := range statements {
		words := strings.Join(s.Words, " ")
		switch table := changesTable().FindStringSubmatch(words); {
		case temporary().MatchString(words):
		case table != nil:
			places = append(places, TablePlace(e, table[1], s.At))
		case changesAny().MatchString(words):
			places = append(places, TablePlace(e, "", s.At))
		default:
			for _, match := range changesRows().FindAllStringSubmatch(words, -1) {
				place := TablePlace(e, match[2], s.At)
				place.Shared = onlyAdds(match[1])
				places = append(places, place)
			}
		}
	}
	return places
}

func onlyAdds(verb string) bool {
	return strings.HasPrefix(verb, "insert") && !strings.Contains(verb, "overwrite")
}

// Appends reports whether some statements insert into a table that they do not first clear, with nothing to keep a row from coming twice.
func Appends(statements []lang.Statement) bool {
	var cleared []string
	for _, s := range statements {
		words := strings.Join(s.Words, " ")
		if table := changesTable().FindStringSubmatch(words); table != nil && s.Words[0] == "drop" || temporary().MatchString(words) {
			cleared = append(cleared, s.Words...)
		}
		for _, match := range changesRows().FindAllStringSubmatch(words, -1) {
			if verb := match[1]; strings.HasPrefix(verb, "delete") || strings.HasPrefix(verb, "truncate") || strings.Contains(verb, "overwrite") {
				cleared = append(cleared, match[2])
			} else if onlyAdds(verb) && !keepsUnique().MatchString(words) && !slices.Contains(cleared, match[2]) {
				return true
			}
		}
	}
	return false
}
