package migrate

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

var changeKinds = []string{"copy", "insert", "delete", "edit"} // in the order of their usual codes

// changing is what the three stages that work on changes share.
type changing struct {
	keys, values []string
	order        []sortKey
	inputs       []stream
	code         string // the column's name
}

// changing returns the stage's keys and values, and its inputs once those can be compared.
func (f *flow) changing(usualCode string) (c changing, ok bool) {
	f.heed("selection-ci-cs", "selection-nulls", "selection-asc-desc", "tolerateUnsorted", "collation_sequence")
	mode, before, after := f.get("selection"), f.inputs[0], f.inputs[1]
	c.code = identifier(cmp.Or(f.get("codeField", "diff_name"), usualCode))
	listed := func(name string) []string { return slices.Concat(f.all(name), f.properties.Inner(name)).Values() }
	c.values = f.resolve(before, listed("value"))
	others := func(of []string, dropped []string) []string {
		return slices.DeleteFunc(before.names(), func(name string) bool {
			return after.index(name) < 0 || slices.Contains(of, name) || slices.Contains(dropped, name) || name == c.code
		})
	}
	if c.order = f.keys(before); mode == "allkeys" {
		c.order = ascending(others(c.values, f.resolve(before, listed("dropkey"))))
	}
	if c.keys = namesOf(c.order); mode == "allvalues" || f.on("allValues") {
		c.values = others(c.keys, f.resolve(before, listed("dropvalue")))
	}
	f.resolve(after, slices.Concat(c.keys, c.values))
	if c.keys == nil || slices.ContainsFunc(c.order, func(k sortKey) bool { return k.caseless }) || slices.Contains(f.properties.Inner("ci-cs").Values(), "ci") {
		f.gap("it has no key, or compares without case", f.original())
	}
	if f.gaps != nil {
		return c, false
	}
	c.inputs = f.keyed(c.keys)
	for i, lines := range f.alikeIn(c.inputs, others(nil, nil)) {
		c.inputs[i] = f.reshape(f.stage.Inputs[i].Name, c.inputs[i], lines)
	}
	return c, true
}

func (f *flow) startChanges(kind, second string, c changing) *block {
	b := f.start("stage", kind).set("before", c.inputs[0].link).set(second, c.inputs[1].link)
	return b.set("partition", hashOf(c.keys)).set("sort", spellOrder(c.order)).names("keys", c.keys).text("code_column", c.code, "change_code")
}

// stateCodes states those that are not ours, given DataStage's usual ones. A kind that is not kept gives way to one that has its code.
func (f *flow) stateCodes(b *block, usual []int, kept []string) {
	codes := slices.Clone(usual)
	for i, kind := range changeKinds {
		if stated, err := strconv.Atoi(f.get(kind + "Code")); err == nil {
			codes[i] = stated
		}
	}
	for i, kind := range changeKinds {
		for !slices.Contains(kept, kind) && slices.Contains(slices.Concat(codes[:i], codes[i+1:]), codes[i]) {
			codes[i]++
		}
		if codes[i] != i {
			b.set(kind+"_code", strconv.Itoa(codes[i]))
		}
	}
}

// stateValues states them, unless they are all the others that both inputs have.
func (c changing) stateValues(b *block) {
	shared := slices.DeleteFunc(c.inputs[0].names(), func(name string) bool { return !c.inputs[1].has(name) || slices.Contains(c.keys, name) })
	if ignored := slices.DeleteFunc(shared, func(name string) bool { return slices.Contains(c.values, name) }); len(ignored) > len(c.values) && c.values != nil {
		b.names("values", c.values)
	} else {
		b.names("ignore", ignored)
	}
	b.text("on_duplicate", "pair")
}

const assumedOfChanges = "In finding changes, null equals null, and rows with equal keys pair off in their order"

func (f *flow) changeCapture() {
	c, ok := f.changing("change_code")
	if !ok {
		return
	}
	var kept []string
	for _, kind := range changeKinds {
		name := string(kind[0]-'a'+'A') + kind[1:]
		if stated := f.get("keep" + name + "-drop" + name); stated == "keep"+name || stated == "" && kind != "copy" {
			kept = append(kept, kind)
		}
	}
	b := f.startChanges("change_capture", "after", c)
	if c.stateValues(b); !slices.Equal(kept, changeKinds[1:]) {
		b.names("keep", kept)
	}
	f.stateCodes(b, []int{0, 1, 2, 3}, kept)
	f.assume(assumedOfChanges)
	result := stream{order: c.order, sequenced: true, spread: c.inputs[0].spread}
	for _, own := range c.inputs[1].columns {
		if i := c.inputs[0].index(own.name); i >= 0 {
			own.Type, _ = schema.Common(own.Type, c.inputs[0].columns[i].Type)
		} else {
			own = missable([]column{own})[0]
		}
		result.columns = append(result.columns, own)
	}
	if slices.Contains(kept, "delete") && len(c.keys)+len(c.values) < len(result.columns) {
		f.find("a deleted row has all of its old values, where DataStage gave defaults to the columns that are neither keys nor values")
	}
	result.columns = append(result.columns, column{name: c.code, Type: schema.Of(schema.Int8)})
	f.handOn(result, produced(map[string]string{"changecode": c.code}))
}

func (f *flow) changeApply() {
	c, ok := f.changing("change_code")
	if !ok {
		return
	}
	if !subset(c.inputs[0].names(), slices.Concat(c.keys, c.values)) {
		f.find("an edit replaces the whole row, where DataStage replaced only its value columns")
	}
	if c.inputs[0].has(c.code) || !c.inputs[1].has(c.code) {
		f.gap("only its second input must have the column "+c.code, "")
		return
	}
	c.inputs[1] = f.converted(f.stage.Inputs[1].Name, c.inputs[1], c.code, f.integer)
	b := f.startChanges("change_apply", "changes", c)
	if f.stateCodes(b, []int{0, 1, 2, 3}, changeKinds); f.on("ignoreDeleteValues") {
		b.set("check_deletes", "false")
	}
	result := c.inputs[0].from("", nil)
	for i, own := range result.columns {
		if common, ok := schema.Common(own.Type, c.inputs[1].get(own.name).kind()); ok {
			result.columns[i].Type = common
		}
	}
	result.order, result.sequenced = c.order, true
	f.saveRejects(f.address()+".rejects", "DataStage passed over the changes that do not fit")
	f.handOn(result, stream.byMapping)
}

func (f *flow) difference() {
	c, ok := f.changing("diff")
	if !ok {
		return
	}
	kept := slices.DeleteFunc(slices.Clone(changeKinds), func(kind string) bool { return f.on("drop" + kind) })
	b := f.startChanges("difference", "after", c)
	if c.stateValues(b); len(kept) < len(changeKinds) {
		b.names("keep", kept)
	}
	f.stateCodes(b, []int{2, 0, 1, 3}, kept)
	f.assume(assumedOfChanges)
	result, both := stream{order: c.order, sequenced: true}, sides{f.stage.Inputs, []map[string]string{{}, {}}}
	for i, prefix := range []string{"before_", "after_"} {
		for _, own := range c.inputs[i].columns {
			switch {
			case !slices.Contains(c.keys, own.name):
				both.renamed[i][own.name], own = prefix+own.name, missable([]column{own})[0]
				own.name = prefix + own.name
			case i > 0:
				continue
			default:
				own.Type, _ = schema.Common(own.Type, c.inputs[1].get(own.name).kind())
			}
			result.columns = append(result.columns, own)
		}
	}
	result.columns = append(result.columns, column{name: c.code, Type: schema.Of(schema.Int8)})
	f.handOn(result, func(rows stream, own datastage.Column) value {
		if link, _ := mapped(own); link == "" {
			return produced(map[string]string{"diffcode": c.code})(rows, own)
		}
		return both.mapping(rows, own)
	})
}
