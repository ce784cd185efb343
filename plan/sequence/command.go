package sequence

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
)

func commandKind() Kind {
	return Kind{
		Name: "command", New: func() Spec { return &Command{} },
		Doc: "Runs a program in the project's folder, with `PARTITA_DELIVERY_ID`, `PARTITA_RUN` and `PARTITA_STEP` in its environment. " +
			"Its `code` is the exit code, and its `output` what it printed. Whatever it starts ends with the run.",
		Example: `step "command" "archive" {
  shell = "gzip -c \"data/$DAY.csv\" > \"archive/$DAY.csv.gz\""
  env   = { DAY = param.day }
}`,
	}
}

// Command is a step that runs a program.
type Command struct {
	Run          lang.Texts     `hcl:"run" doc:"The program and its arguments. No shell reads them."`
	Shell        lang.Script    `hcl:"shell" doc:"In place of run, a script for sh -e. Values reach it only through env."`
	Env          lang.Templates `hcl:"env" doc:"Environment variables to add."`
	Dir          lang.Text      `hcl:"dir" doc:"The folder to run in."`
	OKCodes      lang.Counts    `hcl:"ok_codes" doc:"The exit codes for ok; [0] by default."`
	WarningCodes lang.Counts    `hcl:"warning_codes" doc:"Those for warning."`
	RetryCodes   lang.Counts    `hcl:"retry_codes" doc:"Those for a temporary fault; [75] by default."`
	Common
}

const temporaryFailure = 75 // EX_TEMPFAIL

var (
	shells       = []string{"sh", "bash", "dash", "ksh", "zsh", "ash", "csh", "tcsh", "fish"}
	scriptOption = regexp.MustCompile(`^-[a-zA-Z]*c[a-zA-Z]*$`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

func (c *Command) derive(d *deriving) {
	c.gives = []Value{outputValue}
	c.addSecrets(c.Env.Values...)
	if d.eitherOf(c.Run.Attr, c.Shell.Attr, "run or shell", true); c.Run.OK() && (len(c.Run.Items) == 0 || c.Run.Items[0] == "") {
		d.diags.Error(diag.InvalidValue, c.Run.At, "this names no program").WithFix(`Write ["PROGRAM", "ARGUMENT", ...].`)
	}
	if i := c.pastedIntoScript(); i >= 0 {
		d.diags.Error(diag.InterpolatedExpression, c.Run.Places[i], "a shell would read this value as code").WithFix(`Write the script as shell = "...", and pass the value in env.`)
	}
	for _, name := range c.Env.Names {
		if !variableName.MatchString(name.Name) {
			d.diags.Error(diag.InvalidValue, name.At, "%q cannot name an environment variable", name.Name).WithFix("Use letters, digits and underscores.")
		}
	}
	if !c.OKCodes.Set {
		c.OKCodes.Values = []int{0}
	}
	if !c.RetryCodes.Set {
		c.RetryCodes.Values = []int{temporaryFailure}
	}
}

// pastedIntoScript returns the place of an argument that holds a value and that a shell would run, or -1.
func (c *Command) pastedIntoScript() int {
	inShell, windows := false, false
	for i, item := range c.Run.Items {
		name := strings.ToLower(strings.TrimSuffix(path.Base(item), ".exe"))
		if !c.Run.Literal[i] && (windows || inShell && scriptOption.MatchString(c.Run.Items[i-1])) {
			return i
		}
		inShell = inShell || slices.Contains(shells, name)
		windows = windows || i == 0 && name == "cmd" || name == "-command"
	}
	return -1
}

// Describe implements Spec.
func (c *Command) Describe() string {
	if first, _, more := strings.Cut(strings.TrimSpace(c.Shell.Text), "\n"); more {
		return first + " ..."
	} else if c.Shell.Set {
		return first
	}
	words := slices.Clone(c.Run.Items)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n\"") {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, " ")
}
