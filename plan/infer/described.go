package infer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/copybook"
	"github.com/partita-etl/partita/schema/orchestrate"
)

// describer reads a file that says what others hold.
type describer struct {
	format     string
	extensions []string
	describe   func(*inference) error
}

var describers = []describer{
	{"orchestrate", []string{".schema", ".osh"}, (*inference).orchestrate},
	{"copybook", []string{".cpy", ".cob", ".cbl", ".cfd", ".copy"}, (*inference).copybook},
	{"dataset", []string{".ds", ".fs"}, (*inference).storedSet},
}

// describerOf returns nil for a file that holds rows.
func describerOf(path, format string) *describer {
	for n, d := range describers {
		if d.format == format || format == "" && slices.Contains(d.extensions, strings.ToLower(filepath.Ext(path))) {
			return &describers[n]
		}
	}
	return nil
}

func (i *inference) describe(d *describer) error {
	for name := range i.options.Settings {
		if name != "format" && (name != "layout" || d.format != "copybook") {
			return fmt.Errorf("%s says what it holds, so infer takes no %s for it", i.file.Name, name)
		}
	}
	if err := d.describe(i); err != nil {
		return fmt.Errorf("%s: %w", i.file.Name, err)
	}
	return nil
}

func (i *inference) whole() ([]byte, error) {
	if i.file.Size > 4<<20 {
		return nil, errors.New("it is over 4 MiB, the limit for a file that describes records")
	}
	if err := i.file.Open(); err != nil {
		return nil, err
	}
	defer i.file.Close()
	return io.ReadAll(i.file.Bytes())
}

// dataPath stands for the file that a description is of.
func (i *inference) dataPath() { i.set("path", cty.StringVal("data/"+i.Name+".dat")) }

func (i *inference) addFields(fields []schema.Field) {
	names := namer{}
	for _, f := range fields {
		names[f.Name]++
	}
	for n, f := range fields {
		c := Column{Name: f.Name, Type: Type{f.Type}, Header: f.Header, Settings: spellingOf(f.Spelling)}
		if !isName(f.Name) {
			c.Name, c.Header = names.name(f.Name, n), f.Heading()
		}
		if f.Format != nil {
			c.Format = f.Format.String()
		}
		i.Columns = append(i.Columns, c)
	}
}

func spellingOf(s schema.Spelling) (settings []Setting) {
	if s.Width > 0 {
		settings = append(settings, setting("width", cty.NumberIntVal(int64(s.Width))))
	}
	if s.Pad != nil {
		settings = append(settings, setting("pad", cty.StringVal(string(rune(*s.Pad)))))
	}
	if s.Null != nil && *s.Null != "" {
		settings = append(settings, setting("null_marker", cty.StringVal(*s.Null)))
	}
	return append(settings, texts("align", string(s.Align), "decimal_separator", s.Point, "thousands_separator", s.Thousands)...)
}

func (i *inference) orchestrate() error {
	source, err := i.whole()
	if err != nil {
		return err
	}
	fields, record, err := orchestrate.Parse(string(source))
	if err != nil {
		return err
	}
	if i.dataPath(); record.Fixed {
		i.set("format", cty.StringVal("fixed"))
	} else {
		i.note("If the data has no header line, add header = false.")
	}
	i.Settings = append(i.Settings, texts("delimiter", record.Delimiter, "quote", record.Quote, "record_ending", record.Ending, "encoding", record.Encoding)...)
	if record.FinalDelimiter {
		i.set("final_delimiter", cty.True)
	}
	i.addFields(fields)
	return nil
}

func (i *inference) copybook() error {
	source, err := i.whole()
	if err != nil {
		return err
	}
	records, err := copybook.Describe(source)
	if err != nil {
		return err
	}
	var names []string
	for _, r := range records {
		names = append(names, r.Name)
	}
	wanted := cmp.Or(copybook.ColumnName(i.options.Settings["layout"]), names[0])
	chosen := slices.Index(names, wanted)
	if chosen < 0 {
		return fmt.Errorf("it has no record %s, only %s", wanted, strings.Join(names, ", "))
	}
	i.Kind, i.ownColumns = "complex_flat_file", true
	i.dataPath()
	i.Settings = append(i.Settings, texts("copybook", filepath.ToSlash(i.file.Name), "encoding", "ibm037")...)
	i.note("The source takes these columns from the copybook. That does not give the encoding, or how records are framed: check both.")
	if len(records) > 1 {
		i.set("layout", cty.TupleVal([]cty.Value{cty.StringVal(wanted)}))
		i.note("The records are %s. For another, infer again with --set layout=NAME.", strings.Join(names, ", "))
	}
	i.addFields(records[chosen].Fields)
	return nil
}

func (i *inference) storedSet() error {
	d, err := dataset.Describe(i.file.Path())
	if err != nil {
		return err
	}
	i.Kind = string(d.Kind)
	i.set("path", cty.StringVal(filepath.ToSlash(i.file.Name)))
	i.addFields(d.Fields())
	return nil
}
