package stage

import (
	"fmt"

	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang"
)

var fileSourceKind = &Kind{
	Role: "source", Name: "file", New: func() Spec { return &fileSource{} },
	Doc: "Reads delimited text, JSON Lines, Parquet or an Excel sheet. All partitions share the reading of each file. Every column that is handed on is validated. " +
		"A reject has `source_file`, `source_line` and the raw `record` in place of the columns.",
	Example: `source "file" "returns" {
  path        = "data/returns_*.csv"
  schema      = schema.order
  on_reject   = "drop"
  max_rejects = "1%"
}`,
}

type fileSource struct {
	Path      lang.Text `hcl:"path,required" doc:"A file, or a pattern with *, **, ?, [a-z] or {a,b}, whose files are read in name order."`
	Delimiter lang.Text `hcl:"delimiter" doc:"One character. By default .tsv has a tab and .psv a bar; otherwise the header settles it among comma, semicolon, tab and bar."`
	Formatted
	Sheet       lang.Text  `hcl:"sheet" doc:"The sheet of an Excel workbook. It must be named if there are several."`
	MayBeAbsent lang.Names `hcl:"may_be_absent" doc:"Nullable columns whose keys may be in no row of JSON Lines. Any other such column fails the job, since its name may be misspelt."`
	Manifest    lang.Text  `hcl:"manifest" doc:"A delimited file that lists the delivery, with the columns file, sha256 and rows. A partial or altered delivery is refused."`
	Sourcing

	files  tabular.Source
	reader fileReader
}

func (f *fileSource) Derive(s *Stage) {
	if path, ok := s.bound(); ok {
		f.Path, f.Manifest = path, lang.Text{}
	}
	f.settleFormat(s, &f.Path, lang.Stated(f))
	f.files = tabular.Source{Path: f.Path.Value, Packing: f.packing}
	f.derive(s, &f.files, true)
	f.reader = f.format.reader(f)
	s.Source.Files, s.Source.Manifest = &f.files, f.Manifest.Value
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
