package text

import (
	"strconv"

	"github.com/partita-etl/partita/schema"
)

// shownBytes is how much of a value a message shows.
const shownBytes = 80

// AppendShown appends a value as messages show it: quoted, escaped and cut short.
func AppendShown(dst, value []byte) []byte {
	dst = strconv.AppendQuote(dst, string(value[:min(len(value), shownBytes)]))
	if len(value) > shownBytes {
		dst = append(dst, "..."...)
	}
	return dst
}

// AppendCause appends a problem's cause, with the type where that explains it.
func AppendCause(dst []byte, problem *schema.Problem, t schema.Type) []byte {
	dst = append(append(dst, ' '), problem.Cause...)
	if problem == schema.Overflow || problem == schema.TooLong || problem == schema.LostDigits || problem == schema.LostTime {
		dst = append(append(dst, " for "...), t.Required().String()...)
	}
	return dst
}

// AppendRefusal appends why a field cannot have a value.
func AppendRefusal(dst []byte, f *schema.Field, value []byte, problem *schema.Problem) []byte {
	dst = append(append(append(dst, "column "...), f.Name...), ": "...)
	if problem == schema.MissingValue {
		dst = append(dst, "the value"...)
	} else {
		dst = AppendShown(dst, value)
	}
	return AppendCause(dst, problem, f.Type)
}

// AppendValue appends a typed value as messages show it.
func AppendValue(dst []byte, t schema.Type, v schema.Value) []byte {
	switch {
	case v.Null:
		return append(dst, "null"...)
	case t.IsString() || t.Kind == schema.Binary:
		v.Text = v.Text[:min(len(v.Text), shownBytes+1)]
		return AppendShown(dst, schema.AppendText(nil, t, v))
	}
	return schema.AppendText(dst, t, v)
}
