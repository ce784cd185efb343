package orchestrate

import (
	"strconv"
	"strings"

	"github.com/partita-etl/partita/schema"
)

var kinds = map[string]schema.Kind{
	"int8": schema.Int8, "int16": schema.Int16, "int32": schema.Int32, "int64": schema.Int64,
	"uint8": schema.Uint8, "uint16": schema.Uint16, "uint32": schema.Uint32, "uint64": schema.Uint64,
	"sfloat": schema.Float32, "dfloat": schema.Float64, "decimal": schema.Decimal, "string": schema.String, "ustring": schema.String,
	"date": schema.Date, "time": schema.Time, "timestamp": schema.Timestamp,
}

func (p *parser) fieldType() (schema.Type, error) {
	name := p.next()
	kind, known := kinds[strings.ToLower(name.text)]
	if !known || name.isString {
		return schema.Type{}, name.errorf("the type %s is not supported", name)
	}
	var sizes string
	for open := p.skip("["); open && !p.skip("]"); {
		if sizes += strings.ToLower(p.next().text); p.peek(0).is("") || len(sizes) > len("max=16777215")*2 {
			return schema.Type{}, name.errorf("the sizes of %s lack their closing bracket", name.text)
		}
	}
	t, sound := sized(schema.Of(kind), sizes)
	if !sound {
		return t, name.errorf("%s cannot have the sizes [%s]", name.text, sizes)
	}
	return t, nil
}

func sized(t schema.Type, sizes string) (_ schema.Type, sound bool) {
	switch {
	case t.Kind == schema.Decimal:
		precision, scale, hasScale := strings.Cut(sizes, ",")
		if t.Precision = count(precision); hasScale {
			t.Scale = count(scale)
		}
		return t, t.Precision >= 1 && t.Precision <= schema.MaxPrecision && t.Scale >= 0 && t.Scale <= t.Precision
	case sizes == "":
		return t, true
	case t.Kind == schema.String:
		length, varies := strings.CutPrefix(sizes, "max=")
		if t.Length = count(length); !varies {
			t.Kind = schema.Char
		}
		return t, t.Length >= 1 && t.Length <= schema.MaxLength
	}
	return t, sizes == "microseconds" && (t.Kind == schema.Time || t.Kind == schema.Timestamp)
}

// count returns a number, or -1.
func count(text string) int {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	return -1
}
