package expr

import (
	"bytes"
	"math"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

func searchFunctions() []*Function {
	part, delimiter := param("part", texts), param("delimiter", texts)
	n, count := param("n", integers), param("count", integers).optional()
	replacing := []Param{subject, param("old", texts), param("new", texts), count, param("first", integers).optional()}
	test := func(name, doc, example string, holds func(s, part []byte) bool) *Function {
		return &Function{
			Name: name, Operator: true, Params: []Param{subject, part}, Doc: doc, Example: example, Gives: "true",
			bind: gives(boolType, eachWord(func(r row) int64 { return vector.Bit(holds(r.text(0), r.text(1))) })),
		}
	}
	return []*Function{
		test("contains", "Whether `part` is anywhere in `s`.", "'invoice' contains 'voi'", bytes.Contains),
		test("startsWith", "Whether `s` starts with `part`.", "'invoice' startsWith 'in'", bytes.HasPrefix),
		test("endsWith", "Whether `s` ends with `part`.", "'invoice' endsWith 'ice'", bytes.HasSuffix),
		{
			Name: "index", Params: []Param{subject, part, n.optional()},
			Doc: "Where `part` starts for the first or `n`th time, counted from 1; 0 if it does not, or is empty.", Example: "index('Łódź-Łódź', 'ód', 2)", Gives: "7",
			bind: gives(intType, eachWord(func(r row) int64 {
				s := r.text(0)
				if at, found := find(s, r.text(1), r.wordOr(2, 1)); found {
					return int64(text.Characters(s[:at])) + 1
				}
				return 0
			})),
		},
		{
			Name: "count_of", Params: []Param{subject, part},
			Doc: "How often `part` occurs, without overlapping; 0 if it is empty.", Example: "count_of('banana', 'an')", Gives: "2",
			bind: gives(intType, eachWord(func(r row) int64 { return occurrences(r.text(0), r.text(1)) })),
		},
		{
			Name: "dcount", Params: []Param{subject, delimiter},
			Doc: "The number of fields: one more than the delimiters, and 0 for an empty string.", Example: "dcount('a,b,,d', ',')", Gives: "4",
			bind: gives(intType, eachWord(func(r row) int64 { return occurrences(r.text(0), r.text(1)) + vector.Bit(len(r.text(0)) > 0) })),
		},
		{
			Name: "field", Params: []Param{subject, delimiter, n, count},
			Doc:     "The `n`th field, or `count` fields from there with their delimiters; empty past the end. A number below 1 acts as 1.",
			Example: "field('a,b,c,d', ',', 2, 2)", Gives: "b,c",
			bind: noLonger(eachPart(func(r row, s []byte) (int, int) { return fieldBounds(s, r.text(1), r.word(2), r.wordOr(3, 1)) })),
		},
		{
			Name: "set_field", Params: []Param{subject, delimiter, n, param("new", texts)},
			Doc: "With the `n`th field replaced, and empty fields added to reach it. A number below 1 acts as 1.", Example: "set_field('a,b', ',', 4, 'd')", Gives: "a,b,,d",
			bind: builds(appendWithField),
		},
		{
			Name: "replace", Params: replacing,
			Doc:     "With every `old` replaced by `new`, or `count` of them if that is above 0, from the `first`th on. An empty `old` changes nothing.",
			Example: "replace('1,234,567', ',', '')", Gives: "1234567",
			bind: builds(appendReplaced),
		},
		{
			Name: "ereplace", Params: replacing,
			Doc: "As `replace`, but an empty `old` puts `new` in front.", Example: "ereplace('a-b-c-d', '-', '+', 1, 2)", Gives: "a-b+c-d",
			bind: builds(func(r row, dst []byte) ([]byte, *schema.Problem) {
				if len(r.text(1)) == 0 {
					dst = append(dst, r.text(2)...)
				}
				return appendReplaced(r, dst)
			}),
		},
	}
}

func occurrences(s, part []byte) int64 {
	if len(part) == 0 {
		return 0
	}
	return int64(bytes.Count(s, part))
}

// find returns the offset of the nth occurrence of part, or else the length of s.
func find(s, part []byte, n int64) (at int, found bool) {
	for ; n > 0 && len(part) > 0; n-- {
		next := bytes.Index(s[at:], part)
		if next < 0 {
			break
		}
		if n == 1 {
			return at + next, true
		}
		at += next + len(part)
	}
	return len(s), false
}

// after returns the offset after n occurrences of part, or else the length of s.
func after(s, part []byte, n int64) int {
	if n == 0 {
		return 0
	}
	at, _ := find(s, part, n)
	return min(at+len(part), len(s))
}

func fieldBounds(s, delimiter []byte, n, count int64) (start, end int) {
	start = after(s, delimiter, max(n, 1)-1)
	length, _ := find(s[start:], delimiter, max(count, 1))
	return start, start + length
}

func appendWithField(r row, dst []byte) ([]byte, *schema.Problem) {
	s, delimiter, n := r.text(0), r.text(1), max(r.word(2), 1)
	start, end := fieldBounds(s, delimiter, n, 1)
	dst, problem := appendRepeated(append(dst, s[:start]...), delimiter, n-1-occurrences(s, delimiter))
	return append(append(dst, r.text(3)...), s[end:]...), problem
}

func appendReplaced(r row, dst []byte) ([]byte, *schema.Problem) {
	s, old, replacement, count := r.text(0), r.text(1), r.text(2), r.wordOr(3, 0)
	if count < 1 {
		count = math.MaxInt64
	}
	kept := after(s, old, max(r.wordOr(4, 1), 1)-1)
	count = min(count, occurrences(s[kept:], old))
	if int64(len(s))+count*int64(len(replacement)-len(old)) > schema.MaxTextBytes {
		return dst, schema.TooLong
	}
	dst, s = append(dst, s[:kept]...), s[kept:]
	for range count {
		before, rest, _ := bytes.Cut(s, old)
		dst, s = append(append(dst, before...), replacement...), rest
	}
	return append(dst, s...), nil
}
