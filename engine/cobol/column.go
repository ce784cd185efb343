package cobol

import (
	"math"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/copybook"
)

// sheet is some records whose fields are being read.
type sheet struct {
	data     []byte // with slack after it
	view     view
	viewed   bool
	doubtful []int32
}

func (s *sheet) load(data []byte) { s.data, s.viewed = data, false }

// read makes v the field's values in the records, or parts of records, that start at some places. Text is not usable until settle.
// A kernel reads the usual values, and the few that it doubts are read one at a time.
func (c *codec) read(v *vector.Vector, s *sheet, at []int32, refuse func(row int32, problem *schema.Problem)) {
	v.Words, v.High, v.Nulls = vector.Resize(v.Words, len(at)), v.High[:0], v.Nulls[:0]
	s.doubtful = c.readUsual(v, s, at, s.doubtful[:0])
	if len(c.Nulls) > 0 {
		for row, start := range at {
			if c.isNull(s.data[int(start)+c.Offset:][:c.size]) {
				v.NullMarks()[row] = true
			}
		}
	}
	for i, row := range s.doubtful {
		if v.IsNull(int(row)) {
			continue
		}
		raw := s.data[int(at[row])+c.Offset:][:c.size]
		var problem *schema.Problem
		switch {
		case v.Class == vector.Text && i > 0 && at[s.doubtful[i-1]] == at[row]: // the rows of one record share one copy
			v.Words[row] = v.Words[s.doubtful[i-1]]
		case v.Class == vector.Text:
			start := len(s.view.text)
			s.view.text, problem = c.CodePage.appendDecoded(s.view.text, c.unpadded(raw))
			v.Spans()[row] = vector.SpanOf(start, len(s.view.text)-start)
		case v.Class == vector.Float:
			var f float64
			f, problem = c.readFloat(raw)
			v.Words[row] = int64(math.Float64bits(f))
		default:
			var n schema.Int128
			n, problem = c.exact(raw)
			v.SetInt128(int(row), n)
		}
		if problem != nil {
			refuse(row, problem)
		}
	}
}

func (c *codec) readUsual(v *vector.Vector, s *sheet, at, doubtful []int32) []int32 {
	data := vector.BytesOf(s.data)
	switch item := c.Item; {
	case c.isRaw():
		c.whole(v.Spans(), at)
		return doubtful
	case item.Usage == copybook.Text:
		if !s.viewed {
			s.view.load(s.data, &c.CodePage.ascii)
			s.viewed = true
		}
		if doubtful = s.view.cut(v.Spans(), at, c.Offset, c.size, doubtful); c.KeepPadding {
			c.whole(v.Spans(), at)
		}
		if !item.Justified {
			return doubtful
		}
	case item.Scale < 0:
	case item.Usage == copybook.Packed && c.size <= 16:
		return c.unpack(v.Words, s.data, at, doubtful)
	case item.Usage == copybook.Zoned && item.Digits <= wordDigits:
		return c.unzone(v.Words, data, at, doubtful)
	case (item.Usage == copybook.Binary || item.Usage == copybook.Native) && c.size <= 8:
		return c.widen(v.Words, data, at, doubtful)
	}
	return vector.Sequence(doubtful[:0], 0, len(at))
}

func (c *codec) whole(spans []vector.Span, at []int32) {
	for row, start := range at {
		spans[row] = vector.SpanOf(int(start)+c.Offset, c.size)
	}
}

// settle points a vector at its text, which moves as more is read.
func (c *codec) settle(v *vector.Vector, s *sheet) {
	if c.isRaw() {
		v.Data = s.data
	} else if v.Class == vector.Text {
		s.view.text = vector.Extend(s.view.text, vector.Slack)[:len(s.view.text)]
		v.Data = s.view.text
	}
}
