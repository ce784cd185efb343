package lang

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// Spelled is how values stand in delimited or fixed-width text. A file stage says it for all columns, and a column for itself.
type Spelled struct {
	NullMarker         Text `hcl:"null_marker" doc:"The text that stands for null where it has no quotes, such as NULL. By default it is an empty field."`
	DecimalSeparator   Text `hcl:"decimal_separator" doc:"One character, a point by default. With \"none\", a decimal's last digits are its places."`
	ThousandsSeparator Text `hcl:"thousands_separator" doc:"One character, or \"none\", the default."`
}

// Spelling checks what is stated, and returns it.
func (s *Spelled) Spelling(diags *diag.List) (spelling schema.Spelling) {
	separator := func(stated *Text) string {
		r, size := utf8.DecodeRuneInString(stated.Value)
		switch {
		case !stated.OK() || stated.Unknown:
		case stated.Value == schema.NoMark || size > 0 && size == len(stated.Value) && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("+-\r\n", r):
			return stated.Value
		default:
			diags.Error(diag.InvalidValue, stated.At, "%q cannot separate digits", stated.Value).WithFix(`Use one character, such as "," or ".", or "none".`)
		}
		return ""
	}
	if s.NullMarker.OK() && !s.NullMarker.Unknown {
		spelling.Null = &s.NullMarker.Value
	}
	spelling.Marks = schema.Marks{Point: separator(&s.DecimalSeparator), Thousands: separator(&s.ThousandsSeparator)}
	return spelling
}

func (c *columnSpec) spelling(diags *diag.List) schema.Spelling {
	s, t := c.Spelling(diags), c.Type.Type
	s.Width, s.Align = c.Width.Value, schema.Alignment(c.Align.Value)
	isNumber := t.IsExact() || t.IsFloat()
	for _, stated := range []*Text{&c.DecimalSeparator, &c.ThousandsSeparator} {
		if stated.OK() && !isNumber && t.Kind != schema.Null {
			diags.Error(diag.InvalidValue, stated.At, "only a number has separators").WithFix("Remove this one.")
		}
	}
	if c.Width.OK() && (s.Width < 1 || s.Width > schema.MaxLength) {
		diags.Error(diag.InvalidValue, c.Width.At, "a width is from 1 to %d", schema.MaxLength).WithFix("Write how many characters the column takes.")
	}
	switch pad := c.Pad.Value; {
	case !c.Pad.OK():
	case len(pad) != 1 || pad == "\r" || pad == "\n":
		diags.Error(diag.InvalidValue, c.Pad.At, "%q cannot pad a column", pad).WithFix(`Use one ASCII character, such as "0", that is not a line end.`)
	case !t.IsString() && t.Kind != schema.Null && strings.ContainsAny(pad, "0123456789+-.") && (pad != "0" || !isNumber || s.Align == schema.AlignLeft):
		diags.Error(diag.InvalidValue, c.Pad.At, "%q could not be told from the value", pad).WithFix("Use another pad. Zeros can stand only at the left of a number.")
	default:
		s.Pad = new(pad[0])
	}
	return s
}
