package spark

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// Java reads much of RE2's syntax otherwise, so a pattern is parsed and spelled out anew. It must be a constant.

func regexRules() rules {
	return rules{
		"matches": withPattern(func(c *sql.Call, _ *syntax.Regexp, pattern string) sql.Outcome {
			return sql.Outcome{Value: "rlike(" + c.Args[0].SQL + ", " + pattern + ")"}
		}),
		"regex_extract": withPattern(extracting),
		"regex_replace": withPattern(rewriting),
	}
}

func withPattern(rule func(c *sql.Call, tree *syntax.Regexp, pattern string) sql.Outcome) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		written, known := sql.ConstantOf(c.Args[1])
		tree, err := syntax.Parse(written.Text, syntax.Perl)
		switch {
		case !known || err != nil:
			return refused(c, "with a pattern that is not a constant")
		case c.Name != "matches" && repeatsOddly(tree):
			return refused(c, "with a pattern that repeats a group, or what may be empty")
		}
		return rule(c, tree, quoted(inJava(tree)))
	}
}

func extracting(c *sql.Call, tree *syntax.Regexp, pattern string) sql.Outcome {
	group := 0
	if len(c.Args) > 2 {
		v, known := sql.ConstantOf(c.Args[2])
		if group = int(v.Int.Int64()); !known || group < 0 || group > tree.MaxCap() {
			return refused(c, "of a group that is not a constant")
		}
	}
	return sql.Outcome{Value: sql.Where("rlike("+c.Args[0].SQL+", "+pattern+")", fmt.Sprintf("regexp_extract(%s, %s, %d)", c.Args[0], pattern, group))}
}

func rewriting(c *sql.Call, tree *syntax.Regexp, pattern string) sql.Outcome {
	written, known := sql.ConstantOf(c.Args[2])
	rewrite := regexp.MustCompile(`\$[$\d]|[$\\\d]`).ReplaceAllStringFunc(written.Text, func(mark string) string {
		if len(mark) == 1 || mark == "$$" {
			return `\` + mark[:1]
		}
		known = known && int(mark[1]-'0') <= tree.MaxCap()
		return mark
	})
	switch {
	case !known:
		return refused(c, "with a replacement that is not a constant")
	case mayBeEmpty(tree): // Java also replaces an empty match that follows another
		return refused(c, "with a pattern that may match nothing")
	}
	return measured(c.Scope, fmt.Sprintf("regexp_replace(%s, %s, %s)", c.Args[0], pattern, quoted(rewrite)), schema.MaxTextBytes+1)
}

func mayBeEmpty(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch:
		return false
	case syntax.OpConcat:
		return !slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return !mayBeEmpty(sub) })
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(tree.Sub, mayBeEmpty)
	case syntax.OpRepeat:
		return tree.Min == 0 || mayBeEmpty(tree.Sub[0])
	}
	return true
}

// repeatsOddly reports whether a pattern has a repetition whose extent or groups Java may settle otherwise.
func repeatsOddly(tree *syntax.Regexp) bool {
	repeats := tree.Op == syntax.OpStar || tree.Op == syntax.OpPlus || tree.Op == syntax.OpRepeat
	return repeats && (mayBeEmpty(tree.Sub[0]) || tree.MaxCap() > 0) || slices.ContainsFunc(tree.Sub, repeatsOddly)
}

// matching returns the regular expression of a text, which is also sound within a class.
func matching(literal string) string {
	var pattern strings.Builder
	for _, r := range literal {
		if r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z' || strings.ContainsRune(` ,;"`, r) {
			pattern.WriteRune(r)
		} else {
			fmt.Fprintf(&pattern, `\x{%x}`, r)
		}
	}
	return pattern.String()
}

var javaAtoms = map[syntax.Op]string{
	syntax.OpNoMatch: "(?!)", syntax.OpAnyChar: "(?s:.)", syntax.OpAnyCharNotNL: `[^\n]`,
	syntax.OpBeginText: `\A`, syntax.OpEndText: `\z`, syntax.OpBeginLine: `(?:\A|(?<=\n))`, syntax.OpEndLine: `(?![^\n])`,
	syntax.OpWordBoundary: `(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))`, syntax.OpNoWordBoundary: `(?:(?<=\w)(?=\w)|(?<!\w)(?![\w\x{dc00}-\x{dfff}]))`,
}

func inJava(tree *syntax.Regexp) string {
	subs := make([]string, len(tree.Sub))
	for i, sub := range tree.Sub {
		subs[i] = inJava(sub)
	}
	switch tree.Op {
	case syntax.OpLiteral:
		return literalInJava(tree)
	case syntax.OpCharClass:
		return classInJava(tree.Rune)
	case syntax.OpCapture:
		return "(" + subs[0] + ")"
	case syntax.OpConcat:
		return strings.Join(subs, "")
	case syntax.OpAlternate:
		return "(?:" + strings.Join(subs, "|") + ")"
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		return repetitionInJava(tree, subs[0])
	}
	return javaAtoms[tree.Op]
}

func literalInJava(tree *syntax.Regexp) string {
	if tree.Flags&syntax.FoldCase == 0 {
		return matching(string(tree.Rune))
	}
	var pattern strings.Builder
	for _, r := range tree.Rune {
		cases := []rune{r}
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			cases = append(cases, other)
		}
		pattern.WriteString("[" + matching(string(cases)) + "]")
	}
	return pattern.String()
}

func classInJava(bounds []rune) string {
	if len(bounds) == 0 {
		return javaAtoms[syntax.OpNoMatch]
	}
	var class strings.Builder
	for pair := range slices.Chunk(bounds, 2) {
		if pair[1] < utf8.RuneSelf {
			class.WriteString(matching(string(pair[0])) + "-" + matching(string(pair[1])))
		} else {
			fmt.Fprintf(&class, `\x{%x}-\x{%x}`, pair[0], pair[1])
		}
	}
	return "[" + class.String() + "]"
}

func repetitionInJava(tree *syntax.Regexp, sub string) string {
	if inner := tree.Sub[0].Op; inner != syntax.OpCharClass && inner != syntax.OpAnyCharNotNL && inner != syntax.OpCapture {
		sub = "(?:" + sub + ")"
	}
	times := map[syntax.Op]string{syntax.OpStar: "*", syntax.OpPlus: "+", syntax.OpQuest: "?"}[tree.Op]
	if tree.Op == syntax.OpRepeat {
		times = strings.Replace(fmt.Sprintf("{%d,%d}", tree.Min, tree.Max), "-1", "", 1)
	}
	if tree.Flags&syntax.NonGreedy != 0 {
		times += "?"
	}
	return sub + times
}
