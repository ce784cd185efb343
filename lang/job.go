package lang

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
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
	Role   string // source, stage or target
	Kind   string
	KindAt hcl.Range
	Body   *hclsyntax.Body
}

// Address returns how links name the stage.
func (s *Stage) Address() string { return s.Role + "." + s.Name }

func newJob(m *Module, definition Definition, body *hclsyntax.Body) *Job {
	j := &Job{Definition: definition}
	roles := []string{"source", "stage", "target"}
	stages, rest := splitBody(body, roles...)
	parameters, rest := splitBody(rest, "parameter")
	refuseBlocks(&j.Diagnostics, rest, append(roles, "parameter")...)
	d := m.constantDecoder(&j.Diagnostics)
	d.Decode(&hclsyntax.Body{Attributes: body.Attributes, Blocks: parameters}, j.Head, j)
	checkParameters(d, j.Parameters)
	seen := map[string]Label{}
	for _, block := range stages {
		head, ok := headOf(block, d.Diags, "KIND", "NAME")
		if !ok {
			continue
		}
		stage := &Stage{Block: head, Role: block.Type, Kind: block.Labels[0], KindAt: block.LabelRanges[0], Body: block.Body}
		if first, repeated := seen[stage.Address()]; repeated {
			Duplicate(d.Diags, stage.Role, stage.Label, first)
			continue
		}
		seen[stage.Address()], j.Stages = stage.Label, append(j.Stages, stage)
	}
	return j
}
