package oracle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing/fstest"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"pgregory.net/rapid"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/tests/harness"
)

// job grows a stage at a time. The planner says what each gives, and one that it refuses is taken back.
type job struct {
	dice
	state
	usual    []schema.Field
	names    int
	funnels  []string // their addresses
	rows     int      // the most that the stage being written can give
	settings []harness.Setting
	refusals []diag.Code
	fault    error // of the planner itself
}

// state is what is taken back. It is only ever appended to.
type state struct {
	schemas, stages []string
	files           map[string]string
	links           []known
	leaves          []string // the links that get a target, unless a stage reads them
	module          *lang.Module
}

// known is a link that a further stage may read.
type known struct {
	*link.Link
	rows int // at most
}

// mostRows keeps joins of joins small.
const mostRows = 4000

var jobs = rapid.Custom(func(t *rapid.T) *job {
	j := &job{dice: dice{t}, state: state{files: map[string]string{}}}
	for len(j.links) == 0 && j.fault == nil {
		j.try(j.source)
	}
	if j.oneIn(3) {
		j.try(j.source)
	}
	for wanted, tries := 1+j.below(4), 0; wanted > 0 && tries < 12; tries++ {
		if r := pick(j.dice, recipes...); j.try(func() bool { return j.add("stage", r.kind, r.write(j)) }) {
			wanted--
		}
	}
	if j.oneIn(4) {
		j.try(func() bool { return j.add("target", "file", j.fileTarget()) })
	}
	j.settings = j.drawSettings()
	return j
})

func (j *job) source() bool {
	if j.oneIn(10) {
		return j.add("source", "row_generator", j.rowGenerator())
	}
	return j.add("source", "file", j.fileSource())
}

// GoString is what a failure prints.
func (j *job) GoString() string {
	text := "\n" + string(hclwrite.Format([]byte(j.hcl())))
	for _, name := range slices.Sorted(maps.Keys(j.files)) {
		text += fmt.Sprintf("-- %s --\n%s\n", name, j.files[name])
	}
	return text
}

func (j *job) fresh(prefix string) string {
	j.names++
	return fmt.Sprint(prefix, j.names)
}

func (j *job) hcl() string {
	blocks := slices.Clone(j.stages)
	for i, leaf := range j.leaves {
		blocks = append(blocks, block(fmt.Sprintf(`target "file" "leaf%d"`, i), "input = "+leaf, fmt.Sprintf(`path = "leaf%d.csv"`, i)))
	}
	return strings.Join(append(slices.Clone(j.schemas), block(`job "main"`, blocks...)), "\n") + "\n"
}

// try keeps a change if the planner takes it.
func (j *job) try(change func() bool) bool {
	before := j.state
	j.files, j.leaves, j.rows = maps.Clone(j.files), slices.Clone(j.leaves), 0
	if !change() {
		j.state = before
		return false
	}
	return true
}

// In a stage's settings, these stand for links of its own that must be read.
const readsOwn = "# reads "

func (j *job) build(setting harness.Setting, options plan.Options) (*plan.Plan, diag.List, error) {
	var diags diag.List
	options.Environment, options.Complete = j.module.ChooseEnvironment(&diags, ""), true
	options.Partitions, options.Unoptimized = setting.Partitions, setting.Unoptimized
	if len(j.module.Jobs.All) == 0 {
		return nil, nil, fmt.Errorf("the generator wrote bad HCL:\n%s\n%s", harness.Describe(j.module.AllSyntax()), j.hcl())
	}
	return plan.Build(j.module, j.module.Jobs.All[0], options)
}

// add appends a stage, and reports whether the planner takes it.
func (j *job) add(role, kind string, settings []string) bool {
	if settings == nil || j.rows > mostRows || j.fault != nil {
		return false
	}
	name := j.fresh("s")
	address := role + "." + name
	if kind == "funnel" {
		j.funnels = append(j.funnels, address)
	}
	for i, setting := range settings {
		if output, found := strings.CutPrefix(setting, readsOwn); found {
			settings[i], j.leaves = "", append(j.leaves, address+"."+output)
		}
	}
	j.stages = append(slices.Clip(j.stages), block(fmt.Sprintf("%s %q %q", role, kind, name), append(settings, j.maybe(30, "partitions = 2"))...))
	if j.module, j.fault = lang.Load(fstest.MapFS{"main.hcl": {Data: []byte(j.hcl())}}); j.fault != nil {
		return false
	}
	p, diags, err := j.build(harness.Setting{Partitions: 2}, plan.Options{})
	if err != nil {
		j.fault = fmt.Errorf("%w\n%s", err, j.hcl())
	}
	if p == nil || err != nil {
		for _, d := range only(diags, func(d *diag.Diagnostic) bool { return !d.Warning }) {
			j.refusals = append(j.refusals, d.Code)
		}
		return false
	}
	for _, s := range p.Stages {
		for _, l := range slices.Backward(s.Outputs) {
			if s.Address() != address || l.Rejects && (!l.Read || !j.oneIn(3)) { // most have few rows
				continue
			}
			if role != "source" || !l.Rejects || j.isAllText() { // DuckDB cannot compute on other bytes
				j.links = append(slices.Clip(j.links), known{l, j.rows})
			}
			// Copies in every partition cannot be written, but a further stage may read them.
			if !l.Read && l.Partitioning.Method != lang.Entire && (!l.Optional || j.oneIn(2)) {
				j.leaves = append(j.leaves, l.Address)
			}
		}
	}
	return true
}

func (j *job) isAllText() bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(j.files)), func(content string) bool { return !utf8.ValidString(content) })
}

// input picks a link: as a rule the latest, and otherwise any, which makes a fork.
func (j *job) input() known {
	in := j.links[len(j.links)-1]
	if j.oneIn(3) {
		in = pick(j.dice, j.links...)
	}
	// What a link brings with it tests the planner more than what a stage states for itself.
	if keys := j.keys(in); j.oneIn(5) {
		in = cmp.Or(j.helper("copy", in, j.partitioner(in.Columns, keys), j.sorter(in.Columns, keys)), in)
	}
	return j.take(in)
}

func (j *job) take(in known) known {
	j.leaves, j.rows = only(j.leaves, func(leaf string) bool { return leaf != in.Address }), max(j.rows, in.rows)
	return in
}

// helper adds a stage that another needs, and returns its main output, or one with no Link if the planner refuses.
func (j *job) helper(kind string, in known, settings ...string) known {
	rows := j.rows
	if in.Link == nil || !j.add("stage", kind, append(settings, "input = "+j.take(in).Address)) {
		return known{}
	}
	made := j.take(j.links[len(j.links)-1])
	j.rows = max(j.rows, rows)
	return made
}

// rejecting says what becomes of refused rows. Few jobs fail on the first, or there would be few rows to compare.
func (j *job) rejecting() string {
	if j.oneIn(24) {
		return `on_reject = "fail"`
	}
	return pick(j.dice, `on_reject = "drop"`, `on_reject = "drop"`, `on_reject = "drop"`, readsOwn+"rejects")
}

// values returns some different values of a type.
func (j *job) values(t schema.Type, most int) (values []string) {
	seen := map[schema.Value]bool{}
	for range 1 + j.below(most) {
		text := j.value(t)
		if v, _ := schema.Parse(t, []byte(text)); !seen[v] {
			seen[v], values = true, append(values, text)
		}
	}
	return values
}
