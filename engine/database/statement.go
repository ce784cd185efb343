package database

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/schema"
)

// Statement is SQL whose names and values stand apart from its text, until a dialect quotes and binds them.
type Statement []Part

// Part is some text, a name or a value.
type Part struct {
	Text string `json:"text,omitempty"`
	Name Name   `json:"name,omitempty"`
	Arg  *Arg   `json:"arg,omitempty"`
	// Bare is set for a name that was given without quotes.
	Bare bool `json:"bare,omitempty"`
}

// Name is an identifier, after any that qualify it.
type Name []string

// ParseName splits a name at its dots, except for those inside double quotes.
func ParseName(text string) Name { return parseName(text, nil) }

func parseName(text string, fold func(string) string) (name Name) {
	part, quoted, exact := "", false, false
	end := func() {
		if !exact {
			part = folded(part, fold)
		}
		name, part, exact = append(name, part), "", false
	}
	for i, c := range text {
		switch {
		case c == '"' && (quoted || i == 0 || text[i-1] != '"'):
			quoted, exact = !quoted, true
		case c == '.' && !quoted:
			end()
		default:
			part, quoted = part+string(c), quoted || c == '"'
		}
	}
	end()
	return name
}

func (n Name) String() string { return strings.Join(n, ".") }

// quoted puts each part between two marks, and doubles the second within it.
func (n Name) quoted(open, shut string) string {
	parts := make([]string, len(n))
	for i, part := range n {
		parts[i] = open + strings.ReplaceAll(part, shut, shut+shut) + shut
	}
	return strings.Join(parts, ".")
}

// Arg is a bound value.
type Arg struct {
	Type schema.Type `json:"type"`
	Null bool        `json:"null,omitempty"`
	Text string      `json:"text"` // as a file would show it
}

// ArgOf returns a value to be bound.
func ArgOf(t schema.Type, v schema.Value) Arg { return Arg{t, v.Null, schema.Format(t, v)} }

// Text returns a string to be bound.
func Text(s string) Arg { return Arg{Type: schema.Of(schema.String), Text: s} }

// Int returns an integer to be bound.
func Int(n int64) Arg { return Arg{Type: schema.Of(schema.Int64), Text: strconv.FormatInt(n, 10)} }

// Piece is a Statement, a Name or an Arg.
type Piece interface{ parts() Statement }

func (s Statement) parts() Statement { return s }
func (n Name) parts() Statement      { return Statement{{Name: n}} }
func (a Arg) parts() Statement       { return Statement{{Arg: &a}} }

// SQL returns our own text, with a piece in the place of each question mark.
func SQL(text string, pieces ...Piece) (s Statement) {
	for i, between := range strings.Split(text, "?") {
		if i > 0 {
			s = append(s, pieces[i-1].parts()...)
		}
		s = append(s, Part{Text: between})
	}
	return s
}

// joined returns a piece for each item, with a separator between them.
func joined[T any](items []T, separator string, piece func(T) Piece) (s Statement) {
	for i, item := range items {
		if i > 0 {
			s = append(s, Part{Text: separator})
		}
		s = append(s, piece(item).parts()...)
	}
	return s
}

func list[T Piece](pieces []T) Statement { return joined(pieces, ", ", func(p T) Piece { return p }) }

// notation is how a driver takes names and values.
type notation struct {
	open, shut string // the quotes around a name
	mark       string // stands for a value
	numbered   bool   // and is followed by its number, from 1
	forbidden  string // what no name can have, even in quotes
}

func (n notation) check(s Statement) error {
	for _, part := range s {
		if strings.ContainsAny(part.Name.String(), n.forbidden) {
			return fmt.Errorf("the name %s has a character that this database allows in none: %s", part.Name, n.forbidden)
		}
	}
	return nil
}

// render returns the text and the values.
func (s Statement) render(n notation) (string, []Arg) {
	var text strings.Builder
	var args []Arg
	for _, part := range s {
		if text.WriteString(part.Text + part.Name.quoted(n.open, n.shut)); part.Arg == nil {
			continue
		}
		args = append(args, *part.Arg)
		if text.WriteString(n.mark); n.numbered {
			text.WriteString(strconv.Itoa(len(args)))
		}
	}
	return text.String(), args
}
