// Package cli is the command line: flags, and exit codes.
package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	_ "time/tzdata" // Windows and small images have no zones of their own

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/release"
	"github.com/partita-etl/partita/cmd/view"
	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
)

// session is one command's flags and findings.
type session struct {
	dir, environment string
	format           view.Format
	set, bind        []string
	options          plan.Options

	onCluster bool

	module   *lang.Module
	snapshot func(*plan.Header) *release.Saved // of the module's source, once that is what the environment runs
	result   view.Result

	applied   bool // the run has succeeded
	verifier  Verifier
	delegated bool // the command, or another program that ran it, has printed its own result
}

// exitCode ends a command that has said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit %d", int(c)) }

const (
	failure     exitCode = 1
	withRejects exitCode = 2
	withChanges exitCode = 2
)

// Commands returns them all, for the manual.
func Commands() *cobra.Command { return new(session).rootCommand() }

func (s *session) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "partita",
		Short:         "Plan and run data integration jobs written in HCL",
		Example:       "  partita -C examples/orders plan load_orders\n  partita -C examples/orders apply load_orders",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&s.dir, "chdir", "C", ".", "the project's `folder`")
	flags.StringVar(&s.environment, "env", "", "the environment's `name`")
	flags.StringVar((*string)(&s.format), "format", "text", "text or json; some commands also have markdown, sarif or html")
	root.PersistentPreRunE = s.checkFormat
	root.SetFlagErrorFunc(explainFlag)
	root.AddCommand(s.validateCommand(), s.planCommand(), s.applyCommand(), s.runsCommand(), s.datasetCommand(), s.verifyCommand(), s.getCommand(), s.inferCommand(),
		s.connectionsCommand(), s.workerCommand(), s.scheduleCommand(),
		s.importCommand(), s.exportCommand(), s.compareCommand(), s.dsjobCommand(),
		s.initCommand(), s.fmtCommand(), s.fixCommand(), s.testCommand(), s.diffCommand(), s.lineageCommand(), s.promoteCommand(), s.rollbackCommand(), s.statusCommand(),
		s.lspCommand(), s.versionCommand())
	explainUsage(root)
	addHelpers(root)
	return root
}

// Main runs the command in os.Args, and returns its exit code. With no verifier, verify is handed to the program that has one.
func Main(verifier Verifier) int {
	s := &session{verifier: verifier}
	root := s.rootCommand()
	root.SetArgs(commandLine())
	err := root.Execute()
	if s.options.Dir != "" {
		apply.KeepFromGit(s.options.Dir)
	}
	if refused, ok := errors.AsType[*apply.Refused](err); ok && s.result.Sequence == nil {
		err = s.report(append(s.result.Diagnostics, refused.Diagnostics...))
	}
	code, reported := errors.AsType[exitCode](err)
	if s.delegated {
		return int(code)
	}
	if err != nil && !reported {
		code, s.result.Error, s.result.Fix = failure, err.Error(), fault.AdviceFor(err)
	}
	s.result.OK = code != failure
	if err := s.result.Print(os.Stdout, os.Stderr, s.format); err != nil {
		fmt.Fprintln(os.Stderr, "error: cannot print the result:", files.Cause(err))
		// A scheduler must not run a published job again.
		if !s.applied {
			return int(failure)
		}
	}
	return int(code)
}

// formats returns the annotation of a command that has more than text and JSON.
func formats(more ...view.Format) map[string]string {
	annotations := map[string]string{}
	for _, format := range more {
		annotations[string(format)] = ""
	}
	return annotations
}

func (s *session) checkFormat(c *cobra.Command, _ []string) error {
	asked, known := s.format, append([]string{string(view.Text), string(view.JSON)}, slices.Sorted(maps.Keys(c.Annotations))...)
	if slices.Contains(known, string(asked)) {
		return nil
	}
	s.format = view.Text
	return fmt.Errorf("--format is %s or %s, not %q", strings.Join(known[:len(known)-1], ", "), known[len(known)-1], asked)
}

func (s *session) openFolder() error {
	if filepath.IsLocal(s.dir) {
		s.result.Folder = filepath.ToSlash(s.dir)
	}
	dir, err := filepath.Abs(s.dir)
	if err == nil {
		_, err = os.ReadDir(dir)
	}
	if err != nil {
		return fault.Advised(fmt.Errorf("cannot read the folder %s: %s", s.dir, files.Cause(err).Error()), "Give -C the folder that has the project's .hcl files.")
	}
	s.options.Dir = dir
	return nil
}

// read reads the project, and the flags that give values.
func (s *session) read() (err error) {
	if err := s.openFolder(); err != nil {
		return err
	}
	apply.CollectSeldom() // until a run tunes it otherwise
	s.options.LookupEnv = os.LookupEnv
	if s.options.Set, err = pairs(s.set, "--set takes NAME=VALUE", "param."); err != nil {
		return err
	}
	if s.options.Bound, err = pairs(s.bind, "--bind takes STAGE=FILE", ""); err != nil {
		return err
	}
	if s.module, err = lang.Load(lang.Folder(s.options.Dir)); err != nil {
		return err
	}
	s.result.Sources = s.module.Sources
	if len(s.module.Sources) > 0 {
		return nil
	}
	if above := lang.RootAbove(s.options.Dir); above != "" {
		s.result.Notes = append(s.result.Notes, fmt.Sprintf("this folder lies within the project %s; run the command there, or with -C", above))
	}
	return nil
}

// load is read, and chooses the environment.
func (s *session) load() error {
	if err := s.read(); err != nil {
		return err
	}
	return s.chooseEnvironment()
}

func (s *session) chooseEnvironment() error {
	var diags diag.List
	if s.options.Environment = s.module.ChooseEnvironment(&diags, s.environment); s.options.Environment == nil {
		return s.report(append(diags, s.module.Global...))
	}
	return nil
}

// pairs reads a flag's values, whose names may have a prefix.
func pairs(given []string, form, prefix string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range given {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, fmt.Errorf("%s, but %q has no equals sign", form, pair)
		}
		values[strings.TrimPrefix(name, prefix)] = value
	}
	return values, nil
}

// report keeps diagnostics to be printed, and fails if any is an error.
func (s *session) report(diags diag.List) error {
	if s.result.Diagnostics = diags.Settled(false); diags.HasErrors() {
		return failure
	}
	return nil
}
