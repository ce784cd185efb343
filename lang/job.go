package lang

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
)

// Job is a graph of stages or, as a sequence, of steps. Their bodies are decoded when it is planned, once parameters have values.
type Job struct {
	Definition
	Kind        string      // job or sequence
	Module      *Module     // that has it
	Description Text        `hcl:"description" doc:"Free text."`
	Parameters  []Parameter `hcl:"parameter" doc:"A typed value that can differ from run to run."`
	Values      Arguments   `hcl:"values" doc:"The values block that it takes of each parameter set, as in { SET = \"NAME\" }, unless the run chooses another."`
	Stages      []*Stage
	Schedule    *Schedule // if it has one

	OnError     []*Stage // a sequence's steps for a failure
	Parallel    Count    // the most jobs that a sequence runs at once
	batch       *hclsyntax.Block
	connections Definitions[*Connection]
	dependence  func() dependence
}

// Address returns how the job or sequence is named.
func (j *Job) Address() string { return j.Kind + "." + j.Name }

// Stage is a source, stage, target or step block.
type Stage struct {
	Block
	Within string // inside a container, the address of its use and a slash
	Role   string // source, stage, target or step
	Kind   string
	KindAt hcl.Range
	Body   *hclsyntax.Body
	Gaps   diag.List // those that an import has left in it
}

// Address returns how links name the stage.
func (s *Stage) Address() string { return s.Within + s.Role + "." + s.Name }

var roles = []string{"source", "stage", "target"}

func newJob(m *Module, definition Definition, body *hclsyntax.Body) *Job {
	j := &Job{Definition: definition, Kind: "job", Module: m}
	stages, rest := splitBody(body, roles...)
	j.decode(m, rest, j, roles...)
	j.Stages = stagesOf(stages, &j.Diagnostics)
	return j
}

// decode reads what jobs and sequences share, from a body whose own blocks, of some types, have been taken out. spec is the job, or embeds it.
func (j *Job) decode(m *Module, body *hclsyntax.Body, spec any, own ...string) {
	j.dependence = sync.OnceValue(func() dependence { return m.dependenceOf(j.Whole) })
	parameters, rest := splitBody(withoutGaps(body, &j.Diagnostics), "parameter")
	j.connections, rest = ownConnections(rest, &j.Diagnostics)
	j.batch, rest = onlyBlock(rest, "batch", &j.Diagnostics)
	schedule, rest := onlyBlock(rest, "schedule", &j.Diagnostics)
	refuseBlocks(&j.Diagnostics, rest, slices.Concat(own, []string{"parameter", "connection", "batch", "schedule"})...)
	d := m.constantDecoder(&j.Diagnostics)
	d.Decode(&hclsyntax.Body{Attributes: body.Attributes, Blocks: parameters}, j.Head, spec)
	if checkParameters(d, j.Parameters); schedule != nil {
		j.decodeSchedule(m, schedule)
	}
}

// Batch says which applies are of the same work.
type Batch struct {
	Key Texts `hcl:"key,required" doc:"The values that name a batch, such as [param.day]."`
}

// Batch returns the batch block of the scope's job or sequence, or nil if it has none.
func (s *Scope) Batch(diags *diag.List) *Batch {
	if s.job.batch == nil {
		return nil
	}
	var b Batch
	(&Decoder{Scope: s, Diags: diags}).Decode(s.job.batch.Body, s.job.batch.DefRange(), &b)
	if b.Key.OK() && !b.Key.Unknown && len(b.Key.Items) == 0 {
		diags.Error(diag.InvalidValue, b.Key.At, "a batch's key lists no value").WithFix("List what tells one batch from the next, as in [param.day].")
	}
	return &b
}

// String returns the key, in a form that no other has.
func (b *Batch) String() string {
	parts := slices.Clone(b.Key.Items)
	for i, part := range parts {
		if part == "" || strings.ContainsAny(part, `,"`) {
			parts[i] = strconv.Quote(part)
		}
	}
	return strings.Join(parts, ", ")
}

func stagesOf(blocks []*hclsyntax.Block, diags *diag.List) (stages []*Stage) {
	seen := map[string]Label{}
	for _, block := range blocks {
		head, ok := headOf(block, diags, "KIND", "NAME")
		if !ok {
			continue
		}
		stage := &Stage{Block: head, Role: block.Type, Kind: block.Labels[0], KindAt: block.LabelRanges[0]}
		stage.Body = withoutGaps(block.Body, &stage.Gaps)
		if first, repeated := seen[stage.Address()]; repeated {
			Duplicate(diags, stage.Role, stage.Label, first)
			continue
		}
		seen[stage.Address()], stages = stage.Label, append(stages, stage)
	}
	return stages
}
