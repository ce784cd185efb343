package stage

import (
	"path"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
)

// Formatted is what a file source and a file target share.
type Formatted struct {
	Format lang.Choice `hcl:"format" choices:"delimited parquet" doc:"By default a .parquet file is Parquet, and any other is delimited text."`
	Header lang.Flag   `hcl:"header" doc:"Whether the first line of delimited text names the columns; true by default."`

	isParquet bool
}

func (f *Formatted) hasHeader() bool { return f.Header.Value || !f.Header.Set }

// Extensions that promise what cannot be read or written.
var (
	otherFormats = []string{".json", ".jsonl", ".ndjson", ".xml", ".xls", ".xlsx", ".avro", ".orc", ".arrow", ".ds", ".fs"}
	archives     = []string{".gz", ".zst", ".zip", ".bz2", ".xz"}
)

func extensionOf(file string) string { return strings.ToLower(path.Ext(file)) }

// settleFormat checks a file's path, and that its format has the settings that are stated.
func (f *Formatted) settleFormat(s *Stage, file, delimiter *lang.Text) {
	extension := extensionOf(file.Value)
	f.isParquet = f.Format.Value == "parquet" || !f.Format.Set && extension == ".parquet"
	switch {
	case !file.OK():
	case file.Value == "" || strings.HasSuffix(file.Value, "/"):
		s.diags().Error(diag.InvalidValue, file.At, "%q does not name a file", file.Value).WithFix("Write a path such as data/orders.csv.")
	case strings.Contains(file.Value, "://"):
		s.diags().Error(diag.InvalidValue, file.At, "a path cannot be a URL").WithFix("Use a file that this machine can open.")
	case !f.Format.Set && slices.Contains(otherFormats, extension), !f.isParquet && slices.Contains(archives, extension):
		s.diags().Error(diag.InvalidValue, file.At, "%s files are not supported", extension).WithFix("Use Parquet, or uncompressed delimited text such as .csv or .tsv.")
	}
	if f.isParquet && delimiter.Set {
		s.diags().Error(diag.InvalidValue, delimiter.At, "a Parquet file has no delimiter").WithFix("Remove delimiter.")
	}
	if f.isParquet && f.Header.Set {
		s.diags().Error(diag.InvalidValue, f.Header.At, "a Parquet file always names its columns").WithFix("Remove header.")
	}
}

// delimiter returns a file's delimiter, or 0 if neither its extension nor the stated one says.
func (s *Stage) delimiter(file, stated *lang.Text) byte {
	extension := extensionOf(file.Value)
	switch {
	case stated.OK() && !stated.Unknown:
		if len(stated.Value) == 1 && !strings.ContainsAny(stated.Value, "\"\r\n\x00") {
			return stated.Value[0]
		}
		s.diags().Error(diag.InvalidValue, stated.At, "%q cannot be a delimiter", stated.Value).WithFix(`Use one ASCII character, such as ";" or "\t", that is not a quote or a line end.`)
	case extension == ".tsv" || extension == ".tab":
		return '\t'
	case extension == ".psv":
		return '|'
	}
	return 0
}

// File is what apply needs to publish a target.
type File struct {
	Path    lang.Text
	Mode    string
	Parquet bool
	Header  []byte // of delimited text
	Collect string
	Node    *flow.Node
}

// Location returns the file's path, given the project's root.
func (f *File) Location(root string) string { return files.Resolve(root, f.Path.Value) }
