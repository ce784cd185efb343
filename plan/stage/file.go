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

// Delimited is what a file source and a file target share.
type Delimited struct {
	Header lang.Flag `hcl:"header" doc:"Whether the first line names the columns; true by default."`
}

func (d *Delimited) hasHeader() bool { return d.Header.Value || !d.Header.Set }

// otherFormats are extensions that promise something other than delimited text.
var otherFormats = []string{
	".parquet", ".json", ".jsonl", ".ndjson", ".xml", ".xls", ".xlsx", ".avro", ".orc", ".arrow", ".ds", ".fs",
	".gz", ".zst", ".zip", ".bz2", ".xz",
}

// delimiter checks a file's path, and returns its delimiter, or 0 if neither that nor the stated one says.
func (s *Stage) delimiter(file, stated *lang.Text) byte {
	extension := strings.ToLower(path.Ext(file.Value))
	switch {
	case !file.OK():
	case file.Value == "" || strings.HasSuffix(file.Value, "/"):
		s.diags().Error(diag.InvalidValue, file.At, "%q does not name a file", file.Value).WithFix("Write a path such as data/orders.csv.")
	case strings.Contains(file.Value, "://"):
		s.diags().Error(diag.InvalidValue, file.At, "a path cannot be a URL").WithFix("Use a file that this machine can open.")
	case slices.Contains(otherFormats, extension):
		s.diags().Error(diag.InvalidValue, file.At, "%s files are not supported", extension).WithFix("Use uncompressed delimited text, such as .csv or .tsv.")
	}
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
	Header  []byte
	Collect string
	Node    *flow.Node
}

// Location returns the file's path, given the project's root.
func (f *File) Location(root string) string { return files.Resolve(root, f.Path.Value) }
