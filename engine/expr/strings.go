package expr

import (
	"unicode"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

var subject = param("s", texts)

func stringFunctions() []*Function {
	count := param("count", integers)
	return []*Function{
		{
			Name: "upper", Params: []Param{subject},
			Doc: "Each character in upper case. One character stays one, so `ß` is unchanged.", Example: "upper('Łódź')", Gives: "ŁÓDŹ",
			bind: recases(caseKernel('a', unicode.ToUpper)),
		},
		{
			Name: "lower", Params: []Param{subject},
			Doc: "Each character in lower case.", Example: "lower('PEÑA')", Gives: "peña",
			bind: recases(caseKernel('A', unicode.ToLower)),
		},
		{
			Name: "title_case", Params: []Param{subject},
			Doc: "Each run of letters, digits and accents with its first character in title case, which is mostly upper case, and the rest in lower.", Example: "title_case('ANNE-MARIE łoś')", Gives: "Anne-Marie Łoś",
			bind: recases(buildText(appendTitle)),
		},
		{
			Name: "length", Params: []Param{subject},
			Doc: "The number of characters.", Example: "length('Peña')", Gives: "4",
			bind: gives(intType, eachWord(func(r row) int64 { return int64(text.Characters(r.text(0))) })),
		},
		{
			Name: "substring", Params: []Param{subject, param("start", integers), count.optional()},
			Doc: "The characters from `start`, counted from 1; at most `count` of them. A start below 1 acts as 1.", Example: "substring('Łódź', 2, 2)", Gives: "ód",
			bind: noLonger(eachPart(func(r row, s []byte) (int, int) {
				start := text.Skip(s, max(r.word(1), 1)-1)
				return start, start + text.Skip(s[start:], r.wordOr(2, schema.MaxTextBytes))
			})),
		},
		{
			Name: "left", Params: []Param{subject, count},
			Doc: "The first `count` characters.", Example: "left('Łódź', 2)", Gives: "Łó",
			bind: noLonger(eachPart(func(r row, s []byte) (int, int) { return 0, text.Skip(s, r.word(1)) })),
		},
		{
			Name: "right", Params: []Param{subject, count},
			Doc: "The last `count` characters.", Example: "right('Łódź', 2)", Gives: "dź",
			bind: noLonger(eachPart(func(r row, s []byte) (int, int) {
				return text.Skip(s, int64(text.Characters(s))-max(r.word(1), 0)), len(s)
			})),
		},
	}
}

// noLonger binds a function whose result has no more characters than its subject.
func noLonger(k kernel) func(*Expr) error {
	return func(e *Expr) error {
		return gives(schema.Type{Kind: schema.String, Length: e.Args[0].Type.Length}, k)(e)
	}
}

// recases is noLonger where a character may take more bytes than before, as ɐ does in upper case.
func recases(k kernel) func(*Expr) error {
	return func(e *Expr) error {
		e.mayFail = e.Args[0].Type.Length == 0
		return noLonger(k)(e)
	}
}

// caseKernel flips the 26 ASCII letters from first on, a word at a time, and leaves other text to convert.
func caseKernel(first uint64, convert func(rune) rune) kernel {
	const eachByte, topBits = 0x0101010101010101, 0x8080808080808080
	return func(c *call) {
		subject := c.args[0]
		c.out.Reset(0)
		c.out.Append(subject)
		data, size := vector.BytesOf(c.out.Data), len(c.out.Data)
		data.SetWord(size, 0)
		var seen uint64
		for at := 0; at < size; at += 8 {
			w := data.Word(at)
			seen |= w
			ascii := w &^ topBits
			letters := (ascii + (0x80-first)*eachByte) &^ (ascii + (0x80-first-26)*eachByte) &^ w & topBits
			data.SetWord(at, w^letters>>2)
		}
		if seen&topBits == 0 {
			return
		}
		for i := range subject.Len() {
			if s := subject.Text(i); !text.IsASCII(s) {
				if c.scratch = appendMapped(c.scratch[:0], s, convert); len(c.scratch) > schema.MaxTextBytes {
					c.fail(i, schema.TooLong)
				} else {
					c.out.SetText(i, c.scratch)
				}
			}
		}
	}
}

func appendTitle(r row, dst []byte) ([]byte, *schema.Problem) {
	inWord := false
	return appendMapped(dst, r.text(0), func(c rune) rune {
		first := !inWord
		switch inWord = isAlphanumeric(c) || unicode.IsMark(c); {
		case !inWord:
			return c
		case first:
			return unicode.ToTitle(c)
		}
		return unicode.ToLower(c)
	}), nil
}

func bindConcat(e *Expr) error {
	t := stringType
	if a, b := e.Args[0].Type.Length, e.Args[1].Type.Length; a > 0 && b > 0 && a+b <= schema.MaxLength {
		t.Length = a + b
	}
	e.mayFail = t.Length == 0
	return gives(t, func(c *call) {
		a, b, out := c.args[0], c.args[1], c.out.Spans()
		at := c.out.Reserve(a.TextBytes() + b.TextBytes())
		to, aData, bData, bSpans := vector.BytesOf(c.out.Data), vector.BytesOf(a.Data), vector.BytesOf(b.Data), b.Spans()
		for i, s := range a.Spans() {
			end := to.Copy(to.Copy(at, aData, s), bData, bSpans[i])
			if out[i] = vector.SpanOf(at, end-at); end-at > schema.MaxTextBytes {
				c.fail(i, schema.TooLong)
			}
			at = end
		}
	})(e)
}
