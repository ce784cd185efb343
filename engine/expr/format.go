package expr

import (
	"bytes"
	"fmt"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/schema"
)

var exacts = TypeClass{"integer or decimal", schema.Type.IsExact, intType}

var digitFormats = map[schema.Kind]string{schema.Date: "%yyyy%mm%dd", schema.Time: "%hh%nn%ss", schema.Timestamp: "%yyyy%mm%dd%hh%nn%ss"}

func formatFunctions() []*Function {
	x, format := param("x", exacts), param("format", texts).constant()
	fromDigits := func(kind schema.Kind, argument, result string) *Function {
		name := "decimal_to_" + kind.String()
		return &Function{
			Name: name, Params: []Param{x, format.optional()},
			Doc:     fmt.Sprintf("Reads a whole number's digits as `%s`, or in another format of digits alone. A sign or a fraction rejects the row.", digitFormats[kind]),
			Example: name + "(" + argument + ")", Gives: result,
			bind: func(e *Expr) error { return bindFromDigits(e, kind) },
		}
	}
	return []*Function{
		{
			Name: "format", Params: []Param{param("x", temporals), format},
			Doc: "A date or time spelled with `%` tags. The format may leave parts out.", Example: "format(date('2008-08-18'), '%eee %d %(mmm,u) %yy')", Gives: "Mon 18 AUG 08",
			bind: func(e *Expr) error {
				f, err := schema.NewOutputFormat(e.Args[1].Value.Text, e.Args[0].Type.Kind)
				if err != nil {
					return &ArgumentError{1, err.Error()}
				}
				return gives(stringType, buildText(func(r row, dst []byte) ([]byte, *schema.Problem) { return f.Append(dst, r.word(0)), nil }))(e)
			},
		},
		{
			Name: "to_digits", Params: []Param{param("x", temporals), format.optional()},
			Doc: "A date or time as a whole decimal: `%yyyy%mm%dd`, `%hh%nn%ss`, both, or another format of digits alone.", Example: "to_digits('2012-08-18')", Gives: "20120818",
			bind: bindToDigits,
		},
		fromDigits(schema.Date, "18082012, '%dd%mm%yyyy'", "2012-08-18"),
		fromDigits(schema.Time, "93000", "09:30:00"),
		fromDigits(schema.Timestamp, "19580818200658", "1958-08-18 20:06:58"),
		{
			Name: "zero_pad", Params: []Param{x, param("digits", integers).constant()},
			Doc: "The text with zeros after any sign, to make so many digits before the point. A value with more rejects the row.", Example: "zero_pad(-12.50, 6)", Gives: "-000012.50",
			bind: func(e *Expr) error {
				digits, err := e.constantArg(1, 1, schema.MaxPrecision)
				t := e.Args[0].Type
				e.Type, e.mayFail = stringType, digits < t.WholeDigits()
				e.uses(buildText(func(r row, dst []byte) ([]byte, *schema.Problem) { return appendZeroPadded(dst, t, r.exact(), digits) }))
				return err
			},
		},
		{
			Name: "suppress_zeros", Params: []Param{x},
			Doc: "The text without the zeros that end its fraction, or a point that is left bare.", Example: "suppress_zeros(12344.120)", Gives: "12344.12",
			bind: func(e *Expr) error {
				t := e.Args[0].Type
				return gives(stringType, buildText(func(r row, dst []byte) ([]byte, *schema.Problem) {
					if dst = schema.AppendText(dst, t, schema.Value{Int: r.exact()}); t.Scale > 0 {
						dst = bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
					}
					return dst, nil
				}))(e)
			},
		},
		{
			Name: "decimal_to_string", Params: []Param{x},
			Doc:     "DataStage's text of a decimal: a space or `-`, every digit of its type, and a point even at scale 0.",
			Example: "decimal_to_string(decimal(-12.5, 8, 2))", Gives: "-000012.50",
			bind: func(e *Expr) error {
				t := e.Args[0].Type
				return gives(stringType, buildText(func(r row, dst []byte) ([]byte, *schema.Problem) {
					var buffer [schema.MaxPrecision + 4]byte
					return text.AppendDataStageDecimal(dst, t, schema.AppendText(buffer[:0], t, schema.Value{Int: r.exact()})), nil
				}))(e)
			},
		},
		{
			Name: "float_to_string", Params: []Param{param("x", kinds("float", schema.Float64, schema.Float32)), param("places", integers).constant()},
			Doc: "A float rounded as `round` does and written with so many places, never with an exponent.", Example: "float_to_string(2.5e-5, 6)", Gives: "0.000025",
			bind: func(e *Expr) error {
				places, err := e.constantArg(1, 0, schema.MaxPrecision)
				e.Type = stringType
				e.uses(buildText(func(r row, dst []byte) ([]byte, *schema.Problem) {
					return halfAway.appendRounded(dst, r.args[0].Floats()[r.index], places), nil
				}))
				return err
			},
		},
	}
}

func (r row) exact() schema.Int128 { return r.args[0].Int128(r.index) }

// appendZeroPadded writes v with exactly so many digits before its point.
func appendZeroPadded(dst []byte, t schema.Type, v schema.Int128, digits int) ([]byte, *schema.Problem) {
	var buffer [schema.MaxPrecision + 4]byte
	plain := bytes.TrimLeft(schema.AppendText(buffer[:0], t, schema.Value{Int: v}), "-0")
	whole, _, _ := bytes.Cut(plain, []byte("."))
	if len(whole) > digits {
		return dst, schema.TooManyDigits
	}
	if v.Hi < 0 {
		dst = append(dst, '-')
	}
	for range digits - len(whole) {
		dst = append(dst, '0')
	}
	return append(dst, plain...), nil
}

// digitFormat returns the call's format, or the usual one for a kind, which must be digits alone.
func (e *Expr) digitFormat(kind schema.Kind, read func(string, schema.Kind) (*schema.TimeFormat, error)) (*schema.TimeFormat, error) {
	source := digitFormats[kind]
	if len(e.Args) > 1 {
		source = e.Args[1].Value.Text
	}
	f, err := read(source, kind)
	if err != nil {
		return nil, &ArgumentError{1, err.Error()}
	}
	if f.Digits() == 0 || f.Digits() > schema.MaxPrecision {
		return nil, &ArgumentError{1, "the format must be a fixed number of digits, 38 at most; write it like " + digitFormats[kind]}
	}
	return f, nil
}

func bindToDigits(e *Expr) error {
	f, err := e.digitFormat(e.Args[0].Type.Kind, schema.NewOutputFormat)
	if err != nil {
		return err
	}
	from, to := e.Args[0].Type, schema.DecimalOf(f.Digits(), 0)
	e.Type, e.kernel = to, func() kernel { return throughText(text.Formatter{Type: from, Format: f}, text.Parser{Type: to}) }
	return nil
}

func bindFromDigits(e *Expr, kind schema.Kind) error {
	f, err := e.digitFormat(kind, schema.NewTimeFormat)
	if err != nil {
		return err
	}
	digits, whole := f.Digits(), schema.DecimalOf(schema.MaxPrecision, 0)
	e.Args = []*Expr{widened(e.Args[0], whole)}
	return givesOrFails(schema.Of(kind), func(c *call) {
		eachChecked(func(r row) (int64, *schema.Problem) {
			var problem *schema.Problem
			if c.scratch, problem = appendZeroPadded(c.scratch[:0], whole, r.exact(), digits); problem != nil {
				return 0, schema.WrongFormat
			}
			return f.Parse(c.scratch)
		})(c)
	})(e)
}
