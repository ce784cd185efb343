package stage

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/cobol"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/copybook"
)

// Copybooked is how the fields of a complex flat file are stored.
type Copybooked struct {
	Copybook        lang.SourceFile `hcl:"copybook,required" doc:"The COBOL copybook, as a path from the module's root. It is part of the job's source."`
	Encoding        lang.Text       `hcl:"encoding,required" doc:"An EBCDIC code page, such as ibm037, ibm500 or ibm1047, or ascii, latin-1 or another that has one byte for each character."`
	ByteOrder       lang.Choice     `hcl:"byte_order" choices:"big little" doc:"Of COMP, COMP-4 and BINARY; big by default."`
	NativeByteOrder lang.Choice     `hcl:"native_byte_order" choices:"big little" doc:"Of COMP-5 and IEEE floats. By default it is byte_order, or big in EBCDIC; otherwise it must be stated."`
	BinarySizes     lang.Choice     `hcl:"binary_sizes" choices:"2-4-8 1-2-4-8 1-8" doc:"The bytes that a binary field can take; by default IBM's 2, 4 or 8."`
	BinaryRange     lang.Choice     `hcl:"binary_range" choices:"picture bytes" doc:"What limits a COMP field's value: its picture (the default), or its bytes, as under TRUNC(BIN)."`
	Floats          lang.Choice     `hcl:"floats" choices:"ibm ieee" doc:"The form of COMP-1 and COMP-2. It must be stated if there are any."`
	DecimalPoint    lang.Choice     `hcl:"decimal_point" choices:". ," doc:"In edited pictures; a full stop by default."`
	DependingOn     lang.Choice     `hcl:"depending_on" choices:"shifts pads" doc:"Whether the fields after an OCCURS DEPENDING ON follow its last element (the default), or it always has room for its most."`
	Null            lang.Names      `hcl:"null" doc:"What stands for null in every zoned, packed and edited number: any of spaces, low_values and high_values."`
	Fields          []fieldBlock    `hcl:"field" doc:"Settings for the fields that have the block's name, or for the column that has it."`

	stage   *Stage
	book    *copybook.Copybook // nil if it is wrong
	storage cobol.Storage
}

type fieldBlock struct {
	lang.Block
	Null lang.Names  `hcl:"null" doc:"What stands for null: spaces, low_values, high_values, or all its bytes in hexadecimal, as in 0x00000C. The first is written."`
	As   lang.Choice `hcl:"as" choices:"text binary" doc:"Makes a field, or a whole group, one column of text or of its bytes as they are."`

	items []*copybook.Item
	used  bool
}

// Laid is which of a copybook's fields are columns.
type Laid struct {
	Layout lang.Names `hcl:"layout" doc:"The REDEFINES to use in place of an area's first definition, the record if there are several of level 01, and any items of level 66."`
	Omit   lang.Names `hcl:"omit" doc:"Fields, groups and arrays that give no columns."`
}

// settle reads the copybook.
func (c *Copybooked) settle(s *Stage) {
	c.stage, c.storage = s, cobol.Storage{
		CodePage: cobol.CodePageNamed(c.Encoding.Value), IEEE: c.Floats.Value == "ieee", PaddedArrays: c.DependingOn.Value == "pads",
		LittleEndian: c.ByteOrder.Value == "little", NativeLittleEndian: cmp.Or(c.NativeByteOrder.Value, c.ByteOrder.Value) == "little",
	}
	if c.storage.CodePage == nil {
		if c.storage.CodePage = cobol.CodePageNamed("ibm037"); c.Encoding.OK() && !c.Encoding.Unknown {
			s.diags().Error(diag.InvalidValue, c.Encoding.At, "%q is not an encoding that has one byte for each character", c.Encoding.Value).WithFix("Use %s.", cobol.CodePageExamples)
		}
	}
	if !c.Copybook.OK() || c.DecimalPoint.Bad {
		return
	}
	dialect := copybook.Dialect{BinarySizes: copybook.BinarySizes(c.BinarySizes.Value), FullBinary: c.BinaryRange.Value == "bytes"}
	if c.DecimalPoint.Set {
		dialect.DecimalPoint = c.DecimalPoint.Value[0]
	}
	var err error
	if c.book, err = copybook.Parse(c.Copybook.Content, dialect); err != nil {
		c.report(err, c.Copybook.At)
		return
	}
	for i := range c.Fields {
		c.Fields[i].items = c.book.Find(c.Fields[i].Name)
	}
}

// report adds a copybook's error at its line, or else at a place in the job.
func (c *Copybooked) report(err error, at hcl.Range) {
	e, code := copybook.AsError(err), diag.InvalidCopybook
	if e.TooLarge {
		code = diag.TooLarge
	}
	if e.Line == 0 {
		c.stage.diags().Error(diag.MissingAttribute, at, "%s", e.Message).WithFix("%s", e.Fix)
	} else {
		c.stage.diags().Error(code, c.placeOf(e.Place), "%s", e.Message).WithFix("%s", e.Fix).WithNote(c.Copybook.At, "the copybook is used here")
	}
}

func (c *Copybooked) placeOf(p copybook.Place) hcl.Range {
	return c.Copybook.Range(p.Line, p.Column, p.Length)
}

// find returns the one item that a name means, or nil if it reports an error. Of several, it prefers that which is wanted.
func (c *Copybooked) find(name lang.Label, wanted func(*copybook.Item) bool) *copybook.Item {
	found := c.book.Find(name.Name)
	if near := slices.DeleteFunc(slices.Clone(found), func(i *copybook.Item) bool { return !wanted(i) }); len(near) > 0 {
		found = near
	}
	switch len(found) {
	case 0:
		c.unknown(name)
	case 1:
		return found[0]
	default:
		c.stage.diags().Error(diag.UnknownColumn, name.At, "the copybook has %d items called %s", len(found), name.Name).
			WithFix("Put a group's name first, as in %q.", copybook.ColumnName(found[0].Parent.String())+"."+name.Name)
	}
	return nil
}

func (c *Copybooked) unknown(name lang.Label) {
	c.stage.diags().Error(diag.UnknownColumn, name.At, "the copybook has no %s", name.Name).Suggest(copybook.ColumnName(name.Name), c.book.Names())
}

// lay returns a record's layout, or nil if it is in doubt.
func (c *Copybooked) lay(at hcl.Range, normalize *lang.Text, laid ...*Laid) *copybook.Layout {
	if c.book == nil {
		return nil
	}
	var choice copybook.Choice
	taken := func(item *copybook.Item) bool {
		return slices.ContainsFunc(choice.Take, func(t *copybook.Item) bool { return item.Within(t) })
	}
	sound := !normalize.Bad
	for _, l := range laid {
		for _, name := range l.Layout.Items {
			choice.Take = append(choice.Take, c.find(name, taken))
		}
		for _, name := range l.Omit.Items {
			choice.Omit = append(choice.Omit, c.find(name, taken))
		}
		sound = sound && !l.Layout.Bad && !l.Omit.Bad
	}
	if normalize.OK() {
		if choice.Normalize = c.find(lang.Label{Name: normalize.Value, At: normalize.At}, taken); choice.Normalize == nil {
			return nil
		} else if choice.Normalize.Occurs == nil {
			c.stage.diags().Error(diag.InvalidValue, normalize.At, "%s is not an array", choice.Normalize).WithFix("Name the item that has OCCURS.")
			return nil
		}
	}
	for _, f := range c.Fields {
		if f.As.Set {
			choice.Whole = append(choice.Whole, f.items...)
		}
	}
	if !sound || slices.Contains(choice.Take, nil) || slices.Contains(choice.Omit, nil) {
		return nil
	}
	layout, err := c.book.Lay(choice)
	if err != nil {
		c.report(err, at)
	}
	return layout
}

// fieldOf applies the stage's settings to a column.
func (c *Copybooked) fieldOf(column copybook.Column) cobol.Field {
	f := cobol.Field{Column: column}
	if f.Numbers {
		return f
	}
	var nulls *lang.Names
	for i := range c.Fields {
		block := &c.Fields[i]
		if block.Name != f.Name && !slices.Contains(block.items, column.Item) {
			continue
		}
		if block.used = true; block.Null.Set {
			nulls = &block.Null
		}
		if block.As.OK() {
			f.Item = &copybook.Item{Place: f.Item.Place, Name: f.Item.Name, Size: f.Item.Size}
			if f.Type = f.Item.Type().OrNull(f.Type.Nullable); block.As.Value == "binary" {
				f.Type.Kind, f.Type.Length = schema.Binary, 0
			}
		}
	}
	if usage := f.Item.Usage; nulls == nil && (usage == copybook.Zoned || usage == copybook.Packed || usage == copybook.Edited) {
		nulls = &c.Null
	}
	if nulls != nil {
		for _, pattern := range nulls.Items {
			f.Nulls, f.Type.Nullable = append(f.Nulls, c.nullBytes(pattern, f.Item)), true
		}
	}
	if f.Item.Usage == copybook.Float && f.Item.Size == 4 && c.storage.IEEE {
		f.Type.Kind = schema.Float32
	}
	return f
}

func (c *Copybooked) nullBytes(pattern lang.Label, item *copybook.Item) []byte {
	if filling, named := map[string]byte{"spaces": c.storage.CodePage.Space(), "low_values": 0, "high_values": 0xff}[pattern.Name]; named {
		return []byte{filling}
	}
	digits, isHex := strings.CutPrefix(pattern.Name, "0x")
	raw, err := hex.DecodeString(digits)
	if !isHex || err != nil {
		c.stage.diags().Error(diag.InvalidValue, pattern.At, "%q cannot stand for null", pattern.Name).WithFix("Write spaces, low_values, high_values, or bytes such as 0x00000C.")
	} else if len(raw) != item.Size {
		c.stage.diags().Error(diag.InvalidValue, pattern.At, "%s has %s, not %d", item, plural(item.Size, "byte"), len(raw)).WithFix("Give all of its bytes.")
	}
	return raw
}

// checkStored reports a field whose bytes could mean two things.
func (c *Copybooked) checkStored(f cobol.Field, lines bool) {
	usage, diags := f.Item.Usage, c.stage.diags()
	native := usage == copybook.Native || usage == copybook.Float && c.storage.IEEE
	switch {
	case f.Numbers:
	case usage == copybook.Float && !c.Floats.Set:
		diags.Error(diag.MissingAttribute, c.stage.Head, "the record has floats, whose form must be stated").WithFix(`Write floats = "ibm" for a mainframe's, or floats = "ieee".`)
	case native && !c.storage.CodePage.EBCDIC && !c.NativeByteOrder.Set && !c.ByteOrder.Set:
		diags.Error(diag.MissingAttribute, c.stage.Head, "the record has fields in its machine's own byte order, which must be stated").
			WithFix(`Write native_byte_order = "little" for x86 and ARM, or "big".`)
	case lines && usage > copybook.Edited:
		diags.Error(diag.InvalidValue, c.stage.Head, "the records are lines, but a packed or binary field's bytes may be a line end").
			WithFix(`Write records = "fixed", with a record_length that counts the line end.`)
	}
}

// checkFieldBlocks reports those that have set nothing.
func (c *Copybooked) checkFieldBlocks() {
	for _, block := range c.Fields {
		switch {
		case block.used || c.stage.diags().HasErrors():
		case block.items == nil:
			c.unknown(block.Label)
		default:
			c.stage.diags().Error(diag.UnknownColumn, block.At, "%s is not a column", block.Name).WithFix("Name a field that the layout has, or make a group one column with as.")
		}
	}
}
