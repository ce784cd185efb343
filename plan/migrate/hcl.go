package migrate

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/partita-etl/partita/schema/lazy"
)

// block is HCL on its way to a file. Attributes come before inner blocks, each in the order that they were added.
type block struct {
	head       string
	comments   []string
	attributes []attribute
	blocks     []*block
	after      []attribute // of the block around it, where their order matters
}

type attribute struct{ name, value, comment string }

func newBlock(kind string, labels ...string) *block {
	for _, label := range labels {
		kind += " " + quote(label)
	}
	return &block{head: kind}
}

func (b *block) add(kind string, labels ...string) *block {
	b.blocks = append(b.blocks, newBlock(kind, labels...))
	return b.blocks[len(b.blocks)-1]
}

// set states an attribute, unless its value is empty.
func (b *block) set(name, value string) *block {
	b.attributes = slices.DeleteFunc(b.attributes, func(a attribute) bool { return a.name == name })
	if value != "" {
		b.attributes = append(b.attributes, attribute{name: name, value: value})
	}
	return b
}

// stated returns an attribute's value, or "".
func (b *block) stated(name string) string {
	if i := slices.IndexFunc(b.attributes, func(a attribute) bool { return a.name == name }); i >= 0 {
		return b.attributes[i].value
	}
	return ""
}

// text states a string, unless it is empty or the default.
func (b *block) text(name, value string, usual ...string) *block {
	if value != "" && !slices.Contains(usual, value) {
		b.set(name, quote(value))
	}
	return b
}

func (b *block) flag(name string, on bool) *block {
	if on {
		b.set(name, "true")
	}
	return b
}

// names states a list, unless it is empty.
func (b *block) names(name string, items []string) *block {
	if len(items) > 0 {
		b.set(name, list(quoteAll(items)))
	}
	return b
}

func (b *block) comment(text string) *block {
	if text = strings.TrimSpace(text); text != "" && !slices.Contains(b.comments, text) {
		b.comments = append(b.comments, text)
	}
	return b
}

func (b *block) String() string {
	var out strings.Builder
	b.write(&out, "")
	return out.String()
}

func (b *block) write(out *strings.Builder, indent string) {
	for i, comment := range b.comments {
		if i > 0 {
			out.WriteString(indent + "#\n")
		}
		for line := range strings.SplitSeq(plainLines(comment), "\n") {
			out.WriteString(indent + strings.TrimSpace("# "+printable(line)) + "\n")
		}
	}
	if len(b.attributes)+len(b.blocks) == 0 {
		out.WriteString(indent + b.head + " {}\n")
		return
	}
	out.WriteString(indent + b.head + " {\n")
	writeAttributes(out, b.attributes, indent+"  ")
	for i, inner := range b.blocks {
		if i > 0 || len(b.attributes) > 0 {
			out.WriteString("\n")
		}
		if inner.write(out, indent+"  "); inner.after != nil {
			out.WriteString("\n")
			writeAttributes(out, inner.after, indent+"  ")
		}
	}
	out.WriteString(indent + "}\n")
}

func writeAttributes(out *strings.Builder, attributes []attribute, indent string) {
	for _, a := range attributes {
		out.WriteString(indent + a.name + " = " + strings.ReplaceAll(a.value, "\n", "\n"+indent))
		if a.comment != "" {
			out.WriteString(" # " + a.comment)
		}
		out.WriteString("\n")
	}
}

func plainLines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' && r != '\n' || r == '\u2028' || r == '\u2029' {
			return ' '
		}
		return r
	}, text)
}

// oneLine shortens a text for a comment or a message.
func oneLine(text string) string {
	const most = 160
	runes := []rune(strings.Join(strings.Fields(printable(text)), " "))
	if len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return string(runes)
}

// escape spells text inside an HCL string, so that none of it is an interpolation, even with one after it.
func escape(text string, beforeInterpolation bool) string {
	var out strings.Builder
	for i, r := range text {
		sign, rest := r == '$' || r == '%', text[min(i+1, len(text)):]
		switch opens := strings.HasPrefix(strings.TrimLeft(rest, "$%"), "{"); {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case r == '\n' || r == '\r' || r == '\t':
			out.WriteString(strings.Trim(fmt.Sprintf("%q", r), "'"))
		case sign && opens && rest[0] == '{' && (i == 0 || !strings.ContainsAny(text[i-1:i], "$%")):
			out.WriteString(string(r) + string(r))
		case unicode.IsControl(r) || sign && (opens || beforeInterpolation && strings.Trim(rest, "$%") == ""):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

func quote(text string) string { return `"` + escape(text, false) + `"` }

func quoteAll(texts []string) (quoted []string) {
	for _, text := range texts {
		quoted = append(quoted, quote(text))
	}
	return quoted
}

var unfitForHeredoc = lazy.Regexp(`[\x00-\x08\x0b-\x1f\x7f]|[$%]{2}\{|(?m)^\s*EOT\s*$`)

// passage spells SQL, a script or an original: as a heredoc if it has several lines.
func passage(text string) string {
	text = strings.TrimSpace(plainLines(text))
	if !strings.Contains(text, "\n") || unfitForHeredoc().MatchString(text) {
		return quote(text)
	}
	return "<<-EOT\n  " + strings.NewReplacer("\n", "\n  ", "${", "$${", "%{", "%%{").Replace(text) + "\nEOT"
}

const lineWidth = 100

// list spells some values, on several lines if they are many.
func list(items []string) string {
	if whole := strings.Join(items, ", "); len(whole) <= lineWidth {
		return "[" + whole + "]"
	}
	text, line := "[", ""
	for _, item := range items {
		if len(line)+len(item) > lineWidth && line != "" {
			text, line = text+"\n "+line, ""
		}
		line += " " + item + ","
	}
	return text + "\n " + line + "\n]"
}

// object spells a map.
func object(entries []attribute) string {
	var parts []string
	for _, e := range entries {
		if plainName().MatchString(e.name) && e.name != "for" {
			parts = append(parts, e.name+" = "+e.value)
		} else {
			parts = append(parts, quote(e.name)+" = "+e.value)
		}
	}
	switch whole := strings.Join(parts, ", "); {
	case parts == nil:
		return ""
	case len(whole) <= lineWidth*3/4:
		return "{ " + whole + " }"
	}
	return "{\n  " + strings.Join(parts, "\n  ") + "\n}"
}

var plainName = lazy.Regexp(`^[A-Za-z_]\w*$`)
