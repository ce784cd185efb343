package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/format"

	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

const errDeltas = damage("a page's deltas do not add up")

// deltaPage is a page of one of the delta encodings, decoded whole. The library's
// readers are not used, since they trust a page's counts and bit widths.
type deltaPage struct {
	account         *memory.Account
	words, prefixes []int64
	text, joined    []byte
	at              int
}

// varints reads numbers from a page. After one that is cut short, it has failed.
type varints struct {
	data   []byte
	failed bool
}

func (v *varints) unsigned() uint64 {
	n, size := binary.Uvarint(v.data)
	v.data, v.failed = v.data[max(size, 0):], v.failed || size <= 0
	return n
}

func (v *varints) signed() int64 {
	n := v.unsigned()
	return int64(n>>1) ^ -int64(n&1)
}

// sums reads at most limit numbers into dst's storage, and returns the rest of data.
func (d *deltaPage) sums(dst []int64, data []byte, limit int) (_ []int64, rest []byte, err error) {
	in := varints{data: data}
	block, parts, count, last := in.unsigned(), in.unsigned(), in.unsigned(), in.signed()
	if in.failed || parts == 0 || block == 0 || block > 1<<24 || block%parts != 0 || block/parts%8 != 0 || count > uint64(limit) {
		return dst, nil, errDeltas
	}
	if dst, err = room(d.account, dst, int(count)); err != nil || count == 0 {
		return dst, in.data, err
	}
	dst[0] = last
	for left, partSize := dst[1:], int(block/parts); len(left) > 0; {
		least := in.signed()
		if in.failed || len(in.data) < int(parts) {
			return dst, nil, errShortPage
		}
		widths := in.data[:parts]
		for in.data = in.data[parts:]; len(widths) > 0 && len(left) > 0; widths = widths[1:] {
			part, width := left[:min(len(left), partSize)], uint(widths[0])
			if width > 64 || bitpack.ByteCount(uint(len(part))*width) > len(in.data) {
				return dst, nil, errDeltas
			}
			if clear(part); width > 0 {
				unpack(part, in.data, width)
			}
			for i, delta := range part {
				last += least + delta
				part[i] = last
			}
			left, in.data = left[len(part):], in.data[min(partSize/8*int(width), len(in.data)):]
		}
	}
	return dst, in.data, nil
}

func (d *deltaPage) start(s storage, encoding format.Encoding, data []byte, limit int) (err error) {
	if d.at = 0; encoding == format.DeltaByteArray {
		if d.prefixes, data, err = d.sums(d.prefixes, data, limit); err != nil {
			return err
		}
	}
	if d.words, d.text, err = d.sums(d.words, data, limit); err != nil {
		return err
	}
	if s.physical != format.Int64 { // the sums wrap at 32 bits
		for i, w := range d.words {
			d.words[i] = int64(int32(w))
		}
	}
	if encoding == format.DeltaBinaryPacked {
		return nil
	}
	if err := d.cutText(); err != nil || encoding == format.DeltaLengthByteArray {
		return err
	}
	return d.joinPrefixes(s.width)
}

// cutText turns lengths into spans.
func (d *deltaPage) cutText() error {
	at := 0
	for i, length := range d.words {
		if length < 0 || int(length) > len(d.text)-at {
			return errShortPage
		}
		if length > schema.MaxTextBytes {
			return errHugeValue
		}
		d.words[i], at = int64(vector.SpanOf(at, int(length))), at+int(length)
	}
	return nil
}

// joinPrefixes puts before each value the start of the one before it. If width is not 0, all must have it.
func (d *deltaPage) joinPrefixes(width int) (err error) {
	if len(d.prefixes) != len(d.words) {
		return errDeltas
	}
	spans, total, length := vector.View[vector.Span](d.words), 0, 0
	for i, prefix := range d.prefixes {
		if prefix < 0 || prefix > int64(length) || width != 0 && int(prefix)+spans[i].Len() != width {
			return errDeltas
		}
		if length = int(prefix) + spans[i].Len(); length > schema.MaxTextBytes {
			return errHugeValue
		}
		total += length
	}
	if d.joined, err = room(d.account, d.joined, total); err != nil {
		return err
	}
	joined, previous := d.joined[:0], 0
	for i, suffix := range spans {
		at := len(joined)
		joined = append(append(joined, joined[previous:previous+int(d.prefixes[i])]...), d.text[suffix.Offset():][:suffix.Len()]...)
		spans[i], previous = vector.SpanOf(at, len(joined)-at), at
	}
	d.text = joined
	return nil
}

func (d *deltaPage) bytes() []byte { return d.text }

func (d *deltaPage) read(words []int64) error {
	if len(words) > len(d.words)-d.at {
		return errShortPage
	}
	d.at += copy(words, d.words[d.at:])
	return nil
}
