package migrate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

// branch adds an output for one of several links, and hands it the rows. selects says whether such an output can choose its columns.
func (f *flow) branch(links []*datastage.Link, i int, rows stream, selects bool) (b *block, hand func()) {
	name := outputName(links[i], links[:i])
	b = f.main.add("output", name)
	if rows = rows.from(f.address()+"."+name, nil); selects {
		rows.owner = b
	}
	return b, func() { f.hand(links[i], rows, rows.byMapping) }
}

func (f *flow) copy() {
	rows, arrange := f.rowWise()
	switch arrange(f.over("copy", rows)); len(f.outputs) {
	case 0:
		f.main.add("waive", "unread-output").text("reason", "The original threw these rows away.")
	case 1:
		f.handOn(rows, stream.byMapping)
	default:
		for i := range f.outputs {
			_, hand := f.branch(f.outputs, i, rows, true)
			hand()
		}
	}
}

func (f *flow) filter() {
	rows, arrange := f.rowWise()
	b, links := arrange(f.over("filter", rows)), f.outputs
	if f.on("reject") && f.rejects == nil && len(links) > 1 {
		links, f.rejects = links[:len(links)-1], links[len(links)-1]
	}
	f.heed("collation_sequence")
	conditions, originals := make([]value, len(links)), make([]string, len(links))
	clauses, first, nullsLast := f.all("where"), f.on("first"), f.get("nulls") == "last"
	earlier := truth(false)
	for i, clause := range clauses {
		target := i
		if stated := clause.Inner.Get("target"); stated != "" || len(links) == 1 {
			target = clause.Inner.Number("target")
		}
		if target < 0 || target >= len(links) {
			f.gap("a clause is for a link that it does not have", clause.Value)
			continue
		}
		met := filtering{f, rows, nullsLast}.clause(clause.Value)
		if own := met; first && i > 0 {
			met, earlier = both(call("not", orElse(earlier, truth(false))), met), either(earlier, own)
		} else {
			earlier = met
		}
		if originals[target] != "" {
			met = either(conditions[target], met)
		}
		conditions[target], originals[target] = met, originals[target]+clause.Value+"\n"
	}
	where := func(i int) string {
		if originals[i] == "" {
			return quote("false")
		}
		return f.written(conditions[i], "the clause of "+links[i].Name, originals[i])
	}
	if slices.ContainsFunc(conditions, func(v value) bool { return v.e != nil && v.mayFail() }) {
		defer f.saveRejects(f.address()+".rejects", "a clause cannot be computed for every row")
	}
	if len(links) == 1 && f.rejects == nil {
		b.set("where", where(0))
		f.handOn(rows, stream.byMapping)
		return
	}
	if f.rejects != nil {
		links = append(slices.Clip(links), f.rejects)
	}
	for i, l := range links {
		output, hand := f.branch(links, i, rows, true)
		if l == f.rejects {
			output.flag("otherwise", true)
		} else {
			output.set("where", where(i))
		}
		hand()
	}
}

func (f *flow) switchStage() {
	rows, arrange := f.rowWise()
	key, method := append(f.all("key"), datastage.Property{})[0], f.get("selection")
	selector, spelled := rows.get(key.Value), func(text string) string { return strings.Trim(strings.TrimSpace(text), `'"`) }
	if selector.kind().IsString() && (f.get("ci-cs") == "ci" || slices.Contains(key.Inner.Values(), "ci")) {
		selector, spelled = call("lower", selector), func(text string) string { return strings.ToLower(strings.Trim(strings.TrimSpace(text), `'"`)) }
	}
	cases := slices.Concat(f.all("case"), f.properties.Inner("case"))
	if method == "auto" || method == "hash" || cases == nil {
		f.gap("only a switch with a user-defined mapping is translated", f.original())
		return
	}
	b := arrange(f.over("switch", rows)).set("selector", f.written(selector, "the selector", key.Value))
	values, labels := make([][]string, len(f.outputs)), []string{}
	for _, c := range cases {
		text, label, _ := strings.Cut(c.Value, "=")
		addOnce(&labels, cmp.Or(strings.TrimSpace(label), c.Value))
		output, err := strconv.Atoi(strings.TrimSpace(label))
		if err != nil {
			output = slices.Index(labels, cmp.Or(strings.TrimSpace(label), c.Value))
		}
		if output < 0 || output >= len(values) {
			f.gap("a case is for a link that it does not have", c.Value)
			continue
		}
		if _, problem := schema.Parse(selector.kind(), []byte(spelled(text))); problem != nil && selector.kind().IsNumber() && !reference().MatchString(text) {
			f.gap("a case is no value of the selector", c.Value)
		}
		values[output] = append(values[output], f.template(spelled(text)).String())
	}
	if discarded := f.get("discard"); discarded != "" {
		b.names("discard", []string{spelled(discarded)})
	}
	for i := range f.outputs {
		output, hand := f.branch(f.outputs, i, rows, false)
		output.set("values", list(values[i]))
		hand()
	}
	if policy := f.get("ifNotFound"); f.rejects != nil {
		f.handRejects(f.rejects, f.address()+".rejects", rows)
	} else if policy != "" && policy != "fail" {
		b.text("on_reject", "drop")
	}
}

func (f *flow) funnel() {
	if len(f.outputs) != 1 {
		f.gap("it must have one output link", "")
		return
	}
	inputs := make([]stream, len(f.inputs))
	var links []string
	var united stream
	for i := range inputs {
		inputs[i], _ = f.arrived(i)
	}
	for _, c := range inputs[0].columns {
		if !slices.ContainsFunc(inputs, func(rows stream) bool { return rows.index(c.name) < 0 }) {
			united.columns = append(united.columns, c)
		}
	}
	for i, rows := range inputs {
		lines := rows.passing()
		for k, c := range united.columns {
			v := rows.get(c.name)
			if !lossless(v.kind(), c.Type) {
				v = f.convert(v, c.Type)
			}
			united.columns[k].Type, _ = schema.Common(c.Type, v.kind())
			united.columns[k].optional, lines = c.optional || v.kind().Nullable, withLine(lines, computed(c.name, v))
		}
		links = append(links, f.reshape(f.stage.Inputs[i].Name, rows, lines).link)
	}
	b := f.start("stage", "funnel").set("inputs", list(links))
	united.sequenced = !slices.ContainsFunc(inputs, func(rows stream) bool { return !rows.sequenced })
	if keys := f.keys(united); f.get("operator") == "sortfunnel" {
		b.set("partition", "single").set("sort", spellOrder(keys)).text("method", "sort").set("keys", spellOrder(keys))
		united.order, united.sequenced = keys, true
	}
	if slices.ContainsFunc(inputs, func(rows stream) bool {
		return len(rows.columns) != len(united.columns) || !subset(united.names(), rows.names())
	}) {
		b.names("select", united.names())
	}
	f.handOn(united, stream.byMapping)
}
