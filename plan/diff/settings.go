package diff

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang"
)

// settingChange is a difference in what a block says. One of its sides may be nil.
type settingChange struct {
	Change
	was, is *lang.Written
}

func (c settingChange) setting() *lang.Written { return cmp.Or(c.is, c.was) }

// forSpeed is the settings on which no row depends.
var forSpeed = []string{"partitions", "sparse", "split_by", "connections", "save", "timeout", "retries", "retry_delay", "parallel"}

// compareSettings leaves out those of some names.
func compareSettings(before, after []lang.Written, ignored ...string) (changes []settingChange) {
	paired(before, after, lang.Written.Path, func(was, is *lang.Written) {
		c := settingChange{was: was, is: is}
		w := c.setting()
		c.Change = Change{Class: ChangesRows, What: strings.Replace(w.Path(), "columns ", "the column ", 1), At: w.At}
		isColumn := isColumn(w) && !strings.HasPrefix(w.Within[len(w.Within)-1], "column ")
		switch {
		case !isColumn && (w.Name == "description" || slices.Contains(ignored, w.Name)):
			return
		case was != nil && is != nil:
			if was.Value == is.Value {
				return
			} else if c.Words = byWord(was.Text, is.Text); was.Text == is.Text {
				c.Words = byWord(was.Value, is.Value)
			}
		case w.Name == "" && slices.ContainsFunc(slices.Concat(before, after), func(inner lang.Written) bool {
			return inner.Name != "" && slices.Equal(inner.Within, w.Within)
		}), slices.Equal(w.Within, []string{"uses"}):
			return // its settings tell of it
		case w.Value == "" && w.Name != "":
			return
		case was == nil:
			c.What, c.Words = c.What+" is new", byWord("", is.Text)
		default:
			c.What, c.Words = c.What+" is gone", byWord(was.Text, "")
		}
		if c.Weakens = !isColumn && weakens(c); !isColumn && slices.Contains(forSpeed, w.Name) {
			c.Class = Performance
		} else if within(w, "waive ") {
			c.Class = Additive
		}
		changes = append(changes, c)
	})
	if was, is := blocksOf(before, after), blocksOf(after, before); was != is {
		changes = append(changes, settingChange{Change: Change{Class: ChangesRows, What: "the order of its blocks", Words: byWord(was, is)}, is: &lang.Written{}})
	}
	return changes
}

func within(w *lang.Written, kind string) bool {
	return len(w.Within) > 0 && strings.HasPrefix(w.Within[len(w.Within)-1], kind)
}

// isColumn reports whether a setting is part of one column's definition.
func isColumn(w *lang.Written) bool { return within(w, "column") || within(w, "schema") }

// blocksOf lists those whose order matters, among the ones that both versions have.
func blocksOf(own, other []lang.Written) string {
	var paths []string
	for _, w := range own {
		if w.Name == "" && !within(&w, "waive ") && !isColumn(&w) && slices.ContainsFunc(other, func(o lang.Written) bool { return o.Path() == w.Path() }) {
			paths = append(paths, w.Path())
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(strings.Fields(a)[0], strings.Fields(b)[0]) })
	return strings.Join(paths, ", ")
}

// weakens reports whether a bad row, or a failure, could now pass with less notice.
func weakens(c settingChange) bool {
	var was, is string
	if c.was != nil {
		was = c.was.Value
	}
	if c.is != nil {
		is = c.is.Value
	}
	strictness := func(action string) int { return map[string]int{"": 2, "fail": 2, "reject": 1}[action] }
	switch w := c.setting(); {
	case within(w, "waive "):
		return c.was == nil
	case within(w, "reject "):
		return c.is == nil
	case w.Name == "on_reject" || w.Name == "on_miss" || w.Name == "on_multiple" || w.Name == "on_difference":
		return strictness(is) < strictness(was)
	case w.Name == "max_rejects":
		a, _ := new(big.Rat).SetString(strings.TrimSuffix(was, "%"))
		b, _ := new(big.Rat).SetString(strings.TrimSuffix(is, "%"))
		return a != nil && (b == nil || strings.HasSuffix(was, "%") != strings.HasSuffix(is, "%") || b.Cmp(a) > 0)
	case w.Name == "allow_empty" || w.Name == "allow_failure":
		return is == "true"
	case w.Name == "manifest" || w.Name == "strict" || w.Name == "promoted_from":
		return is == "" || strings.TrimSpace(is) == "false"
	}
	return false
}
