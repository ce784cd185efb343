package record

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/segmentio/asm/utf8"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// MaxJSONDepth is the most objects and arrays that may stand one inside another.
const MaxJSONDepth = 1000

// jsonReader checks records, and finds their fields without copying them. Its methods return offsets, as jsonScanner's do.
type jsonReader struct {
	jsonScanner
	*jsonLayout
	into *fieldTexts

	wanted    []shape  // by node
	others    []*shape // by depth
	depth     int
	misshapen *node // the first whose value cannot hold its children

	met      []meeting // by node, in sound records
	newlyMet []met     // in this record

	escapes   [][]escape // by field
	unescaped []byte
	spare     vector.Vector
	slots     []int32
	seed      maphash.Seed
}

// escape is a string whose text is not in the record as it stands.
type escape struct{ row, from, to int }

// shape is the members of the last object in some place. The next one mostly has the
// same, and while its text agrees, no key has to be checked, looked up or compared with the others.
type shape struct {
	members []member
	text    []byte
	checked int // members that are known to differ
}

type member struct {
	lead, name vector.Span // lead is all from the value before to its own
	hash       uint64
	node       *node
}

func (s *shape) name(i int) []byte { return vector.BytesOf(s.text).Slice(s.members[i].name) }

func (s *shape) size() int { return cap(s.text) + 32*cap(s.members) }

func (l *jsonLayout) newReader() reader { return l.newJSONReader() }

func (l *jsonLayout) newJSONReader() *jsonReader {
	return &jsonReader{
		jsonLayout: l, wanted: make([]shape, len(l.nodes)), met: make([]meeting, len(l.nodes)),
		escapes: make([][]escape, len(l.fields)), spare: vector.Vector{Class: vector.Text}, seed: maphash.MakeSeed(),
	}
}

func (r *jsonReader) size() int {
	size := cap(r.unescaped) + cap(r.scratch) + r.spare.Size() + 4*cap(r.slots)
	for i := range r.wanted {
		size += r.wanted[i].size()
	}
	for _, s := range r.others {
		size += s.size()
	}
	return size
}

func (r *jsonReader) readAll(records *vector.Vector, into *fieldTexts, refuse func(int, *schema.Problem)) {
	r.into, r.text, r.data, r.unescaped = into, records.Data, vector.BytesOf(records.Data), r.unescaped[:0]
	for row, span := range records.Spans() {
		if into.row = row; records.IsNull(row) {
			continue
		}
		if problem := r.record(span); problem != nil {
			refuse(row, problem)
		}
	}
	for field := range into.texts {
		v := &into.texts[field]
		if v.Data = records.Data; len(r.escapes[field]) > 0 {
			r.spare.Reset(0)
			r.spare.Append(v)
			for _, e := range r.escapes[field] {
				r.spare.SetText(e.row, r.unescaped[e.from:e.to])
			}
			*v, r.spare, r.escapes[field] = r.spare, *v, r.escapes[field][:0]
		}
	}
}

func (r *jsonReader) record(span vector.Span) *schema.Problem {
	start := span.Offset()
	r.end, r.depth, r.misshapen, r.newlyMet = start+span.Len(), 0, nil, r.newlyMet[:0]
	if !utf8.Valid(r.text[start:r.end]) {
		return schema.NotUTF8
	}
	first := r.space(start)
	if r.isRow && r.peek(first) == 'n' {
		r.misshapen = r.root
	}
	at := r.value(r.root, first)
	if at != failed && r.space(at) < r.end {
		at = r.fail(r.space(at), "more text follows the value")
	}
	switch {
	case first == r.end:
		return &schema.Problem{Reason: MalformedJSON, Cause: "is not JSON: it is empty"}
	case at == failed && r.faultAt >= r.end:
		return &schema.Problem{Reason: MalformedJSON, Cause: "is not JSON: it ends too soon"}
	case at == failed:
		return &schema.Problem{Reason: MalformedJSON, Cause: fmt.Sprintf("is not JSON: %s, at byte %d", r.fault, r.faultAt-start+1)}
	case r.misshapen != nil:
		return &schema.Problem{Reason: WrongShape, Cause: fmt.Sprintf("has no object where the key %q should be", r.misshapen.children[0].name)}
	}
	for _, m := range r.newlyMet {
		r.met[m.node] |= m.as
	}
	return nil
}

func (r *jsonReader) meet(n *node, as meeting) {
	if r.met[n.number]&as == 0 {
		r.newlyMet = append(r.newlyMet, met{n.number, as})
	}
}

// value reads one that stands at a node, or at none that is wanted. A field takes a number as its digits, and an object or an array as its JSON.
func (r *jsonReader) value(n *node, at int) int {
	first := r.peek(at)
	if first <= ' ' {
		at = r.space(at)
		first = r.peek(at)
	}
	var end int
	switch first {
	case '"':
		end = r.quoted(at)
	case '{', '[':
		end = r.nested(n, at)
	case 'n':
		end = r.word(at, "null")
	case 't':
		end = r.word(at, "true")
	case 'f':
		end = r.word(at, "false")
	default:
		end = r.number(at)
	}
	if n == nil || end == failed {
		return end
	}
	switch r.meet(n, asValue); {
	case first == 'n':
	case n.field == none:
		if first != '{' && (first != '[' || !n.hasIndex()) && r.misshapen == nil {
			r.misshapen = n
		}
	case first != '"':
		r.into.view(n.field, vector.SpanOf(at, end-at))
	case r.escaped:
		if r.into.counts(n.field, r.scratch) {
			r.into.view(n.field, 0)
			r.escapes[n.field] = append(r.escapes[n.field], escape{r.into.row, len(r.unescaped), len(r.unescaped) + len(r.scratch)})
			r.unescaped = append(r.unescaped, r.scratch...)
		}
	case r.data.Byte(at+1)-'#' < 0x80-'#' || r.into.counts(n.field, r.text[at+1:end-1]):
		r.into.view(n.field, vector.SpanOf(at+1, end-at-2))
	}
	return end
}

// hasIndex reports whether some step from a node could be into an array.
func (n *node) hasIndex() bool {
	return slices.ContainsFunc(n.children, func(c *node) bool {
		return c.name == "0" || c.name != "" && c.name[0] != '0' && strings.Trim(c.name, "0123456789") == ""
	})
}

func (r *jsonReader) nested(n *node, at int) int {
	if r.depth++; r.depth > MaxJSONDepth {
		return r.fail(at, fmt.Sprintf("it is nested over %d deep, the limit", MaxJSONDepth))
	}
	if n != nil && n.field != none {
		n = nil
	}
	switch {
	case r.data.Byte(at) == '[':
		at = r.elements(n, at+1)
	case n != nil:
		r.meet(n, asObject)
		at = r.members(n, &r.wanted[n.number], at+1)
	default:
		for len(r.others) < r.depth {
			r.others = append(r.others, &shape{})
		}
		at = r.members(nil, r.others[r.depth-1], at+1)
	}
	r.depth--
	return at
}

func (r *jsonReader) elements(n *node, at int) int {
	if at = r.space(at); r.peek(at) == ']' {
		return at + 1
	}
	for i := int64(0); ; i++ {
		var child *node
		if n != nil {
			var digits [20]byte
			child = n.byName[string(strconv.AppendInt(digits[:0], i, 10))]
		}
		if at = r.value(child, at); at == failed {
			return failed
		}
		switch at = r.space(at) + 1; r.peek(at - 1) {
		case ']':
			return at
		case ',':
		default:
			return r.fail(at-1, "a comma or ] should come")
		}
	}
}

func (r *jsonReader) members(n *node, s *shape, at int) int {
	i, known := 0, vector.BytesOf(s.text)
	for ; i < s.checked; i++ {
		m := &s.members[i]
		next := at + m.lead.Len()
		if next > r.end || !bytes.Equal(r.data.Slice(vector.SpanOf(at, m.lead.Len())), known.Slice(m.lead)) {
			break
		}
		if at = r.value(m.node, next); at == failed {
			return failed
		}
	}
	if end := r.space(at); r.peek(end) == '}' {
		return end + 1
	}
	if i < len(s.members) {
		s.members, s.text, s.checked = s.members[:i], s.text[:s.members[i].lead.Offset()], i
	}
	for ; r.peek(r.space(at)) != '}'; i++ {
		if at = r.member(n, s, at); at == failed {
			return failed
		}
		if at = r.value(s.members[i].node, at); at == failed {
			return failed
		}
	}
	if i := r.repeated(s); i != none {
		return r.fail(r.space(at), fmt.Sprintf("the key %s is repeated in the object that ends", text.AppendShown(nil, s.name(i))))
	}
	s.checked = len(s.members)
	return r.space(at) + 1
}

// member adds the next one to a shape, and returns where its value is.
func (r *jsonReader) member(n *node, s *shape, from int) int {
	at := r.space(from)
	if len(s.members) > 0 {
		if r.peek(at) != ',' {
			return r.fail(at, "a comma or } should come")
		}
		at = r.space(at + 1)
	}
	if r.peek(at) != '"' {
		return r.fail(at, "a key in double quotes should come")
	}
	keyEnd := r.quoted(at)
	if keyEnd == failed {
		return failed
	}
	colon := r.space(keyEnd)
	if r.peek(colon) != ':' {
		return r.fail(colon, "a colon should come")
	}
	end := r.space(colon + 1)
	m := member{lead: vector.SpanOf(len(s.text), end-from), name: vector.SpanOf(len(s.text)+at+1-from, keyEnd-at-2)}
	if s.text = append(s.text, r.text[from:end]...); r.escaped {
		m.name, s.text = vector.SpanOf(len(s.text), len(r.scratch)), append(s.text, r.scratch...)
	}
	name := vector.BytesOf(s.text).Slice(m.name)
	if m.hash = maphash.Bytes(r.seed, name); n != nil {
		m.node = n.byName[string(name)]
	}
	s.members = append(s.members, m)
	return end
}

// repeated returns the first member that has the name of an earlier one, or none.
func (r *jsonReader) repeated(s *shape) int {
	size := 8
	for size < 2*len(s.members) {
		size *= 2
	}
	r.slots = vector.Zeroed(r.slots, size)
	for i, m := range s.members {
		slot := int(m.hash>>1) & (size - 1)
		for ; r.slots[slot] != 0; slot = (slot + 1) & (size - 1) {
			if other := int(r.slots[slot] - 1); s.members[other].hash == m.hash && bytes.Equal(s.name(other), s.name(i)) {
				return i
			}
		}
		r.slots[slot] = int32(i + 1)
	}
	return none
}
