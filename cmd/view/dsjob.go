package view

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/partita-etl/partita/apply/dsjob"
)

// DSJob prints as DataStage's dsjob does, in local time. Scripts cut these lines at their tabs and colons.
type DSJob struct{ page }

// NewDSJob returns one that writes to a file when it is flushed.
func NewDSJob(out *os.File) *DSJob { return &DSJob{page{out: out}} }

// Flush writes what has been printed.
func (d *DSJob) Flush() error { return d.flush() }

// Line prints one.
func (d *DSJob) Line(format string, args ...any) { d.line(format, args...) }

// List prints names, one to a line.
func (d *DSJob) List(names []string) {
	if len(names) == 0 {
		d.line("<none>")
	}
	for _, name := range names {
		d.line("%s", name)
	}
}

// statusNames has each as -jobinfo and as -report spell it.
var statusNames = map[dsjob.Status][2]string{
	dsjob.Running: {"RUNNING", "Running"}, dsjob.OK: {"RUN OK", "Finished OK"}, dsjob.Warned: {"RUN with WARNINGS", "Finished with warnings"},
	dsjob.Failed: {"RUN FAILED", "Aborted"}, dsjob.Reset: {"RESET", "Has been reset"}, dsjob.Crashed: {"CRASHED", "Crashed"},
	dsjob.Stopped: {"STOPPED", "Stopped"}, dsjob.NotRunning: {"NOT RUNNING", "Not running"},
}

func timeAs(layout string, t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(layout)
}

// Instances returns a job's name with each invocation.
func Instances(h *dsjob.History) (names []string) {
	job, _, _ := strings.Cut(h.Name, ".")
	names = []string{job}
	for _, invocation := range h.Invocations {
		if invocation != "" {
			names = append(names, job+"."+invocation)
		}
	}
	return names
}

// JobInfo prints a job's latest wave.
func (d *DSJob) JobInfo(h *dsjob.History, w *dsjob.Wave) {
	status := func(s dsjob.Status) string { return fmt.Sprintf("%s (%d)", statusNames[s][0], s) }
	process, restartable := "0", "0"
	if w.Status == dsjob.Running {
		process = w.Run.By[strings.LastIndex(w.Run.By, " ")+1:]
	}
	if w.Restartable {
		restartable = "1"
	}
	for _, field := range [][2]string{
		{"Job Status", status(w.Status)},
		{"Job Controller", w.Controller},
		{"Job Start Time", timeAs(time.ANSIC, w.Started)},
		{"Job Wave Number", fmt.Sprint(w.Number)},
		{"User Status", strings.ReplaceAll(w.UserStatus, "\n", " ")},
		{"Job Control", "0"},
		{"Interim Status", status(dsjob.NotRunning)},
		{"Invocation ID", h.Claim.Invocation},
		{"Last Run Time", timeAs(time.ANSIC, w.Ended)},
		{"Job Process ID", process},
		{"Invocation List", strings.Join(Instances(h), ",")},
		{"Job Restartable", restartable},
	} {
		d.line("%s\t: %s", field[0], cmp.Or(field[1], "not available"))
	}
}

// StageInfo prints a stage's kind and rows.
func (d *DSJob) StageInfo(s *dsjob.Stage) {
	d.line("Stage Type\t: %s\nIn Row Number\t: %d\nStage Last Error: <none>", s.Kind, s.RowsIn())
}

// LinkInfo prints a link's rows.
func (d *DSJob) LinkInfo(l dsjob.Link) {
	d.line("Link Row Count\t: %d\nLink Last Error\t: <none>", l.Rows)
}

// Summary prints an event with the first line of its message.
func (d *DSJob) Summary(e dsjob.Event) {
	first, _, more := strings.Cut(e.Message, "\n")
	if more {
		first += " (...)"
	}
	d.line("%d\t%s\t%s\n\t%s", e.ID, e.Type, timeAs(time.ANSIC, e.At), first)
}

// Detail prints all of an event.
func (d *DSJob) Detail(e dsjob.Event) {
	d.line("Event Id: %d\nTime\t: %s\nType\t: %s\nMessage\t:\n\t%s", e.ID, timeAs(time.ANSIC, e.At), e.Type, strings.ReplaceAll(e.Message, "\n", "\n\t"))
}

func elapsed(w *dsjob.Wave, now time.Time) (clock string, seconds int) {
	if w.Status == dsjob.Running {
		seconds = int(now.Sub(w.Started).Seconds())
	} else if !w.Ended.IsZero() {
		seconds = int(w.Ended.Unix() - w.Started.Unix())
	}
	return fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60), seconds
}

// Report prints a wave's times and status and, in detail, its rows. All the stages of a job run for as long as it does.
func (d *DSJob) Report(name string, w *dsjob.Wave, detail bool, stages []dsjob.Stage, now time.Time) {
	start, end := timeAs(time.DateTime, w.Started), timeAs(time.DateTime, w.Ended)
	clock, _ := elapsed(w, now)
	d.line("%s\nSTATUS REPORT FOR JOB: %s\nGenerated: %s", strings.Repeat("*", 50), name, timeAs(time.DateTime, now))
	d.line("   Job start time=%s\n   Job end time=%s\n   Job elapsed time=%s\n   Job status=%d (%s)", start, end, clock, w.Status, statusNames[w.Status][1])
	if detail && len(stages) == 0 {
		d.line("   Job has no stages.")
	}
	for _, s := range stages {
		d.line("      Stage: %s, %d rows input\n      Stage start time=%s, end time=%s, elapsed=%s", s.Name, s.RowsIn(), start, end, clock)
		for _, l := range s.Links() {
			d.line("         Link: %s, %d rows", l.Name, l.Rows)
		}
	}
}

type xmlLink struct {
	Name     string `xml:",attr"`
	RowCount *int64 `xml:",attr"`
}

type xmlStage struct {
	Name      string    `xml:",attr"`
	StageType string    `xml:",attr"`
	Inputs    []xmlLink `xml:"InputLinks>Link"`
	Outputs   []xmlLink `xml:"OutputLinks>Link"`
	Counts    []xmlLink `xml:"InstanceSet>Instance>Link"`
}

type xmlJob struct {
	XMLName       xml.Name     `xml:"Job"`
	Name          string       `xml:",attr"`
	StartDateTime string       `xml:",attr"`
	EndDateTime   string       `xml:",attr"`
	ElapsedTime   string       `xml:",attr"`
	ElapsedSecs   int          `xml:",attr"`
	JobStatus     dsjob.Status `xml:",attr"`
	Stages        []xmlStage   `xml:"ComponentSet>Stage"`
}

// ReportXML is Report in detail, as XML.
func (d *DSJob) ReportXML(name string, w *dsjob.Wave, stages []dsjob.Stage, now time.Time) error {
	const layout = "2006-01-02T15:04:05"
	job := xmlJob{Name: name, StartDateTime: timeAs(layout, w.Started), EndDateTime: timeAs(layout, w.Ended), JobStatus: w.Status}
	job.ElapsedTime, job.ElapsedSecs = elapsed(w, now)
	for _, s := range stages {
		own := xmlStage{Name: s.Name, StageType: s.Kind}
		for i, l := range s.Links() {
			if own.Counts = append(own.Counts, xmlLink{l.Name, &l.Rows}); i < len(s.Inputs) {
				own.Inputs = append(own.Inputs, xmlLink{Name: l.Name})
			} else {
				own.Outputs = append(own.Outputs, xmlLink{Name: l.Name})
			}
		}
		job.Stages = append(job.Stages, own)
	}
	text, err := xml.MarshalIndent(job, "", "  ")
	d.line("%s%s", xml.Header, string(text))
	return err
}
