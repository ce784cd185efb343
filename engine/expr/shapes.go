package expr

import (
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// The loops that most kernels share. The word of a null or faulted row is
// arbitrary, so what they call must be safe on any value, of its type or not.

// row is the arguments of one row.
type row struct {
	args  []*vector.Vector
	index int
}

func (r row) word(arg int) int64 { return r.args[arg].Words[r.index] }

func (r row) text(arg int) []byte { return r.args[arg].Text(r.index) }

func (r row) wordOr(arg int, absent int64) int64 {
	if arg >= len(r.args) {
		return absent
	}
	return r.word(arg)
}

func (r row) secondTextOr(absent []byte) []byte {
	if len(r.args) < 2 {
		return absent
	}
	return r.text(1)
}

// borrowed returns text as a string that lasts only while text is unchanged.
func borrowed(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func mapWords(f func(int64) int64) kernel {
	return func(c *call) {
		for i, w := range c.args[0].Words {
			c.out.Words[i] = f(w)
		}
	}
}

func eachWord(f func(r row) int64) kernel {
	return func(c *call) {
		for i := range c.out.Words {
			c.out.Words[i] = f(row{c.args, i})
		}
	}
}

// noResult is what a row function returns to give null.
var noResult = &schema.Problem{}

// refuse ends a row that has no value.
func (c *call) refuse(row int, problem *schema.Problem) {
	if problem == noResult {
		c.out.NullMarks()[row] = true
	}
	c.fail(row, problem)
}

// eachChecked is eachWord for a function that may have no value.
func eachChecked(f func(r row) (int64, *schema.Problem)) kernel {
	return func(c *call) {
		for i := range c.out.Words {
			var problem *schema.Problem
			if c.out.Words[i], problem = f(row{c.args, i}); problem != nil {
				c.refuse(i, problem)
			}
		}
	}
}

// eachPart gives a part of each first argument, without copying it.
func eachPart(bounds func(r row, s []byte) (start, end int)) kernel {
	return func(c *call) {
		whole, out := c.args[0], c.out.Spans()
		c.out.Data = whole.Data
		for i, s := range whole.Spans() {
			start, end := bounds(row{c.args, i}, whole.Text(i))
			out[i] = vector.SpanOf(s.Offset()+start, end-start)
		}
	}
}

// appender appends a row's value to dst. One that could make it many times
// the size of its arguments must refuse a value that is too long before building it.
type appender func(r row, dst []byte) ([]byte, *schema.Problem)

// pastMemoryLimit stops a batch of huge values early. The run then fails, when the evaluator's Size is charged.
var pastMemoryLimit = &schema.Problem{Reason: schema.TooLong.Reason, Cause: "does not fit in the memory limit"}

// buildText makes new text for the rows that matter.
func buildText(build appender) kernel {
	return func(c *call) {
		limit := schema.MaxTextBytes
		if c.Type.Kind == schema.Binary {
			limit = schema.MaxBinaryBytes
		}
		data, out, memory := c.scratch[:0], c.out.Spans(), c.evaluator.MemoryLimit
		for i := range out {
			if out[i] = 0; c.skips(i) {
				continue
			}
			if memory > 0 && int64(len(data)) > memory {
				c.fail(i, pastMemoryLimit)
				continue
			}
			longer, problem := build(row{c.args, i}, data)
			if problem == nil && len(longer)-len(data) > limit {
				problem = schema.TooLong
			}
			if problem != nil {
				c.refuse(i, problem)
				continue
			}
			out[i], data = vector.SpanOf(len(data), len(longer)-len(data)), longer
		}
		c.scratch = slices.Grow(data, vector.Slack)
		c.out.Data = c.scratch
	}
}

// builds binds a function whose string may turn out too long.
func builds(build appender) func(*Expr) error { return givesOrFails(stringType, buildText(build)) }

// dropped is what appendMapped's function returns for a character to leave out.
const dropped = -1

// appendMapped appends s with each character converted. A byte that is not UTF-8 stays as it is.
func appendMapped(dst, s []byte, convert func(rune) rune) []byte {
	for at := 0; at < len(s); {
		c, size := rune(s[at]), 1
		if c >= utf8.RuneSelf {
			c, size = utf8.DecodeRune(s[at:])
		}
		if c == utf8.RuneError && size == 1 {
			dst = append(dst, s[at])
		} else if c = convert(c); c != dropped {
			dst = utf8.AppendRune(dst, c)
		}
		at += size
	}
	return dst
}
