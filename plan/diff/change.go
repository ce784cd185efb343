// Package diff compares the plans of two versions of a project, and says what each change does to the data.
package diff

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/partita-etl/partita/plan/lineage"
	"github.com/partita-etl/partita/schema/lazy"
)

// Class is how much a change can matter. A greater one matters more.
type Class uint8

// The classes.
const (
	Performance Class = iota
	Additive
	ChangesRows
	Breaking
)

func (c Class) String() string {
	return [...]string{"performance only", "additive", "changes rows", "breaking"}[c]
}

// MarshalText implements encoding.TextMarshaler.
func (c Class) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// Change is one difference.
type Change struct {
	Class   Class   `json:"class"`
	Where   string  `json:"where,omitempty"` // a stage, a step or an environment
	What    string  `json:"what"`
	Words   []Words `json:"words,omitempty"`
	Weakens bool    `json:"weakens_checks,omitempty"`

	At      hcl.Range        `json:"-"`
	touches []lineage.Column // in the later version, without their job
}

// Words is a run of a text that is the same in both versions, or is in only one.
type Words struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
}

// Kind says which version has something.
type Kind string

// The kinds. An affected job is the same, but reads what has changed.
const (
	Same     Kind = "same"
	Added    Kind = "added"
	Removed  Kind = "removed"
	Changed  Kind = "changed"
	Affected Kind = "affected"
)

var word = lazy.Regexp(`[\pL\pN_]+(\.\pN+)?|[<>=!&|?]+|\s+|.`)

// byWord compares two texts. Each distinct word is given a rune, so that none is cut in two.
func byWord(before, after string) (runs []Words) {
	var words []string
	const firstRune = 0x10000 // past the surrogates, which a string cannot hold
	encode := func(text string) (encoded []rune) {
		for _, w := range word().FindAllString(text, -1) {
			i := slices.Index(words, w)
			if i < 0 {
				i, words = len(words), append(words, w)
			}
			encoded = append(encoded, rune(firstRune+i))
		}
		return encoded
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0 // so that the result does not depend on the machine
	for _, d := range differ.DiffMainRunes(encode(before), encode(after), false) {
		run := Words{Kind: map[diffmatchpatch.Operation]Kind{diffmatchpatch.DiffEqual: Same, diffmatchpatch.DiffInsert: Added, diffmatchpatch.DiffDelete: Removed}[d.Type]}
		for _, r := range d.Text {
			run.Text += words[r-firstRune]
		}
		runs = append(runs, run)
	}
	return runs
}

// paired calls f for each item of two lists, with nil where the other has none of its name. Those that are gone come first.
func paired[T any](before, after []T, name func(T) string, f func(was, is *T)) {
	index := func(items []T) map[string]*T {
		byName := map[string]*T{}
		for i, item := range items {
			byName[name(item)] = &items[i]
		}
		return byName
	}
	earlier, later := index(before), index(after)
	for i, item := range before {
		if later[name(item)] == nil {
			f(&before[i], nil)
		}
	}
	for i, item := range after {
		f(earlier[name(item)], &after[i])
	}
}
