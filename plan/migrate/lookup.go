package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

// looking is a lookup as it is translated: a stage of its own, or the reference links of a server job's transformer.
type looking struct {
	*flow
	sides
	primary stream
	lines   []line   // of the primary input, with the keys that are computed
	taken   []column // from the references so far
	blocks  []*block
}

func (f *flow) lookup() {
	f.heed("LookupOperator")
	rows, arrange := f.rowWise()
	l := f.lookUp(rows, f.wanted)
	result := l.finish(arrange(f.over("lookup", l.primary)))
	f.handOn(result, l.mapping)
	if f.rejects != nil {
		f.handRejects(f.rejects, f.address()+".rejects", l.primary)
	} else if slices.ContainsFunc(l.blocks, func(b *block) bool { return b.stated("on_miss") == `"reject"` || b.stated("on_unmet") == `"reject"` }) {
		f.saveRejects(f.address()+".rejects", "it rejects rows, but has no link for them")
	}
}

// lookUp puts a lookup before a server job's transformer.
func (t *transforming) lookUp() {
	texts := strings.Join(t.expressions(), "\n")
	l := t.flow.lookUp(t.rows, func(link *datastage.Link, name string) bool { return strings.Contains(texts, link.Name+"."+name) })
	name := t.stageNames.fresh(t.name + "_lookup")
	t.rows = l.finish(t.body.add("stage", "lookup", name).set("input", l.primary.link)).from("stage."+name, nil)
	for i, link := range t.stage.Inputs[1:] {
		t.links[link.Name] = func(column string) value {
			if column == "NOTFOUND" {
				return call("is_null", t.rows.get(temporary+identifier(link.Name)))
			}
			return t.rows.get(cmp.Or(l.renamed[i+1][identifier(column)], link.Name+"."+column))
		}
	}
}

func (f *flow) lookUp(rows stream, wanted func(*datastage.Link, string) bool) *looking {
	l := &looking{flow: f, sides: sides{f.stage.Inputs, []map[string]string{{}}}, primary: rows, lines: rows.passing()}
	f.names = l.named
	for i := range f.inputs[1:] {
		l.addReference(i+1, wanted)
	}
	f.names, l.primary = nil, f.reshape(f.stage.Inputs[0].Name, rows, l.lines)
	return l
}

// finish writes the references into the lookup's block, and returns its rows.
func (l *looking) finish(b *block) stream {
	b.blocks = append(b.blocks, l.blocks...)
	result := l.primary
	result.columns = slices.Concat(result.columns, l.taken)
	return result
}

// named resolves a column of the primary input, or one that an earlier reference has given.
func (l *looking) named(name string) (value, bool) {
	link, column, _ := strings.Cut(name, ".")
	i := slices.IndexFunc(l.links[:len(l.renamed)], func(own *datastage.Link) bool { return own.Name == link })
	if i < 0 || column == "" {
		return value{}, false
	} else if i == 0 {
		return l.primary.get(column), true
	}
	return stream{columns: l.taken}.get(cmp.Or(l.renamed[i][identifier(column)], name)), true
}

// key returns the column of the primary input that has an expression's value, in a type that can be matched with a reference's column.
func (l *looking) key(v value, c column, original string) string {
	if v.kind().Kind == schema.Null || !comparableKeys(v.kind(), c.Type) || v.kind().Scale > c.Scale && c.IsExact() {
		if c.Kind == schema.Char {
			l.assume(assumedOfPadding)
			v = cast(l.text(v), c.Required())
		}
		if v = l.convert(v, c.Type); v.mayFail() {
			v = call("try", v) // what does not fit can match nothing
		}
	}
	if v.problem == "" && (l.primary.has(v.text) || stream{columns: l.taken}.has(v.text)) {
		return v.text
	}
	key := computed(temporary+identifier(l.links[len(l.renamed)].Name)+"_"+c.name, v)
	key.original = original
	l.lines = append(l.lines, key)
	return key.name
}

func (l *looking) addReference(i int, wanted func(*datastage.Link, string) bool) {
	link, b := l.links[i], newBlock("reference", outputName(l.links[i], l.links[:i]))
	rows, sorts := l.arrived(i)
	if method, _ := osh(link.In.Get("Part/Col")); slices.Contains([]string{"roundrobin", "random"}, method) || method == "hash" && l.links[0].In.Get("Part/Col") == "" {
		l.find("the reference %s was partitioned by %s and its input was not alike, so matches could be missed; every partition now has all of it", link.Name, rows.spread)
	}
	b.set("input", "later").set("partition", "entire")
	matched := l.match(b, link, rows)
	lines, names, taken := rows.passing(), map[string]string{}, []column{}
	propagates := len(l.outputs) > 0 && l.Kind != datastage.Server && (len(l.outputs[0].Columns) == 0 || l.outputs[0].In.On("RTColumnProp"))
	for _, own := range rows.passing() {
		clashes := l.primary.has(own.name) || stream{columns: l.taken}.has(own.name)
		if !wanted(link, own.name) && !l.keysOn(i, own.name) && (!propagates || clashes || slices.Contains(matched, own.name)) {
			continue
		}
		if names[own.name] = own.name; clashes {
			names[own.name] = identifier(link.Name) + "_" + own.name
			own.name = names[own.name]
			lines = append(lines, own)
		}
		taken = append(taken, own.column)
	}
	if l.Kind == datastage.Server && wanted(link, "NOTFOUND") {
		found := computed(temporary+identifier(link.Name), truth(true))
		lines, taken = append(lines, found), append(taken, found.column)
	}
	if rows = l.reshape(link.Name, rows, lines); sorts {
		b.set("sort", spellOrder(rows.order))
	}
	b.attributes[0].value = rows.link
	b.set("take", list(quoteAll(stream{columns: taken}.names())))
	if l.stateActions(b, link) {
		if taken = missable(taken); l.Kind == datastage.Server {
			for k := range taken {
				taken[k].filled = false
			}
		}
	}
	l.renamed, l.taken, l.blocks = append(l.renamed, names), append(l.taken, taken...), append(l.blocks, b)
}

// keysOn reports whether a later reference's key or condition reads a column of one.
func (l *looking) keysOn(i int, name string) bool {
	return slices.ContainsFunc(l.links[i+1:], func(later *datastage.Link) bool {
		reads := func(text string) bool { return strings.Contains(text, l.links[i].Name+"."+name) }
		return reads(later.In.Get("Condition")) || slices.ContainsFunc(later.Columns, func(c datastage.Column) bool { return reads(c.Lookup) })
	})
}

// match states a reference's keys and its range, and returns the keys' columns.
func (l *looking) match(b *block, link *datastage.Link, rows stream) (matched []string) {
	var pairs []attribute
	var nullable, caseless, exact bool
	byName := !slices.ContainsFunc(link.Columns, func(c datastage.Column) bool { return c.Lookup != "" })
	for _, c := range link.Columns {
		if byName && c.Key {
			c.Lookup = l.links[0].Name + "." + c.Name
		}
		if c.Lookup == "" || rows.index(c.Name) < 0 || l.matchRange(b, link, rows, c.Lookup) {
			continue
		}
		own, v := rows.columns[rows.index(c.Name)], l.expression(c.Lookup)
		key := l.key(v, own, c.Lookup)
		if slices.ContainsFunc(pairs, func(p attribute) bool { return p.name == key }) { // a map has each name once
			l.lines = append(l.lines, computed(temporary+identifier(link.Name)+"_"+own.name, v))
			key = l.lines[len(l.lines)-1].name
		}
		pairs, matched = append(pairs, attribute{name: key, value: quote(own.name)}), append(matched, own.name)
		nullable, caseless, exact = nullable || own.Nullable && v.kind().Nullable, caseless || own.IsString() && c.Caseless, exact || own.IsString() && !c.Caseless
	}
	for _, c := range l.links[0].Columns {
		if strings.Contains(c.Lookup, link.Name+".") {
			l.matchRange(b, link, rows, c.Lookup)
		}
	}
	switch {
	case caseless && exact:
		l.gap("the keys of "+link.Name+" are partly caseless", "")
	case pairs == nil && b.stated("bounds") == "":
		l.gap("the reference "+link.Name+" has no key", "")
	case slices.ContainsFunc(pairs, func(p attribute) bool { return quote(p.name) != p.value }):
		b.set("keys", object(pairs))
	default:
		b.names("keys", matched)
	}
	l.matchNulls(b.flag("caseless", caseless), nullable && l.Kind != datastage.Server)
	return matched
}

// matchRange states a range, if an expression is one: a column of one side between two of the other.
func (l *looking) matchRange(b *block, link *datastage.Link, rows stream, text string) bool {
	e, _ := parse(text)
	if e == nil || e.Form != datastage.Operator || e.Text != "and" {
		return false
	}
	var names [2][2]string // of each bound: the lesser side, then the greater
	for i, bound := range e.Args {
		if len(bound.Args) != 2 || bound.Args[0].Form != datastage.Name || bound.Args[1].Form != datastage.Name || !slices.Contains([]string{"<", "<=", ">", ">="}, bound.Text) {
			return false
		}
		if names[i] = [2]string{bound.Args[0].Text, bound.Args[1].Text}; bound.Text[0] == '>' {
			slices.Reverse(names[i][:])
		}
	}
	low, high := 0, 1
	if names[0][0] == names[1][1] {
		low, high = 1, 0
	}
	if names[low][1] != names[high][0] {
		return false
	}
	parts := []string{names[low][1], names[low][0], names[high][1]}
	var types []schema.Type
	for i, name := range parts {
		owner, column, _ := strings.Cut(name, ".")
		side := lo.Ternary(owner == link.Name, rows, l.primary)
		parts[i], types = append(l.resolve(side, []string{column}), "")[0], append(types, side.get(column).kind())
		if i == 0 && owner == link.Name {
			b.text("range_in", "input")
		}
	}
	if b.text("at", parts[0]).text("from", parts[1]).text("to", parts[2]); !comparableKeys(types[0], types[1]) || !comparableKeys(types[0], types[2]) {
		l.gap("the types of a range and of its bounds cannot be compared exactly", text)
	}
	b.text("bounds", "(["[len(e.Args[low].Text)-1:][:1]+")]"[len(e.Args[high].Text)-1:][:1])
	return true
}

// stateActions says what becomes of a row with no match, or with several. It reports whether one can go on with none.
func (l *looking) stateActions(b *block, link *datastage.Link) bool {
	onMiss, onUnmet, onMultiple := cmp.Or(link.In.Get("LookupFail"), "fail"), "", "first"
	if l.Kind == datastage.Server {
		onMiss = "continue"
	}
	if condition := link.In.Get("Condition"); condition != "" {
		onUnmet = cmp.Or(link.In.Get("ConditionNotMet"), "fail")
		b.set("where", l.written(l.condition(l.expression(condition)), "the condition of "+link.Name, condition)).text("on_unmet", onUnmet, "continue")
	}
	if link.In.On("allow_dups") || link.In.On("MultiRow") {
		onMultiple = "all"
	}
	b.text("on_miss", onMiss).text("on_multiple", onMultiple)
	return onMiss == "continue" || onUnmet == "continue"
}
