package avro

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

var nameForm = lazy.Regexp(`^[A-Za-z_]\w*$`)

// SchemaOf returns the schema of a record of some fields, which may have a namespace before its name.
func SchemaOf(name string, fields []record.Field) (string, error) {
	isName := nameForm().MatchString
	if slices.ContainsFunc(strings.Split(name, "."), func(part string) bool { return !isName(part) }) {
		return "", fmt.Errorf("%q cannot name an Avro record", name)
	}
	var members []string
	for _, f := range fields {
		if !isName(f.Heading()) {
			return "", fmt.Errorf("column %s: %q cannot name an Avro field", f.Name, f.Heading())
		}
		if f.Type.Nullable {
			members = append(members, fmt.Sprintf(`{"name":%q,"type":["null",%s],"default":null}`, f.Heading(), typeOf(f.Type)))
		} else {
			members = append(members, fmt.Sprintf(`{"name":%q,"type":%s}`, f.Heading(), typeOf(f.Type)))
		}
	}
	text := fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(members, ","))
	_, err := Parse(text)
	return text, err
}

var plainTypes = map[schema.Kind]string{
	schema.Bool: `"boolean"`, schema.Int8: `"int"`, schema.Int16: `"int"`, schema.Int32: `"int"`, schema.Uint8: `"int"`, schema.Uint16: `"int"`,
	schema.Int64: `"long"`, schema.Uint32: `"long"`, schema.Float32: `"float"`, schema.Float64: `"double"`,
	schema.String: `"string"`, schema.Char: `"string"`, schema.Binary: `"bytes"`,
	schema.Uint64:      `{"type":"bytes","logicalType":"decimal","precision":20,"scale":0}`,
	schema.Date:        `{"type":"int","logicalType":"date"}`,
	schema.Time:        `{"type":"long","logicalType":"time-micros"}`,
	schema.Timestamp:   `{"type":"long","logicalType":"local-timestamp-micros"}`,
	schema.TimestampTZ: `{"type":"long","logicalType":"timestamp-micros"}`,
}

func typeOf(t schema.Type) string {
	if t.Kind == schema.Decimal {
		return fmt.Sprintf(`{"type":"bytes","logicalType":"decimal","precision":%d,"scale":%d}`, t.Precision, t.Scale)
	}
	return plainTypes[t.Kind]
}

// NewWriter returns one that writes the records of SchemaOf, each after room for the header that names their schema.
func NewWriter(fields []record.Field) record.Writer { return &writer{fields: fields} }

type writer struct {
	fields []record.Field
	batch  *vector.Batch
}

func (w *writer) Start(b *vector.Batch) (held int) {
	w.batch = b
	return 0
}

func (w *writer) Append(dst []byte, row int) ([]byte, *record.Unwritable) {
	dst = append(dst, make([]byte, HeaderBytes)...)
	for i := range w.fields {
		f := &w.fields[i]
		v := w.batch.Vectors[f.ID]
		if f.Type.Nullable && v.IsNull(row) {
			dst = binary.AppendVarint(dst, 0)
			continue
		} else if f.Type.Nullable {
			dst = binary.AppendVarint(dst, 1)
		}
		switch f.Type.Kind {
		case schema.Bool:
			dst = append(dst, byte(v.Words[row]))
		case schema.Float32:
			dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats()[row])))
		case schema.Float64:
			dst = binary.LittleEndian.AppendUint64(dst, uint64(v.Words[row]))
		case schema.Decimal, schema.Uint64:
			dst = appendDecimal(dst, v.Int128(row))
		case schema.String, schema.Char, schema.Binary:
			if f.Type.Kind == schema.String && !utf8.Valid(v.Text(row)) { // a rejected record may not be
				return nil, &record.Unwritable{Field: f, Value: v.Text(row), Problem: schema.NotEncoded}
			}
			dst = appendBytes(dst, v.Text(row))
		default:
			dst = binary.AppendVarint(dst, v.Words[row])
		}
	}
	return dst, nil
}

func appendBytes(dst, value []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(value))), value...)
}

// appendDecimal writes the fewest bytes that keep the sign.
func appendDecimal(dst []byte, n schema.Int128) []byte {
	var whole [16]byte
	binary.BigEndian.PutUint64(whole[:], uint64(n.Hi))
	binary.BigEndian.PutUint64(whole[8:], n.Lo)
	raw := whole[:]
	for len(raw) > 1 && raw[0] == byte(int8(raw[1])>>7) {
		raw = raw[1:]
	}
	return appendBytes(dst, raw)
}
