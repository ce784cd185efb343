// Package arrow writes Arrow IPC files, and reads back the columns of the record batches that it wrote.
package arrow

import (
	"encoding/binary"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Numbers from Arrow's Schema.fbs and Message.fbs.
const (
	version5 = 4

	schemaMessage, batchMessage = 1, 3

	intType, floatType, binaryType, utf8Type, boolType = 2, 3, 4, 5, 6
	decimalType, dateType, timeType, timestampType     = 7, 8, 9, 10

	single, double, days, microseconds = 1, 2, 0, 2
)

const (
	magic        = "ARROW1"
	continuation = "\xff\xff\xff\xff"
)

// Block is where a record batch is in its file.
type Block struct{ Offset, Head, Body int64 }

// span is two words of a record batch's metadata: a column's rows and nulls, or a buffer's offset and length.
type span [2]int64

type offset = flatbuffers.UOffsetT

type builder struct{ *flatbuffers.Builder }

func newBuilder() builder { return builder{flatbuffers.NewBuilder(1024)} }

func (b builder) dataType(t schema.Type) (kind byte, table offset) {
	zone := b.CreateString("UTC")
	b.StartObject(3)
	switch {
	case t.IsInteger():
		kind = intType
		b.PrependInt32Slot(0, int32(8*width(t)), 0)
		b.PrependBoolSlot(1, t.Kind < schema.Uint8, false)
	case t.Kind == schema.Float32:
		kind = floatType
		b.PrependInt16Slot(0, single, 0)
	case t.Kind == schema.Float64:
		kind = floatType
		b.PrependInt16Slot(0, double, 0)
	case t.Kind == schema.Decimal:
		kind = decimalType
		b.PrependInt32Slot(0, int32(t.Precision), 0)
		b.PrependInt32Slot(1, int32(t.Scale), 0)
	case t.IsString():
		kind = utf8Type
	case t.Kind == schema.Binary:
		kind = binaryType
	case t.Kind == schema.Bool:
		kind = boolType
	case t.Kind == schema.Date:
		kind = dateType
		b.PrependInt16Slot(0, days, 1)
	case t.Kind == schema.Time:
		kind = timeType
		b.PrependInt16Slot(0, microseconds, 1)
		b.PrependInt32Slot(1, 64, 32)
	default:
		kind = timestampType
		if b.PrependInt16Slot(0, microseconds, 0); t.Kind == schema.TimestampTZ {
			b.PrependUOffsetTSlot(1, zone, 0)
		}
	}
	return kind, b.EndObject()
}

func (b builder) schema(fields []schema.Field) offset {
	var tables []offset
	for _, f := range fields {
		name, children := b.CreateString(f.Name), b.CreateVectorOfTables(nil)
		kind, dataType := b.dataType(f.Type)
		b.StartObject(6)
		b.PrependUOffsetTSlot(0, name, 0)
		b.PrependBoolSlot(1, f.Type.Nullable, false)
		b.PrependByteSlot(2, kind, 0)
		b.PrependUOffsetTSlot(3, dataType, 0)
		b.PrependUOffsetTSlot(5, children, 0)
		tables = append(tables, b.EndObject())
	}
	list := b.CreateVectorOfTables(tables)
	b.StartObject(2)
	b.PrependUOffsetTSlot(1, list, 0)
	return b.EndObject()
}

// structs adds a vector of structures that are each so many words.
func (b builder) structs(words []int64, each int) offset {
	b.StartVector(8*each, len(words)/each, 8)
	for _, word := range slices.Backward(words) {
		b.PrependInt64(word)
	}
	return b.EndVector(len(words) / each)
}

// appendMessage ends the builder's work. The note stands where other readers see padding.
func (b builder) appendMessage(dst []byte, kind byte, header offset, bodyBytes int, note []byte) []byte {
	b.StartObject(4)
	b.PrependInt16Slot(0, version5, 0)
	b.PrependByteSlot(1, kind, 0)
	b.PrependUOffsetTSlot(2, header, 0)
	b.PrependInt64Slot(3, int64(bodyBytes), 0)
	b.Finish(b.EndObject())
	metadata := b.FinishedBytes()
	dst = binary.LittleEndian.AppendUint32(append(dst, continuation...), uint32(padded(len(metadata))+len(note)))
	dst, room := grow(dst, len(metadata))
	copy(room, metadata)
	return append(dst, note...)
}

func (b builder) appendBatchHead(dst []byte, rows int, nodes, buffers []span, bodyBytes int, note []byte) []byte {
	b.Reset()
	nodeList, bufferList := b.structs(vector.View[int64](nodes), 2), b.structs(vector.View[int64](buffers), 2)
	b.StartObject(3)
	b.PrependInt64Slot(0, int64(rows), 0)
	b.PrependUOffsetTSlot(1, nodeList, 0)
	b.PrependUOffsetTSlot(2, bufferList, 0)
	return b.appendMessage(dst, batchMessage, b.EndObject(), bodyBytes, note)
}

// FileHead returns what comes before a file's record batches.
func FileHead(fields []schema.Field) []byte {
	b := newBuilder()
	return b.appendMessage([]byte(magic+"\x00\x00"), schemaMessage, b.schema(fields), 0, nil)
}

// FileTail returns what comes after them.
func FileTail(fields []schema.Field, batches []Block) []byte {
	b := newBuilder()
	columns, dictionaries, blocks := b.schema(fields), b.structs(nil, 3), b.structs(vector.View[int64](batches), 3)
	b.StartObject(4)
	b.PrependInt16Slot(0, version5, 0)
	b.PrependUOffsetTSlot(1, columns, 0)
	b.PrependUOffsetTSlot(2, dictionaries, 0)
	b.PrependUOffsetTSlot(3, blocks, 0)
	b.Finish(b.EndObject())
	tail := append([]byte(continuation+"\x00\x00\x00\x00"), b.FinishedBytes()...)
	return append(binary.LittleEndian.AppendUint32(tail, uint32(len(b.FinishedBytes()))), magic...)
}
