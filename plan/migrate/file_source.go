package migrate

import (
	"slices"
	"strconv"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

func (f *flow) readFiles(file flatFile) {
	link, nameColumn, numberColumn := f.outputs[0], f.get("sourceNameField"), f.get("recordNumberField")
	l, ok := f.layout(file.format, slices.DeleteFunc(slices.Clone(link.Columns), func(c datastage.Column) bool { return c.Name == nameColumn || c.Name == numberColumn }), true)
	if !ok {
		return
	}
	rows, formats := f.asRead(&l)
	if f.get("missingFile") == "okay" {
		f.find("a missing file was passed over; it now fails the job")
	}
	if nameColumn != "" {
		rows.columns = append(rows.columns, column{name: identifier(nameColumn), Type: schema.Of(schema.String)})
	}
	quotesNulls := l.Quote != "none" && !l.Fixed && slices.ContainsFunc(l.fields, func(field schema.Field) bool {
		return field.Type.Nullable && (field.Type.IsString() || field.Spelling.NullMarker() != "")
	})
	if quotesNulls {
		f.assume(assumedOfNulls)
	}
	var sources []string
	for i, path := range append(file.paths, "")[:max(len(file.paths), 1)] {
		name := f.name
		if len(file.paths) > 1 {
			name = f.stageNames.fresh(f.name + "_" + strconv.Itoa(i+1))
		}
		b, own := f.body.add("source", file.kind(), name), l
		own.fields, f.main, sources = slices.Clone(l.fields), b, append(sources, "source."+name)
		own.state(b, f.place(b, file, path, "<"), true)
		if b.text("encoding", f.encoding(l)); !l.Fixed {
			b.set("header", "false").flag("quoted_null", quotesNulls)
		}
		if file.header {
			b.set("skip_lines", "1")
		}
		if b.set("schema", f.schema(link, own.fields)); nameColumn != "" {
			b.text("file_column", identifier(nameColumn))
		}
		f.sourceRejects(b, sources[i], file.policy, len(file.paths) <= 1)
	}
	if len(sources) > 1 {
		f.start("stage", "funnel").set("inputs", list(sources))
	}
	rows.link = f.address()
	if first := f.amount(f.get("first")); first != "" {
		name := f.stageNames.fresh(f.name + "_first")
		rows = rows.from("stage."+name, f.body.add("stage", "head", name).set("input", rows.link).set("rows", first))
	}
	f.hand(link, rows, func(c datastage.Column) value {
		if c.Name == numberColumn {
			return call("-", rowNumber(), whole(1))
		}
		return f.defaulted(rows.get(c.Name), c, l.defaults, formats)
	})
}

// asRead changes a layout's fields to what is read of them, and returns those as a stream. One that has a default is read as text, and its format is returned.
func (f *flow) asRead(l *layout) (rows stream, formats map[string]string) {
	rows.sequenced, formats = true, map[string]string{}
	for i := range l.fields {
		field := &l.fields[i]
		optional := field.Type.Nullable
		field.Type.Nullable = optional && field.Spelling.Null != nil // an empty field is null only where the format says so
		if _, has := l.defaults[field.Name]; has && !field.Type.IsString() {
			if field.Format != nil {
				formats[field.Name] = field.Format.String()
			}
			field.Type, field.Format, field.Spelling.Point = schema.Of(schema.String).OrNull(field.Type.Nullable), nil, ""
		}
		rows.columns = append(rows.columns, column{name: field.Name, Type: field.Type, optional: optional})
	}
	return rows, formats
}

// defaulted converts a field that has a default.
func (f *flow) defaulted(v value, c datastage.Column, defaults, formats map[string]string) value {
	name := identifier(c.Name)
	instead, has := defaults[name]
	if !has || c.Type.IsString() {
		return v
	}
	read := func(text value) value {
		if formats[name] != "" {
			return call(c.Type.Kind.String(), text, textOf(formats[name]))
		}
		return f.convert(text, c.Type)
	}
	converted := orElse(call("try", read(v)), read(textOf(instead)))
	if v.kind().Nullable {
		return choose(call("is_null", v), null(), converted)
	}
	return converted
}

func (f *flow) sourceRejects(b *block, address, policy string, alone bool) {
	switch {
	case f.rejects != nil && alone:
		rejects := stream{link: address + ".rejects", columns: []column{{name: "record", Type: schema.Of(schema.String)}, {name: "reject_detail", Type: schema.Of(schema.String)}}}
		lines := f.lines(f.rejects, rejects, func(c datastage.Column) value {
			if c.Name == f.get("rejectReasonField") {
				return rejects.get("reject_detail")
			}
			return rejects.get("record")
		})
		rejects.columns = append(rejects.columns, column{name: "source_file"})
		f.streams[f.rejects] = f.reshape(f.rejects.Name, rejects, lines)
	case policy == "fail":
		b.text("on_reject", "fail")
	default:
		f.saveRejects(address+".rejects", "DataStage dropped the lines that cannot be read, and cut long strings")
	}
}
