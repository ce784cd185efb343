package export

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/plan/sql"
)

// Workflow is the body of a request to create a job, in Databricks' Jobs API 2.2.
type Workflow struct {
	Name              string              `json:"name"`
	Description       string              `json:"description,omitempty"`
	MaxConcurrentRuns int                 `json:"max_concurrent_runs"`
	Parameters        []WorkflowParameter `json:"parameters,omitempty"`
	Tasks             []Task              `json:"tasks"`
}

// WorkflowParameter is one that a run may be given.
type WorkflowParameter struct {
	Name    string `json:"name"`
	Default string `json:"default"`
}

// Task runs a job's driver, or tests a condition.
type Task struct {
	Key            string       `json:"task_key"`
	Description    string       `json:"description,omitempty"`
	DependsOn      []Dependency `json:"depends_on,omitempty"`
	RunIf          string       `json:"run_if,omitempty"`
	Condition      *Condition   `json:"condition_task,omitempty"`
	Python         *PythonTask  `json:"spark_python_task,omitempty"`
	Cluster        string       `json:"existing_cluster_id,omitempty"`
	TimeoutSeconds int          `json:"timeout_seconds,omitempty"`
	MaxRetries     int          `json:"max_retries,omitempty"`
	RetryMillis    int64        `json:"min_retry_interval_millis,omitempty"`
}

// Dependency is a task that another waits for and, of a condition, the outcome.
type Dependency struct {
	Key     string `json:"task_key"`
	Outcome string `json:"outcome,omitempty"`
}

// PythonTask is a driver and its command line.
type PythonTask struct {
	File       string   `json:"python_file"`
	Parameters []string `json:"parameters"`
}

// noValue is NO_VALUE of the runtime, which refuses it.
const noValue = "(no value)"

// workflow is one that is being made.
type workflow struct {
	Workflow
	refusals
	exporter *exporter
	current  *sequence.Step
	keys     map[string]bool
	asked    map[string]bool // the tasks whose values another reads
	tasks    map[*sequence.Step]string
	plain    map[*sequence.Step]bool // Databricks' own rule for what follows it is ours too
}

func (e *exporter) sequence(unit *lang.Job, options plan.Options) {
	p, diags, err := sequence.Build(e.module, unit, options)
	if !e.planned(diags, err) {
		return
	}
	w := &workflow{
		Workflow: Workflow{Name: unit.Name, Description: unit.Description.Value, MaxConcurrentRuns: 1}, refusals: refusals{unit: unit},
		exporter: e, keys: map[string]bool{}, asked: map[string]bool{}, tasks: map[*sequence.Step]string{}, plain: map[*sequence.Step]bool{},
	}
	if w.refuseBatch(&p.Header); len(unit.OnError) > 0 {
		w.refuse(unit.OnError[0].Head, "the on_error block")
	}
	for _, s := range p.Flow.Steps {
		w.tasks[s] = w.newKey(s.Name)
	}
	for _, s := range p.Flow.Steps {
		w.add(s)
	}
	if w.settle(p.Flow.Steps); w.HasErrors() {
		e.Diagnostics.Add(w.List)
		return
	}
	for _, task := range w.Tasks {
		if w.asked[task.Key] {
			task.Python.Parameters = append(task.Python.Parameters, "--task-values")
		}
	}
	if e.noteSchedule(unit); e.databricks.Code == "" || e.databricks.Root == "" || e.databricks.Cluster == "" {
		e.Notes = append(e.Notes, "the workflow of "+unit.Address()+" has placeholders in angle brackets; fill them in, or pass --code, --root and --cluster-id")
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	e.err = cmp.Or(e.err, encoder.Encode(w.Workflow))
	e.Files[e.fileName(unit)+".workflow.json"], e.Exported = []byte(text.String()), append(e.Exported, unit.Address())
}

func (w *workflow) newKey(words string) string {
	const longest = 90 // of 100, which leaves room for a number
	return sql.Unique(words[:min(len(words), longest)], w.keys)
}

func (w *workflow) add(s *sequence.Step) {
	w.current = s
	spec, isJob := s.Spec.(*sequence.Job)
	if !isJob {
		w.refuse(s.KindAt, "the %s step %s", s.Kind, s.Name)
		return
	}
	// Its parameters are the step's to give, so only the sets' are fixed here.
	options := w.exporter.options
	options.Set = maps.Clone(options.Set)
	maps.DeleteFunc(options.Set, func(name, _ string) bool { return takes(w.unit, name) })
	called := w.exporter.job(spec.Job.Job, options)
	if called == nil {
		w.refuse(spec.Job.At, "step.%s, whose job is refused,", s.Name)
		return
	}
	where := w.exporter.databricks
	task := Task{
		Key: w.tasks[s], Description: spec.Description.Value, Cluster: cmp.Or(where.Cluster, "<cluster-id>"),
		Python:         &PythonTask{path.Join(cmp.Or(where.Code, "/Workspace/<code>"), called.driverName()), []string{"--root", cmp.Or(where.Root, "/Volumes/<root>")}},
		TimeoutSeconds: int(math.Ceil(spec.Timeout.Value.Seconds())), MaxRetries: spec.Retries.Value,
	}
	if task.MaxRetries > 0 {
		task.RetryMillis = cmp.Or(spec.RetryDelay.Value, 10*time.Second).Milliseconds()
	}
	if task.MaxRetries > 0 && called.appends() {
		w.refuse(spec.Retries.At, "retrying a job that appends").WithFix("Databricks tries again after any failure, and no ledger tells it whether the rows were added. Remove retries.")
	}
	scope, condition := s.Unbound()
	for _, name := range []string{"timeout", "retries", "retry_delay", "allow_failure"} {
		if setting := s.Body.Attributes[name]; setting != nil && scope.Reads(setting.Expr) != nil {
			w.refuse(setting.SrcRange, "a %s that is not a constant", name)
		}
	}
	task.Python.Parameters = append(task.Python.Parameters, w.arguments(spec, scope, called)...)
	task.DependsOn = w.await(s, scope, condition)
	w.Tasks = append(w.Tasks, task)
}

func takes(unit *lang.Job, name string) bool {
	return slices.ContainsFunc(unit.Parameters, func(p lang.Parameter) bool { return p.Name == name })
}

// arguments returns the flags that give a job the step's values, and the run's values of the parameter sets.
func (w *workflow) arguments(spec *sequence.Job, scope *lang.Scope, called *job) (flags []string) {
	for name, value := range spec.Parameters.Each {
		formula, _ := scope.Formula(value, func(b *lang.Binding, at hcl.Range) { w.refuse(at, "a function of %s", b.Name) })
		text, p := w.template(formula, value.Range()), called.all[name.Name]
		switch {
		case p == nil && !strings.Contains(name.Name, "."):
			w.refuse(name.At, "a step's own choice of the values of %s", name.Name)
		case p == nil: // the job does not read it
		case p.Secret():
			w.refuse(name.At, "passing the secret %s", name.Name).WithFix(`Give the job's parameter a default of env("NAME"), and set that on the cluster.`)
		case p.fixed && text != p.Passed().Text:
			w.refuse(name.At, "passing %s, which shapes %s,", name.Name, called.unit.Address())
		case len(formula) == 1 && formula[0].Null && p.Type().IsString():
			w.refuse(name.At, "passing a null string")
		default:
			flags = append(flags, "--set", name.Name+"="+text)
		}
	}
	for _, p := range called.used {
		if _, isPlain := defaultOf(p.Binding); isPlain && strings.Contains(p.Name, ".") && !p.fixed && !spec.Parameters.Decide(p.Name) {
			flags = append(flags, "--set", p.Name+"="+w.reference(p.Binding, spec.Job.At))
		}
	}
	return flags
}

// template spells a formula with Databricks' dynamic value references.
func (w *workflow) template(formula lang.Formula, at hcl.Range) string {
	var text strings.Builder
	for _, part := range formula {
		if part.Binding != nil {
			text.WriteString(w.reference(part.Binding, at))
		} else {
			text.WriteString(w.constant(part.Text, at))
		}
	}
	return text.String()
}

func (w *workflow) constant(text string, at hcl.Range) string {
	if strings.Contains(text, "{{") {
		w.refuse(at, "a text with {{, which Databricks would fill in,")
	}
	return text
}

// defaultOf returns a parameter's default as a workflow has it, and whether a workflow can.
func defaultOf(b *lang.Binding) (text string, ok bool) {
	isDerived := false
	formula, known := b.Formula(func(*lang.Binding, hcl.Range) { isDerived = true })
	isDerived = isDerived || slices.ContainsFunc(formula, func(part lang.Part) bool { return part.Binding != nil || part.Variable != "" })
	if value := b.Passed(); formula != nil {
		return value.Text, known && !isDerived && !b.Secret() && (!value.Null || !b.Type().IsString())
	}
	return noValue, known && !b.Secret()
}

// reference returns the one for a parameter, which it declares, or for a count of an earlier step.
func (w *workflow) reference(b *lang.Binding, at hcl.Range) string {
	if b.Parameter.Name == "" {
		return w.stepValue(b.Name, at)
	}
	text, ok := defaultOf(b)
	if !ok {
		w.refuse(at, "the parameter %s, which is a secret or whose default is no constant,", b.Name)
	}
	if !slices.ContainsFunc(w.Parameters, func(p WorkflowParameter) bool { return p.Name == b.Name }) {
		w.Parameters = append(w.Parameters, WorkflowParameter{b.Name, w.constant(text, at)})
	}
	if strings.ContainsAny(b.Name, ".-") {
		return "{{job.parameters.`" + b.Name + "`}}"
	}
	return "{{job.parameters." + b.Name + "}}"
}
