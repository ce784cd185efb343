package plan

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/stage"
)

// Fixed is the source once what the planner inserts is written into it.
type Fixed struct {
	Files     lang.Files // those that change
	Additions []lang.Addition
	Left      diag.List // the errors, and the warnings that could not be mended
}

// Fix states each partitioner and sort that the planner inserts, unless a plan would then differ.
func Fix(m *lang.Module, options Options) (*Fixed, error) {
	options.Lenient = true
	before, diags, err := BuildAll(m, options)
	if err != nil || diags.HasErrors() {
		return &Fixed{Left: diags}, err
	}
	warned := lo.Keyify(lo.Map(diags, func(d *diag.Diagnostic, _ int) warning { return warning{d.Code, d.Range} }))
	var additions []lang.Addition
	for _, p := range before {
		for _, s := range p.Stages {
			additions = append(additions, additionsTo(s, warned)...)
		}
	}
	additions = lo.UniqBy(additions, func(a lang.Addition) lang.Addition { return lang.Addition{Within: a.Within, Name: a.Name} })
	additions = slices.DeleteFunc(additions, func(a lang.Addition) bool { return !m.Owns(a.Within) })
	for {
		fixed := &Fixed{Files: lang.Files{}, Additions: additions}
		for name, own := range lo.GroupBy(additions, func(a lang.Addition) string { return a.Within.Filename }) {
			fixed.Files[name] = m.Amend(name, own)
		}
		amended, err := m.Reload(lang.Reading{Replaced: fixed.Files})
		if err != nil {
			return nil, err
		}
		after, left, err := BuildAll(amended, options)
		spoilt := spoiltPlans(before, after)
		kept := slices.DeleteFunc(slices.Clone(additions), func(a lang.Addition) bool { return isWithin(a, spoilt) })
		if fixed.Left = slices.DeleteFunc(left, func(d *diag.Diagnostic) bool { return d.Warning && !isImplicit(d) }); err != nil || len(kept) == len(additions) {
			return fixed, err
		}
		additions = kept
	}
}

type warning struct {
	code diag.Code
	at   hcl.Range
}

func isImplicit(d *diag.Diagnostic) bool {
	return d.Code == diag.ImplicitPartitioning || d.Code == diag.ImplicitSort
}

// additionsTo returns what would answer a stage's warnings. One whose columns come by a container's parameters has other names in each use.
func additionsTo(s *stage.Stage, warned map[warning]struct{}) (additions []lang.Addition) {
	for _, code := range []diag.Code{diag.ImplicitPartitioning, diag.ImplicitSort} {
		for i, in := range s.Inputs {
			if !lo.HasKey(warned, warning{code, in.At()}) ||
				s.Within != "" && slices.ContainsFunc(s.Settings(), func(w lang.Written) bool { return w.Name == "keys" && strings.Contains(w.Text, "param.") }) {
				continue
			}
			// A lookup's references have their own. Any other stage states both for all its inputs, by the first one's names.
			a, first := lang.Addition{Within: s.Head, Name: "partition"}, s.Inputs[0]
			if s.Kind == "lookup" && i > 0 {
				a.Within, first = in.At(), in
			}
			partitioning, order := namedAsIn(first)
			if a.Value = partitioning.String(); code == diag.ImplicitSort {
				a.Name, a.Value = "sort", order.String()
			}
			additions = append(additions, a)
		}
	}
	return additions
}

// namedAsIn returns an input's partitioning and order, by the names that their keys have on it.
func namedAsIn(in *link.Input) (link.Partitioning, link.Order) {
	partitioning, order := in.Partitioning, slices.Clone(in.Sort)
	partitioning.Keys = slices.Clone(partitioning.Keys)
	rename := func(name *string, c link.Column) {
		if own, _ := in.Columns.Find(*name); own.ID != c.ID && slices.Contains(in.Columns.IDs(), c.ID) {
			*name = in.Columns[slices.Index(in.Columns.IDs(), c.ID)].Name
		}
	}
	for i, key := range partitioning.Keys {
		rename(&partitioning.Keys[i].Name, key)
	}
	for i, key := range order {
		rename(&order[i].Name, link.Column{ID: key.Column})
	}
	return partitioning, order
}

// spoiltPlans returns those of the jobs that no longer plan, or that now arrange some input otherwise.
func spoiltPlans(before, after []*Plan) []*Plan {
	return lo.Filter(before, func(p *Plan, i int) bool {
		return len(after) != len(before) || after[i] == nil || !slices.EqualFunc(p.Stages, after[i].Stages, arrangedAlike)
	})
}

func isWithin(a lang.Addition, plans []*Plan) bool {
	return slices.ContainsFunc(plans, func(p *Plan) bool {
		return slices.ContainsFunc(p.Stages, func(s *stage.Stage) bool { return s.Head == a.Within || s.Body.SrcRange.Overlaps(a.Within) })
	})
}

func arrangedAlike(a, b *stage.Stage) bool {
	return slices.EqualFunc(a.Inputs, b.Inputs, func(x, y *link.Input) bool {
		return x.Partitioning.Equal(y.Partitioning) && slices.Equal(x.Sort.Keys(), y.Sort.Keys())
	})
}
