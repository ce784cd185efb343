package delimited

import (
	"bytes"
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
)

const unclosedAdvice = "look for a quote that is never closed, and check `record_ending`"

// Read returns the instance of an operator that reads some texts, each from its start.
func (s *Source) Read(site *flow.Site, inputs []tabular.Input) flow.Instance {
	return s.lined().Read(site, inputs)
}

func (s *Source) lined() *tabular.Lined[*layout] {
	return &tabular.Lined[*layout]{Margins: s.Margins, Ending: s.Ending, Advice: unclosedAdvice, Begin: s.begin, NewParser: s.newChunkParser}
}

func (s *Source) begin(head tabular.Head) (tabular.Beginning[*layout], error) {
	l, err := s.layoutOf(head)
	if err != nil {
		return tabular.Beginning[*layout]{}, err
	}
	c := &cutter{dialect: l.dialect}
	return tabular.Beginning[*layout]{Layout: l, Cut: c.cut, Size: int(l.start), Lines: l.firstLine - 1 - head.Above, Skipped: int64(l.titles)}, nil
}

func (s *Source) newChunkParser(lane *flow.Lane) func(*layout, *tabular.Chunk) error {
	var records chunkRecords
	parser, gauge := newRowParser(s, lane, &records), lane.NewGauge()
	return func(l *layout, c *tabular.Chunk) error {
		if err := records.take(l, c); err != nil {
			return err
		}
		if err := parser.emitAll(); err != nil {
			return err
		}
		return gauge.Set(4*cap(records.ends) + parser.size())
	}
}

// take is load for a chunk that is known to start a record.
func (c *chunkRecords) take(l *layout, next *tabular.Chunk) error {
	if next.Last {
		next.Data = l.ended(next.Data)
	}
	next.Data = slices.Grow(next.Data, blockSize+vector.Slack+l.width)
	c.chunk = chunk{file: &file{File: &tabular.File{Name: next.Name, Origin: next.Origin}, layout: l}}
	c.buffer, c.atEnd, c.line = next.Data, true, next.Line
	if !c.scannable() || len(c.buffer) > MaxRecordBytes {
		c.split(0, 0)
	} else if c.split(0, len(c.buffer)); c.scan.inQuotes|c.scan.stray == 0 {
		return nil
	}
	return c.splitWithCare(0, len(c.buffer))
}

// ended gives a text's last record its ending, if it has none. An editor's line end after the last ending is no record.
func (d *dialect) ended(text []byte) []byte {
	if trimmed := bytes.TrimRight(text, "\r\n"); !bytes.ContainsAny(d.ending, "\r\n") && (len(trimmed) == 0 || bytes.HasSuffix(trimmed, d.ending)) {
		return trimmed
	}
	if len(text) == 0 || bytes.HasSuffix(text, d.ending) {
		return text
	}
	return append(text, d.ending...)
}

// cutter finds where a stream's whole records end.
type cutter struct {
	*dialect
	ends []uint32
}

// maxScanned bounds the memory that a cutter takes, which is four times as much.
const maxScanned = 1 << 20

func (c *cutter) cut(data []byte) (size, lines int) {
	hasAny := func(mark byte) bool { return mark != 0 && bytes.IndexByte(data, mark) >= 0 }
	records := 0
	switch {
	case (c.endsLines || string(c.ending) == "\r\n") && !hasAny(c.quote) && !hasAny(c.escape):
		if last := bytes.LastIndex(data, c.ending); last >= 0 {
			size = last + len(c.ending)
		}
	case c.scannable() && len(data) <= maxScanned && c.scansClean(data):
		for _, end := range slices.Backward(c.ends) {
			if data[end] == c.newline {
				size = int(end) + 1
				break
			}
		}
	default:
		for whole := true; whole; {
			if c.ends, whole, _ = c.splitRecord(data, size, c.ends[:0]); whole {
				size, records = int(c.ends[len(c.ends)-1])+1, records+1
			}
		}
	}
	return size, c.linesIn(data[:size], records)
}

// scansClean finds the ends of fields, and reports whether they can be trusted.
func (c *cutter) scansClean(data []byte) bool {
	data = data[:bytes.LastIndexByte(data, c.newline)+1]
	c.ends = vector.Resize(c.ends, len(data)+blockSize)
	s, found := c.scanText(data, c.ends)
	c.ends = c.ends[:found]
	return s.stray == 0
}
