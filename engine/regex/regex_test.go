package regex

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func randomPattern(r *rand.Rand, depth int) string {
	atoms := []string{"a", "b", "é", "1", " ", ".", "(?s:.)", "[ab]", "[^a]", `\d`, `\pL`, `\n`, "(?i:k)", "(?i:É)", "^", "$", "(?m:^)", "(?m:$)", `\b`, `\B`, ""}
	if depth == 0 {
		return atoms[r.IntN(len(atoms))]
	}
	a, b := randomPattern(r, r.IntN(depth)), randomPattern(r, depth-1)
	repeats := []string{"*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}"}
	return []string{a + b, b + a, "(?:" + a + "|" + b + ")", "(" + b + ")" + repeats[r.IntN(len(repeats))]}[r.IntN(4)]
}

func expectAsRegexp(t *testing.T, m *Matcher, s string) {
	t.Helper()
	want := slices.Concat(m.FindAllStringIndex(s, -1)...)
	if got := m.Find([]byte(s), true); !slices.Equal(got, want) {
		t.Fatalf("%s in %q: got %v, want %v", m, s, got, want)
	}
	if got, want := m.Find([]byte(s), false), m.FindStringIndex(s); !slices.Equal(got, want) {
		t.Fatalf("the first %s in %q: got %v, want %v", m, s, got, want)
	}
}

func TestMatchesAreThoseOfPackageRegexp(t *testing.T) {
	r, pieces := rand.New(rand.NewPCG(1, 1)), []string{"a", "a", "b", "é", "É", "1", " ", "\n", "K", "\u212a", "😀", "\xff", "\xe2\x82"}
	for range 5000 {
		m, err := Compile(randomPattern(r, 1+r.IntN(5)))
		if err != nil {
			t.Fatal(err)
		}
		for range 30 {
			var s string
			for range r.IntN(10) {
				s += pieces[r.IntN(len(pieces))]
			}
			expectAsRegexp(t, m, s)
		}
		if m.dfa == nil || m.dfa.full {
			t.Fatalf("%s did not run as a DFA", m)
		}
	}
}

func TestCostlyPatternsAreLeftToPackageRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	exploding, _ := Compile("[ab]*a[ab]{12}")
	for range 100 {
		expectAsRegexp(t, exploding, strings.Map(func(rune) rune { return 'a' + r.Int32N(2) }, strings.Repeat(".", 60)))
	}
	if !exploding.dfa.full {
		t.Error("the states were not limited")
	}
	quadratic, _ := Compile("a*b")
	for range usesBeforeDFA {
		expectAsRegexp(t, quadratic, "aab")
	}
	if quadratic.findByDFA([]byte(strings.Repeat("a", 1000)), true) {
		t.Error("the search was not cut short")
	}
}
