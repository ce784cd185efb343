package copybook

import (
	"cmp"
	"math/big"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// Picture is what a number's PICTURE says.
type Picture struct {
	Digits int // that are stored
	Scale  int // negative where P adds zeros before the point
	Signed bool

	// Mask has a symbol for each byte of an edited number: 9, Z, *, +, -, $, B, 0, /, a comma, a full stop, or the letters of CR or DB.
	// In a floating sign or currency, each symbol after the first is F.
	Mask     string
	Floating byte // the symbol that floats, if any
	Point    byte
}

// expand returns a picture in upper case, with each repetition written out.
func expand(w word) (string, *Error) {
	var symbols []byte
	for rest := strings.ToUpper(w.text); rest != ""; {
		if rest[0] != '(' {
			symbols, rest = append(symbols, rest[0]), rest[1:]
			continue
		}
		number, after, closed := strings.Cut(rest[1:], ")")
		n, err := strconv.ParseUint(number, 10, 63)
		if !closed || err != nil || n == 0 || len(symbols) == 0 {
			return "", w.wrong("Write a symbol and its count, as in X(10).", "%.40q is not a picture", w.text)
		} else if n-1 > uint64(max(MaxRecordBytes-len(symbols), 0)) {
			return "", recordTooLarge(w.Place)
		}
		symbols, rest = append(symbols, strings.Repeat(string(symbols[len(symbols)-1:]), int(n-1))...), after
	}
	return string(symbols), nil
}

func recordTooLarge(at Place) *Error {
	return at.tooLarge("State the sizes that the file really has.", "this makes the record longer than 1 MiB, the limit")
}

func only(symbols, allowed string) bool { return strings.Trim(symbols, allowed) == "" }

// settle gives an elementary item its usage, picture and size.
func (i *Item) settle(dialect Dialect) *Error {
	w, usage := i.clauses.picture, usageName(i.clauses.usage)
	if i.Usage = usages[usage]; i.Usage == Float || usage == "INDEX" || usage == "POINTER" {
		if i.Size, i.Signed, i.FullRange = 4, true, i.Usage == Native; usage == "COMP-2" {
			i.Size = 8
		}
		return nil
	}
	if w.text == "" {
		return i.wrong("Give it a PICTURE, or fields of a higher level.", "%s has no picture and no fields", i)
	}
	symbols, problem := expand(w)
	switch {
	case problem != nil:
		return problem
	case strings.ContainsAny(symbols, "NG") && only(symbols, "NGB0/"), i.Usage == Wide && only(symbols, "9"):
		i.Usage, i.Size = Wide, 2*len(symbols)
		return nil
	case only(symbols, "X") && len(symbols) <= 8 && (usage == "COMP-X" || i.Usage == Native):
		i.Size, i.FullRange = len(symbols), true
		return nil
	case strings.ContainsAny(symbols, "XA") && only(symbols, "XA9B0/") && i.Usage == Text:
		i.Size = len(symbols)
		return nil
	case strings.Contains(symbols, "E") && only(symbols, "+-9.VE"):
		return w.wrong("Describe it as PIC X, and convert it in a transformer.", "external floating point is not supported")
	}
	if problem := i.readNumber(w, symbols, dialect.DecimalPoint); problem != nil {
		return problem
	}
	return i.sizeNumber(usage, dialect)
}

func (i *Item) readNumber(w word, symbols string, point byte) *Error {
	wrong := w.wrong("Check its symbols, and that they suit the usage.", "%.40q is not a supported picture", w.text)
	if comma := strings.LastIndex(symbols, ","); point == 0 && comma >= 0 {
		if after := symbols[comma+1:]; strings.Contains(symbols[:comma], ".") || len(after)-len(strings.TrimLeft(after, "9Z*+-$")) < 3 {
			return w.wrong(`Write decimal_point = "," on the stage, or "." if it is not.`, "the comma in %.40s may be a decimal point", w.text)
		}
	}
	i.Point = cmp.Or(point, '.')
	symbols, i.Signed = strings.CutPrefix(symbols, "S")
	body := strings.TrimSuffix(strings.TrimSuffix(symbols, "CR"), "DB")
	if !only(body, "9VPZ*+-$B0/,.") || strings.Count(body, "V")+strings.Count(body, string(i.Point)) > 1 || len(body) > 4*schema.MaxPrecision {
		return wrong
	}
	mask := []byte(symbols)
	for _, symbol := range []byte("$+-") {
		if first := strings.IndexByte(body, symbol); strings.Count(body, string(symbol)) > 1 && i.Floating == 0 {
			i.Floating = symbol
			copy(mask[first+1:], strings.ReplaceAll(body[first+1:], string(symbol), "F"))
		}
	}
	if !i.countDigits(string(mask[:len(body)])) || !i.inOrder(string(mask)) {
		return wrong
	} else if max(i.Digits, i.Scale, i.Digits-i.Scale) > schema.MaxPrecision {
		return w.tooLarge("Describe it as PIC X.", "a number has at most %d digits", schema.MaxPrecision)
	}
	if only(symbols, "9VP") && (!i.BlankWhenZero || i.Signed) {
		return nil
	} else if i.Usage != Text {
		return wrong
	}
	i.Usage, i.Mask = Edited, strings.NewReplacer("V", "", "P", "").Replace(string(mask))
	i.Signed = i.Signed || body != symbols || strings.ContainsAny(body, "+-")
	return nil
}

const editedDigits = `(Z*|\**)9*`

// editOrder matches a mask, less its point and insertions, whose symbols stand where they can.
var editOrder = lazy.Regexp(`^([+-]?\$?` + editedDigits + `|\$?` + editedDigits + `([+-]|CR|D)|\$?[+-]F+9*|[+-]?\$F+9*|\$F+9*([+-]|CR|D)|[+-]?` + editedDigits + `\$|` + editedDigits + `(\$[+-]|[+-]\$))$`)

func (i *Item) inOrder(mask string) bool {
	if point := strings.IndexAny(mask, "V"+string(i.Point)); i.Floating != 0 && point >= 0 && point < strings.IndexByte(mask, i.Floating) {
		return false
	}
	return editOrder().MatchString(strings.NewReplacer("V", "", "P", "", "B", "", "0", "", "/", "", ",", "", ".", "").Replace(mask))
}

// countDigits finds the digits and the scale, and reports whether the symbols make a number.
func (i *Item) countDigits(mask string) bool {
	// Each symbol becomes a digit, a P or the point, or goes.
	shape := strings.Map(func(r rune) rune {
		switch r {
		case '9', 'Z', '*', 'F':
			return '9'
		case 'V', rune(i.Point):
			return 'V'
		case 'P':
			return r
		}
		return -1
	}, mask)
	i.Digits = strings.Count(shape, "9")
	switch leading, trailing := strings.TrimPrefix(shape, "V"), strings.TrimSuffix(shape, "V"); {
	case strings.HasPrefix(leading, "P"):
		i.Scale = len(leading)
		return i.Digits > 0 && only(strings.TrimLeft(leading, "P"), "9")
	case strings.HasSuffix(trailing, "P"):
		i.Scale = i.Digits - len(trailing)
		return only(strings.TrimRight(trailing, "P"), "9")
	}
	_, fraction, _ := strings.Cut(shape, "V")
	i.Scale = len(fraction)
	return i.Digits > 0 && !strings.Contains(shape, "P")
}

func (i *Item) sizeNumber(usage string, dialect Dialect) *Error {
	if i.Usage == Unsigned && i.Signed { // as Micro Focus and GnuCOBOL have it
		i.Usage = Packed
	}
	switch i.Usage {
	case Edited:
		if i.Size = len(i.Mask); i.SignSeparate && !strings.ContainsAny(i.Mask, "+-CD") && i.Signed {
			if i.Size++; i.SignLeading {
				i.Mask = "+" + i.Mask
			} else {
				i.Mask += "+"
			}
		}
	case Text:
		if i.Usage, i.Size = Zoned, i.Digits; i.SignSeparate {
			i.Size, i.Signed = i.Size+1, true
		}
	case Packed:
		i.Size = i.Digits/2 + 1
	case Unsigned:
		i.Size = (i.Digits + 1) / 2
	case Binary, Native:
		if usage == "COMP-X" {
			dialect.BinarySizes = FewestBytes
		}
		i.Size = dialect.BinarySizes.of(i.Picture)
		i.FullRange = i.Size <= 8 && (dialect.FullBinary || usage == "COMP-X" || i.Usage == Native)
	default:
		return i.clauses.picture.wrong("Describe it as PIC N.", "a national number with a sign or a scale is not supported")
	}
	return nil
}

func (b BinarySizes) of(p Picture) int {
	switch {
	case b == FewestBytes || p.Digits > 18:
		bits := new(big.Int).Sub(schema.Pow10(p.Digits).Big(), big.NewInt(1)).BitLen()
		if p.Signed || p.Digits > 18 {
			bits++
		}
		return (bits + 7) / 8
	case b == FromOneByte && p.Digits <= 2:
		return 1
	case p.Digits <= 4:
		return 2
	case p.Digits <= 9:
		return 4
	}
	return 8
}
