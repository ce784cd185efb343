package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/format"
	"github.com/segmentio/asm/ascii"

	"github.com/partita-etl/partita/engine/vector"
)

// oldDictionary is PLAIN_DICTIONARY, which writers of format 1.0 state for a dictionary and for its indexes.
const oldDictionary format.Encoding = 2

// chunkReader reads one column of a row group, as it is stored.
type chunkReader struct {
	storage
	optional bool
	pages    pageReader
	unpaged  int64 // rows in the pages yet to come

	left    int // rows in the present page
	page    []byte
	levels  runs
	values  valueReader
	isASCII bool // so is every text of the page

	plain             plainPage
	deltas            deltaPage
	dictionary, bools indexedPage
	hasDictionary     bool
	dictionaryIsASCII bool
	interleaved       []byte

	stored vector.Vector // the rows last read; a null's word is 0
}

func (c *chunkReader) start(f *file, chunk *format.ColumnChunk, rows int64) error {
	c.unpaged, c.left, c.hasDictionary = rows, 0, false
	switch meta := &chunk.MetaData; {
	case chunk.FilePath != "":
		return errors.New("its values are in another file; read that one")
	case meta.Type != c.physical || meta.NumValues != rows:
		return damage("its metadata does not match its row group")
	}
	return c.pages.start(f, &chunk.MetaData)
}

// ready returns how many rows can be read at once, which is at least one.
func (c *chunkReader) ready() (int, error) {
	_, err := c.turnPage(0)
	return c.left, err
}

// skip passes over n rows, and over their pages unread where it can.
func (c *chunkReader) skip(n int64) error {
	const step = 2048
	for n > 0 {
		skipped, err := c.turnPage(n - 1)
		if err != nil {
			return err
		}
		rows := min(n-skipped, int64(c.left), step)
		if err := c.read(int(rows)); err != nil {
			return err
		}
		n -= skipped + rows
	}
	return nil
}

// turnPage loads a page if the present one has no rows left. On the way it skips whole pages of at most unwanted rows in all.
func (c *chunkReader) turnPage(unwanted int64) (skipped int64, err error) {
	for c.left == 0 && err == nil {
		if err := c.pages.next(); err != nil {
			return 0, err
		}
		var rows int64
		switch h := &c.pages.header; {
		case h.Type == format.DictionaryPage && h.DictionaryPageHeader.Valid:
			err = c.loadDictionary(&h.DictionaryPageHeader.V)
			continue
		case h.Type == format.DataPage && h.DataPageHeader.Valid:
			rows = int64(h.DataPageHeader.V.NumValues)
		case h.Type == format.DataPageV2 && h.DataPageHeaderV2.Valid:
			rows = int64(h.DataPageHeaderV2.V.NumValues)
		case h.Type != format.IndexPage:
			return 0, damage("a page is of no known type")
		}
		if c.unpaged -= rows; rows < 0 || c.unpaged < 0 {
			return 0, damage("it has more values than rows")
		}
		if skipped+rows <= unwanted {
			skipped += rows
			c.pages.skip()
		} else {
			c.left, err = int(rows), c.loadPage(int(rows))
		}
	}
	return skipped, err
}

func (c *chunkReader) loadDictionary(h *format.DictionaryPageHeader) (err error) {
	d := &c.dictionary
	if d.data, err = c.pages.body(d.data, 0); err != nil {
		return err
	}
	if c.hasDictionary || h.NumValues < 0 || int(h.NumValues) > 8*len(d.data) || h.Encoding != format.Plain && h.Encoding != oldDictionary {
		return damage("its dictionary cannot be read")
	}
	if d.words, err = room(c.pages.account, d.words, int(h.NumValues)); err != nil {
		return err
	}
	c.hasDictionary, c.dictionaryIsASCII = true, c.isBytes() && ascii.Valid(d.data)
	return (&plainPage{storage: c.storage, data: d.data}).read(d.words)
}

func (c *chunkReader) loadPage(rows int) (err error) {
	var levels, data []byte
	if h := &c.pages.header; h.Type == format.DataPageV2 {
		v2 := &h.DataPageHeaderV2.V
		first, end := int(v2.RepetitionLevelsByteLength), int(v2.RepetitionLevelsByteLength)+int(v2.DefinitionLevelsByteLength)
		bare := end
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			bare = int(h.UncompressedPageSize)
		}
		if c.page, err = c.pages.body(c.page, bare); err != nil {
			return err
		}
		if first < 0 || first > end || end > len(c.page) {
			return errShortPage
		}
		c.levels.start(c.page[first:end], 1)
		return c.startValues(v2.Encoding, c.page[end:], rows)
	}
	v1 := &c.pages.header.DataPageHeader.V
	c.page, err = c.pages.body(c.page, 0)
	if data = c.page; err == nil && c.optional {
		if v1.DefinitionLevelEncoding != format.RLE {
			return fmt.Errorf("the encoding of its nulls, %s, is not supported", v1.DefinitionLevelEncoding)
		}
		levels, data, err = cutSized(data)
	}
	if err != nil {
		return err
	}
	c.levels.start(levels, 1)
	return c.startValues(v1.Encoding, data, rows)
}

// falseAndTrue makes runs of bools a page of indexes.
var falseAndTrue = []int64{0, 1}

func (c *chunkReader) startValues(encoding format.Encoding, data []byte, rows int) (err error) {
	c.plain, c.values = plainPage{storage: c.storage, data: data}, &c.plain
	switch {
	case encoding == format.Plain, len(data) == 0: // a page of nulls needs no more
	case encoding == format.RLEDictionary, encoding == oldDictionary:
		if data[0] > 32 {
			return damage("a page's indexes are wider than 32 bits")
		}
		if !c.hasDictionary {
			c.dictionary.words = c.dictionary.words[:0]
		}
		c.dictionary.indexes.start(data[1:], uint(data[0]))
		c.values, c.isASCII = &c.dictionary, c.dictionaryIsASCII
		return nil
	case encoding == format.RLE && c.physical == format.Boolean:
		data, _, err = cutSized(data)
		c.bools.indexes.start(data, 1)
		c.values, c.bools.words = &c.bools, falseAndTrue
	case encoding == format.ByteStreamSplit && c.width > 0 && len(data)%c.width == 0:
		if c.interleaved, err = room(c.pages.account, c.interleaved, len(data)); err == nil {
			interleave(c.interleaved, data, c.width)
			c.plain.data = c.interleaved
		}
	case c.allowsDeltas(encoding):
		c.values, c.deltas.account = &c.deltas, c.pages.account
		err = c.deltas.start(c.storage, encoding, data, rows)
	default:
		return fmt.Errorf("its encoding, %s of %s, is not supported", encoding, c.physical)
	}
	c.isASCII = c.isBytes() && ascii.Valid(c.values.bytes())
	return err
}

func (s storage) allowsDeltas(encoding format.Encoding) bool {
	switch s.physical {
	case format.Int32, format.Int64:
		return encoding == format.DeltaBinaryPacked
	case format.ByteArray:
		return encoding == format.DeltaByteArray || encoding == format.DeltaLengthByteArray
	}
	return encoding == format.DeltaByteArray && s.physical == format.FixedLenByteArray
}

// noText is the data of a page that has none.
var noText = make([]byte, 0, vector.Slack)

// read makes c.stored the next n rows, which must be ready.
func (c *chunkReader) read(n int) (err error) {
	v := &c.stored
	c.left, v.Words, v.Nulls, v.Data = c.left-n, vector.Resize(v.Words, n), v.Nulls[:0], c.values.bytes()
	if len(v.Data) == 0 {
		v.Data = noText
	}
	if !c.optional {
		return c.values.read(v.Words)
	}
	levels, err := c.levels.next(n)
	if err != nil {
		return err
	}
	present, seen := 0, int32(0)
	for _, level := range levels {
		present, seen = present+int(level), seen|level
	}
	if seen > 1 {
		return damage("a page's nulls cannot be read")
	}
	if err := c.values.read(v.Words[:present]); err != nil || present == n {
		return err
	}
	v.Nulls = vector.Resize(v.Nulls, n)
	for i := n - 1; i >= 0; i-- {
		level := int64(levels[i])
		present -= int(level)
		v.Words[i], v.Nulls[i] = v.Words[present]&-level, level == 0
	}
	return nil
}
