package cobol

import (
	"fmt"
	"math"

	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/copybook"
)

// absent is the place of a part that a row lacks.
const absent = math.MinInt32

// fault is why a record is refused.
type fault struct{ reason, detail string }

// cutShort is the fault of a record that ends before its fields do. Whoever knows its length says more.
var cutShort = &fault{reason: WrongLength}

func fieldFault(c *codec, offset int, raw []byte, problem *schema.Problem) *fault {
	const shown = 40
	name, more := c.Item.String(), ""
	if c.Name != "" && c.Name != copybook.ColumnName(name) {
		name += " (column " + c.Name + ")"
	}
	if len(raw) > shown {
		raw, more = raw[:shown], "..."
	}
	return &fault{problem.Reason, fmt.Sprintf("field %s, at offset %d: X'%X'%s %s", name, offset, raw, more, problem.Cause)}
}

// step is a copybook.Step for one walker.
type step struct {
	copybook.Step
	counter  *counter
	body     []step
	elements [][]step
	own      []int // of a normalized array: the places that each element sets, its number first
}

type counter struct {
	*codec
	at int
}

// gap is the room that an array does not use.
type gap struct{ start, end int }

// walker follows a layout's counts through records, and finds the rows that they give.
type walker struct {
	*copybook.Layout
	storage  *Storage
	steps    []step
	own      []int
	counters map[*copybook.Item]*counter

	// places has width entries for each row: where each part's offsets count from, then its number in each normalized array.
	places []int32
	width  int
	gaps   []gap

	current    []int32
	data       []byte
	start, end int
	base       int
	fault      *fault
}

func newWalker(layout *copybook.Layout, storage *Storage) *walker {
	w := &walker{Layout: layout, storage: storage, own: []int{0}, counters: map[*copybook.Item]*counter{}, width: layout.Parts + len(layout.Arrays)}
	w.steps, w.current = w.compile(layout.Steps, &w.own, 0), make([]int32, w.width)
	return w
}

func (w *walker) compile(from []copybook.Step, own *[]int, depth int) []step {
	steps := make([]step, len(from))
	for i, s := range from {
		to := &steps[i]
		switch to.Step = s; {
		case s.Action == copybook.Mark:
			*own = append(*own, s.Part)
		case s.Action == copybook.Note:
			to.counter = w.counterOf(s.Item)
		case s.Action == copybook.Repeat && s.Item.Occurs.Counter != nil:
			to.counter = w.counterOf(s.Item.Occurs.Counter)
		}
		if s.Normalized {
			to.own = []int{w.Parts + depth}
			to.body = w.compile(s.Body, &to.own, depth+1)
			continue
		}
		to.body = w.compile(s.Body, own, depth)
		for _, element := range s.Elements {
			to.elements = append(to.elements, w.compile(element, own, depth))
		}
	}
	return steps
}

func (w *walker) counterOf(item *copybook.Item) *counter {
	if w.counters[item] == nil {
		w.counters[item] = &counter{codec: newCodec(Field{Column: copybook.Column{Item: item}}, w.storage)}
	}
	return w.counters[item]
}

// walk adds the rows of the record between two offsets, and returns the size that its counts give it.
func (w *walker) walk(data []byte, start, end int) (size int, _ *fault) {
	w.data, w.start, w.end, w.base, w.fault, w.gaps = data, start, end, start, nil, w.gaps[:0]
	w.scope(w.steps, w.own, start)
	return w.Size + w.base - start, w.fault
}

// scope walks a record or a normalized element, which gives one row unless an array inside it gives some. first is its first place.
func (w *walker) scope(steps []step, own []int, first int) {
	for _, place := range own {
		w.current[place] = absent
	}
	w.current[own[0]] = int32(first)
	from := len(w.places)
	if w.run(steps); len(w.places) == from {
		for range w.width {
			w.places = append(w.places, absent)
		}
	}
	for ; from < len(w.places); from += w.width {
		for _, place := range own {
			w.places[from+place] = w.current[place]
		}
	}
}

func (w *walker) run(steps []step) {
	for i := 0; i < len(steps) && w.fault == nil; i++ {
		switch s := &steps[i]; s.Action {
		case copybook.Mark:
			w.current[s.Part] = int32(w.base)
		case copybook.Note:
			s.counter.at = w.base + s.Offset
		case copybook.Repeat:
			w.repeat(s)
		case copybook.Keep:
			base, gaps := w.base, len(w.gaps)
			w.run(s.body)
			w.base, w.gaps = base, w.gaps[:gaps]
		}
	}
}

func (w *walker) repeat(s *step) {
	count, size := w.count(s), s.Item.Size
	for n := 0; n < count && w.fault == nil && (s.elements != nil || len(s.body) > 0); n++ {
		switch {
		case s.elements != nil:
			w.run(s.elements[n])
			continue
		case w.base+s.Offset+n*size > w.end:
			w.fault = cutShort
		}
		if w.base += n * size; s.Normalized {
			w.scope(s.body, s.own, n+1)
		} else {
			w.run(s.body)
		}
		w.base -= n * size
	}
	unused := gap{w.base + s.Offset + count*size, w.base + s.Offset + s.Item.Occurs.Max*size}
	if w.gaps = append(w.gaps, unused); !w.storage.PaddedArrays {
		w.base -= unused.end - unused.start
	}
}

func (w *walker) count(s *step) int {
	c, occurs := s.counter, s.Item.Occurs
	if c == nil {
		return occurs.Max
	} else if c.at+c.size > w.end {
		w.fault = cutShort
		return 0
	}
	raw := w.data[c.at:][:c.size]
	n, problem := c.exact(raw)
	if problem == nil && !n.Within(schema.Int128From(int64(occurs.Min)), schema.Int128From(int64(occurs.Max))) {
		problem = &schema.Problem{Reason: BadCount, Cause: fmt.Sprintf("is %s, but %s has %d to %d elements", n.Big(), s.Item, occurs.Min, occurs.Max)}
	}
	if problem != nil {
		w.fault = fieldFault(c.codec, c.at-w.start, raw, problem)
		return 0
	}
	return int(n.Int64())
}
