package lang

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema/lazy"
)

// SQL is one or more statements, in which references such as param.day stand apart from the text.
type SQL struct {
	Attr
	Statements []Statement
}

// Statement is one statement, without its semicolon.
type Statement struct {
	At    hcl.Range
	Parts []StatementPart
	Words []string // its keywords and names, in lower case and without quotes
}

// StatementPart is some text, or a value.
type StatementPart struct {
	Text  string
	Value *Binding
}

func (*SQL) typeName() string { return "SQL" }

func (q *SQL) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	items, problems := hcl.ExprList(e)
	if problems.HasErrors() {
		items = []hcl.Expression{e}
	}
	before := len(*d.Diags)
	for _, item := range items {
		var text RowText
		if text.decodeAs(d, item, "SQL", "Write param.NAME, with no quotes around it: it is bound as a value or, if its type is identifier, quoted as a name.") {
			q.Statements = append(q.Statements, d.statements(&text)...)
		}
	}
	if len(q.Statements) == 0 && len(*d.Diags) == before {
		d.Diags.Error(diag.InvalidValue, e.Range(), "this has no statement").WithFix("Write some SQL.")
	}
	return len(*d.Diags) == before
}

// sqlName is a word, or a name in the standard's quotes, SQL Server's or MySQL's.
const sqlName = `(?:[\pL_][\pL\pN_$]*|"(?:""|[^"])*"|\[[\pL_][\pL\pN_ ]*\]|` + "`[^`]*`)"

var withoutQuotes = strings.NewReplacer(`"`, "", "[", "", "]", "", "`", "")

var (
	sqlBlank       = lazy.Regexp(`^(?s:\s+|--[^\n]*|/\*.*?\*/)`)
	sqlString      = lazy.Regexp(`^(?s:[eE]'(?:\\.|''|[^'\\])*'|'(?:''|[^'])*')`)
	sqlDollarQuote = lazy.Regexp(`^\$(?:[\pL_][\pL\pN_]*)?\$`)
	sqlWord        = lazy.Regexp(`^` + sqlName + `(?:\.` + sqlName + `)*(?:\["[^"]*"\])?`)
	quotedValue    = lazy.Regexp(`^'param(\.\w+)+'$`)
)

// sqlToken returns what a text starts with: a blank or a comment, a string, a dotted name, or else one character.
func sqlToken(text string) (token string, blank, word bool) {
	if token = sqlBlank().FindString(text); token != "" {
		return token, true, false
	}
	if token = sqlString().FindString(text); token != "" {
		return token, false, false
	}
	if tag := sqlDollarQuote().FindString(text); tag != "" {
		if inside, _, closed := strings.Cut(text[len(tag):], tag); closed {
			return tag + inside + tag, false, false
		}
	}
	if token = sqlWord().FindString(text); token != "" {
		return token, false, true
	}
	_, size := utf8.DecodeRuneInString(text)
	return text[:size], false, false
}

// statements cuts a text at its semicolons, and resolves its references.
func (d *Decoder) statements(source *RowText) (all []Statement) {
	var s Statement
	from, at, depth := -1, 0, 0
	end := func() {
		if from >= 0 {
			s.At = source.Range(from, at)
			all = append(all, s)
		}
		s, from, depth = Statement{}, -1, 0
	}
	for rest := source.Text; rest != ""; {
		token, blank, word := sqlToken(rest)
		length := utf8.RuneCountInString(token)
		if !blank && token != ";" && from < 0 {
			from = at
		}
		switch path := sqlPath(token); {
		case token == ";" && depth == 0:
			end()
		case word && len(path) > 1 && d.Scope.Knows(path[0]):
			s.addValue(d.Scope.Lookup(path, source.Range(at, at+length), d.Diags))
		case quotedValue().MatchString(token):
			d.Diags.Error(diag.InvalidValue, source.Range(at, at+length), "in quotes, this is only text").WithFix("Write %s, and it is bound as a value.", strings.Trim(token, "'"))
		case from >= 0:
			if s.addText(token); word {
				s.Words = append(s.Words, strings.ToLower(withoutQuotes.Replace(token)))
				depth += s.nesting(token)
			}
		}
		rest, at = rest[len(token):], at+length
	}
	end()
	return all
}

// sqlPath returns the parts of a.b or of a.b["c.d"].
func sqlPath(token string) []string {
	names, key, indexed := strings.Cut(token, `["`)
	path := strings.Split(names, ".")
	if indexed {
		path = append(path, strings.TrimSuffix(key, `"]`))
	}
	return path
}

func (s *Statement) addText(text string) {
	if last := len(s.Parts) - 1; last >= 0 && s.Parts[last].Value == nil {
		s.Parts[last].Text += text
	} else {
		s.Parts = append(s.Parts, StatementPart{Text: text})
	}
}

func (s *Statement) addValue(b *Binding) {
	if b == nil {
		return
	}
	if s.Parts = append(s.Parts, StatementPart{Value: b}); b.Parameter.Type.Identifier && b.Known() {
		s.Words = append(s.Words, strings.ToLower(b.Value.Text))
	} else {
		s.Words = append(s.Words, "param."+b.Name)
	}
}

// nesting follows the body of a trigger or a routine, whose own semicolons do not end the statement.
func (s *Statement) nesting(word string) int {
	switch word = strings.ToLower(word); {
	case s.Words[0] != "create" || !slices.ContainsFunc(s.Words, func(w string) bool { return w == "trigger" || w == "atomic" }):
		return 0
	case word == "begin" && slices.Contains(s.Words, "trigger"), word == "atomic", word == "case" && slices.Contains(s.Words, "begin"):
		return 1
	case word == "end" && slices.Contains(s.Words, "begin"):
		return -1
	}
	return 0
}

// Script is a shell's commands, just as they are written.
type Script struct{ RowText }

func (*Script) typeName() string { return "script" }

func (s *Script) decode(d *Decoder, e hcl.Expression, _ Setting) bool {
	return s.decodeAs(d, e, "a script", `Pass the value in env, and read it as "$NAME". For the shell's own ${NAME}, write $${NAME}.`)
}
