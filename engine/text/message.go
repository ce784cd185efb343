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
