package database

import (
	"bytes"
	"fmt"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// vet returns why a column would change a value of some kind, where its type does not say so. It is given the value's text.
type vet func(kind schema.Kind, value []byte) *schema.Problem

// lacksBytes refuses a string that has any of some.
func lacksBytes(some, cause string) vet {
	problem := &schema.Problem{Reason: schema.NotEncodable.Reason, Cause: cause}
	return func(kind schema.Kind, value []byte) *schema.Problem {
		if (kind == schema.String || kind == schema.Char) && bytes.ContainsAny(value, some) {
			return problem
		}
		return nil
	}
}

// holdsBytes refuses a binary value that is longer.
func holdsBytes(most int) vet {
	return func(_ schema.Kind, hex []byte) *schema.Problem {
		if len(hex) > 2*most {
			return schema.TooLong
		}
		return nil
	}
}

// holdsDigits refuses a number with more significant ones.
func holdsDigits(most int) vet {
	problem := &schema.Problem{Reason: schema.LostDigits.Reason, Cause: fmt.Sprintf("has over %d significant digits, the most that the table's column keeps", most)}
	return func(_ schema.Kind, value []byte) *schema.Problem {
		mantissa, _, _ := bytes.Cut(value, []byte("e"))
		if digits := bytes.Trim(mantissa, "+-0."); len(digits)-bytes.Count(digits, []byte(".")) > most && schema.IsNumeral(value) {
			return problem
		}
		return nil
	}
}

// vetted refuses the values that a column's vets do, and the nulls of one that is required.
func (c *columnEncoder) vetted(values *vector.Vector, refused []*Refusal) *vector.Vector {
	for row := 0; row < len(values.Nulls) && c.required; row++ {
		if values.Nulls[row] && refused[row] == nil {
			refused[row] = &Refusal{Reason: Refused, Message: "column " + c.Name + ": the table requires a value"}
		}
	}
	if c.vets == nil {
		return values
	}
	sent := c.sent()
	c.sentFormatter.Text(&c.texts, values)
	for _, vet := range c.vets {
		for row := range c.texts.Len() {
			if refused[row] != nil || c.texts.IsNull(row) {
				continue
			}
			if problem := vet(sent.Kind, c.texts.Text(row)); problem != nil {
				refused[row] = c.refusal(c.texts.Text(row), problem)
			}
		}
	}
	return values
}
