package stage

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

var fileSourceKind = &Kind{
	Role: "source", Name: "file", New: func() Spec { return &fileSource{} },
	Doc: "Reads delimited or fixed-width text, JSON Lines, Parquet or an Excel sheet. All partitions share the reading of each file. Every column that is handed on is validated. " +
		"A reject has `source_file`, `source_line` and the raw `record` in place of the columns.",
	Example: `source "file" "returns" {
  path        = "data/returns_*.csv"
  schema      = schema.order
  on_reject   = "drop"
  max_rejects = "1%"
}`,
}

type fileSource struct {
	Path lang.Text `hcl:"path,required" doc:"A file, or a pattern with *, **, ?, [a-z] or {a,b}, whose files are read in name order."`
	InStore
	Formatted
	SkipLines   lang.Count `hcl:"skip_lines" doc:"How many lines to pass over at the start of each file, whatever they hold."`
	QuotedNull  lang.Flag  `hcl:"quoted_null" doc:"Takes the null marker of delimited text, or else an empty field, as null even in quotes."`
	AllowShort  lang.Flag  `hcl:"allow_short" doc:"Lets a fixed-width line lack its trailing blanks."`
	FileColumn  lang.Text  `hcl:"file_column" doc:"Adds a column of this name, with the name of each row's file."`
	LineColumn  lang.Text  `hcl:"line_column" doc:"Adds a column of this name, with the line that each row starts on."`
	Sheet       lang.Text  `hcl:"sheet" doc:"The sheet of an Excel workbook. It must be named if there are several."`
	MayBeAbsent lang.Names `hcl:"may_be_absent" doc:"Nullable columns whose keys may be in no row of JSON Lines. Any other such column fails the job, since its name may be misspelt."`
	Manifest    lang.Text  `hcl:"manifest" doc:"A delimited file that lists the delivery, with the columns file, sha256 and rows. A partial or altered delivery is refused."`
	Sourcing

	files  tabular.Source
	reader fileReader
}

func (f *fileSource) Derive(s *Stage) {
	if path, ok := s.bound(); ok {
		f.unbound, f.Path, f.Manifest = f.Path.Value, path, lang.Text{}
	}
	f.settleFormat(s, &f.Path, &f.Schema, lang.Stated(f))
	f.files = tabular.Source{Path: f.Path.Value, Packing: f.packing}
	f.files.FileColumn, f.files.LineColumn = f.addPlace(s, &f.FileColumn, schema.String), f.addPlace(s, &f.LineColumn, schema.Int64)
	f.derive(s, &f.files, true)
	f.reader = f.format.reader(f)
	s.Source.Files, s.Source.Manifest = &f.files, f.Manifest.Value
	s.Source.Store = s.storeOf(&f.InStore, &f.Path, &f.Manifest)
}

// addPlace adds a column that says where a row was read, if one is named.
func (f *fileSource) addPlace(s *Stage, name *lang.Text, kind schema.Kind) vector.ID {
	if !name.OK() || !f.Schema.OK() {
		return 0
	}
	_, taken := f.added.Find(name.Value)
	if taken || !hclsyntax.ValidIdentifier(name.Value) || slices.ContainsFunc(f.Schema.Schema.Fields, func(field schema.Field) bool { return field.Name == name.Value }) {
		s.diags().Error(diag.InvalidValue, name.At, "%q cannot name a new column", name.Value).WithFix("Use a name, in letters, digits and underscores, that no other column has.")
		return 0
	}
	f.added = append(f.added, s.newColumn(name.Value, schema.Of(kind)))
	return f.added[len(f.added)-1].ID
}

func (f *fileSource) Lower(l *Lowering) {
	rows, rejects := l.Read(f.reader.operator, &f.files, f.raw, f.detail(&f.files))
	f.give(l, rows, rejects)
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
