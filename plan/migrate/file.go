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

// flatFile is what the stages that read and write text have in common.
type flatFile struct {
	paths   []string
	program string // that is read or written in their place or, with a path, filters it
	format  string
	header  bool
	mode    string
	policy  string // for a bad row
}

// sequentialFile translates that stage, and the external ones.
func (f *flow) sequentialFile() {
	end := f.end()
	if end == nil {
		return
	}
	f.heed("selection", "writemethod", "forcesequential", "db2instanceselect")
	file := flatFile{
		paths: slices.Concat(f.all("file").Values(), f.all("filepattern").Values()), program: f.get("filter", "source", "destination"), format: end.Get("SchemaFormat"),
		header: f.on("firstLineColumnNames"), mode: f.get("append-overwrite"), policy: f.get("rejects"),
	}
	switch kind, schemaFile := f.get("file_format"), f.get("schemafile"); {
	case kind != "" && kind != "sequential" && kind != "delimited" && kind != "csv":
		f.gap("the file format "+kind+" is not translated", f.original())
	case schemaFile != "":
		f.gap("its columns are in the schema file "+schemaFile+", which the export lacks; name it in a schema's schema_file", f.original())
	case len(f.inputs) > 0:
		f.writeFile(file)
	default:
		f.readFiles(file)
	}
}

// end adds the settings of a source's or a target's one link to the stage's, and returns them.
func (f *flow) end() (own datastage.Properties) {
	switch {
	case len(f.inputs) == 1 && len(f.outputs) == 1 && f.rejects == nil && f.Kind != datastage.Server:
		f.rejects, f.outputs = f.outputs[0], nil
		fallthrough
	case len(f.inputs) == 1 && len(f.outputs) == 0:
		own = f.stage.Inputs[0].In
	case len(f.inputs) == 0 && len(f.outputs) == 1:
		own = f.outputs[0].Out
	default:
		f.gap("it must have one link, besides one for rejects", f.original())
		return nil
	}
	f.properties = slices.Concat(own, f.properties)
	return append(datastage.Properties{}, own...)
}

// place states the file, or the program, that a block reads or writes.
func (f *flow) place(b *block, file flatFile, path, redirection string) (written string) {
	switch {
	case file.program == "":
		written = f.path(path).String()
		b.set("path", written)
	case path == "":
		f.script(b, file.program, nil)
	default:
		f.script(b, "{ "+file.program+"; } "+redirection+` "$FILE"`, []attribute{{name: "FILE", value: f.path(path).String()}})
	}
	return cmp.Or(written, `.csv"`)
}

func (file flatFile) kind() string {
	if file.program != "" {
		return "external"
	}
	return "file"
}

func (f *flow) encoding(l layout) string {
	return encodingOf(cmp.Or(l.Encoding, f.get("charset", "NLSMapName")))
}

const assumedOfNulls = "The text for null is read in quotes or without, and is written without"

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

func (f *flow) writeFile(file flatFile) {
	link := f.stage.Inputs[0]
	rows, sorts := f.arrived(0)
	declared := link.Columns
	if len(declared) == 0 { // otherwise no column propagates into a file
		declared = rows.declared()
	}
	l, ok := f.layout(file.format, declared, false)
	if len(file.paths) > 1 {
		f.gap("it shares its rows among several files", f.original())
		return
	} else if !ok {
		return
	}
	rows = f.asWritten(link, rows, sorts, declared, &l)
	b := f.start("target", file.kind()).set("input", rows.link)
	if sorts && rows.order != nil {
		b.set("sort", spellOrder(rows.order))
	}
	redirection := lo.Ternary(file.mode == "append", ">>", ">")
	l.state(b, f.place(b, file, append(file.paths, "")[0], redirection), false)
	if file.program == "" && file.mode != "overwrite" {
		b.text("mode", cmp.Or(file.mode, lo.Ternary(f.properties.Has("append-overwrite"), "create", "")))
	}
	f.stateWriting(b, link, l, file.header)
	switch {
	case f.rejects != nil:
		f.handRejects(f.rejects, f.address()+".rejects", rows)
	case file.policy != "fail" && (l.Quote == "none" || l.Fixed || f.encoding(l) != "" || slices.ContainsFunc(l.fields, func(field schema.Field) bool { return field.Format != nil })):
		f.saveRejects(f.address()+".rejects", "DataStage wrote rows that could not be read back, as where a value holds the delimiter")
	}
}

func (f *flow) stateWriting(b *block, link *datastage.Link, l layout, header bool) {
	var unquoted []string
	for _, field := range l.fields {
		if field.Spelling.Bare {
			unquoted = append(unquoted, field.Name)
		}
	}
	if b.text("encoding", f.encoding(l)); !header && !l.Fixed {
		b.set("header", "false")
	} else if header && l.Fixed {
		f.gap("a fixed-width file has no header", "")
	}
	if l.QuoteAll {
		b.flag("quote_all", true).names("unquoted", unquoted)
		if slices.ContainsFunc(l.fields, func(field schema.Field) bool { return field.Type.Nullable }) {
			f.assume(assumedOfNulls)
		}
	}
	if plain := schemaBlock(l.fields, nil); plain.blocks != nil {
		b.set("schema", f.schema(link, l.fields))
	}
}

// asWritten returns the rows with the texts that DataStage wrote, and changes a layout's fields to suit.
func (f *flow) asWritten(link *datastage.Link, rows stream, sorts bool, declared []datastage.Column, l *layout) stream {
	var lines []line
	var unwritable []string
	for i := range l.fields {
		field, v := &l.fields[i], rows.get(declared[i].Name)
		switch t := v.kind(); {
		case t.Kind == schema.Decimal && cmp.Or(field.Spelling.Point, ".") != ".":
			v, field.Spelling.Point = call("replace", f.text(v), textOf("."), textOf(field.Spelling.Point)), ""
		case t.Kind == schema.Decimal || t.Kind == schema.Binary:
			v, field.Spelling.Point = f.text(v), ""
		case t.IsFloat():
			f.text(v) // for its assumption
		case declared[i].Microseconds && field.Format == nil:
			field.Format, _ = schema.NewTimeFormat(map[schema.Kind]string{schema.Timestamp: "%yyyy-%mm-%dd "}[t.Kind]+"%hh:%nn:%ss.6", t.Kind)
		}
		if v.kind().Nullable && field.Spelling.Null == nil && f.Kind != datastage.Server {
			unwritable = append(unwritable, call("is_null", rows.get(field.Name)).text)
		}
		field.Type, lines = v.kind(), append(lines, computed(field.Name, v))
	}
	if unwritable == nil && !slices.ContainsFunc(lines, func(l line) bool { return !rows.passes(l) }) {
		return f.reshape(link.Name, rows, lines)
	}
	name := f.stageNames.fresh(f.name + "_text")
	b := f.body.add("stage", "transformer", name).set("input", rows.link)
	if sorts { // by the values, and not by their texts
		b.set("sort", spellOrder(rows.order))
	}
	if unwritable != nil {
		b.add("reject", "null_without_marker").text("when", strings.Join(unwritable, " || "))
	}
	written, mayFail := f.compute(b, "stage."+name, rows, lines)
	if written.order = nil; unwritable != nil || mayFail {
		f.saveRejects(written.link+".rejects", "DataStage dropped the rows with a null that the format has no text for")
	}
	return written
}

// serverFile translates a server job's Sequential File.
func (f *flow) serverFile() {
	if f.end() == nil {
		return
	}
	mark := func(code, usual string) string {
		if n, err := strconv.Atoi(code); err == nil && len(code) == len("000") {
			code = strings.Trim(string(rune(n)), "\x00")
		} else if code == "" {
			code = usual
		}
		if code == "" {
			return "none"
		}
		return strconv.Quote(code)
	}
	f.heed("Backup", "PadChar", "EnforceMetaData", "ColSpace", "UnicodeBOM", "ColDelim", "Delimiter")
	format := "null_field='', delim=" + mark(f.properties.Get("ColDelim", "Delimiter"), ",") + ", quote=" + mark(f.get("QuoteChar"), `"`)
	if f.get("UnixFormat") == "1" {
		format += `, record_delim_string='\r\n'`
		f.assume("UnixFormat 1 stands for the line ends of DOS")
	}
	file := flatFile{paths: []string{f.get("FileName")}, format: format, header: f.on("ColHeaders"), mode: lo.Ternary(f.on("Append"), "append", "overwrite")}
	if len(f.inputs) > 0 {
		f.writeFile(file)
	} else {
		f.readFiles(file)
	}
}
