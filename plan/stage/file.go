package stage

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
)

// Formatted is what a file source and a file target share.
type Formatted struct {
	Format      lang.Choice `hcl:"format" choices:"delimited fixed parquet jsonl excel" doc:"By default the extension says, and any that it does not know is delimited text."`
	Compression lang.Choice `hcl:"compression" choices:"gzip zstd snappy none" doc:"By default a .gz file has gzip and a .zst file zstd. In a Parquet target it is that of the pages: by default .zstd.parquet has zstd, .gz.parquet gzip and any other snappy."`
	Encoding    lang.Text   `hcl:"encoding" doc:"Of text, such as windows-1252, utf-16 or ibm037; by default UTF-8. A byte order mark in a source overrules it."`
	Header      lang.Flag   `hcl:"header" doc:"Whether the first line of delimited text, or row of a sheet, names the columns; true by default."`
	TextLayout

	format  *fileFormat
	packing tabular.Packing
	unbound string // the stage's own path, if it is bound to another file
}

// extension returns the one that says how a file is laid out. A stage that is bound to another file keeps its own.
func (f *Formatted) extension(file *lang.Text) string {
	return ExtensionOf(cmp.Or(f.unbound, file.Value))
}

func (f *Formatted) hasHeader() bool { return f.Header.Value || !f.Header.Set }

// Extensions that promise what cannot be read or written, unless a format has them.
var (
	otherFormats = []string{".json", ".xml", ".xls", ".xlsb", ".ods", ".avro", ".orc", ".arrow", ".ds", ".fs"}
	archives     = []string{".zip", ".bz2", ".xz", ".7z", ".tar", ".tgz"}
)

var otherFormatFixes = map[string]string{
	".json": `If it has one object on each line, write format = "jsonl".`,
	".xls":  "Save it as .xlsx.", ".xlsb": "Save it as .xlsx.", ".ods": "Save it as .xlsx.",
}

// ExtensionOf returns the one that says a file's format, which is before that of its compression.
func ExtensionOf(file string) string {
	_, inner := tabular.CompressionOf(file)
	return strings.ToLower(path.Ext(inner))
}

// settleFormat checks a file's path, and that its format has the settings that are stated.
func (f *Formatted) settleFormat(s *Stage, file *lang.Text, ref *lang.SchemaRef, stated []lang.Label) {
	extension, formats := f.extension(file), fileFormats()
	known := slices.IndexFunc(formats, func(format *fileFormat) bool {
		return format.name == f.Format.Value || !f.Format.Set && slices.Contains(format.extensions, extension)
	})
	if f.format = formats[max(known, 0)]; known < 0 && ref.OK() && ref.Schema.Record.Fixed {
		f.format = formats[slices.IndexFunc(formats, func(format *fileFormat) bool { return format.name == "fixed" })]
	}
	if f.format.takes("record_ending") {
		f.inherit(ref)
	}
	switch named, _ := tabular.CompressionOf(file.Value); {
	case !s.checkPath(file):
	case known < 0 && slices.Contains(otherFormats, extension):
		s.diags().Error(diag.InvalidValue, file.At, "%s files are not supported", extension).
			WithFix("%s", cmp.Or(otherFormatFixes[extension], "If the extension misleads, state the format."))
	case f.format.stream && slices.Contains(archives, extension):
		s.diags().Error(diag.InvalidValue, file.At, "%s files are not supported", extension).WithFix("Use one file, compressed with gzip or zstd if at all.")
	case !f.format.stream && !f.Format.Set && named != tabular.Uncompressed:
		s.diags().Error(diag.InvalidValue, file.At, "%s cannot be compressed as a whole", f.format.noun).WithFix("Use a path that ends in %s.", extension)
	}
	for _, setting := range stated {
		if !f.format.takes(setting.Name) && !f.Format.Bad && slices.ContainsFunc(formats, func(other *fileFormat) bool { return other.takes(setting.Name) }) {
			s.diags().Error(diag.InvalidValue, setting.At, "%s has no %s", f.format.noun, setting.Name).WithFix("Remove %s, or state the format.", setting.Name)
		}
	}
	if f.format.stream {
		f.packing = s.packing(&f.Compression, &f.Encoding)
	}
}

// checkPath reports whether a path can name a file.
func (s *Stage) checkPath(file *lang.Text) bool {
	switch {
	case !file.OK():
	case file.Value == "" || strings.HasSuffix(file.Value, "/"):
		s.diags().Error(diag.InvalidValue, file.At, "%q does not name a file", file.Value).WithFix("Write a path such as data/orders.csv.")
	case strings.Contains(file.Value, "://"):
		s.diags().Error(diag.InvalidValue, file.At, "a path cannot be a URL").WithFix("Use a file that this machine can open or, for S3, SFTP or HDFS, a connection and a path within it.")
	default:
		return true
	}
	return false
}

// packing checks how a stream is said to be stored.
func (s *Stage) packing(compression *lang.Choice, encoding *lang.Text) tabular.Packing {
	if compression.Value == "snappy" {
		s.diags().Error(diag.InvalidValue, compression.At, "only Parquet is compressed with snappy").WithFix("Use gzip or zstd.")
	}
	return tabular.Packing{Compression: tabular.Compression(compression.Value), Encoding: s.encoding(encoding)}
}

// encoding returns the one that is named, or UTF-8.
func (s *Stage) encoding(name *lang.Text) text.Encoding {
	e, known := text.EncodingNamed(name.Value)
	if name.OK() && !name.Unknown && !known {
		s.diags().Error(diag.InvalidValue, name.At, "there is no encoding %q", name.Value).WithFix("Use an IANA name, such as %s.", text.EncodingExamples)
	}
	return e
}

// File is what apply needs to publish a target.
type File struct {
	Path    lang.Text
	Store   *store.Endpoint // if the path is in one
	Mode    string
	Parquet bool
	Set     *dataset.Layout // if the file is a set's descriptor
	tabular.Frame
	Collect string
	Node    *flow.Node
}

// Location returns the file's path, given the project's root, or its place in a store.
func (f *File) Location(root string) string { return Locate(f.Store, root, f.Path.Value) }

// Shown returns the file's path as the job has it, or its place in a store.
func (f *File) Shown() string { return Shown(f.Store, f.Path.Value) }
