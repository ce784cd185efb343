package cobol

import (
	"bytes"
	"strings"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

const digitSymbols = "9Z*F"

// punchedPlace returns which digit carries the sign of a picture that has an S and no symbol for it, or else -1.
func (c *codec) punchedPlace() int {
	switch mask := c.Item.Mask; {
	case !c.Item.Signed || strings.ContainsAny(mask, "+-CD"):
		return -1
	case c.Item.SignLeading:
		return strings.IndexAny(mask, digitSymbols)
	default:
		return strings.LastIndexAny(mask, digitSymbols)
	}
}

// blanksZero reports whether zero is printed as nothing.
func (c *codec) blanksZero() bool {
	return c.Item.BlankWhenZero || !strings.ContainsAny(c.Item.Mask, "9*")
}

func (c *codec) readEdited(raw []byte) (schema.Int128, *schema.Problem) {
	var space [160]byte
	printed, punchedMinus := space[:0], false
	for _, b := range raw {
		printed = append(printed, c.CodePage.ascii.direct[b])
	}
	if at := c.punchedPlace(); at >= 0 && c.signs[raw[at]].sign != 0 {
		printed[at], punchedMinus = '0'+byte(c.signs[raw[at]].digit), c.signs[raw[at]].sign < 0
	}
	numeral := bytes.Trim(printed, " ")
	if len(numeral) == 0 && c.blanksZero() {
		return schema.Int128{}, nil
	}
	if negative, follows := c.unedit(printed); follows {
		return numberOf(c.digits, negative || punchedMinus), nil
	}
	// A plain number that shows its point has one meaning, wherever in the field it stands.
	if c.Item.Point == '.' && strings.Contains(c.Item.Mask, ".") && bytes.Contains(numeral, []byte(".")) && !punchedMinus && len(bytes.Trim(numeral, "+-.0123456789")) == 0 {
		value, problem := schema.Parse(schema.DecimalOf(schema.MaxPrecision, max(c.Item.Scale, 0)), bytes.Clone(numeral))
		return value.Int, problem
	}
	return schema.Int128{}, notEdited
}

func isSign(character byte) bool { return character == '+' || character == '-' }

// floats reports whether a character can be the picture's floating symbol.
func (c *codec) floats(character byte) bool {
	return character == '$' && c.Item.Floating == '$' || isSign(character) && isSign(c.Item.Floating)
}

// suppresses reports whether a character can stand for a leading zero.
func (c *codec) suppresses(character byte) bool { return character == ' ' || character == c.blank() }

func (c *codec) blank() byte { return " *"[vector.Bit(strings.Contains(c.Item.Mask, "*"))] }

// unedit collects the digits of a printed number, and reports whether each character is one that its place can have.
func (c *codec) unedit(printed []byte) (negative, follows bool) {
	mask, floating := c.Item.Mask, c.Item.Floating
	c.digits = c.digits[:0]
	started := false // a digit or the floating symbol has been met, so no more are suppressed
	for i, got := range printed {
		symbol := mask[i]
		isDigit := strings.IndexByte(digitSymbols, symbol) >= 0
		switch {
		case isDigit && got-'0' <= 9:
			c.digits, started = append(c.digits, got-'0'), true
			continue
		case symbol == '9':
			return false, false
		case symbol == 'C' || symbol == 'D':
			rest := string(printed[i:])
			return rest == mask[i:], rest == mask[i:] || strings.Trim(rest, " *") == ""
		case isSign(symbol) && symbol != floating:
			if negative = got == '-'; !isSign(got) && !c.suppresses(got) {
				return false, false
			}
		case !started && c.floats(got):
			negative, started = negative || got == '-', true
		case !started && c.suppresses(got):
		case isDigit || got != symbol && (symbol != 'B' || got != ' '):
			return false, false
		}
		if isDigit {
			c.digits = append(c.digits, 0)
		}
	}
	return negative, true
}

// writeEdited prints a number as a MOVE would.
func (c *codec) writeEdited(field []byte, v schema.Int128) {
	switch {
	case v.IsZero() && c.Item.BlankWhenZero:
		fill(field, ' ')
	case v.IsZero() && !strings.Contains(c.Item.Mask, "9") && c.punchedPlace() < 0:
		fill(field, c.blank())
		if point := strings.IndexByte(c.Item.Mask, c.Item.Point); point >= 0 && c.blank() == '*' {
			field[point] = c.Item.Point
		}
	default:
		c.edit(field, c.spell(v, c.Item.Digits), v.Hi < 0)
	}
	at := c.punchedPlace()
	punched := at >= 0 && field[at]-'0' <= 9
	for i, character := range field {
		field[i] = c.CodePage.plain[character]
	}
	if punched {
		c.overpunch(&field[at], v)
	}
}

// edit puts digits through the picture, in ASCII.
func (c *codec) edit(field, digits []byte, negative bool) {
	item, blank, punched := c.Item, c.blank(), c.punchedPlace()
	shown := func(symbol byte) byte {
		if symbol == '$' || symbol == '+' && !negative {
			return symbol
		}
		return " -"[vector.Bit(negative)]
	}
	suppressed := -1 // the last place before the first digit that is shown
	started := false
	body := strings.TrimSuffix(strings.TrimSuffix(item.Mask, "CR"), "DB")
	if copy(field, item.Mask); !negative {
		fill(field[len(body):], ' ')
	}
	for i, symbol := range []byte(body) {
		switch {
		case strings.IndexByte(digitSymbols, symbol) >= 0:
			started = started || symbol == '9' || digits[0] != 0 || len(digits) <= item.Scale || i == punched
			if field[i], digits = '0'+digits[0], digits[1:]; !started {
				field[i], suppressed = blank, i
			}
		case symbol == item.Point:
			started = true
		case isSign(symbol) && symbol != item.Floating:
			field[i] = shown(symbol)
		case symbol == item.Floating, !started && suppressed >= 0:
			field[i], suppressed = blank, i
		case symbol == 'B':
			field[i] = ' '
		}
	}
	if item.Floating != 0 && suppressed >= 0 {
		field[suppressed] = shown(item.Floating)
	}
}
