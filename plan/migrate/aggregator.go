package migrate

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

// measure is an aggregate of a column, or of the rows.
type measure struct{ output, function, of string }

// measureNames gives the property's name for each function that an output's derivation names otherwise.
var measureNames = map[string]string{
	"reccount": "rows", "missingvalcount": "missing", "standarddeviation": "std", "standarderror": "ste", "variance": "var", "pctcoeffvar": "cv",
	"correctedsumsquares": "css", "uncorrectedsumsquares": "uss", "sumweights": "sumw",
}

func (f *flow) aggregator() {
	f.heed("selection", "method", "nul_res", "defaultToDecimal", "recordType", "collation_sequence")
	keys := f.keys(f.inputs[0])
	if slices.ContainsFunc(keys, func(k sortKey) bool { return k.caseless }) {
		f.gap("a caseless key is not translated", f.original())
	}
	rows, names := f.keyed(namesOf(keys))[0], namesOf(keys)
	b := f.over("aggregator", rows).set("partition", hashOf(names)).names("keys", names)
	result, columns, mayFail := stream{spread: rows.spread}, newBlock("columns"), false
	for _, name := range names {
		result.columns = append(result.columns, rows.columns[rows.index(name)])
	}
	if f.get("method") == "sort" {
		result.order = rows.grouped(keys)[:len(keys)]
	}
	measures, outputs := f.measures(), map[string]string{}
	for _, m := range measures {
		declared := datastage.Column{Name: m.output, Type: schema.Of(schema.Float64).OrNull(true)}
		for _, l := range f.outputs {
			if i := slices.IndexFunc(l.Columns, func(c datastage.Column) bool { return measureOf(c, measures) == m }); i >= 0 {
				declared = l.Columns[i]
			}
		}
		v, fails := f.measure(rows, m, declared.Type)
		own := columnOf(declared)
		if v, mayFail = f.store(v, declared), mayFail || fails; result.has(own.name) {
			own.name = temporary + own.name
		}
		if v.problem == "" {
			own.Type = v.kind()
		}
		columns.set(own.name, f.written(v, m.output, m.function+"("+m.of+")"))
		result.columns, outputs[m.output] = append(result.columns, own), own.name
	}
	if columns.attributes != nil {
		b.blocks = append(b.blocks, columns)
	}
	if mayFail {
		f.saveRejects(f.address()+".rejects", "DataStage counted text that is no number as 0")
	}
	f.handOn(result, func(rows stream, c datastage.Column) value {
		if m := measureOf(c, measures); m.output != "" {
			return rows.get(outputs[m.output])
		}
		return rows.byMapping(c)
	})
}

func (f *flow) measures() (all []measure) {
	for _, count := range f.all("countField") {
		if all = append(all, measure{count.Value, "rows", ""}); count.Inner.Get("weightField") != "" {
			f.gap("weights are not translated", spell(datastage.Properties{count}, ""))
		}
	}
	for _, reduce := range f.all("reduce") {
		for _, function := range reduce.Inner {
			if !function.Blank() && !function.Is("decimal") && !function.Is("preserveType") {
				all = append(all, measure{function.Value, datastage.Key(function.Name), reduce.Value})
			}
		}
	}
	return all
}

// measureOf returns the measure that an output column is, if any: by its derivation, or else by its name.
func measureOf(c datastage.Column, measures []measure) measure {
	function, argument, isCall := strings.Cut(strings.TrimSuffix(strings.TrimSpace(c.Derivation), ")"), "(")
	if function = datastage.Key(function); measureNames[function] != "" {
		function = measureNames[function]
	}
	derives := func(m measure) bool {
		return m.function == function && (m.of == "" || m.of == argument[strings.IndexByte(argument, '.')+1:])
	}
	for _, suits := range []func(measure) bool{
		func(m measure) bool { return derives(m) && m.output == c.Name }, derives,
		func(m measure) bool { return m.output == c.Name && (isCall || c.Derivation == "") },
	} {
		if i := slices.IndexFunc(measures, suits); i >= 0 {
			return measures[i]
		}
	}
	return measure{}
}

func aggregateOf(name string, arg value) value {
	function := aggregate.Lookup(name)
	if arg.problem != "" {
		return arg
	}
	result := variable("", function.Result(arg.kind()).OrNull(!function.NeverNull && (function.MayBeNull || arg.kind().Nullable)))
	result.text, result.declared, result.fine = name+"("+arg.text+")", false, arg.fine
	return result
}

// measure returns an aggregate for a column of a type, and reports whether its argument can reject a row.
func (f *flow) measure(rows stream, m measure, to schema.Type) (v value, mayFail bool) {
	all := value{text: "count()", e: rowNumber().e}
	if m.function == "rows" {
		return all, false
	}
	x := rows.get(m.of)
	if !slices.Contains([]string{"count", "missing", "min", "max"}, m.function) || to.IsNumber() && (m.function == "min" || m.function == "max") {
		x = f.number(x)
	}
	if x.kind().Kind == schema.Decimal {
		f.assume("Totals of decimals are exact; DataStage's went through floats unless told otherwise, and may differ in their last digit")
	}
	count, variance := aggregateOf("count", x), aggregateOf("variance", x)
	switch m.function {
	case "count":
		return count, false
	case "missing":
		return call("-", all, count), false
	case "sum", "min", "max", "range":
		v = aggregateOf(m.function, x)
	case "mean":
		if to.IsFloat() && x.kind().IsExact() {
			x = call("float64", x)
		}
		v = aggregateOf("avg", x)
	case "var":
		v = variance
	case "std":
		v = aggregateOf("stddev", x)
	case "ste":
		v = call("/", aggregateOf("stddev", x), call("sqrt", count))
	case "cv":
		v = call("try", call("/", call("*", whole(100), aggregateOf("stddev", x)), aggregateOf("avg", x)))
	case "css":
		v = call("*", variance, call("-", count, whole(1)))
	case "uss":
		v = aggregateOf("sum", call("*", x, x))
	default:
		return spoilt("the aggregate %s is not translated", m.function), false
	}
	if slices.Contains([]string{"var", "std", "ste", "cv", "css"}, m.function) {
		f.assume("A variance divides by one less than the count")
	}
	if !f.on("nul_res") && v.kind().IsNumber() {
		v = orElse(v, whole(0))
	}
	return v, x.mayFail()
}
