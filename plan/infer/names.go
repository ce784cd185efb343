package infer

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/schema"
)

// identifier returns a name in snake case that a row expression can use, or else the fallback.
func identifier(name, fallback string) string {
	var words []rune
	before := ' '
	for _, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			if isInWord := unicode.IsLetter(before) || unicode.IsDigit(before); len(words) > 0 && (!isInWord || unicode.IsUpper(r) && unicode.IsLower(before)) {
				words = append(words, '_')
			}
			words = append(words, unicode.ToLower(r))
		}
		before = r
	}
	for _, candidate := range []string{string(words), "column_" + string(words)} {
		if len(words) > 0 && isName(candidate) {
			return candidate
		}
	}
	return fallback
}

var reservedWords = strings.Fields("and or not in nil true false let if else matches contains param")

// isName reports whether both HCL and row expressions take a text as one.
func isName(text string) bool {
	return hclsyntax.ValidIdentifier(text) && !strings.Contains(text, "-") && isWritable(text) && !slices.Contains(reservedWords, text)
}

func numbered(place int) string { return "column_" + strconv.Itoa(place+1) }

// namer gives each column a name of its own.
type namer map[string]int

func (taken namer) name(heading string, place int) string {
	base := identifier(heading, numbered(place))
	name := base
	for taken[name] > 0 {
		taken[base]++
		name = base + "_" + strconv.Itoa(taken[base])
	}
	taken[name]++
	return name
}

// addHeaded adds a column for each heading that can be told from the others, and returns their places.
// A column has a header only where its name would not find it.
func (r *Result) addHeaded(headings []string) (places []int) {
	uses, names := map[string]int{}, namer{}
	for _, heading := range headings {
		uses[heading]++
	}
	var fields []tabular.Field
	for i, heading := range headings {
		before := len(fields)
		switch {
		case heading == "":
		case !isWritable(heading):
			r.note("Column %d is left out, since HCL would spell its name in another way.", i+1)
		case uses[heading] > 1:
			r.note("Column %d is left out, since another is also named %s.", i+1, shown([]byte(heading)))
		default:
			fields, places = append(fields, tabular.Field{Field: schema.Field{Name: names.name(heading, i)}}), append(places, i)
		}
		if len(fields) == before {
			r.unread = append(r.unread, numbered(i))
		}
	}
	for settled := false; !settled; { // a header can take another name's match from it
		settled = true
		for i, found := range tabular.MatchNames(fields, headings) {
			if f := &fields[i]; f.Header == "" && (len(found) != 1 || found[0] != places[i]) {
				f.Header, settled = headings[places[i]], false
			}
		}
	}
	for i, f := range fields {
		r.Columns = append(r.Columns, Column{Name: f.Name, Header: f.Header, heading: headings[places[i]]})
	}
	return places
}

// addNumbered adds the columns of a file that does not name them, and returns their places.
func (r *Result) addNumbered(count int) (places []int) {
	r.setUnlessStated("header", cty.False)
	for i := range count {
		r.Columns, places = append(r.Columns, Column{Name: numbered(i)}), append(places, i)
	}
	return places
}

// isWritable reports whether a string stays as it is in HCL, which composes accents.
func isWritable(text string) bool { return cty.StringVal(text).AsString() == text }
