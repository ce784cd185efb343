package migrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
)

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
