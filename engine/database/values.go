package database

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/partita-etl/partita/schema"
)

func bitText(set bool) string {
	if set {
		return "1"
	}
	return "0"
}

// bare returns a value's text as most servers take it: a bool as a digit, a moment in UTC with no offset, and a binary value as hex digits.
// A float32 is given in full, or the server would round it twice, and find the greatest out of range.
func bare(kind schema.Kind, text []byte) []byte {
	switch {
	case len(text) == 0:
	case kind == schema.Bool:
		return []byte(bitText(text[0] == 't'))
	case kind == schema.TimestampTZ:
		return bytes.TrimSuffix(text, []byte("+00"))
	case kind == schema.Binary:
		return bytes.TrimPrefix(text, []byte(binaryPrefix))
	case kind == schema.Float32:
		if f, err := strconv.ParseFloat(string(text), 32); err == nil {
			return strconv.AppendFloat(nil, f, 'g', -1, 64)
		}
	}
	return text
}

func (a Arg) bare() string { return string(bare(a.Type.Kind, []byte(a.Text))) }

// unhexed returns a binary value, which is never nil.
func unhexed(text []byte) ([]byte, error) {
	return hex.AppendDecode([]byte{}, bare(schema.Binary, text))
}

// decimalName returns a type that holds an exact one's values, given the database's word for such types.
func decimalName(word string, t schema.Type) string {
	return fmt.Sprintf("%s(%d, %d)", word, t.WholeDigits()+t.Scale, t.Scale)
}

// keepClock describes a column of times that keeps some digits of a second.
func (c *Column) keepClock(kind schema.Kind, digits int) {
	c.Type, c.zeros = schema.Of(kind), max(microDigits-digits, 0)
}

var wouldBePadded = &schema.Problem{Reason: schema.NotHex.Reason, Cause: "is shorter than the table's column, which would pad it"}

// holdsJustBytes refuses a binary value of any other length.
func holdsJustBytes(n int) []vet {
	return []vet{holdsBytes(n), func(_ schema.Kind, hex []byte) *schema.Problem {
		if len(hex) < 2*n {
			return wouldBePadded
		}
		return nil
	}}
}

// outside refuses the dates and times whose text sorts from low up to, and not including, high.
func outside(low, high string, problem *schema.Problem) vet {
	return func(_ schema.Kind, value []byte) *schema.Problem {
		if string(value) >= low && string(value) < high {
			return problem
		}
		return nil
	}
}

var inBothCalendars = outside("1582-10-05", "1582-10-15", &schema.Problem{Reason: schema.NoSuchDate.Reason, Cause: "is one of the ten days of 1582 that the table's calendar lacks"})
