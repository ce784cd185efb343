package parquet

import (
	"unicode/utf8"

	"github.com/segmentio/asm/ascii"

	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
)

// segmentRows is how many rows a segment is filled to.
const segmentRows = 2048

// segment is a copy of some consecutive rows, kept until their row group is encoded. A null has no text.
type segment struct {
	rows    int
	columns []vector.Vector
	gauge   memory.Gauge
	groups  int // that have a part of it
}

func newSegment(fields []tabular.Field, account *memory.Account) *segment {
	s := &segment{columns: make([]vector.Vector, len(fields)), gauge: memory.Gauge{Account: account}}
	for i, f := range fields {
		s.columns[i].Class = vector.ClassOf(f.Type)
	}
	return s
}

func (s *segment) clear() {
	s.rows = 0
	for i := range s.columns {
		s.columns[i].Reset(0)
	}
}

// bytes measures some rows, the same however they were batched.
func (s *segment) bytes(low, high int) int {
	total := 8 * len(s.columns) * (high - low)
	for i := range s.columns {
		if v := &s.columns[i]; v.Class == vector.Text && low < high {
			first, last := v.Spans()[low], v.Spans()[high-1]
			total += last.Offset() + last.Len() - first.Offset()
		}
	}
	return total
}

func (s *segment) size() int {
	size := 0
	for i := range s.columns {
		size += s.columns[i].Size()
	}
	return size
}

// addText copies a column's text. Readers refuse a whole file for one string that is not UTF-8, which a reject's record may be.
func addText(dst, src, scratch *vector.Vector, isString bool) {
	if src.HasNulls() {
		scratch.Share(src)
		for row, null := range src.Nulls {
			scratch.Words[row] &= vector.Bit(null) - 1
		}
		src = scratch
	}
	first, at := dst.Len(), len(dst.Data)
	if dst.Append(src); !isString || ascii.Valid(dst.Data[at:]) {
		return
	}
	valid := 0
	for valid < src.Len() && utf8.Valid(src.Text(valid)) {
		valid++
	}
	if valid < src.Len() {
		dst.Data = dst.Data[:dst.Spans()[first+valid].Offset()]
	}
	var readable []byte
	for row := valid; row < src.Len(); row++ {
		readable = text.AppendReadable(readable[:0], src.Text(row))
		dst.SetText(first+row, readable)
	}
}

// group is the rows of one row group.
type group struct {
	number      int
	parts       []part
	rows, bytes int
}

type part struct {
	*segment
	low, high int
}
