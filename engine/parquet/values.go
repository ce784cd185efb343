package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/parquet-go/format"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

var errHugeValue = errors.New("a value is over 16 MiB, the limit")

// valueReader reads the values of a page as words: numbers as they are stored, and bytes as spans.
type valueReader interface {
	read(words []int64) error
	bytes() []byte // what the spans point into
}

// plainPage has its values one after another.
type plainPage struct {
	storage
	data []byte
	at   int // in bytes, but for bools in bits
}

func (p *plainPage) bytes() []byte { return p.data }

func (p *plainPage) read(words []int64) error {
	switch p.physical {
	case format.Boolean:
		return p.readBits(words)
	case format.ByteArray:
		return p.readSized(words)
	}
	data := p.data[p.at:]
	if len(words) > len(data)/p.width {
		return errShortPage
	}
	switch {
	case p.isBytes():
		for i := range words {
			words[i] = int64(vector.SpanOf(p.at+i*p.width, p.width))
		}
	case p.width == 4:
		for i, w := range vector.View[int32](data)[:len(words)] {
			words[i] = int64(w)
		}
	default:
		copy(vector.View[byte](words), data)
	}
	p.at += len(words) * p.width
	return nil
}

func (p *plainPage) readBits(words []int64) error {
	if len(words) > 8*len(p.data)-p.at {
		return errShortPage
	}
	for i := range words {
		words[i] = int64(p.data[(p.at+i)>>3] >> ((p.at + i) & 7) & 1)
	}
	p.at += len(words)
	return nil
}

func (p *plainPage) readSized(words []int64) error {
	data, at := p.data, p.at
	for i := range words {
		if at+4 > len(data) {
			return errShortPage
		}
		length := int(binary.LittleEndian.Uint32(data[at:]))
		if at += 4; length > len(data)-at {
			return errShortPage
		}
		if length > schema.MaxTextBytes {
			return errHugeValue
		}
		words[i], at = int64(vector.SpanOf(at, length)), at+length
	}
	p.at = at
	return nil
}

// indexedPage has the numbers of its values in a dictionary.
type indexedPage struct {
	indexes runs
	words   []int64
	data    []byte
}

func (p *indexedPage) bytes() []byte { return p.data }

func (p *indexedPage) read(words []int64) error {
	indexes, err := p.indexes.next(len(words))
	dictionary := p.words
	for i, index := range indexes {
		if uint(index) >= uint(len(dictionary)) {
			return damage("a value is not in its dictionary")
		}
		words[i] = dictionary[index]
	}
	return err
}

// interleave undoes BYTE_STREAM_SPLIT, which stores the first bytes of all values, then their second bytes, and so on.
func interleave(dst, src []byte, width int) {
	count := len(src) / width
	for place := range width {
		for i, b := range src[place*count : (place+1)*count] {
			dst[i*width+place] = b
		}
	}
}
