package plan

import (
	"maps"
	"slices"
	"strings"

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

// Fix states each partitioner and sort that the planner inserts, unless a plan would then differ. reload reads the project with some files replaced.
func Fix(m *lang.Module, options Options, reload func(lang.Files) (*lang.Module, error)) (*Fixed, error) {
	options.Lenient = true
	before, diags, err := BuildAll(m, options)
	if err != nil || diags.HasErrors() {
		return &Fixed{Left: diags}, err
	}
	var additions []lang.Addition
	for _, p := range before {
		for _, s := range p.Stages {
			for _, a := range additionsTo(s, diags) {
				if !slices.ContainsFunc(additions, func(other lang.Addition) bool { return other.Within == a.Within && other.Name == a.Name }) && m.Owns(a.Within) {
					additions = append(additions, a)
				}
			}
		}
	}
	for {
		fixed := &Fixed{Files: lang.Files{}, Additions: additions}
		byFile := map[string][]lang.Addition{}
		for _, a := range additions {
			byFile[a.Within.Filename] = append(byFile[a.Within.Filename], a)
		}
		for name := range maps.Keys(byFile) {
			fixed.Files[name] = m.Amend(name, byFile[name])
		}
		amended, err := reload(fixed.Files)
		if err != nil {
			return nil, err
		}
		after, left, err := BuildAll(amended, options)
		kept := slices.DeleteFunc(slices.Clone(additions), func(a lang.Addition) bool { return spoils(a, before, after) })
		if fixed.Left = slices.DeleteFunc(left, func(d *diag.Diagnostic) bool { return d.Warning && !isImplicit(d) }); err != nil || len(kept) == len(additions) {
			return fixed, err
		}
		additions = kept
	}
}

func isImplicit(d *diag.Diagnostic) bool {
	return d.Code == diag.ImplicitPartitioning || d.Code == diag.ImplicitSort
}

// additionsTo returns what would answer a stage's warnings. One whose columns come by a container's parameters has other names in each use.
func additionsTo(s *stage.Stage, diags diag.List) (additions []lang.Addition) {
	for _, code := range []diag.Code{diag.ImplicitPartitioning, diag.ImplicitSort} {
		for i, in := range s.Inputs {
			if !slices.ContainsFunc(diags, func(d *diag.Diagnostic) bool { return d.Code == code && d.Range == in.At() }) ||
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

// spoils reports whether an addition is in a job that no longer plans, or that now arranges some input otherwise.
func spoils(a lang.Addition, before, after []*Plan) bool {
	for i, p := range before {
		if slices.ContainsFunc(p.Stages, func(s *stage.Stage) bool { return s.Head == a.Within || s.Body.SrcRange.Overlaps(a.Within) }) &&
			(len(after) != len(before) || after[i] == nil || !slices.EqualFunc(p.Stages, after[i].Stages, arrangedAlike)) {
			return true
		}
	}
	return false
}

func arrangedAlike(a, b *stage.Stage) bool {
	return slices.EqualFunc(a.Inputs, b.Inputs, func(x, y *link.Input) bool {
		return x.Partitioning.Equal(y.Partitioning) && slices.Equal(x.Sort.Keys(), y.Sort.Keys())
	})
}
