package dsjob

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema/lazy"
)

// Stage is one of a job's, with the rows of a wave.
type Stage struct {
	Name, Kind      string
	Inputs, Outputs []Link
}

// Link is an output, under its own name or, if it has none, its stage's.
type Link struct {
	Name string
	Rows int64

	full string // with its stage's name before its own
}

var role = lazy.Regexp(`(^|/)(source|stage|target)\.`)

// nameAt returns an address without its roles, and with a dot after a container's name, as DataStage has it.
func nameAt(address string) string {
	return strings.ReplaceAll(role().ReplaceAllString(address, "$1"), "/", ".")
}

// Stages returns those of a job. A sequence, whose plan is nil, has none.
func Stages(p *plan.Plan, w *Wave) (stages []Stage) {
	if p == nil {
		return nil
	}
	links := map[*link.Link]Link{}
	for _, s := range p.Stages {
		own := Stage{Name: nameAt(s.Address()), Kind: s.Kind}
		for _, in := range s.Inputs {
			own.Inputs = append(own.Inputs, links[in.From])
		}
		for _, output := range s.Outputs {
			full := nameAt(output.Address)
			l := Link{strings.TrimPrefix(full, own.Name+"."), w.Rows[output.Address], full}
			if output.Rejects {
				l.Name = full
			}
			if links[output] = l; len(p.Readers(output)) > 0 {
				own.Outputs = append(own.Outputs, l)
			}
		}
		stages = append(stages, own)
	}
	return stages
}

// Links returns the inputs and then the outputs.
func (s *Stage) Links() []Link { return slices.Concat(s.Inputs, s.Outputs) }

// RowsIn returns those of its first input or, for a source, of its first output.
func (s *Stage) RowsIn() int64 { return append(s.Links(), Link{})[0].Rows }

// FindStage returns the one that DataStage knew by a name.
func FindStage(stages []Stage, name string) (*Stage, error) {
	if i := indexNamed(stages, func(s Stage) string { return s.Name }, name); i >= 0 {
		return &stages[i], nil
	}
	return nil, BadStage.Errorf("the job has no stage %s; -lstages lists them", name)
}

// FindLink returns one of the stage's. STAGE.OUTPUT tells apart two of one name.
func (s *Stage) FindLink(name string) (Link, error) {
	links := s.Links()
	i := cmp.Or(indexNamed(links, func(l Link) string { return l.full }, name)+1, indexNamed(links, func(l Link) string { return l.Name }, name)+1) - 1
	if i < 0 {
		return Link{}, BadLink.Errorf("the stage %s has no link %s; -llinks lists them", s.Name, name)
	} else if other := slices.IndexFunc(links, func(l Link) bool { return l.Name == links[i].Name && l.full != links[i].full }); other >= 0 && links[i].full != name {
		return Link{}, BadLink.Errorf("the stage %s has two links %s; name %s or %s", s.Name, name, links[i].full, links[other].full)
	}
	return links[i], nil
}
