package datastage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/schema/lazy"
)

// Removed stands where a password stood.
const Removed = "<password removed>"

const passwordValue = `("[^"#$\n][^"\n]*"|'[^'#$\n][^'\n]*'|[^\s"'#$;,&:=)][^\s"';,&)]*)`

var (
	passwordName       = lazy.Regexp(`(?i:password|passwd|passwrd|passphrase|pwd|pswd|psw$|(^|[\W_])pass_?\d*$|secret($|_?key|_?access)|token$|credentials?$|certificate$|securityinfo|(access|api|private|account|storage|shared|sas)_?key)|Pass\d*$`)
	parameterReference = lazy.Regexp(`^#[^#]+#$`)
	passwordInText     = lazy.Regexp(`(?i)()\{\w+enc\}[\w+/=]*|((?:password|passwd|pwd|secret|token|api_?key)\w*["']?\s*[=:]\s*|\s--?(?:password|passwd|pwd|pw)\s+|identified\s+by\s+|` +
		`\buser\s+\S+\s+using\s+|\.logon\s+[^\s,]+\s*,\s*|\b(?:mysql\w*|sshpass|sqlcmd|isql|bcp)\b[^\n|;]*?\s-p\s*|\bcurl\b[^\n|;]*?\s(?:-u|--user)\s*["']?[^\s:]+:)` + passwordValue +
		`|(://[^/@:\s]*:|\b(?:sqlplus|sqlldr|expdp|impdp|connect)\s+(?:-\w+\s+)*(?:userid=)?["']?[\w#$.]+/|jdbc:oracle:\w+:\w+/)[^@\s#$/"'][^@\s"']*`)
)

// IsReference reports whether a text is nothing but a parameter.
func IsReference(text string) bool { return parameterReference().MatchString(text) }

var nameWords = []string{"pass", "pw", "psw", "secret", "token", "credential", "certificate", "securityinfo", "key"}

// NamesPassword reports whether a property or a parameter is one, by its name.
func NamesPassword(name string) bool {
	name = name[strings.LastIndexAny(name, "/.")+1:]
	lower := strings.ToLower(name) // the pattern is slow, and most names have none of its words
	return slices.ContainsFunc(nameWords, func(word string) bool { return strings.Contains(lower, word) }) && passwordName().MatchString(name)
}

// ProjectDefault stands for the value that DataStage's project gives a parameter.
const ProjectDefault = "$PROJDEF"

// Shorter passwords are too often also the name of a user, a schema or a table.
const distinctive = 8

// take notes a password, and returns what stands for it.
func (e *Export) take(password string) string {
	if strings.TrimSpace(password) == "" || IsReference(password) || password == ProjectDefault || password == "$ENV" || password == "0" || password == "false" {
		return password
	}
	if plain := password[strings.IndexByte(password, '}')+1:]; len(plain) >= distinctive && plain != Removed {
		e.passwords = append(e.passwords, plain)
	}
	return Removed
}

// withoutPasswords removes what looks like one from a command, a URL, SQL or a comment.
func withoutPasswords(text string) string {
	if !strings.ContainsAny(text, " {=:") || len(text) < len("pwd=x") {
		return text
	}
	lower := strings.ToLower(text) // the pattern is slow, and most texts have none of its words
	if !slices.ContainsFunc(passwordWords, func(word string) bool { return strings.Contains(lower, word) }) {
		return text
	}
	return passwordInText().ReplaceAllString(strings.ReplaceAll(text, Removed, "#\x00#"), "${1}${2}${4}#\x00#")
}

var passwordWords = []string{"enc}", "pass", "pw", "secret", "token", "api", "identified", "using", ".logon", "sql", "bcp", "curl", "://", "expdp", "impdp", "connect", "jdbc:"}

// cleaner takes the passwords out of an export: first those that are stated as such, and then any copies of them.
type cleaner struct {
	*Export
	copies *strings.Replacer // in the second pass
}

func (e *Export) removePasswords() {
	e.markPasswords()
	cleaner{Export: e}.clean()
	var pairs []string
	slices.SortFunc(e.passwords, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	for _, password := range slices.Compact(e.passwords) {
		pairs = append(pairs, password, Removed)
	}
	if e.passwords = nil; pairs != nil {
		cleaner{e, strings.NewReplacer(pairs...)}.clean()
	}
}

// markPasswords finds the parameters that are used as one, whatever their name and type.
func (e *Export) markPasswords() {
	inSets := map[string]bool{}
	mark := func(parameters []Parameter, used func(name string) bool) {
		for i, p := range parameters {
			if p.Type == String && used(p.Name) {
				parameters[i].Type = Encrypted
			}
		}
	}
	for _, j := range e.Jobs {
		own := map[string]bool{}
		for _, s := range j.Stages {
			for _, p := range slices.Concat(s.Properties, s.Arguments) {
				if name := strings.Trim(p.Value, "# \r\n"); named(p) {
					own[name], inSets[name] = true, true
				}
			}
		}
		mark(j.Parameters, func(name string) bool { return own[name] })
	}
	for _, set := range e.ParameterSets {
		mark(set.Parameters, func(name string) bool { return inSets[set.Name+"."+name] })
	}
}

func (c cleaner) texts(texts ...*string) {
	for _, text := range texts {
		if c.copies != nil {
			*text = c.copies.Replace(*text)
		} else {
			*text = strings.ReplaceAll(withoutPasswords(*text), "#\x00#", Removed)
		}
	}
}

func (c cleaner) properties(ps Properties, isPassword func(Property) bool) {
	for i := range ps {
		if p := &ps[i]; c.copies == nil && !p.Blank() && isPassword(*p) {
			p.Value = c.take(p.Value)
		} else {
			c.texts(&p.Value)
			c.properties(p.Inner, isPassword)
		}
	}
}

func (c cleaner) parameters(parameters []Parameter) {
	for i := range parameters {
		p := &parameters[i]
		if c.copies == nil && (p.Type == Encrypted || p.Type == String && (NamesPassword(p.Name) || withoutPasswords(p.Default) == "#\x00#")) {
			p.Type, p.Default = Encrypted, c.take(p.Default)
		}
		c.texts(&p.Default, &p.Prompt)
	}
}

func (c cleaner) columns(columns []Column) {
	for i := range columns {
		c.expression(&columns[i].Derivation)
		c.texts(&columns[i].Description)
	}
}

// expression cleans only a text's strings, since PASSWORD = x may compare a column.
func (c cleaner) expression(text *string) {
	if strings.ContainsAny(*text, `"'`) {
		*text = quoted().ReplaceAllStringFunc(*text, func(literal string) string {
			inner := literal[1 : len(literal)-1]
			c.texts(&inner)
			return literal[:1] + inner + literal[:1]
		})
	}
}

var quoted = lazy.Regexp(`"[^"]*"|'[^']*'`)

func named(p Property) bool { return NamesPassword(p.Name) }

func (c cleaner) clean() {
	for _, j := range c.Jobs {
		c.texts(&j.Description, &j.Control, &j.Before.Argument, &j.After.Argument)
		for i := range j.Annotations {
			c.texts(&j.Annotations[i])
		}
		c.parameters(j.Parameters)
		for _, s := range j.Stages {
			c.stage(s)
		}
	}
	for _, set := range c.ParameterSets {
		c.texts(&set.Description)
		c.parameters(set.Parameters)
		for _, file := range set.ValueFiles {
			c.properties(file.Values, func(value Property) bool {
				return named(value) || slices.ContainsFunc(set.Parameters, func(p Parameter) bool { return p.Name == value.Name && p.Type == Encrypted })
			})
		}
	}
	for _, table := range c.Tables {
		c.texts(&table.Description)
		c.columns(table.Columns)
	}
	for _, connection := range c.Connections {
		c.texts(&connection.Description)
		c.properties(connection.Properties, named)
	}
	for _, routine := range c.Routines {
		c.texts(&routine.Description, &routine.Code)
	}
}

func (c cleaner) stage(s *Stage) {
	c.texts(&s.Description)
	c.properties(s.Properties, named)
	for i := range s.Arguments {
		a := &s.Arguments[i]
		if literal := strings.TrimSpace(a.Value); c.copies == nil && named(*a) && literal != "" && quoted().FindString(literal) == literal {
			a.Value = `"` + c.take(literal[1:len(literal)-1]) + `"`
		} else if c.expression(&a.Value); strings.Contains(a.Value, "enc}") || s.Type == ContainerUse {
			c.texts(&a.Value)
		}
	}
	for _, variables := range [][]Variable{s.Variables, s.LoopVariables} {
		for i := range variables {
			c.expression(&variables[i].Derivation)
			c.expression(&variables[i].Initial)
		}
	}
	for _, l := range s.Inputs {
		c.properties(l.In, named)
	}
	for _, l := range s.Outputs {
		c.properties(l.Out, named)
		c.columns(l.Columns)
	}
}
