package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/dsjob"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/cmd/view"
	"github.com/partita-etl/partita/lang"
)

// dsjobCall is one use of dsjob.
type dsjobCall struct {
	*session
	ctx    context.Context
	out    *view.DSJob
	folder string // if it is stated, it is the project, whatever the name
	memory string
	status int // to exit with, if the command works

	job   *lang.Job
	name  string // as the script has it, with any invocation
	claim ledger.Claim
}

// dsjobVerb is a primary command.
type dsjobVerb struct {
	name, usage string
	least, most int // arguments
	// options declares any, and returns what to do once they are parsed.
	options func(*dsjobCall, *flag.FlagSet) dsjobAction
}

type dsjobAction func(args []string) error

func plainVerb(f func(*dsjobCall, []string) error) func(*dsjobCall, *flag.FlagSet) dsjobAction {
	return func(d *dsjobCall, _ *flag.FlagSet) dsjobAction {
		return func(args []string) error { return f(d, args) }
	}
}

func dsjobVerbs() []dsjobVerb {
	return []dsjobVerb{
		{"-run", "[-mode NORMAL|RESET|VALIDATE|RESTART] [-param NAME=VALUE] [-paramfile FILE] [-warn N] [-wait] [-jobstatus] [-userstatus] PROJECT JOB[.INVOCATION]", 2, 2, (*dsjobCall).runOptions},
		{"-stop", "PROJECT JOB", 2, 2, plainVerb((*dsjobCall).stop)},
		{"-lprojects", "", 0, 0, plainVerb((*dsjobCall).listProjects)},
		{"-ljobs", "[-status N,N] PROJECT", 1, 1, (*dsjobCall).listJobs},
		{"-linvocations", "PROJECT JOB", 2, 2, plainVerb((*dsjobCall).listInvocations)},
		{"-lparams", "PROJECT JOB", 2, 2, plainVerb((*dsjobCall).listParameters)},
		{"-lstages", "PROJECT JOB", 2, 2, plainVerb((*dsjobCall).listStages)},
		{"-llinks", "PROJECT JOB STAGE", 3, 3, plainVerb((*dsjobCall).listLinks)},
		{"-jobinfo", "PROJECT JOB", 2, 2, plainVerb((*dsjobCall).jobInfo)},
		{"-stageinfo", "PROJECT JOB STAGE", 3, 3, plainVerb((*dsjobCall).stageInfo)},
		{"-linkinfo", "PROJECT JOB STAGE LINK", 4, 4, plainVerb((*dsjobCall).linkInfo)},
		{"-logsum", "[-type TYPE] [-max N] PROJECT JOB", 2, 2, (*dsjobCall).logSummary},
		{"-logdetail", "[-full] PROJECT JOB [FIRST [LAST]]", 2, 4, (*dsjobCall).logDetail},
		{"-lognewest", "PROJECT JOB [TYPE]", 2, 3, plainVerb((*dsjobCall).logNewest)},
		{"-report", "PROJECT JOB [BASIC|DETAIL|XML]", 2, 3, plainVerb((*dsjobCall).statusReport)},
	}
}

const dsjobExample = "  partita dsjob -run -param day=2026-03-31 -jobstatus warehouse nightly\n  partita dsjob -logsum -max 20 warehouse nightly"

func dsjobUsage() string {
	usage := "Command syntax:\n\tdsjob [-C FOLDER] [--env NAME] [--memory SIZE] <primary command> [<arguments>]\n\nValid primary command options are:"
	for _, verb := range dsjobVerbs() {
		usage += "\n\t" + strings.TrimSpace(verb.name+" "+verb.usage)
	}
	return usage
}

// commandLine returns the arguments, which are dsjob's if the program has been given that name.
func commandLine() []string {
	if strings.TrimSuffix(strings.ToLower(filepath.Base(os.Args[0])), ".exe") == "dsjob" {
		return append([]string{"dsjob"}, os.Args[1:]...)
	}
	return os.Args[1:]
}

func (s *session) dsjobCommand() *cobra.Command {
	return &cobra.Command{
		Use: "dsjob", Short: "Run and look into jobs with the options, output and exit codes of DataStage's dsjob", DisableFlagParsing: true,
		Long: dsjobUsage(), Example: dsjobExample,
		RunE: func(_ *cobra.Command, args []string) error {
			d := &dsjobCall{session: s, ctx: untilStopped(), out: view.NewDSJob(os.Stdout)}
			s.delegated = true
			return d.end(d.call(args))
		},
	}
}

func newDSJobFlags() *flag.FlagSet {
	flags := flag.NewFlagSet("dsjob", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

func (d *dsjobCall) call(args []string) error {
	if slices.Equal(args, []string{detachedVerb}) {
		return d.runDetached()
	}
	verbs := dsjobVerbs()
	at, err := d.takeLogon(args)
	if errors.Is(err, flag.ErrHelp) {
		d.out.Line("%s", dsjobUsage()+"\n\nExamples:\n"+dsjobExample)
		return nil
	}
	chosen := slices.IndexFunc(verbs, func(v dsjobVerb) bool { return at < len(args) && v.name == args[at] })
	if err != nil || chosen < 0 {
		return dsjob.BadUsage.Errorf("Invalid/unknown primary command switch.\n%s", dsjobUsage())
	}
	verb, flags := verbs[chosen], newDSJobFlags()
	action := verb.options(d, flags)
	if err := flags.Parse(args[at+1:]); err != nil || flags.NArg() < verb.least || flags.NArg() > verb.most {
		return dsjob.BadUsage.Errorf("Invalid arguments: dsjob %s %s", verb.name, verb.usage)
	}
	return action(flags.Args())
}

// takeLogon reads what stands before the primary command, and returns where that is. Jobs run here, as the script's user, so DataStage's own are not used.
func (d *dsjobCall) takeLogon(args []string) (at int, _ error) {
	flags := newDSJobFlags()
	flags.StringVar(&d.folder, "C", "", "")
	flags.StringVar(&d.folder, "chdir", "", "")
	flags.StringVar(&d.environment, "env", "", "")
	flags.StringVar(&d.memory, "memory", "", "")
	values := map[string]int{"file": 3} // FILE DOMAIN SERVER, or FILE SERVER
	for _, name := range []string{"authfile", "domain", "url", "server", "user", "password"} {
		values[name] = 1
	}
	var own []string
	isVerb := func(arg string) bool {
		return slices.ContainsFunc(dsjobVerbs(), func(v dsjobVerb) bool { return v.name == arg })
	}
	for ; at < len(args) && !isVerb(args[at]); at++ {
		left, unused := values[strings.TrimPrefix(args[at], "-")]
		if !unused {
			own = append(own, args[at])
		}
		for ; left > 0 && at+1 < len(args) && !isVerb(args[at+1]); left-- {
			at++
		}
	}
	if err := flags.Parse(own); err != nil || flags.NArg() == 0 {
		return at, err
	}
	return at, errors.New("it is no option")
}

// end prints what is left, and returns the exit code. Whatever is no byte, or is 255, shows as 255.
func (d *dsjobCall) end(err error) error {
	if unwritten := d.out.Flush(); !d.applied {
		err = cmp.Or(err, unwritten)
	}
	code := fmt.Sprint(d.status)
	if failed := d.failureOf(err); failed != nil {
		d.status, code = int(failed.Code), failed.Code.String()
		fmt.Fprintln(os.Stderr, "ERROR:", failed.Message)
	}
	fmt.Fprintf(os.Stderr, "\nStatus code = %s\n", code)
	if d.status < 0 || d.status > 254 {
		return exitCode(255)
	}
	return exitCode(d.status)
}

// failureOf gives any error a code. A project or a job that has diagnostics is like one that is not compiled.
func (d *dsjobCall) failureOf(err error) *dsjob.Error {
	failed, coded := errors.AsType[*dsjob.Error](err)
	refused, isRefused := errors.AsType[*apply.Refused](err)
	switch {
	case err == nil || coded:
		return failed
	case isRefused:
		return &dsjob.Error{Code: dsjob.BadValue, Message: view.Diagnostics(refused.Diagnostics, d.result.Sources)}
	case errors.Is(err, failure):
		return &dsjob.Error{Code: dsjob.BadState, Message: view.Diagnostics(d.result.Diagnostics, d.result.Sources)}
	}
	return &dsjob.Error{Code: dsjob.General, Message: err.Error()}
}

// openProject loads what the project of a name runs.
func (d *dsjobCall) openProject(name string, toRun bool) (err error) {
	project := dsjob.Project{Folder: cmp.Or(d.folder, ".")}
	if listed := os.Getenv(dsjob.ProjectsVariable); listed != "" && d.folder == "" {
		if project, err = dsjob.FindProject(listed, name); err != nil {
			return err
		}
	}
	d.dir, d.memory = project.Folder, cmp.Or(d.memory, project.Memory)
	if err := d.read(); err != nil {
		return dsjob.BadProject.Errorf("Failed to open project: %s", err)
	} else if len(d.module.Sources) == 0 {
		return dsjob.BadProject.Errorf("Failed to open project: %s has no .hcl files; say where the projects are with %s", d.options.Dir, dsjob.ProjectsVariable)
	}
	d.environment = cmp.Or(d.environment, project.Environment)
	if _, named := d.module.Environments.Find(name); named {
		d.environment = cmp.Or(d.environment, name)
	}
	if err := d.chooseEnvironment(); err != nil {
		return err
	}
	_, err = d.deploy(d.ctx, false, toRun)
	return err
}

// openJob takes a project's name and a job's.
func (d *dsjobCall) openJob(args []string, toRun bool) (err error) {
	if err := d.openProject(args[0], toRun); err != nil {
		return err
	}
	name, invocation, dotted := strings.Cut(args[1], ".")
	if dotted && invocation != "" && !invocationName().MatchString(invocation) {
		return dsjob.OpenFailed.Errorf("Failed to open job: an invocation has letters, digits, hyphens and underscores, not %q", invocation)
	}
	if d.job, err = dsjob.FindJob(d.module, name); err != nil {
		return cmp.Or(d.report(d.module.AllSyntax()), err)
	}
	d.name, d.claim = strings.TrimSuffix(args[1], "."), ledger.Claim{Name: d.job.Address(), Invocation: invocation}
	return nil
}

// withHistory reads that of the open job.
func (d *dsjobCall) withHistory(f func(*dsjob.History) error) error {
	options := d.options.For(&lang.Job{}, []*lang.Job{d.job})
	return apply.WithLedger(context.WithoutCancel(d.ctx), d.module, options, "", func(l *ledger.Ledger) error {
		h, err := dsjob.ReadHistory(l, d.name, d.claim)
		if err != nil {
			return err
		}
		return f(h)
	})
}
