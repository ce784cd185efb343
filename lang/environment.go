package lang

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/partita-etl/partita/lang/diag"
)

// MaxPartitions is the most partitions that a job can run on.
const MaxPartitions = 1024

// Environment is a place where jobs run, such as dev or prod.
type Environment struct {
	Definition
	Strict       Flag  `hcl:"strict" doc:"Warnings are errors, and each parameter set that has values must have some for it."`
	Partitions   Count `hcl:"partitions" doc:"How many partitions jobs run on; by default, one for each core."`
	PromotedFrom Text  `hcl:"promoted_from" doc:"It runs only what has been promoted from the environment of this name."`
	Description  Text  `hcl:"description" doc:"Free text."`

	ledger, cluster *hclsyntax.Block
}

func newEnvironment(m *Module, definition Definition, body *hclsyntax.Body) *Environment {
	e := &Environment{Definition: definition}
	e.ledger, body = onlyBlock(body, "ledger", &e.Diagnostics)
	e.cluster, body = onlyBlock(body, "cluster", &e.Diagnostics)
	m.constantDecoder(&e.Diagnostics).Decode(body, e.Head, e)
	if p := e.Partitions; p.OK() && (p.Value < 1 || p.Value > MaxPartitions) {
		e.Diagnostics.Error(diag.InvalidValue, p.At, "a job cannot run on %d partitions", p.Value).WithFix("Use 1 to %d.", MaxPartitions)
	}
	return e
}

func (m *Module) checkEnvironments() {
	for _, e := range m.Environments.All {
		m.Reach(&m.Global, &e.Definition)
		if !e.PromotedFrom.OK() {
			continue
		}
		from := m.findEnvironment(&m.Global, Label{e.PromotedFrom.Value, e.PromotedFrom.At})
		for range m.Environments.All {
			if from == nil || from == e {
				break
			}
			from, _ = m.Environments.Find(from.PromotedFrom.Value)
		}
		if from == e {
			m.Global.Error(diag.Cycle, e.PromotedFrom.At, "%s is in the end promoted from itself", e.Name).WithFix("Remove promoted_from from the first environment.")
		}
	}
	for _, set := range m.ParameterSets.All {
		m.checkValuesNames(set)
	}
}

func (m *Module) findEnvironment(diags *diag.List, name Label) *Environment {
	e, found := m.Environments.Find(name.Name)
	if !found {
		d := diags.Error(diag.UnknownReference, name.At, "there is no environment %q", name.Name).WithFix("Declare it: environment %q {}", name.Name)
		if diag.Nearest(name.Name, m.Environments.Names()) != "" || name.At.Filename == "" {
			d.Suggest(name.Name, m.Environments.Names())
		}
	}
	return e
}

// ChooseEnvironment returns the named environment or, for no name, the only
// one that is not promoted to. A project without any has a nameless one. It returns nil if it reports an error.
func (m *Module) ChooseEnvironment(diags *diag.List, name string) *Environment {
	if name != "" {
		return m.findEnvironment(diags, Label{Name: name})
	}
	chosen, names := &Environment{}, []string(nil)
	for _, e := range m.Environments.All {
		if !e.PromotedFrom.Set {
			chosen, names = e, append(names, e.Name)
		}
	}
	if len(names) > 1 {
		diags.Error(diag.UnknownReference, hcl.Range{}, "the environment could be %s", strings.Join(names, " or ")).WithFix("Say which with --env.")
		return nil
	}
	return chosen
}
