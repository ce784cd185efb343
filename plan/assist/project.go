// Package assist answers an editor's questions about a project whose files may be unsaved and half typed.
// It keeps no list of the language's names: it writes diag.Cursor into a draft, and reads the planner's refusal.
package assist

import (
	"slices"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sequence"
)

// Project is one as an editor has it at some moment. Its files are named by their paths from Dir.
type Project struct {
	Dir         string
	Buffers     lang.Files // in place of what the disk has, if anything
	Environment string     // empty for the first that is not promoted to
	LookupEnv   func(name string) (string, bool)
	Parsed      *lang.Parsed // optional
}

// Load reads the project, with its tests.
func (p *Project) Load() (*lang.Module, error) { return p.load(nil) }

func (p *Project) load(drafts lang.Files) (*lang.Module, error) {
	return lang.Reading{Tests: true, Replaced: drafts, Parsed: p.Parsed}.Load(overlay{lang.Folder(p.Dir), p.Buffers.FS()})
}

func (p *Project) options(m *lang.Module, diags *diag.List) plan.Options {
	o := plan.Options{Dir: p.Dir, Inputs: lang.Inputs{Environment: &lang.Environment{}, LookupEnv: p.LookupEnv}}
	if i := slices.IndexFunc(m.Environments.All, func(e *lang.Environment) bool { return !e.PromotedFrom.Set }); i >= 0 {
		o.Environment = m.Environments.All[i]
	}
	if p.Environment != "" {
		if named := m.ChooseEnvironment(diags, p.Environment); named != nil {
			o.Environment = named
		}
	}
	return o
}

// Check returns what validate would, and what is wrong with the tests' blocks. only is as in plan.Options.
func (p *Project) Check(m *lang.Module, only func(*lang.Definition) bool) (diag.List, error) {
	var diags diag.List
	options := p.options(m, &diags)
	options.Only = only
	m.Tests(&diags)
	diags = slices.DeleteFunc(diags, func(d *diag.Diagnostic) bool { return d.Code != diag.Syntax && m.Syntax[d.Range.Filename] != nil })
	found, err := sequence.Validate(m, options)
	diags.Add(found)
	return diags.Settled(false), err
}
