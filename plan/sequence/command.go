package sequence

import (
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/command"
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
	command.Spec
	WarningCodes lang.Counts `hcl:"warning_codes" doc:"The exit codes for warning."`
	RetryCodes   lang.Counts `hcl:"retry_codes" doc:"Those for a temporary fault; [75] by default."`
	Common
}

func (c *Command) derive(d *deriving) {
	c.gives = []Value{outputValue}
	c.addSecrets(c.Env.Values...)
	if c.Check(d.step.Head, "step", d.diags); !c.RetryCodes.Set {
		c.RetryCodes.Values = []int{command.TemporaryFailure}
	}
}
