package export

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/plan/sql/spark"
	"github.com/partita-etl/partita/plan/stage"
)

// job is one that is being exported.
type job struct {
	refusals
	*parameters
	file   string
	plan   *plan.Plan // in which only the fixed parameters have values
	script *sql.Script
	guards map[*stage.Stage]string // each target's view, if it has one
	blanks []string                // notes on what its targets will lack
}

// job exports one, unless that has been tried. It returns nil if it is refused.
func (e *exporter) job(unit *lang.Job, options plan.Options) *job {
	if done, tried := e.jobs[unit]; tried {
		return done
	}
	e.jobs[unit] = nil
	j := &job{refusals: refusals{unit: unit}, guards: map[*stage.Stage]string{}}
	if e.translate(j, options); j.HasErrors() || j.script == nil {
		e.Diagnostics.Add(j.List)
		return nil
	}
	j.file = e.fileName(unit)
	sources, stages := j.statements()
	e.Files[j.file+".sources.sql"], e.Files[j.file+".sql"], e.Files[j.driverName()] = []byte(sources), []byte(stages), []byte(j.driver())
	e.jobs[unit], e.Exported, e.Notes = j, append(e.Exported, unit.Address()), slices.Concat(e.Notes, j.notes(unit), j.blanks)
	e.noteSchedule(unit)
	return j
}

func (j *job) appends() bool {
	return slices.ContainsFunc(j.plan.Stages, func(s *stage.Stage) bool { return s.File != nil && s.File.Mode == stage.Append })
}

// driverName has a prefix, or a job could hide one of Python's own modules.
func (j *job) driverName() string { return "run_" + j.file + ".py" }

// translate plans a job twice: with its defaults, to find which parameters shape it, and then without the others' values.
func (e *exporter) translate(j *job, options plan.Options) {
	first, diags, err := plan.Build(e.module, j.unit, options)
	if !e.planned(diags, err) {
		return
	}
	j.refuseBatch(&first.Header)
	for _, s := range first.Stages {
		j.checkStage(s)
	}
	if j.HasErrors() {
		return
	}
	if j.parameters = parametersOf(first, &j.refusals); j.HasErrors() {
		return
	}
	options.Passed, options.Lenient, options.Strict = j.unknowns(), true, false
	j.plan, diags, err = plan.Build(e.module, j.unit, options)
	if !e.planned(diags.Noted(diag.Note{Message: "an exported job gets its parameters when it runs, but for those that the export fixes with --set", Range: j.unit.Head}), err) {
		return
	}
	if j.script, err = j.plan.Translate(spark.Dialect{}, sql.Run{Parameter: j.marker}); err != nil {
		e.err, j.script = cmp.Or(e.err, err), nil
		return
	}
	for i, s := range j.plan.Stages {
		j.checkConstants(s)
		for _, refusal := range j.script.Stages[i].Refusals {
			j.refuse(j.placeOf(s, refusal.Word), "in %s, %s", s.Address(), refusal.What)
		}
	}
	j.addGuards()
	j.blanks = j.followDetail()
}

// marker implements sql.Run.Parameter.
func (j *job) marker(address, name string) string {
	if name == sql.StartTime {
		return ":" + name
	}
	s := j.plan.Stages[slices.IndexFunc(j.plan.Stages, func(s *stage.Stage) bool { return s.Address() == address })]
	return ":" + j.use(s.Scope().Lookup(strings.Split(name, "."), s.Head, new(diag.List)).Address()).marker
}

// placeOf returns that of a stage's first setting or block that has a word, or else the stage's own.
func (j *job) placeOf(s *stage.Stage, word string) hcl.Range {
	for _, written := range s.Scope().Written(s.Spec) {
		has := func(text string) bool {
			return slices.Contains(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(` "'()[],+-/?:!&|<>=`, r) }), word)
		}
		if word != "" && (has(written.Text) || written.Name == "" && has(written.Path())) {
			return written.At
		}
	}
	return s.Head
}
