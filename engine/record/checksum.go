package record

import (
	"fmt"
	"strconv"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/schema"
)

// Users store checksums, so neither of these encodings may ever change.

func (t template) template() template { return t }

// Netstrings writes each value as LENGTH:TEXT, and a null as a hyphen, each followed by a comma. Rows that differ give records that differ.
func Netstrings(fields []Field) Writable {
	var t template
	for i := range fields {
		t.place(cell{field: i, null: "-", escape: withLength})
		t.write(",")
	}
	return t
}

func withLength(dst, value []byte) ([]byte, *schema.Problem) {
	return append(append(strconv.AppendInt(dst, int64(len(value)), 10), ':'), value...), nil
}

// DataStageBuffer writes what DataStage's Checksum stage hashes: each value's text, then a bar.
func DataStageBuffer(fields []Field) (Writable, error) {
	var t template
	for i, f := range fields {
		c := cell{field: i}
		switch kind := f.Type.Kind; {
		case f.Type.IsFloat() || kind == schema.Binary || kind == schema.TimestampTZ:
			return nil, fmt.Errorf("%s is %s, whose text in DataStage cannot be reproduced", f.Name, f.Type.Required())
		case kind == schema.Decimal:
			c.escape = func(dst, value []byte) ([]byte, *schema.Problem) {
				return text.AppendDataStageDecimal(dst, f.Type, value), nil
			}
		case kind == schema.Bool:
			c.escape = asDigit
		}
		t.place(c)
		t.write("|")
	}
	return t, nil
}

func asDigit(dst, value []byte) ([]byte, *schema.Problem) {
	if value[0] == 't' {
		return append(dst, '1'), nil
	}
	return append(dst, '0'), nil
}
