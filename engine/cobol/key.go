package cobol

import (
	"fmt"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// picker finds the records of one type.
type picker struct {
	key     *codec // nil if it takes all
	keys    *vector.Vector
	values  map[schema.Value]bool
	at      []int32
	unread  []bool
	printed []byte
	records []int32 // of the batch, that it has taken
}

func newPicker(t *RecordType, storage *Storage) picker {
	if t.Key == nil {
		return picker{}
	}
	p := picker{key: newCodec(*t.Key, storage), keys: vector.New(t.Key.Type), values: map[schema.Value]bool{}}
	for _, v := range t.Values {
		p.values[v] = true
	}
	return p
}

// take picks from some records, and returns the others. A key that cannot be read is none of this type's: the bytes may be another's field.
func (o *output) take(records []int32) []int32 {
	if o.records, o.at = o.records[:0], o.at[:0]; o.key == nil {
		o.records = append(o.records, records...)
		return records[:0]
	}
	for _, record := range records {
		if o.hasKey(record) {
			o.at = append(o.at, o.reader.starts[record])
		}
	}
	o.unread = vector.Zeroed(o.unread, len(o.at))
	o.key.read(o.keys, &o.reader.sheet, o.at, func(row int32, _ *schema.Problem) { o.unread[row] = true })
	o.key.settle(o.keys, &o.reader.sheet)
	others, row := records[:0], -1
	for _, record := range records {
		if row += int(vector.Bit(o.hasKey(record))); o.hasKey(record) && !o.unread[row] && o.matches(o.keys.Peek(row)) {
			o.records = append(o.records, record)
		} else {
			others = append(others, record)
		}
	}
	return others
}

func (o *output) hasKey(record int32) bool {
	return int(o.reader.ends[record]-o.reader.starts[record]) >= o.key.Offset+o.key.size
}

func (o *output) matches(key schema.Value) bool {
	if o.Pattern != nil && !key.Null {
		o.printed = schema.AppendText(o.printed[:0], o.Key.Type, key)
		return o.Pattern.Match(o.printed)
	}
	if len(o.Values) == 1 { // spared a hash
		return key == o.Values[0]
	}
	return o.values[key]
}

var noSuchType = &schema.Problem{Reason: UnknownType, Cause: "is not that of any record block"}

// whyNot describes a record that no type has taken.
func (o *output) whyNot(record int32) *fault {
	r := o.reader
	if !o.hasKey(record) {
		return &fault{WrongLength, fmt.Sprintf("the record has %d bytes, too few to hold %s", len(r.stored(record)), o.key.Item)}
	}
	return fieldFault(o.key, o.key.Offset, r.data[int(r.starts[record])+o.key.Offset:][:o.key.size], noSuchType)
}
