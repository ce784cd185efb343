package oracle

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"
)

// dice makes the generator's choices. Each shrinks toward the first, or toward no.
type dice struct{ t *rapid.T }

var coin = rapid.Bool()

// below is even, where rapid's own integers favour small ones: every stage and function must get its turn.
func (d dice) below(n int) (choice int) {
	width := bits.Len(uint(n-1)) + 2
	for range width {
		if choice *= 2; coin.Draw(d.t, "") {
			choice++
		}
	}
	return choice * n >> width
}

// skewed favours the small, and the ends.
func (d dice) skewed(low, high int) int { return rapid.IntRange(low, high).Draw(d.t, "") }

// oneIn is true about once in n times.
func (d dice) oneIn(n int) bool { return d.below(n) == n-1 }

// maybe gives a setting once in n times.
func (d dice) maybe(n int, setting string) string {
	if d.oneIn(n) {
		return setting
	}
	return ""
}

func pick[T any](d dice, choices ...T) T { return choices[d.below(len(choices))] }

// some returns from one to so many of the choices, or none if there are none.
func some[T any](d dice, most int, choices []T) (chosen []T) {
	choices = slices.Clone(choices)
	for n := 1 + d.below(most); n > 0 && len(choices) > 0; n-- {
		i := d.below(len(choices))
		chosen, choices = append(chosen, choices[i]), slices.Delete(choices, i, i+1)
	}
	return chosen
}

func only[T any](all []T, test func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !test(item) })
}

// quote writes an HCL string.
func quote(text string) string {
	return strings.NewReplacer("${", "$${", "%{", "%%{").Replace(strconv.Quote(text))
}

func list(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// set writes an attribute whose value is a string.
func set(name, value string) string { return name + " = " + quote(value) }

func block(head string, body ...string) string {
	return head + " {\n" + strings.Join(only(body, func(line string) bool { return line != "" }), "\n") + "\n}"
}
