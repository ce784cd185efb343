package expr

import (
	"bytes"
	"unicode"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

var blanks = []byte(" \t")

func trimFunctions() []*Function {
	params := []Param{subject, param("characters", texts).optional()}
	return []*Function{
		{
			Name: "trim", Params: params,
			Doc: "Without the spaces and tabs, or else any of `characters`, at either end. The inside is untouched.", Example: "trim('  a  b ')", Gives: "a  b",
			bind: func(e *Expr) error {
				if len(e.Args) == 1 {
					return noLonger(trimKernel)(e)
				}
				return noLonger(eachPart(trimBoth))(e)
			},
		},
		{
			Name: "trim_left", Params: params,
			Doc: "As `trim`, at the start only.", Example: "trim_left('00420', '0')", Gives: "420",
			bind: noLonger(eachPart(func(r row, s []byte) (int, int) { return len(s) - len(bytes.TrimLeft(s, r.unwanted())), len(s) })),
		},
		{
			Name: "trim_right", Params: params,
			Doc: "As `trim`, at the end only.", Example: "trim_right('a.b..', '.')", Gives: "a.b",
			bind: noLonger(eachPart(func(r row, s []byte) (int, int) { return 0, len(bytes.TrimRight(s, r.unwanted())) })),
		},
		{
			Name: "squeeze", Params: params,
			Doc: "As `trim`, and each run of them inside is cut to its first character. This is DataStage's Trim.", Example: "squeeze('..a..b..', '.')", Gives: "a.b",
			bind: noLonger(buildText(appendSqueezed)),
		},
		{
			Name: "compact_white_space", Params: []Param{subject},
			Doc: "With each run of white space made one space, at the ends too.", Example: "compact_white_space('four   seasons')", Gives: "four seasons",
			bind: noLonger(buildText(func(r row, dst []byte) ([]byte, *schema.Problem) {
				inRun := false
				return appendMapped(dst, r.text(0), func(c rune) rune {
					repeated := inRun
					switch inRun = unicode.IsSpace(c); {
					case !inRun:
						return c
					case repeated:
						return dropped
					}
					return ' '
				}), nil
			})),
		},
		{
			Name: "strip_white_space", Params: []Param{subject},
			Doc: "Without any white space.", Example: "strip_white_space(' GB29 NWBK ')", Gives: "GB29NWBK",
			bind: noLonger(dropping(unicode.IsSpace)),
		},
		{
			Name: "strip_unprintable", Params: []Param{subject},
			Doc: "Without control characters, such as NUL, tabs and line ends.", Example: "strip_unprintable('a' + chr(0) + 'b')", Gives: "ab",
			bind: noLonger(dropping(unicode.IsControl)),
		},
	}
}

func (r row) unwanted() string { return borrowed(r.secondTextOr(blanks)) }

func trimBoth(r row, s []byte) (start, end int) {
	rest := bytes.TrimLeft(s, r.unwanted())
	start = len(s) - len(rest)
	return start, start + len(bytes.TrimRight(rest, r.unwanted()))
}

func appendSqueezed(r row, dst []byte) ([]byte, *schema.Problem) {
	s, unwanted, inRun := r.text(0), r.secondTextOr(blanks), false
	start, end := trimBoth(r, s)
	if len(r.args) == 1 {
		return appendSingleBlanks(dst, s[start:end]), nil
	}
	return appendMapped(dst, s[start:end], func(c rune) rune {
		repeated := inRun
		if inRun = bytes.ContainsRune(unwanted, c); inRun && repeated {
			return dropped
		}
		return c
	}), nil
}

func appendSingleBlanks(dst, s []byte) []byte {
	at, afterBlank := len(dst), 0
	dst = vector.Extend(dst, len(s))
	for _, c := range s {
		dst[at] = c
		at += 1 - isBlank(c)&afterBlank
		afterBlank = isBlank(c)
	}
	return dst[:at]
}

func dropping(unwanted func(rune) bool) kernel {
	return buildText(func(r row, dst []byte) ([]byte, *schema.Problem) {
		return appendMapped(dst, r.text(0), func(c rune) rune {
			if unwanted(c) {
				return dropped
			}
			return c
		}), nil
	})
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
