package cli

import (
	"context"
	"encoding/gob"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/dsjob"
	"github.com/partita-etl/partita/apply/release"
	"github.com/partita-etl/partita/cmd/view"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/nodes"
)

// runRequest is what -run was asked for. It is all that a process in the background needs.
type runRequest struct {
	Folder, Environment, Memory string
	Names                       []string // of the project and the job
	Mode                        string
	Parameters                  []string
	Warnings                    int64
}

const normalMode, resetMode, validateMode, restartMode = "NORMAL", "RESET", "VALIDATE", "RESTART"

func (d *dsjobCall) runOptions(flags *flag.FlagSet) dsjobAction {
	var r runRequest
	var unread error
	flags.StringVar(&r.Mode, "mode", normalMode, "")
	flags.Func("param", "", func(pair string) error {
		if r.Parameters = append(r.Parameters, pair); !strings.Contains(pair, "=") {
			return errors.New("it has no equals sign")
		}
		return nil
	})
	flags.Func("paramfile", "", func(path string) error {
		given, err := dsjob.ReadParameters(path)
		r.Parameters, unread = append(r.Parameters, given...), errors.Join(unread, err)
		return nil
	})
	flags.Func("warn", "", func(text string) (err error) { // never as octal
		r.Warnings, err = strconv.ParseInt(text, 10, 64)
		return err
	})
	rows, wait, jobStatus, userStatus := flags.Int("rows", 0, ""), flags.Bool("wait", false, ""), flags.Bool("jobstatus", false, ""), flags.Bool("userstatus", false, "")
	for _, unused := range []string{"local", "disableprjhandler", "disablejobhandler"} {
		flags.Bool(unused, false, "")
	}
	flags.String("opmetadata", "", "")
	flags.String("queue", "", "")
	return func(args []string) error {
		r.Folder, r.Environment, r.Memory, r.Names, r.Mode = d.folder, d.environment, d.memory, args, strings.ToUpper(r.Mode)
		switch {
		case unread != nil:
			return unread
		case !slices.Contains([]string{normalMode, resetMode, validateMode, restartMode}, r.Mode):
			return dsjob.BadUsage.Errorf("Invalid arguments: -mode is NORMAL, RESET, VALIDATE or RESTART")
		case *rows != 0:
			return dsjob.BadValue.Errorf("Error setting row limit: a job loads all of its rows or none; use a head stage")
		case *wait || *jobStatus || *userStatus:
			return d.runAndWait(&r, *jobStatus, *userStatus)
		case r.Mode == normalMode || r.Mode == restartMode:
			return d.runInBackground(&r)
		}
		_, err := d.run(&r, func() {})
		return err
	}
}

func (d *dsjobCall) runAndWait(r *runRequest, jobStatus, userStatus bool) error {
	announce := sync.OnceFunc(func() {
		d.out.Line("Waiting for job...")
		_ = d.out.Flush() // the job matters more
	})
	w, err := d.run(r, announce)
	if err != nil {
		return err
	}
	announce()
	if d.out.Line("Finished waiting for job"); jobStatus {
		d.out.Line("Job Status : (%d)", w.Status)
		d.status = int(w.Status)
	}
	if !userStatus {
		return nil
	}
	if d.status, err = strconv.Atoi(strings.TrimSpace(w.UserStatus)); err != nil || w.Status.Aborted() {
		return dsjob.NotAvailable.Errorf("the job ended with the status %d, and its user status %q cannot be the exit code", w.Status, w.UserStatus)
	}
	d.out.Line("User Status : (%d)", d.status)
	return nil
}

// run returns an error only if the job did not start.
func (d *dsjobCall) run(r *runRequest, started func()) (*dsjob.Wave, error) {
	if err := d.openJob(r.Names, true); err != nil {
		return nil, err
	}
	values, err := dsjob.Translate(d.job, d.claim.Invocation, r.Parameters, os.LookupEnv)
	if err != nil {
		return nil, err
	}
	if d.options.Set = values.Set; values.Unused != nil {
		fmt.Fprintln(os.Stderr, "note: these settings of DataStage's engine are not used:", strings.Join(values.Unused, ", "))
	}
	if values.Configuration != "" {
		err = os.Setenv(nodes.Variable, values.Configuration)
	}
	for variable, password := range values.Secrets {
		err = errors.Join(err, os.Setenv(variable, password))
	}
	if err := errors.Join(err, d.loadNodes()); err != nil {
		return nil, err
	}
	switch r.Mode {
	case resetMode:
		return &dsjob.Wave{Status: dsjob.Reset}, d.withHistory(func(h *dsjob.History) error { return h.Reset(d.ctx) })
	case validateMode:
		return &dsjob.Wave{Status: d.validate()}, nil
	case restartMode:
		err = d.withHistory(func(h *dsjob.History) error {
			original, err := h.ToRestart()
			d.options = apply.WithOriginal(d.options, original)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return d.start(r, started)
}

func (d *dsjobCall) validate() dsjob.Status {
	d.options.Complete = true
	_, err := d.build([]*lang.Job{d.job})
	if err != nil {
		fmt.Fprintln(os.Stderr, d.failureOf(err))
		return dsjob.ValidationFailed
	} else if len(d.result.Diagnostics) > 0 {
		fmt.Fprintln(os.Stderr, view.Diagnostics(d.result.Diagnostics, d.result.Sources))
		return dsjob.ValidatedWarned
	}
	return dsjob.Validated
}

func (d *dsjobCall) start(r *runRequest, started func()) (_ *dsjob.Wave, err error) {
	var number int64
	options := apply.Options{Dir: d.options.Dir, Invocation: d.claim.Invocation, RejectLimit: r.Warnings, Started: func(run int64) {
		number = run
		started()
	}}
	if options.Memory, err = memoryLimit(d.memory); err != nil {
		return nil, err
	}
	plans, err := d.build([]*lang.Job{d.job})
	if err != nil && dsjob.AboutValues(d.result.Diagnostics) {
		return nil, &apply.Refused{Diagnostics: d.result.Diagnostics}
	} else if err != nil {
		return nil, err
	} else if err := release.Admit(d.ctx, d.module, d.options, d.job.WithCalled()); err != nil {
		return nil, err
	}
	var result view.Result
	rejected, err := applyOne(d.ctx, plans[0], options, &result)
	if _, isRefused := errors.AsType[*apply.Refused](err); err != nil && number == 0 && !isRefused {
		return nil, dsjob.BadState.Errorf("Error running job: %s", err)
	} else if err != nil && number == 0 {
		return nil, err
	}
	d.applied = true
	w := &dsjob.Wave{Status: dsjob.OK}
	if err != nil {
		fmt.Fprintln(os.Stderr, d.failureOf(err))
		w.Status = dsjob.Failed
	} else if rejected > 0 {
		w.Status = dsjob.Warned
	}
	if standing := result.Standing(); standing != nil {
		for _, notice := range standing.Notices {
			fmt.Fprintln(os.Stderr, "note:", notice)
		}
		number = standing.Run
	}
	return d.asRecorded(w, number), nil
}

// asRecorded returns what the ledger says of a run that has ended, which is more. A run that succeeded stays so, whatever becomes of the ledger.
func (d *dsjobCall) asRecorded(known *dsjob.Wave, number int64) *dsjob.Wave {
	_ = d.withHistory(func(h *dsjob.History) error {
		w, err := h.OfRun(number)
		if err == nil && w != nil && w.Status.Aborted() == known.Status.Aborted() && w.Status != dsjob.Running && w.Status != dsjob.Reset {
			known = w
		}
		return err
	})
	return known
}

// detachedVerb has a process read its request from stdin, where no other user sees the values, and answer on stdout once the job has started or been refused.
const detachedVerb = "-detached"

func (d *dsjobCall) runInBackground(r *runRequest) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.CommandContext(context.WithoutCancel(d.ctx), program, "dsjob", detachedVerb)
	child.Args[0], child.SysProcAttr = "partita", detached()
	request, err := child.StdinPipe()
	if err != nil {
		return err
	}
	reply, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err == nil {
		err = errors.Join(gob.NewEncoder(request).Encode(r), request.Close())
	}
	var answer dsjob.Error
	if err == nil {
		err = gob.NewDecoder(reply).Decode(&answer)
	}
	if err != nil {
		return fmt.Errorf("cannot start the job in the background: %w", err)
	} else if answer.Code != 0 {
		return &answer
	}
	return nil
}

func (d *dsjobCall) runDetached() error {
	var r runRequest
	if err := gob.NewDecoder(os.Stdin).Decode(&r); err != nil {
		return err
	}
	d.folder, d.environment, d.memory = r.Folder, r.Environment, r.Memory
	answer := &dsjob.Error{}
	reply := sync.OnceFunc(func() { _ = gob.NewEncoder(os.Stdout).Encode(answer) }) // the job goes on, even if its starter has gone
	defer reply()
	_, err := d.run(&r, reply)
	if err != nil {
		answer = d.failureOf(err)
	}
	return err
}
