package migrate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

// These stages make columns of other columns.

func (f *flow) checksum() {
	rows, arrange := f.rowWise()
	name, buffer := identifier(cmp.Or(f.get("checksum_name"), "checksum")), f.get("export_name")
	b := arrange(f.over("checksum", rows)).text("encoding", "datastage").text("column", name, "checksum")
	kept, dropped := f.all("keepcol").Values(), f.all("dropcol").Values()
	switch f.get("comp_mode") {
	case "keepcol":
		b.names("columns", f.resolve(rows, kept))
	case "dropcol":
		b.names("exclude", f.resolve(rows, dropped))
	}
	f.assume("A checksum takes its columns in the order of their names, a decimal padded, and a null as no text")
	rows.columns = append(slices.Clip(rows.columns), column{name: name, Type: schema.Type{Kind: schema.String, Length: 32}})
	if buffer != "" {
		b.text("buffer", identifier(buffer))
		rows.columns = append(rows.columns, column{name: identifier(buffer), Type: schema.Of(schema.String)})
	}
	f.handOn(rows, produced(map[string]string{"checksum": name, "crcbuffer": buffer}))
}

// outputColumns returns the columns of the stage's link that some names choose.
func (f *flow) outputColumns(names []string) (columns []datastage.Column) {
	for _, name := range names {
		if i := slices.IndexFunc(f.outputs[0].Columns, func(c datastage.Column) bool { return c.Name == name }); i >= 0 {
			columns = append(columns, f.outputs[0].Columns[i])
		}
	}
	return columns
}

func (f *flow) columnImport() {
	f.heed("selection")
	names, field := f.all("schema").Values(), f.resolve(f.inputs[0], []string{f.get("field")})
	if len(f.outputs) != 1 || field == nil || len(f.outputColumns(names)) != len(names) {
		f.gap("its link lacks some of the columns that it imports", f.original())
		return
	}
	link := f.outputs[0]
	l, ok := f.layout(cmp.Or(link.Out.Get("SchemaFormat"), f.get("SchemaFormat")), f.outputColumns(names), true)
	if !ok {
		return
	} else if l.Fixed || len(l.Delimiter) > 1 || l.FinalDelimiter || len(l.defaults) > 0 {
		f.gap("only fields with one character between them are translated", link.Out.Get("SchemaFormat"))
		return
	}
	rows, arrange := f.rowWise()
	rows = f.converted(f.stage.Inputs[0].Name, rows, field[0], f.text)
	imported, _ := f.asRead(&l)
	b := arrange(f.over("column_import", rows)).text("column", field[0]).set("schema", f.schema(link, l.fields)).text("delimiter", l.Delimiter, ",").flag("keep", f.on("keepField"))
	result := rows
	result.columns = slices.Concat(slices.DeleteFunc(slices.Clone(rows.columns), func(c column) bool { return c.name == field[0] && !f.on("keepField") }), imported.columns)
	f.handOn(result.following(result.passing()), stream.byMapping)
	if policy := f.get("saveRejects-failRejects"); f.rejects != nil {
		f.handRejects(f.rejects, f.address()+".rejects", rows)
	} else if policy == "failRejects" {
		b.text("on_reject", "fail")
	} else {
		f.saveRejects(f.address()+".rejects", "DataStage dropped the rows whose field cannot be split")
	}
}

// columnExport joins the texts in a transformer, since DataStage quotes every field and escapes nothing.
func (f *flow) columnExport() {
	f.heed("selection", "type", "keepField", "keepExportedFields", "saveRejects-failRejects")
	link, field := f.stage.Inputs[0], f.get("field")
	var columns []datastage.Column
	for _, name := range f.all("schema").Values() {
		columns = append(columns, slices.DeleteFunc(slices.Clone(link.Columns), func(c datastage.Column) bool { return c.Name != name })...)
	}
	l, ok := f.layout(cmp.Or(link.In.Get("SchemaFormat"), f.get("SchemaFormat")), columns, false)
	if !ok || len(f.outputs) != 1 {
		f.gap("it must have one output link", "")
		return
	}
	rows, arrange := f.rowWise()
	var record value
	for i, own := range l.fields {
		v := rows.get(own.Name)
		if own.Format != nil {
			v = call("format", v, textOf(own.Format.String()))
		}
		if v = f.text(v); own.Spelling.Null != nil {
			v = orElse(v, textOf(*own.Spelling.Null))
		}
		if l.Fixed {
			v = cast(v, schema.Type{Kind: schema.Char, Length: own.Spelling.Width})
		} else if l.QuoteAll && !own.Spelling.Bare {
			v = call("+", call("+", textOf(l.Quote), v), textOf(l.Quote))
		}
		if i > 0 && !l.Fixed {
			record = call("+", record, textOf(cmp.Or(l.Delimiter, ",")))
		}
		if i > 0 {
			v = call("+", record, v)
		}
		record = v
	}
	if record.kind().Nullable {
		record = call("required", record)
	}
	f.transform(arrange(f.over("transformer", rows)), rows, f.lines(f.outputs[0], rows, func(c datastage.Column) value {
		if c.Name == field || strings.HasPrefix(c.Derivation, "ColumnExport(") {
			return record
		}
		return rows.byMapping(c)
	}))
}

// transform gives the stage's one output some lines, by its own block.
func (f *flow) transform(b *block, rows stream, lines []line) {
	result, mayFail := f.compute(b, f.address(), rows, lines)
	if f.streams[f.outputs[0]] = result; f.rejects != nil {
		f.handRejects(f.rejects, f.address()+".rejects", rows)
	} else if mayFail {
		f.saveRejects(f.address()+".rejects", "DataStage dropped, damaged or stopped at the rows whose values cannot be converted")
	}
}

// pivoted is a column that a pivot makes, and those that it is made of.
type pivoted struct {
	name string
	from []string
}

// pivot translates Pivot Enterprise, from its list of columns or else from its OSH.
func (f *flow) pivot() {
	var made []pivoted
	var groups []string
	vertical, size, index := f.get("pivot_type") == "verticalpivot", f.get("array_size"), ""
	f.heed("pivotIndex", "PivotCustomInputOSH")
	for _, item := range f.all("pivot") {
		if item.Inner.On("isPivotIndex") {
			index = item.Value
		} else if !vertical {
			made = append(made, pivoted{item.Value, strings.Split(item.Inner.Get("derivation"), ",")})
		}
	}
	_, options := osh(f.get(lo.Ternary(vertical, "VerticalPivotCustomOSH", "PivotCustomOSH"), "PivotCustomOSH", "VerticalPivotCustomOSH"))
	for _, o := range options[:len(options)*(1-min(len(made), 1))] {
		switch last := len(made) - 1; {
		case o.name == "derive":
			made = append(made, pivoted{name: o.arg()})
		case o.name == "from" && last >= 0:
			made[last].from = append(made[last].from, strings.Split(strings.Join(o.args, ","), ",")...)
		case o.name == "index":
			index = o.arg()
		case o.name == "group":
			groups = append(groups, o.args...)
		case o.name == "arraysize":
			size = o.arg()
		case o.name == "vertical":
			vertical = true
		case o.name != "horizontal" && o.name != "type":
			made = nil
		}
	}
	switch {
	case made == nil || len(f.outputs) != 1:
		f.gap("its columns are stated in a way that is not known", f.original())
	case vertical:
		f.pivotRows(made, groups, size)
	default:
		f.pivotColumns(made, index)
	}
}

func (f *flow) pivotColumns(made []pivoted, index string) {
	rows, arrange := f.rowWise()
	result, b, longest := rows.from("", nil), arrange(f.over("unpivot", rows)), 0
	for _, p := range made {
		longest = max(longest, len(p.from))
	}
	for _, p := range made {
		own, from := column{name: identifier(p.name), optional: true}, f.resolve(rows, p.from)
		for _, name := range from {
			own.Type, _ = schema.Common(own.Type, rows.get(name).kind())
		}
		own.Nullable = own.Nullable || len(from) < longest
		result.columns = append(slices.DeleteFunc(result.columns, func(c column) bool { return slices.Contains(from, c.name) }), own)
		b.add("column", own.name).names("from", from)
	}
	if index != "" {
		b.text("index_column", temporary+"index")
		f.assume("A pivot's index counts from 0")
		result.columns = append(result.columns, column{name: temporary + "index", Type: schema.Of(schema.Int64)})
	}
	f.handOn(result.following(result.passing()), func(rows stream, c datastage.Column) value {
		if c.Name == index {
			return call("-", rows.get(temporary+"index"), whole(1))
		}
		return rows.byMapping(c)
	})
}

func (f *flow) pivotRows(made []pivoted, groups []string, size string) {
	keys := f.resolve(f.inputs[0], groups)
	sets, _ := strconv.Atoi(size)
	if keys == nil || sets < 1 || sets > 1000 {
		f.gap("it has no group, or no size", f.original())
		return
	}
	rows, result, from := f.keyed(keys)[0], stream{sequenced: true, order: ascending(keys)}, map[string]string{}
	var spread []string
	for _, key := range keys {
		result.columns = append(result.columns, rows.columns[rows.index(key)])
	}
	for _, p := range made {
		for _, name := range f.resolve(rows, p.from) {
			addOnce(&spread, name)
		}
	}
	for set := range sets {
		for _, name := range spread {
			own := missable([]column{rows.columns[rows.index(name)]})[0]
			own.name = name + "_" + strconv.Itoa(set+1)
			result.columns, from[strings.TrimSuffix(name+"_"+strconv.Itoa(set), "_0")] = append(result.columns, own), own.name
		}
	}
	f.over("pivot", rows).set("partition", hashOf(keys)).set("sort", spellOrder(rows.grouped(result.order))).names("keys", keys).names("columns", spread).set("size", size)
	f.saveRejects(f.address()+".rejects", "DataStage gave a group that is too long further rows")
	f.handOn(result, func(rows stream, c datastage.Column) value { return rows.get(cmp.Or(from[identifier(c.Name)], c.Name)) })
}
