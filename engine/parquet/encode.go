package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
)

// A page has at most pageRows rows, and about pageBytes at most before it is compressed.
const (
	pageRows  = 32 << 10
	pageBytes = 1 << 20
)

// groupEncoder turns row groups into pages, one column after another so that each stays in cache.
type groupEncoder struct {
	columns    []outputColumn
	compressor compressor
	gauge      memory.Gauge

	described format.RowGroup // of the last group, with offsets into its pages
	pages     []byte

	values        vector.Vector // of one column, without its nulls
	levels        []byte        // 1 for each row that has a value, if the column is optional
	dictionary    dictionary
	window, taken vector.Vector
	rows          []int32
	page, runs    []byte
}

func newGroupEncoder(columns []outputColumn, compression Compression, account *memory.Account) *groupEncoder {
	return &groupEncoder{columns: columns, compressor: compressor{codec: codecs[compression]}, gauge: memory.Gauge{Account: account}}
}

func (e *groupEncoder) encode(g *group) error {
	e.pages, e.described = e.pages[:0], format.RowGroup{NumRows: int64(g.rows), Columns: make([]format.ColumnChunk, len(e.columns))}
	for i := range e.columns {
		chunk := &e.described.Columns[i].MetaData
		e.gather(g, i)
		if err := e.encodeColumn(&e.columns[i], g.rows, chunk); err != nil {
			return err
		}
		e.described.TotalByteSize += chunk.TotalUncompressedSize
		if err := e.gauge.Set(cap(e.pages) + e.values.Size() + cap(e.levels) + e.dictionary.size() + cap(e.page) + cap(e.compressor.buffer)); err != nil {
			return err
		}
	}
	e.described.TotalCompressedSize = int64(len(e.pages))
	return nil
}

// gather sets the values and levels of a column.
func (e *groupEncoder) gather(g *group, column int) {
	c, values := &e.columns[column], &e.values
	values.Class, e.levels = g.parts[0].columns[column].Class, e.levels[:0]
	values.Reset(0)
	for _, p := range g.parts {
		v := &e.window
		if v.Window(&p.columns[column], p.low, p.high); c.optional {
			e.levels = vector.Extend(e.levels, v.Len())
			levels := e.levels[len(e.levels)-v.Len():]
			for row := range levels {
				levels[row] = 1
			}
			for row, null := range vector.View[byte](v.Nulls) {
				levels[row] -= null
			}
			if v.HasNulls() {
				e.rows = vector.Select(e.rows, v.Nulls, false)
				e.taken.Take(v, e.rows)
				v = &e.taken
			}
		}
		if v.Nulls = v.Nulls[:0]; c.width != 16 {
			v.High = v.High[:0]
		}
		appendPacked(values, v)
	}
}

// appendPacked is Append for a vector whose texts lie one after another, and so move as one.
func appendPacked(dst, src *vector.Vector) {
	if dst.Class != vector.Text || src.Len() == 0 {
		dst.Append(src)
		return
	}
	spans := src.Spans()
	from, last := spans[0].Offset(), spans[len(spans)-1]
	text := src.Data[from : last.Offset()+last.Len()]
	at, first := dst.Reserve(len(text)), dst.Grow(len(spans))
	copy(dst.Data[at:], text)
	moved, shift := dst.Spans()[first:][:len(spans)], vector.SpanOf(at-from, 0)
	for i, s := range spans {
		moved[i] = s + shift
	}
}

func (e *groupEncoder) encodeColumn(c *outputColumn, rows int, chunk *format.ColumnMetaData) (err error) {
	start, distinct, encoding := len(e.pages), &e.values, format.Plain
	*chunk = format.ColumnMetaData{
		Type: c.physical, PathInSchema: []string{c.name}, Codec: e.compressor.codec, NumValues: int64(rows),
		Encoding: []format.Encoding{format.Plain, format.RLE},
	}
	if c.physical != format.Boolean && e.dictionary.build(&e.values) {
		distinct, encoding = e.dictionary.values, format.RLEDictionary
		chunk.Encoding, chunk.DictionaryPageOffset = append(chunk.Encoding, encoding), int64(start)
		e.page = appendPlain(e.page[:0], c.storage, distinct, 0, distinct.Len())
		header := format.DictionaryPageHeader{NumValues: int32(distinct.Len()), Encoding: format.Plain}
		if err := e.addPage(chunk, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}); err != nil {
			return err
		}
	}
	chunk.DataPageOffset, chunk.Statistics = int64(len(e.pages)), statisticsOf(c.storage, distinct, rows-e.values.Len())
	step := pageRows
	if encoding == format.Plain && c.physical == format.ByteArray {
		step = min(max(rows/((len(e.values.Data)+4*rows)/pageBytes+1), 1), pageRows)
	}
	for row, low := 0, 0; row < rows; row += step {
		count := min(step, rows-row)
		present := count
		if e.page = e.page[:0]; c.optional {
			if present, err = e.addLevels(e.levels[row : row+count]); err != nil {
				return err
			}
		}
		if encoding == format.Plain {
			e.page = appendPlain(e.page, c.storage, &e.values, low, low+present)
		} else if err := e.addIndexes(e.dictionary.indexes[low:low+present], distinct.Len()); err != nil {
			return err
		}
		header := format.DataPageHeader{
			NumValues: int32(count), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
			Statistics: format.Statistics{NullCount: int64(count - present)},
		}
		if err := e.addPage(chunk, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)}); err != nil {
			return err
		}
		low += present
	}
	chunk.TotalCompressedSize = int64(len(e.pages) - start)
	return nil
}

func (e *groupEncoder) addLevels(levels []byte) (present int, err error) {
	e.runs, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(e.runs, levels)
	e.page = append(binary.LittleEndian.AppendUint32(e.page, uint32(len(e.runs))), e.runs...)
	return bytes.Count(levels, []byte{1}), err
}

func (e *groupEncoder) addIndexes(indexes []int32, distinct int) (err error) {
	width := max(bits.Len(uint(distinct-1)), 1)
	e.runs, err = (&rle.Encoding{BitWidth: width}).EncodeInt32(e.runs, indexes)
	e.page = append(append(e.page, byte(width)), e.runs...)
	return err
}

func (e *groupEncoder) addPage(chunk *format.ColumnMetaData, header format.PageHeader) error {
	stored, err := e.compressor.compress(e.page)
	if err != nil {
		return err
	}
	header.UncompressedPageSize, header.CompressedPageSize, header.CRC = int32(len(e.page)), int32(len(stored)), int32(crc32.ChecksumIEEE(stored))
	described, err := marshal(&header)
	e.pages = append(append(e.pages, described...), stored...)
	chunk.TotalUncompressedSize += int64(len(described) + len(e.page))
	return err
}

// appendPlain appends the rows from low up to high in the PLAIN encoding.
func appendPlain(dst []byte, s storage, v *vector.Vector, low, high int) []byte {
	words, at := v.Words[low:high], len(dst)
	switch s.physical {
	case format.Boolean:
		dst = append(dst, make([]byte, (len(words)+7)/8)...)
		for i, w := range words {
			dst[at+i>>3] |= byte(w&1) << (i & 7)
		}
	case format.Int32:
		dst = vector.Extend(dst, 4*len(words))
		narrow := vector.View[int32](dst[at:])[:len(words)]
		for i, w := range words {
			narrow[i] = int32(w)
		}
	case format.Float:
		for _, f := range vector.View[float64](words) {
			dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(f)))
		}
	case format.FixedLenByteArray:
		for row := low; row < high; row++ {
			x := v.Int128(row)
			dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(x.Hi)), x.Lo)
		}
	case format.ByteArray:
		return appendSized(dst, vector.View[vector.Span](words), v.Data)
	default:
		dst = append(dst, vector.View[byte](words)...)
	}
	return dst
}

func appendSized(dst []byte, spans []vector.Span, data []byte) []byte {
	at, size := len(dst), 4*len(spans)
	for _, s := range spans {
		size += s.Len()
	}
	dst = vector.Extend(dst, size+vector.Slack)
	to, from := vector.BytesOf(dst), vector.BytesOf(data)
	for _, s := range spans {
		to.SetWord(at, uint64(s.Len()))
		at = to.Copy(at+4, from, s)
	}
	return dst[:at]
}
