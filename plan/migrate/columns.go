package migrate

import (
	"cmp"
	"slices"
	"strings"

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
