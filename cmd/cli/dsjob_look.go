package cli

import (
	"cmp"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/dsjob"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/cmd/view"
	"github.com/partita-etl/partita/lang"
)

func namesOf[T any](items []T, name func(T) string) (names []string) {
	for _, item := range items {
		names = append(names, name(item))
	}
	return names
}

func (d *dsjobCall) listProjects([]string) error {
	if listed := os.Getenv(dsjob.ProjectsVariable); listed != "" && d.folder == "" {
		projects, err := dsjob.Projects(listed)
		if err == nil {
			d.out.List(namesOf(projects, func(p dsjob.Project) string { return p.Name }))
		}
		return err
	}
	folder, err := filepath.Abs(d.folder)
	d.out.List([]string{filepath.Base(folder)})
	return err
}

func (d *dsjobCall) listJobs(flags *flag.FlagSet) dsjobAction {
	var wanted []dsjob.Status
	flags.Func("status", "", func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			status, err := strconv.Atoi(text)
			if wanted = append(wanted, dsjob.Status(status)); err != nil {
				return err
			}
		}
		return nil
	})
	return func(args []string) (err error) {
		if err := d.openProject(args[0], false); err != nil {
			return err
		} else if err := d.report(d.module.AllSyntax()); err != nil {
			return err
		}
		names := namesOf(d.module.Runnables(), func(j *lang.Job) string { return j.Name })
		if wanted != nil {
			names, err = d.jobsWith(wanted)
		}
		if err == nil {
			d.out.List(slices.Sorted(slices.Values(names)))
		}
		return err
	}
}

func (d *dsjobCall) jobsWith(wanted []dsjob.Status) (names []string, _ error) {
	err := apply.WithLedger(d.ctx, d.module, d.options, "", func(l *ledger.Ledger) error {
		for _, job := range d.module.Runnables() {
			h, err := dsjob.ReadHistory(l, job.Name, ledger.Claim{Name: job.Address()})
			if err != nil {
				return err
			}
			if w, err := h.Latest(); err != nil {
				return err
			} else if slices.Contains(wanted, w.Status) {
				names = append(names, job.Name)
			}
		}
		return nil
	})
	return names, err
}

// look opens a job for f, with its history.
func (d *dsjobCall) look(args []string, f func(*dsjob.History, *dsjob.Wave) error) error {
	if err := d.openJob(args, false); err != nil {
		return err
	}
	return d.withHistory(func(h *dsjob.History) error {
		w, err := h.Latest()
		if err != nil {
			return err
		}
		return f(h, w)
	})
}

func (d *dsjobCall) stop(args []string) error {
	return d.look(args, func(h *dsjob.History, _ *dsjob.Wave) error { return h.Stop(d.ctx) })
}

func (d *dsjobCall) jobInfo(args []string) error {
	return d.look(args, func(h *dsjob.History, w *dsjob.Wave) error {
		d.out.JobInfo(h, w)
		return nil
	})
}

func (d *dsjobCall) listInvocations(args []string) error {
	return d.look(args, func(h *dsjob.History, _ *dsjob.Wave) error {
		d.out.List(view.Instances(h))
		return nil
	})
}

// planAs plans the open job with a wave's parameters, since some may shape it.
func (d *dsjobCall) planAs(w *dsjob.Wave) (planned, error) {
	d.options = apply.WithOriginal(d.options, w.Parameters())
	d.options.Lenient = true
	plans, err := d.build([]*lang.Job{d.job})
	if err != nil {
		return planned{}, err
	}
	return plans[0], nil
}

func (d *dsjobCall) listParameters(args []string) error {
	return d.look(args, func(_ *dsjob.History, w *dsjob.Wave) error {
		if p, err := d.planAs(w); err == nil {
			d.out.List(dsjob.Parameters(p.Parameters))
		} else { // it may not plan until it has the very values that the script is asking about
			d.out.List(namesOf(d.job.Parameters, func(p lang.Parameter) string { return p.Name }))
		}
		return nil
	})
}

// withStages is look for a job's stages, with the rows of its latest wave.
func (d *dsjobCall) withStages(args []string, f func([]dsjob.Stage, *dsjob.Wave) error) error {
	return d.look(args, func(_ *dsjob.History, w *dsjob.Wave) error {
		p, err := d.planAs(w)
		if err != nil {
			return err
		}
		return f(dsjob.Stages(p.job, w), w)
	})
}

func (d *dsjobCall) withStage(args []string, f func(*dsjob.Stage) error) error {
	return d.withStages(args, func(stages []dsjob.Stage, _ *dsjob.Wave) error {
		s, err := dsjob.FindStage(stages, args[2])
		if err != nil {
			return err
		}
		return f(s)
	})
}

func (d *dsjobCall) listStages(args []string) error {
	return d.withStages(args, func(stages []dsjob.Stage, _ *dsjob.Wave) error {
		d.out.List(namesOf(stages, func(s dsjob.Stage) string { return s.Name }))
		return nil
	})
}

func (d *dsjobCall) listLinks(args []string) error {
	return d.withStage(args, func(s *dsjob.Stage) error {
		d.out.List(namesOf(s.Links(), func(l dsjob.Link) string { return l.Name }))
		return nil
	})
}

func (d *dsjobCall) stageInfo(args []string) error {
	return d.withStage(args, func(s *dsjob.Stage) error {
		d.out.StageInfo(s)
		return nil
	})
}

func (d *dsjobCall) linkInfo(args []string) error {
	return d.withStage(args, func(s *dsjob.Stage) error {
		l, err := s.FindLink(args[3])
		if err == nil {
			d.out.LinkInfo(l)
		}
		return err
	})
}

func (d *dsjobCall) statusReport(args []string) error {
	switch kind := strings.ToUpper(append(args, "BASIC")[2]); kind {
	case "BASIC":
		return d.look(args, func(_ *dsjob.History, w *dsjob.Wave) error {
			d.out.Report(d.name, w, false, nil, time.Now())
			return nil
		})
	case "DETAIL", "XML":
		return d.withStages(args, func(stages []dsjob.Stage, w *dsjob.Wave) error {
			if kind == "XML" {
				return d.out.ReportXML(d.name, w, stages, time.Now())
			}
			d.out.Report(d.name, w, true, stages, time.Now())
			return nil
		})
	default:
		return dsjob.BadUsage.Errorf("Invalid arguments: a report is BASIC, DETAIL or XML, not %s", kind)
	}
}

// events returns a job's, of some types or of any.
func (d *dsjobCall) events(args, types []string) (events []dsjob.Event, _ error) {
	for _, t := range types {
		if !slices.Contains(dsjob.EventTypes, dsjob.EventType(t)) {
			return nil, dsjob.BadUsage.Errorf("Invalid arguments: the types of event are %v", dsjob.EventTypes)
		}
	}
	err := d.look(args, func(h *dsjob.History, _ *dsjob.Wave) (err error) {
		events, err = h.Events()
		return err
	})
	if len(types) == 0 || slices.Contains(types, string(dsjob.AnyEvent)) {
		return events, err
	}
	return slices.DeleteFunc(events, func(e dsjob.Event) bool { return !slices.Contains(types, string(e.Type)) }), err
}

func (d *dsjobCall) logSummary(flags *flag.FlagSet) dsjobAction {
	types, most := flags.String("type", "", ""), flags.Int("max", 0, "")
	return func(args []string) error {
		events, err := d.events(args, strings.Fields(strings.ReplaceAll(*types, ",", " ")))
		if *most > 0 {
			events = events[max(len(events)-*most, 0):]
		}
		for _, e := range events {
			d.out.Summary(e)
		}
		return err
	}
}

func (d *dsjobCall) logNewest(args []string) error {
	events, err := d.events(args, args[2:])
	if len(events) == 0 {
		return cmp.Or(err, dsjob.NotAvailable.Errorf("the log has no such event"))
	}
	d.out.Line("Newest id = %d", events[len(events)-1].ID)
	return nil
}

// logDetail prints one event, some from one to another, or those of the latest wave.
func (d *dsjobCall) logDetail(flags *flag.FlagSet) dsjobAction {
	flags.Bool("full", false, "")
	return func(args []string) error {
		events, err := d.events(args, nil)
		if err != nil {
			return err
		}
		first, last := 0, len(events)-1
		for _, e := range events {
			if e.First {
				first = e.ID
			}
		}
		if len(args) > 2 {
			var lastErr error
			first, err = strconv.Atoi(args[2])
			if last, lastErr = strconv.Atoi(args[len(args)-1]); errors.Join(err, lastErr) != nil || first < 0 || first >= len(events) || last < first {
				return dsjob.BadValue.Errorf("Error %d getting event details: the log has no event %s", int(dsjob.BadValue), strings.Join(args[2:], " to "))
			}
		}
		for _, e := range events[first : min(last, len(events)-1)+1] {
			d.out.Detail(e)
		}
		return nil
	}
}
