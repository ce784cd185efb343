// Package avro reads and writes Avro bodies whose schemas are in a registry.
//
// A body is read by turning it into JSON, with each logical type as the text that a file would have.
// So paths, nulls and what is exact are all as they are for JSON.
package avro

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/twmb/avro"

	"github.com/partita-etl/partita/schema"
)

// Malformed is the reason for which a whole body is refused.
const Malformed = "malformed_avro"

func malformed(cause string) *schema.Problem { return &schema.Problem{Reason: Malformed, Cause: cause} }

var (
	cutShort   = malformed("ends before its Avro schema does")
	leftOver   = malformed("goes on after its Avro schema ends")
	outOfRange = malformed("has a value that its Avro schema does not allow")
	notUTF8    = malformed("has an Avro string that is not UTF-8")
	tooLarge   = malformed("is nested too deeply, or would be too large as text")
)

const (
	maxDepth        = 200
	maxDecimalBytes = 64
	maxScale        = 150
)

// Schema is a writer's.
type Schema struct{ root value }

// value appends the JSON of the next value of some type.
type value func(*reader)

// reader goes through a body. After a problem it finds only zeros.
type reader struct {
	in, out []byte
	limit   int // of out
	depth   int
	problem *schema.Problem
}

// Parse reads a schema, after those that it refers to.
func Parse(texts ...string) (_ *Schema, err error) {
	var cache avro.SchemaCache
	var parsed *avro.Schema
	for _, text := range texts {
		if parsed, err = cache.Parse(text); err != nil {
			return nil, err
		}
	}
	c := compiler{named: map[string]*value{}}
	root := c.compile(parsed.Root(), "")
	return &Schema{root}, c.err
}

// AppendJSON appends a body's value.
func (s *Schema) AppendJSON(dst, body []byte) ([]byte, *schema.Problem) {
	// A few bytes can stand for any number of nulls.
	r := reader{in: body, out: dst, limit: len(dst) + min(64<<10+256*len(body), schema.MaxTextBytes)}
	switch s.root(&r); {
	case r.problem != nil:
		return dst, r.problem
	case len(r.in) > 0:
		return dst, leftOver
	case len(r.out) > r.limit:
		return dst, tooLarge
	}
	return r.out, nil
}

func (r *reader) fail(problem *schema.Problem) {
	if r.in = nil; r.problem == nil {
		r.problem = problem
	}
}

func (r *reader) goesOn() bool {
	if len(r.out) > r.limit || r.depth > maxDepth {
		r.fail(tooLarge)
	}
	return r.problem == nil
}

func (r *reader) long() int64 {
	n, size := binary.Varint(r.in)
	if size <= 0 {
		r.fail(cutShort)
		return 0
	}
	r.in = r.in[size:]
	return n
}

// below reads a number from 0 up to a limit.
func (r *reader) below(limit int64) int64 {
	n := r.long()
	if n < 0 || n >= limit {
		r.fail(outOfRange)
		return 0
	}
	return n
}

func (r *reader) int() int64 {
	n := r.long()
	if n != int64(int32(n)) {
		r.fail(outOfRange)
		return 0
	}
	return n
}

func (r *reader) take(n int64) (taken []byte) {
	if n < 0 || n > int64(len(r.in)) {
		r.fail(cutShort)
		return nil
	}
	taken, r.in = r.in[:n], r.in[n:]
	return taken
}

func (r *reader) bytes() []byte { return r.take(r.long()) }

func (r *reader) string() {
	var err error
	if r.out, err = jsontext.AppendQuote(r.out, r.bytes()); err != nil {
		r.fail(notUTF8)
	}
}

func (r *reader) float(size int64) {
	var word [8]byte
	copy(word[:], r.take(size))
	bits := binary.LittleEndian.Uint64(word[:])
	f := math.Float64frombits(bits)
	if size == 4 {
		f = float64(math.Float32frombits(uint32(bits)))
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		r.out = strconv.AppendQuote(r.out, fmt.Sprint(f))
	} else {
		r.out = strconv.AppendFloat(r.out, f, 'g', -1, 8*int(size))
	}
}

func (r *reader) time(t time.Time, layout string) {
	r.out = append(t.UTC().AppendFormat(append(r.out, '"'), layout), '"')
}

// decimal appends a number that is in two's complement.
func (r *reader) decimal(raw []byte, scale int) {
	var digits [3 * maxDecimalBytes]byte
	var text []byte
	switch {
	case len(raw) == 0 || len(raw) > maxDecimalBytes:
		r.fail(outOfRange)
		return
	case len(raw) <= 8:
		n := int64(int8(raw[0]))
		for _, b := range raw[1:] {
			n = n<<8 | int64(b)
		}
		text = strconv.AppendInt(digits[:0], n, 10)
	default:
		n := new(big.Int).SetBytes(raw)
		if raw[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
		text = n.Append(digits[:0], 10)
	}
	if text[0] == '-' {
		r.out, text = append(r.out, '-'), text[1:]
	}
	whole := max(len(text)-scale, 0)
	if r.out = append(r.out, text[:whole]...); whole == 0 {
		r.out = append(r.out, '0')
	}
	if scale > 0 {
		r.out = append(append(append(r.out, '.'), bytes.Repeat([]byte("0"), max(scale-len(text), 0))...), text[whole:]...)
	}
}

// items reads the blocks of an array or a map.
func (r *reader) items(opening, closing byte, item value) {
	r.out = append(r.out, opening)
	r.depth++
	for first, n := true, r.long(); n != 0 && r.goesOn(); n = r.long() {
		if n < 0 {
			n = -n
			r.long() // the block's size
		}
		for ; n != 0 && r.goesOn(); n, first = n-1, false {
			if !first {
				r.out = append(r.out, ',')
			}
			item(r)
		}
	}
	r.depth--
	r.out = append(r.out, closing)
}
