package lang

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// Schema is a record layout.
type Schema struct {
	Definition
	Fields []schema.Field      // one whose type is wrong has the kind Null
	Record schema.RecordFormat // what its file says, if it has one

	declared map[string]Label
}

// Declared returns where a column is written, unless that is in a schema file.
func (s *Schema) Declared(column string) (hcl.Range, bool) {
	label, found := s.declared[column]
	return label.At, found
}

type columnSpec struct {
	Block
	Type   TypeSpec `hcl:"type,required" doc:"The column's type, such as int64."`
	Header Text     `hcl:"header" doc:"Its name in a file."`
	Format Text     `hcl:"format" doc:"How a date or a time is written, such as \"%dd/%mm/%yyyy\"."`
	Spelled
	Width       Count  `hcl:"width" doc:"In fixed-width text, its characters; by default, the length of its type."`
	Align       Choice `hcl:"align" choices:"left right" doc:"The side that the value stands at: by default right for numbers, and else left."`
	Pad         Text   `hcl:"pad" doc:"The character that fills the other side; a space by default."`
	Description Text   `hcl:"description" doc:"Free text."`
}

func newSchema(m *Module, definition Definition, body *hclsyntax.Body) *Schema {
	s := &Schema{Definition: definition}
	d := m.constantDecoder(&s.Diagnostics)
	if file := schemaFileOf(body); file != nil {
		s.readFile(d, body, file)
		return s
	}
	var long struct {
		Columns []columnSpec `hcl:"column" doc:"A column, with more than its type."`
	}
	d.Decode(&hclsyntax.Body{Blocks: body.Blocks}, s.Head, &long)
	columns := long.Columns
	for _, written := range attributesOf(body) {
		c := columnSpec{Block: Block{Label: Label{written.Name, written.NameRange}}}
		c.Type.decode(d, written.Expr, Setting{})
		columns = append(columns, c)
	}
	if len(columns) > schema.MaxColumns {
		d.Diags.Error(diag.TooLarge, s.Head, "the schema has %d columns, and the limit is %d", len(columns), schema.MaxColumns).WithFix("Declare only those that are used.")
		return s
	}
	slices.SortFunc(columns, func(a, b columnSpec) int { return cmp.Compare(a.At.Start.Byte, b.At.Start.Byte) })
	names, headings := map[string]Label{}, map[string]Label{}
	for _, c := range columns {
		field := s.fieldOf(c)
		heading := Label{field.Heading(), c.At}
		if first, repeated := names[c.Name]; repeated {
			Duplicate(d.Diags, "column", c.Label, first)
			continue
		}
		if first, repeated := headings[heading.Name]; repeated {
			Duplicate(d.Diags, "header", heading, first)
		}
		names[c.Name], headings[heading.Name], s.Fields = c.Label, heading, append(s.Fields, field)
	}
	if s.declared = names; len(columns) == 0 {
		d.Diags.Error(diag.MissingAttribute, s.Head, "the schema has no columns").WithFix("Add some, as in: id = int64")
	}
	return s
}

func (s *Schema) fieldOf(c columnSpec) schema.Field {
	field := schema.Field{Name: c.Name, Type: c.Type.Type, Header: c.Header.Value, Spelling: c.spelling(&s.Diagnostics)}
	if c.Format.OK() && field.Type.Kind != schema.Null {
		var err error
		if field.Format, err = schema.NewTimeFormat(c.Format.Value, field.Type.Kind); err != nil {
			s.Diagnostics.Error(diag.InvalidValue, c.Format.At, "this format cannot be used").Fix = diag.Sentence(err.Error())
		}
	}
	return field
}

// TypeSpec is a type.
type TypeSpec struct {
	Attr
	Type schema.Type
}

func (*TypeSpec) typeName() string { return "type" }

// otherNames are what other tools call our types.
var otherNames = map[string]string{
	"int": "int32", "integer": "int32", "smallint": "int16", "bigint": "int64", "number": "decimal", "numeric": "decimal",
	"float": "float64", "double": "float64", "dfloat": "float64", "sfloat": "float32", "boolean": "bool",
	"varchar": "string", "text": "string", "ustring": "string", "raw": "binary", "datetime": "timestamp",
}

func (t *TypeSpec) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	name, at := hcl.ExprAsKeyword(e), e.Range()
	var args []hcl.Expression
	if call, problems := hcl.ExprCall(e); !problems.HasErrors() {
		name, at, args = call.Name, call.NameRange, call.Arguments
	}
	if name == "nullable" && len(args) == 1 {
		t.Type.Nullable = true
		return t.decode(d, args[0], Setting{})
	}
	names := []string{"nullable"}
	for _, kind := range schema.Kinds() {
		if names = append(names, kind.String()); kind.String() == name {
			return t.decodeSizes(d, kind, args, e.Range())
		}
	}
	switch name {
	case "":
		d.Diags.Error(diag.InvalidValue, at, "this is not a type").WithFix("Write a type without quotes, such as string or decimal(12, 2).")
	case "nullable":
		d.Diags.Error(diag.InvalidValue, at, "nullable takes one type").WithFix("Write nullable(string).")
	default:
		d.Diags.Error(diag.InvalidValue, at, "there is no type %s", name).Suggest(cmp.Or(otherNames[strings.ToLower(name)], name), names)
	}
	return false
}

func (t *TypeSpec) decodeSizes(d *Decoder, kind schema.Kind, args []hcl.Expression, at hcl.Range) bool {
	sizes := make([]int, len(args))
	for i, arg := range args {
		var size Count
		if !size.decode(d, arg, Setting{}) {
			return false
		}
		sizes[i] = size.Value
	}
	wrong := func(fix string, args ...any) bool {
		d.Diags.Error(diag.InvalidValue, at, "these are not the sizes of a %s", kind).WithFix(fix, args...)
		return false
	}
	switch {
	case kind == schema.Decimal:
		if len(sizes) != 2 || sizes[0] < 1 || sizes[0] > schema.MaxPrecision || sizes[1] > sizes[0] {
			return wrong("Write decimal(DIGITS, PLACES), with 1 to %d digits in all and no more places than digits.", schema.MaxPrecision)
		}
		t.Type.Precision, t.Type.Scale = sizes[0], sizes[1]
	case kind == schema.Char || kind == schema.String && len(sizes) > 0:
		if len(sizes) != 1 || sizes[0] < 1 || sizes[0] > schema.MaxLength {
			return wrong("Write %s(LENGTH), with a length from 1 to %d.", kind, schema.MaxLength)
		}
		t.Type.Length = sizes[0]
	case len(sizes) > 0:
		return wrong("Write %s alone.", kind)
	}
	t.Type.Kind = kind
	return true
}
