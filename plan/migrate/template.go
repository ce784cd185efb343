package migrate

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema/lazy"
)

// template is a property's text, in which DataStage replaces each #NAME#.
type template []piece

// piece is some text, or else a value.
type piece struct {
	text  string
	value value
}

func (p piece) isText() bool { return p.value.text == "" }

var reference = lazy.Regexp(`#([\pL_$][\pL\pN_$]*(?:\.[\pL_$][\pL\pN_$]*)?|[\pL_][\pL\pN_ ]*\.[\pL_$][\pL\pN_$]*)#`)

// template resolves a text's references. One that names nothing is a gap.
func (s *site) template(text string) (t template) {
	t = s.templateWithSecrets(text)
	for i, p := range t {
		if parameter := p.value.parameter; parameter != nil {
			t[i].value = s.use(parameter)
		} else if strings.Contains(p.text, datastage.Removed) {
			s.gap("a password stood in this text", text)
		}
	}
	return t
}

// templateWithSecrets is template where passwords are dealt with. Their parameters are not read.
func (s *site) templateWithSecrets(text string) (t template) {
	for text != "" {
		at := reference().FindStringSubmatchIndex(text)
		if at == nil {
			return append(t, piece{text: text})
		}
		if at[0] > 0 {
			t = append(t, piece{text: text[:at[0]]})
		}
		t, text = append(t, s.piece(text[at[2]:at[3]])), text[at[1]:]
	}
	return t
}

// invocationID is the parameter that tells a job's instances apart.
const invocationID = datastage.InvocationID

func (s *site) piece(name string) piece {
	if p := s.parameter(name); p != nil && p.secret() {
		return piece{value: value{text: p.reference(), parameter: p}}
	}
	v := s.named(name)
	if _, isMacro := macros[strings.ToLower(name)]; isMacro && v.bare == "" && !v.fixed() && s.Kind != datastage.Sequence {
		s.find("%s is not known before a job starts, so it is a parameter", name)
		v = s.use(s.declare(datastage.Parameter{Name: name, Default: fromEnv}))
	}
	switch {
	case v.problem != "":
		s.gap(v.problem, "#"+name+"#")
		return piece{text: "#" + name + "#"}
	case v.fixed() && v.e.Type.IsString():
		return piece{text: v.e.Value.Text}
	case v.bare == "" && s.hoist != nil:
		v = s.hoist(v)
	}
	return piece{value: v}
}

// constant returns the text of a template that has no values.
func (t template) constant() (text string, ok bool) {
	for _, p := range t {
		if text += p.text; !p.isText() {
			return "", false
		}
	}
	return text, true
}

// String spells it as an HCL expression.
func (t template) String() string {
	if len(t) == 1 && !t[0].isText() {
		return t[0].value.bare
	}
	text, pending := "", ""
	for _, p := range t {
		if pending += p.text; !p.isText() {
			text, pending = text+escape(pending, true)+"${"+p.value.bare+"}", ""
		}
	}
	return `"` + text + escape(pending, false) + `"`
}

// need marks its parameters as ones that cannot be empty.
func (t template) need() template {
	for _, p := range t {
		if p.value.parameter != nil {
			p.value.parameter.needed = true
		}
	}
	return t
}

// readsOwn reports whether it reads anything but parameter sets.
func (t template) readsOwn() bool {
	return slices.ContainsFunc(t, func(p piece) bool { return !p.isText() && (p.value.parameter == nil || p.value.parameter.set == nil) })
}

var numeral = lazy.Regexp(`^-?\d+(\.\d+)?$`)

// amount translates a property that is a number, or a parameter that gives one.
func (s *site) amount(text string) string {
	t := s.template(strings.TrimSpace(text)).need()
	switch written, isConstant := t.constant(); {
	case !isConstant:
		return t.String()
	case written == "" || numeral().MatchString(written):
		return written
	}
	s.gap("a number is expected, not "+oneLine(text), text)
	return ""
}
