package parquet

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/tabular"
)

// Target writes its input's rows, in the order of their units, to the node's output.
type Target struct {
	Fields      []tabular.Field
	Compression Compression
}

// Continuer is an output that may take the place of a file whose rows it must keep.
type Continuer interface {
	// Continues returns that file, or nil.
	Continues() *tabular.File
}

// Open implements flow.Operator.
func (t *Target) Open(site *flow.Site) (flow.Instance, error) {
	out := &output{Writer: site.Outputs[site.Node], account: site.Memory}
	for _, f := range t.Fields {
		element := elementOf(f.Field)
		s, err := storageOf(&element)
		if err != nil {
			return nil, err
		}
		out.columns = append(out.columns, outputColumn{s, element.Name, element.RepetitionType.V == format.Optional})
	}
	if continuer, ok := out.Writer.(Continuer); ok {
		if old := continuer.Continues(); old != nil {
			return newWriting(t, site, out), out.continueFile(old)
		}
	}
	return newWriting(t, site, out), out.startFile(t.Fields)
}

// output is the file that is being written. One goroutine uses it at a time.
type output struct {
	io.Writer
	account *memory.Account
	columns []outputColumn
	size    int64
	footer  metadata
}

type outputColumn struct {
	storage
	name     string
	optional bool
}

func (o *output) startFile(fields []tabular.Field) error {
	o.footer = metadata{Version: 1, CreatedBy: "partita version 1", Groups: thrift.Slice[encoded]{}}
	root, err := marshal(&format.SchemaElement{Name: "schema", NumChildren: thrift.New(int32(len(fields)))})
	if err != nil {
		return err
	}
	order, err := marshal(&format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	if err != nil {
		return err
	}
	o.footer.Schema = append(o.footer.Schema, root)
	for _, f := range fields {
		element, err := marshal(new(elementOf(f.Field)))
		if err != nil {
			return err
		}
		o.footer.Schema, o.footer.ColumnOrders = append(o.footer.Schema, element), append(o.footer.ColumnOrders, order)
	}
	o.size = int64(len(magic))
	_, err = io.WriteString(o, magic)
	return err
}

// continueFile copies a file's pages as they are, and keeps its footer to add to.
func (o *output) continueFile(f *tabular.File) error {
	if err := f.Open(); err != nil {
		return err
	}
	defer f.Close()
	old, err := readFooter(f)
	if err != nil {
		return fmt.Errorf("cannot append: %w", err)
	}
	if err := o.adopt(old.columns); err != nil {
		return fmt.Errorf("cannot append to %s: %w", f.Name, err)
	}
	o.footer, o.size = old.metadata, old.start
	_, err = io.CopyN(o, f.From(0), old.start)
	return err
}

// adopt checks that a file stores its columns as the new rows would be, and lets them allow nulls where its do.
func (o *output) adopt(columns []fileColumn) error {
	if len(columns) != len(o.columns) {
		return fmt.Errorf("it has %d columns, but the job writes %d", len(columns), len(o.columns))
	}
	for i, theirs := range columns {
		ours := &o.columns[i]
		switch s, err := storageOf(&theirs.SchemaElement); {
		case theirs.Name != ours.name:
			return fmt.Errorf("its column %d is %q, but the job writes %q there", i+1, theirs.Name, ours.name)
		case theirs.nested:
			return fmt.Errorf("its column %s is nested", ours.name)
		case err != nil:
			return fmt.Errorf("column %s: %w", ours.name, err)
		case s != ours.storage:
			return fmt.Errorf("its column %s is %s, but the job writes %s", ours.name, s, ours.storage)
		case ours.optional && !theirs.optional():
			return fmt.Errorf("its column %s is required, but the job's is nullable; give the target a schema that requires it", ours.name)
		}
		ours.optional = theirs.optional()
	}
	return nil
}

// add writes a row group whose offsets count from the start of its pages.
func (o *output) add(group *format.RowGroup, pages []byte) error {
	group.FileOffset, group.Ordinal = o.size, int16(min(len(o.footer.Groups), math.MaxInt16))
	for i := range group.Columns {
		chunk := &group.Columns[i].MetaData
		if slices.Contains(chunk.Encoding, format.RLEDictionary) {
			chunk.DictionaryPageOffset += o.size
		}
		chunk.DataPageOffset += o.size
	}
	described, err := marshal(group)
	if err != nil {
		return err
	}
	if err := o.account.Charge(cap(described)); err != nil {
		return err
	}
	o.footer.Groups, o.footer.Rows, o.size = append(o.footer.Groups, described), o.footer.Rows+group.NumRows, o.size+int64(len(pages))
	_, err = o.Write(pages)
	return err
}
