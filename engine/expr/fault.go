package expr

import (
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/schema"
)

// Fault is a row on which an expression failed. Its value there is arbitrary.
type Fault struct {
	Row     int32
	Problem *schema.Problem
	at      *call
}

// AppendDetail says which values failed, and why. It must come before the next Evaluate.
func (f Fault) AppendDetail(dst []byte) []byte {
	c := f.at
	switch {
	case f.Problem == schema.MissingValue:
		dst = append(dst, "the value"...)
	case c.Function.Family == conversions:
		dst = c.appendArg(dst, 0, f.Row)
	default:
		dst = append(append(dst, c.Text...), " with "...)
		for i := range c.args {
			if i > 0 {
				dst = append(dst, " and "...)
			}
			dst = c.appendArg(dst, i, f.Row)
		}
	}
	return text.AppendCause(dst, f.Problem, c.Type)
}

func (c *call) appendArg(dst []byte, arg int, row int32) []byte {
	return text.AppendValue(dst, c.Args[arg].Type, c.args[arg].Peek(int(row)))
}
