package stage

import (
	"cmp"
	"slices"

	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var checksumKind = &Kind{
	Role: "stage", Name: "checksum", New: func() Spec { return &checksum{} },
	Doc: "Adds a digest of some columns, in lower-case hexadecimal. They are taken in the order of their names, each as a file would show it. " +
		"By default a value is written as its length in bytes, a colon, its text and a comma, and a null as `-,`, so `abc` and a null give `3:abc,-,` and no two rows are written alike. " +
		"DataStage's encoding gives `abc||`, and cannot tell a null from an empty string, or `a|` and `b` from `a` and `|b`.",
	Example: `stage "checksum" "hashed" {
  input   = source.orders
  exclude = ["id"]
}`,
}

type checksum struct {
	OneInput
	Sortable
	Column    lang.Text   `hcl:"column" doc:"The new column's name; checksum by default."`
	Columns   lang.Names  `hcl:"columns" doc:"The columns to hash; all by default."`
	Exclude   lang.Names  `hcl:"exclude" doc:"Columns not to hash."`
	Encoding  lang.Choice `hcl:"encoding" choices:"unambiguous datastage" doc:"datastage puts a bar after each value, pads a decimal to its full precision, and writes a bool as 1 or 0. It takes no float, binary or timestamptz."`
	Algorithm lang.Choice `hcl:"algorithm" choices:"md5 sha1 sha256 sha512" doc:"sha256 by default, or md5 with DataStage's encoding."`
	Buffer    lang.Text   `hcl:"buffer" doc:"Adds a column of this name with the text that was hashed."`
	Rejecting
	Described

	digest    program
	input     *link.Input
	hashed    link.Columns
	algorithm string
	operator  record.Export
}

func (c *checksum) Derive(s *Stage) {
	c.digest.stage, c.input = s, s.takeStated(&c.OneInput, &c.Sort)
	c.hashed = without(s.selected(c.input.Shape, &c.Columns).Columns, s.keys(c.input, c.Exclude.Items, c.Exclude.Attr))
	if slices.SortFunc(c.hashed, func(a, b link.Column) int { return cmp.Compare(a.Name, b.Name) }); len(c.hashed) == 0 && c.Exclude.OK() && !c.input.Broken {
		s.diags().Error(diag.InvalidValue, c.Exclude.At, "this leaves no column to hash").WithFix("Exclude fewer.")
	}
	c.deriveEncoding(s)
	name, bufferName := s.newName(&c.Column, "checksum"), s.newName(&c.Buffer, "the buffer")
	buffer := s.newColumn(bufferName.Name, schema.Of(schema.String), c.hashed.IDs()...)
	columns := s.adding(c.input.Columns, c.digest.define("column", name, sureCall(c.algorithm, buffer.Expr()), 0), name.At)
	if c.operator.Column = buffer.ID; c.Buffer.OK() {
		columns = s.adding(columns, buffer, bufferName.At)
	}
	s.give("", s.selected(c.input.With(columns), &c.Select))
	c.operator.Rejects = s.giveRejects(c.input.Shape, &c.Rejecting, true).policy
}

func (c *checksum) deriveEncoding(s *Stage) {
	c.operator.Fields = fieldsOf(c.hashed)
	if c.Encoding.Value != "datastage" {
		c.algorithm, c.operator.Layout = cmp.Or(c.Algorithm.Value, "sha256"), record.Netstrings(c.operator.Fields)
		return
	}
	var err error
	c.algorithm = cmp.Or(c.Algorithm.Value, "md5")
	if c.operator.Layout, err = record.DataStageBuffer(c.operator.Fields); err != nil {
		s.diags().Error(diag.TypeMismatch, c.Encoding.At, "%s", err).WithFix("Exclude it, or make it the string that DataStage hashed.")
	}
}

func (c *checksum) Lower(l *Lowering) {
	s := c.digest.stage
	rows, rejects := l.Export(l.arranged(c.input, rowWise), &c.operator, c.hashed.String()+" to the text to hash")
	l.Streams[s.Outputs[0]], l.Streams[s.Rejects.Link] = l.Define(rows, c.digest.steps, "its "+c.algorithm), rejects
}

func (c *checksum) Translate(q *sql.Script) {
	s, rows, text := c.digest.stage, q.Take(c.input), schema.Of(schema.String)
	layout := sql.Layout{Format: sql.RecordFormat(cmp.Or(c.Encoding.Value, "unambiguous")), Fields: c.hashed.Fields()}
	fate := exportSQL(rows, &c.operator, layout)
	rows.Define(c.digest.steps[0].Column, rows.Call(c.algorithm, text, rows.Of(link.Column{ID: c.operator.Column, Type: text})).SQL)
	rows.Give(s.Outputs[0], sql.InPlay(fate))
	rows.Reject(s.Rejects.translated(), fate)
}
