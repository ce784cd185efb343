package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/orchestrate"
)

func (f *flow) rowGenerator() {
	if f.end() == nil {
		return
	}
	if link := f.outputs[0]; link.Columns == nil && f.get("schemafile") == "" {
		f.find("its rows had no columns; they now have their numbers")
		link.Columns = []datastage.Column{{Name: "row", Type: schema.Of(schema.Int64)}}
	}
	if _, ok := f.declaredFields(f.outputs[0].Columns); !ok {
		return
	}
	f.heed("schema")
	rows, b := stream{sequenced: true}, f.start("source", "row_generator").set("rows", f.amount(f.get("records")))
	if f.stage.Properties.Get("Execmode") == "par" {
		f.find("DataStage made so many rows in each partition; this makes them once, as on one node")
	}
	for _, c := range f.outputs[0].Columns {
		rows.columns = append(rows.columns, f.generate(b, c))
	}
	f.handOn(rows, stream.byName)
}

func (f *flow) columnGenerator() {
	f.heed("selection")
	rows := f.inTurn("generated its values")
	b, named := f.over("column_generator", rows).set("sort", spellOrder(rows.order)), f.all("schema").Values()
	for _, l := range f.outputs {
		for _, c := range l.Columns {
			if (slices.Contains(named, c.Name) || strings.HasPrefix(c.Derivation, "Generate(")) && !rows.has(identifier(c.Name)) {
				rows.columns = append(slices.Clip(rows.columns), f.generate(b, c))
			}
		}
	}
	f.handOn(rows, stream.byMapping)
}

var generatorStarts = map[schema.Kind]string{schema.Date: "1960-01-01", schema.Time: "00:00:00", schema.Timestamp: "1960-01-01 00:00:00"}

// generate adds a column to a generator.
func (f *flow) generate(generator *block, c datastage.Column) column {
	own := columnOf(c)
	properties, err := orchestrate.ParseProperties(c.Format)
	if err != nil || own.Kind == schema.Null || own.Kind == schema.Binary {
		f.gap("the values of "+c.Name+" cannot be generated", c.Format)
		return own
	}
	find := func(among []orchestrate.Property, name string) orchestrate.Property {
		return append(slices.DeleteFunc(slices.Clone(among), func(p orchestrate.Property) bool { return p.Name != name }), orchestrate.Property{})[0]
	}
	cycle, random, nulls := find(properties, "cycle").Inner, find(properties, "random"), find(properties, "nulls").Value
	if own.IsFloat() {
		own.Type = schema.DecimalOf(schema.MaxPrecision/2, 4)
	}
	own.Nullable = own.optional && nulls != ""
	b := generator.add("column", own.name).set("type", own.String())
	if own.Nullable {
		b.set("nulls", f.amount(nulls))
	}
	var values []string
	for _, p := range cycle {
		if p.Name == "value" {
			values = append(values, f.template(p.Value).String())
		}
	}
	start, step := cmp.Or(strings.Replace(find(cycle, "init").Value, "part", "0", 1), "0"), strings.Replace(find(cycle, "incr").Value, "partcount", "1", 1)
	switch {
	case values != nil:
		b.set("values", list(values))
	case own.IsString():
		f.assume("A generated string with no values is one letter, repeated, from a to z")
		for _, letter := range cmp.Or(find(properties, "alphabet").Value, "abcdefghijklmnopqrstuvwxyz") {
			values = append(values, quote(strings.Repeat(string(letter), min(max(own.Length, 1), 10))))
		}
		b.set("values", list(values))
	case own.IsTemporal() && find(properties, "function").Value != "":
		f.gap("the function that generates "+c.Name+" is not translated", c.Format)
	case own.IsTemporal():
		if b.text("start", cmp.Or(find(properties, "epoch").Value, generatorStarts[own.Kind])).set("step", f.amount(step)); start != "0" || random.Name != "" || find(cycle, "limit").Value != "" {
			f.find("the made-up values of %s are not those of DataStage", c.Name)
		}
	case random.Name != "":
		f.find("the random values of %s are not those of DataStage", c.Name)
		_, most := own.Range()
		b.text("method", "random").set("start", "0").set("limit", cmp.Or(f.amount(find(random.Inner, "limit").Value), schema.Format(own.Type, schema.Value{Int: most})))
	case step == "0":
		b.set("values", list([]string{f.amount(start)}))
	default:
		if b.set("start", f.amount(start)).set("limit", f.amount(find(cycle, "limit").Value)); own.Scale > 0 || step != "1" {
			b.set("step", f.amount(cmp.Or(step, lo.Ternary(own.Scale > 0, "1", ""))))
		}
	}
	return own
}
