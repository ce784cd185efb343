// Package lazy keeps what few commands need from costing every command's start.
package lazy

import (
	"regexp"
	"sync"
	"testing"
)

// Regexp compiles a pattern when it is first used. Tests compile it at once, so that they find a wrong one.
func Regexp(pattern string) func() *regexp.Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	if testing.Testing() {
		compiled()
	}
	return compiled
}
