package stage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/sql"
)

var delimitedFormat = &fileFormat{
	name: "delimited", noun: "delimited text", stream: true,
	settings: textSettings("header", "delimiter", "final_delimiter", "quote", "quote_all", "unquoted", "quoted_null", "escape"),
	reader:   readDelimited, writer: writeDelimited,
}

func readDelimited(f *fileSource) fileReader {
	f.spell(f.stage, f.files.Fields)
	source := &delimited.Source{Source: &f.files, Syntax: f.syntax(f.stage, &f.Path, f.files.Fields), Header: f.hasHeader(), Margins: f.margins()}
	if source.QuotedNull = f.QuotedNull.Value; f.Schema.OK() {
		source.Width = len(f.Schema.Schema.Fields)
	}
	return fileReader{operator: source, sql: func(q *sql.Script) (rows, rejected *sql.Rows, fate string) { return q.Read(source) }}
}

func writeDelimited(f *fileTarget) fileWriter {
	f.spell(f.stage, f.fields)
	for _, name := range f.Unquoted.Items {
		if i := slices.IndexFunc(f.fields, func(field tabular.Field) bool { return field.Name == name.Name }); i >= 0 {
			f.fields[i].Spelling.Bare = true
		} else if !f.input.Broken {
			f.stage.diags().Error(diag.UnknownColumn, name.At, "the file has no column %q", name.Name).Suggest(name.Name, f.written().Names())
		}
	}
	target := &delimited.Target{Fields: f.fields, Syntax: f.syntax(f.stage, &f.Path, f.fields), QuoteAll: f.QuoteAll.Value, Packing: f.stage.File.Packing}
	target.Delimiter, target.Ending = cmp.Or(target.Delimiter, ","), cmp.Or(target.Ending, "\n")
	if !f.QuoteAll.Set && f.Schema.OK() {
		target.QuoteAll = f.Schema.Schema.Record.QuoteAll && !target.Unquoted
	} else if target.QuoteAll && target.Unquoted {
		f.stage.diags().Error(diag.InvalidValue, f.QuoteAll.At, "there is no quote to write").WithFix("Remove quote_all, or state a quote.")
	}
	var header []byte
	if f.hasHeader() && len(f.fields) > 0 {
		var err error
		if header, err = target.HeaderLine(); err != nil {
			f.stage.diags().Error(diag.InvalidValue, f.Quote.At, "%s", err).WithFix("Give the column another header.")
		}
	}
	w := fileWriter{operator: target}
	target.Trailer = f.textWriter(&w, sql.Written{Syntax: target.Syntax, QuoteAll: target.QuoteAll}, header, target.Rule)
	return w
}

// syntax checks a file's marks, and that none can be taken for another.
func (f *Formatted) syntax(s *Stage, file *lang.Text, fields []tabular.Field) delimited.Syntax {
	syntax := delimited.Syntax{Ending: f.ending(s), Final: f.FinalDelimiter.Value, Unquoted: known(&f.Quote) == "none", Escape: s.special(&f.Escape)}
	if !syntax.Unquoted {
		syntax.Quote = s.special(&f.Quote)
	}
	if syntax.Escape == syntax.QuoteMark() { // as other tools say that quotes are doubled
		syntax.Escape = 0
	}
	if syntax.Quote == '"' {
		syntax.Quote = 0
	}
	syntax.Delimiter = map[string]string{".tsv": "\t", ".tab": "\t", ".psv": "|"}[f.extension(file)]
	quote, specials := strings.Trim(string(syntax.QuoteMark()), "\x00"), strings.Trim(string([]byte{syntax.QuoteMark(), syntax.Escape}), "\x00")
	if stated := known(&f.Delimiter); stated != "" && len(stated) <= maxMarkBytes && !strings.ContainsAny(stated, "\r\n"+specials) {
		syntax.Delimiter = stated
	} else if f.Delimiter.OK() && !f.Delimiter.Unknown {
		s.diags().Error(diag.InvalidValue, f.Delimiter.At, "%q cannot be a delimiter", stated).
			WithFix(`Use up to %d bytes, such as ";" or "\t", with no quote, escape or line end.`, maxMarkBytes)
	}
	delimiter, ending := cmp.Or(syntax.Delimiter, ","), cmp.Or(syntax.Ending, "\n")
	if strings.Contains(ending, delimiter) || strings.Contains(delimiter, ending) || strings.ContainsAny(ending, specials) {
		s.diags().Error(diag.InvalidValue, f.RecordEnding.At, "the ending %q could be taken for the delimiter, the quote or the escape", ending).
			WithFix("Use another. If the last field has a delimiter after it, set final_delimiter.")
	}
	if i := slices.IndexFunc(fields, func(field tabular.Field) bool {
		null := field.Spelling.NullMarker()
		escapes := strings.Count(null, string(syntax.Escape))
		return strings.ContainsAny(null, "\r\n"+quote+delimiter+ending) || syntax.Escape != 0 && (escapes > 1 || strings.HasSuffix(null, string(syntax.Escape)))
	}); i >= 0 {
		s.diags().Error(diag.InvalidValue, s.Head, "the null marker %q could be taken for a delimiter, a quote, an escape or an ending", fields[i].Spelling.NullMarker()).
			WithFix("Use one without their characters, such as NULL.")
	}
	return syntax
}

// special returns a stated quote or escape, or 0.
func (s *Stage) special(stated *lang.Text) byte {
	const allowed = "\"'`\\/^~!#$%&*?@="
	if mark := known(stated); len(mark) == 1 && strings.Contains(allowed, mark) {
		return mark[0]
	} else if stated.OK() && !stated.Unknown {
		s.diags().Error(diag.InvalidValue, stated.At, "%q cannot be a quote or an escape", mark).WithFix("Use one of %s.", allowed)
	}
	return 0
}
