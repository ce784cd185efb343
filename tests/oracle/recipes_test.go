package oracle

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

// recipe writes the settings of one kind of stage, or none if the job has nothing for it to work on.
type recipe struct {
	kind  string
	write func(*job) []string
}

// The kinds that most rows pass through are here more than once.
var recipes = slices.Concat(
	slices.Repeat([]recipe{{"transformer", (*job).transformer}}, 8),
	slices.Repeat([]recipe{{"aggregator", (*job).aggregator}, {"join", (*job).join}, {"lookup", (*job).lookup}}, 3),
	slices.Repeat([]recipe{{"sort", (*job).sort}, {"funnel", (*job).funnel}, {"remove_duplicates", (*job).removeDuplicates}}, 2),
	[]recipe{
		{"assert", (*job).assert}, {"change_apply", (*job).changeApply}, {"change_capture", (*job).changeCapture}, {"checksum", (*job).checksum},
		{"column_export", (*job).columnExport}, {"column_generator", (*job).columnGenerator}, {"column_import", (*job).columnImport},
		{"compare", (*job).compare}, {"container", (*job).container}, {"copy", (*job).copier}, {"difference", (*job).changeCapture},
		{"filter", (*job).filter}, {"head", (*job).head}, {"merge", (*job).merge}, {"modify", (*job).modify}, {"peek", (*job).peek},
		{"pivot", (*job).pivot}, {"sample", (*job).sample}, {"scd", (*job).scd}, {"surrogate_key", (*job).surrogateKey},
		{"switch", (*job).switcher}, {"tail", (*job).tail}, {"unpivot", (*job).unpivot},
	})

func named(kind, name string, settings ...string) string {
	return block(fmt.Sprintf("%s %q", kind, name), settings...)
}

func (j *job) choose(name string, choices ...string) string {
	return j.maybe(2, set(name, pick(j.dice, choices...)))
}

func (j *job) count(name string, most int) string { return fmt.Sprint(name, " = ", j.below(most+1)) }

func (j *job) aggregator() []string {
	in := j.input()
	keys := j.keys(in)
	if j.oneIn(6) {
		keys = nil
	}
	var columns []string
	for range 1 + j.below(5) {
		total := j.total(termsOf(in.Columns))
		if j.oneIn(8) {
			total.text = "try(" + j.expression(append(termsOf(keys), total)).text + ")"
		}
		columns = append(columns, set(j.fresh("n"), total.text))
	}
	return j.arranged(in, keys, "keys = "+list(keys.Names()), block("columns", columns...), j.maybe(3, `method = "sort"`), j.rejecting())
}

func (j *job) sort() []string {
	in := j.input()
	keys := j.keys(in)
	settings := []string{"input = " + in.Address, j.partitioner(in.Columns, keys), j.maybe(4, "unique = true"), j.maybe(4, set("key_change", j.fresh("k")))}
	if len(in.Sort) == 0 || !in.Columns.Has(in.Sort[0].Name) || j.oneIn(2) {
		return append(settings, "keys = "+j.order(in.Columns, keys), j.selecting(in.Columns))
	}
	claimed := in.Sort[:1].String()
	order := claimed[:len(claimed)-1] + ", " + j.order(only(in.Columns, func(c link.Column) bool { return c.Name != in.Sort[0].Name }), nil)[1:]
	return append(settings, "keys = "+order, "already_sorted = "+list([]string{in.Sort[0].Name}), j.maybe(2, set("cluster_key_change", j.fresh("k"))))
}

func (j *job) removeDuplicates() []string {
	in := j.input()
	keys := j.keys(in)
	return j.arranged(in, keys, "keys = "+list(keys.Names()), j.choose("keep", "last"), j.selecting(in.Columns))
}

func (j *job) head() []string {
	return j.arranged(j.input(), nil, j.count("rows", 12), j.maybe(2, j.count("skip", 4)), j.maybe(3, "every = 2"))
}

func (j *job) tail() []string { return j.arranged(j.input(), nil, j.count("rows", 12)) }
func (j *job) peek() []string { return j.arranged(j.input(), nil, j.count("rows", 3)) }

func (j *job) sample() []string {
	if j.oneIn(3) {
		return j.arranged(j.input(), nil, "every = "+pick(j.dice, "2", "1", "3"))
	}
	return j.arranged(j.input(), nil, "percent = "+pick(j.dice, "60", "33.3"), j.maybe(2, named("output", "rest", "percent = 40")), j.seed())
}

func (j *job) columnGenerator() []string {
	return j.arranged(j.input(), nil, j.generatedColumn(), j.seed())
}

func (j *job) surrogateKey() []string {
	other := pick(j.dice, j.links...)
	settings := j.arranged(j.input(), nil, set("column", j.fresh("k")), j.maybe(3, "type = "+pick(j.dice, "int8", "uint64", "decimal(20, 0)")), j.maybe(3, "start = "+pick(j.dice, "100", "0")))
	if whole := only(other.Columns, func(c link.Column) bool { return c.Type.IsInteger() }); len(whole) > 0 && j.oneIn(2) {
		settings = append(settings, "reference = "+other.Address, set("after", "max("+pick(j.dice, whole...).Name+")"))
	}
	return settings
}

func (j *job) assert() []string {
	in := j.input()
	total := j.total(termsOf(in.Columns)).text
	check := pick(j.dice,
		named("total", "same", set("value", total), set("equals", total), j.maybe(2, "against = "+in.Address)), j.count("min_rows", 2), "max_rows = 30",
		"unique = "+list(in.Columns.Names()), "not_null = "+list(j.keys(in).Names()))
	return []string{"input = " + in.Address, j.partitioner(in.Columns, nil), check}
}

func (j *job) copier() []string {
	in := j.input()
	swapped := some(j.dice, 2, in.Columns)
	rename := fmt.Sprintf("rename = { %s = %q }", j.fresh("r"), swapped[0].Name)
	if len(swapped) == 2 {
		rename = fmt.Sprintf("rename = { %s = %q, %[2]s = %[1]q }", swapped[0].Name, swapped[1].Name)
	}
	return j.arranged(in, nil, rename, j.maybe(3, named("output", "narrow", "drop = "+list(j.keys(in).Names()))))
}

func (j *job) container() []string {
	in := j.input()
	keys := j.keys(in)
	if !slices.Contains(j.schemas, `module "std" { source = "std" }`) {
		j.schemas = append(j.schemas, `module "std" { source = "std" }`)
	}
	order := link.Columns(some(j.dice, 2, except(in.Columns, keys)))
	return []string{"container = module.std.latest", "input = " + in.Address, fmt.Sprintf("parameters = { keys = %s, order = %s }", list(keys.Names()), list(order.Names()))}
}

func (j *job) modify() []string {
	in := j.input()
	c := pick(j.dice, in.Columns...)
	to := c.Type
	if j.oneIn(2) {
		to = j.columnType()
	}
	change := named("column", c.Name, "type = "+to.String(), j.maybe(2, "null_if = "+list(j.values(c.Type, 2))), j.maybe(2, set("if_null", j.fitting(termsOf(in.Columns), to))))
	return j.arranged(in, nil, change, j.rejecting())
}

func (j *job) switcher() []string {
	in := j.input()
	selector := pick(j.dice, termsOf(in.Columns)...)
	if j.oneIn(4) {
		selector = j.expression(termsOf(in.Columns))
	}
	values := j.values(selector.Type, 6)
	settings := j.arranged(in, nil, set("selector", selector.text), j.rejecting(), named("output", "first", "values = "+list(values[:(len(values)+1)/2])))
	if rest := list(values[(len(values)+1)/2:]); len(values) > 1 {
		settings = append(settings, pick(j.dice, "discard = "+rest, named("output", "second", "values = "+rest)))
	}
	return settings
}

func (j *job) pivot() []string {
	in := j.input()
	keys, on := j.keys(in), pick(j.dice, in.Columns...)
	settings := j.arranged(in, keys, "keys = "+list(keys.Names()), "columns = "+list(link.Columns(some(j.dice, 2, in.Columns)).Names()), j.rejecting())
	// Later stages name the new columns, so the values must be such as can stand in a name.
	switch {
	case on.Type.IsExact():
		return append(settings, set("on", on.Name), "values = [0, 1]")
	case on.Type.IsString():
		return append(settings, set("on", on.Name), `values = ["a", "A", "b"]`)
	}
	return append(settings, "size = "+pick(j.dice, "2", "1", "3"))
}

func (j *job) unpivot() []string {
	in := j.input()
	var columns []string
	for range 1 + j.below(2) {
		like := pick(j.dice, in.Columns...).Type
		from := link.Columns(some(j.dice, 3, only(in.Columns, func(c link.Column) bool { return related(like)(c.Type) })))
		columns = append(columns, named("column", j.fresh("u"), "from = "+list(from.Names())))
	}
	j.rows *= 3
	return j.arranged(in, nil, append(columns, j.maybe(2, set("name_column", j.fresh("u"))), j.maybe(2, set("index_column", j.fresh("u"))), j.choose("nulls", "drop"))...)
}

func (j *job) checksum() []string {
	in := j.input()
	return j.arranged(in, nil, set("column", j.fresh("h")), "columns = "+list(link.Columns(some(j.dice, 3, in.Columns)).Names()), j.rejecting(),
		j.choose("encoding", "datastage"), j.choose("algorithm", "md5", "sha1", "sha512"), j.maybe(2, set("buffer", j.fresh("h"))))
}

func (j *job) recordFormat() string {
	return pick(j.dice, `format = "json"`, `format = "xml"`, `format = "delimited"`, `delimiter = "|"`)
}

func (j *job) columnExport() []string {
	in := j.input()
	return j.arranged(in, nil, set("column", j.fresh("r")), "columns = "+list(link.Columns(some(j.dice, 3, in.Columns)).Names()), j.recordFormat(), j.maybe(2, "keep = true"), j.rejecting())
}

// columnImport reads back what was exported, perhaps as other types, and perhaps damaged.
func (j *job) columnImport() []string {
	in, column, format := j.input(), j.fresh("r"), j.recordFormat()
	packed := link.Columns(some(j.dice, 3, in.Columns))
	in = j.helper("column_export", in, set("column", column), "columns = "+list(packed.Names()), format, `on_reject = "drop"`)
	if j.oneIn(4) {
		damage := pick(j.dice, "left(%s, 12)", "replace(%s, 'a', '')", "%s + '\"'", "null_if(%[1]s, upper(%[1]s))")
		in = j.helper("transformer", in, block("columns", set(column, fmt.Sprintf(damage, column))))
	}
	if in.Link == nil {
		return nil
	}
	fields := packed.Fields()
	if j.oneIn(3) {
		fields[0].Type = j.columnType()
	}
	return j.arranged(in, nil, set("column", column), "schema = "+j.declare(fields), format, j.rejecting())
}

func (j *job) fileTarget() []string {
	in := j.input()
	settings := j.arranged(in, nil, set("path", j.fresh("out")+pick(j.dice, ".csv", ".psv", ".tsv", ".parquet", ".jsonl")), j.maybe(4, "collect = "+pick(j.dice, "ordered", "round_robin", "gather")))
	if j.oneIn(2) {
		return append(settings, j.selecting(in.Columns))
	}
	var fields []schema.Field
	for _, c := range some(j.dice, 3, in.Columns) {
		fields = append(fields, schema.Field{Name: c.Name, Type: j.sized(c.Type.Kind).OrNull(!j.oneIn(4))})
	}
	return append(settings, "schema = "+j.declare(fields), j.rejecting())
}
