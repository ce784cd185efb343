package infer

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclwrite"
)

// comment keeps users' text from ending it, or from driving a terminal.
func comment(text string) string {
	return strings.TrimSpace("# "+strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)) + "\n"
}

func (r *Result) render() (text string) {
	for _, note := range r.Notes {
		text += comment(note)
	}
	if text != "" {
		text += comment("")
	}
	for line := range strings.Lines(string(hclwrite.Format([]byte(r.sourceBlock(""))))) {
		text += comment(line)
	}
	return text + string(hclwrite.Format([]byte(r.schemaBlock())))
}

func (r *Result) sourceBlock(more string) string {
	if !r.ownColumns {
		more = "schema = schema." + r.Name + "\n" + more
	}
	return fmt.Sprintf("source %q %q {\n%s%s}\n", r.Kind, r.Name, linesOf(r.Settings), more)
}

func (r *Result) schemaBlock() string {
	var block strings.Builder
	fmt.Fprintf(&block, "schema %q {\n", r.Name)
	wasApart := false
	for n, c := range r.Columns {
		attributes := linesOf(append(texts("header", c.Header, "format", c.Format), c.Settings...))
		isApart := c.Note != "" || attributes != ""
		if n > 0 && (isApart || wasApart) {
			block.WriteString("\n")
		}
		if wasApart = isApart; c.Note != "" {
			block.WriteString(comment(c.Note))
		}
		if attributes != "" {
			fmt.Fprintf(&block, "column %q {\ntype = %s\n%s}\n", c.Name, c.Type, attributes)
		} else {
			fmt.Fprintf(&block, "%s = %s\n", c.Name, c.Type)
		}
	}
	return block.String() + "}\n"
}

func linesOf(settings []Setting) (lines string) {
	for _, s := range settings {
		lines += s.String()
	}
	return lines
}
