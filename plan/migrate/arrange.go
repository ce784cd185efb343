package migrate

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang/datastage"
)

// sortKey is one of an order.
type sortKey struct {
	name                                    string
	descending, nullsLast, caseless, ebcdic bool
}

func (k sortKey) String() string {
	text := quote(k.name)
	for _, wrap := range []struct {
		name string
		on   bool
	}{{"caseless", k.caseless}, {"ebcdic", k.ebcdic && !k.caseless}, {"desc", k.descending}, {"nulls_last", k.nullsLast}} {
		if wrap.on {
			text = wrap.name + "(" + text + ")"
		}
	}
	return text
}

func spellOrder(order []sortKey) string {
	var keys []string
	for _, key := range order {
		keys = append(keys, key.String())
	}
	if keys == nil {
		return ""
	}
	return list(keys)
}

func namesOf(order []sortKey) (names []string) {
	for _, key := range order {
		names = append(names, key.name)
	}
	return names
}

func ascending(names []string) (order []sortKey) {
	for _, name := range names {
		order = append(order, sortKey{name: name})
	}
	return order
}

// sortKey resolves a key that has some options, which are DataStage's words. DataStage minds case only in a string.
func (f *flow) sortKey(rows stream, name string, options []string) []sortKey {
	own := f.resolve(rows, []string{name})
	if own == nil {
		return nil
	}
	c := rows.columns[rows.index(own[0])]
	key := sortKey{
		name: c.name, descending: slices.Contains(options, "desc"), nullsLast: c.Nullable && slices.Contains(options, "last"),
		caseless: c.IsString() && slices.Contains(options, "ci"), ebcdic: c.IsString() && slices.Contains(options, "ebcdic"),
	}
	if key.descending && c.Nullable {
		f.assume("Sorting downward does not move the nulls to the other end")
	}
	return []sortKey{key}
}

// keys returns the stage's.
func (f *flow) keys(rows stream) (keys []sortKey) {
	for _, key := range f.all("key") {
		if !slices.Contains(namesOf(keys), identifier(key.Value)) {
			keys = append(keys, f.sortKey(rows, key.Value, key.Inner.Values())...)
		}
	}
	return keys
}

// spread is a partitioning that a job states.
type spread struct {
	method string // none is Auto
	keys   []string
}

func (s spread) keyed() bool { return len(s.keys) > 0 && s.method != "sortmerge" }

func (s spread) String() string {
	return strings.TrimSuffix(s.method+" on "+strings.Join(s.keys, ", "), " on ")
}

// keysOf reads the keys of a command of OSH.
func (f *flow) keysOf(rows stream, command string) (operator string, keys []sortKey) {
	operator, options := osh(command)
	for i, o := range options {
		var words []string
		for _, next := range options[i+1:] {
			if next.name == "key" {
				break
			}
			words = append(words, next.name, next.arg())
		}
		if o.name == "key" && !slices.Contains(namesOf(keys), identifier(o.arg())) && (rows.index(o.arg()) >= 0 || operator == "tsort") {
			keys = append(keys, f.sortKey(rows, o.arg(), words)...)
		}
	}
	if operator == "modulus" && keys == nil {
		for _, name := range strings.Fields(command)[1:] {
			if rows.index(name) >= 0 {
				keys = f.sortKey(rows, name, nil)
			}
		}
	}
	return operator, keys
}

// arrived returns an input as DataStage partitioned and sorted it on its link. It reports whether the link does sort.
func (f *flow) arrived(i int) (rows stream, sorts bool) {
	rows, end := f.inputs[i], f.stage.Inputs[i].In
	method, keys := f.keysOf(rows, end.Get("Part/Col"))
	if method != "same" && method != "" {
		rows.spread = spread{method, namesOf(keys)}
	}
	if f.stage.Properties.Get("Execmode") == "seq" {
		rows.spread = spread{}
	}
	_, order := f.keysOf(rows, end.Get("Sort"))
	if order == nil {
		return rows, false
	}
	rows.order, rows.sequenced = order, true
	if strings.Contains(end.Get("SortAdv")+end.Get("Sort"), "-unique") {
		name := f.stageNames.fresh(identifier(f.stage.Inputs[i].Name))
		b := f.body.add("stage", "sort", name).set("input", rows.link).set("partition", gathering(order))
		rows = rows.from("stage."+name, b.set("keys", spellOrder(order)).flag("unique", true))
	}
	return rows, true
}

// gathering returns the partitioner that suits an order, and any stage whose keys lead it.
func gathering(order []sortKey) string {
	if len(order) == 0 || order[0].caseless {
		return "single"
	}
	return hashOf(namesOf(order[:1]))
}

func hashOf(keys []string) string {
	if len(keys) == 0 {
		return "single"
	}
	return "hash(" + strings.Join(quoteAll(keys), ", ") + ")"
}

// rowWise returns the input of a stage that takes each row by itself, and a function that states on its block what the link did.
func (f *flow) rowWise() (stream, func(*block) *block) {
	rows, sorts := f.arrived(0)
	method, _ := osh(f.stage.Inputs[0].In.Get("Part/Col"))
	if method == "entire" && !f.feedsOnlyReferences() {
		f.find("the partitioning Entire gave each row once for every node; it is left out")
	}
	return rows, func(b *block) *block {
		if moves := rows.spread.keyed() && method == rows.spread.method; moves {
			b.set("partition", hashOf(rows.spread.keys)).set("sort", spellOrder(rows.order))
		} else if sorts {
			b.set("sort", spellOrder(rows.order))
		}
		return b
	}
}

func (f *flow) feedsOnlyReferences() bool {
	return f.is("PxLookupFileSet") || len(f.outputs) > 0 && !slices.ContainsFunc(f.outputs, func(l *datastage.Link) bool { return l.Kind != datastage.Reference })
}

// keyed returns the inputs of a stage that needs rows with equal keys together, and reports a partitioning that parted them.
func (f *flow) keyed(keys []string) (inputs []stream) {
	var agreed spread
	for i, l := range f.stage.Inputs {
		rows, _ := f.arrived(i)
		method, _ := osh(l.In.Get("Part/Col"))
		switch stated := rows.spread; {
		case method == "" || stated.method == "" || slices.Contains([]string{"ordered", "sortmerge"}, stated.method) || stated.method == "entire" && i > 0:
		case !stated.keyed() || !subset(stated.keys, keys):
			f.find("the link %s was partitioned by %s, which can part rows with equal %s; it is now hashed on those", l.Name, stated, strings.Join(keys, ", "))
		case agreed.method != "" && agreed.String() != stated.String():
			f.find("its inputs were partitioned by %s and by %s, so matches could miss each other; they are now hashed alike", agreed, stated)
		default:
			agreed = stated
		}
		rows.spread, inputs = spread{"hash", keys}, append(inputs, rows)
	}
	return inputs
}

// grouped returns the order that puts equal keys together, and otherwise keeps the one that the rows have.
func (s stream) grouped(keys []sortKey) []sortKey {
	n := min(len(keys), len(s.order))
	if n == len(keys) && subset(namesOf(keys), namesOf(s.order[:n])) && !slices.ContainsFunc(s.order[:n], func(k sortKey) bool { return k.caseless }) {
		return s.order
	}
	order := slices.Clone(keys)
	for _, key := range s.order {
		if !slices.Contains(namesOf(order), key.name) {
			order = append(order, key)
		}
	}
	return order
}

// inTurn returns the input of a stage that takes the rows one after another. DataStage did that in each partition.
func (f *flow) inTurn(what string) stream {
	rows, _ := f.arrived(0)
	if f.stage.Properties.Get("Execmode") != "seq" && f.Kind != datastage.Server {
		f.find("DataStage %s in each partition; this does so once, as on one node", what)
	}
	return rows
}

// folded gives each caseless key a column in lower case, which takes its place.
func (f *flow) folded(name string, rows stream, keys []sortKey) (stream, []sortKey) {
	lines, plain := rows.passing(), slices.Clone(keys)
	for i, key := range keys {
		if key.caseless {
			plain[i].name, plain[i].caseless = temporary+key.name, false
			lines = append(lines, computed(plain[i].name, call("lower", rows.get(key.name))))
		}
	}
	folded := f.reshape(name, rows, lines)
	folded.order = slices.Clone(folded.order)
	for i, key := range folded.order {
		if key.caseless && folded.has(temporary+key.name) {
			folded.order[i].name, folded.order[i].caseless = temporary+key.name, false
		}
	}
	return folded, plain
}
