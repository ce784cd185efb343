package lang

import (
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// NameFor returns the name that another tool's becomes: each character that ours cannot have is an underscore.
func NameFor(foreign string) string {
	const longest = 200 // it may name a file too
	name := strings.Map(func(r rune) rune {
		if r == '-' || r < unicode.MaxASCII && unicode.IsDigit(r) || unicode.IsLetter(r) && (r < unicode.MaxASCII || hclsyntax.ValidIdentifier(string(r))) {
			return r
		}
		return '_'
	}, strings.TrimSpace(foreign[:min(len(foreign), longest)]))
	if name == "" || strings.ContainsAny(name[:1], "-0123456789") {
		return "_" + name
	}
	return name
}
