package stage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/fixed"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// TextLayout is the settings of delimited and fixed-width text that a source and a target share.
type TextLayout struct {
	Delimiter      lang.Text `hcl:"delimiter" doc:"One or more characters. By default .tsv has a tab and .psv a bar; otherwise a target has a comma, and a source's header settles it among comma, semicolon, tab and bar."`
	FinalDelimiter lang.Flag `hcl:"final_delimiter" doc:"Whether the last field has a delimiter after it too."`
	Quote          lang.Text `hcl:"quote" doc:"One character, by default a double quote, or \"none\"."`
	Escape         lang.Text `hcl:"escape" doc:"A character, such as a backslash, that makes the next quote, delimiter, line end or escape plain text. By default a quote is doubled."`
	RecordEnding   lang.Text `hcl:"record_ending" doc:"One or more characters, or for fixed width \"none\". By default a source takes any line end, and a target writes a line feed."`
	lang.Spelled
	Title   lang.Text `hcl:"title" doc:"Lines above the header or the rows. A target writes them. A source must have them, with any text for {any}."`
	Trailer lang.Text `hcl:"trailer" doc:"Lines below the rows, as for title. {rows} is the number of rows, which a source checks, and {rows:9} is that in nine digits."`
}

// textSettings are those that delimited and fixed-width text both take.
func textSettings(own ...string) []string {
	return append(own, "compression", "encoding", "record_ending", "null_marker", "decimal_separator", "thousands_separator", "title", "trailer",
		"skip_lines", "file_column", "line_column")
}

// maxMarkBytes is the size of the longest delimiter or ending.
const maxMarkBytes = 32

func known(t *lang.Text) string {
	if !t.OK() || t.Unknown {
		return ""
	}
	return t.Value
}

// inherit takes from a schema's file the settings that the stage does not state.
func (f *Formatted) inherit(ref *lang.SchemaRef) {
	if !ref.OK() {
		return
	}
	record, at := ref.Schema.Record, lang.Attr{Set: true, At: ref.At}
	for setting, value := range map[*lang.Text]string{&f.Delimiter: record.Delimiter, &f.Quote: record.Quote, &f.RecordEnding: record.Ending, &f.Encoding: record.Encoding} {
		if !setting.Set && value != "" {
			*setting = lang.Text{Attr: at, Value: value}
		}
	}
	if !f.FinalDelimiter.Set && record.FinalDelimiter {
		f.FinalDelimiter = lang.Flag{Attr: at, Value: true}
	}
}

// ending checks the stated one, and returns it if there is one.
func (f *Formatted) ending(s *Stage) string {
	stated := &f.RecordEnding
	switch ending := known(stated); {
	case !stated.OK() || stated.Unknown:
	case ending == "" || len(ending) > maxMarkBytes:
		s.diags().Error(diag.InvalidValue, stated.At, "a record's ending has from 1 to %d bytes", maxMarkBytes).WithFix(`Write one such as "\r\n".`)
	case ending == fixed.NoEnding && !f.format.takes("allow_short"):
		s.diags().Error(diag.InvalidValue, stated.At, "delimited records need an ending").WithFix(`Write one, or format = "fixed".`)
	case ending == fixed.NoEnding && (f.Title.Set || f.Trailer.Set):
		s.diags().Error(diag.InvalidValue, stated.At, "a file with no line ends can have no title or trailer").WithFix("Read records of several types as a complex flat file.")
	default:
		return ending
	}
	return ""
}

// spell gives fields the stage's spelling where they have none of their own, and leaves them only what applies.
func (f *Formatted) spell(s *Stage, fields []tabular.Field) {
	usual := f.Spelling(s.diags())
	for i := range fields {
		own, t := &fields[i].Spelling, fields[i].Type
		own.Null = cmp.Or(own.Null, usual.Null)
		m := schema.Marks{Point: cmp.Or(own.Point, usual.Point, "."), Thousands: cmp.Or(own.Thousands, usual.Thousands)}
		if m.Point == schema.NoMark && t.Kind != schema.Decimal {
			m.Point = "."
		}
		if m.Thousands == schema.NoMark || m.Point == schema.NoMark {
			m.Thousands = ""
		}
		switch own.Marks = m; {
		case !t.IsExact() && !t.IsFloat(), m == schema.Marks{Point: "."}:
			own.Marks = schema.Marks{}
		case m.Point == m.Thousands:
			s.diags().Error(diag.InvalidValue, s.Head, "%q would separate both the decimals and the thousands of %s", m.Point, fields[i].Name).
				WithFix("State another decimal_separator.")
			return
		}
	}
}

func (s *Stage) template(stated *lang.Text, isTrailer bool) tabular.Template {
	if !stated.OK() || stated.Unknown {
		return nil
	}
	t, err := tabular.NewTemplate(stated.Value)
	switch {
	case err != nil:
		s.diags().Error(diag.InvalidValue, stated.At, "these lines cannot be used").Fix = diag.Sentence(err.Error())
	case !isTrailer && t.CountsRows():
		s.diags().Error(diag.InvalidValue, stated.At, "only a trailer can count the rows").WithFix("In a source, write {any} in its place.")
	case isTrailer && t.HasBlankLine():
		s.diags().Error(diag.InvalidValue, stated.At, "a trailer has no blank lines").WithFix("Remove them; a source passes over them.")
	case s.File != nil && t.IsOpen():
		s.diags().Error(diag.InvalidValue, stated.At, "{any} cannot be written").WithFix("Write the text itself.")
	}
	return t
}

func (f *fileSource) margins() tabular.Margins {
	return tabular.Margins{Skip: f.SkipLines.Value, Title: f.stage.template(&f.Title, false), Trailer: f.stage.template(&f.Trailer, true)}
}

// textWriter finishes a writer of delimited or fixed-width text, and returns its trailer. header is its line of names, if it has one.
func (f *fileTarget) textWriter(w *fileWriter, layout sql.Written, header []byte, rule func(schema.Field) text.Rule) tabular.Template {
	s, file := f.stage, f.stage.File
	if layout.Packing, layout.Trailer = file.Packing, s.template(&f.Trailer, true); f.Trailer.Set && file.Mode == Append {
		s.diags().Error(diag.InvalidValue, f.Trailer.At, "rows cannot be added to a file with a trailer").WithFix("Remove the trailer, or write a new file each time.")
	}
	title, _ := s.template(&f.Title, false).Filled(0, layout.Ending) // no width is too narrow for no rows
	file.Trailer, _ = layout.Trailer.Filled(0, layout.Ending)
	file.Header, file.Ending = slices.Concat(title, header), layout.Ending
	own := []string{string(file.Header), string(file.Trailer), layout.Delimiter, layout.Ending}
	var vetted []int
	for i, field := range f.fields {
		own = append(own, field.Spelling.NullMarker(), field.Spelling.Thousands, strings.TrimPrefix(field.Spelling.Point, schema.NoMark))
		if field.Format != nil {
			own = append(own, field.Format.String())
		}
		vetting := &text.Vetting{Field: field.Field, Encoding: file.Encoding, Rule: rule(field.Field)}
		if field.ID != 0 && (vetting.Rule != nil || field.Type.IsString() && !file.Encoding.HasEveryCharacter()) {
			value := link.Column{Name: field.Name, ID: field.ID, Type: field.Type}.Expr()
			w.vetting, vetted = append(w.vetting, op.Step{Action: op.Vet, Expr: value, Vetting: vetting}), append(vetted, i)
		}
	}
	if i := slices.IndexFunc(own, func(fixed string) bool { return !file.Encoding.HasEveryCharacter() && !file.Encoding.Has(fixed) }); i >= 0 {
		s.diags().Error(diag.InvalidValue, f.Encoding.At, "%s lacks a character of %q", file.Encoding, own[i]).WithFix("Use another encoding, or other text.")
	}
	w.faults = func(rows *sql.Rows, fields []schema.Field, values []sql.Operand) (faults []string) {
		for _, i := range vetted {
			faults = append(faults, rows.Unwritable(fields[i], values[i], layout))
		}
		return faults
	}
	w.sql = func(rows *sql.Rows, fields []schema.Field, values []sql.Operand, ordered bool) {
		rows.WriteText(s.Address(), fields, values, layout, ordered)
	}
	return layout.Trailer
}
