package expr

import (
	"bytes"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

func stringFunctions() []*Function {
	subject := Param{Name: "s", Takes: texts}
	count := Param{Name: "count", Takes: integers}
	search := func(name, doc, example string, test func(s, part []byte) bool) *Function {
		return &Function{
			Name: name, Operator: true, Params: []Param{subject, {Name: "part", Takes: texts}}, Doc: doc, Example: example, Gives: "true",
			bind: gives(boolType, func(c *call) {
				for i := range c.out.Words {
					c.out.Words[i] = vector.Bit(test(c.args[0].Text(i), c.args[1].Text(i)))
				}
			}),
		}
	}
	return []*Function{
		{
			Name: "upper", Params: []Param{subject},
			Doc: "Each character in upper case.", Example: "upper('Łódź')", Gives: "ŁÓDŹ",
			bind: noLonger(caseKernel('a', bytes.ToUpper)),
		},
		{
			Name: "lower", Params: []Param{subject},
			Doc: "Each character in lower case.", Example: "lower('PEÑA')", Gives: "peña",
			bind: noLonger(caseKernel('A', bytes.ToLower)),
		},
		{
			Name: "trim", Params: []Param{subject},
			Doc: "Without the spaces and tabs at either end. The inside is untouched.", Example: "trim('  a  b ')", Gives: "a  b",
			bind: noLonger(trimKernel),
		},
		{
			Name: "length", Params: []Param{subject},
			Doc: "The number of characters.", Example: "length('Peña')", Gives: "4",
			bind: gives(intType, func(c *call) {
				for i := range c.out.Words {
					c.out.Words[i] = int64(utf8.RuneCount(c.args[0].Text(i)))
				}
			}),
		},
		{
			Name: "substring", Params: []Param{subject, {Name: "start", Takes: integers}, {Name: "count", Takes: integers, Optional: true}},
			Doc: "The characters from `start`, counted from 1; at most `count` of them. A start below 1 acts as 1.", Example: "substring('Łódź', 2, 2)", Gives: "ód",
			bind: noLonger(partKernel(func(c *call, row int, s []byte) (int, int) {
				start := skipCharacters(s, max(c.args[1].Words[row], 1)-1)
				if len(c.args) < 3 {
					return start, len(s)
				}
				return start, start + skipCharacters(s[start:], c.args[2].Words[row])
			})),
		},
		{
			Name: "left", Params: []Param{subject, count},
			Doc: "The first `count` characters.", Example: "left('Łódź', 2)", Gives: "Łó",
			bind: noLonger(partKernel(func(c *call, row int, s []byte) (int, int) { return 0, skipCharacters(s, c.args[1].Words[row]) })),
		},
		{
			Name: "right", Params: []Param{subject, count},
			Doc: "The last `count` characters.", Example: "right('Łódź', 2)", Gives: "dź",
			bind: noLonger(partKernel(func(c *call, row int, s []byte) (int, int) {
				return skipCharacters(s, int64(utf8.RuneCount(s))-max(c.args[1].Words[row], 0)), len(s)
			})),
		},
		{
			Name: "replace", Params: []Param{subject, {Name: "old", Takes: texts}, {Name: "new", Takes: texts}},
			Doc: "With every `old` replaced by `new`. An empty `old` changes nothing.", Example: "replace('1,234,567', ',', '')", Gives: "1234567",
			bind: givesOrFails(stringType, replaceKernel),
		},
		search("contains", "Whether `part` is anywhere in `s`.", "'invoice' contains 'voi'", bytes.Contains),
		search("startsWith", "Whether `s` starts with `part`.", "'invoice' startsWith 'in'", bytes.HasPrefix),
		search("endsWith", "Whether `s` ends with `part`.", "'invoice' endsWith 'ice'", bytes.HasSuffix),
	}
}

// noLonger binds a function whose result has no more characters than its subject.
func noLonger(k kernel) func(*Expr) error {
	return func(e *Expr) error {
		return gives(schema.Type{Kind: schema.String, Length: e.Args[0].Type.Length}, k)(e)
	}
}

// skipCharacters returns the offset after n characters of s, or its length.
func skipCharacters(s []byte, n int64) int {
	for at, c := range s {
		if utf8.RuneStart(c) {
			if n <= 0 {
				return at
			}
			n--
		}
	}
	return len(s)
}

// partKernel gives a part of each subject, without copying it.
func partKernel(bounds func(c *call, row int, s []byte) (start, end int)) kernel {
	return func(c *call) {
		subject, out := c.args[0], c.out.Spans()
		c.out.Data = subject.Data
		for i, s := range subject.Spans() {
			start, end := bounds(c, i, subject.Text(i))
			out[i] = vector.SpanOf(s.Offset()+start, end-start)
		}
	}
}

func isBlank(c byte) int { return int(vector.Bit(c == ' ') | vector.Bit(c == '\t')) }

func trimKernel(c *call) {
	subject, out := c.args[0], c.out.Spans()
	c.out.Data = subject.Data
	data := vector.BytesOf(subject.Data)
	for i, s := range subject.Spans() {
		start, end := s.Offset(), s.Offset()+s.Len()
		if s.Len() >= 2 { // a single blank is common and cannot be predicted, so it takes no branch
			start += isBlank(data.Byte(start))
			end -= isBlank(data.Byte(end - 1))
		}
		for start < end && isBlank(data.Byte(start)) != 0 {
			start++
		}
		for start < end && isBlank(data.Byte(end-1)) != 0 {
			end--
		}
		out[i] = vector.SpanOf(start, end-start)
	}
}

// caseKernel flips the 26 ASCII letters from first on, a word at a time, and leaves other text to convert.
func caseKernel(first uint64, convert func([]byte) []byte) kernel {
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
			if s := subject.Text(i); utf8.RuneCount(s) != len(s) {
				c.setText(i, convert(s))
			}
		}
	}
}

func (c *call) setText(row int, s []byte) {
	if len(s) > schema.MaxTextBytes {
		c.fail(row, schema.TooLong)
		return
	}
	c.out.SetText(row, s)
}

func replaceKernel(c *call) {
	for i := range c.out.Words {
		s, old, replacement := c.args[0].Text(i), c.args[1].Text(i), c.args[2].Text(i)
		found := 0
		if len(old) > 0 {
			found = bytes.Count(s, old)
		}
		size := len(s) + found*(len(replacement)-len(old))
		if size > schema.MaxTextBytes {
			c.fail(i, schema.TooLong)
			continue
		}
		at := c.out.Reserve(size)
		c.out.Words[i] = int64(vector.SpanOf(at, size))
		for range found {
			before, after, _ := bytes.Cut(s, old)
			at += copy(c.out.Data[at:], before)
			at += copy(c.out.Data[at:], replacement)
			s = after
		}
		copy(c.out.Data[at:], s)
	}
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
