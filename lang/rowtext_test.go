package lang

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func valueOf(t *testing.T, source string) (*Module, *RowText) {
	t.Helper()
	m := mustLoad(t, files{"f.hcl": source}.fs())
	if problems := messages(append(m.AllSyntax(), m.Functions.All[0].Diagnostics...)); problems != nil {
		t.Fatal(problems)
	}
	return m, &m.Functions.All[0].Value
}

// Each case has the word wrong once. Its place is counted from the file's own text, in code points.
func TestRangeInsideARowExpression(t *testing.T) {
	for name, value := range map[string]string{
		"plain":             `"a + wrong"`,
		"first":             `"wrong + a"`,
		"escapes":           `"'\"\\\t\n' + wrong + '\"'"`,
		"unicode escapes":   `"'\u0141\U0001F600' + wrong"`,
		"multi-byte":        `"'Łódź 東京 😀' + wrong"`,
		"combining":         "\"'e\u0301 a\u0328' + wrong\"",
		"escaped combining": `"'e\u0301' + wrong"`,
		"escaped template":  `"'$${a} %%{b}' + wrong"`,
		"lone signs":        `"'$ $$ 5% %%' + wrong"`,
		"heredoc":           "<<EOT\na +\n  '\\n Ł' + wrong\nEOT",
		"flush heredoc":     "<<-EOT\n    a +\n\n      'Ł' + wrong\n    EOT",
		"flush at start":    "<<-EOT\n    a +\n    wrong\n    EOT",
		"flush with tabs":   "<<-EOT\n\t\ta +\n\t\t\t'$${' + wrong\n\t\tEOT",
	} {
		for form, spell := range map[string]func(string) string{
			"LF":   func(s string) string { return s },
			"CRLF": func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
			"BOM":  func(s string) string { return "\ufeff" + s },
		} {
			t.Run(name+" "+form, func(t *testing.T) {
				source := "function \"f\" {\n  returns = string\n  value = " + value + "\n}\n"
				before, _, _ := strings.Cut(source, "wrong")
				line, column := strings.Count(before, "\n")+1, utf8.RuneCountInString(before[strings.LastIndex(before, "\n"):])
				m, text := valueOf(t, spell(source))
				lead, _, _ := strings.Cut(text.Text, "wrong")
				from := utf8.RuneCountInString(lead)
				at := text.Range(from, from+len("wrong"))
				equal(t, fmt.Sprintf("f.hcl:%d,%d-%d wrong", line, column, column+5), fmt.Sprintf("%s %s", at, m.source(at)))
			})
		}
	}
}

func TestARangeCoversAWholeEscape(t *testing.T) {
	m, text := valueOf(t, "function \"f\" {\n  returns = string\n  value = \"a + \\\"\\u0141\\\"\"\n}\n")
	equal(t, `a + "Ł"`, text.Text)
	equal(t, `\"\u0141\"`, string(m.source(text.Range(4, 7))))
}

func TestABOMTakesNoColumn(t *testing.T) {
	m := mustLoad(t, files{"f.hcl": "\ufeff" + `function "f" { value = "a + wrong" }`}.fs())
	f := m.Functions.All[0]
	equal(t, "f.hcl:1,10-13", f.At.String())
	equal(t, "f.hcl:1,29-34", f.Value.Range(4, 9).String())
	equal(t, "wrong", string(m.source(f.Value.Range(4, 9))))
}

func TestTheTextOfARowExpression(t *testing.T) {
	for value, want := range map[string]string{
		`""`:   "",
		`1.50`: "1.50",
		`"'\"\\\t\r\n\U0001F600 $${a} %%{b} $$'"`: "'\"\\\t\r\n😀 ${a} %{b} $$'",
		"\"'e\u0301'\"":                     "'e\u0301'",    // strings compare by bytes, so it must not be composed
		"<<EOT\r\n`a\r\n b\\n`\r\nEOT\r":    "`a\n b\\n`\n", // a checkout that converts line ends must not change a job
		"<<-EOT\n    `a\n\n      b`\n  EOT": "`a\n\n  b`\n",
		"<<EOT\nEOT":                        "",
	} {
		_, text := valueOf(t, "function \"f\" {\n  returns = string\n  value = "+value+"\n}\n")
		equal(t, want, text.Text)
	}
}
