package copybook

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/schema/lazy"
)

// clauses is what an entry says that only its place among the others gives a meaning.
type clauses struct {
	picture, usage, redefines word
	counter, from, through    reference
	signed, synchronized      bool
}

// reference is a name, and those of groups around it.
type reference struct {
	Place
	path string // as Find takes it
}

// The levels that are no part of a record's tree.
const (
	renamesLevel   = 66
	aloneLevel     = 77
	constantLevel  = 78
	conditionLevel = 88
)

// usages gives each word's meaning. Text stands for DISPLAY, which the picture refines.
var usages = map[string]Usage{
	"DISPLAY": Text, "NATIONAL": Wide, "DISPLAY-1": Wide,
	"COMP": Binary, "COMP-0": Binary, "COMP-4": Binary, "BINARY": Binary, "COMP-X": Binary, "COMP-5": Native, "INDEX": Native, "POINTER": Native,
	"COMP-3": Packed, "PACKED-DECIMAL": Packed, "COMP-6": Unsigned, "COMP-1": Float, "COMP-2": Float,
}

func usageName(w word) string {
	return strings.Replace(strings.ToUpper(w.text), "COMPUTATIONAL", "COMP", 1)
}

var clauseWords = []string{
	"PIC", "PICTURE", "USAGE", "REDEFINES", "RENAMES", "OCCURS", "VALUE", "VALUES", "SIGN", "LEADING", "TRAILING", "SYNC", "SYNCHRONIZED", "SYNCHRONISED",
	"JUST", "JUSTIFIED", "BLANK", "EXTERNAL", "GLOBAL", "VOLATILE", "IS", "DEPENDING", "ASCENDING", "DESCENDING", "INDEXED", ".", "",
}

func (w word) startsClause() bool {
	_, isUsage := usages[usageName(w)]
	return isUsage || w.is(clauseWords...)
}

var dataName = lazy.Regexp(`^[\pL\d:(#@$_-]*\pL[\pL\d:()#@$_-]*$`)

// parser reads entries. After its first problem it has no more words.
type parser struct {
	words   []word
	last    word
	problem *Error
}

func (p *parser) peek() word {
	if p.problem == nil && len(p.words) > 0 {
		p.problem = p.words[0].problem
	}
	if p.problem != nil || len(p.words) == 0 {
		return word{Place: p.last.Place}
	}
	return p.words[0]
}

func (p *parser) next() word {
	if p.last = p.peek(); p.last.text != "" {
		p.words = p.words[1:]
	}
	return p.last
}

func (p *parser) accept(keywords ...string) bool {
	found := p.peek().is(keywords...)
	if found {
		p.next()
	}
	return found
}

func (p *parser) fail(problem *Error) {
	if p.problem == nil {
		p.problem = problem
	}
}

func parseEntries(words []word) (entries []*Item, _ *Error) {
	p := &parser{words: words}
	for p.peek().text != "" {
		if p.accept(".") {
			continue
		}
		if item := p.entry(); item.Level != conditionLevel && item.Level != constantLevel {
			entries = append(entries, item)
		}
		if len(entries) > MaxEntries {
			p.fail(p.last.tooLarge("Describe the fields that are not needed as one FILLER.", "a copybook has at most %d entries", MaxEntries))
		}
	}
	if !slices.ContainsFunc(entries, func(i *Item) bool { return i.Level < renamesLevel }) {
		p.fail(Place{1, 1, 1}.wrong("Write entries such as 05 AMOUNT PIC S9(7)V99 COMP-3.", "the copybook describes no record"))
	}
	return entries, p.problem
}

func levelOf(w word) int {
	level, err := strconv.ParseUint(w.text, 10, 8)
	if err != nil || len(w.text) > 2 || level > 49 && !slices.Contains([]uint64{renamesLevel, aloneLevel, constantLevel, conditionLevel}, level) {
		return 0
	}
	return int(level)
}

func (p *parser) entry() *Item {
	first := p.next()
	item := &Item{Place: first.Place, Level: levelOf(first)}
	switch {
	case first.is("COPY", "REPLACE", "EXEC", "++INCLUDE", "-INC"):
		p.fail(first.wrong("Put the entries themselves here.", "%s statements are not supported", strings.ToUpper(first.text)))
	case item.Level == 0:
		p.fail(first.wrong("Start each entry with 01 to 49, 66, 77 or 88, and keep only entries and comments in the copybook.", "%.40q is not a level number", first.text))
	case !p.accept("FILLER") && !p.peek().startsClause():
		item.Name, item.Place = p.name().text, p.last.Place
	}
	for !p.accept(".") && p.problem == nil {
		switch {
		case p.peek().text == "":
			p.fail(p.last.wrong("End it with a full stop.", "the entry of %s does not end", item))
		case item.Level >= constantLevel:
			// Without its full stop, a list of values would swallow the next field.
			if w := p.next(); w.is("PIC", "PICTURE") || w.Line > first.Line && levelOf(w) > 0 && dataName().MatchString(p.peek().text) && !p.peek().is("THRU", "THROUGH") {
				p.fail(w.wrong("End it with a full stop.", "the entry of %s does not end", item))
			}
		default:
			p.clause(item)
		}
	}
	return item
}

func (p *parser) name() word {
	w := p.next()
	if !dataName().MatchString(w.text) {
		p.fail(w.wrong("Use letters, digits and hyphens.", "%.40q is not a name", w.text))
	}
	return w
}

func (p *parser) reference() reference {
	r := reference{path: p.name().text}
	for r.Place = p.last.Place; p.accept("OF", "IN"); {
		if r.path = p.name().text + "." + r.path; strings.Count(r.path, ".") > 49 {
			p.fail(r.wrong("Name only the groups around it.", "this name has too many qualifiers"))
		}
	}
	return r
}

// once takes the next word as that of a clause which an entry may not repeat.
func (p *parser) once(clause *word, name string) {
	if clause.text != "" {
		p.fail(p.peek().wrong("Remove one, or end the entry before with a full stop.", "the entry has %s twice", name))
	}
	*clause = p.next()
}

func (p *parser) clause(item *Item) {
	c := &item.clauses
	if _, isUsage := usages[usageName(p.peek())]; isUsage {
		p.once(&c.usage, "a usage")
		return
	}
	switch w := p.next(); strings.ToUpper(w.text) {
	case "IS", "USAGE", "SIGN", "EXTERNAL", "GLOBAL", "VOLATILE":
	case "PIC", "PICTURE":
		p.accept("IS")
		p.once(&c.picture, "a picture")
	case "REDEFINES":
		p.once(&c.redefines, "REDEFINES")
	case "RENAMES":
		if c.from = p.reference(); p.accept("THRU", "THROUGH") {
			c.through = p.reference()
		}
	case "OCCURS":
		p.occurs(item)
	case "ASCENDING", "DESCENDING", "INDEXED":
		p.accept("KEY", "BY")
		for p.accept("IS"); !p.peek().startsClause(); {
			p.name()
		}
	case "VALUE", "VALUES":
		p.accept("IS", "ARE")
		item.Value = p.literal()
	case "LEADING", "TRAILING":
		c.signed, item.SignLeading, item.SignSeparate = true, w.is("LEADING"), p.accept("SEPARATE")
		p.accept("CHARACTER")
	case "SYNC", "SYNCHRONIZED", "SYNCHRONISED":
		c.synchronized = true
		p.accept("LEFT", "RIGHT")
	case "JUST", "JUSTIFIED":
		item.Justified = true
		p.accept("RIGHT")
	case "BLANK":
		p.accept("WHEN")
		item.BlankWhenZero = p.accept("ZERO", "ZEROS", "ZEROES")
	default:
		if levelOf(w) > 0 {
			p.fail(w.wrong("End it with a full stop, before column 73.", "the entry of %s does not end", item))
		}
		p.fail(w.wrong("Correct it, or describe the field's bytes with another clause.", "%.40q is not a supported clause or usage", w.text))
	}
}

func (p *parser) occurs(item *Item) {
	count := func() int {
		w := p.next()
		n, err := strconv.ParseUint(w.text, 10, 63)
		if err != nil {
			p.fail(w.wrong("Write the most elements that there can be.", "OCCURS needs a number, not %.40q", w.text))
		} else if n > MaxOccurs {
			p.fail(w.tooLarge("State the most that the file really has.", "an array has at most %d elements", MaxOccurs))
		}
		return int(n)
	}
	at, o := p.last, &Occurs{Max: count()}
	ranged := p.accept("TO")
	if ranged {
		o.Min, o.Max = o.Max, count()
	}
	p.accept("TIMES")
	depends := p.accept("DEPENDING")
	if depends {
		p.accept("ON")
		item.clauses.counter = p.reference()
	}
	switch {
	case item.Occurs != nil:
		p.fail(at.wrong("Remove one.", "the entry has OCCURS twice"))
	case o.Max < max(o.Min, 1):
		p.fail(at.wrong("Write OCCURS 0 TO 5, say.", "%s can have no elements", item))
	case ranged && !depends:
		p.fail(at.wrong("Add DEPENDING ON and the field that has the count.", "nothing says how many elements %s has", item))
	case !depends:
		o.Min = o.Max
	}
	item.Occurs = o
}

func (p *parser) literal() *Literal {
	l := &Literal{Repeated: p.accept("ALL")}
	w := p.next()
	switch upper := strings.ToUpper(w.text); strings.TrimSuffix(upper, "S") {
	case "SPACE":
		return &Literal{Text: " ", Repeated: true}
	case "ZERO", "ZEROE":
		return &Literal{Text: "0", Repeated: true}
	case "QUOTE":
		return &Literal{Text: `"`, Repeated: true}
	case "LOW-VALUE", "NULL":
		return &Literal{Text: "\x00", Bytes: true, Repeated: true}
	case "HIGH-VALUE":
		return &Literal{Text: "\xff", Bytes: true, Repeated: true}
	case ".", "":
		p.fail(w.wrong("Write one, or remove VALUE.", "VALUE has no literal"))
	}
	l.Text = w.text
	if open := strings.IndexAny(w.text, `'"`); open >= 0 && open < len(w.text)-1 {
		quote := w.text[open : open+1]
		l.Text = strings.ReplaceAll(w.text[open+1:len(w.text)-1], quote+quote, quote)
		if raw, err := hex.DecodeString(l.Text); err == nil && strings.EqualFold(w.text[:open], "X") {
			l.Text, l.Bytes = string(raw), true
		}
	}
	return l
}
