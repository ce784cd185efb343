package excel

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/vector"
)

// appendUnmasked appends a text in which _xHHHH_ stands for a unit of UTF-16, as for a character that XML cannot hold.
func appendUnmasked(dst, text []byte) []byte {
	const width = len("_xHHHH_")
	unitAt := func(text []byte) (rune, bool) {
		if len(text) < width || string(text[:2]) != "_x" || text[width-1] != '_' {
			return 0, false
		}
		unit, err := strconv.ParseUint(string(text[2:width-1]), 16, 16)
		return rune(unit), err == nil
	}
	for i := bytes.IndexByte(text, '_'); i >= 0; i = bytes.IndexByte(text, '_') {
		dst, text = append(dst, text[:i]...), text[i:]
		r, masked := unitAt(text)
		switch {
		case masked && !utf16.IsSurrogate(r):
			dst, text = utf8.AppendRune(dst, r), text[width:]
			continue
		case masked:
			if low, _ := unitAt(text[width:]); utf16.DecodeRune(r, low) != utf8.RuneError {
				dst, text = utf8.AppendRune(dst, utf16.DecodeRune(r, low)), text[2*width:]
				continue
			}
		}
		dst, text = append(dst, '_'), text[1:]
	}
	return append(dst, text...)
}

// sharedStrings is the table to which a workbook's cells refer for their text. The pages that memory has no room for are on the disk.
type sharedStrings struct {
	site    *flow.Site // nil where all may stay in memory
	account *memory.Account
	count   int
	pages   []page
	open    []byte
	ends    []uint32

	file   *scratch.File
	buffer scratch.Buffer
	cache  [cachedPages]cached
}

// page is the text of pageStrings strings, and then where each ends.
type page struct {
	bytes  []byte
	extent scratch.Extent
}

type cached struct {
	page  int
	bytes []byte
	gauge memory.Gauge
}

const (
	pageStrings = 64
	cachedPages = 64
	pageCost    = 64 // of the entry in pages
)

func (s *sharedStrings) read(m *markup) error {
	if s.site != nil {
		s.account = s.site.Memory.Part()
	}
	gauge := memory.Gauge{Account: s.account}
	m.each("si", func() {
		s.open = m.appendString(s.open)
		if s.ends, s.count = append(s.ends, uint32(len(s.open))), s.count+1; len(s.ends) == pageStrings {
			m.fail(s.endPage(&gauge))
		}
	})
	if m.err != nil || len(s.ends) == 0 {
		return m.err
	}
	s.ends = append(s.ends, make([]uint32, pageStrings-len(s.ends))...)
	return s.endPage(&gauge)
}

func (s *sharedStrings) endPage(gauge *memory.Gauge) (err error) {
	s.open = append(s.open, vector.View[byte](s.ends)...)
	whole := s.open
	s.open, s.ends = whole[:0], s.ends[:0]
	var p page
	if s.site == nil || s.account.Reserve(len(whole), memory.Indexed) {
		p.bytes = bytes.Clone(whole)
	} else if p.extent, err = s.spill(whole); err != nil {
		return err
	}
	if s.pages = append(s.pages, p); s.site == nil {
		return nil
	}
	if err := gauge.Set(cap(s.open)); err != nil {
		return err
	}
	return s.account.Charge(len(p.bytes) + pageCost)
}

func (s *sharedStrings) spill(whole []byte) (scratch.Extent, error) {
	if s.file == nil {
		s.file = s.site.NewScratchFile()
	}
	extent, err := s.buffer.Add(whole)
	if err != nil {
		return extent, err
	}
	offset, err := s.file.Write(&s.buffer)
	return extent.After(offset), err
}

// appendTo appends the string that a cell refers to.
func (s *sharedStrings) appendTo(dst []byte, index int) ([]byte, error) {
	if index < 0 || index >= s.count {
		return dst, fmt.Errorf("it refers to a text that is not among the workbook's %d", s.count)
	}
	whole, err := s.page(index / pageStrings)
	if err != nil {
		return dst, err
	}
	ends, at := whole[len(whole)-4*pageStrings:], index%pageStrings
	var start uint32
	if at > 0 {
		start = binary.NativeEndian.Uint32(ends[4*at-4:])
	}
	return append(dst, whole[start:binary.NativeEndian.Uint32(ends[4*at:])]...), nil
}

func (s *sharedStrings) page(number int) (_ []byte, err error) {
	p, c := &s.pages[number], &s.cache[number%cachedPages]
	if p.bytes != nil {
		return p.bytes, nil
	}
	if c.bytes == nil || c.page != number {
		if c.bytes, err = s.file.Read(c.bytes, p.extent, &s.buffer); err != nil {
			return nil, err
		}
		c.page, c.gauge.Account = number, s.account
		err = c.gauge.Set(cap(c.bytes))
	}
	return c.bytes, err
}

func (s *sharedStrings) close() {
	if s.file != nil {
		s.file.Close()
	}
	if s.account != nil {
		s.account.Close()
	}
	*s = sharedStrings{}
}
