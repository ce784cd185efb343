package cobol

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/copybook"
)

// Export adds a column that holds each row as a record, with its prefix or its line end. Its outputs are the rows and the rejects.
type Export struct {
	Framing
	Storage
	BlockSize int
	Layout    *copybook.Layout
	Fields    []Field
	Scales    []int  // of each field's column
	Blank     []byte // from BlankRecord
	Column    vector.ID
	Rejects   reject.Policy
}

// BlankRecord returns the bytes that no column sets: spaces, or a FILLER's value. It fails with a filler whose value does not suit it.
func BlankRecord(layout *copybook.Layout, storage *Storage) ([]byte, *copybook.Item) {
	record := make([]byte, layout.Size)
	fill(record, storage.CodePage.Space())
	for _, filler := range layout.Fillers {
		if newCodec(Field{Column: filler}, storage).writeLiteral(record[filler.Offset:][:filler.Item.Size], *filler.Item.Value) != nil {
			return nil, filler.Item
		}
	}
	return record, nil
}

func (c *codec) writeLiteral(field []byte, l copybook.Literal) *schema.Problem {
	if c.Type.IsNumber() && !l.Bytes && l.Text != " " {
		value, problem := schema.Parse(c.Type, []byte(l.Text))
		if problem != nil {
			return problem
		}
		v := vector.New(c.Type)
		v.Fill(1, value)
		return c.write(field, v, 0, c.Type.Scale)
	}
	n, problem := len(l.Text), (*schema.Problem)(nil)
	if !l.Bytes {
		n, problem = c.CodePage.encode(field, []byte(l.Text))
	} else if copy(field, l.Text) < n {
		problem = schema.TooLong
	}
	for i := n; l.Repeated && n > 0 && i < len(field); i++ {
		field[i] = field[i-n]
	}
	return problem
}

// Ending returns the byte that ends a line.
func (p *CodePage) Ending() byte {
	if p.EBCDIC {
		return newLine
	}
	return '\n'
}

// Open implements flow.Operator.
func (e *Export) Open(*flow.Site) (flow.Instance, error) { return &exporting{Export: e}, nil }

type exporting struct {
	flow.State
	*Export
}

func (e *exporting) Consumer(lane *flow.Lane) flow.Consumer {
	atLongest := e.Storage
	atLongest.PaddedArrays = true
	x := &exporter{Export: e.Export, lane: lane, gauge: lane.NewGauge(), rejects: reject.NewSink(e.Rejects, lane), walker: newWalker(e.Layout, &atLongest),
		window: lane.NewWindow(lane.Node.Inputs[0].Columns), kept: lane.NewTable(lane.Node.Outputs[0].Columns), out: vector.Vector{Class: vector.Text}}
	for _, f := range e.Fields {
		x.codecs = append(x.codecs, newCodec(f, &e.Storage))
	}
	return x
}

// exporter writes each column into records whose arrays are at their longest, and then closes the gaps.
type exporter struct {
	*Export
	lane    *flow.Lane
	gauge   memory.Gauge
	rejects *reject.Sink
	codecs  []*codec
	walker  *walker
	window  *vector.Window
	kept    *vector.Table

	longest   []byte
	record    []byte
	refused   []bool
	selection []int32
	out       vector.Vector
}

func (x *exporter) Push(_ int, b *vector.Batch) error {
	most := max(batchBytes/max(x.Layout.Size, x.Length), 1)
	for low := 0; low < b.Rows; low += most {
		if err := x.export(x.window.Of(b, low, min(low+most, b.Rows))); err != nil {
			return err
		}
	}
	return nil
}

func (x *exporter) export(b *vector.Batch) error {
	size := x.Layout.Size
	x.longest, x.refused = vector.Resize(x.longest, b.Rows*size), vector.Zeroed(x.refused, b.Rows)
	for row := range b.Rows {
		copy(x.longest[row*size:], x.Blank)
	}
	for i, c := range x.codecs {
		v := b.Vectors[c.ID]
		for row := range b.Rows {
			switch field := x.longest[row*size+c.Offset:][:c.size]; {
			case !v.IsNull(row):
				if problem := c.write(field, v, row, x.Scales[i]); problem != nil {
					x.refuseValue(row, i, v, problem)
				}
			case c.Nulls != nil:
				c.writeNull(field)
			case !c.Type.Nullable:
				x.refuseValue(row, i, v, schema.MissingValue)
			}
		}
	}
	x.out.Reset(b.Rows)
	for row := range b.Rows {
		if x.record = x.record[:0]; !x.refused[row] && x.checkCounts(b, row) {
			x.frame(row)
		}
		x.out.SetText(row, x.record)
	}
	if err := x.gauge.Set(cap(x.longest) + x.out.Size()); err != nil {
		return err
	}
	if err := x.rejects.Flush(b); err != nil {
		return err
	}
	b.Vectors[x.Column], x.selection = &x.out, vector.Select(x.selection, x.refused, false)
	return x.lane.Pass(0, x.kept.Filter(b, x.selection))
}

func (x *exporter) refuse(row int, f *fault) {
	if !x.refused[row] {
		x.refused[row] = true
		x.rejects.Add(int32(row), f.reason, func(dst []byte) []byte { return append(dst, f.detail...) })
	}
}

func (x *exporter) refuseValue(row, column int, v *vector.Vector, problem *schema.Problem) {
	f := x.Fields[column].Field
	shown := f.Type
	if shown.IsExact() {
		shown = schema.DecimalOf(schema.MaxPrecision, x.Scales[column])
	}
	var value []byte
	if !v.IsNull(row) {
		value = schema.AppendText(nil, shown, v.Peek(row))
	}
	x.refuse(row, &fault{problem.Reason, string(text.AppendRefusal(nil, &f, value, problem))})
}

// checkCounts refuses a row unless it has values in just the elements that its counts call for.
func (x *exporter) checkCounts(b *vector.Batch, row int) bool {
	if len(x.Layout.Steps) == 0 {
		return true
	}
	x.walker.places = x.walker.places[:0]
	if _, f := x.walker.walk(x.longest, row*x.Layout.Size, (row+1)*x.Layout.Size); f != nil {
		x.refuse(row, f)
		return false
	}
	for i, c := range x.codecs {
		v := b.Vectors[c.ID]
		if present := x.walker.places[c.Part] != absent; !present && !v.IsNull(row) {
			x.refuseValue(row, i, v, pastCount)
		} else if present && v.IsNull(row) && c.Nulls == nil {
			x.refuseValue(row, i, v, schema.MissingValue)
		}
	}
	return !x.refused[row]
}

// frame makes a row's record as the file will have it.
func (x *exporter) frame(row int) {
	if x.Records == RDW || x.Records == Blocked {
		x.record = vector.Zeroed(x.record, len(x.Prefix))
	}
	at := row * x.Layout.Size
	for i := 0; i < len(x.walker.gaps) && !x.PaddedArrays; i++ {
		x.record, at = append(x.record, x.longest[at:x.walker.gaps[i].start]...), x.walker.gaps[i].end
	}
	x.record = append(x.record, x.longest[at:(row+1)*x.Layout.Size]...)
	switch length := len(x.record); x.Records {
	case Fixed:
		x.record = vector.Extend(x.record, x.Length-length)
		fill(x.record[length:], x.CodePage.Space())
	case Lines:
		if (&splitter{page: x.CodePage}).lineEnd(x.record) >= 0 || x.record[length-1] == '\r' {
			x.refuse(row, &fault{schema.NotEncodable.Reason, "a value has a line break, which would end the record"})
		}
		x.record = append(x.record, x.CodePage.Ending())
	case RDW, Blocked:
		stated, most := x.stated(length), 1<<16-1
		if x.Records == Blocked {
			most = x.stated(x.BlockSize - blockPrefixBytes)
		}
		if stated > most {
			x.refuse(row, &fault{WrongLength, fmt.Sprintf("the record's length would be %d, but its prefix or block allows only %d", stated, most)})
		}
		x.record[strings.IndexByte(x.Prefix, 'H')], x.record[strings.IndexByte(x.Prefix, 'L')] = byte(stated>>8), byte(stated)
	case Counted:
	}
}

// stated returns what a prefix says of a record that has a length with it.
func (f *Framing) stated(length int) int {
	if f.Exclusive {
		return length - len(f.Prefix)
	}
	return length
}
