package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/lang/diag"
)

// explainUsage has a command and those below it say what is wrong with a command line in words, and show a right one.
func explainUsage(c *cobra.Command) {
	if check := c.Args; check != nil && c.Example != "" {
		c.Args = func(c *cobra.Command, args []string) error {
			err := check(c, args)
			if err == nil || !strings.Contains(err.Error(), "arg(s)") && c.HasSubCommands() {
				return err
			}
			_, takes, _ := strings.Cut(c.Use, " ")
			if takes == "" || strings.HasPrefix(takes, "-") {
				takes = "only flags"
			}
			given := "nothing"
			if len(args) > 0 {
				given = fmt.Sprintf("%q", strings.Join(args, " "))
			}
			return withExample(c, fmt.Errorf("%s takes %s, but was given %s", c.CommandPath(), takes, given))
		}
	}
	for _, below := range c.Commands() {
		explainUsage(below)
	}
}

func withExample(c *cobra.Command, err error) error {
	first, _, _ := strings.Cut(strings.TrimSpace(c.Example), "\n")
	return fault.Advised(err, fmt.Sprintf("See %s --help. For example: %s", c.CommandPath(), first))
}

func explainFlag(c *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		kind := invalid.GetFlag().Value.Type()
		if strings.Contains(kind, "int") {
			kind = "whole number"
		}
		err = fmt.Errorf("--%s takes a %s, not %q", invalid.GetFlag().Name, kind, invalid.GetValue())
	} else if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		c.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if near := diag.Nearest(unknown.GetSpecifiedName(), names); near != "" {
			return fault.Advised(err, fmt.Sprintf("Did you mean --%s?", near))
		}
	}
	return withExample(c, err)
}
