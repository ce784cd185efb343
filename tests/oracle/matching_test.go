package oracle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

// shared returns those of a link's columns that another has too, in a type that can meet theirs.
func shared(in, other known) link.Columns {
	return only(in.Columns, func(c link.Column) bool {
		theirs, found := other.Columns.Find(c.Name)
		return found && related(c.Type)(theirs.Type)
	})
}

// partner picks a second input that has some of the first one's columns, and some of those for keys.
func (j *job) partner(in known) (known, link.Columns) {
	other := j.take(pick(j.dice, only(j.links, func(other known) bool { return len(shared(in, other)) > 0 })...))
	if other.Link == in.Link && j.oneIn(2) {
		other = cmp.Or(j.altered(in), in)
	}
	common := *in.Link
	common.Columns = shared(in, other)
	return other, j.keys(known{Link: &common})
}

// altered is a link less some rows, and with some values taken from the first.
func (j *job) altered(in known) known {
	c := pick(j.dice, in.Columns...)
	return j.helper("transformer", in, `where = "row_number() % 5 > 0"`,
		block("columns", set(c.Name, fmt.Sprintf("row_number() %% 3 == 0 ? first(%s) : %[1]s", c.Name))))
}

// apart narrows a link to its keys and a few other columns, which get new names. So may the keys; it returns how to pair them.
func (j *job) apart(in known, keys link.Columns, renameKeys bool) (_ known, pairs string) {
	var renames, selected, paired []string
	for _, c := range append(slices.Clone(keys), some(j.dice, 3, except(in.Columns, keys))...) {
		name := c.Name
		if renameKeys || !keys.Has(name) {
			name = j.fresh("m")
			renames = append(renames, set(name, c.Name))
		}
		if selected = append(selected, name); keys.Has(c.Name) {
			paired = append(paired, set(c.Name, name))
		}
	}
	settings := []string{"select = " + list(selected)}
	if len(renames) > 0 {
		settings = append(settings, "rename = { "+strings.Join(renames, ", ")+" }")
	}
	return j.helper("copy", in, settings...), "{ " + strings.Join(paired, ", ") + " }"
}

// unique is as a rule a link's rows with one for each key, since some stages fail on more.
func (j *job) unique(in known, keys link.Columns) known {
	if j.oneIn(12) {
		return in
	}
	return j.helper("remove_duplicates", in, "keys = "+list(keys.Names()), j.choose("keep", "last"))
}

func (j *job) join() []string {
	in := j.input()
	other, keys := j.partner(in)
	rename, inputs, rows, pairs := j.oneIn(3), []string{in.Address}, in.rows, ""
	for range pick(j.dice, 1, 1, 1, 1, 2) {
		var side known
		if side, pairs = j.apart(other, keys, rename); side.Link == nil {
			return nil
		}
		if inputs, rows = append(inputs, side.Address), (rows+1)*(side.rows+1); rename {
			break
		}
	}
	j.rows = rows
	return []string{
		"inputs = [" + strings.Join(inputs, ", ") + "]", "keys = " + pairs, j.partitioner(in.Columns, keys), j.sorter(in.Columns, keys),
		set("kind", pick(j.dice, "inner", "left", "right", "full", "semi", "anti")), j.choose("null_keys", "match"), j.maybe(3, `method = "sort"`),
	}
}

// action says what becomes of a row. Few jobs fail.
func (j *job) action(name string, choices ...string) string {
	if j.oneIn(24) {
		return set(name, "fail")
	}
	return set(name, pick(j.dice, choices...))
}

func (j *job) lookup() []string {
	in := j.input()
	settings, rows := []string{j.rejecting()}, in.rows
	var first link.Columns
	for left := pick(j.dice, 1, 1, 1, 2); left > 0; left-- {
		other, keys := j.partner(in)
		table, pairs := j.apart(other, keys, j.oneIn(3))
		if table.Link == nil {
			return nil
		}
		multiple := []string{"first", "last", "reject"}
		if left == 1 {
			multiple = append(multiple, "all")
		}
		reference := append(j.matching(in, table, pairs, len(keys)), "input = "+table.Address,
			pick(j.dice, "", "partition = entire", j.partitioner(table.Columns, table.Columns[:len(keys)])), j.sorter(table.Columns, nil),
			j.action("on_miss", "continue", "continue", "reject", "drop"), j.action("on_multiple", multiple...))
		if slices.Contains(reference, set("on_multiple", "all")) {
			rows *= table.rows + 1
		}
		if j.oneIn(5) {
			reference = append(reference, set("where", j.condition(termsOf(in.Columns))), j.action("on_unmet", "continue", "reject", "drop"))
		}
		settings, first = append(settings, named("reference", j.fresh("r"), reference...)), keys
	}
	j.rows = rows
	return j.arranged(in, first, settings...)
}

// matching returns how a reference is matched: by keys, by a range, or by both.
func (j *job) matching(in, table known, pairs string, keys int) []string {
	settings := []string{"keys = " + pairs, j.choose("null_keys", "match"), j.maybe(4, "caseless = true"), "take = " + list(table.Columns[keys:].Names())}
	if !j.oneIn(3) {
		return settings
	}
	values, bounds, inInput := in.Columns, table.Columns, j.oneIn(4)
	if inInput {
		values, bounds, settings = bounds, values, append(settings, `range_in = "input"`)
	}
	from := pick(j.dice, bounds...)
	alike := func(c link.Column) bool { return related(from.Type)(c.Type) }
	if values = only(values, alike); len(values) == 0 {
		return nil
	}
	if inInput || j.oneIn(2) {
		settings = append(settings, set("to", pick(j.dice, only(bounds, alike)...).Name))
	}
	if j.oneIn(2) {
		settings = settings[3:]
	}
	return append(settings, set("at", pick(j.dice, values...).Name), set("from", from.Name), j.choose("bounds", "[]", "(]", "()"))
}

// bothSorted returns the settings of a stage that merges its inputs on keys.
func (j *job) bothSorted(columns, keys link.Columns, settings ...string) []string {
	return append(settings, "keys = "+list(keys.Names()), j.partitioner(columns, keys), j.sorter(columns, keys))
}

func (j *job) merge() []string {
	master := j.input()
	other, keys := j.partner(master)
	if master = j.unique(master, keys); master.Link == nil {
		return nil
	}
	settings := []string{"master = " + master.Address, j.choose("null_keys", "match"), j.action("unmatched_master", "keep", "drop", "reject"), j.rejecting()}
	updates := pick(j.dice, 1, 1, 2)
	for i := range updates {
		update, _ := j.apart(other, keys, false)
		if updates > 1 {
			update = j.unique(update, keys)
		}
		if update.Link == nil {
			return nil
		}
		name, onMiss := fmt.Sprint("u", i), j.action("on_miss", "drop", "reject")
		if settings = append(settings, named("update", name, "input = "+update.Address, onMiss)); onMiss == set("on_miss", "reject") {
			settings = append(settings, readsOwn+name+"_rejects")
		}
	}
	j.rows = master.rows + other.rows
	return j.bothSorted(keys, keys, settings...)
}

func (j *job) funnel() []string {
	in := j.input()
	other, keys := j.partner(in)
	columns, inputs := shared(in, other), []string{in.Address, other.Address}
	if j.oneIn(4) {
		inputs = append(inputs, in.Address)
	}
	j.rows *= len(inputs)
	settings := []string{"inputs = [" + strings.Join(inputs, ", ") + "]", "select = " + list(columns.Names()), j.partitioner(columns, keys)}
	if j.oneIn(2) {
		return append(settings, j.sorter(columns, nil), j.choose("method", "sequence"))
	}
	order := j.order(columns, keys)
	return append(settings, `method = "sort"`, "keys = "+order, j.maybe(2, "sort = "+order))
}

func (j *job) compare() []string {
	in := j.input()
	other, keys := j.partner(in)
	return []string{"first = " + in.Address, "second = " + other.Address, j.sorter(shared(in, other), nil), j.maybe(3, "values = "+list(keys.Names())), j.maybe(12, `on_difference = "fail"`)}
}

func (j *job) changeCapture() []string {
	before := j.input()
	after, keys := j.partner(before)
	columns, settings := shared(before, after), []string{`on_duplicate = "pair"`}
	if j.oneIn(3) {
		if before, after, settings = j.unique(before, keys), j.unique(after, keys), nil; before.Link == nil || after.Link == nil {
			return nil
		}
	}
	j.rows *= 2
	compared := list(link.Columns(some(j.dice, 2, columns)).Names())
	return j.bothSorted(columns, keys, append(settings, "before = "+before.Address, "after = "+after.Address, set("code_column", j.fresh("c")),
		j.maybe(3, pick(j.dice, "values = ", "ignore = ")+compared), j.maybe(3, "keep = "+list(some(j.dice, 3, []string{"copy", "insert", "delete", "edit"}))), j.maybe(6, "edit_code = 9"))...)
}

func (j *job) changeApply() []string {
	before := j.input()
	changes, keys := j.partner(before)
	columns, code := shared(before, changes), j.fresh("c")
	before = j.unique(j.helper("copy", before, "select = "+list(columns.Names())), keys)
	changes = j.helper("column_generator", j.unique(changes, keys), named("column", code, "type = nullable(int8)", "values = [3, 2, 1, 0, 2, 4]", `method = "random"`, "nulls = 5"), j.seed())
	if before.Link == nil || changes.Link == nil {
		return nil
	}
	j.rows *= 2
	return j.bothSorted(columns, keys, "before = "+before.Address, "changes = "+changes.Address, set("code_column", code), j.maybe(3, "check_deletes = false"), j.rejecting())
}

// scd gives each key of a dimension versions that follow each other, with gaps, and the input moments in and around them.
func (j *job) scd() []string {
	in := j.input()
	other, keys := j.partner(in)
	columns, history := shared(in, other), !j.oneIn(5)
	key, from, to, current, moment, day := j.fresh("d"), j.fresh("d"), j.fresh("d"), j.fresh("d"), j.fresh("d"), "add_days(date('2024-01-01'), %s)"
	settings := []string{"keys = " + list(keys.Names()), set("surrogate_key", key), j.partitioner(keys, keys), j.rejecting(), readsOwn + "changes"}
	tracked := except(columns, keys)
	type1 := link.Columns(only(tracked, func(link.Column) bool { return j.oneIn(3) }))
	settings = append(settings, "type1 = "+list(type1.Names()))
	if !history {
		other = j.helper("transformer", j.unique(other, keys), set("number", key), "select = "+list(append(columns.Names(), key)))
	} else {
		open := pick(j.dice, "date(nil)", "date('9999-12-31')")
		end := fmt.Sprintf("last_in_group() && row_number() %% 3 > 0 ? %s : "+day, open, pick(j.dice, "2 * n + 2", "2 * n + 1 + row_number() % 2", "2 * n + row_number() % 3", "2 * n + 3 * (row_number() % 9) - 1"))
		other = j.helper("transformer", other, "keys = "+list(keys.Names()), "sort = "+list(keys.Names()), named("variable", "n", `initial = "0"`, `value = "n + 1"`), `where = "n <= 3"`,
			block("columns", set(key, pick(j.dice, "row_number()", "row_number() - 9", "int8(110 + row_number() % 17)")), set(from, fmt.Sprintf(day, "2 * n")), set(to, end), set(current, "last_in_group()")),
			"select = "+list(append(columns.Names(), key, from, to, current)))
		in = j.helper("column_generator", in, named("column", moment, "type = "+schema.Of(schema.Int8).String(), `method = "random"`, "limit = 10"), j.seed())
		type2 := link.Columns(only(except(tracked, type1), func(link.Column) bool { return !j.oneIn(3) }))
		settings = append(settings, "type2 = "+list(type2.Names()), set("effective_from", from), set("effective_to", to), set("current", current), set("as_of", fmt.Sprintf(day, moment)))
		if open != "date(nil)" {
			settings = append(settings, set("open_end", open))
		}
	}
	if in.Link == nil || other.Link == nil {
		return nil
	}
	j.rows *= 2
	return append(settings, "input = "+in.Address, "dimension = "+other.Address)
}
