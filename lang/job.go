package lang

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
)

// Job is a graph of stages. Their bodies are decoded when it is planned, once parameters have values.
type Job struct {
	Definition
	Description Text        `hcl:"description"`
	Parameters  []Parameter `hcl:"parameter"`
	Stages      []*Stage
}

// Stage is a source, stage or target block.
type Stage struct {
	Block
	Within string // inside a container, the address of its use and a slash
	Role   string // source, stage or target
	Kind   string
	KindAt hcl.Range
	Body   *hclsyntax.Body
}

// Address returns how links name the stage.
func (s *Stage) Address() string { return s.Within + s.Role + "." + s.Name }

var roles = []string{"source", "stage", "target"}

func newJob(m *Module, definition Definition, body *hclsyntax.Body) *Job {
	j := &Job{Definition: definition}
	stages, rest := splitBody(body, roles...)
	parameters, rest := splitBody(rest, "parameter")
	refuseBlocks(&j.Diagnostics, rest, slices.Concat(roles, []string{"parameter"})...)
	d := m.constantDecoder(&j.Diagnostics)
	d.Decode(&hclsyntax.Body{Attributes: body.Attributes, Blocks: parameters}, j.Head, j)
	checkParameters(d, j.Parameters)
	j.Stages = stagesOf(stages, d.Diags)
	return j
}

func stagesOf(blocks []*hclsyntax.Block, diags *diag.List) (stages []*Stage) {
	seen := map[string]Label{}
	for _, block := range blocks {
		head, ok := headOf(block, diags, "KIND", "NAME")
		if !ok {
			continue
		}
		stage := &Stage{Block: head, Role: block.Type, Kind: block.Labels[0], KindAt: block.LabelRanges[0], Body: block.Body}
		if first, repeated := seen[stage.Address()]; repeated {
			Duplicate(diags, stage.Role, stage.Label, first)
			continue
		}
		seen[stage.Address()], stages = stage.Label, append(stages, stage)
	}
	return stages
}
