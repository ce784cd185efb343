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
	Record  Field
	Fields  []Field
	Layout  Layout
	Rejects reject.Policy
}

// Open implements flow.Operator.
func (i *Import) Open(*flow.Site) (flow.Instance, error) { return &importing{Import: i}, nil }

type importing struct {
	flow.State
	*Import
}

func (i *importing) Consumer(lane *flow.Lane) flow.Consumer {
	c := &importer{Import: i.Import, sieve: newSieve(lane, i.Rejects), gauge: lane.NewGauge(), reader: i.Layout.newReader()}
	for _, f := range i.Fields {
		c.found.texts, c.found.isText = append(c.found.texts, vector.Vector{Class: vector.Text}), append(c.found.isText, vector.ClassOf(f.Type) == vector.Text)
		c.parsers, c.values = append(c.parsers, text.Parser{Type: f.Type, Format: f.Format}), append(c.values, vector.New(f.Type))
	}
	return c
}

// fieldTexts is the text of each field of a batch, which is null until it is set.
type fieldTexts struct {
	texts  []vector.Vector
	isText []bool
	row    int
}

func (f *fieldTexts) reset(rows int) {
	for i := range f.texts {
		f.texts[i].Fill(rows, schema.Value{Null: true})
	}
}

// set gives a field of the present row its text. As in a file, blanks are null unless they can be a value.
func (f *fieldTexts) set(field int, value []byte) {
	if v := &f.texts[field]; f.isText[field] || len(bytes.TrimSpace(value)) > 0 {
		v.SetText(f.row, value)
		v.Nulls[f.row] = false
	}
}

type importer struct {
	*Import
	*sieve
	gauge   memory.Gauge
	reader  reader
	found   fieldTexts
	parsers []text.Parser
	values  []*vector.Vector
}

func (i *importer) Push(_ int, b *vector.Batch) error {
	i.start(b)
	i.found.reset(b.Rows)
	records := b.Vectors[i.Record.ID]
	for row := range b.Rows {
		if records.IsNull(row) {
			continue
		}
		i.found.row = row
		if problem := i.reader.read(records.Text(row), &i.found); problem != nil {
			i.refuseValue(row, &i.Record, records.Text(row), problem)
		}
	}
	size := 0
	for field, f := range i.Fields {
		b.Vectors[f.ID] = i.parse(field)
		size += i.found.texts[field].Size() + i.values[field].Size()
	}
	if err := i.gauge.Set(size); err != nil {
		return err
	}
	return i.emit(b)
}

func (i *importer) parse(field int) *vector.Vector {
	f, texts, values := &i.Fields[field], &i.found.texts[field], i.values[field]
	for _, fault := range i.parsers[field].Parse(values, texts) {
		i.refuseValue(int(fault.Row), f, texts.Text(int(fault.Row)), fault.Problem)
	}
	if !f.Type.Nullable {
		for row, null := range values.Nulls {
			if null {
				i.refuseValue(row, f, nil, schema.MissingValue)
			}
		}
		values.Nulls = values.Nulls[:0]
	}
	return values
}
