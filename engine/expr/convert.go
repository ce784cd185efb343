package expr

import (
	"fmt"
	"math"
	"strconv"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

func conversionFunctions() []*Function {
	value := Param{Name: "x", Takes: AnyType}
	format := Param{Name: "format", Takes: texts, Optional: true, Constant: true}
	size := func(name string, optional bool) Param {
		return Param{Name: name, Takes: integers, Optional: optional, Constant: true}
	}
	var functions []*Function
	for _, kind := range schema.Kinds() {
		f := &Function{Name: kind.String(), Params: []Param{value}, bind: func(e *Expr) error { return bindConversionCall(e, kind) }}
		switch kind {
		case schema.Bool:
			f.Doc, f.Example, f.Gives = "Reads true, t, yes, y or 1, or their opposites, in any case.", "bool('Y')", "true"
		case schema.Float32, schema.Float64:
			f.Doc, f.Example, f.Gives = "The nearest float to a number or its text.", f.Name+"('1e3')", "1000.0"
		case schema.Decimal:
			f.Params = append(f.Params, size("precision", false), size("scale", false))
			f.Doc, f.Example, f.Gives = "A number or its text as a decimal. A value that would lose a digit rejects the row; round it first.", "decimal('7.5', 6, 2)", "7.50"
		case schema.String:
			f.Params = append(f.Params, size("length", true))
			f.Doc, f.Example, f.Gives = "The text of any value. With a length, a longer text rejects the row.", "string(1.50)", "1.50"
		case schema.Char:
			f.Params = append(f.Params, size("length", false))
			f.Doc, f.Example, f.Gives = "The text of any value, padded with spaces. A longer text rejects the row.", "char('ab', 3) + '.'", "ab ."
		case schema.Binary:
			f.Doc, f.Example, f.Gives = "Reads hexadecimal digits.", "binary('00FF')", "00ff"
		case schema.Date:
			f.Params = append(f.Params, format)
			f.Doc, f.Example, f.Gives = "Reads a date, or takes that of a timestamp.", "date('31/01/2026', '%dd/%mm/%yyyy')", "2026-01-31"
		case schema.Time:
			f.Params = append(f.Params, format)
			f.Doc, f.Example, f.Gives = "Reads a time of day, or takes that of a timestamp.", "time('11:30 PM', '%HH:%nn %aa')", "23:30:00"
		case schema.Timestamp:
			f.Params = append(f.Params, format)
			f.Doc, f.Example, f.Gives = "Reads a timestamp, or gives a date's midnight, or a timestamptz in UTC.", "timestamp(date('2026-01-31'))", "2026-01-31 00:00:00"
		case schema.TimestampTZ:
			f.Doc, f.Example, f.Gives = "Reads a timestamp with an offset, or takes a timestamp to be in UTC.", "timestamptz('2026-01-31T01:00:00+02:00')", "2026-01-30 23:00:00+00"
		default:
			f.Doc, f.Example, f.Gives = "A number, its text or a bool as this type. A fraction or a value out of range rejects the row.", f.Name+"('42')", "42"
		}
		functions = append(functions, f)
	}
	return functions
}

func bindConversionCall(e *Expr, kind schema.Kind) (err error) {
	to := schema.Of(kind)
	var format *schema.TimeFormat
	switch {
	case len(e.Args) == 1:
	case kind == schema.Decimal:
		if to.Precision, err = e.constantArg(1, 1, schema.MaxPrecision); err == nil {
			to.Scale, err = e.constantArg(2, 0, to.Precision)
		}
	case to.IsString():
		to.Length, err = e.constantArg(1, 1, schema.MaxLength)
	case !e.Args[0].Type.IsString():
		err = &ArgumentError{0, "a format reads a string, but this is " + e.Args[0].Type.String()}
	default:
		if format, err = schema.NewTimeFormat(e.Args[1].Value.Text, kind); err != nil {
			err = &ArgumentError{1, err.Error()}
		}
	}
	if err != nil {
		return err
	}
	e.Args = e.Args[:1]
	return bindConversion(e, to, format)
}

// widened converts e to a type that it is known to convert to, and keeps its nullability.
func widened(e *Expr, to schema.Type) *Expr {
	if e.Type.Required() == to.Required() {
		return e
	}
	converted := &Expr{Form: Call, Function: Lookup(to.Kind.String()), Args: []*Expr{e}, Text: e.Text, implied: true}
	if e.Type.Kind == schema.Null {
		return LiteralOf(to, schema.Value{Null: true})
	}
	if err := bindConversion(converted, to, nil); err != nil {
		panic(err)
	}
	converted.Type.Nullable = e.Type.Nullable
	converted, _ = Fold(converted)
	return converted
}

// Assignment is a value put into a column or variable of a declared type.
type Assignment struct {
	Expr  *Expr
	Lossy bool // some values do not fit
	Null  bool // some values are null, and the type is not nullable
}

// Assign converts e as far as is safe without being asked: among numbers, among strings, and from a date to a timestamp.
func Assign(e *Expr, to schema.Type) (Assignment, error) {
	e, err := literalAs(e, to)
	if err != nil {
		return Assignment{}, err
	}
	from := e.Type
	if _, related := schema.Common(from, to); !related && (from.Kind != schema.Date || to.Kind != schema.Timestamp) {
		return Assignment{}, fmt.Errorf("the value is %s, but %s is declared", from, to)
	}
	a := Assignment{Expr: widened(e, to), Null: from.Nullable && !to.Nullable}
	a.Lossy = a.Expr != e && a.Expr.mayFail
	if a.Null {
		a.Expr, err = Lookup("required").Call(e.Text, a.Expr)
	}
	return a, err
}

func bindConversion(e *Expr, to schema.Type, format *schema.TimeFormat) error {
	from := e.Args[0].Type
	e.Type, e.mayFail = to, !to.Holds(from)
	switch {
	case from.Kind == schema.Null:
		e.Args[0] = widened(e.Args[0], to)
	case from.Required() == to.Required() || !e.mayFail && from.Scale == to.Scale && to.Kind != schema.Char:
	case from.IsExact() && to.IsExact():
		e.uses(rescaleKernel(from, to))
	case from.Kind == schema.Bool && to.IsInteger():
		e.mayFail = false
	case from.IsNumber() && to.IsFloat():
		e.mayFail = from.IsFloat()
		e.uses(toFloatKernel(from, to))
	case from.IsString() || to.IsString() || from.IsFloat() && to.IsExact():
		e.mayFail = e.mayFail && to.Required() != stringType
		e.kernel = func() kernel { return throughText(text.Formatter{Type: from}, text.Parser{Type: to, Format: format}) }
	case from.IsTemporal() && to.IsTemporal() && from.Kind != schema.Time && (from.Kind != schema.Date || to.Kind != schema.Time):
		e.mayFail = false
		e.uses(mapWords(temporalConversion(from.Kind, to.Kind)))
	default:
		return &ArgumentError{0, fmt.Sprintf("%s does not convert to %s", from, to.Kind)}
	}
	return nil
}

// throughText converts by writing values and reading them back. A float thus counts as its shortest digits.
func throughText(formatter text.Formatter, parser text.Parser) kernel {
	written := vector.New(stringType)
	return func(c *call) {
		formatter.Text(written, c.args[0])
		for _, fault := range parser.Parse(&c.out, written) {
			c.fail(int(fault.Row), fault.Problem)
		}
	}
}

func toFloatKernel(from, to schema.Type) kernel {
	unit := math.Pow10(from.Scale)
	narrow := to.Kind == schema.Float32
	return func(c *call) {
		x := c.args[0]
		for i, w := range x.Words {
			f := float64(w) / unit
			switch {
			case from.IsFloat():
				f = x.Floats()[i]
			// Unless both are exact floats, or where the quotient is midway between two float32s, it would be rounded twice.
			case x.IsWide() || w <= -1<<53 || w >= 1<<53 || from.Scale > 22 || narrow && math.Float64bits(f)<<35 == 1<<63:
				c.scratch = schema.AppendText(c.scratch[:0], from, schema.Value{Int: x.Int128(i)})
				f, _ = strconv.ParseFloat(borrowed(c.scratch), to.FloatBits())
			}
			if narrow {
				f = float64(float32(f))
			}
			c.setFloat(i, f, schema.Overflow)
		}
	}
}

func temporalConversion(from, to schema.Kind) func(int64) int64 {
	return func(w int64) int64 {
		if from == schema.Date {
			return w * schema.MicrosPerDay
		}
		switch date, clock := schema.SplitTimestamp(w); to {
		case schema.Date:
			return date
		case schema.Time:
			return clock
		}
		return w
	}
}
