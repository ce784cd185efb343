package delimited

import (
	"github.com/partita-etl/partita/engine/vector"
)

// Joiner makes records of some columns' text.
type Joiner struct {
	Delimiter byte

	columns []cells
	size    int
}

// Add takes the next column, a text vector that it may change, and returns the most bytes that it can come to.
func (j *Joiner) Add(v *vector.Vector, mayNeedQuotes bool) int {
	j.columns = append(j.columns, cells{})
	size := j.columns[len(j.columns)-1].prepare(v, mayNeedQuotes)
	j.size += size
	return size
}

// Append appends the records of the columns that have been added, and forgets those.
func (j *Joiner) Append(dst []byte) []byte {
	at := len(dst)
	dst = vector.Extend(dst, j.size+vector.Slack)
	dst = dst[:at+joinRows(dst[at:], j.columns, len(j.columns[0].spans), j.Delimiter)]
	j.columns, j.size = j.columns[:0], 0
	return dst
}

// cells is a column's text, ready to be joined into rows. The assembly depends on this layout.
type cells struct {
	spans   []vector.Span // a null is empty
	data    vector.Bytes
	check   bool // some value may need quotes
	touched byte
}

// prepare takes a text vector that it may change, and returns the most bytes that its cells can come to.
func (c *cells) prepare(v *vector.Vector, check bool) int {
	*c = cells{spans: v.Spans(), data: vector.BytesOf(v.Data), check: check}
	for i, null := range v.Nulls {
		if null {
			c.spans[i] = nullCell
		}
	}
	if len(v.Data) > cachedBytes {
		c.touch()
	}
	if check {
		return 2*v.TextBytes() + 3*v.Len()
	}
	return v.TextBytes() + v.Len()
}

// cachedBytes is how much text is likely to be in a core's own cache.
const cachedBytes = 512 << 10

// touch loads each cell in a loop with no branches, so that their cache misses overlap.
func (c *cells) touch() {
	var sum byte
	for _, s := range c.spans {
		s &^= nullCell
		sum += c.data.Byte(s.Offset()) + c.data.Byte(s.Offset()+s.Len())
	}
	c.touched = sum
}

// nullCell is empty, and unlike any empty string, whose offset is never negative.
const nullCell = vector.Span(-1 << 63)

// joinRows writes rows of cells to out, which has room for them and Slack more, and returns their size.
func joinRows(out []byte, columns []cells, rows int, delimiter byte) int {
	j := joining{columns: columns, rows: rows, delimiter: delimiter}
	for joinCells(&j, out); j.row < rows; joinCells(&j, out) {
		c := &columns[j.column]
		j.at += len(appendQuoted(out[j.at:j.at], c.data.Slice(c.spans[j.row]), '"'))
		j.endCell(vector.BytesOf(out))
	}
	return j.at
}

// joining is how far joinRows has come. The assembly depends on this layout.
type joining struct {
	columns         []cells
	rows            int
	row, column, at int
	delimiter       byte
}

func (j *joining) endCell(out vector.Bytes) {
	out.SetByte(j.at, j.delimiter)
	if j.column++; j.column == len(j.columns) {
		out.SetByte(j.at, '\n')
		j.row, j.column = j.row+1, 0
	}
	j.at++
}

// joinCellsPortable copies cells until the rows end, or one needs quotes.
func joinCellsPortable(j *joining, buffer []byte) {
	out := vector.BytesOf(buffer)
	for j.row < j.rows {
		c := &j.columns[j.column]
		if s := c.spans[j.row]; s != nullCell {
			if c.check && needsQuotes(c.data.Slice(s), j.delimiter) {
				return
			}
			j.at = out.Copy(j.at, c.data, s)
		}
		j.endCell(out)
	}
}
