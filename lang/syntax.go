package lang

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema/lazy"
)

// slips are those that HCL's own messages do not explain, by the text from where it stumbles, or by the whole line.
var slips = []struct {
	from, line func() *regexp.Regexp
	fix        string
}{
	{from: lazy.Regexp(`^\\`), fix: `Write a path with forward slashes. Any other backslash is doubled, as \\.`},
	{from: lazy.Regexp(`^--`), fix: "A comment starts with #."},
	{line: lazy.Regexp(`=\s*"[^"]*[=(, ]"[^"]+"[^"]*"`), fix: "Within a quoted expression, a text goes in single quotes, as in \"region == 'north'\"."},
}

// addSyntax adds a file's syntax errors, and reports whether there are any. Of those on one line, the others only follow from the first.
func addSyntax(diags *diag.List, problems hcl.Diagnostics, source []byte) bool {
	var found diag.List
	found.AddHCL(diag.Syntax, problems)
	found = slices.CompactFunc(found, func(a, b *diag.Diagnostic) bool { return a.Range.Start.Line == b.Range.Start.Line })
	for _, d := range found {
		at := min(d.Range.Start.Byte, len(source))
		start := bytes.LastIndexByte(source[:at], '\n') + 1
		line, _, _ := bytes.Cut(source[start:], []byte("\n"))
		for _, slip := range slips {
			if slip.from != nil && slip.from().Match(line[at-start:]) || slip.line != nil && slip.line().Match(line) {
				d.Fix = slip.fix
			}
		}
	}
	diags.Add(found)
	return len(found) > 0
}
