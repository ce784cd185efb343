package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/schema"
)

// Opened is a reader of all of a file's values. Unless the file or its description gives their types, they are text.
type Opened struct {
	*tabular.Standalone          // nil if the file has nothing in it
	Named               bool     // its columns have names, and not only places
	Doubtful            bool     // nothing shows that the row which names them is not data
	Types               []Type   // by field: what its values are known to be
	Unread              []string // the columns that it cannot read
}

// glimpsedRows is how many rows of text show its shape.
const glimpsedRows = 1000

// Open returns a reader that passes over nothing unasked: no title, no last column, no padding.
// Besides a source's settings, it takes schema_file, or copybook with those of a complex flat file.
func Open(ctx context.Context, path string, options Options) (*Opened, error) {
	file, err := tabular.Find(path, files.Resolve(options.Dir, path))
	if err != nil {
		return nil, err
	}
	options.Settings = maps.Clone(options.Settings)
	schemaFile, copybook := options.Settings["schema_file"], options.Settings["copybook"]
	delete(options.Settings, "schema_file")
	delete(options.Settings, "copybook")
	i := &inference{Result: &Result{Name: "row", Kind: "file"}, options: options, ctx: ctx, file: file, verbatim: true}
	switch {
	case copybook != "":
		err = i.useCopybook(copybook)
	case schemaFile != "":
		err = i.useSchemaFile(schemaFile)
	default:
		err = i.survey()
	}
	switch none := len(i.Columns) == 0 && !i.ownColumns; {
	case errors.Is(err, errNothing), err == nil && none && i.rows == 0 && i.unread == nil && i.Notes == nil:
		return &Opened{}, nil
	case err != nil:
		return nil, err
	case none:
		return nil, i.noColumns()
	}
	return i.open(copybook != "" || schemaFile != "")
}

var errNothing = errors.New("the file is empty")

// glimpse settles how much of a file is surveyed. Any row of JSON or of a sheet may bring a new column.
func (i *inference) glimpse() error {
	if i.format != "jsonl" && i.format != "excel" {
		i.options.Rows = glimpsedRows
	}
	if i.format == "fixed" && len(i.options.Widths) == 0 {
		return fmt.Errorf("%s has fields of fixed width; state their widths, or a schema_file", i.file.Name)
	}
	return nil
}

func (i *inference) useSchemaFile(path string) error {
	described, err := File(i.ctx, path, Options{Dir: i.options.Dir, Settings: map[string]string{"format": "orchestrate"}})
	if err != nil {
		return err
	} else if err := i.takeSettings(); err != nil {
		return err
	}
	for _, s := range described.Settings {
		i.setUnlessStated(s.Name, s.Value.Value)
	}
	// A header would let the file have other columns, unseen.
	if format := cmp.Or(i.stated("format"), stage.FormatOf(i.file.Name)); i.stated("header") == "true" || format != "delimited" && format != "fixed" {
		return errors.New("a schema_file is for delimited or fixed-width text with no header; pass over one with skip_lines=1")
	} else if format == "delimited" {
		i.setUnlessStated("header", cty.False)
	}
	i.Columns = described.Columns
	return nil
}

func (i *inference) useCopybook(path string) (err error) {
	book := &inference{}
	if book.file, err = tabular.Find(path, files.Resolve(i.options.Dir, path)); err != nil {
		return err
	} else if i.copybookText, err = book.whole(); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	i.Kind, i.ownColumns = "complex_flat_file", true
	i.set("copybook", cty.StringVal(trialCopybook))
	return i.takeSettings()
}

func (i *inference) open(described bool) (*Opened, error) {
	o, columns := &Opened{Named: described || i.stated("header") != "false" && i.format != "fixed", Doubtful: i.doubtsHeader, Unread: i.unread}, slices.Clone(i.Columns)
	typed := described || i.format == "parquet"
	for n := range columns {
		if !typed {
			columns[n].Type, columns[n].Format = Type{schema.Of(schema.String).OrNull(true)}, ""
		}
	}
	p, err := i.planJob(columns, "fail")
	if err != nil {
		return nil, err
	}
	s := p.Stages[0]
	o.Standalone = &tabular.Standalone{Operator: s.Source.Node.Operator, Origin: s.Source.Files.Rejects.Origin, IDs: p.Graph.IDs}
	for n, c := range s.Outputs[0].Columns {
		f, known := tabular.Field{Field: schema.Field{Name: c.Name, Type: c.Type}, ID: c.ID}, Type{c.Type}
		if n < len(columns) {
			if f.Header = cmp.Or(columns[n].heading, columns[n].Header); !typed {
				known = i.knownType(i.Columns[n])
			}
		}
		o.Fields, o.Types = append(o.Fields, f), append(o.Types, known)
	}
	return o, nil
}

// knownType is a string unless the file itself tells numbers from text.
func (i *inference) knownType(c Column) Type {
	if c.hasNumbers {
		return Type{schema.DecimalOf(schema.MaxPrecision, 0)}
	} else if i.format == "excel" && c.Type.IsTemporal() && c.Format == "" {
		return c.Type
	}
	return Type{schema.Of(schema.String)}
}
