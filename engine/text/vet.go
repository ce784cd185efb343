package text

import (
	"bytes"

	"golang.org/x/text/transform"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Rule returns why a file cannot hold a value's text, if it cannot.
type Rule func(text []byte) *schema.Problem

// Vetting is what a field's values must pass to be written.
type Vetting struct {
	Field    schema.Field
	Encoding Encoding
	Rule     Rule // optional
}

// Vetter is one worker's.
type Vetter struct {
	*Vetting
	formatter        Formatter
	texts            vector.Vector
	encoder, decoder transform.Transformer
	encoded, decoded []byte
	lacking          *schema.Problem
}

// NewVetter returns a worker's.
func (v *Vetting) NewVetter() *Vetter {
	return &Vetter{
		Vetting: v, formatter: FormatterOf(v.Field), texts: vector.Vector{Class: vector.Text},
		encoder: v.Encoding.NewEncoder(), decoder: v.Encoding.NewDecoder(),
		lacking: &schema.Problem{Reason: schema.NotEncodable.Reason, Cause: "has a character that " + v.Encoding.String() + " lacks"},
	}
}

// Vet refuses each value that does not pass.
func (v *Vetter) Vet(values *vector.Vector, refuse func(row int32, reason string, describe func([]byte) []byte)) {
	v.formatter.Text(&v.texts, values)
	for row := range v.texts.Len() {
		if v.texts.IsNull(row) {
			continue
		}
		value := v.texts.Text(row)
		if problem := v.problemOf(value); problem != nil {
			refuse(int32(row), problem.Reason, func(dst []byte) []byte { return AppendRefusal(dst, &v.Field, value, problem) })
		}
	}
}

func (v *Vetter) problemOf(value []byte) *schema.Problem {
	if !v.Encoding.HasEveryCharacter() && !IsASCII(value) && !v.Survives(value) {
		return v.lacking
	}
	if v.Rule == nil {
		return nil
	}
	return v.Rule(value)
}

// Survives reports whether text would read back as it is. Some encoders write a like character for one that they lack.
func (v *Vetter) Survives(text []byte) bool {
	var err error
	if v.encoded, _, err = transform.Append(v.encoder, v.encoded[:0], text); err == nil {
		v.decoded, _, err = transform.Append(v.decoder, v.decoded[:0], v.encoded)
	}
	return err == nil && bytes.Equal(v.decoded, text)
}

// Has reports whether text can be written in the encoding.
func (e Encoding) Has(text string) bool {
	return (&Vetting{Encoding: e}).NewVetter().Survives([]byte(text))
}
