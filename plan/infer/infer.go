// Package infer finds the schema of a file.
package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/schema"
)

// Options is what the user says of a file.
type Options struct {
	Dir      string            // where a relative path starts
	Settings map[string]string // of its source
	Widths   []int             // of fixed-width fields
	Rows     int64             // the most to read; 0 is all
}

// inference is the work on one file.
type inference struct {
	*Result
	options Options
	ctx     context.Context
	file    *tabular.File
	format  string
	packing tabular.Packing
	rows    int64
	partial bool

	verbatim     bool // for Open
	copybookText []byte
	doubtsHeader bool
}

var (
	errEnough  = errors.New("enough rows have been read")
	errTooWide = fmt.Errorf("the file has over %d columns, the limit", schema.MaxColumns)
)

// File returns the schema of one.
func File(ctx context.Context, path string, options Options) (*Result, error) {
	file, err := tabular.Find(path, files.Resolve(options.Dir, path))
	if err != nil {
		return nil, err
	}
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	i := &inference{Result: &Result{Name: identifier(stem, "row"), Kind: "file"}, options: options, ctx: ctx, file: file}
	if d := describerOf(path, options.Settings["format"]); d != nil {
		err = i.describe(d)
	} else {
		err = i.survey()
	}
	if err != nil {
		return nil, err
	}
	if len(i.Columns) == 0 {
		return nil, i.noColumns()
	}
	i.HCL = i.render()
	return i.Result, nil
}

func (i *inference) noColumns() error {
	return fmt.Errorf("%s has no columns to read. %s", i.file.Name, strings.Join(i.Notes, " "))
}

var notForReading = []string{"path", "schema", "select", "sorted_by", "on_reject", "file_column", "line_column", "manifest"}

func (i *inference) takeSettings() error {
	i.set("path", cty.StringVal(filepath.ToSlash(i.file.Name)))
	for _, name := range slices.Sorted(maps.Keys(i.options.Settings)) {
		if !hclsyntax.ValidIdentifier(name) || slices.Contains(notForReading, name) {
			return fmt.Errorf("%q is not a setting that can be given here", name)
		}
		i.set(name, settingValue(name, i.options.Settings[name]))
	}
	return nil
}

// survey reads a file that holds rows.
func (i *inference) survey() (err error) {
	if err := i.takeSettings(); err != nil {
		return err
	}
	if i.stated("format") == "" && len(i.options.Widths) > 0 {
		i.set("format", cty.StringVal("fixed"))
	} else if _, inner := tabular.CompressionOf(i.file.Name); i.stated("format") == "" && strings.EqualFold(filepath.Ext(inner), ".json") {
		i.set("format", cty.StringVal("jsonl"))
	}
	i.format = cmp.Or(i.stated("format"), stage.FormatOf(i.file.Name))
	if i.verbatim {
		if err := i.glimpse(); err != nil {
			return err
		}
	}
	trial := Column{Name: "any"}
	if i.format == "fixed" {
		trial.Settings = []Setting{setting("width", cty.NumberIntVal(100))}
	}
	source, _, err := i.planTexts([]Column{trial})
	if err != nil {
		return err
	}
	switch i.packing = source.Packing; i.format {
	case "jsonl":
		err = i.jsonLines()
	case "parquet":
		err = i.parquet()
	case "excel":
		err = i.sheet()
	case "fixed":
		err = i.fixedWidth()
	default:
		err = i.delimited()
	}
	if i.Rows = &i.rows; i.partial {
		i.note("Only the first %s rows were read, so later ones may be rejected.", humanize.Comma(i.rows))
	}
	return err
}

// settingValue reads a setting as a command line gives it, where a tab is hard to type.
func settingValue(name, text string) cty.Value {
	if n, err := strconv.ParseInt(text, 10, 32); err == nil && name == "skip_lines" {
		return cty.NumberIntVal(n)
	}
	if name == "layout" {
		return cty.TupleVal([]cty.Value{cty.StringVal(text)})
	}
	if text == "true" || text == "false" {
		return cty.BoolVal(text == "true")
	}
	if unescaped, err := strconv.Unquote(`"` + text + `"`); err == nil && name != "null_marker" {
		text = unescaped
	}
	return cty.StringVal(text)
}

// count is called before each row is taken. It fails once there have been enough.
func (i *inference) count() error {
	if i.partial = i.rows == i.options.Rows && i.rows > 0; i.partial {
		return errEnough
	}
	if i.rows++; i.rows%1024 == 0 {
		return i.ctx.Err()
	}
	return nil
}
