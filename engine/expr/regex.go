package expr

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/regex"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

func regexFunctions() []*Function {
	pattern := param("pattern", texts)
	return []*Function{
		{
			Name: "matches", Operator: true, Params: []Param{subject, pattern},
			Doc: "Whether the pattern, in RE2 syntax, matches anywhere in `s`. Use `^` and `$` to match all of it.", Example: "'AB-1234' matches '^[A-Z]+-[0-9]{4}$'", Gives: "true",
			bind: bindRegex(boolType, nil, regexWords(func(re *regex.Matcher, s []byte) int64 { return vector.Bit(len(re.Find(s, false)) > 0) })),
		},
		{
			Name: "regex_index", Params: []Param{subject, pattern},
			Doc: "Where the first match starts, counted from 1; 0 if there is none.", Example: "regex_index('Łódź 90', '[0-9]')", Gives: "6",
			bind: bindRegex(intType, nil, regexWords(func(re *regex.Matcher, s []byte) int64 {
				if match := re.Find(s, false); len(match) > 0 {
					return int64(text.Characters(s[:match[0]])) + 1
				}
				return 0
			})),
		},
		{
			Name: "regex_extract", Params: []Param{subject, pattern, param("group", integers).optional().constant()}, givesNull: true,
			Doc: "The first match, or that numbered group of it; null if there is none.", Example: "regex_extract('AB-1234', '-([0-9]+)', 1)", Gives: "1234",
			bind: bindRegex(stringType, checkGroup, regexTexts(appendGroup)),
		},
		{
			Name: "regex_replace", Params: []Param{subject, pattern, param("new", texts)},
			Doc:     "With every match replaced by `new`, in which `$1` to `$9` are the groups, `$0` is the match and `$$` is a dollar sign.",
			Example: "regex_replace('Lee, Ann', '(.+), (.+)', '$2 $1')", Gives: "Ann Lee",
			bind: func(e *Expr) error {
				e.mayFail = true
				return bindRegex(stringType, checkReplacement, regexTexts(appendReplacedMatches))(e)
			},
		},
	}
}

// compiled is the last pattern that a kernel met, so that a constant one is compiled once.
type compiled struct {
	source string
	re     *regex.Matcher // nil if source is no pattern
	loaded bool
}

func (p *compiled) of(r row) *regex.Matcher {
	if source := r.text(1); !p.loaded || p.source != string(source) {
		p.source, p.loaded = string(source), true
		p.re, _ = regex.Compile(p.source)
	}
	return p.re
}

// bindRegex checks what it can of a constant pattern, with check if that is given.
func bindRegex(t schema.Type, check func(*Expr, *regex.Matcher) error, newKernel func(*compiled) kernel) func(*Expr) error {
	return func(e *Expr) error {
		e.Type, e.kernel = t, func() kernel { return newKernel(new(compiled)) }
		pattern := e.Args[1]
		if pattern.Form != Literal || pattern.Value.Null {
			e.mayFail = true
			return nil
		}
		re, err := regex.Compile(pattern.Value.Text)
		if err != nil {
			cause := strings.TrimPrefix(err.Error(), "error parsing regexp: ")
			return &ArgumentError{1, "this is not a regular expression: " + cause + "; correct it, in RE2 syntax, which has no back-references or look-around"}
		}
		if check == nil {
			return nil
		}
		return check(e, re)
	}
}

func checkGroup(e *Expr, re *regex.Matcher) error {
	if len(e.Args) > 2 && !hasGroup(re, e.Args[2].Value.Int.Int64()) {
		return missingGroup(e.Args[2].Value.Int.Int64())
	}
	return nil
}

func checkReplacement(e *Expr, re *regex.Matcher) error {
	if group := lastGroup([]byte(e.Args[2].Value.Text)); group > re.NumSubexp() {
		return missingGroup(int64(group))
	}
	return nil
}

// lastGroup returns the highest group that a replacement names.
func lastGroup(replacement []byte) (last int) {
	for _, group := range pieces(replacement) {
		last = max(last, group)
	}
	return last
}

func hasGroup(re *regex.Matcher, group int64) bool {
	return group >= 0 && group <= int64(re.NumSubexp())
}

func missingGroup(group int64) error {
	return &ArgumentError{2, fmt.Sprintf("the pattern has no group %d; groups are its round brackets, counted from 1", group)}
}

func regexWords(f func(re *regex.Matcher, s []byte) int64) func(*compiled) kernel {
	return func(pattern *compiled) kernel {
		return eachChecked(func(r row) (int64, *schema.Problem) {
			if re := pattern.of(r); re != nil {
				return f(re, r.text(0)), nil
			}
			return 0, schema.BadPattern
		})
	}
}

func regexTexts(build func(re *regex.Matcher, r row, dst []byte) ([]byte, *schema.Problem)) func(*compiled) kernel {
	return func(pattern *compiled) kernel {
		return buildText(func(r row, dst []byte) ([]byte, *schema.Problem) {
			if re := pattern.of(r); re != nil {
				return build(re, r, dst)
			}
			return dst, schema.BadPattern
		})
	}
}

func appendGroup(re *regex.Matcher, r row, dst []byte) ([]byte, *schema.Problem) {
	s, group := r.text(0), r.wordOr(2, 0)
	if !hasGroup(re, group) {
		return dst, schema.NoSuchGroup
	}
	match := re.Find(s, false)
	if group > 0 && len(match) > 0 {
		match = re.FindSubmatchIndex(s)
	}
	if len(match) == 0 || match[2*group] < 0 {
		return dst, noResult
	}
	return append(dst, groupText(s, match, int(group))...), nil
}

// pieces cuts a replacement into plain text, each with the group that follows it, or -1.
func pieces(replacement []byte) iter.Seq2[[]byte, int] {
	return func(yield func([]byte, int) bool) {
		start := 0
		for at := 0; at+1 < len(replacement); at++ {
			next := replacement[at+1]
			if replacement[at] != '$' || next != '$' && !isDigit(rune(next)) {
				continue
			}
			plain, group := replacement[start:at], int(next-'0')
			if next == '$' {
				plain, group = replacement[start:at+1], -1
			}
			if !yield(plain, group) {
				return
			}
			at++
			start = at + 1
		}
		yield(replacement[start:], -1)
	}
}

func appendReplacedMatches(re *regex.Matcher, r row, dst []byte) ([]byte, *schema.Problem) {
	s, replacement := r.text(0), r.text(2)
	last := lastGroup(replacement)
	if last > re.NumSubexp() {
		return dst, schema.NoSuchGroup
	}
	bounds, width, size := re.Find(s, true), 2, len(s)
	if last > 0 && len(bounds) > 0 {
		bounds, width = slices.Concat(re.FindAllSubmatchIndex(s, -1)...), 2*(re.NumSubexp()+1)
	}
	for match := range slices.Chunk(bounds, width) {
		size -= len(groupText(s, match, 0))
	}
	for match := range slices.Chunk(bounds, width) {
		for plain, group := range pieces(replacement) {
			if size += len(plain) + len(groupText(s, match, group)); size > schema.MaxTextBytes {
				return dst, schema.TooLong
			}
		}
	}
	done := 0
	for match := range slices.Chunk(bounds, width) {
		dst, done = append(dst, s[done:match[0]]...), match[1]
		for plain, group := range pieces(replacement) {
			dst = append(append(dst, plain...), groupText(s, match, group)...)
		}
	}
	return append(dst, s[done:]...), nil
}

func groupText(s []byte, match []int, group int) []byte {
	if group < 0 || match[2*group] < 0 {
		return nil
	}
	return s[match[2*group]:match[2*group+1]]
}
