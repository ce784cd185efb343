package migrate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// schemas states each layout once.
type schemas struct {
	all   []*sharedSchema
	known map[string]*sharedSchema // by its body
	names namer
}

type sharedSchema struct {
	name    string
	block   *block
	users   []*unit
	defined bool // by a table definition
}

// fieldsOf returns some columns as a schema's, if they can be.
func fieldsOf(columns []datastage.Column) (fields []schema.Field, ok bool) {
	for _, c := range columns {
		field := schema.Field{Name: identifier(c.Name), Type: c.Type}
		if c.Type.Kind == schema.Null || slices.ContainsFunc(fields, func(other schema.Field) bool { return other.Name == field.Name }) {
			return nil, false
		} else if field.Name != c.Name {
			field.Header = c.Name
		}
		fields = append(fields, field)
	}
	return fields, fields != nil
}

// declaredFields is fieldsOf for a source's link. One that has no such columns is a gap.
func (f *flow) declaredFields(columns []datastage.Column) ([]schema.Field, bool) {
	fields, ok := fieldsOf(columns)
	if len(columns) == 0 {
		f.gap("its columns are known only at run time, so they must be declared", f.original())
	} else if !ok {
		f.gap("it has a vector, a subrecord or two columns of one name", f.original())
	}
	return fields, ok
}

func (c *schemas) of(name string, fields []schema.Field, described []datastage.Column) *sharedSchema {
	b := schemaBlock(fields, nil)
	body := b.String()
	if c.known[body] == nil {
		name = c.names.fresh(identifier(name))
		b = schemaBlock(fields, described)
		b.head = newBlock("schema", name).head
		c.known[body] = &sharedSchema{name: name, block: b}
		c.all = append(c.all, c.known[body])
	}
	return c.known[body]
}

func schemaBlock(fields []schema.Field, described []datastage.Column) *block {
	b := &block{}
	for _, field := range fields {
		long, spelling := newBlock("column", field.Name).set("type", field.Type.String()).text("header", field.Header), field.Spelling
		if field.Format != nil {
			long.text("format", field.Format.String())
		}
		if long.text("null_marker", spelling.NullMarker()).text("decimal_separator", spelling.Point, "."); spelling.Width > 0 {
			long.set("width", strconv.Itoa(spelling.Width)).text("align", string(spelling.Align))
		}
		if spelling.Pad != nil {
			long.text("pad", string(rune(*spelling.Pad)))
		}
		short := attribute{name: field.Name, value: field.Type.String()}
		if i := slices.IndexFunc(described, func(c datastage.Column) bool { return identifier(c.Name) == field.Name }); i >= 0 && !strings.HasPrefix(described[i].Description, "<none>") {
			short.comment = oneLine(described[i].Description)
		}
		switch {
		case len(long.attributes) > 1:
			b.blocks = append(b.blocks, long.comment(short.comment))
		case b.blocks == nil:
			b.attributes = append(b.attributes, short)
		default:
			b.blocks[len(b.blocks)-1].after = append(b.blocks[len(b.blocks)-1].after, short)
		}
	}
	return b
}

// schema returns the reference to one for a link. It is named after the link's table definition, or else after the stage.
func (f *flow) schema(l *datastage.Link, fields []schema.Field) string {
	name := f.name
	if len(l.Columns) > 0 && l.Columns[0].Table != "" && !slices.ContainsFunc(l.Columns, func(c datastage.Column) bool { return c.Table != l.Columns[0].Table }) {
		name = tableName(l.Columns[0].Table)
	}
	s := f.project.schemas.of(name, fields, l.Columns)
	if !slices.Contains(s.users, f.unit) {
		s.users = append(s.users, f.unit)
	}
	return "schema." + s.name
}

var fileExtension = lazy.Regexp(`(?i)\.(txt|csv|dat|ds)$`)

// tableName returns a table definition's, without its folders, its database's schema or its file's extension.
func tableName(identity string) string {
	name := fileExtension().ReplaceAllString(identity, "")
	return name[strings.LastIndexAny(name, `\/.`)+1:]
}

func (p *project) addTable(table *datastage.Table) {
	fields, ok := fieldsOf(table.Columns)
	if !ok {
		p.note("The table definition %s is left out: it has no columns, or vectors or subrecords.", table.Name)
		return
	}
	s := p.schemas.of(tableName(table.Name), fields, table.Columns)
	s.defined = true
	s.block.comment("The table definition " + table.Name)
}
