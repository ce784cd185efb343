package stage

import (
	"cmp"
	"fmt"

	"github.com/partita-etl/partita/engine/cobol"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/rowexpr"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/copybook"
)

var complexFlatTargetKind = &Kind{
	Role: "target", Name: "complex_flat_file", New: func() Spec { return &complexFlatTarget{} },
	Doc: "Writes one type of a COBOL copybook's records, each field from the column of its name; see [Mainframe files](mainframe.md). " +
		"It is published as a file target is. A row that does not fit its pictures or the code page is rejected.",
	Example: `target "complex_flat_file" "for_host" {
  input    = source.orders
  path     = "out/orders.dat"
  copybook = "order.cpy"
  encoding = "ibm1047"
  omit     = ["customer"]
  null     = ["spaces"]
}`,
}

type complexFlatTarget struct {
	OneInput
	Path lang.Text `hcl:"path,required" doc:"The file. Missing folders are made."`
	InStore
	Mode lang.Choice   `hcl:"mode" choices:"overwrite append create" doc:"What becomes of an existing file: it is replaced (the default), added to, or makes the job fail."`
	Sort lang.SortKeys `hcl:"sort" doc:"Orders the file."`
	Copybooked
	Framed
	BlockSize lang.Count  `hcl:"block_size" doc:"The most bytes in a block; by default, and at most, 32760."`
	Overpunch lang.Choice `hcl:"overpunch" choices:"ibm micro_focus" doc:"How a zoned number is signed in ASCII: -1 as J (the default), or as q."`
	Laid
	Rejecting
	Described

	input    *link.Input
	written  link.Columns
	operator cobol.Export
}

func (c *complexFlatTarget) Derive(s *Stage) {
	if path, ok := s.bound(); ok {
		c.Path = path
	}
	c.input = s.takeStated(&c.OneInput, &c.Sort)
	c.input.RefuseCopies("the file would get each row once for every partition")
	s.checkPath(&c.Path)
	c.settle(s)
	o, longest := &c.operator, 0
	o.Storage, o.Column, o.Layout = c.storage, s.job.IDs.New(), c.lay(s.Head, &lang.Text{}, &c.Laid)
	if o.MicroFocusSigns = c.Overpunch.Value == "micro_focus"; o.Layout != nil {
		longest = c.book.Size()
	}
	o.Framing, o.BlockSize = c.framing(s, longest), cmp.Or(c.BlockSize.Value, cobol.MaxBlockSize)
	if c.onlyFor(s, "block_size", c.BlockSize.Attr, o.Records == cobol.Blocked); o.BlockSize > cobol.MaxBlockSize {
		s.diags().Error(diag.TooLarge, c.BlockSize.At, "a block is at most %d bytes", cobol.MaxBlockSize).WithFix("Remove block_size.")
	}
	if o.Layout != nil {
		c.deriveFields(s, s.selected(c.input.Shape, &c.Select))
	}
	s.Written, s.File = c.written, &File{Path: c.Path, Store: s.storeOf(&c.InStore, &c.Path), Mode: cmp.Or(c.Mode.Value, Overwrite)}
	if s.File.Packing = (tabular.Packing{Compression: tabular.Compression(c.Compression.Value)}).For(c.Path.Value); o.Records == cobol.Lines {
		s.File.Ending = string([]byte{o.CodePage.Ending()})
	} else if o.Records == cobol.Fixed {
		s.File.Length = o.Length
	}
	o.Rejects = s.giveRejects(c.input.Shape, &c.Rejecting, true).policy
}

func (c *complexFlatTarget) deriveFields(s *Stage, rows link.Shape) {
	o, end := &c.operator, 0
	for i, column := range o.Layout.Columns {
		if column.Offset < end {
			s.diags().Error(diag.InvalidValue, c.Layout.At, "%s and %s share their bytes", o.Layout.Columns[i-1].Item, column.Item).WithFix("Name one definition of each area.")
			return
		}
		f := c.fieldOf(column)
		c.checkStored(f, o.Records == cobol.Lines)
		name := lang.Label{Name: f.Name, At: c.placeOf(f.Item.Place)}
		from := rows.Column(name, s.diags())
		if f.ID, end = from.ID, column.Offset+column.Item.Size; from.Sound() {
			c.checkType(s, name, from, f.Type)
		}
		o.Fields, o.Scales, c.written = append(o.Fields, f), append(o.Scales, from.Type.Scale), append(c.written, from)
	}
	c.checkFieldBlocks()
	var unfit *copybook.Item
	if o.Blank, unfit = cobol.BlankRecord(o.Layout, &o.Storage); unfit != nil {
		s.diags().Error(diag.InvalidCopybook, c.placeOf(unfit.Place), "this FILLER cannot hold its VALUE").WithFix("Correct the one or the other.")
	}
}

// checkType allows what can be written without a conversion, and warns of what may not fit.
func (*complexFlatTarget) checkType(s *Stage, name lang.Label, from link.Column, to schema.Type) {
	switch t := from.Type; {
	case t.IsExact() && to.IsExact(), t.IsString() && to.IsString(), t.IsFloat() && to.IsFloat(), t.Kind == to.Kind:
		s.assign(from.Expr(), to, name, false)
	default:
		s.diags().Error(diag.TypeMismatch, name.At, "%s is %s, but its field is %s", name.Name, t.Required(), to.Required()).
			WithFix("Convert it first, as with %s.", rowexpr.ConversionTo(to))
	}
}

func (c *complexFlatTarget) Lower(l *Lowering) {
	file, o := c.stage.File, &c.operator
	detail := fmt.Sprintf("%s to %s records of %s", plural(len(o.Fields), "column"), o.Records, c.Copybook.Name)
	rows, rejects := l.ExportRecords(l.arranged(c.input, "the partitions are collected into one file"), o, detail)
	l.Streams[c.stage.Rejects.Link] = rejects
	rows, file.Collect = l.Collect(rows, c.input, lang.Gather, c.written)
	file.Node = l.Write(rows, o.Writer(file.Packing), []tabular.Field{{ID: o.Column}}, file.Shown())
}

func (c *complexFlatTarget) Translate(q *sql.Script) {
	q.Take(c.input)
	q.TakeAsGiven("DuckDB cannot read a complex flat file, so its input is compared, but not its bytes or which rows it rejects", c.stage.Rejects.Link)
}
