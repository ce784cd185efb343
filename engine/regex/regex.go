// Package regex finds matches as package regexp does, but with a table lookup for each byte where it can.
// That package has no DFA, and takes some twenty times as long.
package regex

import (
	"regexp"
	"regexp/syntax"
	"unicode/utf8"
)

// Matcher is one goroutine's use of a pattern.
type Matcher struct {
	*regexp.Regexp
	dfa     *dfa // nil until the pattern has been used enough to repay it
	uses    int
	matches []int
}

const usesBeforeDFA = 8

// Compile reads a pattern in RE2's syntax.
func Compile(pattern string) (*Matcher, error) {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	return &Matcher{Regexp: re}, nil
}

func (m *Matcher) ready() bool {
	if m.uses++; m.uses == usesBeforeDFA {
		tree, _ := syntax.Parse(m.String(), syntax.Perl) // as regexp.Compile has done
		program, _ := syntax.Compile(tree.Simplify())
		m.dfa = newDFA(program)
	}
	return m.dfa != nil && !m.dfa.full
}

// Find returns where matches start and end, in pairs: the first alone, or all. They last until the next call.
func (m *Matcher) Find(s []byte, all bool) []int {
	if m.matches = m.matches[:0]; m.ready() && m.findByDFA(s, all) {
		return m.matches
	}
	limit := 1
	if m.matches = m.matches[:0]; all {
		limit = -1
	}
	for _, match := range m.FindAllIndex(s, limit) {
		m.matches = append(m.matches, match...)
	}
	return m.matches
}

// findByDFA tries each place in turn. That could take quadratic time, so it gives up after a few passes' worth of bytes.
func (m *Matcher) findByDFA(s []byte, all bool) bool {
	budget, previousEnd := 8*len(s)+64, -1
	for start := 0; ; {
		if start = m.dfa.skip(s, start); start > len(s) {
			return true
		}
		end, reached := m.dfa.run(s, start)
		if budget -= reached - start + 1; budget < 0 || m.dfa.full {
			return false
		}
		// An empty match does not count just after another.
		if end > start || end == start && start != previousEnd {
			if m.matches, previousEnd = append(m.matches, start, end), end; !all {
				return true
			}
		}
		_, size := utf8.DecodeRune(s[start:])
		start = max(end, start+max(size, 1))
	}
}
