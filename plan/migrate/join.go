package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

// lossless reports whether one type holds all the values of two.
func lossless(a, b schema.Type) bool {
	common, ok := schema.Common(a, b)
	return ok && common.Holds(a) && common.Holds(b)
}

// comparableKeys reports whether the planner takes two keys as they are.
func comparableKeys(a, b schema.Type) bool {
	return lossless(a, b) && (a.Required() == b.Required() || a.Kind != schema.Char && b.Kind != schema.Char)
}

const assumedOfPadding = "The padding of a fixed string does not count when it is matched with another string"

// alikeIn gives some columns one type in all inputs, where they cannot be compared as they are. It returns the lines of each input.
func (f *flow) alikeIn(inputs []stream, names []string) (lines [][]line) {
	for _, rows := range inputs {
		lines = append(lines, rows.passing())
	}
	for _, name := range names {
		to, differ := inputs[0].get(name).kind(), false
		for _, rows := range inputs[1:] {
			own := rows.get(name).kind()
			common, ok := schema.Common(to, own)
			if differ = differ || !comparableKeys(to, own); ok {
				to = common
			}
		}
		padded := slices.ContainsFunc(inputs, func(rows stream) bool { return rows.get(name).kind().Kind == schema.Char })
		for i, rows := range inputs {
			v := rows.get(name)
			switch {
			case differ && to.IsString() && padded:
				f.assume(assumedOfPadding)
				v = call("trim_right", f.text(v), textOf(" "))
			case differ && to.IsString():
				v = f.text(v)
			case differ:
				v = f.convert(v, to)
			}
			if v.problem != "" {
				f.gap(v.problem, "")
			} else if own := rows.columns[rows.index(name)]; v.text != variable(name, to).text {
				lines[i] = withLine(slices.DeleteFunc(lines[i], func(l line) bool { return l.name == own.name && own.name != name }), computed(name, v))
			}
		}
	}
	return lines
}

// matchNulls states that null keys match, where that can matter.
func (f *flow) matchNulls(b *block, nullable bool) {
	if nullable {
		b.text("null_keys", "match")
		f.assume("A null key matches a null key")
	}
}

func nullableInAll(inputs []stream, keys []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		return len(slices.DeleteFunc(slices.Clone(inputs), func(rows stream) bool { return !rows.get(key).kind().Nullable })) > 1
	})
}

// sides is the inputs of a stage that puts their columns side by side, and the names that those have there.
type sides struct {
	links   []*datastage.Link
	renamed []map[string]string // by the column's own
}

// mapping takes an output column from the input that it is mapped to.
func (s sides) mapping(rows stream, c datastage.Column) value {
	link, name := mapped(c)
	for i, l := range s.links {
		if own, has := s.renamed[i][identifier(name)]; has && l.Name == link {
			return rows.get(own)
		}
	}
	return rows.byMapping(c)
}

// wanted reports whether an output column is mapped to one of an input's.
func (f *flow) wanted(input *datastage.Link, name string) bool {
	return slices.ContainsFunc(f.outputs, func(l *datastage.Link) bool {
		return slices.ContainsFunc(l.Columns, func(c datastage.Column) bool {
			link, own := mapped(c)
			return link == input.Name && identifier(own) == name
		})
	})
}

// keyedAlike returns the stage's keys, and its inputs' lines once those can be matched.
func (f *flow) keyedAlike() (keys []sortKey, inputs []stream, lines [][]line) {
	f.heed("collation_sequence")
	stated := f.keys(f.inputs[0])
	for _, rows := range f.inputs[1:] {
		f.resolve(rows, namesOf(stated))
	}
	if stated == nil && f.gaps == nil {
		f.gap("it has no key", f.original())
	}
	if f.gaps != nil {
		return nil, nil, nil
	}
	inputs = f.keyed(namesOf(stated))
	for i := range inputs {
		inputs[i], keys = f.folded(f.stage.Inputs[i].Name, inputs[i], stated)
	}
	return keys, inputs, f.alikeIn(inputs, namesOf(keys))
}

var joinKinds = map[string]string{"": "inner", "innerjoin": "inner", "leftouterjoin": "left", "rightouterjoin": "right", "fullouterjoin": "full"}

func (f *flow) join() {
	order, inputs, lines := f.keyedAlike()
	kind, keys := joinKinds[f.get("operator")], namesOf(order)
	if inputs == nil {
		return
	}
	var links []string
	both, result := sides{links: f.stage.Inputs}, stream{order: order, spread: spread{"hash", keys}}
	for i, l := range f.stage.Inputs {
		var kept []line
		both.renamed = append(both.renamed, map[string]string{})
		for _, own := range lines[i] {
			isKey := slices.Contains(keys, own.name)
			if isKey || !result.has(own.name) {
				kept = append(kept, own)
			}
			// A full join keeps each side's key, as leftRec_KEY and rightRec_KEY.
			if (isKey && kind == "full" || !isKey && result.has(own.name)) && f.wanted(l, own.name) {
				both.renamed[i][own.name] = identifier(l.Name) + "_" + own.name
				own.name = both.renamed[i][own.name]
				kept = append(kept, own)
			}
		}
		inputs[i] = f.reshape(l.Name, inputs[i].unowned(), kept)
		links, result.columns = append(links, inputs[i].link), joined(result.columns, inputs[i].columns, keys, kind)
	}
	b := f.start("stage", "join").set("inputs", list(links)).set("partition", hashOf(keys)).names("keys", keys).text("kind", cmp.Or(kind, f.get("operator")), "inner")
	f.matchNulls(b, nullableInAll(inputs, keys))
	f.handOn(result, both.mapping)
}

// unowned keeps a source from being narrowed, since it checks only the columns that it hands on.
func (s stream) unowned() stream {
	if strings.HasPrefix(s.link, "source.") {
		s.owner = nil
	}
	return s
}

// joined returns the columns of a join of two sides.
func joined(left, right []column, keys []string, kind string) []column {
	if left == nil {
		return right
	}
	result := slices.Clone(left)
	if kind == "right" || kind == "full" {
		result = missable(left)
	}
	for _, c := range right {
		if i := slices.IndexFunc(left, func(key column) bool { return key.name == c.name }); slices.Contains(keys, c.name) {
			result[i] = left[i]
			result[i].Type, _ = schema.Common(left[i].Type, c.Type)
		} else if kind == "left" || kind == "full" {
			result = append(result, missable([]column{c})...)
		} else {
			result = append(result, c)
		}
	}
	return result
}

func (f *flow) merge() {
	order, inputs, lines := f.keyedAlike()
	if inputs == nil {
		return
	}
	keys, keeps := namesOf(order), f.get("dropBadMasters-keepBadMasters") != "dropBadMasters"
	for i, l := range f.stage.Inputs {
		inputs[i] = f.reshape(l.Name, inputs[i], lines[i])
	}
	result := inputs[0]
	result.order, result.sequenced = result.grouped(order), true
	b := f.start("stage", "merge").set("master", result.link).set("partition", hashOf(keys)).set("sort", spellOrder(order)).names("keys", keys)
	if f.matchNulls(b, nullableInAll(inputs, keys)); !keeps {
		b.text("unmatched_master", "drop")
	}
	for i, rows := range inputs[1:] {
		taken := slices.DeleteFunc(slices.Clone(rows.columns), func(c column) bool { return result.has(c.name) })
		update := b.add("update", outputName(f.stage.Inputs[i+1], f.stage.Inputs[:i+1])).set("input", rows.link)
		if len(taken) != len(rows.columns)-len(keys) {
			update.set("take", list(quoteAll(stream{columns: taken}.names())))
		}
		if update.text("on_miss", "reject"); keeps {
			taken = missable(taken)
		}
		result.columns = slices.Concat(result.columns, taken)
	}
	f.handOn(result, stream.byMapping)
	for i, rows := range inputs[1:] {
		if address := f.address() + "." + outputName(f.stage.Inputs[i+1], f.stage.Inputs[:i+1]) + "_rejects"; i+1 < len(f.outputs) {
			f.handRejects(f.outputs[i+1], address, rows)
		} else {
			f.saveRejects(address, "DataStage dropped the updates that have no master")
		}
	}
}
