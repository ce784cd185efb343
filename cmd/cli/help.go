package cli

import "github.com/spf13/cobra"

// addHelpers adds cobra's own commands now, and not when it runs, so that they have examples too.
func addHelpers(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, c := range root.Commands() {
		switch c.Name() {
		case "help":
			c.Example = "  partita help runs show"
		case "completion":
			c.Example = "  partita completion bash > partita.bash"
			for _, shell := range c.Commands() {
				shell.Example = "  partita completion " + shell.Name()
			}
		}
	}
}
