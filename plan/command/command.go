// Package command is what a command step and an external stage share: naming a program so that no value becomes code.
package command

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema/lazy"
)

// Spec is embedded by the spec of whatever runs a program.
type Spec struct {
	Run     lang.Texts     `hcl:"run" doc:"The program and its arguments. No shell reads them."`
	Shell   lang.Script    `hcl:"shell" doc:"In place of run, a script for sh -e. Values reach it only through env."`
	Env     lang.Templates `hcl:"env" doc:"Environment variables to add."`
	Dir     lang.Text      `hcl:"dir" doc:"The folder to run in."`
	OKCodes lang.Counts    `hcl:"ok_codes" doc:"The exit codes that mean success; [0] by default."`
}

// Call is a program with its values, ready to run. Secrets are still only named.
type Call struct {
	Words   []string   `json:"words"`
	Dir     string     `json:"dir"`
	Env     []Variable `json:"env"`
	OKCodes []int      `json:"ok_codes"`
}

// Variable is an environment variable.
type Variable struct {
	Name  string        `json:"name"`
	Value lang.Template `json:"value"`
}

// Call returns that of a spec which has been checked.
func (s *Spec) Call() *Call {
	c := &Call{Words: s.Run.Items, Dir: s.Dir.Value, OKCodes: s.OKCodes.Values}
	if s.Shell.Set {
		c.Words = []string{"sh", "-ec", s.Shell.Text}
	}
	for i, name := range s.Env.Names[:min(len(s.Env.Names), len(s.Env.Values))] {
		c.Env = append(c.Env, Variable{name.Name, s.Env.Values[i]})
	}
	return c
}

// TemporaryFailure is the exit code that asks for another try: EX_TEMPFAIL.
const TemporaryFailure = 75

var (
	shells       = []string{"sh", "bash", "dash", "ksh", "zsh", "ash", "csh", "tcsh", "fish"}
	scriptOption = lazy.Regexp(`^-[a-zA-Z]*c[a-zA-Z]*$`)
	variableName = lazy.Regexp(`^[A-Za-z_]\w*$`)
)

// Check reports what is wrong with the program of a block, which is a step or a stage.
func (s *Spec) Check(head hcl.Range, noun string, diags *diag.List) {
	if lang.EitherOf(diags, head, noun, s.Run.Attr, s.Shell.Attr, "run or shell", true); s.Run.OK() && (len(s.Run.Items) == 0 || s.Run.Items[0] == "") {
		diags.Error(diag.InvalidValue, s.Run.At, "this names no program").WithFix(`Write ["PROGRAM", "ARGUMENT", ...].`)
	}
	if i := s.pastedIntoScript(); i >= 0 {
		diags.Error(diag.InterpolatedExpression, s.Run.Places[i], "a shell would read this value as code").WithFix(`Write the script as shell = "...", and pass the value in env.`)
	}
	for _, name := range s.Env.Names {
		if !variableName().MatchString(name.Name) {
			diags.Error(diag.InvalidValue, name.At, "%q cannot name an environment variable", name.Name).WithFix("Use letters, digits and underscores.")
		}
	}
	if !s.OKCodes.Set {
		s.OKCodes.Values = []int{0}
	}
}

// pastedIntoScript returns the place of an argument that holds a value and that a shell would run, or -1.
func (s *Spec) pastedIntoScript() int {
	inShell, windows := false, false
	for i, item := range s.Run.Items {
		name := strings.ToLower(strings.TrimSuffix(path.Base(item), ".exe"))
		if !s.Run.Literal[i] && (windows || inShell && scriptOption().MatchString(s.Run.Items[i-1])) {
			return i
		}
		inShell = inShell || slices.Contains(shells, name)
		windows = windows || i == 0 && name == "cmd" || name == "-command"
	}
	return -1
}

// Describe returns the command, or the first line of its script.
func (s *Spec) Describe() string {
	if first, _, more := strings.Cut(strings.TrimSpace(s.Shell.Text), "\n"); more {
		return first + " ..."
	} else if s.Shell.Set {
		return first
	}
	words := slices.Clone(s.Run.Items)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n\"") {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}

// Secrets returns those that a template names.
func Secrets(t lang.Template) (refs []secret.Ref) {
	for _, part := range t.Parts {
		if part.Secret {
			refs = append(refs, secret.Ref(part.Value))
		}
	}
	return refs
}
