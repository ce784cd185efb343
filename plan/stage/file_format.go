package stage

import (
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// fileFormats are those of a file source and a file target. Each is also among the choices of Formatted.Format.
func fileFormats() []*fileFormat {
	return []*fileFormat{
		delimitedFormat,
		fixedFormat,
		parquetFormat,
		jsonLinesFormat,
		excelFormat,
	}
}

// fileFormat is one way to lay out rows in a file.
type fileFormat struct {
	name       string
	noun       string // as in "a Parquet file"
	extensions []string
	settings   []string // that it takes, among those that not every format does
	stream     bool     // the file is compressed as a whole, if at all, as Formatted.packing says
	typed      bool     // it holds a date or a time as a number, so a column's format is not used

	// These check the settings, once the stage has its fields. A format that cannot be written has no writer.
	reader func(*fileSource) fileReader
	writer func(*fileTarget) fileWriter
}

func (f *fileFormat) takes(setting string) bool { return slices.Contains(f.settings, setting) }

// fileReader is a source in one format.
type fileReader struct {
	operator flow.Operator // reads fileSource.files
	// sql returns the records with their fates, and the same with a reject's columns. Without it, the engine's rows are taken as given.
	sql func(*sql.Script) (rows, rejected *sql.Rows, fate string)
}

// fileWriter is a target in one format. What stands above the rows goes into the stage's File.
type fileWriter struct {
	operator flow.Operator // writes fileTarget.fields
	// sql says what the file must hold. Without it, the file is not verified.
	sql func(rows *sql.Rows, fields []schema.Field, values []sql.Operand, ordered bool)

	vetting []op.Step                                                                  // refuses the rows that the file could not hold
	faults  func(rows *sql.Rows, fields []schema.Field, values []sql.Operand) []string // says the same in SQL
}

// FormatOf returns the name of the format that a file has where none is stated.
func FormatOf(file string) string {
	formats := fileFormats()
	known := slices.IndexFunc(formats, func(f *fileFormat) bool { return slices.Contains(f.extensions, ExtensionOf(file)) })
	return formats[max(known, 0)].name
}
