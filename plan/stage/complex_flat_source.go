package stage

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/cobol"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/copybook"
)

var complexFlatSourceKind = &Kind{
	Role: "source", Name: "complex_flat_file", New: func() Spec { return &complexFlatSource{} },
	Doc: "Reads the records that a COBOL copybook describes; see [Mainframe files](mainframe.md). With record blocks, each type has its own output, " +
		"read as `source.NAME.TYPE`. A reject has `source_file`, the record's number as `source_line`, and the `record` in hexadecimal.",
	Example: `source "complex_flat_file" "postings" {
  path      = "data/postings.dat"
  copybook  = "order.cpy"
  encoding  = "ibm037"
  records   = "rdw"
  on_reject = "fail"

  field "amount" { null = ["spaces", "low_values"] }
}`,
}

type complexFlatSource struct {
	Path lang.Text `hcl:"path,required" doc:"A file, or a pattern whose files are read in name order."`
	InStore
	Copybooked
	Framed
	PrefixInCopybook lang.Flag  `hcl:"prefix_in_copybook" doc:"Whether the copybook's first fields describe the prefix."`
	HeaderBytes      lang.Count `hcl:"header_bytes" doc:"Skips so many bytes at the start of each file."`
	TrailerBytes     lang.Count `hcl:"trailer_bytes" doc:"Skips so many at its end."`
	HeaderRecords    lang.Count `hcl:"header_records" doc:"Skips, and counts, so many records at the start of each file."`
	TrailerRecords   lang.Count `hcl:"trailer_records" doc:"Skips, and counts, so many at its end."`
	Trim             lang.Flag  `hcl:"trim" doc:"Whether text loses the spaces and low values that pad it; true by default."`
	PaddedNumbers    lang.Flag  `hcl:"padded_numbers" doc:"Lets spaces or low values stand before a zoned number's digits, or after a whole number's."`
	Laid
	Normalize  lang.Text     `hcl:"normalize" doc:"An array whose elements each give a row, as do those of the arrays around it. Any other array is flattened to columns."`
	Types      []recordBlock `hcl:"record" doc:"A type of record, and its output. A record is of the first type that takes it, and is rejected if none does."`
	FileColumn lang.Text     `hcl:"file_column" doc:"Adds a column of this name, with the record's file."`
	LineColumn lang.Text     `hcl:"line_column" doc:"Adds a column of this name, with the record's number in its file, from 1."`
	Manifest   lang.Text     `hcl:"manifest" doc:"A delimited file that lists the delivery, as for a file source. Its rows are records, without those that are skipped."`
	Intaking
	Rejecting
	Described

	operator cobol.Source
	raw      link.Columns
}

type recordBlock struct {
	lang.Block
	Field   lang.Text  `hcl:"field" doc:"The field that tells this type. Without one, the block takes every record that is left."`
	Values  lang.Names `hcl:"values" doc:"What that field may be."`
	Pattern lang.Text  `hcl:"pattern" doc:"In place of values: a regular expression that matches all of the field's text."`
	Laid
	Normalize lang.Text  `hcl:"normalize" doc:"As on the source."`
	Select    lang.Names `hcl:"select" doc:"Narrows and orders the output's columns."`
}

// The most of a file's end that is held back as its trailer.
const (
	maxTrailerBytes   = 1 << 20
	maxTrailerRecords = 100
)

func (c *complexFlatSource) Derive(s *Stage) {
	if path, ok := s.bound(); ok {
		c.Path, c.Manifest = path, lang.Text{}
	}
	s.checkPath(&c.Path)
	c.settle(s)
	o := &c.operator
	o.Path, o.Compression, o.Storage = c.Path.Value, tabular.Compression(c.Compression.Value), c.storage
	if o.KeepPadding, o.PaddedNumbers = c.Trim.Set && !c.Trim.Value, c.PaddedNumbers.Value; c.book != nil {
		o.Longest = c.book.Size()
	}
	c.deriveFraming(s)
	if len(c.Types) == 0 {
		c.deriveType(s, &recordBlock{Block: lang.Block{Head: s.Head}})
	}
	for i := range c.Types {
		block := &c.Types[i]
		if c.deriveType(s, block); block.Name == "rejects" {
			s.diags().Error(diag.DuplicateName, block.At, "the source has an output called rejects already").WithFix("Give the record another name.")
		} else if i > 0 && !c.Types[i-1].Field.Set {
			s.diags().Error(diag.InvalidValue, block.Head, "no record is left for %q, since %q takes them all", block.Name, c.Types[i-1].Name).WithFix("Put the block that has no field last.")
		}
	}
	c.checkFieldBlocks()
	c.raw = c.derive(s, &o.Source, &c.Rejecting, true)
	s.Source.Files, s.Source.Manifest = &o.Source, c.Manifest.Value
	s.Source.Store = s.storeOf(&c.InStore, &c.Path, &c.Manifest)
}

func (c *complexFlatSource) deriveFraming(s *Stage) {
	o := &c.operator
	o.Framing = c.framing(s, o.Longest)
	o.PrefixInRecord, o.HeaderBytes, o.TrailerBytes = c.PrefixInCopybook.Value, c.HeaderBytes.Value, c.TrailerBytes.Value
	o.HeaderRecords, o.TrailerRecords = c.HeaderRecords.Value, c.TrailerRecords.Value
	c.onlyFor(s, "prefix_in_copybook", c.PrefixInCopybook.Attr, c.prefixed())
	if o.TrailerBytes > maxTrailerBytes || o.TrailerRecords > maxTrailerRecords {
		s.diags().Error(diag.TooLarge, s.Head, "a trailer is at most 1 MiB and %d records", maxTrailerRecords).WithFix("Give its records a record block instead.")
	}
	if o.Records == cobol.Counted && (len(c.Types) > 0 || o.HeaderRecords+o.TrailerRecords > 0) {
		s.diags().Error(diag.InvalidValue, c.Records.At, "counted records must all be of one type").WithFix("Remove the record blocks, and give a header or a trailer in bytes.")
	}
}

func (c *complexFlatSource) deriveType(s *Stage, block *recordBlock) {
	normalize, selection := cmp.Or(block.Normalize, c.Normalize), &c.Select
	if block.Select.Set {
		selection = &block.Select
	}
	t := &cobol.RecordType{Layout: c.lay(block.Head, &normalize, &c.Laid, &block.Laid)}
	rows, fields := link.Shape{Sequenced: true, Broken: t.Layout == nil}, map[vector.ID]cobol.Field{}
	if c.operator.Types = append(c.operator.Types, t); t.Layout != nil {
		for _, column := range t.Layout.Columns {
			f := c.fieldOf(column)
			given := s.newColumn(f.Name, f.Type)
			f.ID = given.ID
			rows.Columns, fields[f.ID] = append(rows.Columns, given), f
		}
		c.deriveKey(s, block, t)
	}
	add := func(name *lang.Text, kind schema.Kind) vector.ID {
		if !name.OK() {
			return 0
		}
		label := s.newName(name, "source")
		column := s.newColumn(label.Name, schema.Of(kind))
		rows.Columns = s.adding(rows.Columns, column, label.At)
		return column.ID
	}
	t.File, t.Line = add(&c.FileColumn, schema.String), add(&c.LineColumn, schema.Int64)
	for _, column := range s.give(block.Name, s.selected(rows, selection)).Columns {
		if f, isField := fields[column.ID]; isField {
			c.checkStored(f, c.operator.Records == cobol.Lines)
			t.Fields = append(t.Fields, f)
		}
	}
}

// deriveKey works out how a type's records are recognized.
func (c *complexFlatSource) deriveKey(s *Stage, block *recordBlock, t *cobol.RecordType) {
	if block.Field.Set != (block.Values.Set != block.Pattern.Set) || block.Values.Set && block.Pattern.Set || block.Values.OK() && len(block.Values.Items) == 0 {
		s.diags().Error(diag.MissingAttribute, block.Head, "a record is told by a field, and either values or a pattern").WithFix(`Write, say, field = "record_type" and values = ["D"].`)
		return
	} else if !block.Field.OK() {
		return
	}
	record := t.Layout.Columns[0].Item.Record()
	item := c.find(lang.Label{Name: block.Field.Value, At: block.Field.At}, func(i *copybook.Item) bool { return i.Within(record) })
	if item == nil {
		return
	} else if item.Moves() {
		s.diags().Error(diag.InvalidValue, block.Field.At, "%s is not at one offset in every record", item).WithFix("Use a field that is in no array, and before any OCCURS DEPENDING ON.")
		return
	}
	t.Key = new(c.fieldOf(copybook.Column{Field: schema.Field{Name: copybook.ColumnName(item.Name), Type: item.Type()}, Item: item, Offset: item.Offset}))
	c.checkStored(*t.Key, c.operator.Records == cobol.Lines)
	for _, written := range block.Values.Items {
		text := written.Name
		if padding := item.Size - len([]rune(text)); t.Key.Type.IsString() && c.operator.KeepPadding {
			text += strings.Repeat(" ", max(padding, 0))
		} else if t.Key.Type.IsString() {
			text = strings.TrimRight(text, " ")
		}
		value, problem := schema.Parse(t.Key.Type, []byte(text))
		if t.Values = append(t.Values, value); problem != nil {
			s.diags().Error(diag.TypeMismatch, written.At, "%q %s, so it cannot be a value of %s", written.Name, problem.Cause, item).WithFix("Write a %s.", t.Key.Type.Required())
		}
	}
	if block.Pattern.OK() && !block.Pattern.Unknown {
		_, err := regexp.Compile(block.Pattern.Value)
		if err == nil {
			t.Pattern, err = regexp.Compile(`^(?s:` + block.Pattern.Value + `)$`)
		}
		if err != nil {
			s.diags().Error(diag.InvalidValue, block.Pattern.At, "%s", err).WithFix("Write a regular expression in RE2's syntax.")
		}
	}
}

func (c *complexFlatSource) Lower(l *Lowering) {
	s, columns := c.stage, 0
	outputs := slices.DeleteFunc(slices.Clone(s.Outputs), func(output *link.Link) bool { return output.Rejects })
	var shapes []link.Columns
	for i, output := range outputs {
		shapes, columns = append(shapes, output.Columns), columns+len(c.operator.Types[i].Fields)
	}
	detail := fmt.Sprintf("%s as %s records of %s, validating %s", Shown(s.Source.Store, c.Path.Value), c.operator.Records, c.Copybook.Name, plural(columns, "column"))
	rows, rejects := l.ReadRecords(&c.operator, shapes, c.raw, detail)
	for i, output := range outputs {
		l.Streams[output] = rows[i]
	}
	s.Source.Node, l.Streams[s.Rejects.Link] = rejects.Port().Node, rejects
}

func (c *complexFlatSource) Translate(q *sql.Script) {
	q.TakeAsGiven("DuckDB cannot read a complex flat file, so its rows are taken from the engine", c.stage.Outputs...)
}
