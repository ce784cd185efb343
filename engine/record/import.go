package record

import (
	"bytes"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Import adds the fields of the record in a column; a null record has only null fields.
// All are validated, needed downstream or not. Its outputs are the rows and the rejects.
type Import struct {
	Record   Field
	Provider Provider // in place of that column
	Fields   []Field
	Layout   Layout
	Rejects  reject.Policy
}

// Provider gets a record for each row from outside the job.
type Provider interface {
	// Fields returns the columns that it reads.
	Fields() []Field
	// Open returns what makes each worker's supplier.
	Open(*flow.Site) (func(*flow.Lane) Supplier, error)
}

// Supplier is one worker's part of a Provider.
type Supplier interface {
	// Supply returns a batch's records. It tells hold how many bytes it has as they come.
	Supply(b *vector.Batch, hold func(bytes int) error, refuse func(row int, bad *Unwritable)) (*vector.Vector, error)
}

// Open implements flow.Operator.
func (i *Import) Open(site *flow.Site) (_ flow.Instance, err error) {
	opened := &importing{Import: i}
	if i.Provider != nil {
		opened.newSupplier, err = i.Provider.Open(site)
	}
	return opened, err
}

type importing struct {
	flow.State
	*Import
	newSupplier func(*flow.Lane) Supplier
}

func (i *importing) Consumer(lane *flow.Lane) flow.Consumer {
	c := &importer{Import: i.Import, sieve: newSieve(lane, i.Rejects), gauge: lane.NewGauge(), reader: NewReader(i.Layout, i.Fields)}
	for _, f := range i.Fields {
		c.parsers, c.values = append(c.parsers, text.Parser{Type: f.Type, Format: f.Format}), append(c.values, vector.New(f.Type))
	}
	if c.whole = &i.Record; i.newSupplier != nil {
		c.whole, c.supplier, c.supplied = nil, i.newSupplier(lane), lane.NewGauge()
	}
	return c
}

// fieldTexts is the text of each field of a batch, which is null until it is set.
type fieldTexts struct {
	texts  []vector.Vector
	isText []bool
	row    int
}

func newFieldTexts(fields []Field) (found fieldTexts) {
	for _, f := range fields {
		found.texts, found.isText = append(found.texts, vector.Vector{Class: vector.Text}), append(found.isText, vector.ClassOf(f.Type) == vector.Text)
	}
	return found
}

func (f *fieldTexts) reset(rows int) {
	for i := range f.texts {
		f.texts[i].Fill(rows, schema.Value{Null: true})
	}
}

// counts reports whether a text is a value. As in a file, blanks are null unless they can be one.
func (f *fieldTexts) counts(field int, value []byte) bool {
	return f.isText[field] || len(bytes.TrimSpace(value)) > 0
}

// set gives a field of the present row a copy of its text.
func (f *fieldTexts) set(field int, value []byte) {
	if v := &f.texts[field]; f.counts(field, value) {
		v.SetText(f.row, value)
		v.Nulls[f.row] = false
	}
}

// view is set for text that stays where it is. The reader gives the field its data.
func (f *fieldTexts) view(field int, at vector.Span) {
	v := &f.texts[field]
	v.Words[f.row], v.Nulls[f.row] = int64(at), false
}

type importer struct {
	*Import
	*sieve
	gauge   memory.Gauge
	reader  *Reader
	parsers []text.Parser
	values  []*vector.Vector

	whole    *Field // the column with the records, if there is one
	supplier Supplier
	supplied memory.Gauge
}

func (i *importer) recordsOf(b *vector.Batch) (*vector.Vector, error) {
	if i.supplier == nil {
		return b.Vectors[i.Record.ID], nil
	}
	return i.supplier.Supply(b, i.supplied.Set, func(row int, bad *Unwritable) { i.refuseValue(row, bad.Field, bad.Value, bad.Problem) })
}

func (i *importer) Push(_ int, b *vector.Batch) error {
	i.start(b)
	records, err := i.recordsOf(b)
	if err != nil {
		return err
	}
	found := i.reader.Read(records, func(row int, problem *schema.Problem) { i.refuseValue(row, i.whole, records.Text(row), problem) })
	size := i.reader.Size()
	for field := range i.Fields {
		f, texts := &i.Fields[field], &found[field]
		i.parsers[field].ParseColumn(i.values[field], texts, func(row int, problem *schema.Problem) { i.refuseValue(row, f, texts.Text(row), problem) })
		b.Vectors[f.ID], size = i.values[field], size+i.values[field].Size()
	}
	if err := i.gauge.Set(size); err != nil {
		return err
	}
	return i.emit(b)
}
